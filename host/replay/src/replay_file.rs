//! The replay file, which holds everything needed to rerun one task on another machine.
//!
//! A file is [`MAGIC`] followed by one encoded [`FileBody`]. Field names are part of the format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use taskbag_protocol::{Code, Error, JobId, Result, Spec, Task, record};

use crate::recording::{RecordedReads, Recorder};
use crate::scratch::MAX_BUFFERED_BYTES;

/// No file that [`encode`] makes is larger.
pub(crate) const MAX_FILE_BYTES: u64 = 2 * MAX_BUFFERED_BYTES as u64;
/// It has no version number, since the encoded value after it starts with one.
const MAGIC: &[u8] = b"taskbag replay\n";

/// A task, with the job's settings and the code to run it with. It has the names of secrets, but not their values.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ReplayInput {
    pub job: JobId,
    pub spec: Arc<Spec>,
    pub code: Code,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
struct FileBody {
    #[serde(rename = "replay")]
    input: ReplayInput,
    #[serde(rename = "tape")]
    reads: RecordedReads,
}

/// Returns the bytes of a replay file. `recorder` must have recorded both the components' download and the task's run.
pub(crate) fn encode(input: &ReplayInput, recorder: &Recorder) -> Result<Vec<u8>> {
    let mut input = input.clone();
    // The file is for passing on, and the URL may hold a token.
    Arc::make_mut(&mut input.spec).notify = None;
    let body = FileBody { input, reads: recorder.reads()? };
    Ok([MAGIC, &record::encode(&body)].concat())
}

/// Returns the saved task, and what the saved run read.
pub(crate) fn decode(file: &[u8]) -> Result<(ReplayInput, RecordedReads)> {
    let Some(body) = file.strip_prefix(MAGIC) else {
        return Err(Error::Invalid("it is no replay file: `taskbag replay JOB TASK --save FILE` makes one".into()));
    };
    let FileBody { input, mut reads } = record::decode(body)?;
    reads.upgrade_rows();
    Ok((input, reads))
}

#[cfg(test)]
mod tests {
    use taskbag_protocol::{Component, Digest, Env, Pool};
    use taskbag_storage::Store;

    use super::*;
    use crate::scratch::scratch_store;

    #[tokio::test]
    async fn a_file_holds_what_was_read_and_writes_do_not_reach_the_store() {
        let pool = Pool::new(Store::in_memory(), Env::system());
        let input = pool.folder("in").put(vec![7; 1 << 20].into()).await.unwrap();
        let (view, recorder) = Recorder::attach(&pool);
        view.folder("in").reader(input.clone()).read(500_000, 10).await.unwrap();
        let output = view.folder("out").put(vec![8; 1 << 20].into()).await.unwrap();
        assert_eq!(view.folder("out").get(&output).await.unwrap(), vec![8; 1 << 20]);
        assert_eq!(pool.store().blobs.list("out/").await.unwrap(), []);

        let code = Code { plugin: Component { label: "p@1".into(), digest: Digest::of(b"") }, with: [].into() };
        let spec = Arc::new(Spec { notify: Some("https://hooks.test/sesame".into()), ..Spec::default() });
        let replay = ReplayInput { job: pool.new_job_handle().id(), spec, code, task: Task::first(0) };
        let file = encode(&replay, &recorder).unwrap();
        assert!(file.len() < 20_000, "{} bytes", file.len());
        assert_eq!(decode(&file).unwrap().0.spec.notify, None);
        let recorded = Arc::new(decode(&file).unwrap().1);
        let reader = Pool::new(scratch_store(recorded), Env::system()).folder("in").reader(input);
        assert_eq!(reader.read(500_000, 10).await.unwrap(), [7; 10]);
        assert!(reader.read(0, 10).await.unwrap_err().to_string().contains("the saved run did not"));
    }
}
