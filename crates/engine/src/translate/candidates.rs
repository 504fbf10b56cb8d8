//! One line's tokenized candidates from any kind of model, and their conversion to a
//! [`Translation`].
//!
//! A *pivot* chains two systems, its *legs*, through a third language. A *link* is one point of a
//! word alignment.

use std::collections::HashSet;

use hiero_grammar::Grammar;
use hiero_io::words;
use hiero_nbest::Candidate;
use hiero_rerank::model1_links;
use hiero_tokenize::unmarked;
use itertools::Itertools;

use crate::text::processing::TextProcessing;
use crate::text::source_line::SourceLine;
use crate::translate::translation::{Alternative, Link, Translation};

/// The output of a pivot's first leg, which is the source of its second leg.
pub(crate) struct PivotLine {
    pub source: SourceLine,
    /// The first leg's best candidate, from which `source` was made.
    pub candidate: Candidate,
}

/// The tokenized translations of one line, with their features.
pub struct Candidates<'a> {
    /// The user's tokens.
    pub input: &'a SourceLine,
    /// The names of each candidate's feature values.
    pub feature_names: &'a [String],
    /// The processing that detokenizes a candidate.
    pub text: TextProcessing,
    /// At least one candidate, the best first. They may be built lazily.
    pub list: &'a mut dyn Iterator<Item = Candidate>,
    pub(crate) pivot: Option<&'a PivotLine>,
    /// The grammar of the statistical system, if there is one and links are wanted.
    pub(crate) grammar: Option<&'a Grammar>,
    /// The positions in [`Self::source`] of the words that the decoder could not translate.
    pub(crate) unknown_positions: Vec<usize>,
}

impl<'a> Candidates<'a> {
    /// The tokens in the pivot language, if this is a pivot model.
    pub fn pivot_source(&self) -> Option<&'a SourceLine> {
        self.pivot.map(|pivot| &pivot.source)
    }

    /// The tokens that derivations refer to.
    pub fn source(&self) -> &'a SourceLine {
        self.pivot_source().unwrap_or(self.input)
    }

    pub(crate) fn into_translation(self) -> Translation {
        let origins = self.origins();
        let mut alternatives = Vec::new();
        while let Some(candidate) = self.list.next() {
            alternatives.push(self.alternative(&candidate, &origins));
        }
        // Different tokens can detokenize to the same text.
        let mut alternatives = alternatives.into_iter().unique_by(|it| it.text.clone());
        let Alternative { text, score, links } =
            alternatives.next().expect("every line has a candidate");
        let alternatives = alternatives.collect();

        let in_first_leg = self.pivot.iter().flat_map(|pivot| pivot.candidate.unknown_positions());
        let in_last_leg =
            self.unknown_positions.iter().flat_map(|&position| origins[position].iter().copied());
        let unknown = in_first_leg.chain(in_last_leg).filter(|_| self.grammar.is_some());
        let unknown_words =
            unknown.sorted().dedup().map(|position| self.input.tokens[position].range.clone());
        Translation { text, score, links, unknown_words: unknown_words.collect(), alternatives }
    }

    /// For each token of [`Self::source`], the indices of the input tokens that it comes from. For
    /// a pivot those follow the first leg's alignment. Otherwise each token comes from itself.
    fn origins(&self) -> Vec<Vec<usize>> {
        let Some(pivot) = self.pivot else {
            return (0..self.input.tokens.len()).map(|index| vec![index]).collect();
        };
        let mut origins = vec![Vec::new(); pivot.source.tokens.len()];
        for (input, pivot_word) in pivot.candidate.alignment() {
            origins[pivot_word].push(input);
        }
        origins
    }

    /// Detokenizes `candidate`, and converts its links to byte ranges of the input and the output.
    fn alternative(&self, candidate: &Candidate, origins: &[Vec<usize>]) -> Alternative {
        let output = self.text.output_with_offsets(&candidate.text);
        let pairs = self
            .alignment(candidate)
            .into_iter()
            .flat_map(|(source, target)| origins[source].iter().map(move |&input| (input, target)));
        let link = |(input, target): (usize, usize)| {
            Some(Link {
                source: self.input.tokens[input].range.clone(),
                target: output.ranges.get(target)?.clone(),
            })
        };
        let links = pairs.sorted().dedup().filter_map(link).collect();
        Alternative { text: output.text, score: candidate.score, links }
    }

    /// The (source, target) positions of a candidate's links.
    fn alignment(&self, candidate: &Candidate) -> Vec<(usize, usize)> {
        let Some(grammar) = self.grammar else { return Vec::new() };
        if !candidate.derivation.is_empty() {
            return candidate.alignment();
        }
        // The decoder did not find this candidate: a hybrid got it from its Transformer, in whole
        // or in part. So IBM Model 1 aligns it.
        let keys = self.source().keys(self.text, grammar);
        let target = words(&candidate.text).map(without_brackets).collect_vec();
        let target = target.iter().map(String::as_str).collect_vec();
        let links = model1_links(grammar.lexical_tables(), &keys.forms(), &target);
        links.into_iter().map(|(source, target)| (keys.token_index(source), target)).collect()
    }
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

/// Undoes [`marked`], and returns any other token as it is.
fn without_brackets(token: &str) -> String {
    let word = unmarked(token);
    let inner = word.strip_prefix('⟦').and_then(|rest| rest.strip_suffix('⟧'));
    token.replacen(word, inner.unwrap_or(word), 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_brackets_of_an_unknown_word_come_off_again() {
        for token in ["Zorro", "￭Zorro", "⟦", "⟦a⟧"] {
            assert_eq!(without_brackets(&marked(token)), token);
        }
        assert_eq!(without_brackets("⟦"), "⟦");
    }
}
