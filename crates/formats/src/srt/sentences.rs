//! Groups turns into the sentences that run over them.

use super::cues::Turn;
use crate::wrapping::{begins_small, ends_sentence};

/// A sentence does not go on after a longer pause, in seconds.
const MAX_PAUSE: f64 = 5.0;
/// The most turns in a sentence. A longer run is of subtitles without punctuation.
const MAX_TURNS: usize = 12;

pub(super) fn group(text: &str, turns: Vec<Turn>) -> Vec<Vec<Turn>> {
    let first = |turn: &Turn| turn.words(text).next().unwrap_or_default();
    let last = |turn: &Turn| turn.words(text).last().unwrap_or_default();
    let runs = split(turns, |run, next| {
        let previous = &run[run.len() - 1];
        let ending = last(previous);
        let trails_on =
            (ending.ends_with("...") || ending.ends_with('…')) && begins_small(first(next));
        next.is_set_off
            || previous.ends_note(text)
            || next.times.start - previous.times.end > MAX_PAUSE
            || next.times.start < previous.times.start
            || (ends_sentence(ending) && !trails_on)
    });
    // Where no stop shows that a run is one sentence, only a small letter does.
    let sentences =
        |run: Vec<Turn>| match run.len() <= MAX_TURNS && ends_sentence(last(&run[run.len() - 1])) {
            true => vec![run],
            false => split(run, |part, next| !begins_small(first(next)) || part.len() == MAX_TURNS),
        };
    runs.into_iter().flat_map(sentences).collect()
}

/// Cuts `turns` into groups, before each turn that `begins_group` after the turns of the last one.
fn split(turns: Vec<Turn>, begins_group: impl Fn(&[Turn], &Turn) -> bool) -> Vec<Vec<Turn>> {
    let mut groups: Vec<Vec<Turn>> = Vec::new();
    for turn in turns {
        match groups.last_mut().filter(|group| !begins_group(group, &turn)) {
            Some(group) => group.push(turn),
            None => groups.push(vec![turn]),
        }
    }
    groups
}
