//! Adding a schedule.

use taskbag_protocol::{Schedule, Timetable};

use super::jobs::checked_request::CheckedRequest;
use super::jobs::sources::PlannedJobs;
use super::jobs::submit::check_has_files;
use super::store_client::StoreClient;
use crate::error::{Error, Result};
use crate::files::in_place::InputMode;
use crate::schedules::ScheduleTimes;
use crate::types::plugin::Resolved;
use crate::types::request::Request;
use crate::usage_error;

const DEFAULT_ZONE: &str = "UTC";

impl StoreClient {
    pub(super) async fn store_schedule(
        &self,
        ScheduleTimes { name, cron, zone }: ScheduleTimes,
        plugin: &Resolved,
        mut request: Request,
    ) -> Result<Schedule> {
        let as_usage = |why: taskbag_protocol::Error| Error::Usage(why.to_string());
        let name = self.new_private_name("a schedule", &name)?;
        let timetable = Timetable { cron, zone: zone.unwrap_or(DEFAULT_ZONE.into()) };
        if timetable.next_after(self.pool.env().now()).map_err(as_usage)?.is_none() {
            usage_error!("no time to come matches {:?}", timetable.cron);
        }
        if request.template.key.is_some() {
            usage_error!("a schedule takes no key, because each of its times has a job of its own");
        }
        if request.is_for_bag() {
            usage_error!("a schedule cannot open a bag: give it a plugin that reads a file, or a WASI command");
        }
        request.template.name.get_or_insert(name.name.clone());
        let CheckedRequest { mut spec, code, files, .. } =
            self.check_request(plugin, request, &PlannedJobs::new()).await?;

        // No job has this id. It only holds the pins.
        let handle = self.pool.new_job_handle();
        let mut pinned = Vec::new();
        let added = async {
            files.pin_data_sets(&handle, &mut spec, &mut pinned).await?;
            // If the schedule is not stored after all, `gc` collects this folder.
            files.upload(&self.pool.new_data_folder(), &mut spec, InputMode::Copied).await?;
            check_has_files(&handle, &spec).await?;
            Ok(self.pool.add_schedule(&name.to_string(), timetable, spec, code).await?)
        };
        let added = added.await;
        for folder in pinned {
            handle.unpin_data(&folder).await.ok();
        }
        added
    }
}
