//! Wraps every call to a store. Limits, metering, and simulated faults and speeds are all built on it.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;

use crate::{BlobInfo, Blobs, Condition, ETag, FormatVersion, Lease, Message, Page, Queues, Result, Row, Store, Table};

/// Which method was called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    CreateQueue,
    DestroyQueue,
    ListQueues,
    Send,
    Receive,
    Peek,
    Renew,
    DeleteMessage,
    PutBlob,
    GetBlob,
    DeleteBlob,
    ListBlobs,
    GetRow,
    PutRow,
    DeleteRow,
    Scan,
    DeleteRows,
    Partitions,
    GetFormat,
    SetFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Service {
    Queues,
    Blobs,
    Table,
}

impl Op {
    pub fn service(self) -> Service {
        use Op::*;
        match self {
            CreateQueue | DestroyQueue | ListQueues | Send | Receive | Peek | Renew | DeleteMessage => Service::Queues,
            PutBlob | GetBlob | DeleteBlob | ListBlobs => Service::Blobs,
            GetRow | PutRow | DeleteRow | Scan | DeleteRows | Partitions | GetFormat | SetFormat => Service::Table,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Call<'a> {
    pub op: Op,
    /// The queue, blob or partition; in a listing, the prefix.
    pub target: &'a str,
    /// The row's key, or the prefix of the keys.
    pub key: &'a str,
    pub bytes_sent: usize,
}

impl<'a> Call<'a> {
    fn new(op: Op, target: &'a str) -> Self {
        Self { op, target, key: "", bytes_sent: 0 }
    }

    fn key(self, key: &'a str) -> Self {
        Self { key, ..self }
    }

    fn sending(self, bytes: &Bytes) -> Self {
        Self { bytes_sent: bytes.len(), ..self }
    }
}

/// What a call returns.
pub(crate) trait Reply: Send {
    /// How many bytes of the caller's data it holds.
    fn bytes(&self) -> usize {
        0
    }
}

impl Reply for () {}
impl Reply for u32 {}
impl Reply for String {}
impl Reply for Lease {}
impl Reply for ETag {}
impl Reply for BlobInfo {}

impl Reply for Bytes {
    fn bytes(&self) -> usize {
        self.len()
    }
}

impl Reply for Message {
    fn bytes(&self) -> usize {
        self.body.len()
    }
}

impl Reply for Option<Row> {
    fn bytes(&self) -> usize {
        self.as_ref().map_or(0, |row| row.value.len())
    }
}

impl Reply for Page {
    fn bytes(&self) -> usize {
        self.rows.iter().map(|row| row.value.len()).sum()
    }
}

impl<T: Reply> Reply for Vec<T> {
    fn bytes(&self) -> usize {
        self.iter().map(T::bytes).sum()
    }
}

pub(crate) trait Interceptor: Send + Sync + 'static {
    /// Handles `call`. Each use of `run` makes the call on the wrapped store.
    fn around<T: Reply, F: Future<Output = Result<T>> + Send>(
        &self,
        call: Call<'_>,
        run: impl Fn() -> F + Send + Sync,
    ) -> impl Future<Output = Result<T>> + Send;

    /// How long a message is really hidden when `op` asks for `duration`.
    fn hide_for(&self, _op: Op, duration: Duration) -> Duration {
        duration
    }
}

impl Store {
    pub(crate) fn intercepted(&self, interceptor: impl Interceptor) -> Self {
        let wrapper = Arc::new(Intercepted { inner: self.clone(), interceptor });
        Self {
            queues: wrapper.clone(),
            blobs: wrapper.clone(),
            table: wrapper.clone(),
            format: wrapper,
            ..self.clone()
        }
    }
}

struct Intercepted<I> {
    inner: Store,
    interceptor: I,
}

#[async_trait]
impl<I: Interceptor> Queues for Intercepted<I> {
    async fn create(&self, queue: &str) -> Result<()> {
        self.interceptor.around(Call::new(Op::CreateQueue, queue), || self.inner.queues.create(queue)).await
    }

