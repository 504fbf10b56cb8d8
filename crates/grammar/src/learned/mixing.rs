//! Mixes the stored rules of one source side with those that the learned text gives it.
//!
//! The mixed rules have the same features as the stored ones, so the tuned weights and the reranker
//! serve as they are.
//!
//! - p(e|f) is the learned relative frequency, with the stored one as its prior.
//! - Any rule is penalized for each word that it translates otherwise than the learned text does. So
//!   a corrected word also overrides the longer stored rules that contain it.
//! - A rule that both have takes the better of each other feature.

use hiero_corpus::WordId;
use itertools::Itertools;
use smallvec::SmallVec;

use super::lexicon::{FEW_OCCURRENCES, WordSums, recency_weight};
use super::text::LearnedText;
use crate::features::{RuleFeatures, RuleStatistics, rule_features};
use crate::grammar::Grammar;
use crate::key::{self, RuleKey};
use crate::lexicon::{MIN_EXPLAINING_RATIO, WordPair, WordPairs};
use crate::occurrences::OccurrenceRules;
use crate::orientation::OrientationCounts;
use crate::per_side::PerSide;
use crate::phrase_pairs::{ShortLink, Span};
use crate::rule::{COUNT_UNIT, StoredRule, TargetNormalizedRule};
use crate::rule_list::RuleList;
use crate::symbol::Symbol;
use crate::tally::{CountedRule, Occurrence, Tally};

/// The weight of the latest occurrence, as an integer.
const LATEST_WEIGHT: f64 = 1024.0;
/// The least share of a word's learned translations that counts as a variant of the usual one.
const MIN_VARIANT_SHARE: f32 = 0.01;
/// A side's learned rules are counted from so many of its latest occurrences.
const SAMPLE: u32 = 50;
/// The stored p(e|f) weighs as much as so many learned occurrences.
const STORED_OCCURRENCES: f32 = 10.0;
/// In the features that distrust rare rules, a learned occurrence counts as so many stored ones.
const OCCURRENCE_WORTH: f32 = 1.5;
/// What each learned occurrence of a word weighs against its other translations in stored rules.
const EVIDENCE_OF_OCCURRENCE: f32 = 0.02;
/// What is taken from the log p(e|f) of a rule that overrules a correction. It must outweigh the
/// LMs' dislike of a word that they have never seen.
const OVERRULING_PENALTY: f32 = 40.0;
/// The least lexical probability, for words that nothing has linked.
const MIN_PROBABILITY: f32 = 1e-6;

/// A rule whose features may still change.
struct MixedRule<'a> {
    key: RuleKey<'a>,
    orientations: OrientationCounts,
    features: RuleFeatures,
    /// Its probability given its source side.
    probability: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Mixer<'a> {
    pub stored: &'a Grammar,
    pub learned: &'a LearnedText,
}

