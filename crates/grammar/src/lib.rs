//! Hierarchical rules in target normalized form: their extraction, scoring and store.
//!
//! [`extract`] enumerates the rules of each sentence pair (`enumerate`), counts them in sorted runs
//! (`runs`), merges the runs (`merge`), scores the rules (`score`) and writes a [`Grammar`].
//! Runs spill to disk under a limit on memory, and a shard's are stored as a [`Part`].
//! `text` reads and writes the grammars of other toolkits.
//! This crate is internal: programs should depend on `hiero`.

mod counts;
mod enumerate;
mod extract;
mod filter;
mod key;
mod lexicon;
mod merge;
mod orientation;
mod rule;
mod rule_list;
mod runs;
mod score;
mod shard;
mod source;
mod store;
mod tables;
mod text;
mod totals;
mod writer;

pub use counts::expected_table_bytes;
pub use extract::{ExtractSettings, Extraction, extract};
pub use filter::write_filtered;
pub use orientation::{Boundary, Orientation, OrientationCounts};
pub use rule::{MAX_GAPS, Symbol, TargetNormalizedRule};
pub use rule_list::{RuleList, RuleOffset};
pub use score::extracted_features;
pub use shard::{FORMAT as PART_FORMAT, Part, merge_parts};
pub use source::{Revision, RuleSource, SourcePrefix, SourceSide};
pub use store::{FORMAT, Grammar};
pub use tables::{LexicalRow, LexicalTables};
pub use text::{Import, Speller, Toolkit, exported_features, source_text, target_text, write_text};
