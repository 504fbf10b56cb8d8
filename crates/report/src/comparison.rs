//! Scores several systems on one test set. `hiero compare --json` prints the serialized result.

use std::fmt;

use hiero_io::Result;
use hiero_metrics::{
    Damage, DamageCount, MetricKind, MetricScore, MetricSettings, PairedTestResult, Preprocessing,
    Resampling, Scores,
};
use itertools::Itertools;
use serde::{Serialize, Serializer};

use crate::lengths::{LengthGroup, length_groups};
use crate::wrong_language::{WrongLanguage, WrongLanguageDetector};
use crate::{Inputs, Settings};

/// A difference is called significant if its p-value is below this.
pub(crate) const SIGNIFICANCE_LEVEL: f64 = 0.05;

pub(crate) fn is_significant(test: &PairedTestResult) -> bool {
    test.p_value < SIGNIFICANCE_LEVEL
}

/// Systems that are scored on one test set and tested against the first, which is the baseline.
/// `Display` formats the scores as a table.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub(crate) title: String,
    pub(crate) sentences: usize,
    /// The first system's name.
    baseline: String,
    /// The sentences, grouped by the length of their first reference.
    pub(crate) lengths: Vec<LengthGroup>,
    /// The scores of each system, in the order of `inputs.systems`. There is at least one.
    pub(crate) systems: Vec<SystemScores>,
    /// The test of a combined system against the better of those that it is made of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) parent_test: Option<ParentTest>,
    warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) inputs: Inputs,
    #[serde(skip)]
    pub(crate) preprocessing: Preprocessing,
    #[serde(skip)]
    pub(crate) resampling: Resampling,
}

/// The BLEU of a combined system against that of its better *parent*, a system that it is made of.
#[derive(Debug, Serialize)]
pub(crate) struct ParentTest {
    system: String,
    parent: String,
    bleu: PairedTestResult,
}

impl fmt::Display for ParentTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { system, parent, bleu } = self;
        write!(
            f,
            "{system} against its better parent, {parent}: {:+.2} BLEU, p = {:.4}",
            bleu.difference,
            bleu.rounded_p_value()
        )
    }
}

/// The results of one system.
#[derive(Debug, Default, Serialize)]
pub(crate) struct SystemScores {
    pub name: String,
    /// The result under each metric. BLEU is always the first.
    #[serde(serialize_with = "serialize_by_name")]
    pub metrics: Vec<MetricScore>,
    /// The BLEU of each of the comparison's length groups.
    pub bleu_by_length: Vec<f64>,
    /// How much of the output is not in the references' language. It is `None` if there is no
    /// usable text in another language to compare with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrong_language: Option<WrongLanguage>,
    /// What the output has broken of the source, if that was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub damage: Option<Damage>,
    /// For each metric, the score of each sentence.
    #[serde(skip)]
    pub sentence_scores: Vec<Vec<f64>>,
}

fn serialize_by_name<S: Serializer>(
    metrics: &[MetricScore],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(metrics.iter().map(|result| (result.kind.name(), result)))
}

impl SystemScores {
    pub fn bleu(&self) -> &MetricScore {
        &self.metrics[0]
    }
}

