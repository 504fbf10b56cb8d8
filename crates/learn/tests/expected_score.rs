//! The warm start, on seeded lists in which one feature predicts the quality.

use hiero_learn::{Example, FeatureMatrix, argmax, maximize_expected_score};
use hiero_metrics::{Criterion, Statistics, TuningMetric};
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// From the worst to the best.
const TEXTS: [&str; 3] = ["a x c x e x", "a b c x e x", "a b c d e f"];

/// The base scores rank the worst first. The features are the quality times `magnitude`, and noise.
fn lists(magnitude: f32) -> Vec<Example> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let references = Criterion::default().references(&[TEXTS[2]]);
    let list = |_| {
        let dense = Array2::from_shape_fn((3, 2), |(row, column)| {
            let noise = random.random_range(-1.0..1.0);
            if column == 0 { (row as f32 + 0.2 * noise) * magnitude } else { noise }
        });
        let base_scores = vec![0.0, -1.0, -2.0];
        Example {
            features: FeatureMatrix {
                base_scores,
                dense,
                sparse: Vec::new(),
                row_starts: vec![0; 4],
            },
            weight_indices: vec![0, 1],
            statistics: TEXTS.map(|text| references.statistics(text)).to_vec(),
            word_errors: vec![3.0, 2.0, 0.0],
        }
    };
    (0..200).map(list).collect()
}

fn learned(lists: &[Example], scales: [f32; 2]) -> Vec<f32> {
    maximize_expected_score(TuningMetric::Bleu, &lists.iter().collect::<Vec<_>>(), &scales, 1.0)
}

#[test]
fn the_predictive_feature_overturns_the_base_ranking_and_noise_gets_little() {
    let lists = lists(1.0);
    let weights = learned(&lists, [1.0, 1.0]);
    let chosen = lists.iter().map(|list| list.statistics[argmax(&list.scores(&weights))]);
    assert!(chosen.sum::<Statistics>().score() > 99.9);
    assert!(weights[1].abs() < 0.1 * weights[0], "{weights:?}");
}

#[test]
fn a_features_magnitude_changes_nothing_and_a_scale_of_0_leaves_it_out() {
    let [plain, scaled] =
        [1.0, 64.0].map(|magnitude| learned(&lists(magnitude), [1.0 / magnitude, 0.0]));
    assert!((plain[0] - 64.0 * scaled[0]).abs() < 1e-3 && plain[0] > 1.0, "{plain:?} {scaled:?}");
    assert_eq!(plain[1], 0.0);
}

#[test]
fn lists_with_no_match_give_no_weights() {
    let mut lists = lists(1.0);
    let nothing = Criterion::default().references(&["y"]).statistics("");
    lists.iter_mut().for_each(|list| list.statistics.fill(nothing));
    assert_eq!(learned(&lists, [1.0, 1.0]).iter().filter(|weight| weight.abs() > 0.2).count(), 0);
}
