//! A grid search for the perceptron's hyperparameters, by k-fold cross-validation.
//!
//! The N-best lists come in *sets*, such as a dev set and held-out training text. Each set is cut
//! into folds of consecutive lists, which keeps a document's sentences together. Each fold is
//! reranked by perceptrons that were trained on the other folds. One run for each fold and step
//! size is enough, since it is evaluated after every epoch, with both ways to combine its weight
//! vectors: voting and averaging.

use hiero_learn::{Example, argmax, vote};
use hiero_metrics::Statistics;
use itertools::{Itertools, iproduct};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::training::lists::TrainingLists;
use crate::training::settings::{Combination, Hyperparameters, Learner, Settings};
use crate::training::trainer::{RunInput, Trainer};

const FOLDS: usize = 3;
const STEP_SIZES: [f32; 3] = [2.0, 8.0, 20.0];
/// These are tried too after a warm start, in which minimum risk training sets the dense weights
/// first and leaves less to learn.
const SMALL_STEP_SIZES: [f32; 2] = [0.05, 0.25];
const MAX_EPOCHS: usize = 6;
/// Minimum risk training adapts its own rates, and learns in fewer epochs.
const RISK_STEP_SIZE: f32 = 0.1;
const MAX_RISK_EPOCHS: usize = 3;
/// It is stricter than the usual 0.05, since the trial that is tested is the best of many.
const SIGNIFICANCE_LEVEL: f64 = 0.02;
const RANDOMIZATIONS: u64 = 500;

/// A point of the grid, and how many points of the metric it gains over the lists' original ranking
/// on all folds together.
pub(super) struct Trial {
    pub hyperparameters: Hyperparameters,
    pub gain: f64,
    /// For each set, the index of the candidate that it chose from each list.
    choices: Vec<Vec<usize>>,
}

/// How a point of the grid did on one fold.
struct FoldResult {
    hyperparameters: Hyperparameters,
    /// For each set, the index of the candidate that was chosen from each of its lists in the fold.
    choices: Vec<Vec<usize>>,
}

/// An example, with the indices of its set and its fold.
struct FoldMember<'a> {
    example: &'a Example,
    set: usize,
    fold: usize,
}

/// The trial with the greatest gain, among those that the trainer's settings allow. Ties go to the
/// smaller step size, then to fewer epochs, then to averaging.
pub(super) fn best_trial(trainer: &Trainer) -> Trial {
    let Settings { epochs, combination, .. } = *trainer.settings;
    let is_allowed = |Trial { hyperparameters: tried, .. }: &Trial| {
        epochs.is_none_or(|epochs| tried.epochs == epochs)
            && combination.is_none_or(|combination| tried.combination == combination)
    };
    // `max_by` returns the last of equals.
    let trials = all_trials(trainer).into_iter().filter(is_allowed).rev();
    trials.max_by(|a, b| a.gain.total_cmp(&b.gain)).expect("there is a trial")
}

fn all_trials(trainer: &Trainer) -> Vec<Trial> {
    let Settings { step, warm_start, learner, .. } = *trainer.settings;
    let small = if warm_start { &SMALL_STEP_SIZES[..] } else { &[] };
    let step_sizes = match (step, learner) {
        (Some(step), _) => vec![step],
        (None, Learner::Perceptron) => [small, &STEP_SIZES].concat(),
        (None, Learner::Risk) => vec![RISK_STEP_SIZE],
    };
    let input_without = |fold| {
        let others = fold_members(trainer.lists).filter(|member| member.fold != fold);
        trainer.prepare(others.map(|member| member.example).collect())
    };
    let inputs: Vec<RunInput> = (0..FOLDS).into_par_iter().map(input_without).collect();
    let runs: Vec<Vec<FoldResult>> = iproduct!(step_sizes, 0..FOLDS)
        .collect_vec()
        .into_par_iter()
        .map(|(step_size, fold)| evaluate_fold(trainer, &inputs[fold], step_size, fold))
        .collect();

    let mut trials = Vec::new();
    // The runs of one step size list the same hyperparameters in the same order.
    for folds in runs.chunks(FOLDS) {
        for (index, &FoldResult { hyperparameters, .. }) in folds[0].iter().enumerate() {
            // The folds of a set are consecutive, so these are in the order of its lists.
            let of_set = |set: usize| {
                folds.iter().flat_map(|run| &run[index].choices[set]).copied().collect()
            };
            let choices: Vec<Vec<usize>> = (0..trainer.lists.sets.len()).map(of_set).collect();
            let gain = mean_gain(trainer.lists, &choices, || false);
            trials.push(Trial { hyperparameters, gain, choices });
        }
    }
    trials
}

