//! The figures of several systems on one test set. Serialized, they are `hiero compare --json`.

use hiero_io::Result;
use hiero_metrics::{Difference, Figures, Reading, Resampling, Scores};
use itertools::Itertools;
use serde::{Serialize, Serializer};

use crate::language::{Identifier, WrongLanguage};
use crate::lengths::{LengthGroup, length_groups};
use crate::{Inputs, Settings};

/// A difference is called significant if its p-value is below this.
pub(crate) const SIGNIFICANCE_LEVEL: f64 = 0.05;

pub(crate) fn is_significant(difference: &Difference) -> bool {
    difference.p_value < SIGNIFICANCE_LEVEL
}

/// Systems scored on one test set, and tested against the first. It displays as a table.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub(crate) title: String,
    pub(crate) sentences: usize,
    baseline: String,
    pub(crate) lengths: Vec<LengthGroup>,
    /// There is at least one, and they are in the order of the inputs' systems.
    pub(crate) systems: Vec<Outcome>,
    warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) inputs: Inputs,
    #[serde(skip)]
    pub(crate) reading: Reading,
    #[serde(skip)]
    pub(crate) resampling: Resampling,
}

/// The figures of one system.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Outcome {
    pub name: String,
    /// BLEU is the first.
    #[serde(serialize_with = "by_name")]
    pub metrics: Vec<Figures>,
    pub bleu_by_length: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrong_language: Option<WrongLanguage>,
    /// For each metric, the score of each sentence.
    #[serde(skip)]
    pub sentence_scores: Vec<Vec<f64>>,
}

fn by_name<S: Serializer>(metrics: &[Figures], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(metrics.iter().map(|figures| (figures.kind.name(), figures)))
}

impl Outcome {
    pub fn bleu(&self) -> &Figures {
        &self.metrics[0]
    }
}

impl Comparison {
    /// Scores and tests every system, on all threads. The figures do not depend on their number.
    pub fn new(mut inputs: Inputs, settings: &Settings) -> Result<Self> {
        inputs.pair_up()?;
        let (kinds, references) = (settings.all_kinds(), &inputs.references);
        let (reading, resampling) = (settings.metrics.reading, settings.resampling);
        let metrics =
            kinds.iter().map(|kind| kind.build(settings.metrics, references)).collect_vec();
        inputs.check(&metrics)?;

        let texts = || inputs.systems.iter().map(|system| &system.translations);
        let mut warnings = texts().flat_map(|text| text.mismatches(&metrics, references)).collect();
        let identifier = Identifier::learn(&inputs, &mut warnings);
        let lengths = length_groups(&references[0], reading.tokenization);
        let systems = inputs.systems.iter().map(|system| Outcome {
            name: system.name.clone(),
            wrong_language: identifier.as_ref().map(|known| known.judge(&system.translations)),
            ..Outcome::default()
        });
        let mut systems = systems.collect_vec();
        for (&kind, metric) in kinds.iter().zip(&metrics) {
            let all: Vec<_> =
                texts().map(|text| Scores::new(&**metric, text, references)).try_collect()?;
            for (place, (system, scores)) in systems.iter_mut().zip(&all).enumerate() {
                if system.metrics.is_empty() {
                    let bleu = |group: &LengthGroup| scores.part(group.lines.iter().copied());
                    system.bleu_by_length = lengths.iter().map(bleu).collect();
                }
                let baseline = (place > 0).then_some(&all[0]);
                system.metrics.push(Figures::new(kind, scores, baseline, resampling)?);
                system.sentence_scores.push(scores.sentences().collect());
            }
        }
        Ok(Self {
            title: inputs.title.clone(),
            sentences: references[0].lines.len(),
            baseline: systems[0].name.clone(),
            lengths,
            systems,
            warnings,
            inputs,
            reading,
            resampling,
        })
    }

    /// The BLEU of the system of this name, with its interval and test.
    pub fn bleu(&self, system: &str) -> Option<&Figures> {
        self.systems.iter().find(|outcome| outcome.name == system).map(Outcome::bleu)
    }

    /// What may make the figures misleading, such as text that was tokenized on one side only.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// For each metric, the figures of each system.
    pub(crate) fn by_metric(&self) -> impl Iterator<Item = Vec<&Figures>> {
        let column = |metric| self.systems.iter().map(|system| &system.metrics[metric]).collect();
        (0..self.systems[0].metrics.len()).map::<Vec<&Figures>, _>(column)
    }

    /// Each metric's label and signature. The last system's has the test, if there is one.
    pub(crate) fn signatures(&self) -> impl Iterator<Item = (&str, &str)> {
        let metrics = self.systems.last().into_iter().flat_map(|system| &system.metrics);
        metrics.map(|figures| (figures.label, &*figures.signature))
    }
}
