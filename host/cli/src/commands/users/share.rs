//! `share` and `unshare`.

use anyhow::Result;
use taskbag_client::{Access, ResourceKind, ResourceRef, Sharing, UserName};

use crate::context::Context;

#[derive(clap::Args)]
pub struct Share {
    /// A job, data:NAME or plugin:NAME
    #[arg(value_name = "WHAT", value_parser = resource)]
    resource: ResourceRef,
    /// A user, or `everyone`; with none, show who it is shared with
    user: Option<UserName>,
    /// Let the user change it and remove it too
    #[arg(long, requires = "user")]
    write: bool,
}

#[derive(clap::Args)]
pub struct Unshare {
    /// A job, data:NAME or plugin:NAME
    #[arg(value_name = "WHAT", value_parser = resource)]
    resource: ResourceRef,
    /// A user, or `everyone`
    user: UserName,
}

fn resource(text: &str) -> Result<ResourceRef> {
    let (kind, name) = match text.split_once(':') {
        Some(("data", name)) => (ResourceKind::Data, name),
        Some(("plugin", name)) => (ResourceKind::Plugins, name),
        Some(("job", name)) => (ResourceKind::Jobs, name),
        Some(_) => anyhow::bail!("write a job, data:NAME or plugin:NAME"),
        None => (ResourceKind::Jobs, text),
    };
    Ok(ResourceRef { kind, name: name.into() })
}

impl Share {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (client, access) = (context.client().await?, if self.write { Access::Write } else { Access::Read });
        let sharing = match &self.user {
            Some(user) => client.share(&self.resource, user, Some(access)).await?,
            None => client.sharing(&self.resource).await?,
        };
        show(context, &sharing)
    }
}

impl Unshare {
    pub async fn run(self, context: &Context) -> Result<()> {
        show(context, &context.client().await?.share(&self.resource, &self.user, None).await?)
    }
}

fn show(context: &Context, sharing: &Sharing) -> Result<()> {
    let users: Vec<_> = sharing.users.iter().map(|(user, access)| format!("{user} ({access})")).collect();
    let users = if users.is_empty() { "nobody".into() } else { users.join(", ") };
    context.show(sharing, format_args!("{} belongs to {}, and is shared with {users}.", sharing.name, sharing.owner))
}
