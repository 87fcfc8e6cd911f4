//! The model that turns a job's profile into its time and cost on a number of slots.

use taskbag_client::Workload;
use taskbag_protocol::{TIMED_PACKS_PER_SLOT, UNTIMED_PACKS_PER_SLOT};
use taskbag_storage::{Prices, Usage};
use taskbag_worker::Config;

use crate::profile::{Load, Profile};
use crate::{Prediction, StoreTimings};

// The store requests that the protocol makes for one pack, from sending it to deleting it.
const PACK_QUEUE_WRITES: f64 = 3.0;
const PACK_TABLE_WRITES: f64 = 3.0;
const PACK_TABLE_READS: f64 = 5.0;
/// How far nine runs in ten stay from an exact sample's prediction, as a share of the time that depends on the machine's
/// speed. It comes from the errors in `docs/internals/performance.md`.
const MACHINE_MARGIN: f64 = 0.12;
/// The same for the time spent waiting for timers and the network.
const WAITING_MARGIN: f64 = 0.03;

pub(crate) struct Model {
    pub profile: Profile,
    pub store: StoreTimings,
    pub prices: Prices,
    pub slot_dollars_per_hour: f64,
    /// The limit on tasks in flight, over all the slots. `None` means a worker's default.
    pub in_flight: Option<usize>,
    /// The number of cores of this machine.
    pub cores: usize,
}

impl Model {
    pub fn predict(&self, workers: usize) -> Prediction {
        let seconds = self.seconds(workers);
        let packs: f64 = self.profile.stage_totals().map(|load| pack_count(&load, workers)).sum();
        let range_factor = f64::exp(self.margin_seconds(workers) / seconds);
        let total = self.profile.total();
        let storage_dollars = self.prices.cost(&Usage {
            queue_requests: ((packs + total.messages) * PACK_QUEUE_WRITES) as u64,
            table_requests: (packs * (PACK_TABLE_READS + PACK_TABLE_WRITES)) as u64,
            blob_reads: total.blob_reads as u64,
            blob_writes: total.blob_writes as u64,
            bytes_read: total.bytes_read as u64,
            bytes_written: total.bytes_written as u64,
        });
        let slot_seconds = seconds * workers as f64;
        Prediction {
            workers,
            seconds,
            low_seconds: self.seconds_if(Load::undisturbed, workers) / range_factor,
            high_seconds: seconds * range_factor,
            efficiency: self.seconds(1) / slot_seconds,
            slot_seconds,
            storage_dollars,
            dollars: storage_dollars + slot_seconds / 3600.0 * self.slot_dollars_per_hour,
        }
    }

    fn seconds(&self, workers: usize) -> f64 {
        self.seconds_if(Load::clone, workers)
    }

    /// The job's time if the load of each stage were changed.
    fn seconds_if(&self, change: fn(&Load) -> Load, workers: usize) -> f64 {
        self.profile.stage_totals().map(|load| self.stage_seconds(&change(&load), workers)).sum()
    }

    /// Combines the sample's margin of error with the machine's.
    fn margin_seconds(&self, workers: usize) -> f64 {
        let squared_sampling_margins = self.profile.stage_totals().map(|load| {
            let stage_seconds = self.stage_seconds(&load, workers);
            load.squared_margin * (stage_seconds / load.seconds().max(stage_seconds)).powi(2)
        });
        let on_machine = self.seconds_if(Load::without_waiting, workers);
        let machine_margin = MACHINE_MARGIN * on_machine + WAITING_MARGIN * (self.seconds(workers) - on_machine);
        squared_sampling_margins.sum::<f64>().sqrt().hypot(machine_margin)
    }

    /// A stage is limited by either the slots or the store's request rate. Each round also adds one pack's round trips.
    fn stage_seconds(&self, load: &Load, workers: usize) -> f64 {
        let store = self.store;
        let requests = pack_count(load, workers) * (PACK_QUEUE_WRITES + PACK_TABLE_WRITES + PACK_TABLE_READS)
            + load.messages * PACK_QUEUE_WRITES;
        let workload = Workload {
            parallel_tasks: load.tasks_per_round(),
            computing: self.slot_cpu_seconds(load, requests, workers),
            waiting: load.waiting,
            longest: load.longest,
            ends_together: load.messages != 0.0,
        };
        let blob_seconds = load.blob_reads * store.read_seconds
            + load.blob_writes * store.write_seconds
            + (load.bytes_read + load.bytes_written) / store.bytes_per_second;
        let in_flight = self.in_flight.unwrap_or(Config::new(workers).in_flight);
        // Each rank sends its messages one after another, and the ranks that wait for them are idle.
        let message_seconds = load.messages * store.message_seconds / load.tasks_per_round();
        let slot_bound = workload.seconds_on(workers, in_flight, blob_seconds) + message_seconds;
        let store_bound = requests / store.requests_per_second;
        let pack_seconds =
            PACK_TABLE_READS * store.read_seconds + (PACK_QUEUE_WRITES + PACK_TABLE_WRITES) * store.write_seconds;
        slot_bound.max(store_bound) + load.rounds * pack_seconds
    }

    /// Returns the tasks' CPU time, plus as much of the CPU time of store requests as spare cores cannot absorb.
    fn slot_cpu_seconds(&self, load: &Load, requests: f64, workers: usize) -> f64 {
        let store_cpu_seconds = (requests + load.blob_reads + load.blob_writes) * self.store.request_cpu_seconds
            + load.bytes_written * self.store.byte_cpu_seconds
            + load.bytes_read * self.store.read_byte_cpu_seconds;
        let slots_share = (load.computing + store_cpu_seconds) * workers as f64 / workers.max(self.cores) as f64;
        load.computing.max(slots_share)
    }
}

