//! Tunes a trained model in place, and changes it only if that makes it better.
//!
//! Weights always gain on the lines that they were tuned on, so they are tested by
//! cross-validation: each fold of the dev set is translated with weights that were tuned on the
//! other folds. Only if those translations are significantly better than the model's own is the
//! model tuned on the whole dev set.
//!
//! A *hybrid* is a model with a Transformer, and with a second reranker that chooses among the
//! candidates of both. That reranker is trained again too.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hiero_io::Result;
use hiero_metrics::{Document, PairedTest, Sampling, Scores, TuningMetric};
use hiero_neural::Precision;
use hiero_rerank::chance_gain;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::dev::files::DevFiles;
use crate::dev::set::{DevScores, DevSet};
use crate::event::{Event, Observer};
use crate::model::history::LockedModel;
use crate::model::manifest::Manifest;
use crate::model::opening::LoadScope;
use crate::model::system::{Hybrid, System};
use crate::train::stages::hybrid::{HybridReport, train_hybrid};
use crate::train::stages::rerank::train_reranker_on_dev;
use crate::train::stages::tune::Tuning;
use crate::translate::options::LimitChanges;

const FOLDS: usize = 3;
/// The significance level of the one-sided test of a gain.
const SIGNIFICANCE_LEVEL: f64 = 0.05;
/// The fewest dev sentences on which a reranker is trained. Its hyperparameters are the best of
/// dozens, so on fewer lists one of them would gain by chance.
const MIN_RERANKER_LISTS: usize = 300;

/// A request to tune a model in place.
pub struct Retuning {
    /// The settings of MIRA.
    pub tuning: Tuning,
    /// The metric to tune for, or `None` for the model's own.
    pub metric: Option<TuningMetric>,
    /// A file of weights to start from, or `None` for the model's own.
    pub start: Option<PathBuf>,
    /// The search limits that were given. All are used while tuning, and all but `fast` are stored
    /// in the model.
    pub limits: LimitChanges,
    /// Whether the dev set is checked for pairing up and for fitting the model.
    pub checks: bool,
}

/// What tuning in place did.
pub struct Retuned {
    /// The dev scores of the weights that the model now has, before reranking.
    pub scores: DevScores,
    /// A message that says whether the weights were replaced, and why.
    pub weights: String,
    /// Such a message for the reranker, if the model had one.
    pub reranker: Option<String>,
    /// The report of a hybrid's training, if its weights were replaced.
    pub hybrid: Option<HybridReport>,
    /// A short description of each change to the model. If there is none, nothing was written.
    pub changes: Vec<String>,
}

/// How new weights did on lines that they were not tuned on.
struct CrossValidation {
    /// Their gain over the model's current translations, in points of the metric.
    gain: f64,
    is_significant: bool,
    /// Whether they did better with the model's reranker than without.
    keeps_reranker: bool,
}

impl Retuning {
    /// Tunes the model in `directory` on `dev`.
    pub fn run(mut self, directory: &Path, dev: &DevFiles, observer: Observer) -> Result<Retuned> {
        let locked = LockedModel::open(directory)?;
        let old = Manifest::read(directory)?;
        let mut manifest = old.clone();
        manifest.search = LimitChanges { fast: false, ..self.limits }.applied_to(old.search);
        manifest.without =
            old.without.iter().chain(&self.tuning.without).unique().cloned().collect();
        self.tuning.without.clone_from(&manifest.without);
        // A reranker includes the decoder's weights that it was trained with. It would undo an edit
        // of those, or the disabling of a feature, so it is dropped in both cases.
        let disables_more = manifest.without != old.without;
        manifest.reranked &= !disables_more && !old.has_edited_weights(directory)?;
        let mut system =
            System::from_manifest(directory, &manifest, LoadScope::All(Precision::Auto))?;
        let old_reranker = system.reranker.clone();
        let mut start = System { reranker: None, hybrid: None, ..system.clone() };
        self.start.iter().try_for_each(|path| start.read_weights(path))?;
        start.decoder.limits = self.limits.applied_to(old.search);
        if disables_more {
            self.tuning.zero_disabled_features(&mut system)?;
        }
        let metric = self.metric.unwrap_or(old.metric);
        let dev = dev.prepare_for(&system, metric, self.checks, observer)?;

        observer(Event::Step("trial"));
        let validation = self.cross_validate(&system, &start, &dev, observer)?;
        let mut changes = setting_changes(&old, &manifest);
        let gain = format!("{:+.2} {metric} on lines that they were not tuned on", validation.gain);
        let weights = if validation.is_significant {
            observer(Event::Step("tune"));
            self.tuning.run(&mut start, &dev, observer)?;
            system.decoder.set_weights(start.decoder.weights().values());
            system.reranker.take_if(|_| !validation.keeps_reranker);
            manifest.metric = metric;
            changes.push("new weights".to_owned());
            changes.extend(
                (metric != old.metric).then(|| format!("metric {} → {metric}", old.metric)),
            );
            format!("new; {gain}")
        } else {
            format!("kept; new ones give {gain}, which is no significant gain")
        };

        let mut reranker = old.reranked.then(|| "kept as it was".to_owned());
        if old.reranked && system.reranker.is_none() {
            reranker = Some("removed, since it was learned for other weights".to_owned());
            // A hybrid, present or planned (`spares_dev`), learns on the dev set how far to trust
            // the reranker, so the reranker must not have seen that set.
            if !old.spares_dev && old.hybrid.is_none() && dev.sentences.len() >= MIN_RERANKER_LISTS
            {
                observer(Event::Step("rerank"));
                let report = train_reranker_on_dev(&mut system, &dev, self.tuning.seed)?;
                reranker = Some(format!("learned anew on the dev set: {report}"));
            }
        }
        match &system.reranker {
            Some(new) if old_reranker.as_ref().is_some_and(|old| Arc::ptr_eq(old, new)) => {}
            Some(_) => changes.push("a new reranker".to_owned()),
            None => changes.extend(old.reranked.then(|| "no reranker".to_owned())),
        }
        let hybrid = self.retrain_hybrid(&mut system, &dev, observer)?;
        changes.extend(hybrid.as_ref().map(|_| "new weights of the hybrid".to_owned()));

        let decoder_only = System { reranker: None, hybrid: None, ..system.clone() };
        let scores = dev.scores(&dev.translate(&decoder_only)?);
        if !changes.is_empty() {
            system.record_checksums(directory, &mut manifest)?;
            let files = manifest.tuned_files(&system);
            system.check_unchanged()?;
            locked.update(&old, files)?;
        }
        Ok(Retuned { scores, weights, reranker, hybrid, changes })
    }

