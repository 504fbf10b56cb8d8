//! Translates a stream of lines on many threads, and writes the answers in the order of the input.
//!
//! Each thread reads a line, translates it, and writes whatever is then due, so none wakes another
//! while all keep pace. A bounded number of lines is in flight, and every answer is flushed, so a
//! program that writes one line and waits gets its answer.

use std::collections::BTreeMap;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::channel;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use hiero_text::{Error, Result, SentenceReader};

use crate::source::SourceLine;
use crate::{Model, Translator};

/// Lines in flight for each thread: enough that one long line does not idle the others.
const LINES_PER_THREAD: usize = 32;

/// The answer to a line, or `None` at the end of the input.
type Answer = Result<Option<Vec<u8>>>;

struct Input {
    /// `None` after its end or an error.
    reader: Option<SentenceReader>,
    taken: usize,
}

struct Output<W> {
    name: String,
    out: W,
    written: usize,
    /// By their places in the input, the answers that wait for an earlier one.
    waiting: BTreeMap<usize, Answer>,
}

struct Stream<W> {
    input: Mutex<Input>,
    output: Mutex<Output<W>>,
    advanced: Condvar,
    in_flight: usize,
}

/// Writes `answer(translator, id, line)` for each line of `input` to `out`, which errors call `name`.
pub(crate) fn translate_stream(
    model: &Model,
    input: SentenceReader,
    (name, out): (&str, impl Write + Send + 'static),
    answer: impl Fn(&mut Translator, usize, &SourceLine) -> Vec<u8> + Clone + Send + 'static,
) -> Result<()> {
    let threads = rayon::current_num_threads();
    let stream = Arc::new(Stream {
        input: Input { reader: Some(input), taken: 0 }.into(),
        output: Output { name: name.to_owned(), out, written: 0, waiting: BTreeMap::new() }.into(),
        advanced: Condvar::new(),
        in_flight: threads * LINES_PER_THREAD,
    });
    let failed = || Err(Error::Invalid("a decoding thread failed".to_owned()));
    let (sender, outcome) = channel();
    // The threads are not joined: when the output closes, one may be waiting on its input.
    for _ in 0..threads {
        let (model, stream, answer, sender) =
            (model.clone(), Arc::clone(&stream), answer.clone(), sender.clone());
        thread::spawn(move || {
            let work = AssertUnwindSafe(|| stream.work(&model, answer));
            catch_unwind(work).unwrap_or_else(|_| Some(failed())).map(|ended| sender.send(ended))
        });
    }
    drop(sender);
    outcome.recv().unwrap_or_else(|_| failed())
}

impl<W: Write> Stream<W> {
    /// Translates while there are lines. The thread that ends the output gives its outcome.
    fn work(
        &self,
        model: &Model,
        answer: impl Fn(&mut Translator, usize, &SourceLine) -> Vec<u8>,
    ) -> Option<Result<()>> {
        let mut translator = model.translator();
        loop {
            let (place, line) = self.input.lock().ok()?.take(model)?;
            let translate = |(id, source)| model.checked(|| answer(&mut translator, id, &source));
            let answer = line.and_then(|line| line.map(translate).transpose());
            let mut output = self.output.lock().ok()?;
            if let Some(outcome) = output.add(place, answer) {
                return Some(outcome);
            }
            self.advanced.notify_all();
            let is_far_ahead = |output: &mut Output<W>| place >= output.written + self.in_flight;
            drop(self.advanced.wait_while(output, is_far_ahead).ok()?);
        }
    }
}

/// A line with its number, or `None` at the end of the input.
type Line = Result<Option<(usize, SourceLine)>>;

impl Input {
    /// What comes next with its place, unless the end or an error has been taken.
    fn take(&mut self, model: &Model) -> Option<(usize, Line)> {
        let reader = self.reader.as_mut()?;
        let mut read = || {
            let Some(line) = reader.next_line()? else { return Ok(None) };
            let source =
                SourceLine::new(line, model.text).map_err(|message| reader.error(message))?;
            Ok(Some((reader.line_number() - 1, source)))
        };
        let line = read();
        self.reader.take_if(|_| !matches!(line, Ok(Some(_))));
        self.taken += 1;
        Some((self.taken - 1, line))
    }
}

impl<W: Write> Output<W> {
    /// Takes the answer at `place`, and writes all that is due. Gives the outcome if that is the end.
    fn add(&mut self, place: usize, answer: Answer) -> Option<Result<()>> {
        self.waiting.insert(place, answer);
        loop {
            let bytes = match self.waiting.remove(&self.written)? {
                Ok(Some(bytes)) => bytes,
                end => return Some(end.map(drop)),
            };
            if let Err(cause) = self.out.write_all(&bytes).and_then(|()| self.out.flush()) {
                return Some(Err(Error::io(&self.name, cause)));
            }
            self.written += 1;
        }
    }
}
