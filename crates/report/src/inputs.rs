//! The inputs and settings of a comparison, and the checks that run before any scoring.

use hiero_io::{Error, Result, escape_controls};
use hiero_metrics::{DamageSettings, Document, Metric, MetricKind, MetricSettings, Resampling};
use itertools::{Itertools, chain};

use crate::System;

/// One test set, and the systems' translations of it.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// The name of the test set or direction.
    pub title: String,
    /// The source text, if it was given.
    pub source: Option<Document>,
    /// At least one set of references.
    pub references: Vec<Document>,
    /// At least one system. The first is the baseline.
    pub systems: Vec<System>,
    /// Samples of languages other than the references', for detecting output in a wrong language.
    /// Each document's name is that of its language.
    pub other_languages: Vec<Document>,
}

/// How systems are scored. The default is every metric, with intervals.
#[derive(Clone, Debug)]
pub struct Settings<'a> {
    /// The metrics to report beside BLEU.
    pub kinds: Vec<MetricKind>,
    /// The settings that the metrics share.
    pub metrics: MetricSettings<'a>,
    /// The significance test, whether to compute confidence intervals, the number of samples and
    /// the seed.
    pub resampling: Resampling,
    /// What translations must keep of the source, if that is given.
    pub damage: DamageSettings<'a>,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Self {
            kinds: MetricKind::ALL.into(),
            metrics: MetricSettings::default(),
            resampling: Resampling::default(),
            damage: DamageSettings::default(),
        }
    }
}

impl Settings<'_> {
    /// The metrics to report. BLEU is always included and comes first, because the plots need it.
    pub fn all_kinds(&self) -> Vec<MetricKind> {
        chain([MetricKind::Bleu], self.kinds.iter().copied()).unique().collect()
    }
}

impl Inputs {
    /// Checks that the files of the test set are parallel, and removes the segments that are not
    /// scored: surplus blank lines at the end, and those for which a WMT set has no reference.
    pub(crate) fn pair_up(&mut self) -> Result<()> {
        let line_numbers = |system: &System| {
            let Document { lines, outline, .. } = &system.translations;
            (0..lines.len()).map(|index| outline.line(index)).collect_vec()
        };
        let translations = self.systems.iter_mut().map(|system| &mut system.translations);
        Document::pair_up(chain!(&mut self.source, translations, &mut self.references))?;
        // Keep the derivations of the segments that remain. Only the decoder's JSON has
        // derivations, and there a segment's line number is its position in the original list,
        // counted from 1.
        for system in self.systems.iter_mut().filter(|system| !system.derivations.is_empty()) {
            system.derivations = line_numbers(system)
                .iter()
                .map(|line| system.derivations[line - 1].clone())
                .collect();
        }
        Ok(())
    }

    pub(crate) fn check(&self, metrics: &[Box<dyn Metric + '_>]) -> Result<()> {
        if self.systems.is_empty() {
            return Err(Error::Invalid("there are no systems to compare".to_owned()));
        }
        check_distinct("systems", self.systems.iter().map(|system| &*system.name))?;
        check_distinct("languages", self.other_languages.iter().map(|sample| &*sample.name))?;
        for System { translations, .. } in &self.systems {
            metrics
                .iter()
                .try_for_each(|metric| translations.check(&**metric, &self.references))?;
        }
        Ok(())
    }
}

fn check_distinct<'a>(plural_noun: &str, names: impl Iterator<Item = &'a str>) -> Result<()> {
    let Some(name) = names.duplicates().next().map(escape_controls) else { return Ok(()) };
    Err(Error::Usage(format!("two {plural_noun} are named `{name}`; give each a name of its own")))
}
