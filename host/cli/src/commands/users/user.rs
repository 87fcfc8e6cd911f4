//! The `user` commands.

use std::str::FromStr;

use anyhow::Result;
use bytesize::ByteSize;
use serde_json::json;
use taskbag_client::{NewToken, Role, UserName, UserSettings, unknown_user};

use crate::context::Context;
use crate::output::print_stderr;

#[derive(clap::Subcommand)]
pub enum UserCommand {
    /// Add a user, and print their token
    Add {
        name: UserName,
        #[command(flatten)]
        settings: SettingArgs,
    },
    /// List the users, with their grants, limits and the ids of their tokens
    List,
    /// Change a user's role, grants or limits; what is not given stays as it is
    Set {
        name: UserName,
        #[command(flatten)]
        settings: SettingArgs,
    },
    /// Give a user another token, and print it
    Token { name: UserName },
    /// Revoke one of a user's tokens
    Revoke {
        name: UserName,
        /// The token's id, as `user list` shows it
        id: String,
    },
    /// Delete a user with their tokens and schedules; their jobs, data sets and plugins stay
    Rm { name: UserName },
}

#[derive(clap::Args)]
pub struct SettingArgs {
    /// An admin may do everything, a user has jobs of their own, and a viewer sees all [default: user]
    #[arg(long, value_name = "admin|user|viewer", value_parser = role)]
    role: Option<Role>,
    /// All the secrets that their jobs may name; '' for none
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    secrets: Option<Vec<String>>,
    /// All the groups of workers that their jobs may name
    #[arg(long, value_name = "G,…", value_delimiter = ',')]
    groups: Option<Vec<String>>,
    /// All the hosts that their jobs may name with --allow-net; *.example.org and * work too
    #[arg(long, value_name = "HOST[:PORT],…", value_delimiter = ',')]
    hosts: Option<Vec<String>>,
    /// How many of their tasks may run at once in the whole pool
    #[arg(long, value_name = "N|none")]
    max_tasks: Option<Limit<u32>>,
    /// How much their jobs, data sets and plugins may store
    #[arg(long, value_name = "SIZE|none")]
    max_stored: Option<Limit<ByteSize>>,
}

fn role(text: &str) -> Result<Role, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "a role is admin, user or viewer")
}

#[derive(Clone)]
struct Limit<T>(Option<T>);

impl<T: FromStr> FromStr for Limit<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        (text != "none").then(|| text.parse()).transpose().map(Self)
    }
}

impl SettingArgs {
    fn applied_to(self, old: UserSettings) -> UserSettings {
        let list = |new: Option<Vec<String>>, old| match new {
            Some(new) => new.iter().map(|entry| entry.trim().to_owned()).filter(|entry| !entry.is_empty()).collect(),
            None => old,
        };
        UserSettings {
            role: self.role.unwrap_or(old.role),
            secrets: list(self.secrets, old.secrets),
            groups: list(self.groups, old.groups),
            hosts: list(self.hosts, old.hosts),
            max_running_tasks: self.max_tasks.map_or(old.max_running_tasks, |limit| limit.0),
            max_stored_bytes: self.max_stored.map_or(old.max_stored_bytes, |limit| limit.0.map(|size| size.0)),
        }
    }
}

impl UserCommand {
    pub async fn run(self, context: &Context) -> Result<()> {
        let client = context.client().await?;
        match self {
            Self::Add { name, settings } => {
                show_token(context, &client.add_user(&name, settings.applied_to(UserSettings::default())).await?)
            }
            Self::List => {
                let headings = ["NAME", "ROLE", "TASKS", "STORED", "SECRETS", "GROUPS", "HOSTS", "TOKENS"];
                context.list(&client.users().await?, headings, |user| {
                    let settings = &user.settings;
                    [
                        user.name.to_string(),
                        settings.role.to_string(),
                        settings.max_running_tasks.map(|tasks| tasks.to_string()).unwrap_or_default(),
                        settings.max_stored_bytes.map(|bytes| ByteSize(bytes).to_string()).unwrap_or_default(),
                        settings.secrets.join(","),
                        settings.groups.join(","),
                        settings.hosts.join(","),
                        Vec::from_iter(user.tokens.iter().map(|token| token.id.as_str())).join(","),
                    ]
                })
            }
            Self::Set { name, settings } => {
                let old = client.users().await?.into_iter().find(|user| user.name == name);
                let old = old.ok_or_else(|| unknown_user(&name))?.settings;
                let user = client.set_user(&name, settings.applied_to(old)).await?;
                context.show(&user, format_args!("The user {name} is changed."))
            }
            Self::Token { name } => show_token(context, &client.add_token(&name).await?),
            Self::Revoke { name, id } => {
                client.revoke_token(&name, &id).await?;
                context.show(&json!({ "name": name, "id": id, "revoked": true }), "The token is revoked.")
            }
            Self::Rm { name } => {
                client.remove_user(&name).await?;
                context.show(&json!({ "name": name, "removed": true }), format_args!("The user {name} is removed."))
            }
        }
    }
}

/// Prints only the token on standard output, for scripts to capture.
fn show_token(context: &Context, token: &NewToken) -> Result<()> {
    if !context.json {
        print_stderr(format_args!("This is {}'s TASKBAG_TOKEN. It cannot be shown again.", token.name));
    }
    context.show(token, &token.token)
}