impl Mixer<'_> {
    /// Tallies the rules of the latest occurrences of `phrase`, with or without gaps at its edges.
    /// Returns the number of those occurrences.
    pub fn count(&self, phrase: &[WordId], finder: &mut OccurrenceRules, tally: &mut Tally) -> u32 {
        tally.clear();
        let occurrences = self.learned.occurrences(phrase).take(SAMPLE as usize).collect_vec();
        let sampled = occurrences.len() as u32;
        let all =
            if sampled < SAMPLE { sampled } else { self.learned.phrases.source.count(phrase) };
        for ((pair, start), age) in occurrences.into_iter().zip(0..) {
            let (words, links) = (pair.words(), pair.links.iter().map(ShortLink::from));
            finder.pair.load(words.source.len() as u8, words.target.len() as u8, links);
            finder.find_contiguous(
                Span { start, end: start + phrase.len() as u8 },
                self.stored.max_gaps(),
            );
            let weight =
                (LATEST_WEIGHT * recency_weight(all - age) / recency_weight(all)).ceil() as u64;
            tally.add(finder, Occurrence { words, id: age, target_offset: 0, weight });
        }
        sampled
    }

    /// Whether the learned text says anything of a word of the side with these `symbols`.
    pub fn concerns(&self, symbols: &[Symbol]) -> bool {
        symbols
            .iter()
            .filter_map(|it| it.word())
            .any(|word| self.learned.lexicon.source(word).weight > 0.0)
    }

    /// Adds up to `most` rules to `out`, for the side with the key `source`. The `learned` rules
    /// come from so many `sampled` occurrences of its words.
    pub fn mix<'r>(
        &self,
        source: &'r [u8],
        stored: impl Iterator<Item = TargetNormalizedRule<'r>>,
        (learned, sampled): (&[CountedRule<'r>], u32),
        most: usize,
        out: &mut RuleList,
    ) {
        let evidence =
            learned.iter().map(|rule| rule.tally.occurrences).sum::<u32>().min(sampled) as f32;
        let mut stored = stored.peekable();
        let stored_share = if stored.peek().is_some() {
            STORED_OCCURRENCES / (STORED_OCCURRENCES + evidence)
        } else {
            0.0
        };
        let mut rules = stored
            .filter_map(|rule| {
                let features = rule.extracted_features()?;
                Some(MixedRule {
                    key: rule.key(source),
                    orientations: rule.orientations(),
                    features,
                    probability: stored_share * features.target_given_source.exp(),
                })
            })
            .collect_vec();
        for rule in learned {
            let new = self.score(rule, sampled, 1.0 - stored_share);
            let is_same = |known: &&mut MixedRule| {
                known.key.target_words == new.key.target_words
                    && known.key.swapped == new.key.swapped
            };
            match rules.iter_mut().find(is_same) {
                Some(known) => known.merge(new),
                None => rules.push(new),
            }
        }
        let source_words = key::words(source).map(|word| (word, self.learned.lexicon.source(word)));
        let learned_words: SmallVec<[_; 8]> =
            source_words.filter(|(_, sums)| sums.weight > 0.0).collect();
        let ranked = rules.iter().map(|rule| {
            let log_probability = rule.probability.max(f32::MIN_POSITIVE).ln()
                + self.word_penalty(&learned_words, &rule.key);
            (log_probability, rule)
        });
        for (log_probability, rule) in ranked.sorted_by(|(a, _), (b, _)| b.total_cmp(a)).take(most)
        {
            let features =
                RuleFeatures { target_given_source: log_probability, ..rule.features }.values();
            let count = (log_probability.exp() * COUNT_UNIT as f32).ceil() as u64;
            out.push_new(&StoredRule::new(&rule.key, count, rule.orientations, &features));
        }
    }

    /// A learned rule, whose side's learned rules together have this `share` of the probability.
    fn score<'r>(&self, rule: &CountedRule<'r>, sampled: u32, share: f32) -> MixedRule<'r> {
        let CountedRule { key, tally, source_total } = *rule;
        let counts = PerSide { source: key.source, target: key.target_words }
            .map(|words| key::words(words).collect::<SmallVec<[_; 10]>>());
        let source_count = match sampled < SAMPLE {
            true => sampled,
            false => self.learned.phrases.source.count(&counts.source),
        };
        let in_text =
            1.0 + f64::from(tally.occurrences - 1) * f64::from(source_count) / f64::from(sampled);
        let relative_frequencies = PerSide {
            source: tally.count as f64 / source_total as f64,
            target: (in_text / f64::from(self.learned.phrases.target.count(&counts.target).max(1)))
                .min(1.0),
        };
        let mean_occurrences = OCCURRENCE_WORTH * tally.orientations.total() as f32;
        let features =
            rule_features(&key, &RuleStatistics { relative_frequencies, mean_occurrences }, self);
        let probability = share * relative_frequencies.source as f32;
        MixedRule { key, orientations: tally.orientations, features, probability }
    }

    /// The sum, over those source words of a rule that have been learned, of the log of the factor by
    /// which the learned text has lowered the probability of the word's translation.
    fn word_penalty(&self, learned_words: &[(WordId, WordSums)], rule: &RuleKey) -> f32 {
        let targets: SmallVec<[_; key::MAX_SYMBOLS]> = key::words(rule.target_words).collect();
        let of_word = |&(word, sums): &(WordId, WordSums)| {
            let share = |target: WordId| {
                (self.learned.lexicon.link(word, target).weight / sums.weight) as f32
            };
            let learned = targets.iter().copied().map(share).fold(0.0, f32::max).min(1.0);
            // A correction that has become the word's usual translation leaves room for the others
            // that the learned text often has, such as its inflected forms.
            let is_overruled = |correction: WordId| {
                let is_established = sums.occurrences > FEW_OCCURRENCES && share(correction) >= 0.5;
                let is_variant = is_established && learned >= MIN_VARIANT_SHARE;
                !is_variant && !targets.contains(&correction)
            };
            let evidence = EVIDENCE_OF_OCCURRENCE * sums.occurrences as f32;
            ((1.0 + evidence * learned) / (1.0 + evidence)).ln()
                - if sums.correction.is_some_and(is_overruled) { OVERRULING_PENALTY } else { 0.0 }
        };
        learned_words.iter().map(of_word).sum()
    }
}

impl<'r> MixedRule<'r> {
    /// Adds the `learned` form of the same rule.
    fn merge(&mut self, learned: Self) {
        let (own, other) = (self.features, learned.features);
        self.features = RuleFeatures {
            target_given_source: own.target_given_source,
            source_given_target: own.source_given_target.max(other.source_given_target),
            lex_target_given_source: own.lex_target_given_source.max(other.lex_target_given_source),
            lex_source_given_target: own.lex_source_given_target.max(other.lex_source_given_target),
            insertion: own.insertion.min(other.insertion),
            deletion: own.deletion.min(other.deletion),
            singleton: own.singleton.min(other.singleton),
            inverse_count: own.inverse_count.min(other.inverse_count),
        };
        self.orientations.add(&learned.orientations);
        self.probability += learned.probability;
    }
}

/// The learned relative frequencies of links, with the stored ones as a prior of one link.
impl WordPairs for Mixer<'_> {
    fn pair(&self, source: WordId, target: WordId) -> WordPair {
        let lexicon = &self.learned.lexicon;
        let count = lexicon.link(source, target).count as f32;
        let [forward, reverse] =
            self.stored.lexical_tables().row(Some(source)).probabilities(Some(target));
        let mixed = |stored: f32, links: u32| {
            ((count + stored) / (links as f32 + 1.0)).max(MIN_PROBABILITY)
        };
        let target_given_source = mixed(forward, lexicon.source(source).links);
        let source_given_target = mixed(reverse, lexicon.target(target).links);
        // A word's best translation is taken to have half of its links.
        let explains = |probability: f32| probability >= MIN_EXPLAINING_RATIO as f32 / 2.0;
        WordPair {
            target_given_source,
            source_given_target,
            source_explains_target: explains(target_given_source),
            target_explains_source: explains(source_given_target),
        }
    }
}
