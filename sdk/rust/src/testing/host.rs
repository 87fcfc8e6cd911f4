//! The WIT's interfaces over memory, with the signatures that `wit-bindgen` gives them.
//!
//! Where the real host would trap, these panic.

pub mod folders;
pub mod ranks;

use super::state::{self, Planned};

pub mod plugin {
    pub use crate::testing::wit_types::Failure;
}

pub mod measures {
    pub use crate::testing::wit_types::Measure;
}

pub mod blobs {
    use std::cell::RefCell;
    use std::sync::Arc;

    use super::state;
    pub use crate::testing::wit_types::Data;

    pub struct Reader(pub(super) Arc<Vec<u8>>);

    impl Reader {
        pub fn open(source: &[u8]) -> Result<Self, String> {
            state::blob(source).map(Self)
        }

        pub fn size(&self) -> u64 {
            self.0.len() as u64
        }

        pub fn read(&self, offset: u64, length: u32) -> Vec<u8> {
            let rest = self.0.get(offset as usize..).unwrap_or_default();
            rest[..rest.len().min(length as usize)].to_vec()
        }
    }

    pub struct Writer(RefCell<Vec<u8>>);

    impl Writer {
        pub fn new() -> Self {
            Self(RefCell::default())
        }

        pub fn write(&self, bytes: &[u8]) {
            self.0.borrow_mut().extend_from_slice(bytes);
        }

        pub fn append(&self, part: &[u8]) -> Result<(), String> {
            state::blob(part).map(|bytes| self.write(&bytes))
        }

        pub fn finish(this: Self) -> Vec<u8> {
            state::store_blob(this.0.into_inner())
        }
    }
}

pub mod ranges {
    use super::blobs::Reader;

    pub struct Range {
        pub source: Vec<u8>,
        pub offset: u64,
        pub length: u32,
    }

    pub fn read_ranges(wanted: &[Range]) -> Result<Vec<Vec<u8>>, String> {
        wanted.iter().map(|range| Ok(Reader::open(&range.source)?.read(range.offset, range.length))).collect()
    }
}

pub mod files {
    use super::blobs::Reader;
    use super::{folders, state};
    use crate::testing::outcome::Attachment;

    pub fn open_input(option: &str, companion: Option<&str>) -> Option<Reader> {
        let bytes = state::with(|run| match option.split_once('/') {
            Some((option, path)) => folders::find_input(&run.job, option, path, companion),
            None => run.job.inputs.get(&state::file_key(option, companion)).cloned(),
        });
        bytes.map(Reader)
    }

    pub fn set_output(option: &str, companion: Option<&str>, content: &[u8]) -> Result<(), String> {
        let content = state::blob(content)?;
        state::with(|run| {
            let key = match option.split_once('/') {
                Some((option, path)) => folders::output_key(&run.job, option, path, companion)?,
                None => state::file_key(option, companion),
            };
            let is_output = option.contains('/') || run.job.output_files.contains(&key);
            if !is_output || run.job.finished_outputs.contains(&key) || run.effects.outputs.contains_key(&key) {
                return Err(format!("`{key}` is not an output of this job, or has been set already"));
            }
            run.effects.outputs.insert(key, content.to_vec());
            Ok(())
        })
    }

    pub fn attach(name: &str, media_type: &str, content: &[u8]) -> Result<(), String> {
        let attachment = Attachment { media_type: media_type.to_owned(), content: state::blob(content)?.to_vec() };
        state::with(|run| run.effects.attachments.insert(name.to_owned(), attachment));
        Ok(())
    }
}

pub mod task {
    use std::cell::RefCell;

    use super::blobs::Data;
    use super::{Planned, state};
    pub use crate::testing::wit_types::Origin;

    const MAX_CHILDREN: usize = 1_000_000;

    pub struct TaskOptions {
        phase: RefCell<Option<String>>,
    }

    impl TaskOptions {
        pub fn new() -> Self {
            Self { phase: RefCell::default() }
        }

        pub fn set_phase(&self, name: &str) {
            self.phase.replace(Some(name.to_owned()));
        }

        /// Tasks run in spawn order here, whatever they cost.
        pub fn set_cost(&self, _cost: f64) {}
    }

