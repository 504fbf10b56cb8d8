//! Reads another toolkit's grammar into memory, and stores the rules that the decoder can use.
//!
//! The text has no counts. An imported grammar therefore has no orientation counts, and its lexical
//! tables are estimated from the links of its rules.
//!
//! The *shape features* are `RuleCount`, `GappedRule` and `Swap`, which the decoder computes from a
//! rule's gaps. A grammar that hiero exported lists them among each rule's values too, and they
//! must not count twice. So a feature that equals a shape feature in every rule is dropped if it
//! also has that feature's name. If it has only a number, as for Joshua and Moses, it is kept and
//! starts with the weight 0.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use hiero_corpus::{Vocabulary, WordId};
use hiero_io::scratch::Scratch;
use hiero_io::{Error, LineReader, Result};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::normal_form::{Rejection, check_rule};
use super::parser::{FeatureName, ParsedRule, Parser, Token, gap_numbers};
use super::shape_feature::ShapeFeature;
use super::starting_weights::{ValueRange, is_ranked, starting_weights};
use super::toolkit::Toolkit;
use crate::key::{self, RuleKey};
use crate::lexicon::{Lexicon, LinkCounts};
use crate::orientation::OrientationCounts;
use crate::per_side::PerSide;
use crate::rule::StoredRule;
use crate::table::{EncodedRules, GrammarMetadata, GrammarWriter, KeyOrder};

/// The most features of a grammar. The table is dense, so every rule stores a value for each.
const MAX_FEATURES: usize = 200;

/// Locates one rule in the buffers of an [`Import`].
#[derive(Clone)]
struct RuleEntry {
    key: Range<usize>,
    /// The range ends at the last feature that the rule has. All later features are 0.
    values: Range<usize>,
}

/// The usable rules of a text grammar, held in memory until they are written as a table.
#[derive(Default)]
pub struct Import {
    vocabularies: PerSide<Vocabulary>,
    /// A feature's id here is its index in each rule's values.
    feature_names: Vocabulary,
    links: LinkCounts,
    /// The keys of all rules, concatenated. A key is a rule's sides and links, encoded as bytes.
    keys: Vec<u8>,
    /// The feature values of all rules, concatenated.
    values: Vec<f32>,
    /// Once the text is read, these are sorted by source side.
    rules: Vec<RuleEntry>,
    rejections: BTreeMap<Rejection, u64>,
}

impl Import {
    /// Reads a grammar in the format of `toolkit`. Without one, the format is detected, which fails
    /// for the unnamed values of cdec and Joshua.
    pub fn read(reader: &mut LineReader, toolkit: Option<Toolkit>) -> Result<Self> {
        let (mut import, mut parser) = (Self::default(), Parser::new(toolkit));
        while let Some(line) = reader.next_line()? {
            if !line.trim_ascii().is_empty() {
                let added = parser.parse(line).and_then(|rule| import.add(rule));
                added.map_err(|message| reader.error(message))?;
            }
        }
        if import.rules.is_empty() {
            let reasons = import.left_out().map(|(why, count)| format!("; {count} with {why}"));
            let message = format!("it has no rule that can be used{}", reasons.format(""));
            return Err(Error::file(reader.name(), message));
        }
        import.sort_and_deduplicate();
        Ok(import)
    }

    /// Each reason for which rules were left out, with the number of those rules.
    pub fn left_out(&self) -> impl Iterator<Item = (String, u64)> {
        self.rejections.iter().map(|(rejection, &count)| (rejection.to_string(), count))
    }

    fn add(&mut self, rule: ParsedRule) -> Result<(), String> {
        if let Err(rejection) = check_rule(&rule) {
            *self.rejections.entry(rejection).or_default() += 1;
            return Ok(());
        }
        let (key_start, values_start) = (self.keys.len(), self.values.len());
        self.add_key(&rule);
        for (name, value) in rule.values {
            let index = values_start + self.intern_feature(name)?;
            self.values.resize(self.values.len().max(index + 1), 0.0);
            self.values[index] += value;
        }
        let (key, values) = (key_start..self.keys.len(), values_start..self.values.len());
        self.rules.push(RuleEntry { key, values });
        Ok(())
    }

