//! Streams of an open bag's rows: their end, resuming them, and leases.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::harness::{Server, TOKEN};
use crate::support::{Pool, assert_has};

/// Opens a bag with the items `a`, `b` and `c`, and waits for their rows.
fn bag_of_three(server: &Server) -> String {
    let job = server.submit(json!({"plugin": "simulator", "open_bag": true}));
    server
        .request("POST", &format!("jobs/{job}/items?id=name&format=csv"))
        .body("name\na\nb\nc\n".into())
        .send()
        .json();
    assert_eq!(server.get(&format!("jobs/{job}/results?follow=true&limit=3")).text().lines().count(), 3);
    job
}

fn values<'a>(events: &'a str, field: &str) -> Vec<&'a str> {
    events.lines().filter_map(|line| line.strip_prefix(field)?.strip_prefix(": ")).collect()
}

fn json_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<Value> {
    lines.into_iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Sends a request as nginx does by default, and returns the connection after the response's headers.
fn get_with_http_1_0(server: &Server, path: &str, accept: &str) -> BufReader<TcpStream> {
    let mut connection = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let headers = format!("Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nAccept: {accept}");
    write!(connection, "GET /api/v1/{path} HTTP/1.0\r\n{headers}\r\n\r\n").unwrap();
    let mut response = BufReader::new(connection);
    let headers: Vec<_> = response.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    assert!(headers.contains(&"x-accel-buffering: no".into()), "{headers:?}");
    response
}

#[test]
fn events_end_with_a_mark_and_resume_after_an_id() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 1");
    let job = bag_of_three(&server);
    server.post(&format!("jobs/{job}/close"), json!({})).json();
    let request =
        || server.request("GET", &format!("jobs/{job}/results?follow=true")).header("accept", "text/event-stream");
    let whole = request().send().text();
    assert_eq!(values(&whole, "event"), ["row", "row", "row", "end"]);
    let (ids, data) = (values(&whole, "id"), json_lines(values(&whole, "data")));
    assert_eq!(data[0], json!({"id": "a", "result": {"name": "a"}, "error": null, "key": ids[0]}));
    assert_eq!(data[3], json!({"state": "done"}));

    for (index, id) in ids.iter().enumerate() {
        assert_eq!(json_lines(values(&request().header("last-event-id", id).send().text(), "data")), data[index + 1..]);
    }
    let batched = server.request("GET", &format!("jobs/{job}/results?batched=true"));
    let batched = batched.header("accept", "text/event-stream").header("last-event-id", ids[0]).send().text();
    let arrays = json_lines(values(&batched, "data"));
    assert!(arrays.iter().filter_map(|it| it.as_array()).flatten().eq(&data[1..3]), "{batched}");
    assert_eq!(values(&batched, "id").last(), ids.last());
    assert_has(request().header("last-event-id", "7").send().error(400), "Last-Event-ID");
    assert_has(request().header("last-event-id", &format!("{}999", ids[2])).send().error(409), "has no row");
}

#[test]
fn a_quiet_stream_of_events_has_heartbeats_and_says_when_the_server_stops() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 0");
    let job = server.submit(json!({"plugin": "simulator", "open_bag": true}));
    let mut response = get_with_http_1_0(&server, &format!("jobs/{job}/results?follow=true"), "text/event-stream");
    let mut text = String::new();
    response.read_line(&mut text).unwrap();
    assert_eq!(text, ":\n");
    server.process.signal(Signal::TERM);
    response.read_to_string(&mut text).unwrap();
    assert_eq!(values(&text, "event"), ["error"]);
    assert_eq!(json_lines(values(&text, "data")), [json!({"error": "the server is stopping", "status": 503})]);
}

#[test]
fn lines_end_cleanly_only_if_they_are_complete_even_in_http_1_0() {
    for signal in [Signal::TERM, Signal::KILL] {
        let pool = Pool::local();
        let server = Server::start(&pool, "--workers 1");
        let job = bag_of_three(&server);
        let mut complete = String::new();
        get_with_http_1_0(&server, &format!("jobs/{job}/results"), "*/*").read_to_string(&mut complete).unwrap();
        assert_eq!(json_lines(complete.lines())[2], json!({"id": "c", "result": {"name": "c"}, "error": null}));

        let mut lines = get_with_http_1_0(&server, &format!("jobs/{job}/results?follow=true"), "*/*").lines();
        assert_eq!(lines.by_ref().take(3).map(Result::unwrap).count(), 3);
        server.process.signal(signal);
        assert_eq!(lines.next().expect("it ended cleanly").unwrap_err().kind(), ErrorKind::ConnectionReset);
    }
}

#[test]
fn leased_rows_come_again_unless_acknowledged() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 1");
    let job = bag_of_three(&server);
    server.post(&format!("jobs/{job}/close"), json!({})).json();
    let take = |query: &str| server.post(&format!("jobs/{job}/take?{query}"), json!({}));
    let acknowledge = |keys: Value| server.post(&format!("jobs/{job}/ack"), json!({ "keys": keys }));
    let leased = json_lines(take("lease_seconds=1").text().lines());
    assert_eq!(acknowledge(json!([leased[0]["key"], leased[2]["key"]])).status, 204);
    let again = json_lines(take("follow=true").text().lines());
    assert_eq!(again, [json!({"id": "b", "result": {"name": "b"}, "error": null})]);

    assert_has(acknowledge(json!(["b"])).error(400), "is not the key of a row");
    assert_has(take("lease_seconds=-1").error(400), "lease_seconds");
    assert_has(take("lease=60").error(400), "unknown field");
}
