//! Trains a reranker, with the settings that do best on lists that it has not trained on.
//!
//! Each set of lists is cut into consecutive parts, which keeps a document's sentences together,
//! and each part is ranked by perceptrons trained on the others.

use std::fmt;

use hiero_grammar::LexicalTables;
use hiero_io::Result;
use hiero_learn::{Example, Objective, VotedPerceptron, best, maximize_expected_score, vote};
use hiero_metrics::{Statistics, TuningMetric};
use hiero_nbest::Weights;
use itertools::{Itertools, iproduct};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::{Group, Reranker, TrainingLists};

const PARTS: usize = 3;
const STEPS: [f32; 3] = [2.0, 8.0, 20.0];
/// Tried too after a warm start, which leaves less to learn.
const SMALL_STEPS: [f32; 2] = [0.05, 0.25];
const MAX_EPOCHS: usize = 6;
/// The size of a dense feature's steps, in those of a sparse one.
const DENSE_RATE: f32 = 2.0;

/// About what the best of many settings gains by chance on so many lists, in points of the metric.
pub fn chance_gain(lists: usize) -> f64 {
    (5.0 / (lists as f64).sqrt()).max(0.1)
}

/// How the weights of the epochs come together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Combination {
    /// The weights after each epoch vote.
    Voting,
    /// The weights after each list are averaged.
    Averaging,
}

/// How to train. What is `None` is chosen on unseen lists.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The groups that the lists were described with.
    pub groups: Vec<Group>,
    /// The metric that the lists were judged by.
    pub metric: TuningMetric,
    /// What makes a candidate better.
    pub objective: Objective,
    /// Start from the dense weights that maximize the expected score, and not from the lists' ranking.
    pub warm_start: bool,
    /// The summed size of an epoch's updates, in spreads of the base score.
    pub step: Option<f32>,
    /// The passes over the lists.
    pub epochs: Option<usize>,
    /// Voting or averaging.
    pub combination: Option<Combination>,
    /// The seed of the order of the lists.
    pub seed: u64,
    /// The weights behind the lists' scores. With them, the reranker computes those scores itself,
    /// and so stays right for a decoder that is tuned again.
    pub base_weights: Option<Weights>,
}

/// The settings that were used.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Choice {
    /// As in [`Settings`].
    pub step: f32,
    /// As in [`Settings`].
    pub epochs: usize,
    /// As in [`Settings`].
    pub combination: Combination,
}

/// What training found. The scores are those of the first set of lists.
#[derive(Clone, Debug)]
pub struct Report {
    /// The metric of the scores.
    pub metric: TuningMetric,
    /// The lists trained on.
    pub lists: usize,
    /// The score of the lists' own ranking.
    pub first_score: f64,
    /// The score of the best candidates.
    pub oracle_score: f64,
    /// The score that the best settings gain on unseen lists of all sets, unless all were given.
    pub unseen_gain: Option<f64>,
    /// `None` if nothing gains, and the lists' own ranking is kept.
    pub choice: Option<Choice>,
}

/// A score's key ends in its metric, as in `first_bleu` and `oracle_chrf`.
impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("lists", &self.lists)?;
        map.serialize_entry(&format!("first_{}", self.metric.name()), &self.first_score)?;
        map.serialize_entry(&format!("oracle_{}", self.metric.name()), &self.oracle_score)?;
        map.serialize_entry("unseen_gain", &self.unseen_gain)?;
        map.serialize_entry("choice", &self.choice)?;
        map.end()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lists = self.lists;
        match self.choice {
            Some(Choice { step, epochs, combination }) => {
                let combination =
                    if combination == Combination::Voting { "voting" } else { "averaging" };
                write!(f, "{lists} lists, step {step}, {epochs} epochs, {combination}")?;
            }
            None => {
                write!(f, "none gains enough on {lists} lists, so the decoder's ranking is kept")?
            }
        }
        self.unseen_gain
            .map_or(Ok(()), |gain| write!(f, "; {gain:+.2} {} on unseen lists", self.metric))
    }
}

/// Lists in the order of training, and the weights to start from.
struct Course<'a> {
    examples: Vec<&'a Example>,
    start: Vec<f32>,
}

struct Trainer<'a> {
    lists: &'a TrainingLists,
    settings: &'a Settings,
    /// Of the base scores within lists.
    spread: f64,
    /// Of each dense feature within lists.
    variances: Vec<Option<f64>>,
}

/// Trains on `lists`, whose first set is not empty. `tables` are those that the reranker will use.
pub fn train(
    lists: &TrainingLists,
    settings: &Settings,
    tables: Option<&LexicalTables>,
) -> Result<(Reranker, Report)> {
    let (spread, variances) = lists.spreads();
    let trainer = Trainer { lists, settings, spread, variances };
    let (choice, unseen_gain) = match (settings.step, settings.epochs, settings.combination) {
        (Some(step), Some(epochs), Some(combination)) => {
            (Some(Choice { step, epochs, combination }), None)
        }
        _ => {
            let (choice, gain) = trainer
                .trials()
                .into_iter()
                .rev()
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .expect("there is a trial");
            ((gain >= chance_gain(lists.examples().count())).then_some(choice), Some(gain))
        }
    };
    let mut vectors = Vec::new();
    if let Some(Choice { step, epochs, combination }) = choice {
        trainer.run(&trainer.course(lists.examples().collect()), step, epochs, |perceptron| {
            match combination {
                Combination::Voting => vectors.push(perceptron.weights().to_vec()),
                Combination::Averaging => vectors = vec![perceptron.averaged()],
            }
        });
    }
    let report = Report {
        metric: settings.metric,
        lists: lists.examples().count(),
        first_score: firsts(&lists.sets[0]).score(),
        oracle_score: TrainingLists::oracle_score(&lists.sets[0]),
        unseen_gain,
        choice,
    };
    Ok((Reranker::new(settings, lists, vectors, tables)?, report))
}

