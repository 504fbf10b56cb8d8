//! Lexicalized reordering. A rule's orientation says which of its neighbouring source words are
//! still untranslated when it is applied, and which of them comes next.
//!
//! The five orientations are modelled as three yes-or-no events: whether the left neighbour remains
//! untranslated, whether the right one does, and, if both do, whether the left comes first. Each
//! event is conditioned on the rule, and separately on the words at and beside its edges. A span is
//! a run of untranslated words, so a rule's position in its span gives its orientation, and the
//! features need no state.

use hiero_corpus::WordId;
use hiero_grammar::{Boundary, Orientation, OrientationCounts, PerOrientation, RuleSource};

use super::vector::{Feature, FeatureSink};
use crate::span::Span;

/// The weight of the prior, as a number of occurrences, in the estimates for the whole corpus, for
/// one rule and for one word. The corpus's prior is uniform, and its estimate is the prior of the
/// other two.
const CORPUS_SMOOTHING: f32 = 2.0;
const RULE_SMOOTHING: f32 = 1.0;
const WORD_SMOOTHING: f32 = 5.0;

/// The outcomes of the three events in one orientation.
struct Outcomes {
    left_remains: bool,
    right_remains: bool,
    /// `None` unless both remain.
    left_is_first: Option<bool>,
}

impl Outcomes {
    #[inline]
    fn of(orientation: Orientation) -> Self {
        let (left_remains, right_remains, left_is_first) = match orientation {
            Orientation::Closed => (false, false, None),
            Orientation::Left => (true, false, None),
            Orientation::Right => (false, true, None),
            Orientation::LeftThenRight => (true, true, Some(true)),
            Orientation::RightThenLeft => (true, true, Some(false)),
        };
        Self { left_remains, right_remains, left_is_first }
    }
}

/// The probabilities, or their logs, of the two outcomes of an event.
#[derive(Clone, Copy, Default)]
struct Bernoulli {
    no: f32,
    yes: f32,
}

impl Bernoulli {
    #[inline]
    fn of(self, outcome: bool) -> f32 {
        if outcome { self.yes } else { self.no }
    }

    /// The estimate from these counts, with `self` as a prior that weighs `smoothing` occurrences.
    #[inline]
    fn posterior(self, no: f32, yes: f32, smoothing: f32) -> Self {
        let total = no + yes + smoothing;
        Self { no: (no + smoothing * self.no) / total, yes: (yes + smoothing * self.yes) / total }
    }

    #[inline]
    fn ln(self) -> Self {
        Self { no: self.no.ln(), yes: self.yes.ln() }
    }
}

/// The distributions of the three events of [`Outcomes`].
#[derive(Clone, Copy, Default)]
struct Events {
    left_remains: Bernoulli,
    right_remains: Bernoulli,
    left_is_first: Bernoulli,
}

impl Events {
    #[inline]
    fn posterior(&self, counts: PerOrientation<f32>, smoothing: f32) -> Self {
        use Orientation::{Closed, Left, LeftThenRight, Right, RightThenLeft};
        let (closed, left, right) = (counts[Closed], counts[Left], counts[Right]);
        let (left_first, right_first) = (counts[LeftThenRight], counts[RightThenLeft]);
        let both = left_first + right_first;
        Self {
            left_remains: self.left_remains.posterior(closed + right, left + both, smoothing),
            right_remains: self.right_remains.posterior(closed + left, right + both, smoothing),
            left_is_first: self.left_is_first.posterior(right_first, left_first, smoothing),
        }
    }

    #[inline]
    fn log_posterior(&self, OrientationCounts(counts): OrientationCounts, smoothing: f32) -> Self {
        let posterior =
            self.posterior(PerOrientation::from_fn(|it| counts[it as usize] as f32), smoothing);
        Self {
            left_remains: posterior.left_remains.ln(),
            right_remains: posterior.right_remains.ln(),
            left_is_first: posterior.left_is_first.ln(),
        }
    }
}

