//! Giving a job's options their files.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::spec::{FileKey, Input, Spec};
use crate::{Content, DataSet};

/// Starts the value of an input option that names a data set.
pub const DATA_SCHEME: &str = "data:";
/// Starts the value of an input option that names another job's output.
pub const JOB_SCHEME: &str = "job:";

impl Spec {
    /// Makes a file and its companions, whose blobs are in `folder`, the input of `option`.
    pub fn read_file(
        &mut self,
        option: &str,
        folder: &str,
        main: Content,
        companions: impl IntoIterator<Item = (String, Content)>,
    ) {
        self.inputs.retain(|input| input.key.option != option);
        let companions = companions.into_iter().map(|(extension, content)| (Some(extension), content));
        for (extension, content) in [(None, main)].into_iter().chain(companions) {
            let key = FileKey::new(option, extension.as_deref());
            self.inputs.push(Input { key, folder: folder.into(), content, is_listing: false });
        }
    }

    /// Makes a user's folder, whose listing and files are in `folder`, the input of `option`.
    pub fn read_folder(&mut self, option: &str, folder: &str, listing: Content) {
        self.inputs.retain(|input| input.key.option != option);
        let key = FileKey::new(option, None);
        self.inputs.push(Input { key, folder: folder.into(), content: listing, is_listing: true });
    }

    /// Makes a data set the input of `option`, and its file's name that option's value.
    pub fn read_data_set(&mut self, option: &str, data_set: DataSet) {
        let DataSet { name, file_name, folder, content, companions, folder_size, is_temporary, .. } = data_set;
        match folder_size {
            Some(_) => self.read_folder(option, &folder, content),
            None => self.read_file(option, &folder, content, companions),
        }
        self.data_sets.extend((!is_temporary).then(|| (option.into(), name)));
        let mut options: Map<String, Value> = serde_json::from_str(&self.options).unwrap_or_default();
        options.insert(option.into(), file_name.into());
        self.options = Value::Object(options).to_string();
    }

    /// The input options that name something in the store, each as a request would: `data:NAME` or `job:ID/OPTION`.
    pub fn stored_inputs(&self) -> BTreeMap<String, String> {
        let data_sets = self.data_sets.iter().map(|(option, name)| (option.clone(), format!("{DATA_SCHEME}{name}")));
        let chained =
            self.chained.iter().map(|it| (it.option.clone(), format!("{JOB_SCHEME}{}/{}", it.source, it.output)));
        data_sets.chain(chained).collect()
    }
}
