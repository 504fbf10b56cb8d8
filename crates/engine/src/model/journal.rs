//! `learned.jsonl`: the journal of the sentence pairs that a model has learned, from the oldest to
//! the newest.
//!
//! It is JSON lines: a header, and then a record for each pair with a checksum of its own. Learning
//! appends, and forgetting replaces the file by one of the next *generation*. Writers take a lock,
//! and readers none. A last line without its end is what a killed writer has left. It was never
//! acknowledged, so readers ignore it and the next writer removes it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use hiero_io::directory::DirectoryLock;
use hiero_io::{Error, Result, write_file};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::model::checksum::Checksum;
use crate::model::files::{FIRST_LEG, JOURNAL, JOURNAL_LOCK, MANIFEST};

pub(crate) const FORMAT_VERSION: u32 = 1;
/// A record's line is these two around its checksum, and then the record and a closing brace.
const BEFORE_CHECKSUM: &str = r#"{"checksum":""#;
const BEFORE_RECORD: &str = r#"","pair":"#;

#[derive(Serialize, Deserialize)]
struct Header {
    hiero_learned_format: u32,
    #[serde(default)]
    generation: u64,
}

/// One learned pair.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// Its two sides, as the user gave them.
    pub source: String,
    pub target: String,
    /// In a pivot model, whether `source` is in the pivot language: the second system had learned
    /// the pair before the two were combined.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_pivot: bool,
    /// Whether it comes from a replaced model of other languages. It is then kept, but not used.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_foreign: bool,
    /// Whether it came with so many others that they are a corpus, and not corrections.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_bulk: bool,
    pub analysis: Option<Analysis>,
}

/// What one system has made of a pair. Any other makes its own from the text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Analysis {
    /// Identifies the system.
    pub grammar: Checksum,
    /// The target's tokens, with single spaces between them.
    pub tokens: String,
    /// The links between the tokens of the two sides, as (source, target) positions.
    pub links: Vec<(usize, usize)>,
    /// The pairs of sentences that rules are extracted from.
    pub sentences: Vec<Sentences>,
}

/// A sentence in the words that the grammar looks up, its translation, and their links.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sentences {
    pub source: String,
    pub target: String,
    pub links: Vec<(u16, u16)>,
}

/// How much of a model's journal has been read.
#[derive(Clone, Debug)]
pub(crate) struct Journal {
    directory: PathBuf,
    /// `None` if there was no file.
    position: Option<Position>,
}

#[derive(Clone, Debug)]
struct Position {
    generation: u64,
    lines: usize,
    bytes: u64,
    /// If the file still has this line just before `bytes`, it has only been appended to.
    last_line: Vec<u8>,
}

/// What has happened to a journal since it was last read.
pub(crate) struct News {
    /// Whether the records that were read before no longer hold. `records` are then all.
    pub is_replaced: bool,
    pub records: Vec<Record>,
}

impl Position {
    fn advance(&mut self, line: &[u8]) {
        (self.lines, self.bytes) = (self.lines + 1, self.bytes + line.len() as u64);
        self.last_line = line.to_owned();
    }

    fn is_still_in(&self, file: &mut (impl Read + Seek)) -> io::Result<bool> {
        let mut found = Vec::new();
        file.seek(SeekFrom::Start(self.bytes - self.last_line.len() as u64))?;
        file.take(self.last_line.len() as u64).read_to_end(&mut found)?;
        Ok(found == self.last_line)
    }
}

fn encode(record: &Record) -> Vec<u8> {
    let json = serde_json::to_string(record).expect("it is plain data");
    let checksum = Checksum(crc32fast::hash(json.as_bytes()));
    format!("{BEFORE_CHECKSUM}{checksum}{BEFORE_RECORD}{json}}}\n").into_bytes()
}

fn decode(line: &[u8]) -> Option<Record> {
    let line = str::from_utf8(line).ok()?.trim_end().strip_prefix(BEFORE_CHECKSUM)?;
    let (checksum, json) = line.strip_suffix('}')?.split_once(BEFORE_RECORD)?;
    let is_intact = checksum == Checksum(crc32fast::hash(json.as_bytes())).to_string();
    is_intact.then(|| serde_json::from_str(json).ok())?
}

impl Journal {
    /// The journal of the model in `directory`, of which nothing has been read.
    pub fn new(directory: &Path) -> Result<Self> {
        let absolute = std::path::absolute(directory);
        let directory = absolute.map_err(|cause| Error::io(directory.display(), cause))?;
        Ok(Self { directory, position: None })
    }

    fn path(&self) -> PathBuf {
        self.directory.join(JOURNAL)
    }

    fn io_error(&self, cause: io::Error) -> Error {
        Error::io(self.path().display(), cause)
    }

    /// Waits for the lock that all writers take. It must be held from the last [`Self::read`]
    /// before a write until after it.
    pub fn lock(&self) -> Result<DirectoryLock> {
        DirectoryLock::waiting_for(&self.directory, JOURNAL_LOCK)
    }

    /// A pivot's first leg is a copy, and what it alone had learned would be lost with it.
    pub fn check_is_not_of_a_leg(&self) -> Result<()> {
        let is_leg =
            self.directory.ends_with(FIRST_LEG) && self.directory.with_file_name(MANIFEST).exists();
        let message = "this is a part of a pivot model; teach the pivot, or teach the model that this part was copied from and combine again";
        if is_leg { Err(Error::file(self.directory.display(), message)) } else { Ok(()) }
    }

    /// Reads all its records.
    pub fn read_all(&mut self) -> Result<Vec<Record>> {
        self.position = None;
        self.read().map(|news| news.records)
    }

