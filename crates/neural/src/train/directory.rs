//! The output directory of a training run, which is locked while the run lasts. From the first
//! checkpoint on, it is a usable model.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use hiero_io::directory::{DirectoryLock, first_unexpected_entry};
use hiero_io::{Error, OutputFile, Result};

use crate::files::{CHECKPOINT, LOG, MANIFEST, PLAN, VOCABULARY, WEIGHTS};
use crate::manifest::Manifest;

pub struct RunDirectory {
    pub path: PathBuf,
    log: File,
    _lock: DirectoryLock,
}

impl RunDirectory {
    /// Checks, before any long work, that a run may write to `path` without destroying anything.
    /// Returns whether there is a checkpoint to resume from.
    pub fn check(path: &Path, resume: bool) -> Result<bool> {
        let refuse = |message: &str| Err(Error::file(path.display(), message));
        if path == Path::new("-") {
            return refuse("a model is a directory; name one");
        }
        // `path` may not exist yet, so writing is tried in its nearest ancestor that does.
        let nearest = path.ancestors().find(|directory| directory.exists());
        let probe = nearest.unwrap_or(Path::new(".")).join(MANIFEST);
        if OutputFile::create(&probe).is_err() {
            return refuse("a directory cannot be written here");
        } else if !path.exists() {
            return Ok(false);
        }
        let expected = [MANIFEST, VOCABULARY, WEIGHTS, CHECKPOINT, LOG, PLAN];
        if let Some(name) = first_unexpected_entry(path, &expected)? {
            return refuse(&format!(
                "it holds {name:?}, which is not part of a hiero Transformer; name a new or empty directory"
            ));
        }
        let has = |name| path.join(name).exists();
        match (has(CHECKPOINT), resume) {
            (true, false) => {
                refuse("it holds an earlier run; add --resume, or name a new directory")
            }
            (false, _) if has(WEIGHTS) => refuse(
                "it holds a model without a checkpoint; name a new directory, and give this one as --init",
            ),
            // A run creates its log before it writes the vocabulary.
            (false, _) if has(VOCABULARY) && !has(LOG) => {
                refuse("its vocabulary.json is not from a run; name a new or empty directory")
            }
            // A run writes its manifest before its plan, and before it logs anything.
            (false, _) if has(MANIFEST) => Manifest::read(path).map(|_| false),
            (false, _) if has(PLAN) => {
                refuse("its plan.toml is not from a run; name a new or empty directory")
            }
            (false, _) if fs::metadata(path.join(LOG)).is_ok_and(|log| log.len() > 0) => {
                refuse("its log.jsonl is not from a run; name a new or empty directory")
            }
            (has_checkpoint, _) => Ok(has_checkpoint),
        }
    }

    /// Locks `path` through its log file, which is created if it is missing, and opens the log.
    /// `has_checkpoint` is the result of [`Self::check`].
    pub fn open(path: &Path, has_checkpoint: bool) -> Result<Self> {
        // Another run may have written a checkpoint and finished since the check.
        let lock = DirectoryLock::through_marker(path, LOG)?
            .filter(|_| path.join(CHECKPOINT).exists() == has_checkpoint)
            .ok_or_else(|| Error::file(path.display(), "another run is training this model"))?;
        let log = File::options().append(true).open(path.join(LOG));
        let log = log.map_err(|cause| Error::io(path.display(), cause))?;
        Ok(Self { path: path.to_owned(), log, _lock: lock })
    }

    pub fn checkpoint(&self) -> PathBuf {
        self.path.join(CHECKPOINT)
    }

    fn log_error(&self, cause: std::io::Error) -> Error {
        Error::io(self.path.join(LOG).display(), cause)
    }

    /// Adds a line to the log, and returns the log's length.
    pub fn log(&mut self, entry: &serde_json::Value) -> Result<u64> {
        self.log
            .write_all(format!("{entry}\n").as_bytes())
            .map_err(|cause| self.log_error(cause))?;
        self.log_bytes()
    }

    fn log_bytes(&self) -> Result<u64> {
        self.log.metadata().map(|found| found.len()).map_err(|cause| self.log_error(cause))
    }

    /// Cuts the log to `bytes`, its length at the checkpoint, since a resumed run repeats the later
    /// steps.
    pub fn truncate_log(&self, bytes: u64) -> Result<()> {
        self.log.set_len(bytes.min(self.log_bytes()?)).map_err(|cause| self.log_error(cause))
    }
}
