//! Translates a stream of lines on all threads, and gives the results in the order of the input.
//!
//! One thread reads lines into a queue. A second cuts the queue into batches, and starts each on
//! the pool. It never waits long for a batch to fill, so a program that writes one line and waits
//! gets its answer. The caller takes the batches' results in order. All queues are bounded, so
//! memory does not grow with the input.
//!
//! A caller that stops early waits for neither thread, since the reader may be blocked on its
//! input. Each ends when it next finds its queue closed.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hiero_io::{Error, Result};

use crate::translate::call::Call;
use crate::translate::candidates::Candidates;
use crate::translate::pool::{WorkerPool, Workers};

/// How a stream is cut into batches.
#[derive(Clone, Copy)]
struct Batching {
    max_lines: usize,
    /// A batch ends with the line that brings it to this many bytes.
    max_bytes: usize,
    /// A batch also ends when no line arrives for this long.
    max_wait: Duration,
    /// Whether all threads work on one batch together. Otherwise each has batches of its own.
    is_shared: bool,
}

impl Batching {
    /// The decoder translates lines one by one, so its batches only save the cost of waking
    /// threads.
    const DECODER: Self =
        Self { max_lines: 16, max_bytes: 2 << 10, max_wait: Duration::ZERO, is_shared: false };
    /// The batches *in flight*, which are started but whose results the caller has not taken, for
    /// each thread: enough that one long line does not idle the others.
    const BATCHES_PER_THREAD: usize = 4;

    fn of(call: &Call) -> Self {
        call.preferred_batch_lines().map_or(Self::DECODER, |max_lines| Self {
            max_lines,
            max_bytes: 1 << 20,
            max_wait: Duration::from_millis(20),
            is_shared: true,
        })
    }

    /// Waits for the next batch. It has at most `limit` lines.
    fn next_batch<I: AsRef<str>>(self, lines: &Receiver<I>, limit: usize) -> Option<Vec<I>> {
        let (mut batch, mut bytes, mut next) = (Vec::new(), 0, Some(lines.recv().ok()?));
        while let Some(line) = next {
            bytes += line.as_ref().len();
            batch.push(line);
            let is_full = batch.len() >= limit || bytes >= self.max_bytes;
            next = if is_full { None } else { lines.recv_timeout(self.max_wait).ok() };
        }
        Some(batch)
    }
}

/// Yields each input with the value that `render` makes of its candidates. A panic in `inputs` or
/// in translation is raised again in the caller. Each batch asks for the `latest_call`, and so has
/// what the model has learned by then.
pub(crate) fn stream<I, T, L, R, C>(
    pool: Arc<WorkerPool>,
    mut latest_call: C,
    mut inputs: L,
    render: R,
) -> Result<impl Iterator<Item = (I, Result<T>)> + use<I, T, L, R, C>>
where
    C: FnMut() -> Arc<Call> + Send + 'static,
    I: AsRef<str> + Send + Sync + 'static,
    T: Send + 'static,
    L: Iterator<Item = I> + Send + 'static,
    R: Fn(&I, Candidates) -> T + Send + Sync + 'static,
{
    let (batching, threads) = (Batching::of(&latest_call()), pool.thread_count());
    let in_flight = if batching.is_shared { 1 } else { threads * Batching::BATCHES_PER_THREAD };

    let (line_sender, lines) = sync_channel(batching.max_lines * in_flight);
    let reader = spawn(move || {
        inputs.try_for_each(|line| line_sender.send(line)).ok();
    })?;

    let translate = Arc::new(move |call: &Call, workers: Workers, batch: Vec<I>| {
        let tokenize = |input: &I| call.read(input.as_ref());
        let results = call.translate(workers, &batch, tokenize, &|index, candidates| {
            render(&batch[index], candidates)
        });
        batch.into_iter().zip(results).collect::<Vec<_>>()
    });
    // Each batch sends its results through a channel of its own, and the receivers are queued in
    // input order. The caller holds one receiver besides those in the queue.
    let (receiver_sender, receivers) = sync_channel(in_flight - 1);
    spawn(move || {
        for number in 0.. {
            // The first batches are small, so that a short input is spread over all threads. The
            // limit doubles after every `in_flight` batches, and the 16 keeps the shift from
            // overflowing.
            let limit =
                if batching.is_shared { usize::MAX } else { 1 << (number / in_flight).min(16) };
            let Some(batch) = batching.next_batch(&lines, limit.min(batching.max_lines)) else {
                break;
            };
            let (sender, receiver) = sync_channel(1);
            if receiver_sender.send(receiver).is_err() {
                return;
            }
            let (shared_pool, translate) = (Arc::clone(&pool), Arc::clone(&translate));
            let call = latest_call();
            pool.spawn(move || {
                let work = |batch| match batching.is_shared {
                    true => shared_pool.run(|workers| translate(&call, workers, batch)),
                    false => translate(&call, shared_pool.on_this_thread(), batch),
                };
                sender.send(catch_unwind(AssertUnwindSafe(|| work(batch)))).ok();
            });
        }
        // The input has ended. If it did so by a panic, the caller gets that after the last result.
        let (sender, receiver) = sync_channel(1);
        sender.send(reader.join().map(|()| Vec::new())).ok();
        receiver_sender.send(receiver).ok();
    })?;

    Ok(receivers.into_iter().flat_map(|receiver| {
        let outcome = receiver.recv().expect("every batch sends its outcome");
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }))
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    thread::Builder::new().spawn(work).map_err(|cause| Error::io("a new thread", cause))
}
