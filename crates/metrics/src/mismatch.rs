//! Notices translations and references that were prepared differently, which lowers every score.
//!
//! Each habit of preparation is counted in the lines that show it and the lines that show its
//! opposite. Two sides differ when one nearly always has the habit and the other nearly never.

use std::array;

use crate::{Reading, Tokenization};

/// With fewer telling lines on a side, a difference may be chance.
const MIN_LINES: usize = 3;

const ENTITIES: [&str; 8] =
    ["&apos;", "&#91;", "&#93;", "&#124;", "&quot;", "&amp;", "&lt;", "&gt;"];

/// What follows the apostrophe in English contractions.
const CLITICS: [&str; 7] = ["s", "t", "m", "d", "re", "ve", "ll"];
/// What precedes it in the commonest French and Italian elisions.
const ELISIONS: [&str; 11] = ["l", "d", "c", "j", "n", "s", "qu", "un", "all", "dell", "nell"];

/// One way in which text may have been prepared.
struct Habit {
    /// What text with the habit looks like. Habits of one name are neighbours in [`HABITS`].
    look: &'static str,
    /// Whether a line has the habit, if the line tells and the reading does not undo it.
    sign: fn(Reading, &str) -> Option<bool>,
    /// The largest percentage of telling lines that have the habit in text that lacks it.
    lacking: usize,
    /// The smallest percentage in text that has it.
    having: usize,
}

const HABITS: [Habit; 7] = [
    Habit { look: "tokenized", sign: splits_final_stop, lacking: 20, having: 80 },
    Habit { look: "tokenized", sign: splits_at_apostrophe, lacking: 20, having: 80 },
    // Some writers use a spaced hyphen for a dash, but they still write compounds.
    Habit { look: "tokenized", sign: splits_at_hyphen, lacking: 50, having: 95 },
    Habit { look: "tokenized", sign: splits_unspaced_script, lacking: 20, having: 80 },
    Habit { look: "tokenized", sign: has_joiner, lacking: 0, having: 1 },
    Habit { look: "Moses-escaped", sign: is_escaped, lacking: 20, having: 80 },
    // Truecased text has many lines without a capital, but lowercased text has no others.
    Habit { look: "lowercased", sign: is_lowercased, lacking: 80, having: 99 },
];

impl Habit {
    /// Whether text with so many telling lines has the habit, if that is clear.
    fn verdict(&self, [without, with]: [usize; 2]) -> Option<bool> {
        if with >= MIN_LINES && 100 * with >= self.having * (with + without) {
            return Some(true);
        }
        (without >= MIN_LINES && 100 * with <= self.lacking * (with + without)).then_some(false)
    }
}

/// A warning if one side is tokenized, escaped or lowercased and the other is not. It is for
/// words compared as they stand; [`Reading::mismatch_warning`] allows for a metric's own splitting.
pub fn mismatch_warning<'a, 'b>(
    hypotheses: impl IntoIterator<Item = &'a str>,
    references: impl IntoIterator<Item = &'b str>,
) -> Option<String> {
    Reading::VERBATIM.mismatch_warning(hypotheses, references)
}

impl Reading {
    /// A warning if the sides were prepared differently in a way that this reading does not undo.
    /// They need not have the same number of lines.
    pub fn mismatch_warning<'a, 'b>(
        self,
        hypotheses: impl IntoIterator<Item = &'a str>,
        references: impl IntoIterator<Item = &'b str>,
    ) -> Option<String> {
        let sides = self.habits(hypotheses).into_iter().zip(self.habits(references));
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for (habit, side) in HABITS.iter().zip(sides) {
            match side {
                (Some(true), Some(false)) => ours.push(habit.look),
                (Some(false), Some(true)) => theirs.push(habit.look),
                _ => {}
            }
        }
        ours.dedup();
        theirs.dedup();
        let findings =
            [("translations", ours, "references"), ("references", theirs, "translations")];
        let findings: Vec<_> = findings
            .iter()
            .filter(|(_, habits, _)| !habits.is_empty())
            .map(|(side, habits, other)| {
                format!("the {side} look {} but the {other} do not", habits.join(" and "))
            })
            .collect();
        (!findings.is_empty()).then(|| {
            format!("{}; prepare both alike, or scores will suffer", findings.join(", and "))
        })
    }

