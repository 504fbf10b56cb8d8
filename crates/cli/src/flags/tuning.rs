//! The flags of tuning, which `hiero train` and `hiero tune` share.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hiero_engine::TrainSettings;
use hiero_engine::internal::{Tuning, ranges};
use hiero_metrics::TuningMetric;

use crate::console::integer_within;

#[derive(clap::Args)]
pub(crate) struct TuningFlags {
    /// The metric to maximize; chrf suits languages with long words [default: the model's, or bleu]
    #[arg(long, value_name = "NAME", value_parser = metric_parser())]
    pub metric: Option<TuningMetric>,
    /// The number of tuning iterations, each of which decodes the dev set and runs MIRA
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().iterations, value_parser = integer_within(ranges::ITERATIONS))]
    iterations: usize,
    /// Features whose weights stay at 0, separated by commas; distortion, rarity and orientation
    /// each name a group of features
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    without: Vec<String>,
    /// The random seed
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().seed)]
    seed: u64,
}

pub(crate) fn metric_parser() -> impl TypedValueParser<Value = TuningMetric> {
    PossibleValuesParser::new(TuningMetric::ALL.iter().map(|metric| metric.name()))
        .try_map(|name| name.parse::<TuningMetric>())
}

impl TuningFlags {
    pub fn tuning(&self) -> Tuning {
        Tuning { iterations: self.iterations, without: self.without.clone(), seed: self.seed }
    }
}
