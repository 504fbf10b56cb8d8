//! Checks the perceptron on seeded random lists against an oracle: the double loop of NTT's slides,
//! written out with their names.

use hiero_learn::{
    ApproximatedBleu, Example, FeatureMatrix, Objective, OnlineRisk, SparseEntry, VotedPerceptron,
    vote,
};
use hiero_metrics::{Criterion, Statistics, Wer};
use hiero_nbest::ranking;
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const WINDOW_SENTENCES: usize = 100;
const DENSE: usize = 2;
const FEATURES: usize = 9;
const REFERENCE: &str = "a b c d e f g h";

/// A list, and its candidates' features as plain vectors.
fn random_list(random: &mut impl Rng) -> (Example, Vec<[f64; FEATURES]>) {
    let count = random.random_range(1..20);
    let mut text = |_| {
        let words = REFERENCE.split(' ').filter_map(|word| {
            random.random_bool(0.9).then_some(if random.random_bool(0.8) { word } else { "x" })
        });
        words.collect::<Vec<_>>().join(" ")
    };
    let texts: Vec<String> = (0..count).map(&mut text).collect();
    let mut value = |feature| {
        if feature < DENSE || random.random_bool(0.3) {
            f64::from(random.random_range(-1.0f32..1.0))
        } else {
            0.0
        }
    };
    let features: Vec<[f64; FEATURES]> =
        (0..count).map(|_| std::array::from_fn(&mut value)).collect();
    let (mut sparse, mut row_starts) = (Vec::new(), vec![0]);
    for row in &features {
        let columns = (DENSE..FEATURES).filter(|&column| row[column] != 0.0);
        let entry =
            |column: usize| SparseEntry { column: column as u32, value: row[column] as f32 };
        sparse.extend(columns.map(entry));
        row_starts.push(sparse.len() as u32);
    }
    let dense = Array2::from_shape_fn((count, DENSE), |(row, column)| features[row][column] as f32);
    let (bleu, wer) =
        (Criterion::default().references(&[REFERENCE]), Wer::default().references([REFERENCE]));
    let example = Example {
        features: FeatureMatrix {
            base_scores: (0..count).map(|rank| -0.1 * rank as f32).collect(),
            dense,
            sparse,
            row_starts,
        },
        weight_indices: (0..FEATURES as u32).collect(),
        statistics: texts.iter().map(|text| bleu.statistics(text)).collect(),
        word_errors: texts.iter().map(|text| wer.statistics(text).edits as f32).collect(),
    };
    (example, features)
}

/// The weights after each sentence of each epoch.
fn double_loop(
    lists: &[(Example, Vec<[f64; FEATURES]>)],
    objective: Objective,
    rate: f64,
    epochs: usize,
) -> Vec<[f64; FEATURES]> {
    let (mut w, mut history) = ([0.0; FEATURES], Vec::new());
    let mut outputs: Vec<Statistics> =
        lists.iter().take(WINDOW_SENTENCES).map(|(example, _)| example.statistics[0]).collect();
    for (m, (example, phi)) in (0..epochs).flat_map(|_| lists.iter().enumerate()) {
        let score = |c: usize| {
            f64::from(example.features.base_scores[c])
                + (0..FEATURES).map(|f| w[f] * phi[c][f]).sum::<f64>()
        };
        let mut x: Vec<usize> = (0..phi.len()).collect();
        x.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        outputs[m % WINDOW_SENTENCES] = example.statistics[x[0]];
        let bleu = |c: usize| {
            let mut corpus = outputs.clone();
            corpus[m % WINDOW_SENTENCES] = example.statistics[c];
            match objective {
                Objective::Approximated => corpus.into_iter().sum::<Statistics>().score(),
                Objective::Sentence => example.statistics[c].sentence_objective(),
            }
        };
        for i in 0..x.len() {
            for j in i + 1..x.len() {
                if bleu(x[j]) > bleu(x[i]) && example.word_errors[x[j]] <= example.word_errors[x[i]]
                {
                    for (f, weight) in w.iter_mut().enumerate() {
                        *weight += rate * (bleu(x[j]) - bleu(x[i])) * (phi[x[j]][f] - phi[x[i]][f]);
                    }
                }
            }
        }
        history.push(w);
    }
    history
}

