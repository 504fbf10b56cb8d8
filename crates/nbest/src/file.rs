//! A file of N-best lists, paired with its source text and checked against its references.
//!
//! A list's id is the index of its sentence's line in the source and reference files. Ids may be
//! skipped, and the files may end in blank lines that have no list.

use std::path::Path;

use hiero_corpus::{FileSummary, SentenceReader, Side, check_pairing};
use hiero_io::{Error, LineReader, Result};

use crate::read::{NbestList, NbestReader};

/// A batch ends with the list that brings it to this many candidates.
const BATCH_CANDIDATES: usize = 20_000;

/// N-best lists, with the source sentences from a separate file if one is given.
pub struct ListFile {
    lists: NbestReader,
    source: Option<SentenceReader>,
    /// The counts up to the last list that was read.
    read_so_far: SentenceCounts,
    /// The counts for the whole file, if it was read once before.
    total: Option<SentenceCounts>,
    skipped_ids: Option<SkippedIds>,
}

/// How many sentences the ids of some lists span.
#[derive(Clone, Copy, Default)]
struct SentenceCounts {
    /// The last list's id plus 1.
    all: usize,
    /// The same for the last list that is not [blank](NbestList::is_blank).
    without_trailing_blanks: usize,
}

/// The ids that have no list.
struct SkippedIds {
    count: usize,
    first: usize,
}

impl ListFile {
    /// Opens the files.
    pub fn open(lists: &Path, source: Option<&Path>) -> Result<Self> {
        let lists = NbestReader::new(LineReader::open(lists)?);
        Ok(Self {
            lists,
            source: source.map(|path| SentenceReader::open(path, Side::Source)).transpose()?,
            read_so_far: SentenceCounts::default(),
            total: None,
            skipped_ids: None,
        })
    }

    /// Opens the files, after reading them through once to find errors before any long work. A pipe
    /// cannot be read twice, so its errors appear only when they are reached.
    pub fn open_checked(lists: &Path, source: Option<&Path>) -> Result<Self> {
        let mut total = None;
        if [lists].into_iter().chain(source).all(|path| path != Path::new("-") && path.is_file()) {
            let mut file = Self::open(lists, source)?;
            while file.next_list()?.is_some() {}
            total = Some(file.read_so_far);
            file.finish()?;
        }
        Ok(Self { total, ..Self::open(lists, source)? })
    }

    /// The next list, or `None` at the end.
    pub fn next_list(&mut self) -> Result<Option<NbestList>> {
        let Some(mut list) = self.lists.next_list()? else { return Ok(None) };
        let next_id = self.read_so_far.all;
        if list.id > next_id {
            let skipped = self.skipped_ids.get_or_insert(SkippedIds { count: 0, first: next_id });
            skipped.count += list.id - next_id;
        }
        if let Some(source) = &mut self.source {
            // The source file replaces both sentences that a JSON list may carry itself.
            list.input = None;
            for _ in next_id..=list.id {
                list.source = source.next_line()?.map(str::to_owned);
            }
        }
        self.source.iter().try_for_each(|source| self.check_within(&list, source.summary()))?;
        self.read_so_far.all = list.id + 1;
        if !list.is_blank() {
            self.read_so_far.without_trailing_blanks = self.read_so_far.all;
        }
        Ok(Some(list))
    }

    /// The next lists, or none at the end.
    pub fn next_batch(&mut self) -> Result<Vec<NbestList>> {
        let (mut batch, mut candidates) = (Vec::new(), 0);
        while candidates < BATCH_CANDIDATES
            && let Some(list) = self.next_list()?
        {
            candidates += list.candidates.len();
            batch.push(list);
        }
        Ok(batch)
    }

    /// An error about `list`.
    pub fn error(&self, list: &NbestList, message: impl ToString) -> Error {
        self.lists.error(list, message)
    }

    /// Checks that `other`, a source or reference file, has a line for `list`.
    pub fn check_within(&self, list: &NbestList, other: FileSummary) -> Result<()> {
        if list.id < other.count {
            return Ok(());
        }
        let message = format!(
            "there is a list for id {}, counted from 0, but {} has {} lines",
            list.id, other.name, other.count
        );
        Err(self.error(list, message))
    }

    /// Checks that the `other` file has as many sentences as the lists. It does nothing unless
    /// [`Self::open_checked`] could count them in advance.
    pub fn check_ahead(&self, other: FileSummary) -> Result<()> {
        match self.total {
            Some(total) if total.without_trailing_blanks > other.count => {
                Err(self.length_mismatch(total.all, other))
            }
            Some(total) => self.check_ends_within(total.all, other),
            None => Ok(()),
        }
    }

    /// Checks, after the last list, that the `other` file has no further sentences.
    pub fn check_end(&self, other: FileSummary) -> Result<()> {
        self.check_ends_within(self.read_so_far.all, other)
    }

    /// Checks that `other` has only blank lines after its first `sentences` lines.
    fn check_ends_within(&self, sentences: usize, other: FileSummary) -> Result<()> {
        if other.ends_within(sentences) {
            Ok(())
        } else {
            Err(self.length_mismatch(sentences, other))
        }
    }

    fn length_mismatch(
        &self,
        sentences: usize,
        FileSummary { name, count, .. }: FileSummary,
    ) -> Error {
        let message =
            format!("the lists end after {sentences} sentences, but {name} has {count} lines");
        Error::file(self.lists.name(), message)
    }

    /// Checks, after the last list, that the source pairs up with a `reference`.
    pub fn check_source(&mut self, reference: FileSummary) -> Result<()> {
        let Some(source) = &mut self.source else { return Ok(()) };
        source.read_all()?;
        check_pairing(source.summary(), reference).map(drop)
    }

    /// Checks that the source ends with the lists. Returns a warning if ids were skipped.
    pub fn finish(mut self) -> Result<Option<String>> {
        if let Some(mut source) = self.source.take() {
            source.read_all()?;
            self.check_end(source.summary())?;
        }
        let name = self.lists.name();
        Ok(self.skipped_ids.map(|SkippedIds { count, first }| {
            format!("{name} has no list for {count} of the ids, the first {first}")
        }))
    }
}
