//! All that is reported of one system under one metric, as a line and as JSON.

use std::fmt;
use std::num::NonZeroUsize;

use hiero_io::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::scores::with_normalization;
use crate::{BleuStatistics, Interval, MetricKind, PairedTest, Sampling, Scores};

/// How intervals and p-values are drawn.
#[derive(Clone, Copy, Debug)]
pub struct Resampling {
    /// Whether scores get intervals.
    pub intervals: bool,
    /// The test against a baseline.
    pub test: PairedTest,
    /// The samples to draw, if not the customary number for each method.
    pub samples: Option<NonZeroUsize>,
    /// The seed of the samples.
    pub seed: u64,
}

impl Default for Resampling {
    fn default() -> Self {
        Self { intervals: true, test: PairedTest::Randomization, samples: None, seed: 1 }
    }
}

impl Resampling {
    /// The samples that `method` draws. Intervals are drawn by the bootstrap.
    pub fn sampling(self, method: PairedTest) -> Sampling {
        Sampling { samples: self.samples.unwrap_or(method.default_samples()), seed: self.seed }
    }

    /// The fields that it adds to a signature.
    fn signature(self, is_tested: bool) -> String {
        let methods = [(self.intervals, PairedTest::Bootstrap), (is_tested, self.test)];
        let methods = methods.into_iter().filter(|(is_used, _)| *is_used).dedup();
        let counts = methods.map(|(_, method)| {
            let name = if method == PairedTest::Bootstrap { "bs" } else { "ar" };
            format!("|{name}:{}", self.sampling(method).samples)
        });
        counts
            .chain((self.intervals || is_tested).then(|| format!("|seed:{}", self.seed)))
            .collect()
    }
}

/// What one metric found.
#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    /// The metric.
    #[serde(skip)]
    pub kind: MetricKind,
    /// Its name to show.
    #[serde(skip)]
    pub label: &'static str,
    /// Whether it is an error rate.
    #[serde(skip)]
    pub lower_is_better: bool,
    /// The score of the corpus.
    pub score: f64,
    /// The metric's signature, with the sampling after its first field, where sacreBLEU has it.
    pub signature: String,
    /// The parts of the score, if it is BLEU.
    #[serde(flatten)]
    pub bleu: Option<BleuParts>,
    /// The interval, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<Interval>,
    /// The test against a baseline, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Difference>,
}

/// What BLEU is made of.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct BleuParts {
    /// The percentage of n-grams that match, for each order.
    pub precisions: [f64; 4],
    /// The factor for being too short.
    pub brevity_penalty: f64,
    /// The words of the translations.
    pub hypothesis_length: u64,
    /// The words of the references that are closest in length.
    pub reference_length: u64,
}

/// The outcome of a paired test.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Difference {
    /// The baseline's score.
    pub score: f64,
    /// The system's score less the baseline's.
    pub difference: f64,
    /// The test.
    pub test: PairedTest,
    /// How often chance gives as large a difference.
    pub p_value: f64,
}

impl Difference {
    /// The p-value to four decimals. Rounding up keeps a small one from reading as 0.
    pub fn rounded_p_value(&self) -> f64 {
        (self.p_value * 1e4 - 1e-9).ceil() / 1e4
    }
}

impl Figures {
    /// The figures of `scores`, which a metric of this `kind` gave, as it gave those of `baseline`.
    pub fn new(
        kind: MetricKind,
        scores: &Scores,
        baseline: Option<&Scores>,
        resampling: Resampling,
    ) -> Result<Self> {
        let (metric, score, test) = (scores.metric(), scores.corpus(), resampling.test);
        let compare = |baseline: &Scores| -> Result<_> {
            let p_value = scores.p_value(baseline, test, resampling.sampling(test))?;
            let theirs = baseline.corpus();
            Ok(Difference { score: theirs, difference: score - theirs, test, p_value })
        };
        let bleu = (kind == MetricKind::Bleu).then(|| BleuStatistics::from_row(&scores.total()));
        let fields = resampling.signature(baseline.is_some()) + "|";
        let signature = metric.signature(scores.reference_count).replacen('|', &fields, 1);
        let was_normalized = baseline.into_iter().chain([scores]).any(|it| it.was_normalized);
        let bootstrap = resampling.sampling(PairedTest::Bootstrap);
        Ok(Self {
            kind,
            label: metric.label(),
            lower_is_better: metric.lower_is_better(),
            score,
            signature: with_normalization(signature, was_normalized),
            bleu: bleu.map(|bleu| BleuParts {
                precisions: bleu.precisions(),
                brevity_penalty: bleu.brevity_penalty(),
                hypothesis_length: bleu.hypothesis_length,
                reference_length: bleu.reference_length,
            }),
            interval: resampling.intervals.then(|| scores.interval(bootstrap)),
            baseline: baseline.map(compare).transpose()?,
        })
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let digits = self.kind.digits();
        write!(out, "{} {:.digits$} ", self.label, self.score)?;
        if let Some(Interval { low, high }) = self.interval {
            write!(out, "[{low:.digits$}, {high:.digits$}] ")?;
        }
        if let Some(test @ Difference { score, difference, .. }) = self.baseline {
            let p_value = test.rounded_p_value();
            write!(out, "(baseline {score:.digits$}, {difference:+.digits$}, p = {p_value:.4}) ")?;
        }
        if let Some(bleu) = self.bleu {
            write!(
                out,
                "({:.1}, BP {:.3}, length {}/{}) ",
                bleu.precisions.iter().format("/"),
                bleu.brevity_penalty,
                bleu.hypothesis_length,
                bleu.reference_length,
            )?;
        }
        out.write_str(&self.signature)
    }
}
