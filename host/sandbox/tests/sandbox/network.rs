//! The network, as far as a mock on the loopback address shows it. The rules themselves are tested as pure functions.

use std::io::ErrorKind;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::harness::{Trial, assert_says};

struct Mock {
    listener: TcpListener,
    address: String,
}

impl Mock {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self { address: listener.local_addr().unwrap().to_string(), listener }
    }

    fn fetch(&self, allowed: &[&str]) -> Trial {
        let trial = Trial::new(json!({"do": "fetch", "target": format!("http://{}/page?a=1", self.address)}));
        trial.with(|trial| trial.hosts = allowed.iter().map(|host| host.to_string()).collect())
    }

    /// Gives the head of the next request, and its connection.
    async fn receive(&self) -> (String, BufReader<TcpStream>) {
        let (mut head, mut stream) = (String::new(), BufReader::new(self.listener.accept().await.unwrap().0));
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(stream.read_line(&mut head).await.unwrap(), 0);
        }
        (head, stream)
    }

    async fn answer(&self, response: &str) -> String {
        let (head, mut stream) = self.receive().await;
        stream.write_all(response.as_bytes()).await.unwrap();
        head
    }

    fn assert_nobody_came(self) {
        assert_eq!(self.listener.into_std().unwrap().accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}

#[tokio::test]
async fn a_named_host_is_reached() {
    let mock = Mock::start().await;
    let answer = mock.answer("HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhello");
    let (ended, head) = tokio::join!(mock.fetch(&[&mock.address]).run(), answer);
    assert_eq!(ended.result(), json!({"status": 200, "body": "hello"}));
    assert_says(&head, &["GET /page?a=1 HTTP/1.1\r\n", &format!("host: {}\r\n", mock.address)]);
}

#[tokio::test]
async fn a_refusal_names_the_flag_to_the_guest_and_in_the_log() {
    let (mock, other) = (Mock::start().await, Mock::start().await);
    let cure = format!("--allow-net {}", mock.address);
    for allowed in [&[][..], &["*"], &[other.address.as_str()]] {
        let ended = mock.fetch(allowed).run().await;
        assert_says(ended.permanent_failure(), &[&cure]);
        assert_says(&ended.journal.log[0], &[&cure]);
    }
    mock.assert_nobody_came();
}

#[tokio::test]
async fn a_wildcard_does_not_cover_a_name_for_the_loopback_address() {
    let mock = Mock::start().await;
    let url = format!("http://{}/", mock.address.replace("127.0.0.1", "localhost"));
    let ended =
        Trial::new(json!({"do": "fetch", "target": url})).with(|trial| trial.hosts = vec!["*".into()]).run().await;
    assert_says(&ended.journal.log[0], &["no public address", "--allow-net localhost:"]);
    mock.assert_nobody_came();
}

#[tokio::test]
async fn a_redirect_is_left_to_the_guest() {
    let (mock, elsewhere) = (Mock::start().await, Mock::start().await);
    let redirect =
        format!("HTTP/1.1 302 Found\r\nlocation: http://{}/\r\ncontent-length: 0\r\n\r\n", elsewhere.address);
    let (ended, _) = tokio::join!(mock.fetch(&[&mock.address]).run(), mock.answer(&redirect));
    assert_eq!(ended.result()["status"], 302);
    elsewhere.assert_nobody_came();
}

#[tokio::test]
async fn sockets_are_refused_even_to_an_allowed_host() {
    let mock = Mock::start().await;
    let trial = Trial::new(json!({"do": "socket", "target": mock.address}));
    let ended = trial.with(|trial| trial.hosts = vec![mock.address.clone()]).run().await;
    assert_says(ended.permanent_failure(), &["cannot connect"]);
    mock.assert_nobody_came();
}

#[tokio::test]
async fn dropping_a_run_hangs_up_on_a_silent_server() {
    let mock = Mock::start().await;
    let mut connection = tokio::select! {
        ended = mock.fetch(&[&mock.address]).run() => panic!("{ended:?}"),
        (_, connection) = mock.receive() => connection,
    };
    assert_eq!(connection.read(&mut [0]).await.unwrap(), 0);
}

#[tokio::test]
async fn https_starts_with_a_handshake_and_never_falls_back() {
    const HANDSHAKE_RECORD: u8 = 22;
    let mock = Mock::start().await;
    let trial = Trial::new(json!({"do": "fetch", "target": format!("https://{}/", mock.address)}));
    let hang_up = async { mock.listener.accept().await.unwrap().0.read_u8().await.unwrap() };
    let (ended, first_byte) = tokio::join!(trial.with(|trial| trial.hosts = vec![mock.address.clone()]).run(), hang_up);
    assert_eq!(first_byte, HANDSHAKE_RECORD);
    assert_says(ended.permanent_failure(), &["TLS handshake"]);
    mock.assert_nobody_came();
}
