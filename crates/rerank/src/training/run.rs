//! Trains a reranker: chooses hyperparameters by cross-validation, and then trains on all lists.

use hiero_io::Result;
use itertools::Itertools;

use crate::features::id::FeatureId;
use crate::group::Group;
use crate::reranker::{Header, Reranker, Tables};
use crate::training::cross_validation::best_trial;
use crate::training::lists::{TrainingLists, baseline_statistics, oracle_score};
use crate::training::report::Report;
use crate::training::settings::{Combination, Hyperparameters, Settings};
use crate::training::trainer::Trainer;
use crate::weight_table;

/// The number of features of each group that a report names.
const REPORTED_FEATURES: usize = 6;

/// About what the best of many hyperparameters gains by chance alone on so many `lists`, in points
/// of the metric. A smaller gain is not trusted.
pub fn chance_gain(lists: usize) -> f64 {
    (5.0 / (lists as f64).sqrt()).max(0.1)
}

/// Trains on `lists`, whose first set (usually the dev set) must not be empty. AL, the word
/// alignment features, need `tables`.
pub fn train(
    lists: &TrainingLists,
    settings: &Settings,
    tables: Option<Tables>,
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
    let mut voters = hyperparameters.map_or_else(Vec::new, |chosen| train_voters(&trainer, chosen));
    for (name, weight) in
        settings.base_weights.iter().flat_map(|it| it.names().iter().zip(it.values()))
    {
        if let Some(index) = lists.features.get_index_of(&FeatureId::of_name(&format!("SC {name}")))
        {
            voters.iter_mut().for_each(|voter| voter[index] += weight);
        }
    }
    let report = Report {
        largest_weights: largest_weights(lists, &voters),
        metric: settings.metric,
        lists: list_count,
        baseline_score: baseline_statistics(&lists.sets[0]).score(),
        oracle_score: oracle_score(&lists.sets[0]),
        unseen_gain,
        hyperparameters,
    };
    Ok((store(&trainer, &voters, tables)?, report))
}

/// The reranker that has these `voters`. Features whose weights are all 0 are dropped.
fn store(trainer: &Trainer, voters: &[Vec<f32>], tables: Option<Tables>) -> Result<Reranker> {
    let Trainer { lists, settings, .. } = trainer;
    let is_kept = |&index: &usize| trainer.keeps(index) && voters.iter().any(|it| it[index] != 0.0);
    let kept = (0..lists.features.len()).filter(is_kept).collect_vec();
    let scores = kept.iter().filter_map(|index| lists.names.get(index)?.strip_prefix("SC "));
    let header = Header {
        groups: if voters.is_empty() { Vec::new() } else { settings.groups.clone() },
        voters: voters.len(),
        scores: scores.map(str::to_owned).collect(),
        has_base: settings.base_weights.is_some(),
    };
    let ids = lists.features.keys().collect_vec();
    let features = kept.iter().map(|&index| (*ids[index], voters.iter().map(move |it| it[index])));
    let list_size = lists.examples().map(|example| example.statistics.len()).max().unwrap_or(1);
    Reranker::new(&header, &weight_table::build(voters.len(), features), list_size, tables)
}

/// In each group, the named features whose mean weight is furthest from 0, with that weight.
fn largest_weights(lists: &TrainingLists, voters: &[Vec<f32>]) -> Vec<(String, f32)> {
    let mean =
        |index: usize| voters.iter().map(|voter| voter[index]).sum::<f32>() / voters.len() as f32;
    let of_group = |group: Group| {
        let members = lists
            .names
            .iter()
            .filter(|(_, name)| !voters.is_empty() && name.starts_with(group.name()));
        let weighted =
            members.map(|(&index, name)| (name, mean(index))).filter(|&(_, weight)| weight != 0.0);
        weighted.k_smallest_by(REPORTED_FEATURES, |a, b| {
            b.1.abs().total_cmp(&a.1.abs()).then(a.0.cmp(b.0))
        })
    };
    Group::ALL.into_iter().flat_map(of_group).map(|(name, weight)| (name.clone(), weight)).collect()
}

/// Trains on all lists. Returns a weight vector for each epoch, or the one averaged vector.
fn train_voters(trainer: &Trainer, hyperparameters: Hyperparameters) -> Vec<Vec<f32>> {
    let Hyperparameters { step, epochs, combination } = hyperparameters;
    let input = trainer.prepare(trainer.lists.examples().collect());
    let mut voters = Vec::new();
    trainer.run(&input, step, epochs, |weights| match combination {
        Combination::Voting => voters.push(weights.current().to_vec()),
        Combination::Averaging => voters = vec![weights.averaged()],
    });
    voters
}
