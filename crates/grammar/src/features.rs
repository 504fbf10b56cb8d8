//! The features of a rule that do not depend on the sentence to be translated.
//!
//! - The log relative frequencies p(e|f) and p(f|e).
//! - The log lexical weights in both directions (Koehn et al. 2003).
//! - The insertion and deletion models of Watanabe et al. (2006): the number of target words, and
//!   of source words, that no word on the rule's other side *explains*. A word explains those words
//!   that the corpus links it to at least a tenth as often as to its most frequent translation.
//! - Two measures of rarity: whether the rule was extracted at most once, and the reciprocal of the
//!   number of times that it was.

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use crate::key::{self, RuleKey};
use crate::lexicon::WordPairs;
use crate::per_side::PerSide;
use crate::symbol::Symbol;

/// Each feature's name and untuned weight, in the order of [`RuleFeatures`]. Logs are natural.
const FEATURES: [(&str, f32); 8] = [
    ("TargetGivenSource", 0.5),
    ("SourceGivenTarget", 0.5),
    ("LexTargetGivenSource", 0.12),
    ("LexSourceGivenTarget", 0.25),
    ("Insertion", -0.05),
    ("Deletion", -0.45),
    ("Singleton", -0.4),
    ("InverseCount", -1.2),
];

/// The values of a rule's features, in the order of their names.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RuleFeatures {
    pub target_given_source: f32,
    pub source_given_target: f32,
    pub lex_target_given_source: f32,
    pub lex_source_given_target: f32,
    pub insertion: f32,
    pub deletion: f32,
    pub singleton: f32,
    pub inverse_count: f32,
}

impl RuleFeatures {
    #[inline]
    pub fn values(self) -> [f32; FEATURES.len()] {
        bytemuck::cast(self)
    }

    /// These features, with those of rarity for a rule of so many `mean_occurrences`.
    #[inline]
    pub fn with_rarity(self, mean_occurrences: f32) -> Self {
        let singleton = f32::from(mean_occurrences <= 1.0);
        Self { singleton, inverse_count: 1.0 / mean_occurrences, ..self }
    }
}

/// The features that extraction gives each rule, with the weights that tuning starts from.
pub fn extracted_features() -> impl Iterator<Item = (&'static str, f32)> {
    FEATURES.into_iter()
}

/// The weight that tuning starts from, if extraction has a feature with this `name`.
pub(crate) fn untuned_weight(name: &str) -> Option<f32> {
    extracted_features().find_map(|(feature, weight)| (feature == name).then_some(weight))
}

/// How frequent a rule and its two sides are in the corpus.
pub(crate) struct RuleStatistics {
    /// The rule's relative frequency among the rules of its source side, and among those of its
    /// target side.
    pub relative_frequencies: PerSide<f64>,
    /// The number of times that the rule was extracted, averaged over the corpus's word alignments,
    /// of which there may be several.
    pub mean_occurrences: f32,
}

pub(crate) fn rule_features(
    key: &RuleKey,
    statistics: &RuleStatistics,
    lexicon: &impl WordPairs,
) -> RuleFeatures {
    let &RuleStatistics { relative_frequencies, mean_occurrences } = statistics;
    let lexical = lexical_scores(key, lexicon);
    let features = RuleFeatures {
        target_given_source: (relative_frequencies.source as f32).ln(),
        source_given_target: (relative_frequencies.target as f32).ln(),
        lex_target_given_source: lexical.target.log_weight(),
        lex_source_given_target: lexical.source.log_weight(),
        insertion: lexical.target.unexplained_words,
        deletion: lexical.source.unexplained_words,
        ..RuleFeatures::zeroed()
    };
    features.with_rarity(mean_occurrences)
}

/// Scores the words of each side given the other side. One look-up of each pair of words serves
/// both directions.
fn lexical_scores(key: &RuleKey, lexicon: &impl WordPairs) -> PerSide<SideScore> {
    let target_words: SmallVec<[_; key::MAX_SYMBOLS]> = key::words(key.target_words).collect();
    let mut target_scores = [WordScore::default(); key::MAX_SYMBOLS];
    let mut sides = PerSide::<SideScore>::default();
    for (source_position, symbol) in key::symbols(key.source).enumerate() {
        let Symbol::Word(source) = symbol else { continue };
        let mut source_score = WordScore::default();
        for (target_position, &target) in target_words.iter().enumerate() {
            let pair = lexicon.pair(source, target);
            let is_linked = key.links.contains(&key::pack_link(source_position, target_position));
            let target_score = &mut target_scores[target_position];
            target_score.add(is_linked, pair.target_given_source, pair.source_explains_target);
            source_score.add(is_linked, pair.source_given_target, pair.target_explains_source);
        }
        sides.source.add(source_score, || lexicon.source_given_empty(source));
    }
    for (&target, target_score) in target_words.iter().zip(target_scores) {
        sides.target.add(target_score, || lexicon.target_given_empty(target));
    }
    sides
}

/// The score of one word, accumulated over the words of the rule's other side.
#[derive(Clone, Copy, Default)]
struct WordScore {
    /// The sum of t(this word | other word) over this word's links.
    probability_sum: f32,
    link_count: f32,
    /// Whether any word of the other side explains this word, linked to it or not.
    is_explained: bool,
}

impl WordScore {
    fn add(&mut self, is_linked: bool, probability: f32, is_explained: bool) {
        self.probability_sum += f32::from(is_linked) * probability;
        self.link_count += f32::from(is_linked);
        self.is_explained |= is_explained;
    }
}

/// The score of one side, accumulated over its words.
#[derive(Clone, Copy)]
struct SideScore {
    /// The product over the words of their mean probability given the words linked to them.
    lexical_weight: f64,
    unexplained_words: f32,
}

impl Default for SideScore {
    fn default() -> Self {
        Self { lexical_weight: 1.0, unexplained_words: 0.0 }
    }
}

impl SideScore {
    /// `given_empty` returns t(word | the empty word), which is used if the word has no link.
    fn add(&mut self, word: WordScore, given_empty: impl FnOnce() -> f32) {
        let probability = if word.link_count > 0.0 {
            word.probability_sum / word.link_count
        } else {
            given_empty()
        };
        self.lexical_weight *= f64::from(probability);
        self.unexplained_words += f32::from(!word.is_explained);
    }

    fn log_weight(self) -> f32 {
        self.lexical_weight.ln() as f32
    }
}
