//! One translation of one sentence, with its features and its derivation.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

/// A translation in an N-best list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Candidate {
    /// The target words, with single spaces between them.
    pub text: String,
    /// The feature values, in the order of the names in the system's [`Weights`](crate::Weights).
    pub features: Vec<f32>,
    /// The model score, which is the dot product of features and weights, or else a reranker's
    /// score.
    pub score: f32,
    /// The decoder's model score, if a reranker has replaced it in `score`.
    pub decoder_score: Option<f32>,
    /// The rules in the order in which their words appear in `text`, which is the pre-order of the
    /// derivation tree. Empty unless derivations were requested. The candidates of a list differ in
    /// few steps, and share the others.
    pub derivation: Vec<Arc<DerivationStep>>,
    /// The (source, target) positions of the links that no derivation gives.
    pub links: Vec<(usize, usize)>,
    /// For a line that was translated in parts, the number of target words up to the end of each.
    pub part_ends: Vec<usize>,
}

impl Candidate {
    /// The word alignment as (source, target) positions.
    pub fn alignment(&self) -> Vec<(usize, usize)> {
        let mut links: Vec<_> = self
            .derivation
            .iter()
            .flat_map(|step| &step.links)
            .chain(&self.links)
            .copied()
            .collect();
        links.sort_unstable();
        links.dedup();
        links
    }

    /// The positions of the source words that had no translation, read off the derivation.
    pub fn unknown_positions(&self) -> impl Iterator<Item = usize> {
        self.derivation.iter().filter_map(|step| step.unknown_word)
    }
}

/// One rule applied to one span of the source. Positions are counted from 0 over the sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct DerivationStep {
    /// The uncovered source span that the rule was applied to.
    pub span: Range<usize>,
    /// The rule's source side, as in grammar text.
    pub source: String,
    /// The rule's target side, as in grammar text.
    pub target: String,
    /// The source spans left to later steps, in target order: the rule's gaps (nonterminals), then
    /// any words of `span` that lie outside the rule.
    pub children: Vec<Range<usize>>,
    /// The rule's word links as (source, target) positions.
    pub links: Vec<(usize, usize)>,
    /// If the step copies or drops a source word that has no translation, that word's position.
    pub unknown_word: Option<usize>,
}

impl DerivationStep {
    /// Adds `source` to its source positions, and `target` to its target positions.
    pub fn shift(&mut self, source: usize, target: usize) {
        for span in self.children.iter_mut().chain([&mut self.span]) {
            *span = span.start + source..span.end + source;
        }
        self.links.iter_mut().for_each(|link| *link = (link.0 + source, link.1 + target));
        self.unknown_word.iter_mut().for_each(|position| *position += source);
    }
}

/// The links from a source to a target, given those from the source to a pivot language and those
/// from there to the target.
pub fn compose_links(first: &[(usize, usize)], second: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let targets = second.iter().copied().into_group_map();
    let through = |&(source, pivot): &(usize, usize)| {
        targets.get(&pivot).into_iter().flatten().map(move |&target| (source, target))
    };
    first.iter().flat_map(through).sorted_unstable().dedup().collect()
}
