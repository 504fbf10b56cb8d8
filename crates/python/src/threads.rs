//! Threads that survive `fork`, which `multiprocessing` and many web servers use.
//!
//! A forked child has its parent's thread pools without their threads, and would wait for them for
//! ever. So nothing here uses rayon's global pool, and each process starts pools of its own.

use std::sync::{Arc, Mutex, PoisonError};

use hiero_io::{Error, Result};
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::errors::exception;

/// A value with threads, and the process in which it was made. Python forks only while it has the
/// GIL, and so the lock is taken only with that.
pub(crate) struct PerProcess<T>(Mutex<Option<(u32, Arc<T>)>>);

impl<T> PerProcess<T> {
    pub const fn empty() -> Self {
        Self(Mutex::new(None))
    }

    /// This process's value. `make` gets that of the parent, if there is one.
    pub fn get(&self, _: Python, make: impl FnOnce(Option<&T>) -> Result<T>) -> PyResult<Arc<T>> {
        let (mut current, process) =
            (self.0.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
        if let Some((_, value)) = current.as_ref().filter(|(owner, _)| *owner == process) {
            return Ok(Arc::clone(value));
        }
        let value =
            Arc::new(make(current.as_ref().map(|(_, inherited)| &**inherited)).map_err(exception)?);
        // Dropping the parent's would signal threads that do not exist.
        std::mem::forget(current.replace((process, Arc::clone(&value))));
        Ok(value)
    }
}

pub(crate) fn new_pool(threads: usize) -> Result<rayon::ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| Error::io("a new thread", std::io::Error::other(cause)))
}

/// Runs `work` without the GIL, on a pool with a thread for each core.
pub(crate) fn run<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    static POOL: PerProcess<rayon::ThreadPool> = PerProcess::empty();
    let pool = POOL.get(py, |_| new_pool(0))?;
    py.detach(|| pool.install(work)).map_err(exception)
}
