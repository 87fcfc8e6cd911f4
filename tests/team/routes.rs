//! Calls every route of the OpenAPI document as each kind of caller, and compares the answers with the manual's table.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::support::{Member, Team};
use crate::server::harness::{Answer, READ_TOKEN, TOKEN};
use crate::support::in_repository;

const CALLERS: [&str; 7] = ["nobody", "viewer", "other", "reader", "writer", "owner", "admin"];
const MISSING_JOB: &str = "00000000000000ff";

/// What each caller gets, by method and path.
fn manual() -> BTreeMap<(String, String), Vec<String>> {
    let page = std::fs::read_to_string(in_repository("docs/reference/access.md")).unwrap();
    let mut rows = page.lines().filter(|line| line.starts_with("| ")).map(|line| line.trim_matches('|').split('|'));
    assert!(rows.next().unwrap().skip(1).map(str::trim).eq(CALLERS));
    let mut table = BTreeMap::new();
    for mut cells in rows {
        let (routes, mut method) = (cells.next().unwrap(), "");
        let answers: Vec<_> = cells.map(|cell| cell.trim().to_owned()).collect();
        for route in routes.split('`').skip(1).step_by(2) {
            let path;
            (method, path) = route.split_once(' ').unwrap_or((method, route));
            let path = if path.starts_with('/') { path.into() } else { format!("/api/v1/{path}") };
            table.insert((method.to_owned(), path.replace('…', "jobs/{job}")), answers.clone());
        }
    }
    table
}

/// The things that routes name. They all belong to `owner`.
struct Fixtures<'a> {
    team: &'a Team,
    owner: &'a Member<'a>,
    job: String,
    token_id: String,
}

impl Fixtures<'_> {
    /// Makes what the routes under `area` need, in case an earlier call has removed it.
    fn renew(&mut self, area: &str) {
        let (server, owner, job) = (&self.team.server, self.owner, json!({"plugin": "simulator"}));
        let shared = match area {
            "jobs" => {
                self.job = owner.submit(json!({"plugin": "simulator", "open_bag": true}));
                format!("jobs/{}", self.job)
            }
            "data" | "shares" => {
                owner.call("PUT", "data/thing", &json!("content")).json();
                "data/thing".into()
            }
            "plugins" => {
                let wasm = std::fs::read(crate::guests::path("squarer")).unwrap();
                server.request("POST", "plugins?name=thing").token(Some(&owner.token)).body(wasm).send().json();
                "plugins/thing".into()
            }
            "pipelines" => {
                let steps = json!([{"name": "only", "plugin": "simulator"}]);
                return drop(owner.call("POST", "pipelines", &json!({"name": "thing", "steps": steps})).json());
            }
            "schedules" => {
                return drop(owner.call(
                    "POST",
                    "schedules",
                    &json!({"name": "thing", "cron": "0 0 1 1 *", "job": job}),
                ));
            }
            "uploads" => return drop(owner.call("PUT", "uploads/thing", &json!({"bytes": 2})).json()),
            "users" => {
                server.post("users", json!({"name": "thing"}));
                return self.token_id =
                    server.post("users/thing/tokens", json!({})).json()["id"].as_str().unwrap().into();
            }
            _ => return,
        };
        for (user, access) in [("reader", "read"), ("writer", "write")] {
            owner.call("PUT", &format!("shares/{shared}/{user}"), &json!({ "access": access })).json();
        }
    }

    /// With `name` and `job` other than the fixtures', the route names something that does not exist.
    fn call(&self, token: Option<&str>, method: &str, template: &str, name: &str, job: &str) -> Answer {
        let (owned, is_user) = (format!("owner:{name}"), area_of(template) == "users");
        let values = [
            ("{job}", job),
            ("{plugin}/use", &format!("{owned}@1/use")),
            ("{plugin}", &owned),
            ("{name}", if is_user { name } else { &owned }),
            ("{id}", if is_user { &self.token_id } else { name }),
            ("{kind}", "data"),
            ("{user}", "everyone"),
            ("{number}", "0"),
            ("{option}", "out"),
        ];
        let path = values.iter().fold(template.to_owned(), |path, (parameter, value)| path.replace(parameter, value));
        let body = if area_of(template) == "shares" { json!({"access": "read"}) } else { json!({}) };
        let request = self.team.server.request(method, &path).token(token).json(&body);
        if template.ends_with("/events") { request.send_for_status() } else { request.send() }
    }

    /// An allowed call may still be refused for its empty body, or for a file that the job lacks.
    fn outcome(&self, token: Option<&str>, method: &str, template: &str) -> String {
        let answer = self.call(token, method, template, "thing", &self.job);
        let is_as_if_missing = || {
            let missing = self.call(token, method, template, "absent", MISSING_JOB).error(404);
            answer.error(404) == missing.replace("absent", "thing").replace(MISSING_JOB, &self.job)
        };
        match answer.status {
            404 if !is_as_if_missing() => "yes".into(),
            status @ (401 | 403 | 404 | 500..) => status.to_string(),
            _ => "yes".into(),
        }
    }
}

fn area_of(template: &str) -> &str {
    template.split('/').nth(3).unwrap_or_default()
}

#[test]
fn every_route_answers_each_caller_as_the_manual_says() {
    let team = Team::start("--workers 0");
    let [other, reader, writer, owner] = ["other", "reader", "writer", "owner"].map(|name| team.add(name));
    let members = [&other, &reader, &writer, &owner].map(|member| Some(member.token.as_str()));
    let tokens: Vec<_> = [None, Some(READ_TOKEN)].into_iter().chain(members).chain([Some(TOKEN)]).collect();
    let mut fixtures = Fixtures { team: &team, owner: &owner, job: String::new(), token_id: String::new() };

    let mut manual = manual();
    let document: Value = team.server.get("openapi.json").json();
    for (template, operations) in document["paths"].as_object().unwrap() {
        for method in operations.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            let expected = manual.remove(&(method.clone(), template.clone()));
            let expected = expected.unwrap_or_else(|| panic!("the manual has no rule for {method} {template}"));
            let mut may_have_changed = template.contains('{');
            let outcomes = tokens.iter().map(|token| {
                if may_have_changed {
                    fixtures.renew(area_of(template));
                }
                let outcome = fixtures.outcome(*token, &method, template);
                may_have_changed = outcome == "yes" && method != "GET" && template.contains('{');
                outcome
            });
            assert_eq!(Vec::from_iter(outcomes), expected, "{method} {template}, as {CALLERS:?}");
            // The fixtures are shared with nobody else.
            owner.call("DELETE", "shares/data/thing/everyone", &json!({}));
        }
    }
    assert!(manual.is_empty(), "the manual has routes that the server lacks: {:?}", manual.keys());
}
