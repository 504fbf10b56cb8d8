//! The experiment's output directory, which caches the artifacts of `hiero` commands.
//!
//! An *artifact* is a file or directory whose name includes a checksum of what it was made from. It
//! gets that name only when it is complete, and is never deleted.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hiero_engine::internal::{HYBRID, MANIFEST, RERANKER, WEIGHTS};
use hiero_io::directory::{DirectoryLock, is_empty_or_marked};
use hiero_io::{CacheEntry, Error, OutputFile, Result, create_directory, read_text, write_file};

use crate::console::Console;

/// Marks a directory as an experiment's, and is locked while one runs.
const LOCK: &str = "experiment.lock";

/// This program's version.
pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The extension of the file beside each model that records the version of hiero that made it.
const VERSION_EXTENSION: &str = "version";
/// The version assumed for a model without such a file.
const FIRST_VERSION: &str = "0.1.0";

/// The files that hold a model's learned parameters. They are hashed in this order, so changing it
/// would rename every artifact that is made from a model.
const LEARNED_FILES: [&str; 5] =
    [MANIFEST, WEIGHTS, RERANKER, HYBRID, hiero_neural::files::WEIGHTS];

/// A file or directory, by its path relative to the workspace. A Transformer that was trained
/// elsewhere has an absolute path.
#[derive(Clone)]
pub(super) struct Artifact(pub String);

/// A model, with a checksum of its command and its learned parameters. The command alone does not
/// identify it: the parameters differ between runs on a GPU, between releases, and after retuning.
#[derive(Clone)]
pub(super) struct TrainedModel {
    pub artifact: Artifact,
    checksum: u32,
}

/// The arguments for one run of `hiero`, whose working directory is the workspace.
#[derive(Clone, Default)]
pub(super) struct Invocation {
    pub arguments: Vec<String>,
    /// A hash of everything that the result depends on, which names its artifact.
    key: crc32fast::Hasher,
}

impl Invocation {
    pub fn new(command: &str) -> Self {
        Self::default().args(command.split(' '))
    }

    pub fn flag(self, name: &str, value: impl std::fmt::Display) -> Self {
        self.args([format!("--{name}={value}")])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        for argument in arguments.into_iter().map(Into::into) {
            self.key.update(format!("{argument}\n").as_bytes());
            self.arguments.push(argument);
        }
        self
    }

    /// Adds the flag `--{name}` with the path of `model`. The model's checksum, not its path, is
    /// hashed into `key`.
    pub fn model(mut self, name: &str, model: &TrainedModel) -> Self {
        self.key.update(format!("{name} {}\n", model.checksum).as_bytes());
        self.arguments.push(format!("--{name}={}", model.artifact));
        self
    }
}

impl std::fmt::Display for Artifact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

pub(super) struct Workspace<'a> {
    root: PathBuf,
    program: PathBuf,
    /// The flags that every command gets and that do not affect its result, such as `--threads`.
    common_flags: Vec<String>,
    skip_checks: bool,
    pub console: &'a Console,
    _lock: DirectoryLock,
}

impl<'a> Workspace<'a> {
    pub fn open(
        root: &Path,
        program: PathBuf,
        common_flags: Vec<String>,
        skip_checks: bool,
        console: &'a Console,
    ) -> Result<Self> {
        let refuse = |message: &str| Err(Error::file(root.display(), message));
        let failed = |cause| Error::io(root.display(), cause);
        if root == Path::new("-") {
            return refuse("an experiment fills a directory; name one");
        }
        if !is_empty_or_marked(root, LOCK)? {
            return refuse(
                "it holds something other than an experiment; name a new or empty directory",
            );
        }
        let Some(lock) = DirectoryLock::through_marker(root, LOCK)? else {
            return refuse("another experiment is running in it");
        };
        for folder in ["data", "models", "outputs"] {
            create_directory(&root.join(folder)).map_err(failed)?;
        }
        Ok(Self { root: root.to_owned(), program, common_flags, skip_checks, console, _lock: lock })
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// The text file `data/{name}`. If it is missing, `fill` is called with a function that appends
    /// to it.
    pub fn text(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn FnMut(&str) -> Result<()>) -> Result<()>,
    ) -> Result<Artifact> {
        let artifact = Artifact(format!("data/{name}"));
        let path = self.path(&artifact.0);
        if !path.exists() {
            let failed = |cause| Error::io(path.display(), cause);
            OutputFile::create(&path)?.write(|out| {
                Ok(fill(&mut |text| out.write_all(text.as_bytes()).map_err(failed))?)
            })?;
        }
        Ok(artifact)
    }