    /// The verdict on each of the [`HABITS`].
    fn habits<'a>(self, lines: impl IntoIterator<Item = &'a str>) -> [Option<bool>; HABITS.len()] {
        let mut tallies = [[0; 2]; HABITS.len()];
        for line in lines {
            for (tally, habit) in tallies.iter_mut().zip(&HABITS) {
                if let Some(sign) = (habit.sign)(self, line) {
                    tally[usize::from(sign)] += 1;
                }
            }
        }
        array::from_fn(|index| HABITS[index].verdict(tallies[index]))
    }

    /// Whether `it's` and `well-known` stay unlike `it 's` and `well - known`.
    fn keeps_inner_punctuation(self) -> bool {
        !matches!(self.tokenization, Tokenization::International | Tokenization::Characters)
    }
}

fn splits_final_stop(reading: Reading, line: &str) -> Option<bool> {
    if reading.tokenization != Tokenization::None {
        return None;
    }
    Some(line.trim_end().strip_suffix(['.', '?', '!'])?.trim_end_matches('.').ends_with(' '))
}

fn splits_at_apostrophe(reading: Reading, line: &str) -> Option<bool> {
    if !reading.keeps_inner_punctuation() {
        return None;
    }
    let escaped = || line.contains('&').then(|| line.split_once("&apos;")).flatten();
    let (before, after) =
        line.split_once('\'').or_else(|| line.split_once('’')).or_else(escaped)?;
    let is_boundary = |c: char| !c.is_alphabetic();
    let left = before.trim_end().rsplit(is_boundary).next()?;
    let right = after.trim_start().split(is_boundary).next()?;
    let is_clitic = CLITICS.contains(&right);
    let is_elision = !right.is_empty() && ELISIONS.iter().any(|e| e.eq_ignore_ascii_case(left));
    let is_split = before.ends_with(' ') || after.starts_with(' ') || (left, right) == ("n", "t");
    (is_clitic || is_elision).then_some(is_split)
}

/// One joined compound shows that a line was not split, whatever dashes it has.
fn splits_at_hyphen(reading: Reading, line: &str) -> Option<bool> {
    if !reading.keeps_inner_punctuation() {
        return None;
    }
    let signs = line.match_indices('-').filter_map(|(at, _)| {
        let (before, after) = (&line[..at], &line[at + 1..]);
        let (left, right) = (before.trim_end(), after.trim_start());
        let joins = left.ends_with(char::is_alphabetic) && right.starts_with(char::is_alphabetic);
        let (is_open_left, is_open_right) = (left.len() < before.len(), right.len() < after.len());
        (joins && is_open_left == is_open_right).then_some(is_open_left)
    });
    signs.min()
}

/// Chinese and Japanese are written without spaces, and their words are a few characters long.
fn splits_unspaced_script(reading: Reading, line: &str) -> Option<bool> {
    const MIN_CHARACTERS: usize = 6;
    const MAX_MEAN_WORD: usize = 3;
    let is_unspaced = |c: &char| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    if line.is_ascii() || line.chars().filter(is_unspaced).count() < MIN_CHARACTERS {
        return None;
    }
    let (mut words, mut characters) = (0, 0);
    reading.tokenization.for_each_word(line, |word| {
        let count = word.chars().filter(is_unspaced).count();
        words += usize::from(count > 0);
        characters += count;
    });
    Some(characters <= MAX_MEAN_WORD * words)
}

/// The marks that `hiero tokenize`, Moses and subword tools leave where they split a word.
fn has_joiner(_: Reading, line: &str) -> Option<bool> {
    Some(line.contains('￭') || line.contains('@') && (line.contains("@-@") || line.contains("@@ ")))
}

fn is_escaped(reading: Reading, line: &str) -> Option<bool> {
    // 13a undoes the last four entities.
    let (entities, plain) = match reading.tokenization {
        Tokenization::V13a => (&ENTITIES[..4], &b"'[]|"[..]),
        _ => (&ENTITIES[..], &b"'[]|\"<>"[..]),
    };
    if line.contains('&') && entities.iter().any(|entity| line.contains(entity)) {
        return Some(true);
    }
    plain.iter().any(|byte| line.as_bytes().contains(byte)).then_some(false)
}

fn is_lowercased(reading: Reading, line: &str) -> Option<bool> {
    if reading.lowercase {
        return None;
    }
    if line.chars().any(char::is_uppercase) {
        return Some(false);
    }
    line.chars().any(char::is_lowercase).then_some(true)
}
