//! Who may use each route. `docs/reference/access.md` has the same table for users, and a test compares the two.

use std::collections::HashMap;

use axum::http::Method;
use utoipa::openapi::OpenApi;

/// A viewer may only use GET, whatever the rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// Any user. The client that the handler gets finds only what that user may see, and checks each name.
    User,
    /// Admins and viewers.
    SeesEverything,
    Admin,
    /// Whoever may see the job in the path.
    ReadJob,
    /// The same, and a ticket can stand for the token.
    DownloadJob,
    /// Whoever may change the job.
    ChangeJob,
    /// The same, for a change that runs more tasks. It could put the job's secrets and network to new uses, so the
    /// caller needs those grants too. The job's owner must have room left.
    RunJob,
}

#[derive(Debug, Clone, Copy)]
pub struct Operation {
    pub rule: Rule,
    /// What the log of changes calls it, if it changes a job. The frequent operations on items and rows have no name.
    pub action: Option<&'static str>,
}

/// Returns `None` for an operation that has no rule, which nobody may use.
fn operation(id: &str) -> Option<Operation> {
    use Rule::*;
    let (rule, action) = match id {
        "getSession" | "listWorkers" | "getDemand" | "getUsage" => (User, None),
        "listJobs" | "submitJob" | "predictJob" | "checkInput" => (User, None),
        "listData" | "putData" | "addCompanions" | "removeData" => (User, None),
        "startUpload" | "putUploadPart" | "finishUpload" | "cancelUpload" => (User, None),
        "listPlugins" | "inspectPlugin" | "pushPlugin" | "removePlugin" => (User, None),
        "rollBackPlugin" | "usePluginVersion" => (User, None),
        "listPipelines" | "runPipeline" | "getPipeline" | "removePipeline" => (User, None),
        "listSchedules" | "addSchedule" | "removeSchedule" | "getNoticeSecret" => (User, None),
        "getSharing" | "share" | "unshare" => (User, None),

        "getMetrics" => (SeesEverything, None),
        "listUsers" | "addUser" | "setUser" | "removeUser" | "addToken" | "revokeToken" => (Admin, None),
        "listChanges" | "collectGarbage" | "repairStore" => (Admin, None),

        "getJob" | "getJobInfo" | "followJob" | "getLog" | "streamLog" | "listTasks" | "getTimeline" => (ReadJob, None),
        "getRequest" | "getTicket" | "listFolder" | "listOutputs" | "getOutput" | "getInputs" | "compareCode" => {
            (ReadJob, None)
        }
        "getFile" | "getAttachment" | "getFolder" | "getResults" => (DownloadJob, None),

        "takeResults" | "acknowledgeResults" => (ChangeJob, None),
        "cancelJob" => (ChangeJob, Some("cancel")),
        "pauseJob" => (ChangeJob, Some("pause")),
        "closeBag" => (ChangeJob, Some("close")),
        "removeJob" => (ChangeJob, Some("remove")),

        "addItems" | "addBatch" => (RunJob, None),
        "resumeJob" => (RunJob, Some("resume")),
        "retryJob" => (RunJob, Some("retry")),
        "redoJob" => (RunJob, Some("redo")),
        "swapCode" => (RunJob, Some("swap")),
        _ => return None,
    };
    Some(Operation { rule, action })
}

/// The operation of each method and path.
pub struct Rules(HashMap<(Method, String), Option<Operation>>);

impl Rules {
    pub fn of(document: &OpenApi) -> Self {
        let mut rules = HashMap::new();
        for (path, item) in &document.paths.paths {
            let methods = [Method::GET, Method::HEAD, Method::PUT, Method::POST, Method::DELETE];
            for (method, described) in
                methods.into_iter().zip([&item.get, &item.get, &item.put, &item.post, &item.delete])
            {
                if let Some(described) = described {
                    rules.insert((method, path.clone()), described.operation_id.as_deref().and_then(operation));
                }
            }
        }
        Self(rules)
    }

    /// The outer `None` means that the path does not have this method.
    pub fn find(&self, method: &Method, path: &str) -> Option<Option<Operation>> {
        self.0.get(&(method.clone(), path.into())).copied()
    }
}
