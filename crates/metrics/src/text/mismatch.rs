//! Detects hypotheses and references that were tokenized, escaped or cased differently, which
//! lowers every score.
//!
//! A *symptom* is a visible trace of such processing, for example a space before the final period.
//! Each line votes for a symptom, votes against it, or abstains. There is a mismatch when only one
//! of the two texts has the symptom, by that symptom's thresholds on the votes.

use std::array;

use hiero_tokenize::MOSES_ENTITIES;

use crate::{Preprocessing, Tokenization};

/// The fewest votes that can decide a symptom. With fewer, a difference may be chance.
const MIN_VOTES: usize = 3;

/// What follows the apostrophe in English contractions.
const CLITICS: [&str; 7] = ["s", "t", "m", "d", "re", "ve", "ll"];
/// What precedes the apostrophe in the commonest French and Italian elisions.
const ELISIONS: [&str; 11] = ["l", "d", "c", "j", "n", "s", "qu", "un", "all", "dell", "nell"];

/// A visible trace of tokenization, escaping or lowercasing.
struct Symptom {
    /// The word that the warning uses. Symptoms with the same label must be adjacent in
    /// [`SYMPTOMS`], so that `dedup` merges them.
    label: &'static str,
    /// Whether a line has the symptom. It is `None` if the line gives no evidence, or if the
    /// metric's own preprocessing removes the difference.
    test: fn(Preprocessing, &str) -> Option<bool>,
    /// The text lacks the symptom if at most this percentage of the votes are for it.
    absent_up_to: usize,
    /// The text has the symptom if at least this percentage of the votes are for it.
    present_from: usize,
}

const SYMPTOMS: [Symptom; 7] = [
    Symptom { label: "tokenized", test: splits_final_stop, absent_up_to: 20, present_from: 80 },
    Symptom { label: "tokenized", test: splits_at_apostrophe, absent_up_to: 20, present_from: 80 },
    // Some writers use a spaced hyphen for a dash, but they still write compounds.
    Symptom { label: "tokenized", test: splits_at_hyphen, absent_up_to: 50, present_from: 95 },
    Symptom {
        label: "tokenized",
        test: splits_unspaced_script,
        absent_up_to: 20,
        present_from: 80,
    },
    Symptom { label: "tokenized", test: has_joiner, absent_up_to: 0, present_from: 1 },
    Symptom { label: "Moses-escaped", test: is_escaped, absent_up_to: 20, present_from: 80 },
    // Truecased text has many lines without a capital, but lowercased text has only such lines.
    Symptom { label: "lowercased", test: is_lowercased, absent_up_to: 80, present_from: 99 },
];

/// How many lines of a text give evidence for a symptom, and how many against.
#[derive(Clone, Copy, Default)]
struct Votes {
    present: usize,
    absent: usize,
}

impl Symptom {
    /// Whether a text with these votes has the symptom, or `None` if that is unclear.
    fn is_present(&self, Votes { present, absent }: Votes) -> Option<bool> {
        let total = present + absent;
        if present >= MIN_VOTES && 100 * present >= self.present_from * total {
            return Some(true);
        }
        (absent >= MIN_VOTES && 100 * present <= self.absent_up_to * total).then_some(false)
    }
}

impl Preprocessing {
    /// Returns a warning if `hypotheses` and `references` were tokenized, escaped or cased
    /// differently in a way that this preprocessing does not remove. They need not have the same
    /// number of lines.
    pub fn mismatch_warning<'a, 'b>(
        self,
        hypotheses: impl IntoIterator<Item = &'a str>,
        references: impl IntoIterator<Item = &'b str>,
    ) -> Option<String> {
        let sides = self.symptoms(hypotheses).into_iter().zip(self.symptoms(references));
        let (mut only_hypotheses, mut only_references) = (Vec::new(), Vec::new());
        for (symptom, side) in SYMPTOMS.iter().zip(sides) {
            match side {
                (Some(true), Some(false)) => only_hypotheses.push(symptom.label),
                (Some(false), Some(true)) => only_references.push(symptom.label),
                _ => {}
            }
        }
        only_hypotheses.dedup();
        only_references.dedup();
        let findings = [
            ("translations", only_hypotheses, "references"),
            ("references", only_references, "translations"),
        ];
        let findings: Vec<_> = findings
            .iter()
            .filter(|(_, symptoms, _)| !symptoms.is_empty())
            .map(|(side, symptoms, other)| {
                format!("the {side} look {} but the {other} do not", symptoms.join(" and "))
            })
            .collect();
        (!findings.is_empty()).then(|| {
            format!("{}; prepare both alike, or scores will suffer", findings.join(", and "))
        })
    }

