//! An open bag's results as rows of JSON.

use anyhow::Result;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use taskbag_bag::{Bag, Follower, Following, ItemRow, State};

use crate::{Watch, mistake};

#[derive(Debug, Serialize)]
pub struct BagRow {
    pub id: Box<RawValue>,
    pub result: Option<Box<RawValue>>,
    pub error: Option<String>,
}

/// Gives a bag's rows, a handful at a time.
pub struct RowStream {
    bag: Bag,
    follower: Follower,
    watch: Watch,
    follows: bool,
    is_last_pass: bool,
    /// Fetched one at a time, since each may be hundreds of megabytes.
    waiting: std::vec::IntoIter<ItemRow>,
    /// How the job stood at the start of this pass.
    pub state: State,
    pub is_idle: bool,
}

impl RowStream {
    /// With `follows` it goes on until the bag is closed and finished, and otherwise gives what there is now.
    pub fn new(bag: &Bag, how: Following, follows: bool) -> Self {
        let (follower, watch, waiting) = (bag.follower(how), Watch::new(bag), Vec::new().into_iter());
        Self {
            bag: bag.clone(),
            follower,
            watch,
            follows,
            is_last_pass: false,
            waiting,
            state: State::Running,
            is_idle: false,
        }
    }

    /// Gives nothing at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<BagRow>>> {
        while self.waiting.len() == 0 {
            self.waiting = self.follower.next_rows().await?.into_iter();
            if self.waiting.len() == 0 {
                if self.is_last_pass {
                    // A bag that was removed meanwhile has lost rows, which must not pass for its end.
                    return Ok(self.bag.job().await.map(|_| None)?);
                }
                self.start_pass().await?;
            }
        }
        let mut rows = Vec::new();
        for ItemRow { item, outcome } in self.waiting.by_ref() {
            let is_stored = outcome.as_ref().is_ok_and(|content| content.as_inline().is_none());
            let (result, error) = match outcome {
                Ok(content) => (Some(to_json(&self.bag.folder().get(&content).await?)), None),
                Err(error) => (None, Some(error)),
            };
            rows.push(BagRow { id: to_json(item.as_bytes()), result, error });
            if is_stored {
                break;
            }
        }
        Ok(Some(rows))
    }

    async fn start_pass(&mut self) -> Result<()> {
        let job = self.watch.next().await?;
        if !job.spec.is_open_bag {
            mistake!("job {} is no open bag: `taskbag wait {0}` gives its result", job.id);
        }
        (self.state, self.is_idle) = (job.state, job.is_idle());
        self.is_last_pass = !self.follows || job.state != State::Running;
        Ok(self.follower.start_pass(&job).await?)
    }
}

/// JSON on one line, with its numbers exactly as written. Bytes that are no JSON become a string.
pub(crate) fn to_json(bytes: &[u8]) -> Box<RawValue> {
    let text = String::from_utf8_lossy(bytes);
    match serde_json::from_str::<&RawValue>(&text) {
        // In valid JSON a line break can only stand between tokens.
        Ok(json) => RawValue::from_string(json.get().replace(['\n', '\r'], " ")),
        Err(_) => to_raw_value(&text),
    }
    .unwrap_or_default()
}
