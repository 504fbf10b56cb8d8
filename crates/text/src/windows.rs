//! Takes a stream of lines many at a time, for work that is faster in batches.

use std::sync::mpsc::sync_channel;
use std::time::Duration;

use crate::{Error, Result, SentenceReader};

/// About the most bytes in a window.
const BYTES: usize = 1 << 20;
/// Input that pauses this long is answered, since its writer may be waiting.
const PAUSE: Duration = Duration::from_millis(20);

/// Calls `answer` with up to `most` lines at a time, as `prepare` makes them, and with the number of
/// lines before them. The lines before a wrong one are still answered.
pub fn for_each_window<T>(
    mut input: SentenceReader,
    most: usize,
    prepare: impl Fn(&str) -> Result<T, String>,
    mut answer: impl FnMut(usize, Vec<T>) -> Result<()>,
) -> Result<()> {
    let (name, mut before) = (input.name().to_owned(), input.line_number());
    let (sender, lines) = sync_channel(most);
    let mut next = move || {
        let line = input.next_line()?.map(str::to_owned);
        Ok(line.map(|line| (input.outline().line(input.line_number() - 1), line)))
    };
    // Not joined: when the output closes, it may be waiting on its input.
    std::thread::spawn(move || {
        std::iter::from_fn(|| next().transpose()).try_for_each(|line| sender.send(line).ok())
    });
    while let Ok(first) = lines.recv() {
        let (mut window, mut bytes, mut outcome) = (Vec::new(), 0, Ok(()));
        let more = std::iter::from_fn(|| lines.recv_timeout(PAUSE).ok());
        for line in [first].into_iter().chain(more) {
            outcome = Result::and_then(line, |(number, line): (usize, String)| {
                bytes += line.len();
                window.push(prepare(&line).map_err(|message| Error::line(&name, number, message))?);
                Ok(())
            });
            if outcome.is_err() || window.len() == most || bytes >= BYTES {
                break;
            }
        }
        let count = window.len();
        answer(before, window).and(outcome)?;
        before += count;
    }
    Ok(())
}
