//! The limits on names and sizes. Every back end has the same, so what works on one works on all.

use std::sync::Arc;
use std::time::Duration;

use crate::wrappers::intercept::{Call, Interceptor, Op, Reply};
use crate::{Blobs, Error, FormatVersion, MAX_BLOB_BYTES, Notifier, Properties, Queues, Result, Store, Table};

/// Azure's 64 KiB, before base64.
const MAX_MESSAGE_BYTES: usize = 48 << 10;
/// Azure's largest binary property.
const MAX_ROW_BYTES: usize = 64 << 10;
/// Azure hides a message for a week at most.
const MAX_HIDDEN: Duration = Duration::from_secs(7 * 24 * 3600);

/// Sorts after every character that a name may hold, so `prefix..prefix + AFTER_NAMES` is the names with that prefix.
pub(crate) const AFTER_NAMES: char = '~';

impl Store {
    /// A store on `back_end`, which only ever sees calls that are within the limits.
    pub(crate) fn from_back_end<B: Queues + Blobs + Table + FormatVersion + 'static>(
        back_end: B,
        notifier: Notifier,
        billed: bool,
    ) -> Self {
        let back_end = Arc::new(back_end);
        let properties = Properties { max_message: MAX_MESSAGE_BYTES, max_row: MAX_ROW_BYTES, billed };
        Self {
            queues: back_end.clone(),
            blobs: back_end.clone(),
            table: back_end.clone(),
            format: back_end,
            notifier,
            properties,
        }
        .intercepted(Limits)
    }
}

struct Limits;

impl Interceptor for Limits {
    async fn around<T: Reply, F: Future<Output = Result<T>> + Send>(
        &self,
        call: Call<'_>,
        run: impl Fn() -> F + Send + Sync,
    ) -> Result<T> {
        check_names(call)?;
        check_size(call)?;
        run().await
    }

    fn hide_for(&self, _op: Op, duration: Duration) -> Duration {
        duration.min(MAX_HIDDEN)
    }
}

fn check_names(Call { op, target, key, .. }: Call<'_>) -> Result<()> {
    use Op::*;
    match op {
        CreateQueue | DestroyQueue | Send | Receive | Peek | Renew | DeleteMessage => QUEUE.check(target),
        PutBlob | GetBlob | DeleteBlob => BLOB.check(target),
        GetRow | PutRow | DeleteRow => KEY.check(target).and(KEY.check(key)),
        Scan | DeleteRows => KEY.check(target).and(KEY.check_prefix(key)),
        ListQueues => QUEUE.check_prefix(target),
        ListBlobs => BLOB.check_prefix(target),
        Partitions | GetFormat | SetFormat => Ok(()),
    }
}

fn check_size(Call { op, target, bytes_sent, .. }: Call<'_>) -> Result<()> {
    let (what, limit) = match op {
        Op::Send | Op::Renew => ("a message for", MAX_MESSAGE_BYTES),
        Op::PutRow => ("a row in", MAX_ROW_BYTES),
        _ => ("the blob", MAX_BLOB_BYTES),
    };
    if bytes_sent > limit {
        return Err(Error::Refused(format!("{what} {target} has {bytes_sent} bytes, and the limit is {limit}")));
    }
    Ok(())
}

/// What one kind of name may look like.
pub(crate) struct NameRule {
    pub what: &'static str,
    pub rule: &'static str,
    pub min_length: usize,
    pub max_length: usize,
    pub allows: fn(char) -> bool,
    /// Allowed too, but only between other characters.
    pub separator: Option<char>,
}

const QUEUE: NameRule = NameRule {
    what: "queue name",
    rule: "lower-case letters, digits and single inner hyphens",
    min_length: 3,
    max_length: 40,
    allows: |c| c.is_ascii_lowercase() || c.is_ascii_digit(),
    separator: Some('-'),
};

pub(crate) const BLOB: NameRule = NameRule {
    what: "blob name",
    rule: "letters, digits, `-`, `_` and single inner slashes",
    min_length: 1,
    max_length: 250,
    allows: |c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'),
    separator: Some('/'),
};

const KEY: NameRule = NameRule {
    what: "key",
    rule: "letters, digits, `-`, `_` and `.`",
    min_length: 1,
    max_length: 200,
    allows: |c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'),
    separator: None,
};

impl NameRule {
    pub fn check(&self, name: &str) -> Result<()> {
        self.check_prefix(name)?;
        let has_empty_part = name.split(|c| Some(c) == self.separator).any(str::is_empty);
        if name.len() < self.min_length || has_empty_part { Err(self.invalid(name)) } else { Ok(()) }
    }

    fn check_prefix(&self, prefix: &str) -> Result<()> {
        let allowed = prefix.chars().all(|c| (self.allows)(c) || Some(c) == self.separator);
        if allowed && prefix.len() <= self.max_length { Ok(()) } else { Err(self.invalid(prefix)) }
    }

    fn invalid(&self, name: &str) -> Error {
        let Self { what, rule, min_length, max_length, .. } = self;
        Error::Refused(format!("{name:?} is not a valid {what}: use {min_length} to {max_length} {rule}"))
    }
}
