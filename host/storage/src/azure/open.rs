use std::sync::Arc;

use super::account::Account;
use super::client::Azure;
use super::entra;
use crate::format::refuse_newer;
use crate::wrappers::limits::NameRule;
use crate::{Error, Notifier, PageBlobs, Result, Settings, Store};

const STORE: NameRule = NameRule {
    what: "name for an Azure store",
    rule: "lower-case letters, digits and single inner hyphens",
    min_length: 1,
    max_length: 63,
    allows: |c| c.is_ascii_lowercase() || c.is_ascii_digit(),
    separator: Some('-'),
};

pub(crate) async fn open(name: &str, settings: &Settings) -> Result<Store> {
    let azure = connect(name, settings)?;
    // Asking all three services shows a wrong endpoint now, and not in the middle of a job.
    let (format, (), ()) =
        tokio::try_join!(azure.read_or_create_format(), azure.prepare_container(), azure.probe_queues())?;
    refuse_newer(format_args!("azure://{name}"), format)?;
    Ok(Store::from_back_end(azure, Notifier::default(), true))
}

pub(crate) fn open_page_blobs(name: &str, settings: &Settings) -> Result<Arc<dyn PageBlobs>> {
    Ok(Arc::new(connect(name, settings)?))
}

pub(super) fn connect(name: &str, settings: &Settings) -> Result<Azure> {
    STORE.check(name)?;
    let Some(connection_string) = &settings.connection_string else {
        return Err(Error::Refused(format!("azure://{name} needs an account: set AZURE_STORAGE_CONNECTION_STRING")));
    };
    let credential = |method| entra::credential(method, settings.authority_host.as_deref());
    let entra = settings.entra_method.as_deref().map(credential).transpose()?;
    Azure::new(name, &Account::parse(connection_string, entra)?)
}
