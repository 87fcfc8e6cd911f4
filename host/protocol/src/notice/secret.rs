//! The secret with which a user's notices are signed.

use hmac::{Hmac, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::format::layout::NOTICE_SECRETS;
use crate::{Pool, Result, UserName};

/// It is kept in the store, so that any worker can sign. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct NoticeSecret(pub [u8; 32]);

impl NoticeSecret {
    /// The HMAC-SHA256 of `message`.
    pub fn sign(&self, message: &[u8]) -> [u8; 32] {
        let mac = Hmac::<Sha256>::new_from_slice(&self.0).expect("HMAC takes a key of any length");
        mac.chain_update(message).finalize().into_bytes().into()
    }
}

impl Pool {
    /// Returns the user's secret, which is made when it is first needed.
    pub async fn notice_secret(&self, user: &UserName) -> Result<NoticeSecret> {
        let new = NoticeSecret(self.env().random());
        let stored = self.rows(NOTICE_SECRETS).update(user.as_str(), |old| Ok(old.is_none().then_some(new))).await?;
        Ok(stored.unwrap_or(new))
    }

    /// Replaces the user's secret, and returns the new one.
    pub async fn renew_notice_secret(&self, user: &UserName) -> Result<NoticeSecret> {
        let new = NoticeSecret(self.env().random());
        self.rows(NOTICE_SECRETS).put(user.as_str(), &new).await.map(|()| new)
    }
}
