//! What the server refuses, and what it keeps to itself.

use serde_json::json;

use super::harness::{READ_TOKEN, Server, TOKEN};
use crate::support::{Pool, Process, assert_has};

/// `team::routes` tries every route.
#[test]
fn a_wrong_token_is_refused_and_no_token_is_logged() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 0");
    server.request("GET", "openapi.json").token(None).send().json();
    let send = |token| server.request("DELETE", "data/none").token(token).send().status;
    let tokens = [None, Some("wrong"), Some(&TOKEN[1..]), Some(READ_TOKEN), Some(TOKEN)];
    assert_eq!(tokens.map(send), [401, 401, 401, 403, 404]);
    assert_eq!(server.request("GET", "/healthz").token(None).send().json()["status"], "ok");
    let output = server.process.stdout() + &server.process.stderr();
    assert!(!output.contains(&TOKEN[1..]) && !output.contains(READ_TOKEN), "{output}");
}

#[test]
fn a_foreign_origin_or_host_is_refused_whatever_the_token() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 0 --allow-host pool.example");
    let with = |name, value: &str| server.request("GET", "jobs").header(name, value).send();
    for origin in ["http://other.example", "http://127.0.0.1:1", "null"] {
        assert_has(with("origin", origin).error(403), "other origins");
    }
    assert_has(with("host", "other.example").error(403), "--allow-host");
    assert_eq!(server.request("GET", "/").header("host", "other.example").send().status, 403);
    assert_eq!([with("origin", &server.url).status, with("host", "pool.example:8080").status], [200, 200]);
    assert_has(server.get("/").header("content-security-policy"), "default-src 'none'; script-src 'self';");
}

#[test]
fn without_a_token_set_the_link_has_one_that_outlasts_a_restart() {
    let token = |pool: &Pool| {
        let server = Server::start_with(pool, "--workers 0", &[]);
        let token = server.link.split_once("#token=").unwrap().1.to_owned();
        assert_eq!(server.request("GET", "session").token(Some(&token)).send().json()["role"], "write");
        server.request("GET", "session").token(None).send().error(401);
        assert!(!server.process.stderr().contains(&token));
        token
    };
    let pool = Pool::local();
    assert_eq!(token(&pool), token(&pool));
    assert_ne!(token(&pool), token(&pool.stranger()));

    let mut with_empty_token = pool.command("serve --listen 127.0.0.1:0");
    with_empty_token.env("TASKBAG_TOKEN", "");
    assert_eq!(Process::spawn(with_empty_token).exit().code(), Some(2));
}

#[test]
fn a_request_cannot_name_the_servers_files() {
    let pool = Pool::local().with_faulty_plugin();
    pool.write("private.gml", "not for the network");
    let server = Server::start(&pool, "--workers 0");
    let (private, wasm) = (pool.path("private.gml"), pool.path("faulty.wasm"));
    let options = json!({"base": private, "overlay": "private.gml", "out": "out.gml"});
    let refusal = |job, status| server.post("jobs", job).error(status);
    assert_has(refusal(json!({"plugin": "overlay", "options": options}), 400), "must name a stored data set");
    refusal(json!({"plugin": wasm}), 400);
    refusal(json!({"plugin": "faulty.wasm"}), 404);
    refusal(json!({"plugin": "overlay", "with": {"clipper": wasm}}), 400);
    assert_has(refusal(json!({"plugin": "simulator", "reads_files": true}), 400), "unknown field");
    assert_has(refusal(json!({"plugin": "simulator", "timeout_seconds": -1}), 400), "timeout_seconds");
    let options = json!({"base": "data:a", "overlay": "data:b", "out": "a/out.gml", "area-csv": "b/out.gml"});
    assert_has(refusal(json!({"plugin": "overlay", "options": options}), 400), "would both be named out.gml");
    assert_eq!(server.get("jobs").json(), json!([]));
}

#[test]
fn an_upload_that_is_too_large_or_cut_short_leaves_nothing() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 0 --max-upload 1000");
    let put = || server.request("PUT", "data/layer");
    assert_has(put().body(vec![0; 1001]).send().error(413), "at most 1000 B");
    put().chunked(vec![0; 1001]).send().error(413);
    let file = |name: &str| (name.to_owned(), b"content".to_vec());
    assert_has(put().form(&[file("a.gml"), file("a.xsd")], "").send().error(400), "incomplete");
    assert_has(server.upload("layer", &[file("a.gml"), file("a.xsd"), file("b.XSD")]).error(400), ".xsd");
    assert_has(server.upload("a%20b", &[file("a.gml")]).error(400), "cannot name a data set");
    assert_eq!(server.get("data").json(), json!([]));
    assert_eq!(put().chunked(vec![0; 1000]).send().json()["bytes"], 1000);
}

#[test]
fn an_attachment_is_inert_and_a_ticket_opens_only_its_own_jobs_files() {
    let pool = Pool::local().with_faulty_plugin();
    pool.ok("plugin push faulty.wasm");
    let server = Server::start(&pool, "--workers 1");
    let attach = json!({"plugin": "faulty", "options": {"do": "attach", "target": "page.html"}});
    let [job, other] = [attach.clone(), attach].map(|job| server.submit(job));
    assert_eq!([&job, &other].map(|job| server.wait(job)["state"].clone()), ["done", "done"]);
    let ticket = server.get(&format!("jobs/{job}/ticket")).json()["ticket"].as_str().unwrap().to_owned();
    let with_ticket =
        |method, path: String| server.request(method, &format!("{path}?ticket={ticket}")).token(None).send();

    let page = with_ticket("GET", format!("jobs/{job}/attachments/page.html"));
    assert_eq!(page.text(), "attached");
    assert_eq!(
        [page.header("content-type"), page.header("x-content-type-options")],
        ["application/octet-stream", "nosniff"]
    );
    assert_has(page.header("content-disposition"), "attachment;");
    assert_has(page.header("content-security-policy"), "sandbox");
    with_ticket("GET", format!("jobs/{other}/attachments/page.html")).error(401);
    with_ticket("GET", format!("jobs/{job}/ticket")).error(401);
    with_ticket("DELETE", format!("jobs/{job}")).error(401);
    assert!(!server.process.stderr().contains(&ticket));
}