    async fn destroy(&self, queue: &str) -> Result<()> {
        self.interceptor.around(Call::new(Op::DestroyQueue, queue), || self.inner.queues.destroy(queue)).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>> {
        self.interceptor.around(Call::new(Op::ListQueues, prefix), || self.inner.queues.list(prefix)).await
    }

    async fn send(&self, queue: &str, body: Bytes, delay: Duration) -> Result<Lease> {
        let send = || self.inner.queues.send(queue, body.clone(), self.interceptor.hide_for(Op::Send, delay));
        self.interceptor.around(Call::new(Op::Send, queue).sending(&body), send).await
    }

    async fn receive(&self, queue: &str, max_count: usize, lease: Duration) -> Result<Vec<Message>> {
        let receive = || self.inner.queues.receive(queue, max_count, self.interceptor.hide_for(Op::Receive, lease));
        self.interceptor.around(Call::new(Op::Receive, queue), receive).await
    }

    async fn peek(&self, queue: &str, max_count: usize) -> Result<Vec<Bytes>> {
        self.interceptor.around(Call::new(Op::Peek, queue), || self.inner.queues.peek(queue, max_count)).await
    }

    async fn renew(&self, queue: &str, lease: &Lease, body: Bytes, duration: Duration) -> Result<Lease> {
        let renew =
            || self.inner.queues.renew(queue, lease, body.clone(), self.interceptor.hide_for(Op::Renew, duration));
        self.interceptor.around(Call::new(Op::Renew, queue).sending(&body), renew).await
    }

    async fn delete(&self, queue: &str, lease: &Lease) -> Result<()> {
        self.interceptor.around(Call::new(Op::DeleteMessage, queue), || self.inner.queues.delete(queue, lease)).await
    }
}

#[async_trait]
impl<I: Interceptor> Blobs for Intercepted<I> {
    async fn put(&self, name: &str, bytes: Bytes) -> Result<()> {
        self.interceptor
            .around(Call::new(Op::PutBlob, name).sending(&bytes), || self.inner.blobs.put(name, bytes.clone()))
            .await
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        self.interceptor.around(Call::new(Op::GetBlob, name), || self.inner.blobs.get(name)).await
    }

    async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        self.interceptor.around(Call::new(Op::GetBlob, name), || self.inner.blobs.get_range(name, range.clone())).await
    }

    async fn delete(&self, name: &str) -> Result<()> {
        self.interceptor.around(Call::new(Op::DeleteBlob, name), || self.inner.blobs.delete(name)).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<BlobInfo>> {
        self.interceptor.around(Call::new(Op::ListBlobs, prefix), || self.inner.blobs.list(prefix)).await
    }
}

#[async_trait]
impl<I: Interceptor> Table for Intercepted<I> {
    async fn get(&self, partition: &str, key: &str) -> Result<Option<Row>> {
        self.interceptor
            .around(Call::new(Op::GetRow, partition).key(key), || self.inner.table.get(partition, key))
            .await
    }

    async fn put(&self, partition: &str, key: &str, value: Bytes, condition: Condition) -> Result<ETag> {
        let put = || self.inner.table.put(partition, key, value.clone(), condition.clone());
        self.interceptor.around(Call::new(Op::PutRow, partition).key(key).sending(&value), put).await
    }

    async fn delete(&self, partition: &str, key: &str, etag: Option<&ETag>) -> Result<()> {
        let delete = || self.inner.table.delete(partition, key, etag);
        self.interceptor.around(Call::new(Op::DeleteRow, partition).key(key), delete).await
    }

    async fn scan_page(&self, partition: &str, prefix: &str, next: Option<&str>) -> Result<Page> {
        let scan = || self.inner.table.scan_page(partition, prefix, next);
        self.interceptor.around(Call::new(Op::Scan, partition).key(prefix), scan).await
    }

    async fn delete_prefix(&self, partition: &str, prefix: &str) -> Result<()> {
        let delete = || self.inner.table.delete_prefix(partition, prefix);
        self.interceptor.around(Call::new(Op::DeleteRows, partition).key(prefix), delete).await
    }

    async fn partitions(&self) -> Result<Vec<String>> {
        self.interceptor.around(Call::new(Op::Partitions, ""), || self.inner.table.partitions()).await
    }
}

#[async_trait]
impl<I: Interceptor> FormatVersion for Intercepted<I> {
    async fn get(&self) -> Result<u32> {
        self.interceptor.around(Call::new(Op::GetFormat, ""), || self.inner.format.get()).await
    }

    async fn set(&self, format: u32) -> Result<()> {
        self.interceptor.around(Call::new(Op::SetFormat, ""), || self.inner.format.set(format)).await
    }
}
