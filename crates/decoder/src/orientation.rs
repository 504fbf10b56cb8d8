//! The orientation features: three yes-or-no events, each with a smoothed log probability.
//!
//! Spans are runs of untranslated words, so a rule's place in its span shows which of its
//! neighbours are left, and the features need no state.

use hiero_grammar::{Boundary, Grammar, Orientation, OrientationCounts};
use hiero_text::WordId;

use crate::feature::{Feature, Sink};

/// The weight of the prior, in occurrences.
const RULE_SMOOTHING: f32 = 1.0;
const WORD_SMOOTHING: f32 = 5.0;

/// The outcomes of the events: left is open, right is open, and left is before right if both are.
fn outcomes(orientation: Orientation) -> (usize, usize, Option<usize>) {
    match orientation {
        Orientation::Closed => (0, 0, None),
        Orientation::Left => (1, 0, None),
        Orientation::Right => (0, 1, None),
        Orientation::LeftThenRight => (1, 1, Some(1)),
        Orientation::RightThenLeft => (1, 1, Some(0)),
    }
}

/// For each event, the probabilities of no and yes.
#[derive(Clone, Copy)]
pub(crate) struct Events([[f32; 2]; 3]);

impl Events {
    /// The probabilities over all phrases.
    pub fn prior(grammar: &Grammar) -> Self {
        Self([[0.5; 2]; 3]).updated(grammar.orientation_totals().map(|count| count as f32), 2.0)
    }

    fn updated(
        &self,
        [closed, left, right, left_first, right_first]: [f32; 5],
        strength: f32,
    ) -> Self {
        let both = left_first + right_first;
        let counts = [
            [closed + right, left + both],
            [closed + left, right + both],
            [right_first, left_first],
        ];
        Self(std::array::from_fn(|event| {
            let total = counts[event][0] + counts[event][1] + strength;
            [0, 1]
                .map(|outcome| (counts[event][outcome] + strength * self.0[event][outcome]) / total)
        }))
    }

    fn logs_given(&self, counts: OrientationCounts, strength: f32) -> [[f32; 2]; 3] {
        self.updated(counts.0.map(|count| count as f32), strength).0.map(|event| event.map(f32::ln))
    }
}

/// The log probabilities of the events given one rule.
pub(crate) struct RuleOrientation([[f32; 2]; 3]);

impl RuleOrientation {
    pub fn new(prior: &Events, counts: OrientationCounts) -> Self {
        Self(prior.logs_given(counts, RULE_SMOOTHING))
    }

    #[inline]
    pub fn features(&self, orientation: Orientation, sink: &mut impl Sink) {
        let (left, right, order) = outcomes(orientation);
        sink.count(Feature::RuleLeft, self.0[0][left]);
        sink.count(Feature::RuleRight, self.0[1][right]);
        sink.count(Feature::RuleOrder, order.map_or(0.0, |order| self.0[2][order]));
    }
}

/// The log probabilities of the events given each word of a sentence at each boundary.
#[derive(Default)]
pub(crate) struct WordOrientations(Vec<[[[f32; 2]; 3]; 4]>);

impl WordOrientations {
    pub fn fill(&mut self, grammar: &Grammar, prior: &Events, words: &[Option<WordId>]) {
        let of_word = |word: &Option<WordId>| {
            [Boundary::Before, Boundary::First, Boundary::Last, Boundary::After].map(|boundary| {
                let counts = word.map(|word| grammar.boundary_counts(word, boundary));
                prior.logs_given(counts.unwrap_or_default(), WORD_SMOOTHING)
            })
        };
        // Beyond the sentence's edges there is nothing to predict.
        let edge = [Default::default()];
        self.0.clear();
        self.0.extend(edge.into_iter().chain(words.iter().map(of_word)).chain(edge));
    }

    /// The features of a rule whose words reach from `start` up to `end`.
    #[inline]
    pub fn features(
        &self,
        start: usize,
        end: usize,
        orientation: Orientation,
        sink: &mut impl Sink,
    ) {
        let (left, right, order) = outcomes(orientation);
        let before = &self.0[start][Boundary::Before as usize];
        let first = &self.0[start + 1][Boundary::First as usize];
        let last = &self.0[end][Boundary::Last as usize];
        let after = &self.0[end + 1][Boundary::After as usize];
        sink.count(Feature::PreviousWordLeft, before[0][left]);
        sink.count(Feature::FirstWordLeft, first[0][left]);
        sink.count(Feature::LastWordRight, last[1][right]);
        sink.count(Feature::NextWordRight, after[1][right]);
        if let Some(order) = order {
            sink.count(
                Feature::WordOrder,
                (before[2][order] + first[2][order] + last[2][order] + after[2][order]) / 4.0,
            );
        }
    }
}
