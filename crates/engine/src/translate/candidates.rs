//! One line's candidates as any kind of model gives them, and the way from there to a [`Translation`].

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

/// A pivot's first translation, which is the source of its second.
pub(crate) struct PivotLine {
    pub source: SourceLine,
    /// The first leg's best candidate, whose words those are.
    pub candidate: Candidate,
}

/// The tokenized translations of one line, with their features.
pub struct Candidates<'a> {
    /// The user's tokens.
    pub input: &'a SourceLine,
    /// The names of each candidate's feature values.
    pub feature_names: &'a [String],
    /// What makes text of a candidate's tokens.
    pub text: TextProcessing,
    /// At least one, the best first. Each may be put together only when it is taken.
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
        let mut all = Vec::new();
        while let Some(candidate) = self.list.next() {
            all.push(self.alternative(&candidate, &origins));
        }
        let Alternative { text, score, links } = all.remove(0);

        let in_first_leg = self.pivot.iter().flat_map(|pivot| pivot.candidate.unknown_positions());
        let in_last_leg = self.unknown_positions.iter().flat_map(|&it| origins[it].iter().copied());
        let unknown = in_first_leg.chain(in_last_leg).filter(|_| self.grammar.is_some());
        let unknown_words = unknown.sorted().dedup().map(|it| self.input.tokens[it].range.clone());
        Translation {
            text,
            score,
            links,
            unknown_words: unknown_words.collect(),
            alternatives: all,
        }
    }

    /// For each token of [`Self::source`], the tokens of the input that it stands for.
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
        // A hybrid's candidate that the decoder did not find.
        let keys = self.source().keys(self.text, grammar);
        let links = model1_links(
            grammar.lexical_tables(),
            &keys.forms(),
            &words(&candidate.text).collect_vec(),
        );
        links.into_iter().map(|(source, target)| (keys.token_index(source), target)).collect()
    }
}

/// Writes each copied unknown word as `⟦word⟧`. In a candidate that has no derivation, those words
/// are marked which another candidate copied.
pub(crate) fn mark_unknown(candidates: &mut [Candidate]) {
    let mut copied = HashSet::new();
    let (derived, others): (Vec<_>, Vec<_>) =
        candidates.iter_mut().partition(|candidate| !candidate.derivation.is_empty());
    for candidate in derived {
        let mut tokens = words(&candidate.text).map(str::to_owned).collect_vec();
        let steps = candidate.derivation.iter().filter(|step| step.unknown_word.is_some());
        for &(_, position) in steps.flat_map(|step| &step.links) {
            let marked = marked(&tokens[position]);
            copied.insert(std::mem::replace(&mut tokens[position], marked));
        }
        candidate.text = tokens.join(" ");
    }
    for candidate in others {
        let mark = |token: &str| if copied.contains(token) { marked(token) } else { token.into() };
        candidate.text = words(&candidate.text).map(mark).collect_vec().join(" ");
    }
}

/// The tokenizer's spacing marks stay on the outside.
fn marked(token: &str) -> String {
    let word = unmarked(token);
    token.replacen(word, &format!("⟦{word}⟧"), 1)
}
