//! The features that belong to a rule, computed from the merged counts.

use hiero_io::Result;
use itertools::{Itertools, izip};
use smallvec::SmallVec;

use crate::key::{self, Fields};
use crate::lexicon::Lexicon;
use crate::rule::RuleFields;
use crate::runs::{Record, Run, records};
use crate::totals::TargetTotals;
use crate::writer::Blocks;
use crate::{ExtractSettings, Symbol};

/// Each feature's name and untuned weight, in the order of [`Scorer::features`]. Logs are natural.
pub(crate) const FEATURES: [(&str, f32); 8] = [
    ("TargetGivenSource", 0.5),
    ("SourceGivenTarget", 0.5),
    ("LexTargetGivenSource", 0.12),
    ("LexSourceGivenTarget", 0.25),
    ("Insertion", -0.05),
    ("Deletion", -0.45),
    ("Singleton", -0.4),
    ("InverseCount", -1.2),
];

/// The features that extraction gives each rule, with the weights that tuning starts from.
pub fn extracted_features() -> impl Iterator<Item = (&'static str, f32)> {
    FEATURES.into_iter()
}

pub(crate) struct Scorer {
    pub lexicon: Lexicon,
    pub targets: TargetTotals,
    /// The number of alignments pooled.
    pub alignments: usize,
    pub settings: ExtractSettings,
}

impl Scorer {
    /// The rules that are kept of the `part` with this `number`, as the store has them.
    pub fn score(&self, number: usize, part: &Run) -> Result<Blocks> {
        let bytes = part.read()?;
        let records = records(&bytes).map(|record| (Fields::of(record.key), record)).collect_vec();
        let sides = records.iter().map(|rule| rule.0.target_side);
        let mut target_totals = self.targets.of(number, sides)?.into_iter();
        let mut rules = Vec::new();
        for same_source in records.chunk_by(|a, b| a.0.source == b.0.source) {
            let source_total = same_source.iter().map(|rule| rule.1.count).sum();
            let start = rules.len();
            rules.extend(
                izip!(same_source, &mut target_totals)
                    .filter(|((fields, record), _)| self.settings.keeps(fields, record))
                    .map(|((fields, record), total)| (fields, record, [source_total, total])),
            );
            rules[start..].sort_by_key(|rule| std::cmp::Reverse(rule.1.count));
        }
        let mut blocks = Blocks::default();
        for same_source in rules.chunk_by(|a, b| a.0.source == b.0.source) {
            blocks.begin(same_source[0].0.source, same_source.len());
            for &(fields, record, totals) in same_source {
                blocks.push(&RuleFields {
                    swapped: fields.swapped,
                    target: fields.target_words(),
                    links: fields.links,
                    count: record.count,
                    orientations: record.orientations,
                    features: bytemuck::cast_slice(&self.features(fields, record, totals)),
                });
            }
        }
        Ok(blocks)
    }

    fn features(
        &self,
        fields: &Fields,
        record: &Record,
        [source_total, target_total]: [u64; 2],
    ) -> [f32; FEATURES.len()] {
        let log_share = |total: u64| ((record.count as f64 / total as f64) as f32).ln();
        let [target, source] = self.lexical(fields);
        let occurrences = record.orientations.total() as f32 / self.alignments as f32;
        [
            log_share(source_total),
            log_share(target_total),
            target.log_weight,
            source.log_weight,
            target.unexplained,
            source.unexplained,
            f32::from(occurrences <= 1.0),
            1.0 / occurrences,
        ]
    }

    /// The lexical features of the target words, and of the source words.
    fn lexical(&self, fields: &Fields) -> [Lexical; 2] {
        let target: SmallVec<[_; 16]> = key::words(fields.target_words()).collect();
        let mut of_target = [Evidence::default(); key::MAX_SYMBOLS];
        let mut sides = [Product::default(); 2];
        for (f, symbol) in key::symbols(fields.source).enumerate() {
            let Symbol::Word(source) = symbol else { continue };
            let mut of_source = Evidence::default();
            for (e, &word) in target.iter().enumerate() {
                let pair = self.lexicon.pair(source, word);
                let linked = fields.links.contains(&key::pack_link(f, e));
                of_target[e].add(linked, pair.probability[0], pair.explained[0]);
                of_source.add(linked, pair.probability[1], pair.explained[1]);
            }
            sides[1].add(of_source, || self.lexicon.unaligned_source(source));
        }
        for (&word, evidence) in target.iter().zip(of_target) {
            sides[0].add(evidence, || self.lexicon.unaligned_target(word));
        }
        sides.map(|side| Lexical {
            log_weight: side.weight.ln() as f32,
            unexplained: side.unexplained,
        })
    }
}

struct Lexical {
    log_weight: f32,
    unexplained: f32,
}

/// What the other side of a rule says for one word.
#[derive(Clone, Copy, Default)]
struct Evidence {
    sum: f32,
    links: f32,
    explained: bool,
}

impl Evidence {
    fn add(&mut self, linked: bool, probability: f32, explained: bool) {
        self.sum += f32::from(linked) * probability;
        self.links += f32::from(linked);
        self.explained |= explained;
    }
}

/// The lexical weight of one side, and its words that nothing explains.
#[derive(Clone, Copy)]
struct Product {
    weight: f64,
    unexplained: f32,
}

impl Default for Product {
    fn default() -> Self {
        Self { weight: 1.0, unexplained: 0.0 }
    }
}

impl Product {
    fn add(&mut self, word: Evidence, unaligned: impl FnOnce() -> f32) {
        self.weight *=
            f64::from(if word.links > 0.0 { word.sum / word.links } else { unaligned() });
        self.unexplained += f32::from(!word.explained);
    }
}
