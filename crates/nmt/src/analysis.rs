//! The paper's diagnosis of zero-shot translation, on text that is parallel in several languages.

use std::collections::BTreeMap;

use hiero_metrics::BleuStatistics;
use itertools::Itertools;
use serde::Serialize;
use tch::{Kind, Tensor};

use crate::batch::{MAX_SUBWORDS, Pair};
use crate::model::Model;
use crate::sides::Side;
use crate::translator::Translator;
use crate::vocabulary::Language;

/// The sentences whose context vectors are compared, as in the paper's section 5.2.
const COMPARED: usize = 100;

/// How one direction translates.
#[derive(Serialize)]
pub struct Direction {
    pub direction: String,
    /// For each language, the percentage of the translations that are in it.
    pub languages: BTreeMap<String, f64>,
    pub bleu: f64,
    /// The BLEU of the sentences that came out in the target language, if any did.
    pub on_target_bleu: Option<f64>,
    /// Through the hub, unless that is one of the two.
    pub pivot_bleu: Option<f64>,
    /// The same on those sentences.
    pub on_target_pivot_bleu: Option<f64>,
}

pub fn diagnose(translator: &Translator, from: &Side, to: &Side, hub: Language) -> Direction {
    let Model { manifest, vocabulary, .. } = translator.model;
    let direct = translator.best(&from.ids, to.language);
    let classify = vocabulary.classifier();
    let found = direct.iter().map(|tokens| classify(&vocabulary.encode(tokens))).collect_vec();
    let counts = found.iter().flatten().counts();
    let share = |language| {
        100.0 * *counts.get(&Language(language)).unwrap_or(&0) as f64
            / counts.values().sum::<usize>().max(1) as f64
    };
    let scores = |tokens: &[String]| {
        let statistics = translator.judge(tokens, &to.lines);
        let on_target = statistics
            .iter()
            .zip(&found)
            .filter(|line| *line.1 == Some(to.language))
            .map(|line| *line.0);
        let on_target =
            counts.contains_key(&to.language).then(|| on_target.sum::<BleuStatistics>().score());
        (statistics.iter().copied().sum::<BleuStatistics>().score(), on_target)
    };
    let (bleu, on_target_bleu) = scores(&direct);
    let pivot = (hub != from.language && hub != to.language)
        .then(|| scores(&translator.best(&translator.bridge(&from.ids, hub), to.language)));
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
        pivot_bleu: pivot.map(|pivot| pivot.0),
        on_target_pivot_bleu: pivot.and_then(|pivot| pivot.1),
    }
}

/// For each target and two other languages, named as in `de,en-fr`: the mean cosine distance between
/// the context vectors drawn from the two sources while the same target is decoded.
pub fn context_distances(translator: &Translator, sides: &[Side]) -> BTreeMap<String, f64> {
    let manifest = &translator.model.manifest;
    let is_usable =
        |&line: &usize| sides.iter().all(|side| (1..=MAX_SUBWORDS).contains(&side.ids[line].len()));
    let lines = (0..sides.first().map_or(0, |side| side.ids.len()))
        .filter(is_usable)
        .take(COMPARED)
        .collect_vec();
    let mut distances = BTreeMap::new();
    for to in sides.iter().filter(|_| !lines.is_empty()) {
        let contexts = |from: &Side| {
            let pairs = lines.iter().map(|&line| Pair {
                source: &from.ids[line],
                target: &to.ids[line],
                tag: to.language.tag(),
            });
            (
                from.language,
                translator.batched.decode(&pairs.collect_vec()).0.contexts.to_kind(Kind::Float),
            )
        };
        let sources =
            sides.iter().filter(|from| from.language != to.language).map(contexts).collect_vec();
        for (a, b) in sources.iter().tuple_combinations() {
            let similarity =
                Tensor::cosine_similarity(&a.1, &b.1, 1, 1e-8).mean(None).double_value(&[]);
            distances.insert(
                format!("{},{}", manifest.languages[a.0.0], manifest.direction(b.0, to.language)),
                1.0 - similarity,
            );
        }
    }
    distances
}
