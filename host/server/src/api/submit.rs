//! New jobs.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value};
use taskbag_bag::{Grants, Limits};
use taskbag_client::{Client, Request, Resolved};

use super::jobs::Detail;
use super::plugins::named;
use crate::Shared;
use crate::error::{Error, Result};

/// Unknown fields are refused, so that a misspelt limit is not passed over.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NewJob {
    plugin: String,
    options: Map<String, Value>,
    with: BTreeMap<String, String>,
    open_bag: bool,
    allow_net: Vec<String>,
    net_rate: Option<f64>,
    secrets: Vec<String>,
    group: Option<String>,
    priority: i32,
    memory_bytes: Option<u64>,
    written_bytes: Option<u64>,
    timeout_seconds: Option<f64>,
    attempts: Option<u32>,
    seed: u64,
    keep: bool,
}

impl NewJob {
    pub async fn resolve(self, client: &Client) -> Result<(Resolved, Request)> {
        let (plugin, limits) = (client.resolve(&named(&self.plugin)?).await?, self.limits()?);
        let with = self.with.into_iter().map(|(import, part)| Ok((import, named(&part)?))).collect::<Result<_>>()?;
        let rate = self.net_rate.unwrap_or(Request::REQUESTS_PER_SECOND);
        let request = Request {
            with,
            options: self.options,
            reads_files: false,
            limits,
            grants: Grants {
                hosts: self.allow_net,
                requests_per_second: (rate != 0.0).then_some(rate),
                secrets: self.secrets,
                ..Grants::default()
            },
            group: self.group,
            priority: self.priority,
            seed: self.seed,
            keep: self.keep,
            is_open_bag: self.open_bag,
        };
        Ok((plugin, request))
    }

    fn limits(&self) -> Result<Limits> {
        let (usual, timeout) = (Limits::default(), self.timeout_seconds.map(Duration::try_from_secs_f64).transpose());
        Ok(Limits {
            memory_bytes: self.memory_bytes.unwrap_or(usual.memory_bytes),
            timeout: timeout.map_err(|why| Error::mistake(format!("timeout_seconds: {why}")))?.unwrap_or(usual.timeout),
            attempts: self.attempts.unwrap_or(usual.attempts),
            written_bytes: self.written_bytes.unwrap_or(usual.written_bytes),
        })
    }
}

pub async fn submit(State(server): Shared, Json(new): Json<NewJob>) -> Result<(StatusCode, Json<Detail>)> {
    let (plugin, request) = new.resolve(&server.client).await?;
    let job = server.client.submit(&plugin, request).await?;
    tracing::info!(job = %job.id, plugin = job.code.plugin.label, "submitted");
    Ok((StatusCode::CREATED, Detail::of(&server.client, &job).await?))
}
