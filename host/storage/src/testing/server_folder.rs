use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// The id of the user `nobody` on Linux.
const NOBODY: u32 = 65534;

/// The temporary folder of a server. When it is dropped, or however this process ends, the server is stopped and the
/// folder removed.
pub(super) struct ServerFolder {
    pub path: PathBuf,
    user: Option<u32>,
    /// A shell that cleans up once its input closes.
    cleaner: Child,
}

impl ServerFolder {
    /// `stop` is a shell script that stops the server.
    pub fn new(stop: &str) -> Self {
        Self::for_user(None, stop)
    }

    /// For a server that refuses to run as root.
    pub fn unprivileged(stop: &str) -> Self {
        Self::for_user(rustix::process::geteuid().is_root().then_some(NOBODY), stop)
    }

    fn for_user(user: Option<u32>, stop: &str) -> Self {
        let path = tempfile::tempdir().expect("cannot make a folder").keep();
        std::os::unix::fs::chown(&path, user, user).expect("cannot give away a folder");
        let mut cleaner = shell(&path, user, &format!("read _; {stop}; rm -rf \"$PWD\""));
        // In a group of its own, it outlives Ctrl-C.
        cleaner.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self { cleaner: cleaner.spawn().expect("cannot start a shell"), path, user }
    }

    /// Runs a shell script in the folder as the server's user, and returns what it prints. Panics if it fails.
    pub fn run(&self, script: &str) -> String {
        let output = shell(&self.path, self.user, &format!("set -e; {script}")).output().expect("cannot start a shell");
        let log = std::fs::read_to_string(self.path.join("log")).unwrap_or_default();
        assert!(output.status.success(), "`{script}` failed:\n{}\n{log}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().into()
    }
}

impl Drop for ServerFolder {
    fn drop(&mut self) {
        // Waiting closes the shell's input first.
        self.cleaner.wait().ok();
    }
}

/// Finds the servers where Debian and `make test` put them. It has no other variable, so no setting of the user's applies.
fn shell(folder: &Path, user: Option<u32>, script: &str) -> Command {
    let seaweed = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.tools/seaweedfs/bin");
    let set_path = "for folder in /usr/lib/postgresql/*/bin; do PATH=$folder:$PATH; done";
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{set_path}; {script}")]).current_dir(folder).env_clear();
    command.env("PATH", format!("{}:/usr/sbin:{seaweed}", std::env::var("PATH").unwrap_or_default()));
    if let Some(user) = user {
        command.uid(user).gid(user);
    }
    command
}

/// Different ports of loopback that nothing listens on.
pub(super) fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").expect("cannot listen on loopback"));
    listeners.each_ref().map(|listener| listener.local_addr().expect("a listener has an address").port())
}
