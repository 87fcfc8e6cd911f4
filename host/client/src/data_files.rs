//! Choosing the name and the companions of a local file that is to become a data set.

use std::path::Path;

use taskbag_sandbox::OptionKind;

use crate::client::Client;
use crate::error::{Error, Result};
use crate::files::upload::{FileSet, companions_beside, file_name, folder_name};
use crate::types::names::check_owned_name;
use crate::types::plugin::PluginRef;
use crate::usage_error;

/// Returns `name`, which defaults to that of the file or folder, and the latter.
pub(crate) fn default_data_set_name(path: &Path, name: Option<&str>) -> Result<(String, String)> {
    let file_name = if path.is_dir() { folder_name(path) } else { file_name(path)? };
    let name = name.unwrap_or(&file_name).to_owned();
    if let Err(why) = check_owned_name("a data set", &name) {
        usage_error!("{why}; choose one with --name");
    }
    Ok((name, file_name))
}

/// The file, with those beside it that any plugin lists as its companions.
pub(crate) async fn data_set_files(client: &dyn Client, path: &Path) -> Result<FileSet> {
    let mut files = FileSet { main: path.into(), companions: companions_beside(path, |_| true) };
    if !files.companions.is_empty() {
        let wanted = companion_extensions(client, &file_name(path)?).await?;
        files.companions.retain(|extension, _| wanted.contains(extension));
    }
    Ok(files)
}

async fn companion_extensions(client: &dyn Client, file_name: &str) -> Result<Vec<String>> {
    let mut extensions = Vec::new();
    for plugin in client.plugins().await? {
        let resolved = match client.resolve(&PluginRef::named(&plugin.name)?).await {
            Ok(resolved) => resolved,
            Err(error @ Error::Unavailable(_)) => return Err(error),
            // A plugin that this release cannot read cannot run a job either.
            Err(_) => continue,
        };
        let options = resolved.inspection.manifest.iter().flat_map(|manifest| &manifest.options);
        let inputs = options.filter(|option| option.kind == OptionKind::Input);
        extensions.extend(inputs.flat_map(|option| option.companions_of(file_name)).map(str::to_ascii_lowercase));
    }
    Ok(extensions)
}
