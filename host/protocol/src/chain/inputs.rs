//! Turning other jobs' outputs into a job's inputs. The blobs stay in the folder of the job that wrote them.

use std::collections::BTreeMap;

use crate::{ChainedInput, Content, Error, FileKey, Job, Output, Pool, Result, Spec, State, Target, record};

impl Pool {
    /// Gives `spec` the inputs that it takes from other jobs. Fails unless those have succeeded.
    pub async fn read_chained_inputs(&self, spec: &mut Spec) -> Result<()> {
        for chained in spec.chained.clone() {
            let source = self.source(chained.source).await?;
            self.check_not_failed(&source).await?;
            if source.state != State::Done {
                return Err(Error::Invalid(format!(
                    "--{} needs {}, which is not done",
                    chained.option,
                    source.title()
                )));
            }
            self.read_output(spec, &chained, &source)?;
        }
        Ok(())
    }

    /// Gives `spec` the output that `chained` names, with its companions. `source` must be done.
    pub(super) fn read_output(&self, spec: &mut Spec, chained: &ChainedInput, source: &Job) -> Result<()> {
        let ChainedInput { option, output, .. } = chained;
        let handle = self.job_handle(source.id);
        let find = |target| source.outputs.iter().find(|it| it.target == target).map(|it| it.content.clone());
        if source.spec.output_folders().any(|folder| folder.key.option == *output) {
            let listing = find(Target::Folder(output.clone())).unwrap_or_else(empty_listing);
            spec.read_folder(option, handle.folder().path(), listing);
            return Ok(());
        }
        let missing = || Error::Invalid(format!("it needs {}, which wrote no --{output}", source.title()));
        let main = find(Target::File(FileKey::new(output, None))).ok_or_else(missing)?;
        let companions = source.outputs.iter().filter_map(|Output { target, content }| match target {
            Target::File(key) if key.option == *output => Some((key.companion.clone()?, content.clone())),
            _ => None,
        });
        spec.read_file(option, handle.folder().path(), main, companions);
        Ok(())
    }
}

/// A job stores no listing for a folder that it left empty.
fn empty_listing() -> Content {
    Content::inline(record::encode(&BTreeMap::<String, Content>::new()))
}
