//! The plugin of the chain trials, and what it must produce, computed without a pool.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Duration;

use futures::FutureExt;
use taskbag_protocol::{Data, Digest, Failure, Origin, TaskRun};
use tokio::time::sleep;

use crate::native::Plugin;

/// With these options, a job's first task fails permanently.
pub const FAIL: &str = "fail";
/// With these options, a job's first task reads the outside.
pub const READ_OUTSIDE: &str = "read the outside";
/// An output of this many hashes is too large to be inline.
const OUTPUT_HASHES: usize = 40;

const LEAF: u8 = 0;
const LEAF_THAT_READS_OUTSIDE: u8 = 1;
const JOIN: u8 = 2;

/// What a task depends on, apart from its job and its payload.
#[derive(Debug, Clone, Copy)]
pub struct Circumstances {
    pub version: u8,
    /// What a task finds if it reads the outside.
    pub outside: u8,
}

impl Circumstances {
    /// The output file of a plain job.
    pub fn output(self, options: &str, input: &[u8]) -> Vec<u8> {
        let start = self.mix(&[options.as_bytes(), input].concat(), options == READ_OUTSIDE);
        self.mix(&self.mix(&start, false), false).repeat(OUTPUT_HASHES)
    }

    /// An item's results. Its first byte decides whether it has children, and which of its tasks reads the outside.
    pub fn results(self, item: &[u8]) -> Vec<Vec<u8>> {
        let kind = item[0] % 8;
        let own = self.mix(item, kind == 0);
        match kind {
            1 | 2 => vec![own.clone(), self.mix(&own, kind == 1), self.mix(item, false)],
            _ => vec![own],
        }
    }

    fn mix(self, bytes: &[u8], reads_outside: bool) -> Vec<u8> {
        Digest::of(&[bytes, &[self.version, if reads_outside { self.outside } else { 0 }]].concat()).0.into()
    }
}

/// `outside` changes between one set of jobs and the next.
pub fn mixing_plugin(outside: Arc<AtomicU8>) -> Plugin {
    Plugin::new(move |run, host| {
        let circumstances = Circumstances { version: host.version, outside: outside.load(Relaxed) };
        async move {
            let [milliseconds, chance, ..] = run.seed();
            sleep(4 * Duration::from_millis(milliseconds.into())).await;
            if chance < 16 && run.attempt() == 1 {
                return Err(Failure::Transient("the first attempt fails".into()));
            }
            match run.origin() {
                Origin::Start => start(run, circumstances).await,
                Origin::Item => item(run, circumstances).await,
                Origin::Step => step(run, circumstances).await,
            }
        }
        .boxed()
    })
}

async fn start(run: &mut TaskRun, circumstances: Circumstances) -> Result<(), Failure> {
    let options = run.options().to_owned();
    if options == FAIL {
        return Err(Failure::Permanent("it was told to fail".into()));
    }
    let input = match run.open_input("in", None).await? {
        Some(reader) => reader.read(0, usize::MAX).await?,
        None => Vec::new(),
    };
    let mixed = mix(run, circumstances, &[options.as_bytes(), &input].concat(), options == READ_OUTSIDE);
    run.spawn(step_payload(LEAF, &mixed), None).await?;
    run.join(step_payload(JOIN, &[]), None).await
}

async fn item(run: &mut TaskRun, circumstances: Circumstances) -> Result<(), Failure> {
    let item = inline(run.payload());
    let kind = item[0] % 8;
    let own = mix(run, circumstances, &item, kind == 0);
    if let 1 | 2 = kind {
        run.spawn(step_payload(if kind == 1 { LEAF_THAT_READS_OUTSIDE } else { LEAF }, &own), None).await?;
        run.spawn(step_payload(LEAF, &item), None).await?;
    }
    run.emit(Data::Inline(own.into())).await
}

async fn step(run: &mut TaskRun, circumstances: Circumstances) -> Result<(), Failure> {
    let payload = inline(run.payload());
    if payload[0] != JOIN {
        let mixed = mix(run, circumstances, &payload[1..], payload[0] == LEAF_THAT_READS_OUTSIDE);
        return run.emit(Data::Inline(mixed.into())).await;
    }
    let result = inline(run.next_results(1).await?.remove(0));
    let mut writer = run.new_writer();
    run.write(&mut writer, &circumstances.mix(&result, false).repeat(OUTPUT_HASHES)).await?;
    let token = run.finish(writer).await?;
    run.set_output("out", None, &token).map_err(Failure::Permanent)
}

fn mix(run: &mut TaskRun, circumstances: Circumstances, bytes: &[u8], reads_outside: bool) -> Vec<u8> {
    if reads_outside {
        run.note_use_of_outside();
    }
    circumstances.mix(bytes, reads_outside)
}

fn step_payload(kind: u8, bytes: &[u8]) -> Data {
    Data::Inline([&[kind], bytes].concat().into())
}

fn inline(data: Data) -> Vec<u8> {
    let Data::Inline(bytes) = data else { unreachable!("every payload and result is small") };
    bytes.into()
}
