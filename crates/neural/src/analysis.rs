//! The paper's diagnosis of zero-shot translation, on text that is parallel in several languages.

use std::collections::BTreeMap;

use hiero_metrics::BleuStatistics;
use itertools::Itertools;
use serde::Serialize;

use crate::backend::Pair;
use crate::beam::Search;
use crate::model::Model;
use crate::parallel_text::EncodedText;
use crate::shape::MAX_SUBWORDS;
use crate::translator::Translator;
use crate::vocabulary::Language;

/// The sentences whose context vectors are compared, as in the paper's section 5.2.
const COMPARED: usize = 100;

/// How one direction translates.
#[derive(Serialize)]
pub struct Direction {
    /// Its name, such as `de-fr`.
    pub direction: String,
    /// For each language, the percentage of the translations that are in it.
    pub languages: BTreeMap<String, f64>,
    /// The BLEU of all sentences.
    pub bleu: f64,
    /// The BLEU of the sentences that came out in the target language, if any did.
    pub on_target_bleu: Option<f64>,
    /// The BLEU of translating through the hub, unless that is one of the two languages.
    pub pivot_bleu: Option<f64>,
    /// The same, on the sentences that `on_target_bleu` is of.
    pub on_target_pivot_bleu: Option<f64>,
}

/// Translates the text `from` into the language of `to`, directly and through the `hub`.
pub fn diagnose(
    translator: &Translator,
    from: &EncodedText,
    to: &EncodedText,
    hub: Language,
    search: Search,
) -> Direction {
    let Model { manifest, vocabulary } = &*translator.model;
    let direct = translator.best(&from.ids, to.language, search);
    let identifier = vocabulary.language_identifier();
    let identify = |tokens: &String| {
        let likelihoods = identifier.log_likelihoods(vocabulary.encode(tokens));
        let likeliest = likelihoods.into_iter().position_max_by(f64::total_cmp);
        likeliest.filter(|_| !tokens.is_empty()).map(Language)
    };
    let found = direct.iter().map(identify).collect_vec();
    let counts = found.iter().flatten().counts();
    let share = |language| {
        100.0 * *counts.get(&Language(language)).unwrap_or(&0) as f64
            / counts.values().sum::<usize>().max(1) as f64
    };
    let scores = |tokens: &[String]| {
        let statistics = translator.bleu_statistics(tokens, &to.lines);
        let on_target = statistics
            .iter()
            .zip(&found)
            .filter(|(_, language)| **language == Some(to.language))
            .map(|(statistics, _)| *statistics);
        let on_target =
            counts.contains_key(&to.language).then(|| on_target.sum::<BleuStatistics>().score());
        (statistics.iter().copied().sum::<BleuStatistics>().score(), on_target)
    };
    let (bleu, on_target_bleu) = scores(&direct);
    let pivot = (hub != from.language && hub != to.language).then(|| {
        scores(&translator.best(&translator.to_pivot(&from.ids, hub, search), to.language, search))
    });
    Direction {
        direction: manifest.direction(from.language, to.language),
        languages: manifest
            .languages
            .iter()
            .enumerate()
            .map(|(language, name)| (name.clone(), share(language)))
            .collect(),
        bleu,
        on_target_bleu,
        pivot_bleu: pivot.map(|(bleu, _)| bleu),
        on_target_pivot_bleu: pivot.and_then(|(_, on_target_bleu)| on_target_bleu),
    }
}

/// For each target and two other languages, named as in `de,en-fr`: the mean cosine distance between
/// the context vectors drawn from the two sources while the same target is decoded.
pub fn context_distances(translator: &Translator, sides: &[EncodedText]) -> BTreeMap<String, f64> {
    let manifest = &translator.model.manifest;
    let is_usable =
        |&line: &usize| sides.iter().all(|side| (1..=MAX_SUBWORDS).contains(&side.ids[line].len()));
    let lines = (0..sides.first().map_or(0, |side| side.ids.len()))
        .filter(is_usable)
        .take(COMPARED)
        .collect_vec();
    let mut distances = BTreeMap::new();
    for to in sides.iter().filter(|_| !lines.is_empty()) {
        let contexts = |from: &EncodedText| {
            let pairs = lines.iter().map(|&line| Pair {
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

/// The mean over the rows of two matrices of this `width`.
fn mean_cosine_distance(a: &[f32], b: &[f32], width: usize) -> f64 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(&x, &y)| f64::from(x * y)).sum::<f64>();
    let norm = |row| dot(row, row).sqrt().max(1e-8);
    let cosines =
        a.chunks(width).zip(b.chunks(width)).map(|(a, b)| dot(a, b) / (norm(a) * norm(b)));
    1.0 - cosines.sum::<f64>() / (a.len() / width) as f64
}
