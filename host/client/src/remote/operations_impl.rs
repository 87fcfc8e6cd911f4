//! [`UserOperations`] for [`ServerClient`].

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use taskbag_protocol::{Access, UserName, UserSettings};

use super::connection::json;
use super::server_client::ServerClient;
use crate::error::Result;
use crate::users::change::ChangePage;
use crate::users::operations::UserOperations;
use crate::users::sharing::{ResourceRef, Sharing};
use crate::users::user_info::{NewToken, UserInfo};

#[derive(Deserialize)]
struct UserList {
    users: Vec<UserInfo>,
}

#[async_trait]
impl UserOperations for ServerClient {
    async fn users(&self) -> Result<Vec<UserInfo>> {
        Ok(json::<UserList>(self.api.get(&["users"])).await?.users)
    }

    async fn add_user(&self, name: &UserName, settings: UserSettings) -> Result<NewToken> {
        let mut user = serde_json::to_value(settings)?;
        user["name"] = name.as_str().into();
        json(self.api.post(&["users"]).json(&user)).await
    }

    async fn set_user(&self, name: &UserName, settings: UserSettings) -> Result<UserInfo> {
        json(self.api.put(&["users", name.as_str()]).json(&settings)).await
    }

    async fn remove_user(&self, name: &UserName) -> Result<()> {
        self.api.delete(&["users", name.as_str()]).await
    }

    async fn add_token(&self, name: &UserName) -> Result<NewToken> {
        json(self.api.post(&["users", name.as_str(), "tokens"])).await
    }

    async fn revoke_token(&self, name: &UserName, id: &str) -> Result<()> {
        self.api.delete(&["users", name.as_str(), "tokens", id]).await
    }

    async fn changes(&self, after: Option<&str>, limit: usize) -> Result<ChangePage> {
        json(self.api.get(&["changes"]).query(&[("after", after)]).query(&[("limit", limit)])).await
    }

    async fn sharing(&self, ResourceRef { kind, name }: &ResourceRef) -> Result<Sharing> {
        json(self.api.get(&["shares", &kind.to_string(), name])).await
    }

    async fn share(&self, resource: &ResourceRef, user: &UserName, access: Option<Access>) -> Result<Sharing> {
        let path = ["shares", &resource.kind.to_string(), &resource.name, user.as_str()];
        match access {
            Some(access) => json(self.api.put(&path).json(&json!({ "access": access }))).await,
            None => json(self.api.request(Method::DELETE, &path)).await,
        }
    }
}
