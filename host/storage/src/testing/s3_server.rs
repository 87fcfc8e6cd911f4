use std::sync::LazyLock;

use super::server_folder::{ServerFolder, free_ports};
use crate::Settings;
use crate::id::random_id;

const KEY_ID: &str = "taskbag";
const BUCKET: &str = "tests";

/// SeaweedFS as an S3 server with one bucket.
pub struct S3Server {
    _folder: ServerFolder,
    endpoint: String,
}

impl S3Server {
    pub const SECRET_KEY: &str = "abracadabra";

    /// One server for all of this process's tests. Panics if it does not start.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<S3Server> = LazyLock::new(S3Server::start);
        &SHARED
    }

    fn start() -> Self {
        let ports @ [s3, ..] = free_ports::<8>();
        let (mut options, mut sockets) = (String::new(), String::new());
        for (service, [http, grpc]) in ["s3", "master", "volume", "filer"].into_iter().zip(ports.as_chunks().0) {
            options += &format!(" -{service}.port={http} -{service}.port.grpc={grpc}");
            sockets += &format!(" /tmp/seaweedfs-{service}-grpc-{grpc}.sock");
        }
        let folder = ServerFolder::new(&format!("kill -KILL $(cat pid); rm -f {sockets}"));
        let (endpoint, secret) = (format!("http://127.0.0.1:{s3}"), Self::SECRET_KEY);
        folder.run(&format!(
            r#"AWS_ACCESS_KEY_ID={KEY_ID} AWS_SECRET_ACCESS_KEY={secret} weed server -s3 -dir=. {options} \
                -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -s3.port.iceberg=0 \
                -master.volumeSizeLimitMB=256 -volume.max=32 -filer.localSocket=filer.sock -s3.localSocket=s3.sock > log 2>&1 &
            echo $! > pid
            put() {{
                curl --silent --fail --request PUT --aws-sigv4 aws:amz:us-east-1:s3 --user {KEY_ID}:{secret} \
                    --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' {endpoint}/{BUCKET}
            }}
            for try in $(seq 1200); do put && exit; kill -0 $!; sleep 0.1; done
            exit 1"#
        ));
        Self { _folder: folder, endpoint }
    }

    /// `s3://BUCKET/PREFIX`, with a prefix that no other test has.
    pub fn new_place() -> String {
        format!("s3://{BUCKET}/{}", random_id())
    }

    /// Holds the endpoint and the keys.
    pub fn settings(&self) -> Settings {
        let variables = [
            ("AWS_ENDPOINT_URL", &*self.endpoint),
            ("AWS_ACCESS_KEY_ID", KEY_ID),
            ("AWS_SECRET_ACCESS_KEY", Self::SECRET_KEY),
        ];
        Settings::default().with_variables(variables)
    }
}
