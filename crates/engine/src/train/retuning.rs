//! Tunes a model in place, and never trades it for a worse one.
//!
//! Weights always gain on the lines that they were tuned on. So the dev set is cut into folds, and
//! each fold is translated with weights that were tuned on the others. The model's weights change
//! only if those translations are significantly better than its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hiero_io::Result;
use hiero_metrics::{Document, PairedTest, Sampling, Scores, TuningMetric};
use hiero_rerank::chance_gain;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::dev::files::DevFiles;
use crate::dev::set::{DevScores, DevSet};
use crate::event::{Event, Observer};
use crate::model::history::LockedModel;
use crate::model::manifest::Manifest;
use crate::model::opening::Parts;
use crate::model::system::{Hybrid, System};
use crate::train::held_out::rerank_on_dev;
use crate::train::hybrid::{HybridReport, train_hybrid};
use crate::train::tuning::Tuning;
use crate::translate::options::LimitChanges;

const FOLDS: usize = 3;
/// A gain counts if chance gives one as large less often than this.
const SIGNIFICANCE: f64 = 0.05;
/// A reranker's settings are the best of dozens, so on fewer lists one of them gains by chance.
const MIN_RERANKER_LISTS: usize = 300;

/// A request to tune a model in place.
pub struct Retuning {
    /// The settings of MIRA.
    pub tuning: Tuning,
    /// `None` for the model's own.
    pub metric: Option<TuningMetric>,
    /// The weights to start from, if not the model's own.
    pub start: Option<PathBuf>,
    /// The search limits that were given. All are used while tuning, and all but `fast` are stored.
    pub limits: LimitChanges,
    /// Whether the dev set is checked for pairing up and for fitting the model.
    pub checks: bool,
}

/// What tuning in place did.
pub struct Retuned {
    /// Of the weights that the model now has, before reranking.
    pub scores: DevScores,
    /// What became of its weights, and why.
    pub weights: String,
    /// The same for its reranker, if it had one.
    pub reranker: Option<String>,
    /// What was found for a hybrid's new weights, if it got any.
    pub hybrid: Option<HybridReport>,
    /// Each change to the model. If there is none, nothing was written.
    pub changes: Vec<String>,
}

/// How new weights did on lines that they were not tuned on.
struct Trial {
    /// Over the model as it was.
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
        // A reranker holds the weights that it was learned with, and would bring them back.
        let holds_more = manifest.without != old.without;
        manifest.reranked &= !holds_more && !old.has_edited_weights(directory)?;
        let mut model = System::of_manifest(directory, &manifest, Parts::All)?;
        let had_reranker = model.reranker.clone();
        let mut start = System { reranker: None, hybrid: None, ..model.clone() };
        self.start.iter().try_for_each(|path| start.read_weights(path))?;
        start.decoder.limits = self.limits.applied_to(old.search);
        if holds_more {
            self.tuning.zero_held_features(&mut model)?;
        }
        let metric = self.metric.unwrap_or(old.metric);
        let dev = dev.prepare_for(&model, metric, self.checks, observer)?;

        observer(Event::Step("trial"));
        let trial = self.trial(&model, &start, &dev, observer)?;
        let mut changes = setting_changes(&old, &manifest);
        let gain = format!("{:+.2} {metric} on lines that they were not tuned on", trial.gain);
        let weights = if trial.is_significant {
            observer(Event::Step("tune"));
            self.tuning.run(&mut start, &dev, observer)?;
            model.decoder.set_weights(start.decoder.weights().values());
            model.reranker.take_if(|_| !trial.keeps_reranker);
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
        if old.reranked && model.reranker.is_none() {
            reranker = Some("removed, since it was learned for other weights".to_owned());
            if !old.spares_dev && old.hybrid.is_none() && dev.sentences.len() >= MIN_RERANKER_LISTS
            {
                observer(Event::Step("rerank"));
                let report = rerank_on_dev(&mut model, &dev, self.tuning.seed)?;
                reranker = Some(format!("learned anew on the dev set: {report}"));
            }
        }
        match &model.reranker {
            Some(new) if had_reranker.as_ref().is_some_and(|old| Arc::ptr_eq(old, new)) => {}
            Some(_) => changes.push("a new reranker".to_owned()),
            None => changes.extend(old.reranked.then(|| "no reranker".to_owned())),
        }
        let hybrid = self.renew_hybrid(&mut model, &dev, observer)?;
        changes.extend(hybrid.as_ref().map(|_| "new weights of the hybrid".to_owned()));

        let decoder = System { reranker: None, hybrid: None, ..model.clone() };
        let scores = dev.scores(&dev.translate(&decoder)?);
        if !changes.is_empty() {
            model.list_checksums(directory, &mut manifest)?;
            let files = manifest.tuned_files(&model);
            model.check_unchanged()?;
            locked.update(&old, files)?;
        }
        Ok(Retuned { scores, weights, reranker, hybrid, changes })
    }

