//! Which user each piece of stored data counts against, and the limit on their total.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::name::UserName;
use super::user::User;
use crate::format::layout::STORED_BYTES;
use crate::{DataUnit, OwnedName, Pool, Result, Timestamp};

const PARALLEL_MEASUREMENTS: usize = 8;

#[derive(Serialize, Deserialize)]
struct Measurement {
    bytes: u64,
    at: Timestamp,
}

impl Pool {
    /// The user that each job, data folder and component belongs to. What has a name is its owner's, and what has
    /// none belongs to the owner of a schedule or a job that uses it.
    pub async fn users_by_data(&self) -> Result<BTreeMap<DataUnit, UserName>> {
        let mut users = BTreeMap::new();
        for job in self.jobs().await? {
            let folders = job.folders_read().filter_map(DataUnit::of_data_folder);
            let components = job.code.components().map(|component| DataUnit::Component(component.digest));
            let used = folders.chain(components).chain([DataUnit::Job(job.id)]);
            users.extend(used.map(|data| (data, job.spec.owner.clone())));
        }
        for schedule in self.schedules().await? {
            let folders = schedule.spec.inputs.iter().filter_map(|input| DataUnit::of_data_folder(&input.folder));
            users.extend(folders.map(|folder| (folder, schedule.spec.owner.clone())));
        }
        for data_set in self.data_sets().await? {
            users.insert(DataUnit::DataFolder(data_set.folder), OwnedName::owner_of(&data_set.name));
        }
        for history in self.plugins().await? {
            let user = OwnedName::owner_of(&history.name);
            users.extend(history.versions.iter().map(|version| (DataUnit::Component(version.digest), user.clone())));
        }
        Ok(users)
    }

    /// Returns how many more bytes the user may store, which is negative past the limit, or `None` if there is no
    /// limit. Measuring is slow, so a measurement up to `max_age` old is used again if it left room.
    pub async fn room_left(&self, user: &User, max_age: Duration) -> Result<Option<i128>> {
        let Some(limit) = user.stored_byte_limit() else { return Ok(None) };
        let (rows, now) = (self.rows(STORED_BYTES), self.env().now());
        let earlier = self.skip_damaged(rows.get::<Measurement>(user.name.as_str()).await)?.flatten();
        let bytes = match earlier.filter(|earlier| now.since(earlier.at) < max_age && earlier.bytes < limit) {
            Some(earlier) => earlier.bytes,
            None => {
                let bytes = self.measure_user(&user.name).await?;
                rows.put(user.name.as_str(), &Measurement { bytes, at: now }).await?;
                bytes
            }
        };
        Ok(Some(i128::from(limit) - i128::from(bytes)))
    }

    /// An unfinished upload counts with its full size.
    async fn measure_user(&self, user: &UserName) -> Result<u64> {
        let owned: Vec<_> = self.users_by_data().await?.into_iter().filter(|(_, owner)| owner == user).collect();
        let sizes = stream::iter(owned).map(|(data, _)| async move { self.measure(&data).await });
        let sizes: Vec<_> = sizes.buffer_unordered(PARALLEL_MEASUREMENTS).try_collect().await?;
        let uploads = self.uploads_of(user).await?;
        Ok(sizes.into_iter().chain(uploads.iter().map(|upload| upload.bytes)).sum())
    }
}
