//! Learns and forgets sentence pairs, and loads those that a model has stored.
//!
//! Each operation makes a new [`System`] that shares all it can with the old one, which stays valid
//! for the translations that are under way. A pair is in the journal before any system has it.
//! Several programs may learn into one model, so each first catches up with the journal.

use std::path::Path;
use std::sync::Arc;

use hiero_corpus::check_word_count;
use hiero_io::{Error, Result, words};
use hiero_neural::{Precision, Translator};
use rustc_hash::FxHashSet;

use crate::model::files::FIRST_LEG;
use crate::model::handle::Model;
use crate::model::journal::{Journal, News, Record};
use crate::model::learned::{MIN_PARALLEL_PAIRS, line_key};
use crate::model::opening::LoadScope;
use crate::model::system::System;
use crate::translate::analysis::{analyze, is_analyzed};
use crate::translate::pool::WorkerPool;

/// So many pairs in one call have too many free translations and wrong links for each unexpected word
/// to be taken for a correction.
const MIN_BULK_PAIRS: usize = 1000;

impl Model {
    /// Opens the directory that `hiero train`, `hiero combine`, `hiero nmt train` or
    /// [`Training`](crate::Training) wrote, with the pairs that the model has learned since.
    ///
    /// # Errors
    ///
    /// Fails if a file is missing, is damaged or belongs to another model. The error names the
    /// file. Every file is read once, to verify its checksum.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        let directory = directory.as_ref();
        if hiero_neural::files::is_transformer(directory) {
            return Translator::open(directory, Precision::Auto).map(Self::from_transformer);
        }
        let system = System::open(directory, None, LoadScope::All(Precision::Auto))?;
        system.with_journal(directory).map(Self::from_system)
    }
}

/// The records of `pairs`, unless one is not fit to be learned.
pub(crate) fn new_records(pairs: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Vec<Record>> {
    let records = pairs.iter().map(|(source, target)| new_record(source.as_ref(), target.as_ref()));
    let in_bulk = pairs.len() >= MIN_BULK_PAIRS;
    records.map(|record| Ok(Record { in_bulk, ..record? })).collect()
}

fn new_record(source: &str, target: &str) -> Result<Record> {
    for (side, text) in [("source", source), ("target", target)] {
        let refuse =
            |cause: &str| Err(Error::Invalid(format!("the {side} of a pair to learn {cause}")));
        check_word_count(words(text).count()).map_err(Error::Invalid)?;
        if text.trim().is_empty() {
            return refuse("is empty");
        } else if text.trim_ascii().contains('\n') {
            return refuse("has several lines");
        } else if text.len() > hiero_io::MAX_LINE_BYTES {
            return refuse("is over 16 MiB");
        }
    }
    let [source, target] = [source, target].map(|text| text.trim_ascii().to_owned());
    Ok(Record { source, target, ..Record::default() })
}

impl System {
    /// This system, which was opened from `directory`, with the pairs that are stored there.
    pub fn with_journal(self, directory: &Path) -> Result<Self> {
        let journal = Some(Journal::new(directory)?);
        let mut system = Self { journal, ..self.with_first_legs_journal(directory)? };
        system.catch_up(&WorkerPool::default()).map(|()| system)
    }

    fn with_first_legs_journal(self, directory: &Path) -> Result<Self> {
        let load = |leg| Arc::<Self>::unwrap_or_clone(leg).with_journal(&directory.join(FIRST_LEG));
        Ok(Self { first_leg: self.first_leg.map(load).transpose()?.map(Arc::new), ..self })
    }

    /// This system, having learned `records`.
    pub(crate) fn having_learned(
        &self,
        mut records: Vec<Record>,
        pool: &WorkerPool,
    ) -> Result<Self> {
        let mut system = self.clone();
        if records.is_empty() {
            return Ok(system);
        }
        self.journal.iter().try_for_each(Journal::check_is_not_of_a_leg)?;
        let _lock = self.journal.as_ref().map(Journal::lock).transpose()?;
        system.catch_up(pool)?;
        system.analyze(&mut records, pool)?;
        system.journal.iter_mut().try_for_each(|journal| journal.append(&records))?;
        system.add(&records);
        Ok(system)
    }

    /// This system, as if it had never learned the pairs of `records`, in either leg. Also returns how many of
    /// those it had learned.
    pub(crate) fn having_forgotten(
        &self,
        records: &[Record],
        pool: &WorkerPool,
    ) -> Result<(Self, usize)> {
        let text = |record: &Record| (line_key(&record.source), line_key(&record.target));
        let unwanted: FxHashSet<_> = records.iter().map(text).collect();
        let (mut system, mut in_first_leg) = (self.clone(), 0);
        if let Some(leg) = &self.first_leg {
            let (leg, count) = leg.having_forgotten(records, pool)?;
            (system.first_leg, in_first_leg) = (Some(leg.into()), count);
        }
        let Some(journal) = &mut system.journal else {
            return Err(Error::Usage(
                "a model that learns only in memory cannot forget".to_owned(),
            ));
        };
        let _lock = journal.lock()?;
        let (forgotten, mut kept): (Vec<_>, Vec<_>) =
            journal.read_all()?.into_iter().partition(|record| unwanted.contains(&text(record)));
        if !forgotten.is_empty() {
            journal.replace(&kept)?;
        }
        system.set_learned(None);
        system.analyze(&mut kept, pool)?;
        system.add(&kept);
        Ok((system, in_first_leg + forgotten.iter().map(text).collect::<FxHashSet<_>>().len()))
    }

    /// This system, with what its journal has now.
    pub(crate) fn caught_up(&self, pool: &WorkerPool) -> Result<Self> {
        let mut system = self.clone();
        system.catch_up(pool).map(|()| system)
    }

    /// Learns what other programs have added to its journal, and forgets what they have removed.
    fn catch_up(&mut self, pool: &WorkerPool) -> Result<()> {
        let Some(journal) = &mut self.journal else { return Ok(()) };
        let News { is_replaced, mut records } = journal.read()?;
        if is_replaced {
            self.set_learned(None);
        }
        self.analyze(&mut records, pool)?;
        self.add(&records);
        Ok(())
    }

    fn analyze(&self, records: &mut [Record], pool: &WorkerPool) -> Result<()> {
        self.failing_if_overwritten(|| {
            match records.iter().filter(|it| !is_analyzed(self, it)).count() {
                0 => {}
                1..MIN_PARALLEL_PAIRS => analyze(self, pool.on_this_thread(), records),
                _ => pool.run(|workers| analyze(self, workers, records)),
            }
        })
    }

    fn add(&mut self, records: &[Record]) {
        if !records.is_empty() {
            let mut learned = self.learned_or_new();
            learned.add(&self.grammar, records);
            self.set_learned(Some(learned.into()));
        }
    }
}

/// Stores the new model's own analysis of the pairs that it has taken over from an earlier one, so
/// that it need not be made on every opening. Returns the pairs.
pub(crate) fn refresh_journal(directory: &Path) -> Result<Vec<Record>> {
    let mut journal = Journal::new(directory)?;
    if journal.read_all()?.is_empty() {
        return Ok(Vec::new());
    }
    let system = System::open(directory, None, LoadScope::Statistical)?
        .with_first_legs_journal(directory)?;
    let _lock = journal.lock()?;
    let mut records = journal.read_all()?;
    system.analyze(&mut records, &WorkerPool::default())?;
    journal.replace(&records).map(|()| records)
}
