//! A file of N-best lists, paired with its source text.

use std::path::Path;

use hiero_corpus::{Extent, SentenceReader, Side, check_pairing};
use hiero_io::{Error, LineReader, Result};

use crate::{NbestList, NbestReader};

/// About this many candidates are held as text at one time.
const BATCH: usize = 20_000;

/// Lists, with the source from a file of its own if one is given.
pub struct ListFile {
    lists: NbestReader,
    source: Option<SentenceReader>,
    /// The sentences up to the last list read.
    sentences: usize,
    /// The sentences among them that have no list, and the first of those.
    missing: Option<(usize, usize)>,
    /// The sentences up to the last list that is not of a blank line.
    sentences_with_text: usize,
    /// The sentences up to the very last list, and up to the last that is not of a blank line, if
    /// an earlier reading has shown them.
    total: Option<(usize, usize)>,
}

impl ListFile {
    /// Opens the files.
    pub fn open(lists: &Path, source: Option<&Path>) -> Result<Self> {
        let lists = NbestReader::new(LineReader::open(lists)?);
        Ok(Self {
            lists,
            source: source.map(|path| SentenceReader::open(path, Side::Source)).transpose()?,
            sentences: 0,
            missing: None,
            sentences_with_text: 0,
            total: None,
        })
    }

    /// Opens the files, after a reading that finds their faults before any long work. A pipe cannot
    /// be read twice, and shows its faults as they come.
    pub fn open_checked(lists: &Path, source: Option<&Path>) -> Result<Self> {
        let mut total = None;
        if [lists].into_iter().chain(source).all(|path| path != Path::new("-") && path.is_file()) {
            let mut file = Self::open(lists, source)?;
            while file.next_list()?.is_some() {}
            total = Some((file.sentences, file.sentences_with_text));
            file.finish()?;
        }
        Ok(Self { total, ..Self::open(lists, source)? })
    }

    /// The next list, or `None` at the end.
    pub fn next_list(&mut self) -> Result<Option<NbestList>> {
        let Some(mut list) = self.lists.next_list()? else { return Ok(None) };
        if list.id > self.sentences {
            self.missing.get_or_insert((0, self.sentences)).0 += list.id - self.sentences;
        }
        if let Some(source) = &mut self.source {
            list.input = None;
            for _ in self.sentences..=list.id {
                list.source = source.next_line()?.map(str::to_owned);
            }
        }
        self.source.iter().try_for_each(|source| self.check_within(&list, source.extent()))?;
        self.sentences = list.id + 1;
        if !list.is_blank() {
            self.sentences_with_text = self.sentences;
        }
        Ok(Some(list))
    }

    /// The next lists, or none at the end.
    pub fn next_batch(&mut self) -> Result<Vec<NbestList>> {
        let (mut batch, mut candidates) = (Vec::new(), 0);
        while candidates < BATCH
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

    /// Checks that the `other` file has a line for `list`.
    pub fn check_within(&self, list: &NbestList, other: Extent) -> Result<()> {
        if list.id < other.count {
            return Ok(());
        }
        let message = format!(
            "there is a list for id {}, counted from 0, but {} has {} lines",
            list.id, other.name, other.count
        );
        Err(self.error(list, message))
    }

    /// Checks, if that can be known yet, that the `other` file has a line for each sentence.
    pub fn check_ahead(&self, other: Extent) -> Result<()> {
        match self.total {
            Some((all, with_text)) if with_text > other.count => Err(self.unpaired(all, other)),
            Some((all, _)) => self.check_ends_within(all, other),
            None => Ok(()),
        }
    }

    /// Checks, after the last list, that the `other` file does not go on.
    pub fn check_end(&self, other: Extent) -> Result<()> {
        self.check_ends_within(self.sentences, other)
    }

    fn check_ends_within(&self, sentences: usize, other: Extent) -> Result<()> {
        if other.ends_within(sentences) { Ok(()) } else { Err(self.unpaired(sentences, other)) }
    }

    fn unpaired(&self, sentences: usize, Extent { name, count, .. }: Extent) -> Error {
        let message =
            format!("the lists end after {sentences} sentences, but {name} has {count} lines");
        Error::file(self.lists.name(), message)
    }

    /// Checks, after the last list, that the source has the talks and segments of a `reference`.
    pub fn check_source(&mut self, reference: Extent) -> Result<()> {
        let Some(source) = &mut self.source else { return Ok(()) };
        source.read_all()?;
        check_pairing(source.extent(), reference).map(drop)
    }

    /// Checks that the source ends with the lists. Returns a warning if their ids had gaps.
    pub fn finish(mut self) -> Result<Option<String>> {
        if let Some(mut source) = self.source.take() {
            source.read_all()?;
            self.check_end(source.extent())?;
        }
        let name = self.lists.name();
        Ok(self.missing.map(|(count, first)| {
            format!("{name} has no list for {count} of the ids, the first {first}")
        }))
    }
}
