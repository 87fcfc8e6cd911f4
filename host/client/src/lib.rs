//! The operations that a user can ask of a pool, whether from the command line or over HTTP.
//!
//! [`Client`] lists the operations, [`StoreClient`] implements them by reading and writing the store directly, and
//! [`ServerClient`] through the HTTP API.
//!
//! | module | contents |
//! |---|---|
//! | `types` | requests and results |
//! | `store` | the implementation on a store |
//! | `remote` | the implementation through a server |
//! | `users` | users, tokens and shares, and who may do what |
//! | `transfer` | the descriptions of uploads and outputs |
//! | `files` | input and output files on this machine |
//! | `items` | parsers for the CSV and JSON files that are added to an open bag |
//! | `pipelines`, `schedules` | the requests and results for those |
//! | `rows` | an open bag's results, and their output formats |
//! | `tasks` | the list of a job's tasks |

mod client;
mod data_files;
mod error;
mod files;
mod items;
mod pipelines;
mod remote;
mod rows;
mod schedules;
mod store;
mod tasks;
mod transfer;
mod types;
mod users;

pub use client::{Client, OnJobId, PreparedJob};
pub use error::{Error, Result};
pub use files::in_place::with_in_place_inputs;
pub use files::local_paths::LocalPaths;
pub use files::staged_file::replace_file;
pub use items::{Added, CheckedItems, Delimiter, ItemBatch, ItemFormat, ItemSource};
pub use pipelines::{NewPipeline, PipelineRun, PipelineStatus, StepState, StepStatus};
pub use rows::encoder::{KeyedRow, RowEncoder, RowFormat};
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
pub use remote::server_client::ServerClient;
pub use store::bags::add_items::add_batch;
pub use store::jobs::outputs::stored_outputs;
pub use taskbag_protocol::{
    Access, Digest, Grants, JobId, Limits, NoticeState, ReadOptions, RetryOptions, Role, RowKey, Spec, State, TaskId,
    Timestamp, UserName, UserSettings, unknown_user,
};
pub use tasks::info::{TaskInfo, TaskPage, TaskQuery, TaskState};
pub use tasks::payload::{json_or_text, payload_to_json};
pub use transfer::outputs::JobOutput;
pub use transfer::upload::{FileEntry, NewUpload, UploadProgress, UploadedFiles};
pub use types::data_set::DataStatus;
pub use types::demand::Demand;
pub use types::disk_usage::{DiskUsage, DiskUsageKind};
pub use types::job::{JobInfo, LogLine};
pub use types::names::{JobRef, check_name, check_owned_name};
pub use types::new_job::NewJob;
pub use types::plugin::{PluginRef, PluginVersions, Resolved};
pub use types::request::Request;
pub use types::retry_outlook::RetryOutlook;
pub use types::status::{CodeUse, FileStatus, NoticeStatus, PhaseStatus, Status, TaskCounts};
pub use types::time::{parse_time, rfc3339};
pub use types::worker::WorkerStatus;
pub use users::caller::Caller;
pub use users::change::{ChangeInfo, ChangePage};
pub use users::operations::UserOperations;
pub use users::sharing::{ResourceKind, ResourceRef, Sharing};
pub use users::token::Token;
pub use users::user_info::{NewToken, UserInfo};
