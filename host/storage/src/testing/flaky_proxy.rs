use std::collections::VecDeque;
use std::error::Error;
use std::net::TcpListener;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tokio::runtime::Runtime;

use super::{Azurite, Ports, connection_string};
use crate::Settings;
use crate::azure::emulator::KEY;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The request takes effect, and the connection closes without a reply.
    DroppedReply,
    /// The request takes effect, and is answered with 500 Operation Timed Out.
    TimedOut,
    /// The request has no effect, and is answered with 503 Server Busy.
    Busy,
}

/// Stands in front of an emulator, counts the requests, and spoils some of them.
pub struct FlakyProxy {
    ports: Ports,
    state: Arc<Mutex<State>>,
    runtime: Option<Runtime>,
}

struct State {
    random: ChaCha8Rng,
    chance: f64,
    planned: VecDeque<Fault>,
    requests: u64,
    faults: u64,
}

impl FlakyProxy {
    /// A proxy that spoils one request in five, in an order that depends only on `seed`.
    pub fn start(azurite: &Azurite, seed: u64) -> Self {
        let random = ChaCha8Rng::seed_from_u64(seed);
        let state =
            Arc::new(Mutex::new(State { random, chance: 0.2, planned: VecDeque::new(), requests: 0, faults: 0 }));
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.expect("cannot start the proxy's runtime");
        // Without a pool, no connection that Azurite has closed adds a fault that nobody asked for.
        let client = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build();
        let client = client.expect("cannot make the proxy's client");
        let ports = azurite.ports.map(|upstream| {
            let listener = TcpListener::bind("127.0.0.1:0").expect("cannot listen on loopback");
            let port = listener.local_addr().expect("a listener has an address").port();
            runtime.spawn(Relay { upstream, client: client.clone(), state: state.clone() }.serve(listener));
            port
        });
        Self { ports, state, runtime: Some(runtime) }
    }

    /// A proxy that only counts, until it is told otherwise.
    pub fn counting(azurite: &Azurite) -> Self {
        let proxy = Self::start(azurite, 0);
        proxy.set_chance(0.0);
        proxy
    }

    /// Sets the chance, from 0 to 1, that a request is spoiled.
    pub fn set_chance(&self, chance: f64) {
        self.state.lock().chance = chance;
    }

    /// Spoils the next requests with these faults, one each.
    pub fn plan(&self, faults: impl IntoIterator<Item = Fault>) {
        self.state.lock().planned.extend(faults);
    }

    pub fn connection_string(&self) -> String {
        connection_string(self.ports, &format!("AccountKey={KEY}"))
    }

    pub fn settings(&self) -> Settings {
        Settings::with_connection_string(self.connection_string())
    }

    /// How many requests have arrived, spoiled or not.
    pub fn requests(&self) -> u64 {
        self.state.lock().requests
    }

    /// How many requests were spoiled.
    pub fn faults(&self) -> u64 {
        self.state.lock().faults
    }
}

impl Drop for FlakyProxy {
    fn drop(&mut self) {
        // Simply dropping a runtime panics inside another.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl State {
    fn next_fault(&mut self) -> Option<Fault> {
        let fault = self.planned.pop_front().or_else(|| {
            let fault = [Fault::DroppedReply, Fault::TimedOut, Fault::Busy].choose(&mut self.random).copied();
            fault.filter(|_| self.random.random_bool(self.chance))
        });
        self.requests += 1;
        self.faults += u64::from(fault.is_some());
        fault
    }
}

/// An error closes the connection.
type Answer = Result<Response<Full<Bytes>>, Box<dyn Error + Send + Sync>>;

#[derive(Clone)]
struct Relay {
    upstream: u16,
    client: reqwest::Client,
    state: Arc<Mutex<State>>,
}

impl Relay {
    async fn serve(self, listener: TcpListener) -> std::io::Result<()> {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        loop {
            let (socket, relay) = (listener.accept().await?.0, self.clone());
            socket.set_nodelay(true)?;
            let service = service_fn(move |request| relay.clone().answer(request));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
        }
    }

    async fn answer(self, request: Request<Incoming>) -> Answer {
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        let fault = self.state.lock().next_fault();
        if fault == Some(Fault::Busy) {
            return refusal(503, "ServerBusy");
        }
        let url = format!("http://127.0.0.1:{}{}", self.upstream, head.uri);
        let reply = self.client.request(head.method, url).headers(head.headers).body(body).send().await?;
        let (head, body) = Response::from(reply).into_parts();
        let body = body.collect().await?.to_bytes();
        match fault {
            Some(Fault::DroppedReply) => Err("the reply is dropped on purpose".into()),
            Some(_) => refusal(500, "OperationTimedOut"),
            None => Ok(Response::from_parts(head, body.into())),
        }
    }
}

fn refusal(status: u16, code: &str) -> Answer {
    Ok(Response::builder().status(status).header("x-ms-error-code", code).body(Full::default())?)
}
