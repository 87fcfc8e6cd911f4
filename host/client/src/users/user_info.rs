//! The descriptions of users and tokens.

use serde::{Deserialize, Serialize};
use taskbag_protocol::{User, UserName, UserSettings};
use utoipa::ToSchema;

use crate::types::time::rfc3339;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = User)]
pub struct UserInfo {
    pub name: UserName,
    #[serde(flatten)]
    pub settings: UserSettings,
    pub tokens: Vec<TokenInfo>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Token)]
pub struct TokenInfo {
    pub id: String,
    #[schema(format = DateTime)]
    pub created: String,
}

/// The only time that a token's text is shown.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct NewToken {
    /// The user's name.
    pub name: UserName,
    pub id: String,
    pub token: String,
}

impl From<User> for UserInfo {
    fn from(User { name, settings, tokens }: User) -> Self {
        let tokens = tokens.into_iter().map(|token| TokenInfo { id: token.id, created: rfc3339(token.created) });
        Self { name, settings, tokens: tokens.collect() }
    }
}
