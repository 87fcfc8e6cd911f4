//! The preview 1 functions for arguments, clocks, random numbers and waiting.

use std::time::Duration;

use rand::Rng;
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::call::Call;

const REAL_TIME_CLOCK: u32 = 0;
/// The two clocks of processor time, which follow the monotonic one, run as it does.
const LAST_CLOCK: u32 = 3;

const MAX_SUBSCRIPTIONS: u32 = 4096;
const SUBSCRIPTION_BYTES: u32 = 48;
const EVENT_BYTES: u32 = 32;
const CLOCK_EVENT: u8 = 0;
const ABSOLUTE_TIME_FLAG: u8 = 1;

/// Something that a program waits for.
struct Subscription {
    user_data: u64,
    event_type: u8,
    /// A file or a stream is always ready.
    delay: Duration,
}

impl Call<'_> {
    pub fn args_sizes_get(&mut self, count: u32, size: u32) -> FsResult<()> {
        self.memory.put_size(count, self.command.arguments.len())?;
        self.memory.put_size(size, self.command.arguments.iter().map(|argument| argument.len() + 1).sum())
    }

    pub fn args_get(&mut self, pointers: u32, buffer: u32) -> FsResult<()> {
        let (mut addresses, mut texts) = (Vec::new(), Vec::new());
        for argument in &self.command.arguments {
            addresses.extend(buffer.wrapping_add(texts.len() as u32).to_le_bytes());
            texts.extend(argument.bytes().chain([0]));
        }
        self.memory.put(buffer, &texts)?;
        self.memory.put(pointers, &addresses)
    }

    pub fn environ_sizes_get(&mut self, count: u32, size: u32) -> FsResult<()> {
        self.memory.put_size(count, 0)?;
        self.memory.put_size(size, 0)
    }

    pub fn random_get(&mut self, buffer: u32, length: u32) -> FsResult<()> {
        let range = self.memory.range(buffer, length as usize)?;
        self.process.random.fill_bytes(&mut self.memory.0[range]);
        Ok(())
    }

    pub fn clock_res_get(&mut self, clock: u32, result: u32) -> FsResult<()> {
        self.now(clock)?;
        self.memory.put_record(result, [1])
    }

    pub fn clock_time_get(&mut self, clock: u32, _precision: u64, result: u32) -> FsResult<()> {
        let nanoseconds = self.now(clock)?.as_nanos() as u64;
        self.memory.put_record(result, [nanoseconds])
    }

    fn now(&self, clock: u32) -> FsResult<Duration> {
        match clock {
            REAL_TIME_CLOCK => Ok(self.process.clock.wall()),
            1..=LAST_CLOCK => Ok(self.process.clock.monotonic()),
            _ => Err(ErrorCode::Invalid.into()),
        }
    }

    /// Waits for the earliest subscriptions, and writes an event for each.
    pub async fn poll_oneoff(&mut self, subscriptions: u32, events: u32, count: u32, result: u32) -> FsResult<()> {
        if !(1..=MAX_SUBSCRIPTIONS).contains(&count) {
            return Err(ErrorCode::Invalid.into());
        }
        self.memory.range(subscriptions, (count * SUBSCRIPTION_BYTES) as usize)?;
        self.memory.range(events, (count * EVENT_BYTES) as usize)?;
        let read = |index| self.subscription(subscriptions + index * SUBSCRIPTION_BYTES);
        let mut awaited = (0..count).map(read).collect::<FsResult<Vec<_>>>()?;
        let delay = awaited.iter().map(|subscription| subscription.delay).min().unwrap_or_default();
        if !delay.is_zero() {
            self.process.clock.count_wait(delay);
            tokio::time::sleep(delay).await;
        }
        awaited.retain(|subscription| subscription.delay == delay);
        for (index, Subscription { user_data, event_type, .. }) in (0..).zip(&awaited) {
            // The error is 0, and the type follows it at byte 2.
            let (error_and_type, ready_bytes, flags) = (u64::from(*event_type) << 16, 1, 0);
            self.memory.put_record(events + index * EVENT_BYTES, [*user_data, error_and_type, ready_bytes, flags])?;
        }
        self.memory.put_size(result, awaited.len())
    }

    fn subscription(&self, address: u32) -> FsResult<Subscription> {
        let user_data = u64::from_le_bytes(self.memory.get(address)?);
        let [event_type] = self.memory.get(address + 8)?;
        let mut delay = Duration::ZERO;
        if event_type == CLOCK_EVENT {
            let now = self.now(u32::from_le_bytes(self.memory.get(address + 16)?))?;
            let time = Duration::from_nanos(u64::from_le_bytes(self.memory.get(address + 24)?));
            let [flags] = self.memory.get(address + 40)?;
            delay = if flags & ABSOLUTE_TIME_FLAG == 0 { time } else { time.saturating_sub(now) };
        }
        Ok(Subscription { user_data, event_type, delay })
    }
}