    /// Runs `invocation` unless its model exists, and returns the model. The command must create
    /// its `--out` atomically, as `train` and `combine` do.
    pub fn model(&self, name: &str, invocation: Invocation) -> Result<TrainedModel> {
        let (entry, artifact) = self.entry(&format!("models/{name}"), &invocation);
        entry.reuse_or_make(|_| {
            self.record_version(&artifact, VERSION)?;
            self.run(name, self.with_skip_checks(&invocation).flag("out", &artifact), Stdio::null())
        })?;
        self.with_checksum(artifact, invocation)
    }

    /// The Transformer that `invocation` trains. An interrupted training resumes from its
    /// checkpoint.
    pub fn transformer(&self, name: &str, invocation: Invocation) -> Result<TrainedModel> {
        let (entry, artifact) = self.entry(&format!("models/{name}"), &invocation);
        let train = |partial: &str| {
            // `partial` is the directory that training writes to until it is complete. If another
            // version of hiero began it, both versions are recorded.
            let begun_by = self.version_of(&artifact)?.filter(|_| self.path(partial).exists());
            match begun_by {
                None => self.record_version(&artifact, VERSION)?,
                Some(earlier) if earlier.ends_with(VERSION) => {}
                Some(earlier) => {
                    self.record_version(&artifact, &format!("{earlier} and {VERSION}"))?
                }
            }
            self.run(
                name,
                self.with_skip_checks(&invocation).flag("out", partial).args(["--resume"]),
                Stdio::null(),
            )
        };
        entry.reuse_or_stage(train)?;
        self.with_checksum(artifact, invocation)
    }

    /// Adds `--skip-checks` if the experiment has it. This happens after the artifact is named,
    /// since the flag does not change the model.
    fn with_skip_checks(&self, invocation: &Invocation) -> Invocation {
        invocation.clone().args(self.skip_checks.then_some("--skip-checks"))
    }

    fn version_file(&self, model: &Artifact) -> PathBuf {
        self.path(&model.0).with_added_extension(VERSION_EXTENSION)
    }

    fn record_version(&self, model: &Artifact, version: &str) -> Result<()> {
        write_file(&self.version_file(model), |out| writeln!(out, "{version}"))
    }

    /// The version of hiero that made `model`, or `None` if it is from outside the workspace.
    pub fn version_of(&self, model: &Artifact) -> Result<Option<String>> {
        let path = self.version_file(model);
        if Path::new(&model.0).is_absolute() {
            Ok(None)
        } else if path.exists() {
            Ok(Some(read_text(&path)?.trim().to_owned()))
        } else {
            Ok(Some(FIRST_VERSION.to_owned()))
        }
    }

    /// Computes the checksum of the model at `artifact`, which the command `origin` made.
    pub fn with_checksum(&self, artifact: Artifact, origin: Invocation) -> Result<TrainedModel> {
        let mut checksum = origin.key;
        let paths = LEARNED_FILES.map(|name| self.path(&artifact.0).join(name));
        for path in paths.iter().filter(|path| path.exists()) {
            checksum.update(&fs::read(path).map_err(|cause| Error::io(path.display(), cause))?);
        }
        Ok(TrainedModel { artifact, checksum: checksum.finalize() })
    }

    /// Runs `invocation` unless its standard output is already cached, and returns the file with
    /// that output.
    pub fn output(&self, name: &str, mut invocation: Invocation) -> Result<Artifact> {
        invocation.key.update(VERSION.as_bytes());
        let (entry, artifact) = self.entry(&format!("outputs/{name}"), &invocation);
        entry.reuse_or_stage(|partial| {
            let path = self.path(partial);
            // The old file is unlinked first, because a command that outlived a killed run may
            // still be writing to it.
            fs::remove_file(&path).ok();
            let failed = |cause| Error::io(path.display(), cause);
            let file = File::create(&path).map_err(failed)?;
            self.run(name, invocation, file.try_clone().map_err(failed)?.into())?;
            file.sync_all().map_err(failed)
        })?;
        Ok(artifact)
    }

    /// The cache entry for the result of `invocation`, and its artifact.
    fn entry(&self, stem: &str, invocation: &Invocation) -> (CacheEntry, Artifact) {
        let entry = CacheEntry::new(&self.root, stem, invocation.key.clone().finalize().into());
        let artifact = Artifact(entry.name().to_owned());
        (entry, artifact)
    }

    fn run(&self, name: &str, invocation: Invocation, out: Stdio) -> Result<()> {
        self.console.clear();
        self.console.note(&format!("== {name}: hiero {}", invocation.arguments.join(" ")));
        let status = Command::new(&self.program)
            .args(&invocation.arguments)
            .args(&self.common_flags)
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .stdout(out)
            .status()
            .map_err(|cause| Error::io(self.program.display(), cause))?;
        if status.success() {
            return Ok(());
        }
        Err(Error::Invalid(format!("{name} failed ({status}); a rerun goes on from there")))
    }
}
