//! Merges sorted runs into partitions, and sums the records of each rule. A record has a rule's
//! counts and its key: the rule encoded as bytes, its source side first and its word links last.
//!
//! A partition is a run that has all the records whose source sides sort between two splitters, so
//! the partitions can be merged, and later scored, in parallel. As in sample sort, the splitters
//! are drawn from a sample. The sample is the *marks*: the entries of the runs' sparse indexes, one
//! for every [`RECORDS_PER_MARK`] records. Sizes here are counted in marks too.

use hiero_io::Result;
use hiero_io::scratch::Scratch;
use itertools::Itertools;
use rayon::prelude::*;

use super::run::{RECORDS_PER_MARK, Record, Run, RunWriter, records, sort_prefix};
use crate::key::RuleKey;

/// The peak memory that a thread needs for each record of a partition, from merging to writing.
const BYTES_PER_RECORD: usize = 512;
/// Unless memory is too short, a partition has at least this many marks.
const MIN_MARKS_PER_PARTITION: usize = 128;
/// Unless memory is too short, there are at most about this many partitions.
const MAX_PARTITIONS: usize = 256;
/// Seeking into a run wastes about one mark's records. To amortize that, a partition should take
/// this many marks from each run.
const MIN_MARKS_PER_RUN: usize = 4;

/// What a merge does with a rule that was seen with several different sets of links.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LinkSets {
    /// Each set of links keeps its own record, so the result can be merged again.
    KeepAll,
    /// The rule gets one record, with the summed counts and the most frequent set of links.
    KeepMostFrequent,
}

/// One sorted sequence of records, held as runs with disjoint and ascending ranges of source sides.
type Sequence = Vec<Run>;

/// Merges `runs` into partitions, in the order of their keys. If the runs are too many for the
/// memory, they are merged in several passes.
pub(super) fn merge(runs: Vec<Run>, link_sets: LinkSets, scratch: &Scratch) -> Result<Vec<Run>> {
    let max_marks = (scratch.items_per_thread(BYTES_PER_RECORD) / RECORDS_PER_MARK).max(1);
    let fan_in = (max_marks / MIN_MARKS_PER_RUN).max(2);
    let mut sequences: Vec<Sequence> = runs.into_iter().map(|run| vec![run]).collect();
    while sequences.len() > fan_in {
        let groups = sequences.into_iter().chunks(fan_in);
        sequences = groups
            .into_iter()
            .map(|group| merge_sequences(group.collect(), LinkSets::KeepAll, max_marks, scratch))
            .collect::<Result<_>>()?;
    }
    merge_sequences(sequences, link_sets, max_marks, scratch)
}

/// Merges `sequences` in one pass, into partitions of at most about `max_marks` marks each.
fn merge_sequences(
    sequences: Vec<Sequence>,
    link_sets: LinkSets,
    max_marks: usize,
    scratch: &Scratch,
) -> Result<Sequence> {
    let runs = sequences.iter().flatten().collect_vec();
    let mut sample = runs.iter().flat_map(|run| run.index.sources()).collect_vec();
    sample.par_sort_unstable();
    let marks_per_partition = MIN_MARKS_PER_PARTITION
        .max(MIN_MARKS_PER_RUN * sequences.len())
        .max(sample.len() / MAX_PARTITIONS)
        .min(max_marks);
    let splitters = sample.into_iter().step_by(marks_per_partition).dedup().collect_vec();
    let partitions = splitters.par_iter().enumerate().map(|(index, &start)| {
        let end = splitters.get(index + 1).copied();
        merge_range(&runs, start, end, link_sets)?.finish(scratch)
    });
    partitions.collect()
}

/// A record with the [`sort_prefix`] of its key.
struct SortEntry<'a> {
    prefix: u128,
    record: &'a Record<'a>,
}

/// Merges the records whose source sides lie in `start..end`. The last range has no `end`.
fn merge_range(
    runs: &[&Run],
    start: &[u8],
    end: Option<&[u8]>,
    link_sets: LinkSets,
) -> Result<RunWriter> {
    let buffers: Vec<_> = runs.iter().map(|run| run.read_covering(start, end)).try_collect()?;
    let mut in_range: Vec<Record> = Vec::new();
    for bytes in &buffers {
        let from_start = records(bytes).skip_while(|record| record.key < start);
        in_range.extend(from_start.take_while(|record| end.is_none_or(|end| record.key < end)));
    }
    // The stable sort detects the sorted runs and merges them, faster than a k-way heap would.
    let mut sorted = in_range
        .iter()
        .map(|record| SortEntry { prefix: sort_prefix(record.key), record })
        .collect_vec();
    sorted.sort_by(|a, b| a.prefix.cmp(&b.prefix).then_with(|| a.record.key.cmp(b.record.key)));

    let mut partition = RunWriter::default();
    let is_same_group = |a: &SortEntry, b: &SortEntry| {
        grouping_key(a.record.key, link_sets) == grouping_key(b.record.key, link_sets)
    };
    for group in sorted.chunk_by(is_same_group) {
        partition.push(&sum_records(group));
    }
    Ok(partition)
}

/// The bytes of `key` that records must share to be summed.
fn grouping_key(key: &[u8], link_sets: LinkSets) -> &[u8] {
    match link_sets {
        LinkSets::KeepAll => key,
        LinkSets::KeepMostFrequent => &key[..key.len() - RuleKey::parse(key).links.len()],
    }
}

/// Sums the sorted records of one rule. The sum gets the key whose links have the greatest count,
/// or the first such key in a tie.
#[inline]
fn sum_records<'a>(group: &[SortEntry<'a>]) -> Record<'a> {
    let mut sum = Record::new(&[]);
    let mut best_count = 0;
    for same_links in group.chunk_by(|a, b| a.record.key == b.record.key) {
        let count_before = sum.count;
        same_links.iter().for_each(|entry| sum.add(entry.record));
        let count = sum.count - count_before;
        if count > best_count {
            (best_count, sum.key) = (count, same_links[0].record.key);
        }
    }
    sum
}
