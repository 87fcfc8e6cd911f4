use futures::future::try_join_all;
use taskbag_storage::testing::PostgresServer;
use taskbag_storage::{Condition, Error, Settings, Store};

use super::{assert_has, open, schema_of};
use crate::assert_fails;

const PASSWORD: &str = PostgresServer::PASSWORD;

#[tokio::test]
async fn variables_the_password_file_and_the_socket_all_reach_the_store() {
    let server = PostgresServer::shared();
    let location = server.new_location();
    open(&location).await.unwrap().queues.create("work").await.unwrap();
    let (home, port, socket) = (tempfile::tempdir().unwrap(), server.port.to_string(), server.folder());
    std::fs::write(home.path().join(".pgpass"), format!("127.0.0.1:{port}:*:taskbag:{PASSWORD}\n")).unwrap();
    let common = [("PGHOST", "127.0.0.1"), ("PGPORT", &port), ("PGUSER", "taskbag"), ("PGDATABASE", "postgres")];
    let (common, bare) =
        (Settings::default().with_variables(common), format!("postgres://?schema={}", schema_of(&location)));
    assert_has(&assert_fails!(Store::open_with(&bare, &common).await, Error::Refused(_)), "password missing");
    for variable in
        [("PGPASSWORD", PASSWORD), ("HOME", home.path().to_str().unwrap()), ("PGHOST", socket.to_str().unwrap())]
    {
        let store = Store::open_with(&bare, &common.clone().with_variables([variable])).await.unwrap();
        assert_eq!(store.queues.list("").await.unwrap(), ["work"]);
    }
}

#[tokio::test]
async fn a_mistake_in_the_url_is_named_without_the_password() {
    let right = PostgresServer::shared().new_location();
    for (location, cause) in [
        (right.replace(PASSWORD, "sesame2"), "password authentication failed"),
        (right.replace(PASSWORD, "12/sesame"), "%2F"),
        (right.replace("/postgres?", "/missing?"), "createdb"),
        (format!("{right}&password=sesame&colour=red"), "unknown option `colour`"),
        (format!("{right}&sslmode=on"), "sslmode must be"),
        (format!("{right}&sslmode=require"), "does not support TLS"),
        (format!("{right}&sslmode=verify-ca&sslrootcert=/missing.pem"), "cannot read /missing.pem"),
        (format!("{right}&pool_size=0"), "from 1 to 256"),
        (format!("{right}&schema=a%22b"), "schema must be"),
    ] {
        let error = assert_fails!(open(&location).await, Error::Refused(_));
        assert!(error.contains(cause) && !error.contains(PASSWORD), "{error}");
    }
}

#[tokio::test]
async fn a_process_keeps_to_its_pool_size() {
    let server = PostgresServer::shared();
    let Store { table, .. } =
        open(&format!("{}&pool_size=3&application_name=bounded", server.new_location())).await.unwrap();
    let keys: Vec<_> = (0..50).map(|key| key.to_string()).collect();
    let mut counts = Vec::new();
    while counts.iter().filter(|count| **count == 3).count() < 3 {
        try_join_all(keys.iter().map(|key| table.put("p", key, "x".into(), Condition::Always))).await.unwrap();
        counts.push(
            server.sql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'bounded'").parse().unwrap(),
        );
        assert!(counts.len() < 200 && counts.iter().all(|count: &u32| *count <= 3), "{counts:?}");
    }
}

#[tokio::test]
async fn each_sslmode_checks_what_it_promises() {
    let server = PostgresServer::start();
    server.run(
        r#"new() { name=$1; shift; openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
            -subj /CN=$name -keyout $name.key -out $name.crt "$@"; }
        new authority; new stranger
        signed='-CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE'
        new taskbag $signed; new server $signed -addext subjectAltName=DNS:localhost
        cp server.crt server.key data; chmod 600 data/server.key
        printf '%s\n' 'ssl = on' "ssl_ca_file = '../authority.crt'" >> data/postgresql.conf
        printf '%s\n' 'hostssl template1 all all cert' 'hostssl all all all scram-sha-256' > data/pg_hba.conf"#,
    );
    server.restart();
    let connect = async |host: &str, database: &str, options: &str| {
        let options = options.replace('~', server.folder().to_str().unwrap());
        open(&format!("postgres://taskbag:{PASSWORD}@{host}:{}/{database}?{options}", server.port)).await
    };
    for (host, options, refusal) in [
        ("127.0.0.1", "", None),
        ("127.0.0.1", "sslmode=require&channel_binding=require", None),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert=~/authority.crt", None),
        ("localhost", "sslmode=verify-full&sslrootcert=~/authority.crt", None),
        ("localhost", "sslmode=verify-full&sslrootcert=~/server.crt", None),
        ("127.0.0.1", "sslmode=disable", Some("no encryption")),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert=~/authority.crt", Some("not valid for name")),
        ("localhost", "sslmode=verify-full", Some("UnknownIssuer")),
        ("localhost", "sslrootcert=system", Some("UnknownIssuer")),
        ("localhost", "sslmode=verify-ca&sslrootcert=~/stranger.crt", Some("UnknownIssuer")),
        ("localhost", "sslmode=require&sslrootcert=~/stranger.crt", Some("UnknownIssuer")),
    ] {
        match (connect(host, "postgres", options).await.err(), refusal) {
            (None, None) => {}
            (Some(error), Some(cause)) => assert_has(&error.to_string(), cause),
            (error, _) => panic!("{host} with {options} gave {error:?}"),
        }
    }
    assert_has(&assert_fails!(connect("localhost", "template1", "").await, Error::Refused(_)), "client certificate");
    connect("localhost", "template1", "sslcert=~/taskbag.crt&sslkey=~/taskbag.key").await.unwrap();
}