    /// Compares `model` with itself under weights that are tuned from those of `start`.
    fn trial(
        &self,
        model: &System,
        start: &System,
        dev: &DevSet,
        observer: Observer,
    ) -> Result<Trial> {
        let own = dev.translate(model)?;
        dev.warn_if_unlike(&own, observer);
        let (mut reranked, mut plain) = (Vec::new(), Vec::new());
        for fold in 0..FOLDS {
            let is_in_fold = |place: usize| place * FOLDS / dev.sentences.len() == fold;
            let progress = |event: Event| {
                if let Event::Progress(share) = event {
                    observer(Event::Progress((fold as f64 + share) / FOLDS as f64));
                }
            };
            let mut tuned = start.clone();
            self.tuning.run(&mut tuned, &dev.filtered(|place, _| !is_in_fold(place)), &progress)?;
            let (mut new, unseen) = (model.clone(), dev.filtered(|place, _| is_in_fold(place)));
            new.decoder.set_weights(tuned.decoder.weights().values());
            if new.reranker.is_some() {
                reranked.extend(unseen.translate(&new)?);
            }
            plain.extend(unseen.translate(&System { reranker: None, ..new })?);
        }
        let score = |translations: &[String]| dev.statistics(translations).objective();
        let keeps_reranker = !reranked.is_empty() && score(&reranked) >= score(&plain);
        let new = if keeps_reranker { reranked } else { plain };
        let gain = score(&new) - score(&own);
        // The test counts differences in both directions, and only gains are of interest.
        let is_significant = gain >= chance_gain(own.len())
            && p_value(dev, new, own, self.tuning.seed)? / 2.0 < SIGNIFICANCE;
        Ok(Trial { gain, is_significant, keeps_reranker })
    }

    /// Learns a hybrid's weights again, and gives them to `model` if they are better on unseen lists
    /// than its own are on the dev set.
    fn renew_hybrid(
        &self,
        model: &mut System,
        dev: &DevSet,
        observer: Observer,
    ) -> Result<Option<HybridReport>> {
        let hybrid = model.hybrid.clone().filter(|_| dev.sentences.len() >= MIN_RERANKER_LISTS);
        let Some(Hybrid { transformer, .. }) = hybrid else { return Ok(None) };
        observer(Event::Step("hybrid"));
        let own = dev.statistics(&dev.translate(model)?).score();
        let (hybrid, report) = train_hybrid(model, transformer, dev, self.tuning.seed, observer)?;
        let is_better = report.unseen_score() >= own + chance_gain(dev.sentences.len());
        Ok(is_better.then(|| {
            model.hybrid = Some(hybrid);
            report
        }))
    }
}

/// That of the difference between two systems' translations of `dev`, by approximate randomization.
fn p_value(dev: &DevSet, new: Vec<String>, own: Vec<String>, seed: u64) -> Result<f64> {
    let document = |lines| Document { lines, ..Document::default() };
    let reference = |number: usize| {
        document(dev.sentences.iter().map(|one| one.references[number].clone()).collect())
    };
    let references = (0..dev.reference_count).map(reference).collect_vec();
    let (metric, test) = (dev.criterion.scorer(), PairedTest::Randomization);
    let [new, own] = [new, own].map(|lines| Scores::new(&*metric, &document(lines), &references));
    new?.p_value(&own?, test, Sampling { samples: test.default_samples(), seed })
}

/// The settings that the user asked to change.
fn setting_changes(old: &Manifest, new: &Manifest) -> Vec<String> {
    let (before, after) = (json!(old.search), json!(new.search));
    let limits = after.as_object().into_iter().flatten();
    let limit = |(name, value): (&String, &Value)| {
        (before[name] != *value).then(|| format!("{name} {} → {value}", before[name]))
    };
    let held = new.without.iter().filter(|name| !old.without.contains(name));
    limits.filter_map(limit).chain(held.map(|name| format!("{name} held at 0"))).collect()
}
