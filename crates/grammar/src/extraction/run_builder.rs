//! Run formation: buffers the occurrences of rules on one thread, and whenever the buffer is full,
//! sorts it and sums equal keys into a run. A key is a rule encoded as bytes, and a run is a sorted
//! list of records, each with one key and its counts.

use hiero_io::Result;
use hiero_io::scratch::Scratch;

use super::run::{RECORDS_PER_MARK, Record, Run, RunWriter, sort_prefix};
use crate::enumeration::RuleSink;
use crate::orientation::Orientation;

/// A run's index has an entry for every [`RECORDS_PER_MARK`] records. Shorter runs would multiply
/// those entries, which stay in memory.
const MIN_OCCURRENCES_PER_RUN: usize = RECORDS_PER_MARK;
/// Few enough to be sorted within the processor's cache.
const MAX_OCCURRENCES_PER_RUN: usize = 1 << 18;
/// The memory that is budgeted for an occurrence, with its key and its record.
const BYTES_PER_OCCURRENCE: usize = 128;

struct Occurrence {
    /// The [`sort_prefix`] of the key.
    prefix: u128,
    key_start: u32,
    key_end: u32,
    /// This occurrence's share, in fixed point, of the count of 1 that a phrase pair divides among
    /// its rules.
    count: u32,
    orientation: Orientation,
}

pub(super) struct RunBuilder {
    /// The keys of the `occurrences`, concatenated.
    keys: Vec<u8>,
    occurrences: Vec<Occurrence>,
    occurrences_per_run: usize,
    /// A failure to spill a run is kept for [`Self::finish`], so that enumeration need not handle
    /// it.
    runs: Vec<Result<Run>>,
    scratch: Scratch,
}

impl RunBuilder {
    pub fn new(scratch: &Scratch) -> Self {
        let capacity = scratch.items_per_thread(BYTES_PER_OCCURRENCE);
        Self {
            keys: Vec::new(),
            occurrences: Vec::new(),
            occurrences_per_run: capacity.clamp(MIN_OCCURRENCES_PER_RUN, MAX_OCCURRENCES_PER_RUN),
            runs: Vec::new(),
            scratch: scratch.clone(),
        }
    }

    pub fn finish(mut self) -> Result<Vec<Run>> {
        self.flush();
        self.runs.into_iter().collect()
    }

    /// Turns the buffered occurrences into a run.
    fn flush(&mut self) {
        let key = |occurrence: &Occurrence| {
            &self.keys[occurrence.key_start as usize..occurrence.key_end as usize]
        };
        self.occurrences
            .sort_unstable_by(|a, b| a.prefix.cmp(&b.prefix).then_with(|| key(a).cmp(key(b))));
        let mut run = RunWriter::default();
        for same_key in self.occurrences.chunk_by(|a, b| a.prefix == b.prefix && key(a) == key(b)) {
            let mut record = Record::new(key(&same_key[0]));
            for occurrence in same_key {
                record.count += u64::from(occurrence.count);
                record.orientations.increment(occurrence.orientation);
            }
            run.push(&record);
        }
        self.runs.push(run.finish(&self.scratch));
        self.keys.clear();
        self.occurrences.clear();
    }
}

impl RuleSink for RunBuilder {
    fn key_buffer(&mut self) -> &mut Vec<u8> {
        &mut self.keys
    }

    fn add_occurrence(&mut self, count: u64, orientation: Orientation) {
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
            self.flush();
        }
    }
}
