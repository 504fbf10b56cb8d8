//! The training pairs, their sampling and their batching.
//!
//! The sequence of batches depends only on the data and the seed, so a resumed run can skip ahead
//! and get the batches that an uninterrupted run would have had.

use std::rc::Rc;

use hiero_io::{Error, Result};
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::backend::SentencePair;
use crate::batching::batch_ranges;
use crate::beam::{BeamSearch, Hypothesis};
use crate::learner::Example;
use crate::shape::MAX_SUBWORDS;
use crate::translator::Translator;
use crate::vocabulary::{Language, SubwordId};

/// One side of a corpus. The corpus's two directions share it.
#[derive(Clone)]
pub struct Sentences {
    pub language: Language,
    pub ids: Rc<[Vec<SubwordId>]>,
}

/// A parallel corpus in one translation direction. No sentence is empty or over [`MAX_SUBWORDS`].
pub struct DirectedCorpus {
    pub source: Sentences,
    pub target: Sentences,
}

impl DirectedCorpus {
    /// Builds a corpus of the pairs that satisfy [`has_trainable_lengths`].
    pub fn of_trainable_pairs(
        (from, sources): (Language, Vec<Vec<SubwordId>>),
        (to, targets): (Language, Vec<Vec<SubwordId>>),
    ) -> Self {
        let (sources, targets): (Vec<_>, Vec<_>) = sources
            .into_iter()
            .zip(targets)
            .filter(|(source, target)| has_trainable_lengths(source, target))
            .unzip();
        Self {
            source: Sentences { language: from, ids: sources.into() },
            target: Sentences { language: to, ids: targets.into() },
        }
    }

    pub fn reversed(&self) -> Self {
        Self { source: self.target.clone(), target: self.source.clone() }
    }

    pub fn pair_count(&self) -> usize {
        self.source.ids.len()
    }

    fn example(&self, line: usize) -> Example<'_> {
        let pair = SentencePair {
            source: &self.source.ids[line],
            target: &self.target.ids[line],
            tag: self.target.language.tag(),
        };
        Example { pair, source_tag: self.source.language.tag() }
    }
}

/// Whether a pair can be trained on: neither side is empty or too long.
pub fn has_trainable_lengths(source: &[SubwordId], target: &[SubwordId]) -> bool {
    [source, target].iter().all(|ids| (1..=MAX_SUBWORDS).contains(&ids.len()))
}

/// Makes the synthetic data of the zero-resource baseline in Arivazhagan et al. (2019).
///
/// The `hub` is the language that all others are paired with. Its side of each corpus is translated
/// into each language that the corpus lacks, and the result is paired with the corpus's other side.
/// So with English as the hub, an English-French corpus yields pairs of synthetic German and real
/// French.
pub fn synthesize(
    corpora: &[DirectedCorpus],
    hub: Language,
    translator: &Translator,
) -> Result<Vec<DirectedCorpus>> {
    let others = corpora
        .iter()
        .flat_map(|corpus| [corpus.source.language, corpus.target.language])
        .unique()
        .filter(|&language| language != hub)
        .collect_vec();
    let translate = |sources: &[Vec<SubwordId>], to| {
        let lists = translator.hypotheses(
            &sources.iter().map(Vec::as_slice).collect_vec(),
            to,
            BeamSearch::GREEDY,
        );
        // A hypothesis may split a word otherwise than the vocabulary does.
        let vocabulary = &translator.model.vocabulary;
        let best = |list: Vec<Hypothesis>| {
            list.first().map(|best| vocabulary.encode(&vocabulary.decode(&best.ids)))
        };
        lists.into_iter().map(|list| best(list).unwrap_or_default()).collect()
    };
    let mut synthetic = Vec::new();
    for (hub_side, other_side) in corpora
        .iter()
        .flat_map(|DirectedCorpus { source, target }| [(source, target), (target, source)])
        .filter(|(side, _)| side.language == hub)
    {
        for &language in others.iter().filter(|&&language| language != other_side.language) {
            synthetic.push(DirectedCorpus::of_trainable_pairs(
                (language, translate(&hub_side.ids, language)),
                (other_side.language, other_side.ids.to_vec()),
            ));
        }
    }
    synthetic.retain(|direction| direction.pair_count() > 0);
    if synthetic.is_empty() {
        return Err(Error::Invalid(
            "--synthesize needs pairs of the hub with at least two other languages".to_owned(),
        ));
    }
    Ok(synthetic)
}

/// An endless sequence of batches, each of sentences with similar lengths.
///
/// Each of `directions` is a corpus in one direction. An epoch has as many pairs as all of them
/// together. A corpus's share of the epoch is proportional to its size to the power 1 /
/// `temperature`: at a temperature of 2, corpora of 900 and 100 pairs contribute 750 and 250.
pub fn batches(
    directions: &[DirectedCorpus],
    temperature: f64,
    batch_tokens: usize,
    seed: u64,
) -> impl Iterator<Item = Vec<Example<'_>>> {
    let weights = directions
        .iter()
        .map(|direction| (direction.pair_count() as f64).powf(temperature.recip()))
        .collect_vec();
    let scale = directions.iter().map(DirectedCorpus::pair_count).sum::<usize>() as f64
        / weights.iter().sum::<f64>();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    // For each direction, the lines that must still be drawn before any is repeated.
    let mut unseen = vec![Vec::new(); directions.len()];
    let epoch = move || {
        let mut examples = Vec::new();
        for ((direction, weight), unseen) in directions.iter().zip(&weights).zip(&mut unseen) {
            for _ in 0..(weight * scale).round().max(1.0) as usize {
                if unseen.is_empty() {
                    unseen.extend(0..direction.pair_count());
                    unseen.shuffle(&mut random);
                }
                examples.extend(unseen.pop().map(|line| direction.example(line)));
            }
        }
        examples.shuffle(&mut random);
        examples.sort_by_key(|example| (example.pair.target.len(), example.pair.source.len()));
        let mut batches =
            batch_ranges(examples.iter().map(|example| example.pair.batch_tokens()), batch_tokens);
        batches.shuffle(&mut random);
        batches.into_iter().map(move |batch| examples[batch].to_vec())
    };
    std::iter::repeat_with(epoch).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A corpus of `pairs` distinct pairs, with one to seven subwords each.
    fn direction(pairs: usize, to: usize) -> DirectedCorpus {
        let ids = (0..pairs).map(|line| vec![line as SubwordId; 1 + line % 7]).collect_vec();
        DirectedCorpus::of_trainable_pairs((Language(0), ids.clone()), (Language(to), ids))
    }

    #[test]
    fn temperature_balances_the_corpora_and_batches_keep_to_their_budget() {
        let directions = [direction(900, 1), direction(100, 2)];
        for (temperature, draws_from_small) in [(1.0, 100), (2.0, 250)] {
            let mut epoch = Vec::new();
            for batch in batches(&directions, temperature, 64, 1) {
                let longest =
                    batch.iter().map(|example| example.pair.target.len() + 1).max().unwrap();
                assert!(batch.len() * longest <= 64);
                epoch
                    .extend(batch.iter().map(|example| (example.pair.tag, example.pair.source[0])));
                if epoch.len() >= 1000 {
                    break;
                }
            }
            assert_eq!(
                epoch.iter().filter(|&&(tag, _)| tag == Language(2).tag()).count(),
                draws_from_small
            );
            // No pair is repeated until all pairs of its corpus have been drawn.
            assert_eq!(epoch.iter().unique().count(), 1000 - draws_from_small + 100);
        }
    }
}
