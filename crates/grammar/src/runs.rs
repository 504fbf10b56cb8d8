//! Sorted runs of raw rule counts. Counts are integers, so their sums do not depend on how the
//! corpus was divided into runs.

use std::borrow::Cow;

use hiero_io::Result;
use hiero_io::scratch::{Chunk, Scratch};
use serde::{Deserialize, Serialize};

use crate::key::{self, Fields};
use crate::{Orientation, OrientationCounts};

/// A run remembers where every so many records start, so that it can be entered in the middle.
pub(crate) const RECORDS_PER_MARK: usize = 256;

/// The most that the counts of a stored run add up to, so that those of all shards do not overflow.
pub(crate) const MAX_TOTAL: u64 = 1 << 54;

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

/// The records in `bytes`.
pub(crate) fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let record;
        (record, bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(record)
    })
}

/// The source sides of evenly spaced records, and where those start. The last mark has the last
/// record's source side, and the place where that record ends.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Marks {
    sources: Vec<u8>,
    marks: Vec<Mark>,
}

#[derive(Serialize, Deserialize)]
struct Mark {
    source_start: usize,
    source_length: u8,
    offset: usize,
}

impl Marks {
    fn push(&mut self, source: &[u8], offset: usize) {
        let source_length = source.len() as u8;
        self.marks.push(Mark { source_start: self.sources.len(), source_length, offset });
        self.sources.extend_from_slice(source);
    }

    fn source(&self, mark: &Mark) -> &[u8] {
        &self.sources[mark.source_start..][..mark.source_length.into()]
    }

    pub fn sources(&self) -> impl Iterator<Item = &[u8]> {
        self.marks.iter().map(|mark| self.source(mark))
    }

    /// Adds those of a run whose records follow this one's.
    pub fn append(&mut self, next: &Self) {
        let shift = self.marks.last().map_or(0, |last| last.offset);
        next.marks.iter().for_each(|mark| self.push(next.source(mark), shift + mark.offset));
    }
}

/// Records in the order of their keys.
pub(crate) struct Run {
    pub bytes: Chunk<u8>,
    pub marks: Marks,
}

impl Run {
    pub fn read(&self) -> Result<Cow<'_, [u8]>> {
        self.bytes.read_all()
    }

    /// Whether a stored run is as [`RunWriter`] makes one, which merging relies on.
    pub fn is_sound(&self) -> Result<bool> {
        let Marks { sources, marks } = &self.marks;
        let has_source = |mark: &Mark| {
            sources
                .get(mark.source_start..)
                .is_some_and(|rest| rest.len() >= mark.source_length.into())
        };
        let ends = [marks.first(), marks.last()].map(|mark| mark.map_or(0, |mark| mark.offset));
        if !marks.iter().all(has_source)
            || !marks.is_sorted_by_key(|mark| mark.offset)
            || !self.marks.sources().is_sorted()
            || ends != [0, self.bytes.len()]
        {
            return Ok(false);
        }
        let mut total = 0u64;
        for [first, next] in marks.array_windows() {
            let bytes = self.bytes.read(first.offset..next.offset)?;
            let (mut rest, mut last) = (&bytes[..], self.marks.source(first));
            while !rest.is_empty() {
                let Ok((record, after)) = postcard::take_from_bytes::<Record>(rest) else {
                    return Ok(false);
                };
                total = total.saturating_add(record.count);
                let is_in_place = || Fields::of(record.key).source <= self.marks.source(next);
                if record.count == 0
                    || record.key < last
                    || !key::is_whole(record.key)
                    || !is_in_place()
                {
                    return Ok(false);
                }
                (rest, last) = (after, record.key);
            }
        }
        Ok(total <= MAX_TOTAL)
    }

    /// The records whose source sides are from `start` up to `end`, and some before and after.
    pub fn read_around(&self, start: &[u8], end: Option<&[u8]>) -> Result<Cow<'_, [u8]>> {
        let marks = &self.marks.marks;
        let below = |source| marks.partition_point(|mark| self.marks.source(mark) < source);
        let first = below(start).checked_sub(1).map_or(0, |mark| marks[mark].offset);
        let last = end.and_then(|end| marks.get(below(end)));
        self.bytes.read(first..last.map_or(self.bytes.len(), |mark| mark.offset))
    }
}

/// Makes a run of records that come in the order of their keys.
#[derive(Default)]
pub(crate) struct RunWriter {
    bytes: Vec<u8>,
    marks: Marks,
    len: usize,
    last_start: usize,
}

impl RunWriter {
    pub fn push(&mut self, record: &Record) {
        self.last_start = self.bytes.len();
        if self.len.is_multiple_of(RECORDS_PER_MARK) {
            self.marks.push(Fields::of(record.key).source, self.last_start);
        }
        postcard::to_io(record, &mut self.bytes).expect("writing to memory succeeds");
        self.len += 1;
    }

    pub fn finish(mut self, scratch: &Scratch) -> Result<Run> {
        if let Some(last) = records(&self.bytes[self.last_start..]).next() {
            self.marks.push(Fields::of(last.key).source, self.bytes.len());
        }
        Ok(Run { bytes: scratch.keep(self.bytes)?, marks: self.marks })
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
pub(crate) struct RunBuilder {
    keys: Vec<u8>,
    occurrences: Vec<Occurrence>,
    occurrences_per_run: usize,
    runs: Vec<Result<Run>>,
    scratch: Scratch,
}

impl RunBuilder {
    /// At most, few enough to be sorted within the cache.
    const OCCURRENCES_PER_RUN: [usize; 2] = [RECORDS_PER_MARK, 1 << 18];
    const BYTES_PER_OCCURRENCE: usize = 128;

    pub fn new(scratch: &Scratch) -> Self {
        let [fewest, most] = Self::OCCURRENCES_PER_RUN;
        let fitting = scratch.items_per_thread(Self::BYTES_PER_OCCURRENCE);
        Self {
            keys: Vec::new(),
            occurrences: Vec::new(),
            occurrences_per_run: fitting.clamp(fewest, most),
            runs: Vec::new(),
            scratch: scratch.clone(),
        }
    }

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
        if self.occurrences.len() == self.occurrences_per_run {
            self.end_run();
        }
    }

    pub fn finish(mut self) -> Result<Vec<Run>> {
        self.end_run();
        self.runs.into_iter().collect()
    }

    fn end_run(&mut self) {
        let key = |occurrence: &Occurrence| {
            &self.keys[occurrence.key_start as usize..occurrence.key_end as usize]
        };
        self.occurrences
            .sort_unstable_by(|a, b| a.prefix.cmp(&b.prefix).then_with(|| key(a).cmp(key(b))));
        let mut run = RunWriter::default();
        for same in self.occurrences.chunk_by(|a, b| a.prefix == b.prefix && key(a) == key(b)) {
            let mut record =
                Record { key: key(&same[0]), count: 0, orientations: OrientationCounts::default() };
            for occurrence in same {
                record.count += u64::from(occurrence.count);
                record.orientations.0[occurrence.orientation as usize] += 1;
            }
            run.push(&record);
        }
        self.runs.push(run.finish(&self.scratch));
        self.keys.clear();
        self.occurrences.clear();
    }
}
