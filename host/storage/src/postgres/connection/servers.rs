//! Connects to whichever of the URL's servers takes writes.

use std::future::poll_fn;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_postgres::config::{SslMode, TargetSessionAttrs};
use tokio_postgres::{AsyncMessage, Client, Config, Notification};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::parameters::Parameters;
use super::password_file::find_password;
use super::tls;
use crate::postgres::failure::{Cause, Failure};

/// Dropping it says goodbye to the server, once all statements have been answered.
pub struct Connection {
    pub client: Client,
    /// The task that reads and writes the socket.
    pub driver: AbortHandle,
}

pub struct Servers {
    /// One for each server, with the name by which errors call it. The driver could try several servers itself, but it
    /// would wait forever for one that accepts a connection and then stays silent.
    configs: Vec<(String, Config)>,
    tls: MakeRustlsConnect,
    /// The index of the server that accepted the last connection, which is tried first.
    primary: AtomicUsize,
}

impl Servers {
    pub fn new(parameters: &Parameters) -> Result<Self, String> {
        let (ssl_mode, tls) = tls::configure(parameters)?;
        let common: Config = parameters.for_driver().parse().map_err(|error| Failure::from(error).text)?;
        let mut configs = Vec::new();
        for (host, port) in parameters.addresses()? {
            let (mut config, is_socket) = (common.clone(), host.starts_with('/'));
            config.host(host).port(port).ssl_mode(if is_socket { SslMode::Disable } else { ssl_mode });
            // Even reads need the primary, since a standby may lag behind it.
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
            if config.get_password().is_none()
                && let Some(password) = saved_password(parameters, if is_socket { "localhost" } else { host }, port)?
            {
                config.password(password);
            }
            configs.push((format!("{host}:{port}"), config));
        }
        Ok(Self { configs, tls, primary: AtomicUsize::new(0) })
    }

    /// The connection lives on the caller's runtime.
    pub async fn connect(
        &self,
        on_notification: impl Fn(Notification) + Send + 'static,
    ) -> Result<Connection, Failure> {
        let (mut cause, mut texts) = (Cause::Rejected, Vec::new());
        let in_turn = self.configs.iter().enumerate().cycle().skip(self.primary.load(Relaxed));
        for (index, (name, config)) in in_turn.take(self.configs.len()) {
            let time_limit = config.get_connect_timeout().copied().unwrap_or(Duration::MAX);
            let failure = match timeout(time_limit, config.connect(self.tls.clone())).await {
                Ok(Ok((client, mut socket))) => {
                    self.primary.store(index, Relaxed);
                    let driver = tokio::spawn(async move {
                        while let Some(Ok(message)) = poll_fn(|context| socket.poll_message(context)).await {
                            if let AsyncMessage::Notification(notification) = message {
                                on_notification(notification);
                            }
                        }
                    });
                    return Ok(Connection { client, driver: driver.abort_handle() });
                }
                Ok(Err(error)) => error.into(),
                Err(_) => Failure::new(Cause::Unreachable, format!("no answer in {} s", time_limit.as_secs())),
            };
            cause = cause.min(failure.cause);
            texts.push(format!("{name}: {}", failure.text));
        }
        Err(Failure::new(cause, texts.join("; ")))
    }
}

fn saved_password(parameters: &Parameters, host: &str, port: u16) -> Result<Option<String>, String> {
    let Some(file) = parameters.file("passfile", ".pgpass") else { return Ok(None) };
    let text = std::fs::read_to_string(&file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    let user = parameters.get("user").unwrap_or_default();
    Ok(find_password(&text, [host, &port.to_string(), parameters.get("dbname").unwrap_or(user), user]))
}
