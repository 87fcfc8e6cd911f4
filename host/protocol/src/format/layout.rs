//! Where everything is in a store: partition names, blob prefixes and key prefixes.
//!
//! These strings are part of the stored format, so changing one needs a migration.

/// The partition of job records, by job id.
pub(crate) const JOBS: &str = "jobs";
/// The partition of the active-job list, by job id.
pub(crate) const ACTIVE_JOBS: &str = "directory";
/// The partition of worker reports, by worker id.
pub(crate) const WORKERS: &str = "workers";
/// The partition of plugin histories, by name.
pub(crate) const PLUGINS: &str = "plugins";
/// The partition of data sets, by name.
pub(crate) const DATA_SETS: &str = "data";
/// The partition of the pins that submissions put on data folders.
pub(crate) const PINS: &str = "pins";
/// The partition that holds the earliest time for the next request to each site.
pub(crate) const RATE_LIMITS: &str = "turns";
/// The partition that gives the job of each `--key`.
pub(crate) const SUBMISSION_KEYS: &str = "keys";
/// The partition that lists the jobs with each reuse key.
pub(crate) const REUSE_KEYS: &str = "reuse";
/// The partition of each pipeline's latest run, by name.
pub(crate) const PIPELINES: &str = "pipelines";
/// The partition of schedules, by name.
pub(crate) const SCHEDULES: &str = "schedules";
/// The partition of the secrets that sign notices, by user.
pub(crate) const NOTICE_SECRETS: &str = "notices";
/// The partition of users, by name.
pub(crate) const USERS: &str = "users";
/// The partition that says who else may use each job, data set and plugin.
pub(crate) const SHARES: &str = "shares";
/// The partition of the log of changes, the newest first.
pub(crate) const CHANGES: &str = "changes";
/// The partition in which workers divide each user's limit on running tasks, by user.
pub(crate) const TASK_LIMITS: &str = "task-limits";
/// The partition of the latest measurement of each user's stored bytes, by user.
pub(crate) const STORED_BYTES: &str = "stored-bytes";
/// The partition of unfinished uploads, by user and id.
pub(crate) const UPLOADS: &str = "uploads";
/// The partition of those uploads' parts, by folder and number.
pub(crate) const UPLOAD_PARTS: &str = "upload-parts";
/// The partition in which an upgrade records that it is under way.
pub(crate) const MIGRATION: &str = "migration";

/// Followed by a job's id, the name of both its queue and its partition.
pub(crate) const JOB_PREFIX: &str = "job-";

/// The blob prefix of jobs' folders. The job's id follows.
pub(crate) const JOB_FOLDERS: &str = "jobs/";
/// Within a job's folder: inputs, payloads, results, outputs, and work rows that are too large for the table.
pub(crate) const WORK_FOLDER: &str = "work";
/// Other rows that are too large for the table: within a job's folder, or at the top level for the pool's rows.
pub(crate) const RECORDS_FOLDER: &str = "records";
/// The blob prefix of data sets' folders. A random id follows.
pub(crate) const DATA_FOLDERS: &str = "data/";
/// The blob prefix of components. The digest follows.
pub(crate) const COMPONENT_FOLDER: &str = "components/";

/// The key prefix of each kind of row in a job's partition.
pub(crate) mod key {
    /// The common prefix of the rows that only an unfinished job needs.
    pub const WORK: &str = "w.";
    pub const BACKUP: &str = "w.backup.";
    pub const BATCH: &str = "w.batch.";
    pub const COMMIT: &str = "w.commit.";
    pub const GATE: &str = "w.gate.";
    pub const CLAIM: &str = "w.claim.";
    pub const FEEDER: &str = "w.feeder";
    pub const REUSE: &str = "w.reuse.";
    pub const WORLD: &str = "w.world.";

    /// The prefix of the rows that hold one round's outputs.
    pub fn outputs(round: u32) -> String {
        if round == 0 { "w.outputs.".into() } else { format!("w.outputs-{round}.") }
    }

    // These rows stay until the job is removed.
    pub const PACK_STATS: &str = "tally.";
    pub const LOG: &str = "log.";
    pub const USAGE: &str = "usage.";
    pub const DEAD_LETTER: &str = "aside.";
}

/// The keys of a world's rows, after [`key::WORLD`] and the world's id.
pub(crate) mod world_key {
    pub const STATE: &str = "stage";
    /// The rank follows.
    pub const STATUS: &str = "seat.";
    /// The rank, the epoch, and then an index or [`WORK_CURSOR`] follow.
    pub const WORK: &str = "work.";
    pub const WORK_CURSOR: &str = "cursor";
}
