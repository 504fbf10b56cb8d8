//! Compares our results with those that `scripts/nmt/oracle.py` computed in PyTorch from the same
//! weights.

use std::collections::HashMap;

use hiero_neural::recipe::{AlignmentLoss, Objective};
use hiero_neural::{
    Example, Model, OptimizerState, Precision, Role, Scores, SentencePair, SubwordId, TensorFile,
    TextSize, architecture,
};
use itertools::Itertools;
use serde_json::{Value, from_value, json};
use tch::Tensor;

use super::{Fixture, TAG_POSITIONS, assert_near, fixture};
use crate::model::views;
use crate::placement::copy_to_host;
use crate::training::losses;
use crate::training::losses::Discriminator;
use crate::training::muon::MuonGroup;
use crate::training::optimizer::Optimizer;

const TOLERANCE: f32 = 1e-4;

fn oracle() -> Value {
    serde_json::from_slice(&std::fs::read(fixture("pytorch.json")).unwrap()).unwrap()
}

/// PyTorch's result called `name`, for the position at which `model` gets the target language's
/// tag.
fn expected(model: &Model, name: &str) -> Vec<f32> {
    let value = oracle()[json!(model.manifest.shape.tag).as_str().unwrap()][name].take();
    value.as_f64().map_or_else(|| from_value(value.clone()).unwrap(), |one| vec![one as f32])
}

/// Each pair's two sentences, with their languages' tags.
fn sentences(model: &Model) -> Vec<[(SubwordId, Vec<SubwordId>); 2]> {
    let side = |language: &str, text: &str| {
        (model.manifest.language(language).unwrap().tag(), model.vocabulary.encode(text))
    };
    let pairs: Vec<[String; 4]> = from_value(oracle()["pairs"].take()).unwrap();
    pairs.iter().map(|[from, source, to, target]| [side(from, source), side(to, target)]).collect()
}

fn examples(sentences: &[[(SubwordId, Vec<SubwordId>); 2]]) -> Vec<Example<'_>> {
    sentences
        .iter()
        .map(|[(source_tag, source), (tag, target)]| Example {
            links: &[],
            pair: SentencePair { source, target, tag: *tag },
            source_tag: *source_tag,
        })
        .collect()
}

#[test]
fn subwords_match() {
    let stored = Fixture::open(TAG_POSITIONS[0]);
    let sources =
        sentences(&stored.definition).into_iter().map(|[(_, source), _]| source).collect_vec();
    assert_eq!(json!(sources), oracle()["subwords"]);
}

#[test]
fn log_probabilities_match_in_both_precisions() {
    let precisions = [(Precision::F32, TOLERANCE), (Precision::Bf16, 0.1)];
    for (tag_position, (precision, tolerance)) in
        TAG_POSITIONS.into_iter().cartesian_product(precisions)
    {
        let stored = Fixture::open(tag_position);
        let (model, weights) = stored.in_libtorch(precision);
        let sentences = sentences(&stored.definition);
        let pairs = examples(&sentences).iter().map(|example| example.pair).collect_vec();
        let (decoded, batch) = model.inference_network(&weights).decode(&pairs);
        let all = model.network(&weights, 0.0).log_probabilities(&decoded.states);
        assert_near(
            &copy_to_host(&all.get(0).narrow(0, 0, stored.definition.vocabulary.size() as i64)),
            &expected(&stored.definition, "first"),
            tolerance,
        );
        let forced = all.gather(1, &batch.labels.unsqueeze(1), false);
        assert_near(&copy_to_host(&forced), &expected(&stored.definition, "forced"), tolerance);
    }
}

#[test]
fn a_hybrids_detailed_scores_match() {
    let stored = Fixture::open(TAG_POSITIONS[0]);
    let sentences = sentences(&stored.definition);
    let pairs = examples(&sentences).iter().map(|example| example.pair).collect_vec();
    let scores = stored.translators()[1].score(&pairs);
    let found = scores.into_iter().flat_map(Scores::details).collect_vec();
    assert_near(&found, &expected(&stored.definition, "details"), TOLERANCE);
}

