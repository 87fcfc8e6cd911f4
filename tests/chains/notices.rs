//! `--notify`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::support::site::{Site, page};
use crate::support::{Pool, assert_has, until};

struct Post {
    headers: BTreeMap<String, String>,
    body: String,
}

/// Answers one request with each of `statuses`. Returns its `HOST:PORT`, and a thread that gives the requests.
fn receiver(statuses: &'static [u16]) -> (String, JoinHandle<Vec<Post>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let answer = move |status| {
        let mut connection = BufReader::new(listener.accept().unwrap().0);
        let head = connection.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let head: Vec<_> = head.collect();
        assert_eq!(head[0], "POST /hook?token=sesame HTTP/1.1");
        let headers: BTreeMap<String, String> = head
            .iter()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        let mut body = String::new();
        connection.by_ref().take(headers["content-length"].parse().unwrap()).read_to_string(&mut body).unwrap();
        write!(connection.get_mut(), "HTTP/1.1 {status} Any\r\nContent-Length: 0\r\n\r\n").unwrap();
        Post { headers, body }
    };
    (address, thread::spawn(move || statuses.iter().map(answer).collect()))
}

fn notify(address: &str) -> String {
    format!("--notify http://{address}/hook?token=sesame --allow-net {address}")
}

fn is_signed(post: &Post, secret: &str) -> bool {
    let key = BASE64_STANDARD.decode(secret.strip_prefix("whsec_").unwrap()).unwrap();
    let signature = BASE64_STANDARD.decode(post.headers["webhook-signature"].strip_prefix("v1,").unwrap()).unwrap();
    let signed = format!("{}.{}.{}", post.headers["webhook-id"], post.headers["webhook-timestamp"], post.body);
    Hmac::<Sha256>::new_from_slice(&key).unwrap().chain_update(signed).verify_slice(&signature).is_ok()
}

#[test]
fn a_signed_notice_is_repeated_until_it_is_accepted() {
    let (pool, (address, posts)) = (Pool::local(), receiver(&[503, 204]));
    let status = pool.json(&format!("run {} simulator --tasks 1", notify(&address)));
    assert_eq!(status["notice"], json!({"state": "pending", "attempts": 1, "error": "the answer had the status 503"}));
    let worker = pool.worker("--slots 1");
    let (posts, secret) = (posts.join().unwrap(), pool.ok("notify-secret"));
    assert!(posts.iter().all(|post| is_signed(post, &secret)));
    assert!(!is_signed(&posts[0], &pool.ok("notify-secret --renew")));
    assert_eq!(posts[0].headers["webhook-id"], posts[1].headers["webhook-id"]);
    let body: Value = serde_json::from_str(&posts[1].body).unwrap();
    assert_eq!([&body["type"], &body["data"]["result"]], [&json!("job.done"), &status["result"]]);

    until("it is recorded", || (pool.status("last")["notice"]["state"] == "delivered").then_some(()));
    assert!(![worker.stderr(), pool.ok("status last --json")].concat().contains("sesame"));
}

#[test]
fn a_failure_is_posted_too_and_gone_ends_the_attempts() {
    let (pool, (address, posts)) = (Pool::local().with_faulty_plugin(), receiver(&[410]));
    let status = pool.failed_job(&format!("run {} faulty.wasm --do permanent", notify(&address)));
    assert_eq!(status["notice"]["state"], "failed");
    assert_has(&posts.join().unwrap()[0].body, r#""type":"job.failed""#);
}

#[test]
fn a_private_address_gets_no_notice_unless_a_rule_names_it() {
    let (pool, site) = (Pool::local(), Site::start(|_| Some(page("200 OK", ""))));
    let refusal = pool.fails(&format!("run --allow-net * --notify http://{}/ simulator", site.address));
    assert_has(refusal.stderr, &format!("--allow-net {}", site.address));
    let by_name = site.address.replace("127.0.0.1", "localhost");
    let notice = &pool.json(&format!("run --notify http://{by_name}/ simulator --tasks 1"))["notice"];
    assert_eq!(notice["state"], "failed");
    assert_has(&notice["error"], "has no public address");
    assert_has(
        pool.fails(&format!("run --notify http://ann:sesame@{by_name}/ simulator")).stderr,
        "no user or password",
    );
    assert_eq!(site.asked(), [""; 0]);
}
