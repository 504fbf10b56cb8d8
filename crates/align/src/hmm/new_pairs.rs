//! Aligns pairs that the model was not trained on.
//!
//! The model's counts stay fixed, so a pair's links do not depend on the other pairs.

use hiero_corpus::{ParallelCorpus, Vocabulary, WordId};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::model::Model;
use super::pair::IdenticalWords;
use super::sampler::ModelLevel;
use super::worker::Worker;
use crate::alignment::Link;
use crate::side::{PerSide, SOURCE, TARGET};

/// The number of sampling rounds over which a new pair's link posteriors are averaged.
const NEW_PAIR_ROUNDS: usize = 12;

/// A model, prepared for the vocabularies of one new corpus.
pub(crate) struct NewPairAligner<'a> {
    model: &'a Model,
    corpus: &'a ParallelCorpus,
    /// Maps each word id of the corpus to the model's id. All unknown words of a side share one id.
    pub model_ids: PerSide<Vec<WordId>>,
    /// Finds the source and target words that are spelled the same, whose links are favoured.
    identical_words: IdenticalWords,
}

impl<'a> NewPairAligner<'a> {
    /// `vocabularies` holds the words that `model` was trained on.
    pub fn new(
        model: &'a Model,
        vocabularies: &PerSide<Vocabulary>,
        corpus: &'a ParallelCorpus,
    ) -> Self {
        let sides = [corpus.source(), corpus.target()];
        let model_ids = [SOURCE, TARGET].map(|side| {
            let unknown = WordId(vocabularies[side].len() as u32);
            let words = sides[side].vocabulary().iter();
            words.map(|word| vocabularies[side].id(word).unwrap_or(unknown)).collect()
        });
        Self { model, corpus, model_ids, identical_words: IdenticalWords::new(corpus) }
    }

    /// Returns the links of `line` in each direction. Neither of its sides may be empty or
    /// overlong.
    pub fn links(&self, worker: &mut Worker, line: usize) -> PerSide<Vec<Link>> {
        let Self { model, corpus, model_ids, identical_words } = self;
        let pair = [corpus.source(), corpus.target()].map(|side| side.sentence(line));
        let words: PerSide<Vec<_>> = [SOURCE, TARGET]
            .map(|side| pair[side].iter().map(|word| model_ids[side][word.index()]).collect());
        let words = words.each_ref().map(Vec::as_slice);
        worker.load(model, ModelLevel::Fertility, words, identical_words.links(pair), None);
        // Every pair gets the same random numbers, so its line number does not affect its links.
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(model.seed);
        worker.burn_in(model, &mut rng);
        worker.decode_posteriors(model, NEW_PAIR_ROUNDS, &mut rng)
    }
}
