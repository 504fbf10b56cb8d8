//! Scores the words of options after hypotheses, a batch at a time. Hypotheses that differ only in
//! what they have left to translate ask the same of the LMs, so recent answers are kept.

use std::hash::BuildHasher;

use hiero_lm::LanguageModel;
use rustc_hash::FxBuildHasher;

use crate::MAX_LANGUAGE_MODELS;
use crate::options::{LmStates, Options};
use crate::walks::Walks;

/// Few enough answers to stay in the cache.
const REMEMBERED: usize = 1 << 12;

/// An option's words after a hypothesis: the LMs' states, and their log probabilities so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Appended {
    pub states: LmStates,
    pub totals: [f32; MAX_LANGUAGE_MODELS],
}

/// A hypothesis's states, and the number of an option.
type Question = (LmStates, u32);

#[derive(Default)]
pub(crate) struct Appending {
    pub batch: Vec<Appended>,
    /// The places in the batch that the LMs are asked about.
    asked: Vec<(usize, Question)>,
    /// The latest answer for each hash, and the [`Options::generation`] that they are for.
    answers: Vec<Option<(Question, Appended)>>,
    generation: Option<u64>,
    walks: Walks,
}

fn slot(question: &Question) -> usize {
    FxBuildHasher.hash_one(question) as usize % REMEMBERED
}

impl Appending {
    /// Empties the batch.
    pub fn clear(&mut self, options: &Options) {
        self.batch.clear();
        if self.generation.replace(options.generation) != Some(options.generation) {
            self.answers = vec![None; REMEMBERED];
        }
    }

    /// Adds a `question` to the batch.
    #[inline]
    pub fn begin(&mut self, lms: &[LanguageModel], options: &Options, question: Question) {
        if let Some((known, answer)) = self.answers[slot(&question)]
            && known == question
        {
            return self.batch.push(answer);
        }
        let (states, option) = (question.0, &options.options[question.1 as usize]);
        for (number, (lm, state)) in lms.iter().zip(states).enumerate() {
            let words = option.words(number);
            if !words.is_empty() {
                let first = (state, options.words[words.start].word);
                let places = (words.start as u32, words.end as u32 - 1);
                self.walks.begin((number, lm), first, places, self.batch.len());
            }
        }
        self.asked.push((self.batch.len(), question));
        self.batch.push(Appended { states, totals: [0.0; _] });
    }

    /// Scores all that has been begun.
    #[inline]
    pub fn finish(&mut self, lms: &[LanguageModel], Options { words, .. }: &Options) {
        self.walks.finish(lms, |walk, score, state| {
            let (word, appended) = (&words[walk.at as usize], &mut self.batch[walk.owner as usize]);
            let lm = walk.lm as usize;
            appended.totals[lm] += score;
            if state == word.state {
                // The context is forgotten, so the rest scores as it did without any.
                appended.totals[lm] += word.rest;
                appended.states[lm] = words[walk.last as usize].state;
                return None;
            }
            appended.states[lm] = state;
            (walk.at < walk.last).then(|| words[walk.at as usize + 1].word)
        });
        for (place, question) in self.asked.drain(..) {
            self.answers[slot(&question)] = Some((question, self.batch[place]));
        }
    }
}
