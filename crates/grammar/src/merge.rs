//! Merges runs into parts: runs over disjoint ranges of source sides, in the order of their keys.

use hiero_io::Result;
use hiero_io::scratch::Scratch;
use itertools::Itertools;
use rayon::prelude::*;

use crate::OrientationCounts;
use crate::key::Fields;
use crate::runs::{RECORDS_PER_MARK, Record, Run, RunWriter, records, sort_prefix};

/// The memory that a thread needs for each record of a part, at any stage up to its writing.
const BYTES_PER_RECORD: usize = 512;
/// Memory allowing, a part has at least so many marks, and there are at most so many parts.
const MARKS_PER_PART: usize = 128;
const PARTS: usize = 256;
/// Entering a run costs about one mark's worth of records, so a part takes this many from each.
const MARKS_PER_RUN: usize = 4;

/// What becomes of a rule that was seen with several sets of word links.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Links {
    /// Each keeps its record, so the result can be merged again.
    Apart,
    /// The most frequent stands for all.
    Commonest,
}

/// Runs that are too many to be merged at once in this much memory are merged in groups first.
pub(crate) fn merge(runs: Vec<Run>, links: Links, scratch: &Scratch) -> Result<Vec<Run>> {
    let most_marks = (scratch.items_per_thread(BYTES_PER_RECORD) / RECORDS_PER_MARK).max(1);
    let fan_in = (most_marks / MARKS_PER_RUN).max(2);
    // The runs of one layer are disjoint.
    let mut layers = runs.into_iter().map(|run| vec![run]).collect_vec();
    let merge_layers = |layers: Vec<Vec<Run>>, links| {
        let runs = layers.iter().flatten().collect_vec();
        let mut sample = runs.iter().flat_map(|run| run.marks.sources()).collect_vec();
        sample.par_sort_unstable();
        let step = MARKS_PER_PART.max(MARKS_PER_RUN * layers.len()).max(sample.len() / PARTS);
        let starts = sample.into_iter().step_by(step.min(most_marks)).dedup().collect_vec();
        let part = |(part, &start)| {
            merge_range(&runs, start, starts.get(part + 1).copied(), links)?.finish(scratch)
        };
        starts.par_iter().enumerate().map(part).collect::<Result<Vec<Run>>>()
    };
    while layers.len() > fan_in {
        let groups = layers.into_iter().chunks(fan_in);
        layers = groups
            .into_iter()
            .map(|group| merge_layers(group.collect(), Links::Apart))
            .collect::<Result<_>>()?;
    }
    merge_layers(layers, links)
}

fn merge_range(runs: &[&Run], start: &[u8], end: Option<&[u8]>, links: Links) -> Result<RunWriter> {
    let pieces: Vec<_> = runs.iter().map(|run| run.read_around(start, end)).try_collect()?;
    let mut found: Vec<Record> = Vec::new();
    for piece in &pieces {
        let from_start = records(piece).skip_while(|record| record.key < start);
        found.extend(from_start.take_while(|record| end.is_none_or(|end| record.key < end)));
    }
    // The stable sort finds the runs and merges them, faster than a heap over them would.
    let mut order: Vec<(u128, &Record)> =
        found.iter().map(|record| (sort_prefix(record.key), record)).collect();
    order.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.key.cmp(b.1.key)));

    let mut part = RunWriter::default();
    for rule in order.chunk_by(|a, b| identity(a.1.key, links) == identity(b.1.key, links)) {
        let mut sum = Record { key: &[], count: 0, orientations: OrientationCounts::default() };
        let mut best_count = 0;
        for same_links in rule.chunk_by(|a, b| a.1.key == b.1.key) {
            let count_before = sum.count;
            same_links.iter().for_each(|(_, record)| sum.add(record));
            if sum.count - count_before > best_count {
                (best_count, sum.key) = (sum.count - count_before, same_links[0].1.key);
            }
        }
        part.push(&sum);
    }
    Ok(part)
}

/// The part of `key` that records must share to be summed.
fn identity(key: &[u8], links: Links) -> &[u8] {
    if links == Links::Apart { key } else { &key[..key.len() - Fields::of(key).links.len()] }
}
