use std::path::PathBuf;
use std::sync::LazyLock;

use super::server_folder::{ServerFolder, free_ports};
use crate::id::random_id;

const STOP: &str = "pg_ctl stop --pgdata data --mode immediate";
/// Without syncs, the data survives a crash of the server, though not one of the machine.
const SETTINGS: &str = "listen_addresses=127.0.0.1 fsync=off shared_buffers=32MB max_connections=300";

/// A PostgreSQL server. Its methods panic if they fail.
pub struct PostgresServer {
    folder: ServerFolder,
    pub port: u16,
}

impl PostgresServer {
    /// That of the user `taskbag`, who owns the server.
    pub const PASSWORD: &str = "sesame";

    pub fn start() -> Self {
        let password = Self::PASSWORD;
        Self::start_after(&format!(
            "echo {password} > password
             initdb data --username taskbag --pwfile password --auth-host password --auth-local trust --no-sync --no-locale"
        ))
    }

    /// One server for all of this process's tests.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<PostgresServer> = LazyLock::new(PostgresServer::start);
        &SHARED
    }

    /// Starts a standby that confirms each of this server's commits.
    pub fn start_standby(&self) -> Self {
        let url = format!("postgres://taskbag:{}@127.0.0.1:{}", Self::PASSWORD, self.port);
        let standby = Self::start_after(&format!(
            "pg_basebackup -d {url} -D data --write-recovery-conf --checkpoint fast --no-sync"
        ));
        self.sql("ALTER SYSTEM SET synchronous_standby_names = '*'");
        self.restart();
        standby
    }

    /// `create` is a script that makes the folder `data`.
    fn start_after(create: &str) -> Self {
        let (folder, [port]) = (ServerFolder::unprivileged(STOP), free_ports());
        let settings = format!("{SETTINGS} port={port} unix_socket_directories={}", folder.path.display());
        folder.run(&format!("{create}\nprintf \"%s='%s'\\n\" {} >> data/postgresql.conf", settings.replace('=', " ")));
        let server = Self { folder, port };
        server.control("start");
        server
    }

    /// Stops the server as a crash would, and starts it again.
    pub fn restart(&self) {
        self.control("restart --mode immediate");
    }

    /// Runs `pg_ctl` with these words.
    pub fn control(&self, words: &str) {
        self.run(&format!("pg_ctl {words} --pgdata data --log log"));
    }

    /// Runs a shell script as the server's user, in the [folder](Self::folder), and returns what it prints.
    pub fn run(&self, script: &str) -> String {
        self.folder.run(script)
    }

    /// Holds the server's socket and its folder `data`.
    pub fn folder(&self) -> PathBuf {
        self.folder.path.clone()
    }

    /// Returns the rows, one on each line.
    pub fn sql(&self, sql: &str) -> String {
        self.run(&format!(
            "psql -XAtq -v ON_ERROR_STOP=1 -h \"$PWD\" -p {} postgres taskbag <<'END'\n{sql}\nEND",
            self.port
        ))
    }

    /// The URL of a store in a schema that no other test has.
    pub fn new_location(&self) -> String {
        new_location(self.port)
    }
}

fn new_location(port: u16) -> String {
    format!("postgres://taskbag:{}@127.0.0.1:{port}/postgres?schema=test_{}", PostgresServer::PASSWORD, random_id())
}

/// PgBouncer in transaction mode, in front of the [shared](PostgresServer::shared) server.
pub struct PgBouncer {
    _folder: ServerFolder,
    port: u16,
}

impl PgBouncer {
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<PgBouncer> = LazyLock::new(PgBouncer::start);
        &SHARED
    }

    /// It has few sessions and uses them in turn, so that no client keeps one by chance.
    fn start() -> Self {
        let (folder, [port]) = (ServerFolder::unprivileged("kill -KILL $(cat pid)"), free_ports());
        let (server_port, password) = (PostgresServer::shared().port, PostgresServer::PASSWORD);
        folder.run(&format!(
            r#"echo '"taskbag" "{password}"' > users
            printf '%s\n' [databases] 'postgres = host=127.0.0.1 port={server_port}' [pgbouncer] \
                listen_addr=127.0.0.1 listen_port={port} unix_socket_dir= auth_type=plain auth_file=users \
                pool_mode=transaction default_pool_size=4 server_round_robin=1 max_client_conn=300 > pgbouncer.ini
            pgbouncer pgbouncer.ini > log 2>&1 &
            echo $! > pid
            until pg_isready -h 127.0.0.1 -p {port} -U taskbag; do kill -0 $!; sleep 0.05; done"#
        ));
        Self { _folder: folder, port }
    }

    /// The URL of a store in a schema that no other test has.
    pub fn new_location(&self) -> String {
        new_location(self.port)
    }
}
