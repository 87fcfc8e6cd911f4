use std::time::Duration;

use taskbag_bag::{Bag, Job, Result};
use tokio::sync::watch::Receiver;
use tokio::time::{sleep, timeout};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_FREE_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_BILLED_PAUSE: Duration = Duration::from_secs(2);
/// However often the bell rings.
const SHORTEST_FREE_PAUSE: Duration = Duration::from_millis(1);
const SHORTEST_BILLED_PAUSE: Duration = Duration::from_millis(200);

/// Looks at a job again and again, as often as the store makes sensible.
pub struct Watch {
    bag: Bag,
    bell: Receiver<()>,
    pause: Option<Duration>,
}

impl Watch {
    pub fn new(bag: &Bag) -> Self {
        Self { bag: bag.clone(), bell: bag.pool().store().bell.listen(), pause: None }
    }

    /// The job as it now stands: at once the first time, and after that when there may be news. It outwaits an outage.
    pub async fn next(&mut self) -> Result<Job> {
        let (shortest, longest) = match self.bag.pool().store().traits.billed {
            true => (SHORTEST_BILLED_PAUSE, LONGEST_BILLED_PAUSE),
            false => (SHORTEST_FREE_PAUSE, LONGEST_FREE_PAUSE),
        };
        loop {
            if let Some(pause) = self.pause {
                sleep(shortest).await;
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
}
