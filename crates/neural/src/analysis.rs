//! The analysis of zero-shot translation in Arivazhagan et al. (2019), on a multi-way parallel
//! text.
//!
//! It measures how often the output is in the wrong language, how direct translation compares with
//! pivoting, and how much the decoder's context vectors depend on the source language. A *context
//! vector* is the output of the last decoder layer's attention over the source, at one target
//! position. The *hub* is the language that all others are paired with in training.

use std::collections::BTreeMap;

use hiero_metrics::BleuStatistics;
use itertools::Itertools;
use serde::Serialize;

use crate::backend::SentencePair;
use crate::beam::BeamSearch;
use crate::model::Model;
use crate::parallel_text::EncodedText;
use crate::shape::MAX_SUBWORDS;
use crate::text::direction::Direction;
use crate::translator::{NeuralList, NeuralRequest, Translator};
use crate::vocabulary::Language;

/// The number of sentences whose context vectors are compared, as in the paper's section 5.2.
const COMPARED_SENTENCES: usize = 100;

/// The results for one translation direction. A translation is *on target* if it is in the language
/// that was requested.
#[derive(Serialize)]
pub struct DirectionAnalysis {
    /// Its name, such as `de-fr`.
    pub direction: String,
    /// For each language, the percentage of the nonempty translations that are in it.
    pub languages: BTreeMap<String, f64>,
    /// The BLEU of all sentences.
    pub bleu: f64,
    /// The BLEU of the on-target translations, if there are any.
    pub on_target_bleu: Option<f64>,
    /// The BLEU of pivoting through the hub. It is `None` if the hub is the source or the target.
    pub pivot_bleu: Option<f64>,
    /// The BLEU of pivoting, on the sentences whose direct translation is on target.
    pub on_target_pivot_bleu: Option<f64>,
}

/// Translates the text `from` into the language of `to`, both directly and by pivoting through
/// `hub`, and scores the results against `to`.
pub fn analyze_direction(
    translator: &Translator,
    from: &EncodedText,
    to: &EncodedText,
    hub: Language,
    search: BeamSearch,
) -> DirectionAnalysis {
    let Model { manifest, vocabulary } = &*translator.model;
    let (lines, request) = (from.sources.iter().collect_vec(), NeuralRequest::best(search));
    let into = |language| Direction::new(&translator.model, Some(from.language), language);
    let direction = into(to.language);
    let direct = translator.translate(&lines, &direction, request);
    let identifier = vocabulary.language_identifier();
    let identify = |list: &NeuralList| {
        let tokens = &list.candidates[0].text;
        let likelihoods = identifier.log_likelihoods(vocabulary.encode(tokens));
        let likeliest = likelihoods.into_iter().position_max_by(f64::total_cmp);
        likeliest.filter(|_| !tokens.is_empty()).map(Language)
    };
    let output_languages = direct.iter().map(identify).collect_vec();
    let counts = output_languages.iter().flatten().counts();
    let percentage = |language| {
        100.0 * *counts.get(&Language(language)).unwrap_or(&0) as f64
            / counts.values().sum::<usize>().max(1) as f64
    };
    let scores = |lists: &[NeuralList]| {
        let statistics = translator.bleu_statistics(&lines, lists, &direction, &to.lines);
        let on_target = statistics
            .iter()
            .zip(&output_languages)
            .filter(|(_, language)| **language == Some(to.language))
            .map(|(statistics, _)| *statistics);
        let on_target =
            counts.contains_key(&to.language).then(|| on_target.sum::<BleuStatistics>().score());
        (statistics.iter().copied().sum::<BleuStatistics>().score(), on_target)
    };
    let (bleu, on_target_bleu) = scores(&direct);
    let pivot = (hub != from.language && hub != to.language)
        .then(|| scores(&translator.translate_through(&lines, &into(hub), to.language, request)));
    DirectionAnalysis {
        direction: manifest.direction(from.language, to.language),
        languages: manifest
            .languages
            .iter()
            .enumerate()
            .map(|(language, name)| (name.clone(), percentage(language)))
            .collect(),
        bleu,
        on_target_bleu,
        pivot_bleu: pivot.map(|(bleu, _)| bleu),
        on_target_pivot_bleu: pivot.and_then(|(_, on_target_bleu)| on_target_bleu),
    }
}

/// The mean cosine distance between the context vectors of two source languages, while the same
/// target sentence is force-decoded from each.
///
/// There is an entry for each target language and each two other languages. The key `de,en-fr`
/// compares German and English sources with a French target.
pub fn context_distances(translator: &Translator, sides: &[EncodedText]) -> BTreeMap<String, f64> {
    let manifest = &translator.model.manifest;
    let has_scorable_lengths =
        |&line: &usize| sides.iter().all(|side| (1..=MAX_SUBWORDS).contains(&side.ids[line].len()));
    let lines = (0..sides.first().map_or(0, |side| side.ids.len()))
        .filter(has_scorable_lengths)
        .take(COMPARED_SENTENCES)
        .collect_vec();
    let mut distances = BTreeMap::new();
    for to in sides.iter().filter(|_| !lines.is_empty()) {
        let contexts = |from: &EncodedText| {
            let pairs = lines.iter().map(|&line| SentencePair {
                source: &from.ids[line],
                target: &to.ids[line],
                tag: to.language.tag(),
            });
            (from.language, translator.backend.context_vectors(&pairs.collect_vec()))
        };
        let sources =
            sides.iter().filter(|from| from.language != to.language).map(contexts).collect_vec();
        for ((first, a), (second, b)) in sources.iter().tuple_combinations() {
            let name = format!(
                "{},{}",
                manifest.languages[first.0],
                manifest.direction(*second, to.language)
            );
            distances.insert(name, mean_cosine_distance(a, b, manifest.shape.width as usize));
        }
    }
    distances
}

/// The mean cosine distance between corresponding rows of `a` and `b`, which have `width` columns.
fn mean_cosine_distance(a: &[f32], b: &[f32], width: usize) -> f64 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(&x, &y)| f64::from(x * y)).sum::<f64>();
    // The floor avoids a division by zero.
    let norm = |row| dot(row, row).sqrt().max(1e-8);
    let cosines =
        a.chunks(width).zip(b.chunks(width)).map(|(a, b)| dot(a, b) / (norm(a) * norm(b)));
    1.0 - cosines.sum::<f64>() / (a.len() / width) as f64
}
