//! Sorted runs: sequences of rule counts in the order of their keys. A key is a rule encoded as
//! bytes, with its source side first.
//!
//! Records vary in length, so a run has a sparse index that lets a reader start in the middle. An
//! entry of that index is a mark. A run of 600 records has marks at records 0, 256 and 512, and a
//! final mark at its end, which repeats the source side of record 599.

use std::borrow::Cow;

use hiero_io::Result;
use hiero_io::scratch::{Chunk, Scratch};
use serde::{Deserialize, Serialize};

use crate::key::{self, RuleKey};
use crate::orientation::OrientationCounts;

pub(super) const RECORDS_PER_MARK: usize = 256;

/// The greatest sum of counts that a part (the stored counts of one shard of the corpus) may have,
/// so that adding parts does not overflow.
pub(super) const MAX_TOTAL_COUNT: u64 = 1 << 54;

/// The counts of a rule with one particular set of word links.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Record<'a> {
    pub key: &'a [u8],
    /// The fractional count, in fixed point: each extracted phrase pair divides a count of 1 among
    /// its rules. [`Self::occurrences`] counts each extraction as 1 instead.
    pub count: u64,
    pub orientations: OrientationCounts,
}

impl<'a> Record<'a> {
    /// A record whose counts are all 0.
    pub fn new(key: &'a [u8]) -> Self {
        Self { key, count: 0, orientations: OrientationCounts::default() }
    }

    pub fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.orientations.add(&other.orientations);
    }

    /// The number of times that the rule was extracted. Each time adds 1 to one orientation.
    pub fn occurrences(&self) -> u64 {
        self.orientations.total()
    }
}

/// The first 16 bytes of `key` as an integer that sorts as they do. Most comparisons of two keys
/// are decided by this prefix, without a read of the keys themselves.
#[inline]
pub(super) fn sort_prefix(key: &[u8]) -> u128 {
    let mut prefix = [0; 16];
    let length = key.len().min(prefix.len());
    prefix[..length].copy_from_slice(&key[..length]);
    u128::from_be_bytes(prefix)
}

/// Decodes the records in `bytes`.
pub(super) fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let record;
        (record, bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(record)
    })
}

/// The source sides and byte offsets of evenly spaced records of a run.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct SparseIndex {
    /// The source sides of the marks, concatenated.
    sources: Vec<u8>,
    marks: Vec<Mark>,
}

#[derive(Serialize, Deserialize)]
struct Mark {
    source_start: usize,
    source_length: u8,
    /// The byte offset in the run.
    offset: usize,
}

impl SparseIndex {
    fn push(&mut self, source: &[u8], offset: usize) {
        let source_length = source.len() as u8;
        self.marks.push(Mark { source_start: self.sources.len(), source_length, offset });
        self.sources.extend_from_slice(source);
    }

    fn source(&self, mark: &Mark) -> &[u8] {
        &self.sources[mark.source_start..][..mark.source_length.into()]
    }

    /// The source side of each mark.
    pub fn sources(&self) -> impl Iterator<Item = &[u8]> {
        self.marks.iter().map(|mark| self.source(mark))
    }

    /// Appends the index of the `next` run, for the concatenation of the two runs.
    pub fn append(&mut self, next: &Self) {
        let shift = self.marks.last().map_or(0, |last| last.offset);
        next.marks.iter().for_each(|mark| self.push(next.source(mark), shift + mark.offset));
    }

    /// Whether the marks are in bounds and sorted, and span a run of exactly `run_bytes` bytes.
    fn is_valid(&self, run_bytes: usize) -> bool {
        let is_in_bounds = |mark: &Mark| {
            let rest = self.sources.get(mark.source_start..);
            rest.is_some_and(|rest| rest.len() >= mark.source_length.into())
        };
        self.marks.iter().all(is_in_bounds)
            && self.marks.is_sorted_by_key(|mark| mark.offset)
            && self.sources().is_sorted()
            && self.marks.first().map_or(0, |mark| mark.offset) == 0
            && self.marks.last().map_or(0, |mark| mark.offset) == run_bytes
    }
}

/// Encoded records in the order of their keys, in memory or on disk.
pub(super) struct Run {
    pub bytes: Chunk<u8>,
    pub index: SparseIndex,
}

impl Run {
    pub fn read(&self) -> Result<Cow<'_, [u8]>> {
        self.bytes.read_all()
    }

    /// Reads all the records whose source sides lie in `start..end`. The read begins and ends at
    /// marks, so it may include other records before and after them.
    pub fn read_covering(&self, start: &[u8], end: Option<&[u8]>) -> Result<Cow<'_, [u8]>> {
        let marks = &self.index.marks;
        let marks_before = |source| marks.partition_point(|mark| self.index.source(mark) < source);
        let from = marks_before(start).checked_sub(1).map_or(0, |index| marks[index].offset);
        let end_mark = end.and_then(|end| marks.get(marks_before(end)));
        self.bytes.read(from..end_mark.map_or(self.bytes.len(), |mark| mark.offset))
    }

    /// Whether a run from a file has the invariants that merging relies on: its records are well
    /// formed and sorted, agree with its index, and have positive counts with a bounded sum.
    pub fn is_valid(&self) -> Result<bool> {
        if !self.index.is_valid(self.bytes.len()) {
            return Ok(false);
        }
        let mut total_count = 0u64;
        for [mark, next_mark] in self.index.marks.array_windows() {
            let bytes = self.bytes.read(mark.offset..next_mark.offset)?;
            let (mut rest, mut previous_key) = (&bytes[..], self.index.source(mark));
            while !rest.is_empty() {
                let Ok((record, after)) = postcard::take_from_bytes::<Record>(rest) else {
                    return Ok(false);
                };
                total_count = total_count.saturating_add(record.count);
                let is_valid = record.count > 0
                    && record.key >= previous_key
                    && key::is_well_formed(record.key)
                    && RuleKey::parse(record.key).source <= self.index.source(next_mark);
                if !is_valid {
                    return Ok(false);
                }
                (rest, previous_key) = (after, record.key);
            }
        }
        Ok(total_count <= MAX_TOTAL_COUNT)
    }
}

/// Encodes and indexes a run. The records must be pushed in the order of their keys.
#[derive(Default)]
pub(super) struct RunWriter {
    bytes: Vec<u8>,
    index: SparseIndex,
    record_count: usize,
    last_record_start: usize,
}

impl RunWriter {
    pub fn push(&mut self, record: &Record) {
        self.last_record_start = self.bytes.len();
        if self.record_count.is_multiple_of(RECORDS_PER_MARK) {
            self.index.push(RuleKey::parse(record.key).source, self.last_record_start);
        }
        postcard::to_io(record, &mut self.bytes).expect("writing to memory succeeds");
        self.record_count += 1;
    }

    /// Adds the final mark, and moves the run to scratch space.
    pub fn finish(mut self, scratch: &Scratch) -> Result<Run> {
        if let Some(last) = records(&self.bytes[self.last_record_start..]).next() {
            self.index.push(RuleKey::parse(last.key).source, self.bytes.len());
        }
        Ok(Run { bytes: scratch.keep(self.bytes)?, index: self.index })
    }
}