    fn plan(payload: &Data, options: Option<&TaskOptions>) -> Planned {
        Planned { payload: payload.clone(), phase: options.and_then(|options| options.phase.borrow().clone()) }
    }

    pub fn get_origin() -> Origin {
        state::with(|run| run.task.origin)
    }

    pub fn payload() -> Data {
        state::with(|run| run.task.payload.clone())
    }

    pub fn options() -> String {
        state::with(|run| run.job.options.clone())
    }

    pub fn id() -> String {
        state::with(|run| format!("{:016x}", run.task.id))
    }

    pub fn attempt() -> u32 {
        state::with(|run| run.attempt)
    }

    pub fn results_are_final() -> bool {
        state::with(|run| run.task.results_are_final)
    }

    pub fn emit(value: &Data) {
        state::with(|run| run.effects.results.push(value.clone()));
    }

    pub fn spawn(payload: &Data, options: Option<&TaskOptions>) {
        state::with(|run| {
            assert!(run.effects.children.len() < MAX_CHILDREN, "a task may have at most {MAX_CHILDREN} children");
            run.effects.children.push(plan(payload, options));
        });
    }

    pub fn join(payload: &Data, options: Option<&TaskOptions>) {
        let earlier = state::with(|run| run.effects.join.replace(plan(payload, options)));
        assert!(earlier.is_none(), "a task has at most one join");
    }

    pub fn next_results(most: u32) -> Vec<Data> {
        state::with(|run| {
            let results: Vec<_> = run.task.joined[run.results_read..].iter().take(most as usize).cloned().collect();
            run.results_read += results.len();
            results
        })
    }

    pub fn checkpoint(payload: &Data) {
        state::with(|run| run.effects.checkpoint = Some(payload.clone()));
    }

    pub fn allow_stand_ins() {}

    pub fn abridge(whole: u64, _few: u64) -> u64 {
        whole
    }

    pub fn is_prediction() -> bool {
        state::with(|run| run.job.is_prediction)
    }

    pub fn leave_out() {}

    pub fn should_checkpoint() -> bool {
        state::with(|run| run.job.wants_checkpoints)
    }
}

/// Outside a job these print, so that code which reports can be tested on its own.
pub mod report {
    use super::state;

    pub fn log(line: &str) {
        eprintln!("{line}");
        state::try_with(|run| run.effects.logs.push(line.to_owned()));
    }

    pub fn warn(message: &str) {
        eprintln!("warning: {message}");
        state::try_with(|run| run.effects.warnings.push(message.to_owned()));
    }

    pub fn progress(_fraction: f64) {}
}

pub mod secrets {
    pub fn get(name: &str) -> Option<Vec<u8>> {
        super::state::with(|run| run.job.secrets.get(name).cloned())
    }
}

/// Stands in for the SDK's own layer over `wasi:http`.
#[cfg(feature = "http")]
pub mod http {
    use std::cell::{Cell, RefCell};
    use std::rc::Rc;
    use std::time::Duration;

    use http::{Request, Response};

    use crate::http::error::{Error, site};

    pub type Body = std::io::Cursor<Vec<u8>>;
    pub type Network = dyn Fn(Request<&[u8]>) -> Result<Response<Vec<u8>>, Error>;

    thread_local! {
        pub static NETWORK: RefCell<Option<Rc<Network>>> = const { RefCell::new(None) };
        static INTERVAL: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    }

    pub fn set_request_interval(milliseconds: u32) {
        INTERVAL.set(Duration::from_millis(milliseconds.into()));
    }

    pub fn send(mut request: Request<&[u8]>, _timeout: Duration) -> Result<Response<Body>, Error> {
        if !INTERVAL.get().is_zero() {
            request.extensions_mut().insert(INTERVAL.get());
        }
        let network = NETWORK.with_borrow(Clone::clone);
        let network = network.ok_or_else(|| Error::Denied(site(request.uri())))?;
        Ok(network(request)?.map(Body::new))
    }
}

pub mod random {
    pub fn get_random_u64() -> u64 {
        super::state::with(|run| run.rng.u64(..))
    }
}
