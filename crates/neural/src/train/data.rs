//! The training pairs, given or synthetic.

use std::rc::Rc;

use hiero_io::{Error, Result};
use itertools::Itertools;

use crate::backend::SentencePair;
use crate::beam::{BeamSearch, Hypothesis};
use crate::learner::{Example, WordLink};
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
    /// The word links of each pair. It is empty if the corpus is not word-aligned.
    pub links: Vec<Box<[WordLink]>>,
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
            links: Vec::new(),
        }
    }

    pub fn reversed(&self) -> Self {
        let reversed = |links: &[WordLink]| {
            let swapped =
                links.iter().map(WordLink::sides).map(|[source, target]| [target, source]);
            swapped.sorted_by_key(|[source, _]| source.start).map(WordLink::new).collect()
        };
        Self {
            source: self.target.clone(),
            target: self.source.clone(),
            links: self.links.iter().map(|links| reversed(links)).collect(),
        }
    }

    pub fn pair_count(&self) -> usize {
        self.source.ids.len()
    }

    pub fn examples(&self) -> impl Iterator<Item = Example<'_>> {
        (0..self.pair_count()).map(|line| self.example(line))
    }

    pub fn example(&self, line: usize) -> Example<'_> {
        let pair = SentencePair {
            source: &self.source.ids[line],
            target: &self.target.ids[line],
            tag: self.target.language.tag(),
        };
        let links = self.links.get(line).map_or(&[][..], |links| links);
        Example { pair, source_tag: self.source.language.tag(), links }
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
        .flat_map(|DirectedCorpus { source, target, .. }| [(source, target), (target, source)])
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
