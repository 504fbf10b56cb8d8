//! Scores how much a source line and a target line look like translations of each other.
//!
//! The score is a log-likelihood ratio against two unrelated lines, from their lengths (after Gale
//! and Church 1993) and from their words (after IBM Model 1). Only differences between the scores
//! of one source line are meaningful. Words are compared as [*stems*](super::stems): lowercased,
//! and cut to their first few letters.

use std::ops::Range;

use itertools::Itertools;

use super::lexicon::Lexicon;
use super::sampling::evenly_spaced;
use super::stems::{STEM_ID_COUNT, StemId, StemmedCorpus};

/// How many lines the model of lengths is fitted to.
const LENGTH_SAMPLE: usize = 2_000;
/// The files may be misaligned, so source line N is compared with target line N + k for each of
/// these offsets k. The offset with the least mean difference stands for translations, and the
/// median one for unrelated lines.
const LENGTH_OFFSETS: Range<isize> = -4..5;

/// The mean length difference of translations is capped at this share of that of unrelated lines.
/// The cap matters if none of `LENGTH_OFFSETS` is right, as when the target is shifted by many
/// lines.
const MAX_PAIRED_DEVIATION: f32 = 0.6;

/// The greatest weight of the lexicon in its mixture with the target's unigram distribution.
const MAX_LEXICON_WEIGHT: f32 = 0.5;

/// The words of a sentence are not independent, so their evidence is discounted.
const WORD_WEIGHT: f32 = 0.6;

/// Models the difference between the square roots of two lengths, whose variance hardly depends on
/// the length. It has a narrow Laplace distribution for translations, and a wide one for unrelated
/// lines.
struct LengthModel {
    /// Target characters for each source character.
    ratio: f32,
    /// The score that is lost for each unit of difference.
    slope: f32,
}

impl LengthModel {
    fn fit(source: &StemmedCorpus, target: &StemmedCorpus) -> Self {
        let sample = evenly_spaced(source.line_count().min(target.line_count()), LENGTH_SAMPLE);
        let total =
            |side: &StemmedCorpus| sample.clone().map(|line| side.length(line)).sum::<usize>();
        let ratio = (total(target) + 1) as f32 / (total(source) + 1) as f32;
        let mean_difference = |offset: isize| {
            let differences = sample.clone().map(|line| {
                let other =
                    (line as isize + offset).rem_euclid(target.line_count() as isize) as usize;
                let expected = (ratio * source.length(line) as f32).sqrt();
                (expected - (target.length(other) as f32).sqrt()).abs()
            });
            // The constant keeps the slope finite where all lines have one length.
            0.05 + differences.sum::<f32>() / sample.clone().count().max(1) as f32
        };
        let means = LENGTH_OFFSETS.map(mean_difference).sorted_by(f32::total_cmp).collect_vec();
        let unrelated = means[means.len() / 2];
        let paired = means[0].min(MAX_PAIRED_DEVIATION * unrelated);
        Self { ratio, slope: 1.0 / paired - 1.0 / unrelated }
    }
}

/// A target line in the form that is scored.
pub(super) struct TargetLine {
    stems: Vec<StemId>,
    /// The square root of the number of characters.
    root_length: f32,
}

impl TargetLine {
    pub fn new(target: &StemmedCorpus, line: usize) -> Self {
        Self { stems: target.sentence(line), root_length: (target.length(line) as f32).sqrt() }
    }
}

pub(super) struct PairScorer<'a> {
    source: &'a StemmedCorpus<'a>,
    lexicon: &'a Lexicon,
    lengths: LengthModel,
    /// What each target stem adds to the score, indexed by [`StemId`]. It is all zeros between
    /// calls.
    gains: Vec<f32>,
}

impl<'a> PairScorer<'a> {
    pub fn new(
        source: &'a StemmedCorpus<'a>,
        target: &StemmedCorpus,
        lexicon: &'a Lexicon,
    ) -> Self {
        let lengths = LengthModel::fit(source, target);
        Self { source, lexicon, lengths, gains: vec![0.0; STEM_ID_COUNT] }
    }

    /// The score of the source sentence at `line` with each of `targets`.
    pub fn scores<'t>(
        &mut self,
        line: usize,
        targets: impl IntoIterator<Item = &'t TargetLine>,
    ) -> Vec<f32> {
        let (fold, stems) = (self.lexicon.for_line(line), self.source.sentence(line));
        let mut translations = stems.iter().flat_map(|&stem| fold.translations(stem)).collect_vec();
        translations.sort_unstable_by(|a, b| {
            a.stem.cmp(&b.stem).then(b.probability.total_cmp(&a.probability))
        });
        translations.dedup_by_key(|translation| translation.stem);

        // The model is a mixture: each target stem is either one of these translations, or is drawn
        // from the target's unigram distribution.
        let total: f32 = translations.iter().map(|translation| translation.probability).sum();
        // The lexicon's weight in the mixture is `scale * total`. It is below the maximum if the
        // probabilities sum to less than one for each source stem.
        let scale = MAX_LEXICON_WEIGHT / total.max(stems.len() as f32).max(1.0);
        let unigram_weight = 1.0 - scale * total;
        for translation in &translations {
            let by_chance = unigram_weight * fold.target_frequency(translation.stem);
            self.gains[translation.stem as usize] =
                (scale * translation.probability / by_chance).ln_1p();
        }

        let expected_root = (self.lengths.ratio * self.source.length(line) as f32).sqrt();
        let cost_per_stem = -unigram_weight.ln();
        let score = |target: &TargetLine| {
            let gain: f32 = target.stems.iter().map(|&stem| self.gains[stem as usize]).sum();
            WORD_WEIGHT * (gain - cost_per_stem * target.stems.len() as f32)
                - self.lengths.slope * (expected_root - target.root_length).abs()
        };
        let scores = targets.into_iter().map(score).collect();
        translations.iter().for_each(|translation| self.gains[translation.stem as usize] = 0.0);
        scores
    }
}
