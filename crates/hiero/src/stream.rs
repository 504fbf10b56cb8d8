//! Translates a stream of lines on many threads, and writes the answers in the order of the input.
//!
//! A bounded number of lines is in flight, and output is flushed whenever the next answer is not
//! ready, so a program that writes one line and waits gets its answer.

use std::io::Write;
use std::sync::mpsc::{Receiver, RecvError, Sender, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;

use hiero_text::{Error, LineReader, Result};

use crate::preparation::Preparation;
use crate::source::SourceLine;
use crate::{Model, Translator};

/// Lines in flight for each thread: enough that one long line does not idle the others.
const LINES_PER_THREAD: usize = 32;

struct Job {
    id: usize,
    source: SourceLine,
    answer: Sender<Vec<u8>>,
}

/// Writes `answer(translator, id, line)` for each line of `input` to `out`, which errors call `name`.
pub(crate) fn translate_stream(
    model: &Model,
    input: LineReader,
    (name, out): (&str, &mut impl Write),
    answer: impl Fn(&mut Translator, usize, &SourceLine) -> Vec<u8> + Clone + Send + 'static,
) -> Result<()> {
    let threads = rayon::current_num_threads();
    let (job_sender, jobs) = channel::<Job>();
    let (ticket_sender, tickets) = sync_channel(threads * LINES_PER_THREAD);
    let jobs = Arc::new(Mutex::new(jobs));
    // The threads are not joined: when the output closes, the reader may be waiting on its input.
    for _ in 0..threads {
        let (model, jobs, answer) = (model.clone(), Arc::clone(&jobs), answer.clone());
        thread::spawn(move || {
            let mut translator = model.translator();
            while let Some(job) = jobs.lock().ok().and_then(|jobs| jobs.recv().ok()) {
                job.answer.send(answer(&mut translator, job.id, &job.source)).ok();
            }
        });
    }
    let text = model.text;
    thread::spawn(move || {
        if let Err(error) = hand_out(text, input, &job_sender, &ticket_sender) {
            ticket_sender.send(Err(error)).ok();
        }
    });

    let failed = |cause| Error::io(name, cause);
    while let Ok(ticket) = receive(&tickets, out).map_err(failed)? {
        let ticket = ticket.or_else(|error| out.flush().map_err(failed).and(Err(error)))?;
        let bytes = receive(&ticket, out).map_err(failed)?;
        out.write_all(&bytes.map_err(|_| Error::Invalid("a decoding thread failed".to_owned()))?)
            .map_err(failed)?;
    }
    Ok(())
}

/// Queues each line for the workers, and the ticket for its answer for the writer.
fn hand_out(
    text: Preparation,
    mut input: LineReader,
    jobs: &Sender<Job>,
    tickets: &SyncSender<Result<Receiver<Vec<u8>>>>,
) -> Result<()> {
    while let Some(line) = input.next_line()? {
        let source = SourceLine::new(line, text).map_err(|message| input.error(message))?;
        let (answer, ticket) = channel();
        if jobs.send(Job { id: input.line_number() - 1, source, answer }).is_err()
            || tickets.send(Ok(ticket)).is_err()
        {
            break;
        }
    }
    Ok(())
}

/// The next item of `channel`, flushing `out` before any wait.
fn receive<T>(
    channel: &Receiver<T>,
    out: &mut impl Write,
) -> std::io::Result<Result<T, RecvError>> {
    match channel.try_recv() {
        Ok(item) => Ok(Ok(item)),
        Err(_) => out.flush().map(|()| channel.recv()),
    }
}