    /// Compares the translations of `system` with those that it gives under new weights. The weights
    /// for each fold are tuned on the other folds, starting from those of `start`.
    fn cross_validate(
        &self,
        system: &System,
        start: &System,
        dev: &DevSet,
        observer: Observer,
    ) -> Result<CrossValidation> {
        let current = dev.translate(system)?;
        dev.warn_if_reference_form_differs(&current, observer);
        let (mut reranked, mut unreranked) = (Vec::new(), Vec::new());
        for fold in 0..FOLDS {
            let is_in_fold = |index: usize| index * FOLDS / dev.sentences.len() == fold;
            let progress = |event: Event| {
                if let Event::Progress(fraction) = event {
                    observer(Event::Progress((fold as f64 + fraction) / FOLDS as f64));
                }
            };
            let mut tuned = start.clone();
            self.tuning.run(&mut tuned, &dev.filtered(|index, _| !is_in_fold(index)), &progress)?;
            let (mut new, held_out) = (system.clone(), dev.filtered(|index, _| is_in_fold(index)));
            new.decoder.set_weights(tuned.decoder.weights().values());
            if new.reranker.is_some() {
                reranked.extend(held_out.translate(&new)?);
            }
            unreranked.extend(held_out.translate(&System { reranker: None, ..new })?);
        }
        let score = |translations: &[String]| dev.statistics(translations).objective();
        let keeps_reranker = !reranked.is_empty() && score(&reranked) >= score(&unreranked);
        let new = if keeps_reranker { reranked } else { unreranked };
        let gain = score(&new) - score(&current);
        // The p-value is two-sided, and only a gain is of interest, so it is halved.
        let is_significant = gain >= chance_gain(current.len())
            && p_value(dev, new, current, self.tuning.seed)? / 2.0 < SIGNIFICANCE_LEVEL;
        Ok(CrossValidation { gain, is_significant, keeps_reranker })
    }

    /// Trains a hybrid's reranker again. `system` gets the new one if its cross-validated score is
    /// better than the current one's score on the dev set.
    fn retrain_hybrid(
        &self,
        system: &mut System,
        dev: &DevSet,
        observer: Observer,
    ) -> Result<Option<HybridReport>> {
        let hybrid = system.hybrid.clone().filter(|_| dev.sentences.len() >= MIN_RERANKER_LISTS);
        let Some(Hybrid { transformer, .. }) = hybrid else { return Ok(None) };
        observer(Event::Step("hybrid"));
        let current = dev.statistics(&dev.translate(system)?).score();
        let (hybrid, report) = train_hybrid(system, transformer, dev, self.tuning.seed, observer)?;
        let is_better =
            report.cross_validated_score() >= current + chance_gain(dev.sentences.len());
        Ok(is_better.then(|| {
            system.hybrid = Some(hybrid);
            report
        }))
    }
}

/// The p-value of the difference between two systems' translations of `dev`, by approximate
/// randomization.
fn p_value(dev: &DevSet, new: Vec<String>, current: Vec<String>, seed: u64) -> Result<f64> {
    let document = |lines| Document { lines, ..Document::default() };
    let reference = |number: usize| {
        document(dev.sentences.iter().map(|sentence| sentence.references[number].clone()).collect())
    };
    let references = (0..dev.reference_count).map(reference).collect_vec();
    let (metric, test) = (dev.criterion.scorer(), PairedTest::Randomization);
    let [new, current] =
        [new, current].map(|lines| Scores::new(&*metric, &document(lines), &references));
    new?.p_value(&current?, test, Sampling { samples: test.default_samples(), seed })
}

/// Describes each setting that differs between the two manifests.
fn setting_changes(old: &Manifest, new: &Manifest) -> Vec<String> {
    let (before, after) = (json!(old.search), json!(new.search));
    let limits = after.as_object().into_iter().flatten();
    let limit = |(name, value): (&String, &Value)| {
        (before[name] != *value).then(|| format!("{name} {} → {value}", before[name]))
    };
    let disabled = new.without.iter().filter(|name| !old.without.contains(name));
    limits.filter_map(limit).chain(disabled.map(|name| format!("{name} held at 0"))).collect()
}