    /// Appends the key of `rule`, and counts its links for the lexical tables.
    fn add_key(&mut self, rule: &ParsedRule) {
        let source = intern_side(&rule.source, &mut self.vocabularies.source);
        let target = intern_side(&rule.target, &mut self.vocabularies.target);
        for symbol in &source {
            match *symbol {
                Some(word) => self.keys.extend(key::word_bytes(word)),
                None => self.keys.push(key::GAP),
            }
        }
        let gaps = gap_numbers(&rule.target);
        let target_words = target.iter().flatten().copied();
        key::push_target(&mut self.keys, target_words, gaps.len(), !gaps.is_sorted());
        // In a rule without links whose source is one word, that word is linked to each target
        // word.
        let implied = (0..target.len()).filter(|_| rule.links.is_empty() && source.len() == 1);
        for (from, to) in rule.links.iter().copied().chain(implied.map(|to| (0, to))).unique() {
            if let Some(words) = source[from].zip(target[to]) {
                self.keys.push(key::pack_link(from, to));
                *self.links.entry(words).or_default() += 1;
            }
        }
    }

    /// Returns the index of the feature with this `name`.
    fn intern_feature(&mut self, name: FeatureName) -> Result<usize, String> {
        let id = match name {
            FeatureName::Numbered(toolkit, index) => {
                self.feature_names.intern(&toolkit.numbered_name(index))
            }
            FeatureName::Given(name)
                if name.is_empty() || name.contains(['#', '=', '[']) || name.contains("|||") =>
            {
                return Err(format!("\"{name:.20}\" cannot name a feature in a weights file"));
            }
            FeatureName::Given(name) => self.feature_names.intern(name),
        };
        match id.index() {
            MAX_FEATURES.. => Err(format!("more features than the limit of {MAX_FEATURES}")),
            index => Ok(index),
        }
    }

