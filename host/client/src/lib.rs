//! The operations that a user can ask of a pool, whether from the command line or over HTTP.
//!
//! [`Client`] lists the operations, and [`StoreClient`] implements them by reading and writing the store directly.
//!
//! | module | contents |
//! |---|---|
//! | `types` | requests and results |
//! | `store` | the implementation on a store |
//! | `files` | input and output files on this machine |
//! | `items` | parsers for the CSV and JSON files that are added to an open bag |
//! | `pipelines`, `schedules` | the requests and results for those |
//! | `rows` | an open bag's results, and their output formats |
//! | `tasks` | the list of a job's tasks |

mod client;
mod error;
mod files;
mod items;
mod pipelines;
mod rows;
mod schedules;
mod store;
mod tasks;
mod types;

pub use client::{BeforeStart, Client};
pub use error::{Error, Result};
pub use files::local_paths::LocalPaths;
pub use files::staged_file::replace_file;
pub use files::upload::InPlaceInputs;
pub use items::{Added, CheckedItems, Delimiter, ItemFormat, ItemSource};
pub use pipelines::{NewPipeline, PipelineRun, PipelineStatus, StepState, StepStatus};
pub use rows::encoder::{RowEncoder, RowFormat};
pub use rows::fields::ColumnCheck;
pub use rows::reader::{NextRows, RowReader};
pub use rows::row::{BagRow, InputRow};
pub use rows::table::ResultTable;
pub use schedules::{ScheduleStatus, ScheduleTimes};
pub use store::bags::row_stream::RowStream;
pub use store::connection::StoreConnection;
pub use store::estimate::Workload;
pub use store::jobs::submit::Prepared;
pub use store::jobs::watcher::JobWatcher;
pub use store::search::{JobFileNames, JobQuery, JobSummary};
pub use store::store_client::{BundledComponent, StoreClient};
// Plain values that appear in requests and results, so that callers need no dependency on the protocol.
pub use taskbag_protocol::{
    Digest, Grants, JobId, Limits, NoticeState, ReadOptions, RetryOptions, RowKey, Spec, State, TaskId, Timestamp,
};
pub use tasks::info::{TaskInfo, TaskQuery, TaskState};
pub use tasks::payload::{json_or_text, payload_to_json};
pub use types::data_set::DataStatus;
pub use types::demand::Demand;
pub use types::disk_usage::{DiskUsage, DiskUsageKind};
pub use types::job::{JobInfo, LogLine};
pub use types::names::{JobRef, check_name, check_owned_name};
pub use types::new_job::NewJob;
pub use types::plugin::{PluginRef, PluginVersions, Resolved};
pub use types::request::Request;
pub use types::retry_outlook::RetryOutlook;
pub use types::schema;
pub use types::status::{CodeUse, FileStatus, NoticeStatus, PhaseStatus, Status, TaskCounts};
pub use types::time::{parse_time, rfc3339};
pub use types::worker::WorkerStatus;
