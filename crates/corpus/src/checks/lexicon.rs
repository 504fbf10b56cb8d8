//! A rough bilingual lexicon, learned from the co-occurrence of stems in a sample of sentence
//! pairs. A [*stem*](super::stems) is the first few letters of a lowercased word, a punctuation
//! mark, or one East Asian character.
//!
//! A lexicon would confirm any pair that it had been learned from, even a wrong one. So, as in
//! cross-validation, the lines are split into two folds, and each line is scored with the lexicon
//! of the other fold.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::sampling::evenly_spaced;
use super::stems::{STEM_ID_COUNT, StemId, StemmedCorpus};

/// The most pairs that are learned from, in both folds together.
const SAMPLE_PAIRS: usize = 16_000;

/// Lines are assigned to the two folds in alternating runs of this length, so that both see every
/// topic.
const FOLD_LINES: usize = 8;

/// At the *offset* k, source line N is paired with target line N + k. Most of the corpus may be
/// misaligned, so these offsets are tried besides 0, on a sample of `TRIAL_PAIRS`. The lexicon is
/// learned at the best of them if its total association (see `MIN_ASSOCIATION`) is more than
/// `OTHER_OFFSET_MARGIN` times that of offset 0.
const OTHER_OFFSETS: [isize; 6] = [1, -1, 2, -2, 3, -3];
const TRIAL_PAIRS: usize = 2_000;
const OTHER_OFFSET_MARGIN: f32 = 1.5;

const TRANSLATIONS_PER_STEM: usize = 2;

/// The least association, in nats, that is unlikely to be chance. The *association* of two stems is
/// the log-likelihood ratio of their co-occurrence count.
const MIN_ASSOCIATION: f32 = 6.0;

/// A stem without translations that is in fewer sentences than this may be a name or a number,
/// and is copied to the target with `COPY_PROBABILITY`.
const RARE_SENTENCES: usize = 4;
const COPY_PROBABILITY: f32 = 0.2;

/// A rough bilingual lexicon of stems, with which the checks score sentence pairs.
#[derive(Clone, Debug)]
pub struct Lexicon {
    folds: [FoldLexicon; 2],
}

/// The lexicon that was learned from one fold.
#[derive(Clone, Debug)]
pub(super) struct FoldLexicon {
    /// An empty list stands for a common stem with no clear translation.
    translations: FxHashMap<StemId, Vec<Translation>>,
    /// The number of target sentences that have each stem, indexed by [`StemId`].
    target_counts: Vec<u32>,
    /// The sum of `target_counts`.
    target_total: usize,
    /// The sum of the associations of all translations.
    association: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Translation {
    pub stem: StemId,
    /// The probability, in excess of chance, that the target has this stem if the source has the
    /// source stem.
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
    pub(super) fn learn(source: &StemmedCorpus, target: &StemmedCorpus) -> Self {
        let learn = |lines: &mut dyn Iterator<Item = usize>, offset: isize| {
            let pair = |line: usize| {
                let other =
                    line.checked_add_signed(offset).filter(|&other| other < target.line_count())?;
                Some(SentencePair { source: source.sentence(line), target: target.sentence(other) })
            };
            FoldLexicon::learn(&lines.filter_map(pair).collect_vec())
        };
        let trial = |offset| {
            learn(&mut evenly_spaced(source.line_count(), TRIAL_PAIRS), offset).association
        };
        let (mut offset, mut to_beat) = (0, OTHER_OFFSET_MARGIN * trial(0));
        for other in OTHER_OFFSETS {
            let association = trial(other);
            if association > to_beat {
                (offset, to_beat) = (other, association);
            }
        }
        let sample = evenly_spaced(source.line_count(), SAMPLE_PAIRS);
        let fold = |fold| learn(&mut sample.clone().filter(|&line| fold_of(line) == fold), offset);
        Self { folds: [0, 1].map(fold) }
    }

    /// The lexicon of the fold that does not contain the source sentence at `line`.
    pub(super) fn for_line(&self, line: usize) -> &FoldLexicon {
        &self.folds[1 - fold_of(line)]
    }
}

impl FoldLexicon {
    fn learn(pairs: &[SentencePair]) -> Self {
        let mut fold = Self {
            translations: FxHashMap::default(),
            target_counts: vec![0; STEM_ID_COUNT],
            target_total: pairs.iter().map(|pair| pair.target.len()).sum(),
            association: 0.0,
        };
        let mut occurrences = FxHashMap::<StemId, Vec<&SentencePair>>::default();
        for pair in pairs {
            pair.source.iter().for_each(|&stem| occurrences.entry(stem).or_default().push(pair));
            pair.target.iter().for_each(|&stem| fold.target_counts[stem as usize] += 1);
        }

        // One source stem is counted at a time, so no table of all pairs of stems is needed.
        let mut joint_counts = vec![0u32; STEM_ID_COUNT];
        for (&source, pairs_with_source) in
            occurrences.iter().sorted_unstable_by_key(|&(stem, _)| stem)
        {
            let targets = || pairs_with_source.iter().flat_map(|pair| &pair.target);
            targets().for_each(|&stem| joint_counts[stem as usize] += 1);
            let share_of_text = targets().count() as f32 / fold.target_total.max(1) as f32;
            let mut candidates = Vec::new();
            for &stem in targets() {
                // Taking the count resets it for the next source stem, and skips this stem's
                // repeats.
                let joint = std::mem::take(&mut joint_counts[stem as usize]) as f32;
                let by_chance = fold.target_counts[stem as usize] as f32 * share_of_text;
                if joint < 2.0 || joint <= by_chance {
                    continue;
                }
                // This is the log-likelihood ratio of a Poisson count. The first co-occurrence is
                // left out, since any two stems of one sentence pair have it.
                let association = (joint - 1.0) * (joint / by_chance).ln() - (joint - by_chance);
                if association >= MIN_ASSOCIATION {
                    let probability = (joint - by_chance) / (pairs_with_source.len() + 1) as f32;
                    candidates.push((association, Translation { stem, probability }));
                }
            }
            candidates.sort_by(|(a, _), (b, _)| b.total_cmp(a));
            candidates.truncate(TRANSLATIONS_PER_STEM);
            if !candidates.is_empty() || pairs_with_source.len() >= RARE_SENTENCES {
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

    /// The relative frequency of `stem` in the target. Adding 1 to its count and 1000 to the total
    /// makes this small but not zero for an unseen stem, however small the sample.
    pub fn target_frequency(&self, stem: StemId) -> f32 {
        (self.target_counts[stem as usize] + 1) as f32 / (self.target_total + 1000) as f32
    }
}