#[test]
fn the_losses_and_three_steps_of_their_optimization_match() {
    let kinds = [AlignmentLoss::Cosine, AlignmentLoss::Adversarial, AlignmentLoss::Contrastive];
    for (tag_position, alignment) in TAG_POSITIONS.into_iter().cartesian_product(kinds) {
        let stored = Fixture::open(tag_position);
        let (model, weights) = stored.in_libtorch(Precision::F32);
        let architecture = architecture::Discriminator::new(model.architecture.shape);
        let mut checkpoint = TensorFile::read(&fixture("model/checkpoint.safetensors")).unwrap();
        let flat = checkpoint.take("discriminator.weights", &[architecture.layout.size()]).unwrap();
        let parameters = model.parameters(&architecture.layout, &Tensor::from_slice(&flat));
        let discriminator = Discriminator::new(&parameters, &architecture);
        let adversary =
            Some((&discriminator, stored.definition.manifest.language("en").unwrap().tag()));

        let sentences = sentences(&stored.definition);
        let examples = examples(&sentences);
        let tokens = examples.iter().map(|example| example.pair.target.len() + 1).sum();
        let objective = Objective {
            word_contrastive: 0.0,
            label_smoothing: 0.1,
            alignment,
            lambda: 0.7,
            consistency: 0.25,
        };
        let losses_of = |weights: &Tensor| {
            losses::batch_losses(
                objective,
                &model.network(weights, 0.0),
                adversary.unzip(),
                &examples,
                model.placement,
            )
        };
        let (name, losses) = (json!(alignment).as_str().unwrap().to_owned(), losses_of(&weights));
        for (name, sum, count) in [
            ("cross_entropy", losses.cross_entropy, tokens),
            ("consistency", losses.consistency, tokens),
            (&name, losses.alignment, examples.len()),
        ] {
            assert_near(
                &copy_to_host(&(sum / count as f64)),
                &expected(&stored.definition, name),
                TOLERANCE,
            );
        }

        // The gradient norm of a later step matches only if the earlier gradients, clipping and
        // Adam were all right.
        let mut adam = Optimizer::new(
            &OptimizerState::new(stored.weights.clone()),
            Vec::new(),
            model.placement,
        );
        let step = |number| {
            losses::weighted_total(
                objective,
                &losses_of(&adam.weights),
                TextSize { tokens, pairs: examples.len() },
            )
            .backward();
            copy_to_host::<f32>(&adam.step(number, 0.01, 0.0).unwrap())
        };
        let norms = (1..=3).flat_map(step).collect_vec();
        assert_near(&norms, &expected(&stored.definition, &format!("{name}_gradient_norms")), 1e-3);
    }
}

#[test]
fn three_steps_of_muon_with_weight_decay_match() {
    let stored = Fixture::open(TAG_POSITIONS[0]);
    let (model, start) = stored.in_libtorch(Precision::F32);
    let layout = &model.architecture.layout;
    let mut optimizer = Optimizer::new(
        &OptimizerState::new(stored.weights),
        MuonGroup::of_linear_layers(layout, model.placement),
        model.placement,
    );
    for step in 1..=3 {
        let gradient = (&start * 50 * step).sin() * step;
        optimizer.weights.dot(&gradient).backward();
        let _norm = optimizer.step(step as u64, 0.01, 0.5).unwrap();
    }
    let moves = views(layout, &((optimizer.weights - start) / 0.01));
    let expected: HashMap<String, Vec<f32>> = from_value(oracle()["muon"].take()).unwrap();
    for (name, expected) in expected {
        let index = layout.parameters.iter().position(|parameter| parameter.name == name).unwrap();
        // PyTorch's Muon orthogonalizes in bf16, so its matrices are less precise.
        let tolerance = if layout.parameters[index].role == Role::Matrix { 0.05 } else { 1e-3 };
        assert_near(&copy_to_host(&moves[index])[..expected.len()], &expected, tolerance);
    }
}
