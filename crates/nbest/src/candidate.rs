//! One translation of one sentence, with what is known about how it came about.

use std::ops::Range;

/// A translation in an N-best list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Candidate {
    /// The target words, with single spaces between them.
    pub text: String,
    /// The feature values, in the order of the names in the system's [`Weights`](crate::Weights).
    pub features: Vec<f32>,
    /// The features times the weights.
    pub score: f32,
    /// The score that it had before, if a reranker has replaced that.
    pub decoder_score: Option<f32>,
    /// The rules in the order in which their words appear in `text`, which is the pre-order of the
    /// derivation tree. Empty unless it was asked for.
    pub derivation: Vec<DerivationStep>,
}

impl Candidate {
    /// The word alignment as (source, target) positions, read off the derivation.
    pub fn alignment(&self) -> Vec<(usize, usize)> {
        let mut links: Vec<_> =
            self.derivation.iter().flat_map(|step| &step.links).copied().collect();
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
    /// The source span that was taken off the stack.
    pub span: Range<usize>,
    /// The rule's source side, as in grammar text.
    pub source: String,
    /// The rule's target side, as in grammar text.
    pub target: String,
    /// The spans left to later steps, in target order: the rule's gaps, then what glue left over.
    pub children: Vec<Range<usize>>,
    /// The rule's word links as (source, target) positions.
    pub links: Vec<(usize, usize)>,
    /// If the step copies or drops a source word that has no translation, that word's position.
    pub unknown_word: Option<usize>,
}

/// Puts `items` in an `order`, which has each of their places once.
pub fn arrange<T: Default>(items: &mut [T], order: &[usize]) {
    let mut arranged: Vec<T> =
        order.iter().map(|&place| std::mem::take(&mut items[place])).collect();
    items.swap_with_slice(&mut arranged);
}
