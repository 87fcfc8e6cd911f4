//! Finding the user that a token belongs to, from a recent copy of the pool's users and shares.

use std::sync::Arc;
use std::time::Duration;

use taskbag_client::{Caller, Token};
use taskbag_protocol::{Pool, Result, Role, Shares, StoredToken, User, UserName};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

/// How long a change that another process makes can go unnoticed.
const MAX_AGE: Duration = Duration::from_secs(2);
/// An unknown token may be new, so it causes a read, but no more often than this.
const MIN_READ_INTERVAL: Duration = Duration::from_millis(250);

pub struct Directory {
    pool: Pool,
    /// The first admin and the first viewer, whose tokens this process was given. They need no read of the store.
    built_in: Snapshot,
    stored: Mutex<Option<Arc<Snapshot>>>,
}

struct Snapshot {
    users: Vec<Arc<User>>,
    shares: Arc<Shares>,
    /// When the read began.
    taken: Instant,
}

impl Snapshot {
    /// Also returns the id of the token that matched.
    fn find(&self, matches: impl Fn(&StoredToken) -> bool) -> Option<(Caller, String)> {
        self.users.iter().find_map(|user| {
            let token = user.tokens.iter().find(|token| matches(token))?;
            Some((Caller::new(user.clone(), self.shares.clone()), token.id.clone()))
        })
    }
}

impl Directory {
    pub fn new(pool: Pool, admin: Token, viewer: Option<Token>) -> Self {
        let user = |name: UserName, role, Token(hash)| {
            let tokens = vec![StoredToken { id: name.to_string(), hash, created: pool.env().now() }];
            Arc::new(User { tokens, ..User::new(name, role) })
        };
        let viewer = viewer.map(|token| user(UserName::VIEWER, Role::Viewer, token));
        let users = [user(UserName::ADMIN, Role::Admin, admin)].into_iter().chain(viewer).collect();
        let built_in = Snapshot { users, shares: Arc::default(), taken: Instant::now() };
        Self { pool, built_in, stored: Mutex::default() }
    }

    /// Returns the user that has a matching token, and that token's id.
    pub async fn find(&self, matches: impl Fn(&StoredToken) -> bool) -> Result<Option<(Caller, String)>> {
        if let Some(found) = self.built_in.find(&matches) {
            return Ok(Some(found));
        }
        let arrived = Instant::now();
        let recent = self.snapshot(|taken| taken.elapsed() < MAX_AGE).await?;
        match recent.find(&matches) {
            None if recent.taken < arrived => {
                sleep_until(recent.taken + MIN_READ_INTERVAL).await;
                Ok(self.snapshot(|taken| taken >= arrived).await?.find(&matches))
            }
            found => Ok(found),
        }
    }

    /// Call this after changing a user or a share, or removing a name that may have had one, so that the next request sees the change.
    pub async fn refresh(&self) {
        self.stored.lock().await.take();
    }

    async fn snapshot(&self, is_fresh: impl Fn(Instant) -> bool) -> Result<Arc<Snapshot>> {
        let mut stored = self.stored.lock().await;
        if let Some(snapshot) = stored.as_ref().filter(|snapshot| is_fresh(snapshot.taken)) {
            return Ok(snapshot.clone());
        }
        let taken = Instant::now();
        let (users, shares) = futures::try_join!(self.pool.users(), self.pool.shares())?;
        let snapshot = Snapshot { users: users.into_iter().map(Arc::new).collect(), shares: Arc::new(shares), taken };
        Ok(stored.insert(Arc::new(snapshot)).clone())
    }
}
