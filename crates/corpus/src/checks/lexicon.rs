//! A rough bilingual lexicon, learned from which stems occur together in a sample of pairs.
//!
//! A lexicon would confirm any pair that it had learned from, a wrong one too. So the lines are cut
//! into two folds, and each line is scored with what the other fold taught.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::stems::{STEM_IDS, StemId, Stems, spread};

/// The most pairs that are learned from, in both folds together.
const SAMPLE_PAIRS: usize = 16_000;

/// The folds take turns at this many lines, so that both see every topic.
const FOLD_LINES: usize = 8;

/// The text may have slipped for most of its length, so these offsets of the target are tried too,
/// on a smaller sample. One is learned from if it shows this many times the association of offset 0.
const OTHER_OFFSETS: [isize; 6] = [1, -1, 2, -2, 3, -3];
const TRIAL_PAIRS: usize = 2_000;
const OTHER_OFFSET_MARGIN: f32 = 1.5;

const TRANSLATIONS_PER_STEM: usize = 2;

/// The least association that is unlikely to be chance, in nats.
const MIN_ASSOCIATION: f32 = 6.0;

/// A stem without translations that is in fewer sentences than this may be a name or a number,
/// and has this probability of being copied.
const RARE_SENTENCES: usize = 4;
const COPY_PROBABILITY: f32 = 0.2;

/// What a training text teaches about its two languages.
#[derive(Clone, Debug)]
pub struct Lexicon {
    folds: [Fold; 2],
}

/// What one fold of the lines teaches.
#[derive(Clone, Debug)]
pub(super) struct Fold {
    /// An empty list stands for a common stem with no clear translation.
    translations: FxHashMap<StemId, Vec<Translation>>,
    /// How many target sentences have each stem, and the sum of those counts.
    target_counts: Vec<u32>,
    target_total: usize,
    /// The sum of the associations of all translations.
    association: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Translation {
    pub stem: StemId,
    /// How much more often than by chance the target has it, when the source has the source stem.
    pub probability: f32,
}

struct SentencePair {
    source: Vec<StemId>,
    target: Vec<StemId>,
}

fn fold_of(line: usize) -> usize {
    line / FOLD_LINES % 2
}

impl Lexicon {
    pub(super) fn learn(source: &Stems, target: &Stems) -> Self {
        let learn = |lines: &mut dyn Iterator<Item = usize>, offset: isize| {
            let pair = |line: usize| {
                let other = line.checked_add_signed(offset).filter(|&it| it < target.lines())?;
                Some(SentencePair { source: source.sentence(line), target: target.sentence(other) })
            };
            Fold::learn(&lines.filter_map(pair).collect_vec())
        };
        let trial = |offset| learn(&mut spread(source.lines(), TRIAL_PAIRS), offset).association;
        let (mut offset, mut to_beat) = (0, OTHER_OFFSET_MARGIN * trial(0));
        for other in OTHER_OFFSETS {
            let association = trial(other);
            if association > to_beat {
                (offset, to_beat) = (other, association);
            }
        }
        let sample = spread(source.lines(), SAMPLE_PAIRS);
        let fold = |fold| learn(&mut sample.clone().filter(|&line| fold_of(line) == fold), offset);
        Self { folds: [0, 1].map(fold) }
    }

    /// The fold that did not learn from the source sentence at `line`.
    pub(super) fn for_line(&self, line: usize) -> &Fold {
        &self.folds[1 - fold_of(line)]
    }
}

impl Fold {
    fn learn(pairs: &[SentencePair]) -> Self {
        let mut fold = Self {
            translations: FxHashMap::default(),
            target_counts: vec![0; STEM_IDS],
            target_total: pairs.iter().map(|pair| pair.target.len()).sum(),
            association: 0.0,
        };
        let mut occurrences = FxHashMap::<StemId, Vec<&SentencePair>>::default();
        for pair in pairs {
            pair.source.iter().for_each(|&stem| occurrences.entry(stem).or_default().push(pair));
            pair.target.iter().for_each(|&stem| fold.target_counts[stem as usize] += 1);
        }

        // One source stem is counted at a time, so no table of all pairs of stems is needed.
        let mut joint_counts = vec![0u32; STEM_IDS];
        for (&source, pairs) in occurrences.iter().sorted_unstable_by_key(|&(stem, _)| stem) {
            let targets = || pairs.iter().flat_map(|pair| &pair.target);
            targets().for_each(|&stem| joint_counts[stem as usize] += 1);
            let share_of_text = targets().count() as f32 / fold.target_total.max(1) as f32;
            let mut candidates = Vec::new();
            for &stem in targets() {
                let joint = std::mem::take(&mut joint_counts[stem as usize]) as f32;
                let by_chance = fold.target_counts[stem as usize] as f32 * share_of_text;
                if joint < 2.0 || joint <= by_chance {
                    continue;
                }
                // The log-likelihood ratio of a Poisson count, less the first meeting, which any
                // two stems of one pair have.
                let association = (joint - 1.0) * (joint / by_chance).ln() - (joint - by_chance);
                if association >= MIN_ASSOCIATION {
                    let probability = (joint - by_chance) / (pairs.len() + 1) as f32;
                    candidates.push((association, Translation { stem, probability }));
                }
            }
            candidates.sort_by(|(a, _), (b, _)| b.total_cmp(a));
            candidates.truncate(TRANSLATIONS_PER_STEM);
            if !candidates.is_empty() || pairs.len() >= RARE_SENTENCES {
                let (associations, translations): (Vec<f32>, _) = candidates.into_iter().unzip();
                fold.association += associations.iter().sum::<f32>();
                fold.translations.insert(source, translations);
            }
        }
        fold
    }

    /// The likely translations of a source stem.
    pub fn translations(&self, stem: StemId) -> impl Iterator<Item = Translation> {
        let learned = self.translations.get(&stem);
        let copy = learned.is_none().then_some(Translation { stem, probability: COPY_PROBABILITY });
        learned.into_iter().flatten().copied().chain(copy)
    }

    /// The share of the target's stems that are this one. It is smoothed so as to be small but not
    /// zero for an unseen stem, however small the sample.
    pub fn target_frequency(&self, stem: StemId) -> f32 {
        (self.target_counts[stem as usize] + 1) as f32 / (self.target_total + 1000) as f32
    }
}
