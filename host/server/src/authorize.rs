//! The check on every request to the API. It is repeated for as long as the request or its response lasts.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::RequestExt;
use axum::body::{Body, HttpBody};
use axum::extract::{MatchedPath, Path, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use futures::{StreamExt, stream};
use serde::Deserialize;
use subtle::ConstantTimeEq;
use taskbag_client::{Caller, Client, StoreClient, Token};
use taskbag_protocol::{Access, JobHandle, Resource, Role, UserName};

use crate::auth::{Operation, Rule, Rules};
use crate::error::{Error, Result};
use crate::state::Server;

const RECHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A request's extension: the job in its path, which the caller may use. It may not exist.
#[derive(Clone)]
pub struct AuthorizedJob(pub JobHandle);

/// A request's extension: the id of the token that it was made with.
#[derive(Clone)]
pub struct TokenId(pub String);

/// What a request was allowed on the strength of.
struct Permission {
    server: Arc<Server>,
    token_id: String,
    role: Role,
    /// The job, its owner and the access that is needed, if that depends on who the owner is.
    job: Option<(Resource, UserName, Access)>,
}

/// Gives the handler a [`Server`] whose client acts for the caller.
pub async fn authorize(
    State((server, rules)): State<(Arc<Server>, Arc<Rules>)>,
    path: MatchedPath,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let operation = rules.find(request.method(), path.as_str());
    let job_text = request.extract_parts::<Path<HashMap<String, String>>>().await;
    let job_text = job_text.ok().and_then(|Path(mut parameters)| parameters.remove("job"));
    let takes_ticket = operation.flatten().is_some_and(|operation| operation.rule == Rule::DownloadJob);
    let credential = Credential::of(&server, &request, job_text.as_deref().filter(|_| takes_ticket));
    let (caller, token_id) = authenticate(&server, credential).await?;
    let Operation { rule, action } = operation
        .ok_or_else(|| Error::new(StatusCode::METHOD_NOT_ALLOWED, "the route does not take this method"))?
        .ok_or_else(|| Error::forbidden("this route has no rule for who may use it, which is a bug in taskbag"))?;
    check_role(&caller, rule, request.method().is_safe())?;

    let mut permission =
        Permission { server: server.clone(), token_id: token_id.clone(), role: caller.role(), job: None };
    let server = Arc::new(server.acting_for(caller));
    let mut job = None;
    if let Some(needed) = rule.job_access() {
        let text = job_text.ok_or_else(|| Error::bad_request("the path does not name a job"))?;
        let handle = server.client.pool.job_handle(server.client.resolve_job(&text.as_str().into()).await?);
        let owner = check_job(&server.client, &handle, rule, needed).await?;
        permission.job = owner.map(|owner| (Resource::Job(handle.id()), owner, needed));
        job = Some(Resource::Job(handle.id()));
        request.extensions_mut().insert(AuthorizedJob(handle));
    }
    request.extensions_mut().insert(server.clone());
    request.extensions_mut().insert(TokenId(token_id));

    let response = tokio::select! {
        response = next.run(request) => response,
        error = permission.withdrawn() => return Err(error),
    };
    if let Some((action, job)) = action.zip(job).filter(|_| response.status().is_success()) {
        server.client.log_change(action, job.to_string()).await;
    }
    Ok(response.map(|body| permission.guard(body)))
}

enum Credential {
    Token(Token),
    /// The id of the token that a valid ticket stands for.
    Ticket(String),
}

impl Credential {
    /// A ticket counts only if `job` is given.
    fn of(server: &Server, request: &Request, job: Option<&str>) -> Option<Self> {
        #[derive(Deserialize)]
        struct Ticketed {
            ticket: String,
        }
        let bearer = || {
            let (scheme, token) = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
            token.parse().ok().filter(|_| scheme.eq_ignore_ascii_case("bearer")).map(Self::Token)
        };
        let ticket = || {
            let Query(Ticketed { ticket }) = Query::try_from_uri(request.uri()).ok()?;
            Some(Self::Ticket(server.tickets.verify(&ticket, job?, SystemTime::now())?.into()))
        };
        bearer().or_else(ticket)
    }
}

async fn authenticate(server: &Server, credential: Option<Credential>) -> Result<(Caller, String)> {
    let found = match credential {
        Some(Credential::Token(Token(hash))) => {
            server.directory.find(|token| token.hash.0.ct_eq(&hash.0).into()).await?
        }
        Some(Credential::Ticket(id)) => server.directory.find(|token| token.id == id).await?,
        None => None,
    };
    let cure = "the token is missing, wrong or revoked: send it as `Authorization: Bearer TOKEN`";
    found.ok_or_else(|| Error::new(StatusCode::UNAUTHORIZED, cure))
}

fn check_role(caller: &Caller, rule: Rule, only_reads: bool) -> Result<()> {
    match (caller.role(), rule) {
        (Role::Viewer, _) if !only_reads => Err(Error::forbidden("this token is read-only")),
        (Role::Viewer | Role::User, Rule::Admin) => Err(Error::forbidden("only an admin may do this")),
        (Role::User, Rule::SeesEverything) => Err(Error::forbidden("only an admin or a viewer may see this")),
        _ => Ok(()),
    }
}

/// Returns the job's owner, unless the caller's role is enough. An admin can thus remove a job that cannot be read.
async fn check_job(client: &StoreClient, handle: &JobHandle, rule: Rule, needed: Access) -> Result<Option<UserName>> {
    if client.caller.sees_everything() {
        return Ok(None);
    }
    let job = client.authorized_job(handle, needed).await?;
    if rule == Rule::RunJob {
        client.caller.check_grants(&job.spec)?;
        client.check_room(&job.spec.owner).await?;
    }
    Ok(Some(job.spec.owner.clone()))
}

impl Rule {
    fn job_access(self) -> Option<Access> {
        match self {
            Self::User | Self::SeesEverything | Self::Admin => None,
            Self::ReadJob | Self::DownloadJob => Some(Access::Read),
            Self::ChangeJob | Self::RunJob => Some(Access::Write),
        }
    }
}

impl Permission {
    /// Waits until the token is revoked, the user's role changes, or the job is no longer shared with them. It keeps
    /// waiting while the store does not answer, since the request can then read nothing either.
    async fn withdrawn(&self) -> Error {
        loop {
            tokio::time::sleep(RECHECK_INTERVAL).await;
            let Ok(found) = self.server.directory.find(|token| token.id == self.token_id).await else { continue };
            let Some((caller, _)) = found else {
                return Error::new(StatusCode::UNAUTHORIZED, "the token has been revoked");
            };
            let has_access = |(job, owner, needed): &(_, _, Access)| caller.access(job, owner) >= Some(*needed);
            if caller.role() != self.role || !self.job.as_ref().is_none_or(has_access) {
                return Error::forbidden("your access has changed during the request: make it again");
            }
        }
    }

    /// Breaks a streamed response off when the permission is withdrawn.
    fn guard(self, body: Body) -> Body {
        if body.size_hint().exact().is_some() {
            return body;
        }
        let withdrawn = Box::pin(async move { self.withdrawn().await });
        let chunks = stream::unfold(Some((body.into_data_stream(), withdrawn)), |state| async {
            let (mut chunks, mut withdrawn) = state?;
            tokio::select! {
                biased;
                error = &mut withdrawn => Some((Err(axum::Error::new(error.message)), None)),
                chunk = chunks.next() => Some((chunk?, Some((chunks, withdrawn)))),
            }
        });
        Body::from_stream(chunks)
    }
}
