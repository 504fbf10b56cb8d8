//! Shows the user which words a statistical system could not translate.

use std::collections::HashSet;
use std::ops::Range;

use hiero_io::words;
use hiero_nbest::Candidate;
use hiero_tokenize::{Line, unmarked};
use itertools::Itertools;

use crate::model::system::System;
use crate::translate::candidates::PivotLine;

/// The byte ranges of the unknown words of `input`. `positions` are those that the decoder
/// reported, which for a pivot are in the pivot language.
pub(crate) fn unknown_ranges(
    system: &System,
    input: &Line,
    pivot: Option<&PivotLine>,
    mut positions: Vec<usize>,
) -> Vec<Range<usize>> {
    if let Some(PivotLine { links, unknown_positions, .. }) = pivot {
        let in_second_leg = links
            .iter()
            .filter(|(_, target)| positions.contains(target))
            .map(|&(source, _)| source);
        positions = in_second_leg.chain(unknown_positions.iter().copied()).collect();
    }
    if positions.is_empty() {
        return Vec::new();
    }
    let keys = system.reading_leg().keys(input);
    let words = positions.into_iter().sorted().map(|position| keys.word_around(position)).dedup();
    words
        .map(|word| input.tokens[word.start].range.start..input.tokens[word.end - 1].range.end)
        .collect()
}

/// Writes each copied unknown word as `⟦word⟧`. A candidate without a derivation has no record of
/// what it copied, so its words are marked if another candidate copied them.
pub(crate) fn mark_unknown(candidates: &mut [Candidate]) {
    let mut copied = HashSet::new();
    let (with_derivation, without_derivation): (Vec<_>, Vec<_>) =
        candidates.iter_mut().partition(|candidate| !candidate.derivation.is_empty());
    for candidate in with_derivation {
        let mut tokens = words(&candidate.text).map(str::to_owned).collect_vec();
        let steps = candidate.derivation.iter().filter(|step| step.unknown_word.is_some());
        for &(_, position) in steps.flat_map(|step| &step.links) {
            let marked = marked(&tokens[position]);
            copied.insert(std::mem::replace(&mut tokens[position], marked));
        }
        candidate.text = tokens.join(" ");
    }
    for candidate in without_derivation {
        let mark = |token: &str| if copied.contains(token) { marked(token) } else { token.into() };
        candidate.text = words(&candidate.text).map(mark).collect_vec().join(" ");
    }
}

/// Puts the brackets around a token's word, and leaves the tokenizer's spacing marks outside them.
fn marked(token: &str) -> String {
    let word = unmarked(token);
    token.replacen(word, &format!("⟦{word}⟧"), 1)
}
