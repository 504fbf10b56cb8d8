//! Hands the lines of requests to the engines.
//!
//! A request is cut into *jobs*, and queues each only when the one before is done. So a long request
//! takes turns with short ones, and stops soon after its client has gone. A *dispatcher* is a thread
//! that takes the first job together with any others of the same kind, since a Transformer is several
//! times as fast on a batch as on single lines.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use hiero_engine::Translation;
use hiero_io::Result;
use tokio::sync::oneshot;

use crate::models::Direction;
use crate::response::Refusal;

/// The size of a job and of a batch, for each thread of the engines. One line may be longer.
const BYTES_PER_THREAD: usize = 2 << 10;

/// How lines are to be translated.
#[derive(Clone)]
pub(crate) struct Task {
    pub direction: Arc<Direction>,
    pub alternatives: usize,
    pub wants_links: bool,
}

impl Task {
    fn is_like(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.direction, &other.direction)
            && (self.alternatives, self.wants_links) == (other.alternatives, other.wants_links)
    }
}

struct Job {
    task: Task,
    lines: Vec<String>,
    bytes: usize,
    reply: oneshot::Sender<Vec<Result<Translation>>>,
}

#[derive(Default)]
struct Waiting {
    jobs: VecDeque<Job>,
    is_closed: bool,
}

#[derive(Default)]
pub(crate) struct Queue {
    waiting: Mutex<Waiting>,
    has_changed: Condvar,
}

fn batch_bytes() -> usize {
    BYTES_PER_THREAD * rayon::current_num_threads()
}

impl Queue {
    /// The number of threads that should [dispatch](Self::dispatch). With one more than the engines
    /// have, work is ready whenever one of theirs is.
    pub fn dispatchers() -> usize {
        rayon::current_num_threads() + 1
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The translation of each of `lines`.
    pub async fn translate(
        &self,
        task: &Task,
        lines: Vec<String>,
    ) -> Result<Vec<Translation>, Refusal> {
        let (mut translations, mut rest) =
            (Vec::with_capacity(lines.len()), lines.into_iter().peekable());
        while rest.peek().is_some() {
            let (mut lines, mut bytes) = (Vec::new(), 0);
            while let Some(line) = rest.next_if(|_| bytes < batch_bytes()) {
                bytes += line.len();
                lines.push(line);
            }
            let (reply, results) = oneshot::channel();
            self.push(Job { task: task.clone(), lines, bytes, reply });
            for result in results.await.map_err(|_| Refusal::fault())? {
                translations.push(result?);
            }
        }
        Ok(translations)
    }

    fn push(&self, job: Job) {
        let mut waiting = self.waiting();
        waiting.jobs.retain(|job| !job.reply.is_closed());
        waiting.jobs.push_back(job);
        self.has_changed.notify_one();
    }

    /// Makes the dispatchers return.
    pub fn close(&self) {
        self.waiting().is_closed = true;
        self.has_changed.notify_all();
    }

    /// Translates batches until the queue is closed.
    pub fn dispatch(&self) {
        while let Some(batch) = self.next_batch() {
            run(batch);
        }
    }

    fn next_batch(&self) -> Option<Vec<Job>> {
        let mut waiting = self.waiting();
        loop {
            waiting.jobs.retain(|job| !job.reply.is_closed());
            if waiting.is_closed {
                return None;
            } else if let Some(first) = waiting.jobs.pop_front() {
                let (mut bytes, mut batch) = (first.bytes, vec![first]);
                while let Some(job) = waiting.jobs.pop_front_if(|job| {
                    job.task.is_like(&batch[0].task) && bytes + job.bytes <= batch_bytes()
                }) {
                    bytes += job.bytes;
                    batch.push(job);
                }
                return Some(batch);
            }
            waiting = self.has_changed.wait(waiting).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

fn run(batch: Vec<Job>) {
    let Task { direction, alternatives, wants_links } = &batch[0].task;
    let mut options = direction.options.clone();
    (options.nbest, options.links) = (alternatives + 1, *wants_links);
    let lines: Vec<_> = batch.iter().flat_map(|job| &job.lines).collect();
    match catch_unwind(AssertUnwindSafe(|| direction.engine.translate(&lines, &options))) {
        Ok(results) => {
            let mut results = results.into_iter();
            for job in batch {
                // Its client may have gone meanwhile.
                job.reply.send(results.by_ref().take(job.lines.len()).collect()).ok();
            }
        }
        // Only the request that causes a panic should fail.
        Err(_) if batch.len() > 1 => batch.into_iter().for_each(|job| run(vec![job])),
        Err(_) => {}
    }
}
