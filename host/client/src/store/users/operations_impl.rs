//! [`UserOperations`] for [`StoreClient`].

use async_trait::async_trait;
use taskbag_protocol::{Access, UserName, UserSettings};

use crate::error::Result;
use crate::store::store_client::StoreClient;
use crate::users::change::ChangePage;
use crate::users::operations::UserOperations;
use crate::users::sharing::{ResourceRef, Sharing};
use crate::users::user_info::{NewToken, UserInfo};

#[async_trait]
impl UserOperations for StoreClient {
    async fn users(&self) -> Result<Vec<UserInfo>> {
        Ok(self.pool.users().await?.into_iter().map(UserInfo::from).collect())
    }

    async fn add_user(&self, name: &UserName, settings: UserSettings) -> Result<NewToken> {
        self.create_user(name, settings).await
    }

    async fn set_user(&self, name: &UserName, settings: UserSettings) -> Result<UserInfo> {
        Ok(self.change_user(name, settings).await?.into())
    }

    async fn remove_user(&self, name: &UserName) -> Result<()> {
        self.delete_user(name).await
    }

    async fn add_token(&self, name: &UserName) -> Result<NewToken> {
        self.create_token(name).await
    }

    async fn revoke_token(&self, name: &UserName, id: &str) -> Result<()> {
        self.delete_token(name, id).await
    }

    async fn changes(&self, after: Option<&str>, limit: usize) -> Result<ChangePage> {
        self.change_page(after, limit).await
    }

    async fn sharing(&self, resource: &ResourceRef) -> Result<Sharing> {
        self.read_sharing(resource).await
    }

    async fn share(&self, resource: &ResourceRef, user: &UserName, access: Option<Access>) -> Result<Sharing> {
        self.change_sharing(resource, user, access).await
    }
}
