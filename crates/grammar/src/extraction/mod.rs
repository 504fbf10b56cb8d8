//! Extracts the rule table of an aligned corpus, by an external merge sort on all threads.
//!
//! 1. `counts` enumerates the rules of each block of lines, and sorts them into *runs*: lists of
//!    rules with their counts, ordered by source side.
//! 2. `merge` merges the runs into one sorted list, cut into *partitions* that threads can process
//!    alone. The cuts fall between source sides, so one partition has all the rules of a side.
//! 3. `target_totals` sums the counts of each target side across the partitions.
//! 4. `scoring` computes the features of one partition's rules, and encodes them for the table.
//!
//! `pipeline` drives these four.
//!
//! With `shard`, several machines can share step 1. A *shard* is a range of the corpus's lines, and
//! a *part* is the file of one shard's counts. Each part enters step 2 as one run. So shards divide
//! the input, while partitions divide the rules.
//!
//! Runs and partitions are kept in *scratch space*: in memory as far as the limit on memory allows,
//! and in temporary files beyond that.
//!
//! Counts are fixed-point integers, whose sums are the same in any order. So the bytes of the table
//! do not depend on the number of threads, the limit on memory or the number of shards.

mod counts;
mod merge;
mod pipeline;
mod run;
mod run_builder;
mod scoring;
mod shard;
mod target_totals;

pub use counts::expected_table_bytes;
pub(crate) use pipeline::NO_RULES;
pub use pipeline::{Extraction, extract};
pub use shard::{PART_FORMAT, Part, merge_parts};