/// The events' probabilities over all phrases, which smooth those of each rule and word.
#[derive(Clone, Copy, Default)]
pub(crate) struct OrientationModel {
    prior: Events,
}

impl OrientationModel {
    pub fn new(rules: &impl RuleSource) -> Self {
        let even = Bernoulli { no: 0.5, yes: 0.5 };
        let uniform = Events { left_remains: even, right_remains: even, left_is_first: even };
        let totals = rules.orientation_totals().map(|count| count as f32);
        Self { prior: uniform.posterior(totals, CORPUS_SMOOTHING) }
    }

    #[inline]
    pub fn given_rule(&self, counts: OrientationCounts) -> RuleOrientations {
        RuleOrientations { logs: self.prior.log_posterior(counts, RULE_SMOOTHING) }
    }
}

/// The events' log probabilities given one rule.
pub(crate) struct RuleOrientations {
    logs: Events,
}

impl RuleOrientations {
    #[inline]
    pub fn add_features(&self, orientation: Orientation, sink: &mut impl FeatureSink) {
        let (Outcomes { left_remains, right_remains, left_is_first }, logs) =
            (Outcomes::of(orientation), &self.logs);
        sink.add(Feature::RuleLeft, logs.left_remains.of(left_remains));
        sink.add(Feature::RuleRight, logs.right_remains.of(right_remains));
        sink.add(Feature::RuleOrder, left_is_first.map_or(0.0, |it| logs.left_is_first.of(it)));
    }
}

/// The events' log probabilities given one source word, for each position that it may have at the
/// edge of a rule.
#[derive(Clone, Copy, Default)]
struct WordEvents {
    before: Events,
    first: Events,
    last: Events,
    after: Events,
}

/// The [`WordEvents`] of a sentence.
#[derive(Default)]
pub(crate) struct WordOrientations {
    /// Word `i` is at `i + 1`. The entries at both ends are for the sentence's edges, and are all
    /// 0.
    padded: Vec<WordEvents>,
}

impl WordOrientations {
    pub fn fill(
        &mut self,
        rules: &impl RuleSource,
        model: &OrientationModel,
        words: &[Option<WordId>],
    ) {
        let events = |word: &Option<WordId>| {
            let at = |boundary| {
                let counts = word.map(|word| rules.boundary_counts(word, boundary));
                model.prior.log_posterior(counts.unwrap_or_default(), WORD_SMOOTHING)
            };
            WordEvents {
                before: at(Boundary::Before),
                first: at(Boundary::First),
                last: at(Boundary::Last),
                after: at(Boundary::After),
            }
        };
        let edge = [WordEvents::default()];
        self.padded.clear();
        self.padded.extend(edge.into_iter().chain(words.iter().map(events)).chain(edge));
    }

    /// Adds the features of a rule whose first and last words are those of `extent`.
    #[inline]
    pub fn add_features(
        &self,
        extent: Span,
        orientation: Orientation,
        sink: &mut impl FeatureSink,
    ) {
        let Outcomes { left_remains, right_remains, left_is_first } = Outcomes::of(orientation);
        let (start, end) = (usize::from(extent.start), usize::from(extent.end));
        let (before, first) = (&self.padded[start].before, &self.padded[start + 1].first);
        let (last, after) = (&self.padded[end].last, &self.padded[end + 1].after);
        sink.add(Feature::PreviousWordLeft, before.left_remains.of(left_remains));
        sink.add(Feature::FirstWordLeft, first.left_remains.of(left_remains));
        sink.add(Feature::LastWordRight, last.right_remains.of(right_remains));
        sink.add(Feature::NextWordRight, after.right_remains.of(right_remains));
        if let Some(outcome) = left_is_first {
            let log = |events: &Events| events.left_is_first.of(outcome);
            sink.add(Feature::WordOrder, (log(before) + log(first) + log(last) + log(after)) / 4.0);
        }
    }
}
