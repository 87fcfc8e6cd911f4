//! Storing a local file or folder as a data set.

use std::path::Path;

use taskbag_protocol::{DataSet, FilePattern, Folder};
use taskbag_sandbox::OptionKind;

use super::store_client::StoreClient;
use crate::error::Result;
use crate::files::input_folder::InputFolder;
use crate::files::upload::{FileSet, companions_beside, file_name, folder_name};
use crate::types::names::check_owned_name;
use crate::types::plugin::PluginRef;
use crate::usage_error;

impl StoreClient {
    pub(super) async fn upload_data_set(&self, path: &Path, name: Option<&str>) -> Result<DataSet> {
        let file_name = if path.is_dir() { folder_name(path) } else { file_name(path)? };
        let name = name.unwrap_or(&file_name).to_owned();
        if let Err(why) = check_owned_name("a data set", &name) {
            usage_error!("{why}; choose one with --name");
        }
        let folder = self.pool.new_data_folder();
        let mut data_set = DataSet::empty(name, file_name, &folder, self.pool.env().now());
        if let Err(error) = self.upload_into(&mut data_set, &folder, path).await {
            // `gc` collects whatever this leaves.
            folder.clear_except(&[]).await.ok();
            return Err(error);
        }
        data_set.at = self.pool.env().now();
        self.pool.put_data_set(&data_set).await?;
        Ok(data_set)
    }

    async fn upload_into(&self, data_set: &mut DataSet, folder: &Folder, path: &Path) -> Result<()> {
        if path.is_dir() {
            let listing = InputFolder::scan(path, &FilePattern::default())?.upload(folder, None).await?;
            data_set.content = folder.put_listing(&listing).await?;
            data_set.folder_size = Some(listing.size());
            return Ok(());
        }
        let mut files = FileSet { main: path.into(), companions: companions_beside(path, |_| true) };
        if !files.companions.is_empty() {
            let wanted = self.companion_extensions(&data_set.file_name).await?;
            files.companions.retain(|extension, _| wanted.contains(extension));
        }
        (data_set.content, data_set.companions) = files.upload(folder).await?;
        Ok(())
    }

    async fn companion_extensions(&self, file_name: &str) -> Result<Vec<String>> {
        let mut extensions = Vec::new();
        for plugin in self.plugins().await? {
            // A plugin that this release cannot read cannot run a job either.
            let Ok(resolved) = self.resolve(&PluginRef::named(&plugin.name)?).await else { continue };
            let options = resolved.inspection.manifest.iter().flat_map(|manifest| &manifest.options);
            let inputs = options.filter(|option| option.kind == OptionKind::Input);
            extensions.extend(inputs.flat_map(|option| option.companions_of(file_name)).map(str::to_ascii_lowercase));
        }
        Ok(extensions)
    }
}
