//! Trains a reranker: chooses hyperparameters by cross-validation, and then trains on all lists.

use hiero_grammar::LexicalTables;
use hiero_io::Result;

use crate::reranker::Reranker;
use crate::training::cross_validation::best_trial;
use crate::training::lists::{TrainingLists, baseline_statistics, oracle_score};
use crate::training::report::Report;
use crate::training::settings::{Combination, Hyperparameters, Settings};
use crate::training::trainer::Trainer;

/// About what the best of many hyperparameters gains by chance alone on so many `lists`, in points
/// of the metric. A smaller gain is not trusted.
pub fn chance_gain(lists: usize) -> f64 {
    (5.0 / (lists as f64).sqrt()).max(0.1)
}

/// Trains on `lists`, whose first set (usually the dev set) must not be empty. If the reranker uses
/// AL, the word alignment features, it keeps a copy of `tables` to align with.
pub fn train(
    lists: &TrainingLists,
    settings: &Settings,
    tables: Option<&LexicalTables>,
) -> Result<(Reranker, Report)> {
    let trainer = Trainer::new(lists, settings);
    let list_count = lists.examples().count();
    let (hyperparameters, unseen_gain) = match *settings {
        Settings {
            step: Some(step), epochs: Some(epochs), combination: Some(combination), ..
        } => (Some(Hyperparameters { step, epochs, combination }), None),
        _ => {
            let trial = best_trial(&trainer);
            // A warm start moves every dense weight at once, and so changes many choices even where
            // there is nothing to learn. Its chance gains are far greater than the perceptron's.
            let is_real = trial.gain >= chance_gain(list_count)
                && (!settings.warm_start || trial.is_significant(&trainer));
            (is_real.then_some(trial.hyperparameters), Some(trial.gain))
        }
    };
    let voters = hyperparameters.map_or_else(Vec::new, |chosen| train_voters(&trainer, chosen));
    let report = Report {
        metric: settings.metric,
        lists: list_count,
        baseline_score: baseline_statistics(&lists.sets[0]).score(),
        oracle_score: oracle_score(&lists.sets[0]),
        unseen_gain,
        hyperparameters,
    };
    let decoder_weights = settings.base_weights.as_ref();
    let reranker =
        Reranker::new(&settings.groups, &lists.feature_names, voters, decoder_weights, tables)?;
    Ok((reranker, report))
}

/// Trains on all lists. Returns a weight vector for each epoch, or the one averaged vector.
fn train_voters(trainer: &Trainer, hyperparameters: Hyperparameters) -> Vec<Vec<f32>> {
    let Hyperparameters { step, epochs, combination } = hyperparameters;
    let input = trainer.prepare(trainer.lists.examples().collect());
    let mut voters = Vec::new();
    trainer.run(&input, step, epochs, |perceptron| match combination {
        Combination::Voting => voters.push(perceptron.weights().to_vec()),
        Combination::Averaging => voters = vec![perceptron.averaged()],
    });
    voters
}
