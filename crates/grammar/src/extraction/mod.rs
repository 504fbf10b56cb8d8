//! Extracts the rule table of an aligned corpus, by an external merge sort on all threads.
//!
//! 1. `counts` enumerates the rules of each block of lines, and sorts them into runs.
//! 2. `merge` merges the runs into partitions, each of which has a range of source sides.
//! 3. `target_totals` sums the counts of each target side across the partitions.
//! 4. `scoring` computes the features of one partition's rules, and encodes them for the table.
//!
//! `pipeline` drives these four. `shard` stores the counts of a range of lines in a file, so that
//! several machines can share the counting.
//!
//! Runs and partitions lie in scratch space, which spills to disk under a limit on memory. Counts
//! are integers, so the bytes of the table do not depend on the threads, the memory or the shards.

mod counts;
mod merge;
mod pipeline;
mod run;
mod run_builder;
mod scoring;
mod settings;
mod shard;
mod target_totals;

pub use counts::expected_table_bytes;
pub use pipeline::{Extraction, extract};
pub use settings::ExtractSettings;
pub use shard::{PART_FORMAT, Part, merge_parts};
