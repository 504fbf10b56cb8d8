//! The result of one system under one metric, as `hiero score` prints it in text and in JSON.

use std::fmt;
use std::num::NonZeroUsize;

use hiero_io::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::scores::mark_normalization;
use crate::{BleuStatistics, Interval, MetricKind, PairedTest, Sampling, Scores};

/// The settings of confidence intervals and paired significance tests.
#[derive(Clone, Copy, Debug)]
pub struct Resampling {
    /// Whether to compute bootstrap confidence intervals.
    pub intervals: bool,
    /// The test against a baseline.
    pub test: PairedTest,
    /// The number of samples, or `None` for each method's default.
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
    /// The number of samples and the seed for `method`. Confidence intervals use those for
    /// [`PairedTest::Bootstrap`].
    pub fn sampling(self, method: PairedTest) -> Sampling {
        Sampling { samples: self.samples.unwrap_or(method.default_samples()), seed: self.seed }
    }

    /// The fields that resampling adds to a signature, such as `|bs:1000|ar:10000|seed:1`: the
    /// samples of the bootstrap and of approximate randomization. `is_tested` says that there is a
    /// baseline to test against.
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

/// A system's corpus score under one metric, with its signature and, if they were requested, its
/// confidence interval and its test against a baseline.
#[derive(Clone, Debug, Serialize)]
pub struct MetricScore {
    /// The metric that gave the score.
    #[serde(skip)]
    pub kind: MetricKind,
    /// The metric's name for display, such as `BLEU`.
    #[serde(skip)]
    pub label: &'static str,
    /// Whether the metric is an error rate.
    #[serde(skip)]
    pub lower_is_better: bool,
    /// The score of the corpus.
    pub score: f64,
    /// The metric's signature. As in sacreBLEU, the resampling fields follow the first field.
    pub signature: String,
    /// The precisions, brevity penalty and lengths, if the metric is BLEU.
    #[serde(flatten)]
    pub bleu: Option<BleuDetails>,
    /// The interval, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<Interval>,
    /// The test against a baseline, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<PairedTestResult>,
}

/// The quantities from which a BLEU score is computed.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct BleuDetails {
    /// The percentage of n-grams that match, for each order.
    pub precisions: [f64; 4],
    /// The factor, from 0 to 1, that penalizes hypotheses shorter than their references.
    pub brevity_penalty: f64,
    /// The total length of the hypotheses, in words.
    pub hypothesis_length: u64,
    /// The total length of the references that are closest in length to each hypothesis.
    pub reference_length: u64,
}

/// The result of a paired significance test against a baseline.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct PairedTestResult {
    /// The baseline's score.
    pub score: f64,
    /// The system's score minus the baseline's.
    pub difference: f64,
    /// The test that gave the p-value.
    pub test: PairedTest,
    /// The probability of a difference at least this large if the systems are equally good.
    pub p_value: f64,
}

impl PairedTestResult {
    /// The p-value, rounded up to four decimals so that a small one is not printed as 0.
    pub fn rounded_p_value(&self) -> f64 {
        // The 1e-9 keeps a rounding error from raising a value that has exactly four decimals.
        (self.p_value * 1e4 - 1e-9).ceil() / 1e4
    }
}

impl MetricScore {
    /// Summarizes `scores`, and tests them against `baseline` if there is one. Both must come from
    /// a metric of this `kind`.
    pub fn new(
        kind: MetricKind,
        scores: &Scores,
        baseline: Option<&Scores>,
        resampling: Resampling,
    ) -> Result<Self> {
        let (metric, score, test) = (scores.metric(), scores.corpus_score(), resampling.test);
        let compare = |baseline: &Scores| -> Result<_> {
            let p_value = scores.p_value(baseline, test, resampling.sampling(test))?;
            let baseline_score = baseline.corpus_score();
            Ok(PairedTestResult {
                score: baseline_score,
                difference: score - baseline_score,
                test,
                p_value,
            })
        };
        let bleu = (kind == MetricKind::Bleu)
            .then(|| BleuStatistics::from_row(&scores.corpus_statistics()));
        let fields = resampling.signature(baseline.is_some()) + "|";
        let signature = metric.signature(scores.reference_count).replacen('|', &fields, 1);
        // If reading a file changed its text to Unicode NFC, the signature says so.
        let was_normalized = baseline.into_iter().chain([scores]).any(|it| it.was_normalized);
        let bootstrap = resampling.sampling(PairedTest::Bootstrap);
        Ok(Self {
            kind,
            label: metric.label(),
            lower_is_better: metric.lower_is_better(),
            score,
            signature: mark_normalization(signature, was_normalized),
            bleu: bleu.map(|bleu| BleuDetails {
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

impl fmt::Display for MetricScore {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let digits = self.kind.digits();
        write!(out, "{} {:.digits$} ", self.label, self.score)?;
        if let Some(Interval { low, high }) = self.interval {
            write!(out, "[{low:.digits$}, {high:.digits$}] ")?;
        }
        if let Some(test @ PairedTestResult { score, difference, .. }) = self.baseline {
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
