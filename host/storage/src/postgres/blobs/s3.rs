//! A prefix in an S3 bucket, reached with the credentials in the `AWS_*` variables.

use std::fmt;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};
use serde::{Deserialize, Serialize};
use url::Url;

use super::http_client::Connector;
use crate::Settings;

/// The keys that each select a source of credentials. With none of them, the library asks the machine's metadata service.
const CREDENTIAL_SOURCES: [Key; 4] = [
    Key::AccessKeyId,
    Key::WebIdentityTokenFile,
    Key::ContainerCredentialsRelativeUri,
    Key::ContainerCredentialsFullUri,
];

#[derive(Serialize, Deserialize)]
pub struct Bucket {
    name: String,
    prefix: String,
    /// The server, unless it is Amazon's.
    endpoint: Option<String>,
    region: Option<String>,
}

impl Bucket {
    /// Parses `BUCKET/PREFIX`, and takes the endpoint and the region from the variables.
    pub fn parse(path: &str, settings: &Settings) -> Result<Self, String> {
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.' | '_')) {
            return Err("give s3://BUCKET/PREFIX, with any keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".into());
        }
        if prefix.contains('?') {
            return Err("an s3:// address takes no options; set AWS_ENDPOINT_URL or AWS_REGION instead".into());
        }
        let prefix = Path::parse(prefix).map_err(|error| error.to_string())?.into();
        let builder = from_variables(settings);
        Ok(Self {
            name: name.into(),
            prefix,
            endpoint: endpoint_of(&builder)?,
            region: builder.get_config_value(&Key::Region),
        })
    }

    pub fn connect(&self, settings: &Settings) -> Result<Box<dyn ObjectStore>, String> {
        let mut builder = from_variables(settings);
        let metadata_disabled = settings.variables.get("AWS_EC2_METADATA_DISABLED");
        if !has_credentials(&builder) && metadata_disabled.is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            return Err("there are no credentials".into());
        }
        // A machine may know the server by another name. The marker shows whether it is the same one.
        if let Some(endpoint) = endpoint_of(&builder)?.or(self.endpoint.clone()) {
            builder = builder.with_allow_http(endpoint.starts_with("http:")).with_config(Key::S3Endpoint, endpoint);
        }
        if let Some(region) = &self.region {
            builder = builder.with_region(region);
        }
        let bucket = builder
            .with_bucket_name(&self.name)
            .with_http_connector(Connector::new(settings)?)
            // Calls are retried as those to the database are.
            .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() })
            // Blobs are deleted one at a time, and not every server has bulk deletion.
            .with_config(Key::DisableBulkDelete, "true")
            // This is Amazon's default. With none, SeaweedFS compresses text, and unpacks all of it to read any range.
            .with_config(Key::Client(ClientConfigKey::DefaultContentType), "binary/octet-stream")
            .build();
        let prefix = Path::parse(&self.prefix).map_err(|error| error.to_string())?;
        Ok(Box::new(PrefixStore::new(bucket.map_err(|error| error.to_string())?, prefix)))
    }

    /// What to check if the bucket cannot be used.
    pub fn advice(settings: &Settings) -> &'static str {
        if has_credentials(&from_variables(settings)) {
            "check that the bucket exists, and check the keys, AWS_ENDPOINT_URL and AWS_REGION"
        } else {
            "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, unless this machine has a role in AWS"
        }
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s3://{}/{}", self.name, self.prefix)
    }
}

fn from_variables(settings: &Settings) -> AmazonS3Builder {
    let variables = settings.variables.iter().filter(|(name, _)| name.starts_with("AWS_"));
    let known = variables.filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse().ok()?, value)));
    known.fold(AmazonS3Builder::new(), |builder, (key, value)| builder.with_config(key, value.trim()))
}

fn has_credentials(builder: &AmazonS3Builder) -> bool {
    CREDENTIAL_SOURCES.iter().any(|key| builder.get_config_value(key).is_some())
}

/// It may be recorded in the store, so it must not hold a credential.
fn endpoint_of(builder: &AmazonS3Builder) -> Result<Option<String>, String> {
    let is_plain =
        |url: Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@') && url.query().is_none();
    match builder.get_config_value(&Key::S3Endpoint).or(builder.get_config_value(&Key::Endpoint)) {
        Some(endpoint) if !endpoint.parse().is_ok_and(is_plain) => {
            Err("AWS_ENDPOINT_URL must be like https://HOST:PORT, with no user, password or query".into())
        }
        endpoint => Ok(endpoint),
    }
}