#[track_caller]
fn assert_close(actual: &[f32], expected: [f64; FEATURES]) {
    assert!(expected.iter().any(|weight| weight.abs() > 0.01), "nothing was learned");
    let is_close = |(&a, b): (&f32, f64)| (f64::from(a) - b).abs() < 1e-4;
    assert!(actual.iter().zip(expected).all(is_close), "{actual:?} is not {expected:?}");
}

#[test]
fn updates_and_their_average_equal_the_double_loop() {
    for seed in 0..10 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let count = if seed == 0 { WINDOW_SENTENCES + 30 } else { 8 };
        let lists: Vec<_> = (0..count).map(|_| random_list(&mut random)).collect();
        let examples: Vec<_> = lists.iter().map(|(example, _)| example).collect();
        for (objective, rate) in [(Objective::Approximated, 0.004), (Objective::Sentence, 0.0005)] {
            let history = double_loop(&lists, objective, rate, 3);
            let mut perceptron =
                VotedPerceptron::new(&examples, objective, vec![rate as f32; FEATURES]);
            for epoch in history.chunks(lists.len()) {
                perceptron.epoch();
                assert_close(perceptron.weights().current(), epoch[lists.len() - 1]);
            }
            let mean = |f| {
                history.iter().map(|w: &[f64; FEATURES]| w[f]).sum::<f64>() / history.len() as f64
            };
            assert_close(&perceptron.weights().averaged(), std::array::from_fn(mean));
        }
    }
}

#[test]
fn approximated_bleu_equals_scoring_the_corpus_again() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let lists: Vec<_> = (0..12).map(|_| random_list(&mut random).0.statistics).collect();
    let mut outputs: Vec<_> = lists.iter().map(|list| list[0]).collect();
    let mut approximated = ApproximatedBleu::new(outputs.clone());
    for _ in 0..200 {
        let sentence = random.random_range(0..lists.len());
        outputs[sentence] = lists[sentence][random.random_range(0..lists[sentence].len())];
        let whole = outputs.iter().copied().sum::<Statistics>().score();
        assert_eq!(approximated.score_with(sentence, outputs[sentence]), whole);
        approximated.set_one_best(sentence, outputs[sentence]);
    }
}

#[test]
fn votes_count_before_scores() {
    let voters = [vec![1.0, 0.0, 0.5, 0.7], vec![1.0, 0.0, 0.5, 0.7], vec![0.0, 90.0, 0.5, 0.7]];
    assert_eq!(ranking(&vote(&voters)), [0, 1, 3, 2]);
}

#[test]
fn a_step_of_minimum_risk_follows_the_numerical_gradient_of_the_expected_bleu() {
    for seed in 0..20 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (example, features) = random_list(&mut random);
        let start: [f64; FEATURES] = std::array::from_fn(|_| random.random_range(-1.0..1.0));
        let expected_bleu = |weights: [f64; FEATURES]| {
            let odds = example.scores(&weights.map(|weight| weight as f32));
            let odds: Vec<_> = odds.iter().map(|&score| f64::from(score).exp()).collect();
            let bleus = example.statistics.iter().map(Statistics::sentence_objective);
            odds.iter().zip(bleus).map(|(odds, bleu)| odds * bleu).sum::<f64>()
                / odds.iter().sum::<f64>()
        };
        let gradient = |feature: usize| {
            let moved =
                |step: f64| std::array::from_fn(|at| start[at] + step * f64::from(at == feature));
            expected_bleu(moved(0.01)) - expected_bleu(moved(-0.01))
        };
        let (examples, weights) = ([&example], start.map(|weight| weight as f32).to_vec());
        let mut learner =
            OnlineRisk::new(&examples, Objective::Sentence, vec![1.0; FEATURES], weights, 1.0);
        learner.epoch();
        let step =
            |feature: usize| f64::from(learner.weights().current()[feature]) - start[feature];
        // Dense weights move in proportion to their gradients. AdaGrad keeps only the others' signs.
        let lengths = step(0).hypot(step(1)) * gradient(0).hypot(gradient(1));
        assert!(
            features.len() < 3 || step(0) * gradient(0) + step(1) * gradient(1) > 0.999 * lengths,
            "seed {seed}"
        );
        let mut clear = (DENSE..FEATURES).filter(|&feature| gradient(feature).abs() > 1e-3);
        assert!(clear.all(|feature| step(feature) * gradient(feature) > 0.0), "seed {seed}");
    }
}