fn fold_members(lists: &TrainingLists) -> impl Iterator<Item = FoldMember<'_>> {
    lists.sets.iter().enumerate().flat_map(|(set, examples)| {
        examples.iter().enumerate().map(move |(index, example)| FoldMember {
            example,
            set,
            fold: index * FOLDS / examples.len(),
        })
    })
}

/// Trains on `input`, which lacks `fold`, and reranks that fold after each epoch.
fn evaluate_fold(
    trainer: &Trainer,
    input: &RunInput,
    step_size: f32,
    fold: usize,
) -> Vec<FoldResult> {
    let held_out = fold_members(trainer.lists).filter(|member| member.fold == fold).collect_vec();
    // For each held-out list, its candidates' scores after each epoch so far.
    let mut voters = vec![Vec::new(); held_out.len()];
    let (mut results, mut epochs) = (Vec::new(), 0);
    let max_epochs = trainer.settings.epochs.unwrap_or(match trainer.settings.learner {
        Learner::Perceptron => MAX_EPOCHS,
        Learner::Risk => MAX_RISK_EPOCHS,
    });
    trainer.run(input, step_size, max_epochs, |weights| {
        epochs += 1;
        let empty_result = |combination| FoldResult {
            hyperparameters: Hyperparameters { step: step_size, epochs, combination },
            choices: vec![Vec::new(); trainer.lists.sets.len()],
        };
        let mut averaging = empty_result(Combination::Averaging);
        let mut voting = empty_result(Combination::Voting);
        let averaged = weights.averaged();
        for (&FoldMember { example, set, .. }, voters) in held_out.iter().zip(&mut voters) {
            voters.push(example.scores(weights.current()));
            averaging.choices[set].push(argmax(&example.scores(&averaged)));
            voting.choices[set].push(argmax(&vote(voters)));
        }
        results.extend([averaging, voting]);
    });
    results
}

/// The mean over the sets of what the `choices` gain over each list's first candidate. `is_swapped`
/// is asked for each list whether the two change places.
///
/// A set is weighted by the square root of its size. So a small dev set counts for more than its
/// share of the lists, as it should, since it is the best sample of the text to be translated.
fn mean_gain(
    lists: &TrainingLists,
    choices: &[Vec<usize>],
    mut is_swapped: impl FnMut() -> bool,
) -> f64 {
    let weight = |examples: &Vec<Example>| (examples.len() as f64).sqrt();
    let gains = lists.sets.iter().zip(choices).map(|(examples, choices)| {
        let (mut reranked, mut baseline) = (Statistics::default(), Statistics::default());
        for (example, &choice) in examples.iter().zip(choices) {
            let (new, old) = if is_swapped() { (0, choice) } else { (choice, 0) };
            reranked += example.statistics[new];
            baseline += example.statistics[old];
        }
        weight(examples) * (reranked.objective() - baseline.objective())
    });
    gains.sum::<f64>() / lists.sets.iter().map(weight).sum::<f64>()
}

impl Trial {
    /// Whether so great a gain is unlikely to be chance, by one-sided approximate randomization.
    pub fn is_significant(&self, trainer: &Trainer) -> bool {
        let is_as_good = |&sample: &u64| {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(sample);
            mean_gain(trainer.lists, &self.choices, || random.random()) >= self.gain
        };
        let as_good = (0..RANDOMIZATIONS).into_par_iter().filter(is_as_good).count();
        (as_good + 1) as f64 / (RANDOMIZATIONS + 1) as f64 <= SIGNIFICANCE_LEVEL
    }
}
