//! The flags that choose which rules are extracted.
//!
//! A *gap* is a nonterminal.

use hiero_engine::internal::ranges;
use hiero_grammar::MAX_GAPS;

use crate::console::integer_within;

#[derive(clap::Args)]
pub(crate) struct RuleFlags {
    /// The maximum number of gaps in a rule; 0 gives plain phrases
    #[arg(long, value_name = "N", default_value_t = MAX_GAPS, value_parser = integer_within(ranges::GAPS))]
    pub max_gaps: usize,
    /// Drop rules with gaps that occur fewer than N times over all alignments [default: 1, or the
    /// number of --views when `hiero train` aligns the text itself]
    #[arg(long, value_name = "N", value_parser = integer_within(ranges::MIN_COUNT))]
    pub min_gapped_count: Option<usize>,
    /// Drop all rules that occur fewer than N times, except those for a single source word
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = integer_within(ranges::MIN_COUNT))]
    pub min_count: usize,
}
