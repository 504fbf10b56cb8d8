//! The flags that choose which rules are extracted.

use hiero_engine::internal::ranges;
use hiero_grammar::MAX_GAPS;

use crate::console::within;

#[derive(clap::Args)]
pub(crate) struct RuleFlags {
    /// The most gaps in a rule; 0 gives plain phrases
    #[arg(long, value_name = "N", default_value_t = MAX_GAPS, value_parser = within(ranges::GAPS))]
    pub max_gaps: usize,
    /// Leave out rules with gaps that occur fewer than N times over all alignments [default: 1; for
    /// the views that train aligns itself, their number]
    #[arg(long, value_name = "N", value_parser = within(ranges::MIN_COUNT))]
    pub min_gapped_count: Option<usize>,
    /// Leave out any rule that occurs fewer than N times, but those for a single word
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = within(ranges::MIN_COUNT))]
    pub min_count: usize,
}