impl Comparison {
    /// Scores and tests every system, in parallel. The results do not depend on the number of
    /// threads.
    pub fn new(mut inputs: Inputs, settings: &Settings) -> Result<Self> {
        inputs.pair_up()?;
        let (kinds, references) = (settings.all_kinds(), &inputs.references);
        let (preprocessing, resampling) = (settings.metrics.preprocessing, settings.resampling);
        let metrics =
            kinds.iter().map(|kind| kind.build(settings.metrics, references)).collect_vec();
        inputs.check(&metrics)?;

        let outputs = || inputs.systems.iter().map(|system| &system.translations);
        let mut warnings =
            outputs().flat_map(|output| output.mismatch_warnings(&metrics, references)).collect();
        let detector = WrongLanguageDetector::train(&inputs, &mut warnings);
        let lengths = length_groups(&references[0], preprocessing.tokenization);
        let systems = inputs.systems.iter().map(|system| SystemScores {
            name: system.name.clone(),
            wrong_language: detector.as_ref().map(|detector| detector.detect(&system.translations)),
            damage: inputs.source.as_ref().map(|source| {
                Damage::count(source, &system.translations, references, settings.damage)
            }),
            ..SystemScores::default()
        });
        let mut systems = systems.collect_vec();
        for (&kind, metric) in kinds.iter().zip(&metrics) {
            let all_scores: Vec<_> =
                outputs().map(|output| Scores::new(&**metric, output, references)).try_collect()?;
            for (index, (system, scores)) in systems.iter_mut().zip(&all_scores).enumerate() {
                // The first metric is BLEU.
                if system.metrics.is_empty() {
                    let bleu =
                        |group: &LengthGroup| scores.subset_score(group.lines.iter().copied());
                    system.bleu_by_length = lengths.iter().map(bleu).collect();
                }
                let baseline = (index > 0).then_some(&all_scores[0]);
                system.metrics.push(MetricScore::new(kind, scores, baseline, resampling)?);
                system.sentence_scores.push(scores.sentences().collect());
            }
        }
        Ok(Self {
            title: inputs.title.clone(),
            sentences: references[0].lines.len(),
            baseline: systems[0].name.clone(),
            lengths,
            systems,
            parent_test: None,
            warnings,
            inputs,
            preprocessing,
            resampling,
        })
    }

    /// Tests the BLEU of `system` against that of the best of its `parents`. Does nothing unless all
    /// of them are compared here.
    pub fn test_against_parents(&mut self, system: &str, parents: &[String]) -> Result<()> {
        let Inputs { systems, references, .. } = &self.inputs;
        let settings = MetricSettings { preprocessing: self.preprocessing, ..Default::default() };
        let metric = MetricKind::Bleu.build(settings, references);
        let scores_of = |name: &str| {
            let system = systems.iter().find(|system| system.name == name)?;
            Some(Scores::new(&*metric, &system.translations, references))
        };
        let bleu = |name| Some((self.bleu(name)?.score, name));
        let all: Option<Vec<_>> = parents.iter().map(|name| bleu(name)).collect();
        let best = all.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, parent)) = best else { return Ok(()) };
        let Some((own, other)) = scores_of(system).zip(scores_of(parent)) else { return Ok(()) };
        let resampling = Resampling { intervals: false, ..self.resampling };
        let result = MetricScore::new(MetricKind::Bleu, &own?, Some(&other?), resampling)?;
        self.parent_test = result.baseline.map(|bleu| ParentTest {
            system: system.to_owned(),
            parent: parent.to_owned(),
            bleu,
        });
        Ok(())
    }

    /// The BLEU of the named system, with its confidence interval and significance test.
    pub fn bleu(&self, system: &str) -> Option<&MetricScore> {
        self.systems.iter().find(|scores| scores.name == system).map(SystemScores::bleu)
    }

    /// Warnings about what may make the scores misleading, such as text that was tokenized on one
    /// side only.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// For each metric, the result of each system.
    pub(crate) fn by_metric(&self) -> impl Iterator<Item = Vec<&MetricScore>> {
        let column = |metric| self.systems.iter().map(|system| &system.metrics[metric]).collect();
        (0..self.systems[0].metrics.len()).map::<Vec<&MetricScore>, _>(column)
    }

    /// For each kind of damage that the test set can show, its label and each system's count.
    pub(crate) fn by_damage(&self) -> Vec<(&'static str, Vec<&DamageCount>)> {
        let systems =
            self.systems.iter().flat_map(|system| &system.damage).map(Damage::kinds).collect_vec();
        let labels = systems.first().into_iter().flatten().map(|&(label, _)| label);
        let counts = |kind: usize| systems.iter().map(|kinds| kinds[kind].1).collect_vec();
        let kinds = labels.enumerate().map(|(kind, label)| (label, counts(kind)));
        kinds.filter(|(_, counts)| counts.iter().any(|count| count.total > 0)).collect()
    }

    /// Each metric's label and signature. They are taken from the last system, because the
    /// baseline's signature lacks the significance test.
    pub(crate) fn signatures(&self) -> impl Iterator<Item = (&str, &str)> {
        let metrics = self.systems.last().into_iter().flat_map(|system| &system.metrics);
        metrics.map(|result| (result.label, &*result.signature))
    }
}
