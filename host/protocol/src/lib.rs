//! The protocol by which a pool of workers runs jobs through a shared store: packs, commits, joins and their records.
//!
//! Start from a [`Pool`], and get a [`JobHandle`] from it. Each folder of this crate adds its operations to those two
//! types. Nothing here knows about WebAssembly, and time and randomness come from an [`Env`].
//! `docs/internals/protocol.md` explains why the steps are in the order that they are.

mod catalog;
mod chain;
mod cleanup;
mod command;
mod commit;
mod content;
mod env;
mod error;
mod format;
mod id;
mod job;
mod listing;
mod migration;
mod notice;
mod open_bag;
mod pack;
mod pipeline;
mod pool;
mod ranks;
mod redo;
mod reuse;
mod run;
mod schedule;
mod task_list;
mod users;

pub use catalog::{DataSet, History, OwnedName, Source, Version, check_name, unknown_data_set, unknown_plugin};
pub use chain::Feeder;
pub use cleanup::{DataUnit, Garbage, GarbageKind, StoredData};
pub use command::{FilePattern, command_options};
pub use commit::{Commit, CommitDraft, Ended, FailedTask, LogLine, Outcome, PackRun, PackStats, PhaseStats, Settled};
pub use content::{Content, Folder, PART_BYTES, Reader, Writer, seal_range};
pub use env::{Env, Timestamp};
pub use error::{Error, Result};
pub use format::record;
pub use id::{Digest, JobId, PackId, TaskId, WorkerId};
pub use job::{
    ChainedInput, Code, Component, DATA_SCHEME, DeadLetter, FileKey, Grants, Input, JOB_SCHEME, Job, JobHandle,
    JobIndex, Limits, Output, OutputFile, Results, RetryOptions, Spec, State, Target, Unsent,
};
pub use listing::{FolderSize, Listing, MAX_FOLDER_FILES, check_path};
pub use migration::{Upgraded, upgrade_row};
pub use notice::{Notice, NoticeSecret, NoticeSender, NoticeState, Undelivered};
pub use open_bag::{AddOutcome, Item, ItemReader, ItemRow, Producer, ReadOptions, ResultReader, ResumePoint, RowKey};
pub use pack::{Origin, Pack, PhaseTimes, TIMED_PACKS_PER_SLOT, Task, UNTIMED_PACKS_PER_SLOT};
pub use pipeline::{Pipeline, PipelineStep, unknown_pipeline};
pub use pool::{ActiveJob, Pool, RunningTask, WorkerReport};
pub use ranks::{MessageFilter, Rank, RankMessage};
pub use redo::Copied;
pub use reuse::ReuseIndex;
pub use run::{Data, Effects, Failure, MAX_FILES_PER_TASK, SampleHooks, Signals, Step, TaskLog, TaskOptions, TaskRun};
pub use schedule::{Firing, Schedule, Timetable, unknown_schedule};
pub use task_list::{TaskProgress, TaskRecord, TaskWalker};
pub use users::{
    Access, Change, Resource, Role, Share, Shares, StoredToken, TaskLimitClaim, Upload, UploadId, User, UserName,
    UserSettings, unknown_user,
};
