//! How fast the store answers this machine.

use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use futures::future::try_join_all;
use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;
use taskbag_bag::{Bag, Pool};

const TRIES: usize = 5;
const REQUESTS_PER_TRY: usize = 4;
const BURST: usize = 32;
const LARGE_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct StoreSpeed {
    pub read_seconds: f64,
    pub write_seconds: f64,
    /// To send a message and receive it.
    pub message_seconds: f64,
    /// What a burst from this machine got through. The store may allow more.
    pub requests_per_second: f64,
    /// For one transfer.
    pub bytes_per_second: f64,
    /// The processor time that this machine spends on a request, and on each byte that it writes.
    pub request_cpu_seconds: f64,
    pub byte_cpu_seconds: f64,
}

impl StoreSpeed {
    /// Writes a few blobs and messages for a job that never comes to exist, and deletes them.
    pub(super) async fn measure(pool: &Pool) -> Result<Self> {
        let bag = pool.new_bag();
        let measured = Self::probe(&bag).await;
        bag.tidy_up().await?;
        measured
    }

    async fn probe(bag: &Bag) -> Result<Self> {
        let ([mut reads, mut writes, mut messages], queues) = ([[0.0; TRIES]; 3], &bag.pool().store().queues);
        queues.create(&bag.queue()).await?;
        let pass_message = async || {
            queues.send(&bag.queue(), Bytes::from_static(b"probe"), Duration::ZERO).await?;
            Ok(queues.receive(&bag.queue(), 1, Duration::from_secs(60)).await?)
        };
        let cpu_at_start = cpu_seconds();
        for index in 0..TRIES {
            reads[index] = seconds(bag.find_job()).await?;
            writes[index] = seconds(bag.folder().put(Bytes::from(vec![index as u8]))).await?;
            messages[index] = seconds(pass_message()).await?;
        }
        let request_cpu_seconds = (cpu_seconds() - cpu_at_start) / (TRIES * REQUESTS_PER_TRY) as f64;
        let [read_seconds, write_seconds, message_seconds] = [reads, writes, messages].map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[TRIES / 2]
        });
        let requests_per_second = BURST as f64 / seconds(try_join_all([bag; BURST].map(Bag::find_job))).await?;
        let cpu_before_large = cpu_seconds();
        let large = seconds(bag.folder().put(vec![0; LARGE_BYTES].into())).await?;
        let byte_cpu_seconds = (cpu_seconds() - cpu_before_large) / LARGE_BYTES as f64;
        let bytes_per_second = LARGE_BYTES as f64 / (large - write_seconds).max(large / 4.0);
        Ok(Self {
            read_seconds,
            write_seconds,
            message_seconds,
            requests_per_second,
            bytes_per_second,
            request_cpu_seconds,
            byte_cpu_seconds,
        })
    }
}

fn cpu_seconds() -> f64 {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default().as_secs_f64()
}

async fn seconds<T>(call: impl Future<Output = taskbag_bag::Result<T>>) -> Result<f64> {
    let started = Instant::now();
    call.await?;
    Ok(started.elapsed().as_secs_f64().max(1e-9))
}
