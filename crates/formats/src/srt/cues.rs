//! Reads the cues of an SRT file as turns.
//!
//! A cue is found by its line of times, since files in the wild lack numbers or blank lines, or have
//! blank lines within a cue.

use std::ops::Range;

use hiero_io::{Error, Result};

use crate::message::excerpt;
use crate::skeleton::Original;

pub(super) struct Turn {
    /// There is at least one.
    pub lines: Vec<CueLine>,
    /// The times of its cue, in seconds.
    pub times: Range<f64>,
    /// Whether a dash, a speaker's name, a bracket or a musical note sets it off from what came before.
    pub is_set_off: bool,
}

impl Turn {
    /// Whether it is a note in brackets, or the words of a song, that has ended.
    pub fn ends_note(&self, text: &str) -> bool {
        let last = &self.lines[self.lines.len() - 1];
        let is_bracketed = self.is_set_off && text[last.words.clone()].ends_with([')', ']']);
        is_bracketed || text[last.words.end..last.whole.end].contains(['♪', '♫'])
    }

    /// What is to be translated of each line.
    pub fn words<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.lines.iter().map(|line| &text[line.words.clone()])
    }
}

pub(super) struct CueLine {
    /// Without its line end.
    pub whole: Range<usize>,
    /// Without the marks and the tags around it.
    pub words: Range<usize>,
}

pub(super) fn read_turns(original: &Original) -> Result<Vec<Turn>> {
    // DOS ends a file with Ctrl-Z.
    let (text, mut start) = (original.text.trim_end_matches('\x1a'), 0);
    let ranges = text.split_inclusive('\n').map(|line| {
        start += line.len();
        start - line.len()..start - line.len() + line.trim_end_matches(['\r', '\n']).len()
    });
    let (mut turns, mut lines) = (Vec::<Turn>::new(), ranges.zip(1..).peekable());
    let (mut times, mut is_new_cue, mut follows_blank) = (None, false, true);
    while let Some((whole, number)) = lines.next() {
        let line = text[whole.clone()].trim().trim_start_matches('\u{feff}');
        let was_blank = std::mem::replace(&mut follows_blank, line.is_empty());
        let next = lines.peek().map_or("", |(range, _)| &text[range.clone()]);
        let expected_times = |number, found| {
            let message = format!(
                "expected a cue's times, as in 00:00:01,000 --> 00:00:02,500, but found {}",
                excerpt(found)
            );
            Err(Error::line(&original.name, number, message))
        };
        let is_number = line.bytes().all(|byte| byte.is_ascii_digit());
        if line.is_empty() || (is_number && parse_times(next).is_some()) {
            continue;
        } else if let Some(new) = parse_times(line) {
            (times, is_new_cue) = (Some(new), true);
            continue;
        } else if is_number && was_blank {
            return expected_times(number + 1, next);
        }
        let looks_like_times = regex!(r"^[0-9]+:[0-9]+.*->").is_match(line);
        let Some(times) = times.clone().filter(|_| !looks_like_times) else {
            return expected_times(number, line);
        };
        // Converters from SubStation leave its `\N` for a line break.
        let mut part_start = whole.start;
        for part in text[whole].split("\\N") {
            let (line, has_mark) = cue_line(text, part_start..part_start + part.len());
            part_start += part.len() + "\\N".len();
            let is_set_off = has_mark
                || regex!(r"^(?:[(\[]|\p{Lu}[\p{Lu}0-9 ]+:)").is_match(&text[line.words.clone()]);
            match turns
                .last_mut()
                .filter(|turn| !(is_new_cue || is_set_off || turn.ends_note(text)))
            {
                Some(turn) => turn.lines.push(line),
                None => turns.push(Turn { lines: vec![line], times: times.clone(), is_set_off }),
            }
            is_new_cue = false;
        }
    }
    Ok(turns)
}

fn parse_times(line: &str) -> Option<Range<f64>> {
    let seconds = |time: &str| {
        let time = regex!(r"^\s*([0-9]+):([0-9]{1,2}):([0-9]{1,2}(?:[,.][0-9]+)?)(?:\s|$)")
            .captures(time)?;
        let (_, fields) = time.extract::<3>();
        fields
            .iter()
            .try_fold(0.0, |sum, it| Some(sum * 60.0 + it.replace(',', ".").parse::<f64>().ok()?))
    };
    let (start, end) = line.split_once("-->")?;
    Some(seconds(start)?..seconds(end)?)
}

/// The line at `whole` of `text`, and whether it begins with the mark of a speaker or a song.
fn cue_line(text: &str, whole: Range<usize>) -> (CueLine, bool) {
    // Tags are peeled off only if there are none between them, which might be their partners.
    let wrapped = regex!(concat!(
        r"^(?:\s|\{\\[^{}]*\}|<[^<>]*>)*([-–—♪♫]|>>+)?(?:[\s♪♫]|<[^<>]*>)*",
        r"([^<>]*?)(?:[\s♪♫]|<[^<>]*>)*$"
    ));
    let mixed = regex!(r"^(?:\s|\{\\[^{}]*\})*([-–—♪♫]\s*|>>+\s*)?(?s:(.*?))[\s♪♫]*$");
    let line = &text[whole.clone()];
    let parts = wrapped
        .captures(line)
        .or_else(|| mixed.captures(line))
        .expect("the second matches any line");
    let words = parts.get(2).expect("it is not optional").range();
    (
        CueLine { words: whole.start + words.start..whole.start + words.end, whole },
        parts.get(1).is_some(),
    )
}