fn pack_count(load: &Load, workers: usize) -> f64 {
    let slots = workers as f64;
    let seconds_per_round = load.computing / load.rounds;
    let packs_per_slot = (2.0 * seconds_per_round / slots).clamp(UNTIMED_PACKS_PER_SLOT as f64, TIMED_PACKS_PER_SLOT);
    load.tasks.min(load.rounds * slots * packs_per_slot)
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::profile::Stage;
    use crate::sibling_group::tests::sampled;

    const INSTANT: StoreTimings = StoreTimings {
        read_seconds: 0.0,
        write_seconds: 0.0,
        message_seconds: 0.0,
        requests_per_second: 1e12,
        bytes_per_second: 1e12,
        request_cpu_seconds: 0.0,
        byte_cpu_seconds: 0.0,
        read_byte_cpu_seconds: 0.0,
    };

    fn model(tasks: f64, computing: f64, waiting: f64) -> Model {
        let longest = (computing + waiting) / tasks;
        let load = Load { tasks, computing, waiting, longest, rounds: 1.0, ..Load::default() };
        let profile = Profile { stages: vec![Stage::from([("work".into(), load)])] };
        Model {
            profile,
            store: INSTANT,
            prices: Prices::default(),
            slot_dollars_per_hour: 3600.0,
            in_flight: None,
            cores: 2,
        }
    }

    #[test]
    fn slots_divide_the_work_down_to_the_longest_task() {
        let model = model(100.0, 100.0, 0.0);
        assert_eq!([1, 2, 100, 400].map(|slots| model.seconds(slots)), [100.0, 50.25, 1.0, 1.0]);
        let wasteful = model.predict(400);
        assert_eq!((wasteful.efficiency, wasteful.dollars.round()), (0.25, 400.0));
        assert!(wasteful.low_seconds < 1.0 && wasteful.high_seconds > 1.0);
    }

    #[test]
    fn the_range_holds_nine_times_in_ten_and_is_not_needlessly_wide() {
        const JOBS: u64 = 100;
        let uniform: fn(f64) -> f64 = |chance| chance;
        let exponential: fn(f64) -> f64 = |chance| -(1.0 - chance).ln();
        let equal: fn(f64) -> f64 = |_| 1.0;
        for (tasks, slots, length, max_width) in
            [(700, 1, uniform, 1.9), (900, 2, uniform, 1.8), (500, 2, exponential, 3.2), (200, 1, equal, 1.3)]
        {
            let (mut held, mut widths) = (0, Vec::new());
            for seed in 0..JOBS {
                let mut rng = ChaCha8Rng::seed_from_u64(seed);
                let times: Vec<_> = (0..tasks).map(|_| 0.06 * length(rng.random())).collect();
                let profile = sampled(times.iter().map(|_| 1.0), |index, _| times[index]).estimate();
                let Prediction { low_seconds, high_seconds, .. } =
                    Model { profile, ..model(1.0, 1.0, 0.0) }.predict(slots);
                let drift = rng.random_range(0.9..1.1);
                let taken = drift * times.iter().sum::<f64>() / slots as f64;
                held += u64::from((low_seconds..=high_seconds).contains(&taken));
                widths.push(high_seconds / low_seconds);
            }
            widths.sort_by(f64::total_cmp);
            let width = widths[widths.len() / 2];
            println!("{tasks} tasks: {held} of {JOBS} ranges held, and the median ends at {width:.2} times its start");
            assert!(10 * held >= 9 * JOBS && width < max_width);
        }
    }

    #[test]
    fn a_busy_machine_lowers_the_start_of_the_range_and_waiting_narrows_it() {
        let range = |model: &Model| [model.predict(1).low_seconds, model.predict(1).high_seconds].map(f64::round);
        let mut computing = model(1e4, 100.0, 0.0);
        assert_eq!(range(&computing), [89.0, 113.0]);
        computing.profile.loads_mut().for_each(|load| load.preempted = 50.0);
        assert_eq!(range(&computing), [44.0, 113.0]);
        assert_eq!(range(&model(6400.0, 0.0, 6400.0)), [98.0, 104.0]);
    }

    #[test]
    fn waiting_is_divided_by_the_tasks_in_flight_and_not_by_slots() {
        let on = |slots, in_flight| Model { in_flight, ..model(6400.0, 0.0, 6400.0) }.seconds(slots).round();
        assert_eq!([on(1, Some(1)), on(8, Some(1)), on(1, None)], [6400.0, 6400.0, 100.0]);
    }

    #[test]
    fn writing_slows_the_slots_only_once_they_take_every_core() {
        let mut model = Model { store: StoreTimings { byte_cpu_seconds: 1e-9, ..INSTANT }, ..model(1e4, 100.0, 0.0) };
        model.profile.loads_mut().for_each(|load| load.bytes_written = 2e10);
        assert_eq!([1, 2].map(|slots| model.seconds(slots).round()), [100.0, 60.0]);
    }

    #[test]
    fn a_slot_hides_most_of_a_short_wait_for_blobs_and_half_of_a_long_one() {
        let seconds = |bytes_read: f64| {
            let mut model =
                Model { store: StoreTimings { bytes_per_second: 1.0, ..INSTANT }, ..model(1e4, 100.0, 0.0) };
            model.profile.loads_mut().for_each(|load| load.bytes_read = bytes_read);
            model.seconds(1).round()
        };
        assert_eq!([25.0, 9900.0].map(seconds), [103.0, 5001.0]);
    }

    #[test]
    fn a_slow_store_makes_more_slots_slower() {
        let store = StoreTimings { requests_per_second: 100.0, ..INSTANT };
        let model = Model { store, ..model(1e6, 100.0, 0.0) };
        assert!(model.seconds(8) < model.seconds(1) && model.seconds(8) < model.seconds(512));
    }
}
