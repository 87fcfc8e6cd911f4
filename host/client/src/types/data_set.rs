//! The description of a stored data set.

use serde::{Deserialize, Serialize};
use taskbag_protocol::{DataSet, OwnedName, UserName};
use utoipa::ToSchema;

use super::time::rfc3339;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = DataSet)]
pub struct DataStatus {
    pub name: String,
    pub owner: UserName,
    pub file: String,
    pub companions: Vec<String>,
    /// How many files it has, if it is a folder.
    #[schema(required)]
    pub folder_files: Option<u64>,
    pub bytes: u64,
    #[schema(format = DateTime)]
    pub at: String,
}

impl From<DataSet> for DataStatus {
    fn from(data: DataSet) -> Self {
        let (bytes, at) = (data.size(), rfc3339(data.at));
        let (companions, folder_files) =
            (data.companions.into_keys().collect(), data.folder_size.map(|size| size.files));
        Self {
            owner: OwnedName::owner_of(&data.name),
            name: data.name,
            file: data.file_name,
            companions,
            folder_files,
            bytes,
            at,
        }
    }
}
