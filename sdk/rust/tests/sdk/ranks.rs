use taskbag_sdk::prelude::*;
use taskbag_sdk::testing::Job;

/// Ranks that do as they are told.
#[derive(Options)]
struct Ranks {
    /// What to do.
    deed: String,
    /// How many there are.
    size: u32,
}

impl Plugin for Ranks {
    /// How many checkpoints there have been.
    type Step = u32;

    fn start(&self, task: &Task<u32>) -> Result<()> {
        task.ranks((0..self.size).map(|_| 0))
    }

    fn step(&self, checkpoints: u32, task: &Task<u32>) -> Result<()> {
        let world = task.world()?;
        let (rank, size) = (world.rank(), world.size());
        match self.deed.as_str() {
            "collectives" => {
                for root in 0..size {
                    assert_eq!(world.broadcast(root, (rank == root).then_some(root))?, root);
                    assert_eq!(world.scatter(root, (rank == root).then(|| (0..size).collect()))?, rank);
                    assert_eq!(world.gather(root, rank)?, (rank == root).then(|| (0..size).collect()));
                }
                task.emit(world.all_reduce(rank.to_string(), |all, next| all + &next)?)
            }
            "checkpoint" if rank == 1 && task.attempt() == 1 => Err(retryable("not yet")),
            "checkpoint" if checkpoints < 2 => task.emit(rank).and_then(|()| task.checkpoint(checkpoints + 1)),
            "checkpoint" => Ok(()),
            "hasty" => world.send(0, 0, ()).and_then(|()| task.checkpoint(0)),
            "twice" => world.open("pair", [0, 0]).map(drop),
            _ if rank == 0 => world.barrier(),
            _ => world.receive::<()>(0, 3).map(drop),
        }
    }
}

fn job(deed: &str, size: u32) -> Job<Ranks> {
    Job::new().option("deed", deed).option("size", size)
}

#[test]
fn collectives_work_from_every_root_at_every_size() {
    for size in 1..=9 {
        assert_eq!(job("collectives", size).run().unwrap().result, "012345678"[..size as usize]);
    }
}

#[test]
fn ranks_start_again_and_checkpoint_together() {
    assert_eq!(job("checkpoint", 2).run().unwrap().rows, [0, 0, 1, 1].map(|rank| Ok(json!(rank))));
}

#[test]
fn mistakes_are_named() {
    for (deed, message) in [
        ("deadlock", "rank 0 waits for rank 1 (any tag on \"world gather\"); rank 1 waits for rank 0 (tag 3 on"),
        ("hasty", "would lose 2"),
        ("twice", "world/pair names one of its members twice"),
    ] {
        let error = job(deed, 2).run().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