    fn key(&self, rule: &RuleEntry) -> RuleKey<'_> {
        RuleKey::parse(&self.keys[rule.key.clone()])
    }

    fn values(&self, rule: &RuleEntry) -> &[f32] {
        &self.values[rule.values.clone()]
    }

    fn value(&self, rule: &RuleEntry, feature: usize) -> f32 {
        self.values(rule).get(feature).copied().unwrap_or(0.0)
    }

    fn rules_by_source(&self) -> impl Iterator<Item = &[RuleEntry]> + Clone {
        self.rules.chunk_by(|a, b| self.key(a).source == self.key(b).source)
    }

    /// Sorts the rules by source side. The sort is stable, so each side keeps the order of the
    /// file. Of several rules with the same two sides, only the first is kept.
    fn sort_and_deduplicate(&mut self) {
        let mut rules = std::mem::take(&mut self.rules);
        rules.par_sort_by_key(|rule| self.key(rule).source);
        let count_before = rules.len();
        let (mut current_source, mut seen_targets) = (None, FxHashSet::default());
        rules.retain(|rule| {
            let key = self.key(rule);
            if current_source.replace(key.source) != Some(key.source) {
                seen_targets = FxHashSet::default();
            }
            seen_targets.insert((key.target_words, key.swapped))
        });
        if rules.len() < count_before {
            self.rejections.insert(Rejection::Duplicate, (count_before - rules.len()) as u64);
        }
        self.rules = rules;
    }

    /// The range of each feature's values.
    fn value_ranges(&self) -> Vec<ValueRange> {
        let mut ranges =
            vec![ValueRange { min: f32::MAX, max: f32::MIN }; self.feature_names.len()];
        for rule in &self.rules {
            for (feature, range) in ranges.iter_mut().enumerate() {
                let value = self.value(rule, feature);
                *range = ValueRange { min: range.min.min(value), max: range.max.max(value) };
            }
        }
        ranges
    }

    /// Whether `feature` has the same value as `shape` in every rule.
    fn duplicates(&self, feature: usize, shape: ShapeFeature) -> bool {
        self.rules.iter().all(|rule| {
            let key = self.key(rule);
            self.value(rule, feature) == f32::from(shape.fires(key.has_gaps(), key.swapped))
        })
    }

    /// For each feature, the shape feature that it duplicates, if there is any.
    fn duplicated_shape_features(&self) -> Vec<Option<ShapeFeature>> {
        let duplicated =
            |feature| ShapeFeature::ALL.into_iter().find(|&shape| self.duplicates(feature, shape));
        (0..self.feature_names.len()).map(duplicated).collect()
    }

    /// Writes the file that [`Grammar::open`](crate::Grammar::open) reads. Returns its number of
    /// rules.
    pub fn write(mut self, out: &mut dyn Write) -> io::Result<u64> {
        let vocabularies = PerSide {
            source: self.vocabularies.source.to_stored()?,
            target: self.vocabularies.target.to_stored()?,
        };
        let sizes = self.vocabularies.as_ref().map(Vocabulary::len);
        let lexicon = Lexicon::estimate(std::mem::take(&mut self.links), sizes).entries();
        let mut writer = GrammarWriter::new(
            out,
            vocabularies.as_ref(),
            &lexicon,
            &[],
            KeyOrder::Sorted,
            &Scratch::default(),
        )?;

        let names = self.feature_names.iter().map(str::to_owned).collect_vec();
        let weights =
            starting_weights(&names, &self.value_ranges(), &self.duplicated_shape_features());
        let is_kept = |&feature: &usize| {
            let is_same = |shape: ShapeFeature| {
                shape.name() == names[feature] && self.duplicates(feature, shape)
            };
            !ShapeFeature::ALL.into_iter().any(is_same)
        };
        let kept_features = (0..names.len()).filter(is_kept).collect_vec();
        self.write_rules(&kept_features, &weights, &mut writer)?;
        let (feature_names, kept_weights): (Vec<_>, Vec<_>) =
            kept_features.iter().map(|&feature| (names[feature].clone(), weights[feature])).unzip();
        writer.finish(GrammarMetadata {
            feature_names,
            weights: Some(&kept_weights),
            pair_fingerprints: &[],
            word_counts: None,
            origin: None,
        })
    }

    /// The decoder reads only the first rules of a source side, so the best must come first. Unless
    /// the file has ranked its rules, they are ranked by their scores under the starting `weights`.
    fn write_rules(
        &self,
        kept_features: &[usize],
        weights: &[f32],
        writer: &mut GrammarWriter<impl Write>,
    ) -> io::Result<()> {
        let consecutive_rules = self.rules_by_source().flat_map(|rules| rules.array_windows());
        let is_ranked = is_ranked(
            consecutive_rules.map(|[first, next]| [self.values(first), self.values(next)]),
            weights,
        );
        let score = |rule: &RuleEntry| -> f32 {
            self.values(rule).iter().zip(weights).map(|(value, weight)| value * weight).sum()
        };
        for rules in self.rules_by_source() {
            let (mut rules, mut encoded) = (rules.to_vec(), EncodedRules::default());
            if !is_ranked {
                rules.sort_by(|a, b| score(b).total_cmp(&score(a)));
            }
            encoded.begin_side(self.key(&rules[0]).source, rules.len());
            for rule in &rules {
                let values =
                    kept_features.iter().map(|&feature| self.value(rule, feature)).collect_vec();
                let (count, orientations) = (0, OrientationCounts::default());
                encoded.push(&StoredRule::new(&self.key(rule), count, orientations, &values));
            }
            writer.append(&encoded)?;
        }
        Ok(())
    }
}

/// Returns the id of each word of `side`, and `None` for each gap.
fn intern_side(side: &[Token], vocabulary: &mut Vocabulary) -> Vec<Option<WordId>> {
    let id = |token: &Token| match token {
        Token::Word(word) => Some(vocabulary.intern(word)),
        Token::Gap(_) => None,
    };
    side.iter().map(id).collect()
}