    /// For each of the [`SYMPTOMS`], whether `lines` have it, or `None` if that is unclear.
    fn symptoms<'a>(
        self,
        lines: impl IntoIterator<Item = &'a str>,
    ) -> [Option<bool>; SYMPTOMS.len()] {
        let mut all_votes = [Votes::default(); SYMPTOMS.len()];
        for line in lines {
            for (votes, symptom) in all_votes.iter_mut().zip(&SYMPTOMS) {
                match (symptom.test)(self, line) {
                    Some(true) => votes.present += 1,
                    Some(false) => votes.absent += 1,
                    None => {}
                }
            }
        }
        array::from_fn(|index| SYMPTOMS[index].is_present(all_votes[index]))
    }

    /// Whether the tokenizer leaves words such as `it's` and `well-known` whole, so that they do
    /// not match `it 's` and `well - known`.
    fn keeps_inner_punctuation(self) -> bool {
        !matches!(self.tokenization, Tokenization::International | Tokenization::Characters)
    }
}

/// Whether a space precedes the final `.`, `?` or `!`. Every tokenizer but `none` splits these off
/// itself.
fn splits_final_stop(preprocessing: Preprocessing, line: &str) -> Option<bool> {
    if preprocessing.tokenization != Tokenization::None {
        return None;
    }
    Some(line.trim_end().strip_suffix(['.', '?', '!'])?.trim_end_matches('.').ends_with(' '))
}

/// Whether the line's first apostrophe is in a split contraction or elision, such as `it 's`,
/// `do n't` or `l' eau`. Any other use of an apostrophe is no evidence.
fn splits_at_apostrophe(preprocessing: Preprocessing, line: &str) -> Option<bool> {
    if !preprocessing.keeps_inner_punctuation() {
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

/// Whether the line's hyphens between words have spaces around them. A single unsplit compound
/// outweighs any number of spaced hyphens, which may be dashes.
fn splits_at_hyphen(preprocessing: Preprocessing, line: &str) -> Option<bool> {
    if !preprocessing.keeps_inner_punctuation() {
        return None;
    }
    let hyphens_are_split = line.match_indices('-').filter_map(|(offset, _)| {
        let (before, after) = (&line[..offset], &line[offset + 1..]);
        let (left, right) = (before.trim_end(), after.trim_start());
        let is_between_letters =
            left.ends_with(char::is_alphabetic) && right.starts_with(char::is_alphabetic);
        let (has_space_before, has_space_after) =
            (left.len() < before.len(), right.len() < after.len());
        (is_between_letters && has_space_before == has_space_after).then_some(has_space_before)
    });
    hyphens_are_split.min()
}

/// Whether Chinese or Japanese text is segmented into words. Those are a few characters long,
/// whereas unsegmented text has long runs without a space.
fn splits_unspaced_script(preprocessing: Preprocessing, line: &str) -> Option<bool> {
    const MIN_CHARACTERS: usize = 6;
    const MAX_MEAN_WORD_LENGTH: usize = 3;
    // These are the kana and the Han characters.
    let is_unspaced = |c: &char| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    if line.is_ascii() || line.chars().filter(is_unspaced).count() < MIN_CHARACTERS {
        return None;
    }
    let (mut words, mut characters) = (0, 0);
    preprocessing.tokenization.for_each_word(line, |word| {
        let count = word.chars().filter(is_unspaced).count();
        words += usize::from(count > 0);
        characters += count;
    });
    Some(characters <= MAX_MEAN_WORD_LENGTH * words)
}

/// Whether the line has a mark that `hiero tokenize`, Moses or a subword tool leaves where it
/// splits a word.
fn has_joiner(_: Preprocessing, line: &str) -> Option<bool> {
    Some(line.contains('￭') || line.contains('@') && (line.contains("@-@") || line.contains("@@ ")))
}

/// Whether the line has Moses' entities, rather than the characters that they stand for.
fn is_escaped(preprocessing: Preprocessing, line: &str) -> Option<bool> {
    // An entity that the tokenizer unescapes scores the same as its character, so it is harmless.
    let harmless = preprocessing.tokenization.unescaped_entities();
    let mut entities = MOSES_ENTITIES.iter().filter(|&entity| !harmless.contains(entity));
    if line.contains('&') && entities.clone().any(|(entity, _)| line.contains(entity)) {
        return Some(true);
    }
    // A bare `&` is no evidence, since it may begin some other entity.
    entities.any(|&(_, character)| character != "&" && line.contains(character)).then_some(false)
}

fn is_lowercased(preprocessing: Preprocessing, line: &str) -> Option<bool> {
    if preprocessing.lowercase {
        return None;
    }
    if line.chars().any(char::is_uppercase) {
        return Some(false);
    }
    line.chars().any(char::is_lowercase).then_some(true)
}
