//! Sums the counts of each target side, which gives the denominator of p(f|e).
//!
//! The rules arrive sorted by source side and cut into *source partitions*, so the rules of one
//! target side are scattered. Their counts are therefore hash-partitioned by target side, and each
//! *target partition* is summed alone.
//!
//! The totals are stored without their target sides, in the order of the rules that need them.
//! Suppose that a source partition has rules with the target sides `a b a c`, of which `a` and `c`
//! hash to target partition 0 and `b` to target partition 1. Then it gets two lists, with the
//! totals of `a a c` and of `b`. Scoring hashes each rule's target side again, and takes the next
//! total from that list.

use std::borrow::Cow;
use std::hash::BuildHasher;

use hiero_io::Result;
use hiero_io::scratch::{Grid, Scratch};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::run::{Run, records};
use crate::key;

pub(super) struct TargetTotals {
    /// Lists of totals, with a row for each target partition and a column for each source
    /// partition.
    totals: Grid<u64>,
    target_partitions: usize,
}

/// What one rule adds to the total of its target side.
#[derive(Serialize, Deserialize)]
struct TargetCount<'a> {
    target_side: &'a [u8],
    count: u64,
}

fn target_partition(target_side: &[u8], target_partitions: usize) -> usize {
    // The hash table in `sum_counts` uses the lowest and the highest bits of the hash, so the
    // partition is chosen by bits from the middle.
    let bits = (FxBuildHasher.hash_one(target_side) >> 24) as u32;
    ((u64::from(bits) * target_partitions as u64) >> 32) as usize
}

impl TargetTotals {
    pub fn new(source_partitions: &[Run], scratch: &Scratch) -> Result<Self> {
        let target_partitions = source_partitions.len();
        let counts = Grid::new(scratch, source_partitions.len(), |index| {
            partition_by_target(&source_partitions[index], target_partitions)
        })?;
        let totals =
            Grid::new(scratch, target_partitions, |index| Ok(sum_counts(&counts.column(index)?)))?;
        Ok(Self { totals, target_partitions })
    }

    /// The target total of each rule of the source partition at `index`. `target_sides` must be the
    /// target sides of all its rules, in their order.
    pub fn for_partition<'a>(
        &self,
        index: usize,
        target_sides: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Vec<u64>> {
        let lists = self.totals.column(index)?;
        let mut cursors = lists.iter().map(|totals| totals.iter()).collect_vec();
        let next_total = |target_side| {
            let cursor = &mut cursors[target_partition(target_side, self.target_partitions)];
            *cursor.next().expect("each rule has a total")
        };
        Ok(target_sides.map(next_total).collect())
    }
}

/// Encodes a [`TargetCount`] for each rule of `source_partition`, in one list per target partition.
fn partition_by_target(source_partition: &Run, target_partitions: usize) -> Result<Vec<Vec<u8>>> {
    let mut lists = vec![Vec::new(); target_partitions];
    for record in records(&source_partition.read()?) {
        let target_side = key::target_side(record.key);
        let list = &mut lists[target_partition(target_side, target_partitions)];
        postcard::to_io(&TargetCount { target_side, count: record.count }, list)
            .expect("writing to memory succeeds");
    }
    Ok(lists)
}

/// Sums one target partition, given its encoded [`TargetCount`]s from each source partition.
/// Returns lists of the same shape, in which each count is replaced by the total of its target
/// side.
fn sum_counts(lists: &[Cow<[u8]>]) -> Vec<Vec<u64>> {
    let (mut side_ids, mut totals) = (FxHashMap::<&[u8], u64>::default(), Vec::new());
    // The results hold the ids of target sides until the totals are complete.
    let mut results = vec![Vec::new(); lists.len()];
    for (list, result) in lists.iter().zip(&mut results) {
        let mut rest = &list[..];
        while let Ok((TargetCount { target_side, count }, after)) = postcard::take_from_bytes(rest)
        {
            let id = *side_ids.entry(target_side).or_insert_with(|| {
                totals.push(0);
                totals.len() as u64 - 1
            });
            totals[id as usize] += count;
            result.push(id);
            rest = after;
        }
    }
    results.iter_mut().flatten().for_each(|id| *id = totals[*id as usize]);
    results
}
