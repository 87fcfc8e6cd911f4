//! Reading and changing who a job, a data set or a plugin is shared with.

use taskbag_protocol::{Access, Resource, Share, UserName, unknown_plugin, unknown_user};

use crate::error::Result;
use crate::store::store_client::StoreClient;
use crate::usage_error;
use crate::users::sharing::{ResourceKind, ResourceRef, Sharing};

impl StoreClient {
    pub(super) async fn read_sharing(&self, resource: &ResourceRef) -> Result<Sharing> {
        let (resource, owner) = self.find_resource(resource, Access::Read).await?;
        Ok(describe(&resource, owner, self.pool.share_of(&resource).await?))
    }

    pub(super) async fn change_sharing(
        &self,
        resource: &ResourceRef,
        user: &UserName,
        access: Option<Access>,
    ) -> Result<Sharing> {
        if access == Some(Access::Own) {
            usage_error!("the access to give is read or write");
        }
        let (resource, owner) = self.find_resource(resource, Access::Own).await?;
        if access.is_some() && *user != UserName::EVERYONE && self.pool.find_user(user).await?.is_none() {
            return Err(unknown_user(user).into());
        }
        let share = self.pool.set_access(&resource, user, access).await?;
        match access {
            Some(access) => self.log_change("share", format!("{resource} with {user}, to {access}")).await,
            None => self.log_change("unshare", format!("{resource} with {user}")).await,
        }
        Ok(describe(&resource, owner, share))
    }

    /// Also returns its owner. It must exist, or the next thing of its name would start out shared.
    async fn find_resource(&self, resource: &ResourceRef, needed: Access) -> Result<(Resource, UserName)> {
        let text = &resource.name;
        Ok(match resource.kind {
            ResourceKind::Jobs => {
                let handle = self.pool.job_handle(self.find_job_id(&text.as_str().into()).await?);
                (Resource::Job(handle.id()), self.authorized_job(&handle, needed).await?.spec.owner.clone())
            }
            ResourceKind::Data => {
                let name = self.data_set_name(text, needed).await?;
                self.pool.data_set(&name.to_string()).await?;
                (Resource::DataSet(name.clone()), name.owner)
            }
            ResourceKind::Plugins => {
                let name = self.plugin_name(text, needed).await?;
                self.history(&name.to_string()).await?.ok_or_else(|| unknown_plugin(text))?;
                (Resource::Plugin(name.clone()), name.owner)
            }
        })
    }
}

fn describe(resource: &Resource, owner: UserName, users: Share) -> Sharing {
    let name = match resource {
        Resource::Job(id) => id.to_string(),
        Resource::DataSet(name) | Resource::Plugin(name) => name.to_string(),
    };
    Sharing { name, owner, users }
}
