//! Tokens from Entra ID, by the one method that the user named. Nothing is ever tried on a guess.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use azure_core::auth::{AccessToken, TokenCredential};
use azure_core::error::ErrorKind;
use azure_identity::{AzureCliCredential, ClientSecretCredential, TokenCredentialOptions};
use azure_identity::{VirtualMachineManagedIdentityCredential, WorkloadIdentityCredential};
use time::OffsetDateTime;
use tokio::sync::Mutex;

use crate::{Error, Result};

/// A token is replaced this long before it expires, so that it outlasts any request that carries it.
const MARGIN: Duration = Duration::from_secs(120);
const TIMEOUT: Duration = Duration::from_secs(30);

type Source = fn() -> azure_core::Result<Arc<dyn TokenCredential>>;

pub(super) fn named(method: &str) -> Result<Arc<dyn TokenCredential>> {
    let source: Source = match method {
        "workload-identity" => || Ok(Arc::new(WorkloadIdentityCredential::create(options())?)),
        "managed-identity" => || Ok(Arc::new(VirtualMachineManagedIdentityCredential::new(options()))),
        "client-secret" => || Ok(Arc::new(ClientSecretCredential::create(options())?)),
        "azure-cli" => || Ok(Arc::new(AzureCliCredential::create()?)),
        _ => {
            let known = "workload-identity, managed-identity, client-secret or azure-cli";
            return Err(Error::Refused(format!("TASKBAG_AZURE_AUTH must be {known}")));
        }
    };
    Ok(Arc::new(Entra { source, token: Mutex::default() }))
}

fn options() -> TokenCredentialOptions {
    TokenCredentialOptions::default()
}

/// Builds its source anew for each token: the crate reads a workload's identity file once, and Kubernetes rotates it.
#[derive(Debug)]
struct Entra {
    source: Source,
    token: Mutex<Option<AccessToken>>,
}

#[async_trait]
impl TokenCredential for Entra {
    async fn get_token(&self, scopes: &[&str]) -> azure_core::Result<AccessToken> {
        let mut held = self.token.lock().await;
        if let Some(token) = held.as_ref().filter(|token| token.expires_on > OffsetDateTime::now_utc() + MARGIN) {
            return Ok(token.clone());
        }
        let silence = |_| azure_core::Error::message(ErrorKind::Credential, format!("no token in {TIMEOUT:?}"));
        let token = tokio::time::timeout(TIMEOUT, (self.source)()?.get_token(scopes)).await.map_err(silence)??;
        Ok(held.insert(token).clone())
    }

    async fn clear_cache(&self) -> azure_core::Result<()> {
        *self.token.lock().await = None;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::net::TcpListener;

    use super::super::{Account, Azure};
    use super::*;
    use crate::{Table, random_id};

    /// Gives a new token each time, which lasts this many seconds.
    #[derive(Debug)]
    struct Mock(u64);

    #[async_trait]
    impl TokenCredential for Mock {
        async fn get_token(&self, scopes: &[&str]) -> azure_core::Result<AccessToken> {
            assert_eq!(scopes, SCOPES);
            Ok(AccessToken::new(random_id(), OffsetDateTime::now_utc() + Duration::from_secs(self.0)))
        }

        async fn clear_cache(&self) -> azure_core::Result<()> {
            Ok(())
        }
    }

    const SCOPES: &[&str] = &["https://storage.azure.com/.default"];

    fn entra(source: Source) -> Arc<dyn TokenCredential> {
        Arc::new(Entra { source, token: Mutex::default() })
    }

    fn client(listener: &TcpListener, entra: Arc<dyn TokenCredential>) -> Azure {
        let url = format!("http://{}/a", listener.local_addr().unwrap());
        let text = format!("BlobEndpoint={url};QueueEndpoint={url};TableEndpoint={url}");
        Azure::new("pool", &Account::parse(&text, Some(entra)).unwrap()).unwrap()
    }

    #[tokio::test]
    async fn a_token_is_kept_until_it_is_about_to_expire() {
        for (entra, kept) in [(entra(|| Ok(Arc::new(Mock(3600)))), true), (entra(|| Ok(Arc::new(Mock(60)))), false)] {
            let first = entra.get_token(SCOPES).await.unwrap().token;
            assert_eq!(entra.get_token(SCOPES).await.unwrap().token == first, kept);
        }
    }

    #[tokio::test]
    async fn requests_carry_the_token() {
        let (listener, entra) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), entra(|| Ok(Arc::new(Mock(3600)))));
        let azure = client(&listener, entra.clone());
        let serve = async {
            let (mut socket, mut head) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
            while socket.read_line(&mut head).await.unwrap() > "\r\n".len() {}
            socket.write_all(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n").await.unwrap();
            head
        };
        let (row, head) = tokio::join!(azure.get("p", "k"), serve);
        assert_eq!(row.unwrap(), None);
        let token = entra.get_token(SCOPES).await.unwrap().token;
        assert!(head.contains(&format!("authorization: Bearer {}\r\n", token.secret())), "{head}");
    }

    #[tokio::test(start_paused = true)]
    async fn a_failed_sign_in_says_why() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let broken = entra(|| Err(azure_core::Error::message(ErrorKind::Credential, "no such\ntenant")));
        let error = client(&listener, broken).get("p", "k").await.unwrap_err().to_string();
        assert!(error.starts_with("cannot sign in to Entra ID") && error.ends_with("no such tenant"), "{error}");
    }

    #[test]
    fn a_token_never_travels_in_the_clear() {
        let text = "AccountName=a;EndpointSuffix=test;DefaultEndpointsProtocol=http";
        assert!(Account::parse(text, Some(Arc::new(Mock(0)))).err().unwrap().to_string().contains("https"));
    }

    #[test]
    fn an_unknown_method_is_refused() {
        assert!(named("default").unwrap_err().to_string().contains("workload-identity"));
    }
}
