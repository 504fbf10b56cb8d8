//! What each candidate of a list would gain in BLEU or chrF over the top-ranked one, as an online
//! learner needs it.

use crate::approximated_bleu::ApproximatedBleu;
use crate::example::Example;

/// Approximated BLEU is computed over a window of the latest so many sentences. Over thousands, it
/// would reflect a change in output length an epoch late, and the length would oscillate.
const WINDOW_SENTENCES: usize = 100;

/// How a candidate's BLEU or chrF is measured for an update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Objective {
    /// As [`ApproximatedBleu`]: within a document of other sentences' 1-best translations.
    #[default]
    Approximated,
    /// At the sentence level: on the candidate alone.
    Sentence,
}

pub(crate) struct Gains {
    objective: Objective,
    /// The 1-best translations of the latest examples. It is a ring buffer, in which example `i`
    /// has the slot `i % WINDOW_SENTENCES`.
    window: ApproximatedBleu,
}

impl Gains {
    /// For a learner that visits `examples` in their order.
    pub fn new(examples: &[&Example], objective: Objective) -> Self {
        let one_best = examples.iter().take(WINDOW_SENTENCES).map(|example| example.statistics[0]);
        Self { objective, window: ApproximatedBleu::new(one_best.collect()) }
    }

    /// The gain of each candidate of `example`, which has this `index`. It also puts the candidate
    /// `top` into the window, as the sentence's 1-best.
    pub fn of(&mut self, index: usize, example: &Example, top: usize) -> Vec<f32> {
        let slot = index % WINDOW_SENTENCES;
        self.window.set_one_best(slot, example.statistics[top]);
        let score = |&statistics| match self.objective {
            Objective::Approximated => self.window.score_with(slot, statistics),
            Objective::Sentence => statistics.sentence_objective(),
        };
        // Document scores differ only in their last digits, which single precision would lose.
        let top_score = score(&example.statistics[top]);
        example.statistics.iter().map(|candidate| (score(candidate) - top_score) as f32).collect()
    }
}

/// The mean, over `count` examples, of the sum of the positive ones among an example's
/// `coefficients`. Dividing by it gives a learning rate the same effect for any objective, number of
/// sentences and length of lists. It is 1 if there is nothing to learn.
pub(crate) fn mean_update(count: usize, mut coefficients: impl FnMut(usize) -> Vec<f32>) -> f32 {
    let size = |index| coefficients(index).iter().map(|it| f64::from(it.max(0.0))).sum::<f64>();
    let mean = ((0..count).map(size).sum::<f64>() / count as f64) as f32;
    if mean > 0.0 { mean } else { 1.0 }
}