/// The statistics of the lists' own first candidates.
fn firsts(examples: &[Example]) -> Statistics {
    examples.iter().map(|example| example.statistics[0]).sum()
}

impl Trainer<'_> {
    /// For each feature, what puts its updates on the scale of the base scores.
    fn rates(&self) -> impl Iterator<Item = f32> {
        let dense = |variance: f64| DENSE_RATE * (self.spread / variance) as f32;
        self.variances.iter().map(move |variance| variance.map_or(self.spread as f32, dense))
    }

    fn course<'e>(&self, mut examples: Vec<&'e Example>) -> Course<'e> {
        examples.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(self.settings.seed));
        if !self.settings.warm_start {
            return Course { examples, start: vec![0.0; self.variances.len()] };
        }
        let unit = |variance: &Option<f64>| variance.map_or(0.0, |it| it.sqrt().recip() as f32);
        let units = self.variances.iter().map(unit).collect_vec();
        Course {
            start: maximize_expected_score(
                self.settings.metric,
                &examples,
                &units,
                self.spread as f32,
            ),
            examples,
        }
    }

    fn run(
        &self,
        Course { examples, start }: &Course,
        step: f32,
        epochs: usize,
        mut after_epoch: impl FnMut(&VotedPerceptron),
    ) {
        let rates = self.rates().map(|rate| rate * step / examples.len() as f32).collect();
        let mut perceptron = VotedPerceptron::new(examples, self.settings.objective, rates)
            .starting_at(start.clone())
            .normalized();
        for _ in 0..epochs {
            perceptron.epoch();
            after_epoch(&perceptron);
        }
    }

    /// Each choice that the settings allow, with its gain.
    fn trials(&self) -> Vec<(Choice, f64)> {
        let Settings { step, epochs, combination, .. } = *self.settings;
        let small = if self.settings.warm_start { &SMALL_STEPS[..] } else { &[] };
        let steps = step.map_or([small, &STEPS].concat(), |step| vec![step]);
        let without = |part| {
            let seen = self.parts().filter(|list| list.0 != part).map(|list| list.2);
            self.course(seen.collect())
        };
        let courses: Vec<Course> = (0..PARTS).into_par_iter().map(without).collect();
        let runs = iproduct!(steps, 0..PARTS).collect_vec();
        let runs: Vec<_> = runs
            .into_par_iter()
            .map(|(step, part)| self.trial(&courses[part], step, part))
            .collect();
        let pooled = |parts: &[Vec<(Choice, Vec<Statistics>)>], at: usize| {
            let total = |set: usize| parts.iter().map(|part| part[at].1[set]).sum::<Statistics>();
            (parts[0][at].0, self.gain(total))
        };
        let trials = runs
            .chunks(PARTS)
            .flat_map(|parts| (0..parts[0].len()).map(move |at| pooled(parts, at)));
        let is_allowed = |choice: &Choice| {
            epochs.is_none_or(|epochs| choice.epochs == epochs)
                && combination.is_none_or(|combination| choice.combination == combination)
        };
        trials.filter(|trial| is_allowed(&trial.0)).collect()
    }

    /// The mean gain over the sets. A small dev set counts for more than its share of the lists,
    /// since it stands for the text to come.
    fn gain(&self, total: impl Fn(usize) -> Statistics) -> f64 {
        let weight = |examples: &Vec<Example>| (examples.len() as f64).sqrt();
        let sets = &self.lists.sets;
        let gains = sets.iter().enumerate().map(|(set, examples)| {
            weight(examples) * (total(set).objective() - firsts(examples).objective())
        });
        gains.sum::<f64>() / sets.iter().map(weight).sum::<f64>()
    }

    /// Each list, after its part and its set.
    fn parts(&self) -> impl Iterator<Item = (usize, usize, &Example)> {
        self.lists.sets.iter().enumerate().flat_map(|(set, examples)| {
            let placed = move |(at, example)| (at * PARTS / examples.len(), set, example);
            examples.iter().enumerate().map(placed)
        })
    }

    /// Trains on what is `seen`, and after each epoch gives the statistics of `part` in each set.
    fn trial(&self, seen: &Course, step: f32, part: usize) -> Vec<(Choice, Vec<Statistics>)> {
        let unseen = self.parts().filter(|list| list.0 == part);
        let mut unseen = unseen.map(|(_, set, example)| (set, example, Vec::new())).collect_vec();
        let mut results = Vec::new();
        let mut epochs = 0;
        self.run(seen, step, self.settings.epochs.unwrap_or(MAX_EPOCHS), |perceptron| {
            let averaged = perceptron.averaged();
            let mut totals = [(); 2].map(|()| vec![Statistics::default(); self.lists.sets.len()]);
            for (set, example, voters) in &mut unseen {
                voters.push(example.scores(perceptron.weights()));
                totals[0][*set] += example.statistics[best(&example.scores(&averaged))];
                totals[1][*set] += example.statistics[best(&vote(voters))];
            }
            epochs += 1;
            let choices = [Combination::Averaging, Combination::Voting].map(|combination| Choice {
                step,
                epochs,
                combination,
            });
            results.extend(choices.into_iter().zip(totals));
        });
        results
    }
}
