use std::time::Duration;

use taskbag_bag::{Bag, Job, Result};
use tokio::sync::watch::Receiver;
use tokio::time::{Instant, sleep_until, timeout};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_FREE_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_BILLED_PAUSE: Duration = Duration::from_secs(2);
/// On average, however often the bell rings.
const SHORTEST_FREE_PAUSE: Duration = Duration::from_millis(1);
const SHORTEST_BILLED_PAUSE: Duration = Duration::from_millis(200);

/// After a quiet spell this many looks need no pause, which covers the rings of one task from start to end.
const BURST: u32 = 8;

/// Looks at a job again and again, as often as the store makes sensible.
pub struct Watch {
    bag: Bag,
    bell: Receiver<()>,
    pause: Option<Duration>,
    next_turn: Instant,
}

impl Watch {
    pub fn new(bag: &Bag) -> Self {
        Self { bag: bag.clone(), bell: bag.pool().store().bell.listen(), pause: None, next_turn: Instant::now() }
    }

    /// The job as it now stands: at once the first time, and after that when there may be news. It outwaits an outage.
    pub async fn next(&mut self) -> Result<Job> {
        let (shortest, longest) = match self.bag.pool().store().traits.billed {
            true => (SHORTEST_BILLED_PAUSE, LONGEST_BILLED_PAUSE),
            false => (SHORTEST_FREE_PAUSE, LONGEST_FREE_PAUSE),
        };
        loop {
            if let Some(pause) = self.pause {
                self.wait_for_turn(shortest).await;
                timeout(pause, self.bell.changed()).await.ok();
            }
            self.pause = Some(self.pause.map_or(FIRST_PAUSE, |pause| (pause * 2).min(longest)));
            match self.bag.job().await {
                Err(error) if error.is_passing() && self.pause == Some(longest) => {
                    tracing::warn!("waiting for the store: {error}");
                }
                Err(error) if error.is_passing() => {}
                job => return job,
            }
        }
    }

    async fn wait_for_turn(&mut self, pause: Duration) {
        let now = Instant::now();
        self.next_turn = self.next_turn.max(now) + pause;
        if self.next_turn > now + BURST * pause {
            sleep_until(self.next_turn - BURST * pause).await;
        }
    }
}
