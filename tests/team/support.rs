//! A server with users.

use serde_json::{Value, json};

use crate::server::harness::{Answer, Server};
use crate::support::Pool;

pub struct Team {
    /// The admin, who has the store.
    pub admin: Pool,
    pub server: Server,
}

/// A user on a machine of their own, who has only a token.
pub struct Member<'a> {
    pub pool: Pool,
    pub token: String,
    server: &'a Server,
}

impl Team {
    pub fn start(server_options: &str) -> Self {
        let admin = Pool::local();
        Self { server: Server::start(&admin, server_options), admin }
    }

    /// `words` are the name and the options of `user add`.
    pub fn add(&self, words: &str) -> Member<'_> {
        let token = self.admin.json(&format!("user add {words}"))["token"].as_str().unwrap().to_owned();
        Member { pool: Pool::through_server(&self.server.url, &token), token, server: &self.server }
    }
}

impl Member<'_> {
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Answer {
        self.server.request(method, path).token(Some(&self.token)).json(body).send()
    }

    pub fn get(&self, path: &str) -> Answer {
        self.call("GET", path, &json!({}))
    }

    #[track_caller]
    pub fn submit(&self, job: Value) -> String {
        self.call("POST", "jobs", &job).json()["job"].as_str().unwrap().to_owned()
    }

    /// The value of `field` in each entry that `command` lists.
    pub fn listed(&self, command: &str, field: &str) -> Vec<String> {
        self.pool.json_lines(command).iter().map(|entry| entry[field].as_str().unwrap().to_owned()).collect()
    }
}
