//! Merges runs into parts: runs over disjoint ranges of source sides, with one record for each
//! rule. A rule seen with several sets of word links keeps the most frequent.

use itertools::Itertools;
use rayon::prelude::*;

use crate::OrientationCounts;
use crate::key::Fields;
use crate::runs::{Record, Run, sort_prefix};

/// Sampled keys to a part, which makes a part some tens of thousands of records.
const SAMPLES_PER_PART: usize = 128;

/// The parts, in the order of their keys.
pub(crate) fn merge(runs: &[Run]) -> Vec<Run> {
    let mut sample: Vec<&[u8]> =
        runs.iter().flat_map(Run::sample).map(|key| Fields::of(key).source).collect();
    sample.par_sort_unstable();
    // Entering a run costs about one sample's worth of records, so parts grow with the runs' number.
    let step = SAMPLES_PER_PART.max(4 * runs.len());
    let starts: Vec<&[u8]> = sample.into_iter().step_by(step).dedup().collect();
    (0..starts.len())
        .into_par_iter()
        .map(|part| merge_range(runs, starts[part], starts.get(part + 1).copied()))
        .collect()
}

fn merge_range(runs: &[Run], start: &[u8], end: Option<&[u8]>) -> Run {
    let mut records: Vec<Record> = Vec::new();
    for run in runs {
        records.extend(
            run.iter_from(start).take_while(|record| end.is_none_or(|end| record.key < end)),
        );
    }
    // The stable sort finds the runs and merges them, faster than a heap over them would.
    let mut order: Vec<(u128, &Record)> =
        records.iter().map(|record| (sort_prefix(record.key), record)).collect();
    order.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.key.cmp(b.1.key)));

    let mut part = Run::default();
    for rule in order.chunk_by(|a, b| without_links(a.1.key) == without_links(b.1.key)) {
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
    part
}

fn without_links(key: &[u8]) -> &[u8] {
    &key[..key.len() - Fields::of(key).links.len()]
}
