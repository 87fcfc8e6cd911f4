//! Uploads and downloads that are broken off.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

use super::support::Team;
use crate::support::{Pool, until};

const MIB: usize = 1 << 20;
const FILE_BYTES: usize = 48 * MIB;

/// Passes connections on to a server, and breaks the one that carries a chosen byte.
struct Relay {
    url: String,
    traffic: Arc<[Traffic; 2]>,
}

#[derive(Default)]
struct Traffic {
    bytes: AtomicUsize,
    /// Zero for never.
    break_at: AtomicUsize,
    /// Nothing more is passed on after this many bytes, unless it is zero.
    stop_at: AtomicUsize,
}

impl Relay {
    fn start(server_url: &str) -> Self {
        let (listener, traffic) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<[Traffic; 2]>::default());
        let relay = Self { url: format!("http://{}", listener.local_addr().unwrap()), traffic: traffic.clone() };
        let server = server_url.trim_start_matches("http://").to_owned();
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let far = TcpStream::connect(&server).unwrap();
                let ends = [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)];
                for (direction, (from, to)) in ends.into_iter().enumerate() {
                    let traffic = traffic.clone();
                    std::thread::spawn(move || traffic[direction].copy(from, to));
                }
            }
        });
        relay
    }
}

impl Traffic {
    fn copy(&self, mut from: TcpStream, mut to: TcpStream) {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let before = self.bytes.fetch_add(count, SeqCst);
            let is_stopped = (1..=before).contains(&self.stop_at.load(SeqCst));
            let breaks = (before + 1..=before + count).contains(&self.break_at.load(SeqCst));
            if is_stopped || breaks || to.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        for stream in [from, to] {
            stream.shutdown(Shutdown::Both).ok();
        }
    }
}

#[test]
fn a_killed_upload_and_a_broken_download_continue_where_they_stopped() {
    let team = Team::start("--workers 1");
    let relay = Relay::start(&team.server.url);
    let [sent, received] = &*relay.traffic;
    let ann = Pool::through_server(&relay.url, &team.add("ann").token);
    std::fs::copy(crate::guests::path("copier"), ann.path("copier.wasm")).unwrap();
    ann.ok("plugin push copier.wasm");
    let mut bytes = vec![0; FILE_BYTES];
    ChaCha8Rng::seed_from_u64(1).fill_bytes(&mut bytes);
    std::fs::create_dir(ann.path("in")).unwrap();
    ann.write("in/large", &bytes);

    // Four parts are under way at once, so by this point at least six of the twelve have arrived whole.
    sent.stop_at.store(42 * MIB, SeqCst);
    let killed = ann.spawn("run copier --source in --out copy");
    until("the upload is cut off", || (sent.bytes.load(SeqCst) >= 42 * MIB).then_some(()));
    drop(killed);

    sent.stop_at.store(0, SeqCst);
    sent.bytes.store(0, SeqCst);
    sent.break_at.store(MIB, SeqCst);
    received.break_at.store(FILE_BYTES / 2, SeqCst);
    ann.ok("run copier --source in --out copy");
    assert!(ann.read("copy/large") == bytes);
    assert!(sent.bytes.load(SeqCst) < 32 * MIB && received.bytes.load(SeqCst) < FILE_BYTES + MIB);
}
