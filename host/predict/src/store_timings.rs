//! Measuring the store's latency, request rate and bandwidth from this machine.

use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use futures::TryFutureExt;
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use taskbag_protocol::{JobHandle, Pool};
use utoipa::ToSchema;

const REPETITIONS: usize = 5;
const BURST_REQUESTS: usize = 32;
const LARGE_BYTES: usize = 1 << 20;

/// The store's performance, as measured from the machine that made the prediction.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct StoreTimings {
    pub read_seconds: f64,
    pub write_seconds: f64,
    /// The time to send a message and receive it.
    pub message_seconds: f64,
    /// The rate that one burst of requests reached. The store may allow more.
    pub requests_per_second: f64,
    /// The bandwidth of a single transfer.
    pub bytes_per_second: f64,
    /// The CPU time that this machine spends on a request.
    pub request_cpu_seconds: f64,
    /// The CPU time for each byte written.
    pub byte_cpu_seconds: f64,
    /// The CPU time for each byte read.
    pub read_byte_cpu_seconds: f64,
}

impl StoreTimings {
    /// Writes a few blobs and messages under the id of a job that is never submitted, and then deletes them.
    pub(crate) async fn measure(pool: &Pool) -> Result<Self> {
        let handle = pool.new_job_handle();
        let measured = Self::probe(&handle).await;
        handle.clean_up().await?;
        measured
    }

    async fn probe(handle: &JobHandle) -> Result<Self> {
        let queues = &handle.pool().store().queues;
        queues.create(&handle.queue()).await?;
        let pass_message = |_| async {
            queues.send(&handle.queue(), Bytes::from_static(b"probe"), Duration::ZERO).await?;
            Ok(queues.receive(&handle.queue(), 1, Duration::from_secs(60)).await?)
        };
        let read = median_time(|_| handle.find_job()).await?;
        let write = median_time(|index| handle.folder().put(vec![index as u8].into())).await?;
        let message = median_time(pass_message).await?;
        let burst = time_call(try_join_all([handle; BURST_REQUESTS].map(JobHandle::find_job))).await?;
        // These calls bypass `Folder`, since the sampled tasks' times already include its hashing.
        let blobs = &handle.pool().store().blobs;
        let bytes = Bytes::from(vec![1; LARGE_BYTES]);
        let names: [_; REPETITIONS] = std::array::from_fn(|index| format!("{}/probe-{index}", handle.folder().path()));
        let large_write = median_time(|index| blobs.put(&names[index], bytes.clone()).err_into()).await?;
        let large_read = median_time(|index| blobs.get(&names[index]).err_into()).await?;
        Ok(Self {
            read_seconds: read.seconds,
            write_seconds: write.seconds,
            message_seconds: message.seconds,
            requests_per_second: BURST_REQUESTS as f64 / burst.seconds,
            bytes_per_second: LARGE_BYTES as f64 / (large_write.seconds - write.seconds).max(large_write.seconds / 4.0),
            // A message takes two requests.
            request_cpu_seconds: (read.cpu + write.cpu + message.cpu) / 4.0,
            byte_cpu_seconds: (large_write.cpu - write.cpu).max(0.0) / LARGE_BYTES as f64,
            read_byte_cpu_seconds: (large_read.cpu - read.cpu).max(0.0) / LARGE_BYTES as f64,
        })
    }
}

/// What a call took.
struct CallTime {
    /// Elapsed time.
    seconds: f64,
    /// CPU time of the whole process, in seconds.
    cpu: f64,
}

/// Makes a call several times, passing it the number of the repetition, and returns the median times.
async fn median_time<T, F: Future<Output = taskbag_protocol::Result<T>>>(
    call: impl Fn(usize) -> F,
) -> Result<CallTime> {
    let mut seconds = Vec::new();
    let mut cpu = Vec::new();
    for repetition in 0..REPETITIONS {
        let time = time_call(call(repetition)).await?;
        seconds.push(time.seconds);
        cpu.push(time.cpu);
    }
    Ok(CallTime { seconds: median(seconds), cpu: median(cpu) })
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

async fn time_call<T>(call: impl Future<Output = taskbag_protocol::Result<T>>) -> Result<CallTime> {
    let started = Instant::now();
    let cpu_before = process_cpu_seconds();
    call.await?;
    Ok(CallTime { seconds: started.elapsed().as_secs_f64().max(1e-9), cpu: process_cpu_seconds() - cpu_before })
}

fn process_cpu_seconds() -> f64 {
    taskbag_system::process::process_cpu_time().as_secs_f64()
}
