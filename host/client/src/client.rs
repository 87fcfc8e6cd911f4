use taskbag_bag::{Bag, Digest, JobId, Pool};
use taskbag_sandbox::Sandbox;
use taskbag_storage::Prices;

/// A component that ships with the program. It is registered in a store when first wanted there.
#[derive(Clone, Copy)]
pub struct Bundled {
    pub name: &'static str,
    pub wasm: &'static [u8],
    pub digest: Digest,
}

/// Clones share the pool and the sandbox.
#[derive(Clone)]
pub struct Client {
    pub pool: Pool,
    pub sandbox: Sandbox,
    pub bundled: std::sync::Arc<[Bundled]>,
    pub prices: Prices,
}

/// The request was wrong as it stood, so nothing was tried.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Mistake(pub String);

/// Returns a [`Mistake`] from the enclosing function.
#[macro_export]
macro_rules! mistake {
    ($($message:tt)*) => {
        return Err($crate::Mistake(format!($($message)*)).into())
    };
}

impl Client {
    pub fn bag(&self, job: &str) -> anyhow::Result<Bag> {
        Ok(self.pool.bag(job.trim().parse::<JobId>()?))
    }
}