    /// Reads on from where it had stopped.
    pub fn read(&mut self) -> Result<News> {
        let mut file = match File::open(self.path()) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(self.emptied()),
            file => BufReader::new(file.map_err(|cause| self.io_error(cause))?),
        };
        let mut line = Vec::new();
        file.read_until(b'\n', &mut line).map_err(|cause| self.io_error(cause))?;
        if line.is_empty() {
            return Ok(self.emptied());
        }
        let generation = self.parse_header(&line)?.generation;
        let mut earlier = self.position.clone().filter(|it| it.generation == generation);
        if let Some(position) = &earlier
            && !position.is_still_in(&mut file).map_err(|cause| self.io_error(cause))?
        {
            earlier = None;
        }
        let is_replaced = self.position.is_some() && earlier.is_none();
        let after_header =
            || Position { generation, lines: 1, bytes: line.len() as u64, last_line: line.clone() };
        let (mut position, mut records) = (earlier.unwrap_or_else(after_header), Vec::new());
        file.seek(SeekFrom::Start(position.bytes)).map_err(|cause| self.io_error(cause))?;
        loop {
            line.clear();
            file.read_until(b'\n', &mut line).map_err(|cause| self.io_error(cause))?;
            match decode(&line) {
                // A whole record counts even if an editor has taken its line end.
                Some(record) => records.push(record),
                None if !line.ends_with(b"\n")
                    && serde_json::from_slice::<IgnoredAny>(&line).is_err() =>
                {
                    break;
                }
                None if line.trim_ascii().is_empty() => {}
                None => {
                    let message = "this learned pair is damaged or was edited; delete its line, and learn the pair again";
                    return Err(Error::line(self.path().display(), position.lines + 1, message));
                }
            }
            position.advance(&line);
            if !line.ends_with(b"\n") {
                break;
            }
        }
        self.position = Some(position);
        Ok(News { is_replaced, records })
    }

    fn emptied(&mut self) -> News {
        News { is_replaced: self.position.take().is_some(), records: Vec::new() }
    }

    fn parse_header(&self, line: &[u8]) -> Result<Header> {
        let error = |message: &str| Error::line(self.path().display(), 1, message);
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let header: Header = serde_json::from_slice(json)
            .map_err(|_| error("the file is damaged, or is not a journal of learned pairs"))?;
        match header.hiero_learned_format {
            ..=FORMAT_VERSION => Ok(header),
            _ => Err(error("the file is of a newer format; upgrade hiero")),
        }
    }

    /// Adds `records`, and returns when they are on the disk. If that fails, none is added.
    pub fn append(&mut self, records: &[Record]) -> Result<()> {
        let Some(mut position) = self.position.clone() else { return self.replace(records) };
        let (end, mut bytes) = (position.bytes, Vec::new());
        if !position.last_line.ends_with(b"\n") {
            bytes.push(b'\n');
            position.bytes += 1;
            position.last_line.push(b'\n');
        }
        for line in records.iter().map(encode) {
            position.advance(&line);
            bytes.extend(line);
        }
        let mut file =
            File::options().write(true).open(self.path()).map_err(|cause| self.io_error(cause))?;
        let mut write = || {
            file.set_len(end)?;
            file.seek(SeekFrom::Start(end))?;
            file.write_all(&bytes)?;
            file.sync_data()
        };
        if let Err(cause) = write() {
            // If this fails too, some whole records may stay, which does no harm.
            file.set_len(end).ok();
            return Err(self.io_error(cause));
        }
        self.position = Some(position);
        Ok(())
    }

    /// Replaces the file atomically by one that has only `records`.
    pub fn replace(&mut self, records: &[Record]) -> Result<()> {
        let generation = self.position.as_ref().map_or(0, |it| it.generation.wrapping_add(1));
        let header = Header { hiero_learned_format: FORMAT_VERSION, generation };
        let header = serde_json::to_string(&header).expect("it is plain data") + "\n";
        let mut position = Position { generation, lines: 0, bytes: 0, last_line: Vec::new() };
        write_file(&self.path(), |out| {
            let mut lines = [header.into_bytes()].into_iter().chain(records.iter().map(encode));
            lines.try_for_each(|line| {
                position.advance(&line);
                out.write_all(&line)
            })
        })?;
        self.position = Some(position);
        Ok(())
    }
}

/// Whether the model in `directory`, or its first leg, has learned pairs.
pub(crate) fn has_pairs(directory: &Path) -> Result<bool> {
    let has = |directory: &Path| Journal::new(directory)?.read_all().map(|all| !all.is_empty());
    Ok(has(directory)? || has(&directory.join(FIRST_LEG))?)
}

/// Puts the pairs that the model in `from` has learned after any that the new model in `to` has.
/// `change` is applied to them first, and pairs that `to` has already are not repeated.
pub(crate) fn copy_records(
    from: &Path,
    to: &Path,
    change: impl FnOnce(&mut Vec<Record>),
) -> Result<()> {
    let (mut source, mut destination) = (Journal::new(from)?, Journal::new(to)?);
    let mut copied = source.read_all()?;
    change(&mut copied);
    if copied.is_empty() {
        return Ok(());
    }
    let text = |record: &Record| (record.source.clone(), record.target.clone());
    let repeated: rustc_hash::FxHashSet<_> = copied.iter().map(text).collect();
    let mut records = destination.read_all()?;
    records.retain(|record| !repeated.contains(&text(record)));
    records.append(&mut copied);
    // A program that still has the old model open must see a new generation.
    destination.position = source.position;
    destination.replace(&records)
}
