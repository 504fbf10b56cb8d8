//! Spreads the decoding of lines over threads.
//!
//! The threads are rayon's. A *worker* is the state that a thread needs to decode, above all its
//! cache of scored rules. The pool keeps its workers from call to call, so that their caches stay
//! warm.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use rayon::ThreadPool;
use rayon::prelude::*;

#[derive(Default)]
pub(crate) struct Worker {
    pub decoder: hiero_decoder::Worker,
    /// For the first of a pivot's two systems, which has other rules and so needs its own cache.
    pub first_leg: hiero_decoder::Worker,
}

struct IdleWorker {
    /// The thread that used it last, in whose CPU cache much of it may still be.
    thread: ThreadId,
    worker: Box<Worker>,
}

/// Threads and their workers. Workers are made on demand, so there are as many as were ever busy at
/// one time.
#[derive(Default)]
pub(crate) struct WorkerPool {
    /// Its own threads, or `None` to use the caller's rayon pool.
    threads: Option<ThreadPool>,
    idle: Mutex<Vec<IdleWorker>>,
}

impl WorkerPool {
    pub fn with_threads(threads: ThreadPool) -> Self {
        Self { threads: Some(threads), ..Self::default() }
    }

    pub fn thread_count(&self) -> usize {
        self.threads
            .as_ref()
            .map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads)
    }

    /// Runs `work` on the pool's threads, and waits for it.
    pub fn run<T: Send>(&self, work: impl FnOnce(Workers) -> T + Send) -> T {
        let workers = Workers { pool: self, is_parallel: true };
        match &self.threads {
            Some(threads) => threads.install(|| work(workers)),
            None => rayon::scope(|_| work(workers)),
        }
    }

    /// Starts `work` on one of the pool's threads, after all that was spawned before.
    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        match &self.threads {
            Some(threads) => threads.spawn_fifo(work),
            None => rayon::spawn_fifo(work),
        }
    }

    /// Workers that run every job on the calling thread.
    pub fn on_this_thread(&self) -> Workers<'_> {
        Workers { pool: self, is_parallel: false }
    }

    /// Calls `work` with an idle or a new worker. If `work` panics, the worker is dropped, since it
    /// may be half updated.
    fn with_worker<T>(&self, work: impl FnOnce(&mut Worker) -> T) -> T {
        let thread = thread::current().id();
        let taken = {
            let mut idle = self.idle();
            let last_used_here = idle.iter().position(|worker| worker.thread == thread);
            last_used_here.map(|index| idle.swap_remove(index)).or_else(|| idle.pop())
        };
        let mut worker = taken.map(|idle| idle.worker).unwrap_or_default();
        let result = work(&mut worker);
        self.idle().push(IdleWorker { thread, worker });
        result
    }

    fn idle(&self) -> MutexGuard<'_, Vec<IdleWorker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A handle through which a job uses a pool's workers, either in parallel or on its own thread.
#[derive(Clone, Copy)]
pub(crate) struct Workers<'a> {
    pool: &'a WorkerPool,
    is_parallel: bool,
}

impl Workers<'_> {
    /// The result of `work` on each of `jobs`, in their order.
    pub fn map<J: Send, T: Send>(
        self,
        jobs: impl IntoIterator<Item = J>,
        work: impl Fn(&mut Worker, J) -> T + Sync,
    ) -> Vec<T> {
        let run = |job| self.pool.with_worker(|worker| work(worker, job));
        match self.is_parallel {
            // Lines differ much in cost, so each one is a task that an idle thread can steal.
            true => Vec::from_iter(jobs).into_par_iter().with_max_len(1).map(run).collect(),
            false => jobs.into_iter().map(run).collect(),
        }
    }
}
