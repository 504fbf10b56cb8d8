//! Sorted runs of raw rule counts. Counts are integers, so their sums do not depend on how the
//! corpus was divided into runs.

use serde::{Deserialize, Serialize};

use crate::{Orientation, OrientationCounts};

/// A run remembers where every so many records start, so that it can be entered in the middle.
const RECORDS_PER_MARK: usize = 256;

/// A rule with one set of word links, and its counts.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Record<'a> {
    pub key: &'a [u8],
    pub count: u64,
    pub orientations: OrientationCounts,
}

impl Record<'_> {
    pub fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.orientations.add(&other.orientations);
    }
}

/// The first bytes of a key as a number, which decides most comparisons.
#[inline]
pub(crate) fn sort_prefix(key: &[u8]) -> u128 {
    let mut head = [0; 16];
    let length = key.len().min(head.len());
    head[..length].copy_from_slice(&key[..length]);
    u128::from_be_bytes(head)
}

/// Records in the order of their keys.
#[derive(Default)]
pub(crate) struct Run {
    bytes: Vec<u8>,
    marks: Vec<usize>,
    len: usize,
}

impl Run {
    pub fn push(&mut self, record: &Record) {
        if self.len.is_multiple_of(RECORDS_PER_MARK) {
            self.marks.push(self.bytes.len());
        }
        postcard::to_io(record, &mut self.bytes).expect("writing to memory succeeds");
        self.len += 1;
    }

    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.records_at(0)
    }

    /// The records whose keys are not below `key`.
    pub fn iter_from(&self, key: &[u8]) -> impl Iterator<Item = Record<'_>> {
        let below = self.marks.partition_point(|&mark| self.key_at(mark) < key);
        let start = below.checked_sub(1).map_or(0, |mark| self.marks[mark]);
        self.records_at(start).skip_while(move |record| record.key < key)
    }

    /// Evenly spaced keys.
    pub fn sample(&self) -> impl Iterator<Item = &[u8]> {
        self.marks.iter().map(|&mark| self.key_at(mark))
    }

    fn key_at(&self, offset: usize) -> &[u8] {
        self.records_at(offset).next().expect("a mark is at a record").key
    }

    fn records_at(&self, offset: usize) -> impl Iterator<Item = Record<'_>> {
        let mut rest = &self.bytes[offset..];
        std::iter::from_fn(move || {
            let record;
            (record, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(record)
        })
    }
}

struct Occurrence {
    prefix: u128,
    key_start: u32,
    key_end: u32,
    count: u32,
    orientation: Orientation,
}

/// Collects occurrences of rules, and sorts them into runs.
#[derive(Default)]
pub(crate) struct RunBuilder {
    keys: Vec<u8>,
    occurrences: Vec<Occurrence>,
    runs: Vec<Run>,
}

impl RunBuilder {
    /// Small enough to be sorted within the cache.
    const OCCURRENCES_PER_RUN: usize = 1 << 18;

    /// The buffer to append the next key to, before [`Self::add`].
    pub fn next_key(&mut self) -> &mut Vec<u8> {
        &mut self.keys
    }

    /// Counts the key just appended.
    pub fn add(&mut self, count: u64, orientation: Orientation) {
        let key_start = self.occurrences.last().map_or(0, |last| last.key_end);
        let prefix = sort_prefix(&self.keys[key_start as usize..]);
        let key_end = self.keys.len() as u32;
        self.occurrences.push(Occurrence {
            prefix,
            key_start,
            key_end,
            count: count as u32,
            orientation,
        });
        if self.occurrences.len() == Self::OCCURRENCES_PER_RUN {
            self.end_run();
        }
    }

    pub fn finish(mut self) -> Vec<Run> {
        self.end_run();
        self.runs
    }

    fn end_run(&mut self) {
        let key = |occurrence: &Occurrence| {
            &self.keys[occurrence.key_start as usize..occurrence.key_end as usize]
        };
        self.occurrences
            .sort_unstable_by(|a, b| a.prefix.cmp(&b.prefix).then_with(|| key(a).cmp(key(b))));
        let mut run = Run::default();
        for same in self.occurrences.chunk_by(|a, b| a.prefix == b.prefix && key(a) == key(b)) {
            let mut record =
                Record { key: key(&same[0]), count: 0, orientations: OrientationCounts::default() };
            for occurrence in same {
                record.count += u64::from(occurrence.count);
                record.orientations.0[occurrence.orientation as usize] += 1;
            }
            run.push(&record);
        }
        run.bytes.shrink_to_fit();
        self.runs.push(run);
        self.keys.clear();
        self.occurrences.clear();
    }
}
