//! Storing a local file or folder as a data set, and listing the data sets.

use std::path::Path;

use taskbag_protocol::{DataSet, FilePattern, Folder, OwnedName, Resource};

use super::store_client::StoreClient;
use crate::data_files::{data_set_files, default_data_set_name};
use crate::error::Result;
use crate::files::in_place::InputMode;
use crate::files::input_folder::InputFolder;

impl StoreClient {
    pub(super) async fn upload_data_set(&self, path: &Path, name: Option<&str>) -> Result<DataSet> {
        let (name, file_name) = default_data_set_name(path, name)?;
        let name = self.new_data_set_name(&name).await?.to_string();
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
            let listing = InputFolder::scan(path, &FilePattern::default())?.upload(folder, InputMode::Copied).await?;
            data_set.content = folder.put_listing(&listing).await?;
            data_set.folder_size = Some(listing.size());
            return Ok(());
        }
        (data_set.content, data_set.companions) =
            data_set_files(self, path).await?.upload(folder, InputMode::Copied).await?;
        Ok(())
    }

    /// The data sets that the caller may see, sorted by name.
    pub(super) async fn visible_data_sets(&self) -> Result<Vec<DataSet>> {
        let is_visible = |name: OwnedName| self.caller.access(&Resource::DataSet(name.clone()), &name.owner).is_some();
        let mut data_sets = self.pool.data_sets().await?;
        data_sets.retain(|data_set| OwnedName::parse("a data set", &data_set.name).is_ok_and(is_visible));
        self.disambiguate(data_sets.iter_mut().map(|data_set| &mut data_set.name));
        Ok(data_sets)
    }
}
