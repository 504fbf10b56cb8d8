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
use rayon::prelude::*;

use crate::training::lists::{TrainingLists, baseline_statistics};
use crate::training::settings::{Combination, Hyperparameters, Settings};
use crate::training::trainer::{RunInput, Trainer};

const FOLDS: usize = 3;
const STEP_SIZES: [f32; 3] = [2.0, 8.0, 20.0];
/// These are tried too after a warm start, in which minimum risk training sets the dense weights
/// first and leaves less to learn.
const SMALL_STEP_SIZES: [f32; 2] = [0.05, 0.25];
const MAX_EPOCHS: usize = 6;

/// A point of the grid, and how many points of the metric it gains over the lists' original ranking
/// on all folds together.
pub(super) struct Trial {
    pub hyperparameters: Hyperparameters,
    pub gain: f64,
}

/// How a point of the grid did on one fold.
struct FoldResult {
    hyperparameters: Hyperparameters,
    /// For each set, the summed statistics of the candidates that were chosen from its lists.
    statistics: Vec<Statistics>,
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
    let Settings { step, warm_start, .. } = *trainer.settings;
    let small = if warm_start { &SMALL_STEP_SIZES[..] } else { &[] };
    let step_sizes = step.map_or([small, &STEP_SIZES].concat(), |step| vec![step]);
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
            let pooled = |set: usize| folds.iter().map(|run| run[index].statistics[set]).sum();
            trials.push(Trial { hyperparameters, gain: mean_gain(trainer.lists, pooled) });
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
    let max_epochs = trainer.settings.epochs.unwrap_or(MAX_EPOCHS);
    trainer.run(input, step_size, max_epochs, |perceptron| {
        epochs += 1;
        let empty_result = |combination| FoldResult {
            hyperparameters: Hyperparameters { step: step_size, epochs, combination },
            statistics: vec![Statistics::default(); trainer.lists.sets.len()],
        };
        let mut averaging = empty_result(Combination::Averaging);
        let mut voting = empty_result(Combination::Voting);
        let averaged = perceptron.averaged();
        for (&FoldMember { example, set, .. }, voters) in held_out.iter().zip(&mut voters) {
            voters.push(example.scores(perceptron.weights()));
            averaging.statistics[set] += example.statistics[argmax(&example.scores(&averaged))];
            voting.statistics[set] += example.statistics[argmax(&vote(voters))];
        }
        results.extend([averaging, voting]);
    });
    results
}

/// The mean over the sets of what reranking gains. `reranked` gives the statistics of a set.
///
/// A set is weighted by the square root of its size. So a small dev set counts for more than its
/// share of the lists, as it should, since it is the best sample of the text to be translated.
fn mean_gain(lists: &TrainingLists, reranked: impl Fn(usize) -> Statistics) -> f64 {
    let weight = |examples: &Vec<Example>| (examples.len() as f64).sqrt();
    let gains = lists.sets.iter().enumerate().map(|(set, examples)| {
        weight(examples) * (reranked(set).objective() - baseline_statistics(examples).objective())
    });
    gains.sum::<f64>() / lists.sets.iter().map(weight).sum::<f64>()
}
