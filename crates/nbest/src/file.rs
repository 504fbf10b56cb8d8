//! A file of N-best lists, paired with its source text.

use std::path::Path;

use hiero_text::{Error, LineReader, Outline, Result, check_pairing};

use crate::{NbestList, NbestReader};

/// About this many candidates are held as text at one time.
const BATCH: usize = 20_000;

/// Lists, with the source from a file of its own if one is given.
pub struct ListFile {
    lists: NbestReader,
    source: Option<LineReader>,
    /// The sentences up to the last list read.
    sentences: usize,
    /// The sentences among them that have no list, and the first of those.
    missing: Option<(usize, usize)>,
    /// The sentences up to the very last list, if an earlier reading has shown them.
    total: Option<usize>,
}

impl ListFile {
    /// Opens the files.
    pub fn open(lists: &Path, source: Option<&Path>) -> Result<Self> {
        let lists = NbestReader::new(LineReader::open(lists)?);
        Ok(Self {
            lists,
            source: source.map(LineReader::open).transpose()?,
            sentences: 0,
            missing: None,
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
            total = Some(file.sentences);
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
        self.source.iter().try_for_each(|source| {
            self.check_within(&list, (source.name(), source.line_number()))
        })?;
        self.sentences = list.id + 1;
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

    /// Checks that the `other` file, of so many `lines`, has one for `list`.
    pub fn check_within(&self, list: &NbestList, (other, lines): (&str, usize)) -> Result<()> {
        if list.id < lines {
            return Ok(());
        }
        Err(self.error(
            list,
            format!(
                "there is a list for id {}, counted from 0, but {other} has {lines} lines",
                list.id
            ),
        ))
    }

    /// Checks, if that can be known yet, that the `other` file has a line for each sentence.
    pub fn check_ahead(&self, other: (&str, usize)) -> Result<()> {
        self.total
            .filter(|&total| total != other.1)
            .map_or(Ok(()), |total| Err(self.unpaired(total, other)))
    }

    fn unpaired(&self, sentences: usize, (other, lines): (&str, usize)) -> Error {
        let message =
            format!("the lists end after {sentences} sentences, but {other} has {lines} lines");
        Error::file(self.lists.name(), message)
    }

    /// Checks, after the last list, that the `other` file does not go on.
    pub fn check_end(&self, other: (&str, usize)) -> Result<()> {
        if self.sentences >= other.1 { Ok(()) } else { Err(self.unpaired(self.sentences, other)) }
    }

    /// Checks, after the last list, that the source has the talks and segments of a `reference`.
    pub fn check_source(&mut self, reference: (&str, usize, &Outline)) -> Result<()> {
        let Some(source) = &mut self.source else { return Ok(()) };
        source.read_all()?;
        check_pairing((source.name(), source.line_number(), source.outline()), reference)
    }

    /// Checks that the source ends with the lists. Returns a warning if their ids had gaps.
    pub fn finish(mut self) -> Result<Option<String>> {
        if let Some(mut source) = self.source.take() {
            let lines = self.sentences + source.read_all()?.len();
            self.check_end((source.name(), lines))?;
        }
        let name = self.lists.name();
        Ok(self.missing.map(|(count, first)| {
            format!("{name} has no list for {count} of the ids, the first {first}")
        }))
    }
}
