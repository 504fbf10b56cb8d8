//! The output directory, and the commands that fill it. A product gets its name only once it is
//! whole, and none is ever deleted.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hiero_io::directory::{DirectoryLock, is_empty_or_marked};
use hiero_io::{CacheEntry, Error, OutputFile, Result, create_directory, read_text, write_file};

use crate::console::Console;

/// Marks a directory as an experiment's, and is locked while one runs.
const LOCK: &str = "experiment.lock";

/// This program's version. That of a model is in a file beside it, which has this ending.
pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");
const VERSION_ENDING: &str = "version";
/// The release whose models have no such file.
const FIRST_VERSION: &str = "0.1.0";

/// The files that hold what a model has learned. The names of later products depend on their order.
const LEARNED_FILES: [&str; 5] =
    ["model.toml", "weights.txt", "reranker.bin", "hybrid.bin", hiero_neural::files::WEIGHTS];

/// A file or directory, by its path from the workspace.
#[derive(Clone)]
pub(super) struct Product(pub String);

/// A model, with a checksum of what it has learned. Two that one command made may differ, if they
/// were trained on a GPU or by two releases, or were tuned again.
#[derive(Clone)]
pub(super) struct Trained {
    pub product: Product,
    checksum: u32,
}

/// A call of `hiero`, from the workspace.
#[derive(Clone, Default)]
pub(super) struct Call {
    pub arguments: Vec<String>,
    /// Of all that its result depends on.
    key: crc32fast::Hasher,
}

impl Call {
    pub fn new(command: &str) -> Self {
        Self::default().all(command.split(' '))
    }

    pub fn flag(self, name: &str, value: impl std::fmt::Display) -> Self {
        self.all([format!("--{name}={value}")])
    }

    pub fn all(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        for argument in arguments.into_iter().map(Into::into) {
            self.key.update(format!("{argument}\n").as_bytes());
            self.arguments.push(argument);
        }
        self
    }

    /// A flag that names a `model`, which counts for what it is and not for where it lies.
    pub fn model(mut self, name: &str, model: &Trained) -> Self {
        self.key.update(format!("{name} {}\n", model.checksum).as_bytes());
        self.arguments.push(format!("--{name}={}", model.product));
        self
    }
}

impl std::fmt::Display for Product {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

pub(super) struct Workspace<'a> {
    root: PathBuf,
    program: PathBuf,
    /// The flags that no product depends on.
    common: Vec<String>,
    skips_checks: bool,
    pub console: &'a Console,
    _lock: DirectoryLock,
}

impl<'a> Workspace<'a> {
    pub fn open(
        root: &Path,
        program: PathBuf,
        common: Vec<String>,
        skips_checks: bool,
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
        Ok(Self { root: root.to_owned(), program, common, skips_checks, console, _lock: lock })
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// The file `name` of the data, which `fill` writes if it is missing.
    pub fn text(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn FnMut(&str) -> Result<()>) -> Result<()>,
    ) -> Result<Product> {
        let product = Product(format!("data/{name}"));
        let path = self.path(&product.0);
        if !path.exists() {
            let failed = |cause| Error::io(path.display(), cause);
            OutputFile::create(&path)?.write(|out| {
                Ok(fill(&mut |text| out.write_all(text.as_bytes()).map_err(failed))?)
            })?;
        }
        Ok(product)
    }

    /// The model that `call` makes. Those commands put their `--out` in place whole.
    pub fn model(&self, name: &str, call: Call) -> Result<Trained> {
        let (entry, product) = self.entry(&format!("models/{name}"), &call);
        entry.reuse_or_make(|_| {
            self.record_version(&product, VERSION)?;
            self.run(name, self.training(&call).flag("out", &product), Stdio::null())
        })?;
        self.trained(product, call)
    }

    /// The Transformer that `call` trains, from its last checkpoint if it was interrupted.
    pub fn transformer(&self, name: &str, call: Call) -> Result<Trained> {
        let (entry, product) = self.entry(&format!("models/{name}"), &call);
        let train = |partial: &str| {
            let begun_by = self.version_of(&product)?.filter(|_| self.path(partial).exists());
            match begun_by {
                None => self.record_version(&product, VERSION)?,
                Some(earlier) if earlier.ends_with(VERSION) => {}
                Some(earlier) => {
                    self.record_version(&product, &format!("{earlier} and {VERSION}"))?
                }
            }
            self.run(
                name,
                self.training(&call).flag("out", partial).all(["--resume"]),
                Stdio::null(),
            )
        };
        entry.reuse_or_stage(train)?;
        self.trained(product, call)
    }

    /// `call` with the flag that the name of its model does not depend on.
    fn training(&self, call: &Call) -> Call {
        call.clone().all(self.skips_checks.then_some("--skip-checks"))
    }

    fn version_file(&self, model: &Product) -> PathBuf {
        self.path(&model.0).with_added_extension(VERSION_ENDING)
    }

    fn record_version(&self, model: &Product, version: &str) -> Result<()> {
        write_file(&self.version_file(model), |out| writeln!(out, "{version}"))
    }

    /// The version of hiero that made `model`, or `None` if it is from outside the workspace.
    pub fn version_of(&self, model: &Product) -> Result<Option<String>> {
        let path = self.version_file(model);
        if Path::new(&model.0).is_absolute() {
            Ok(None)
        } else if path.exists() {
            Ok(Some(read_text(&path)?.trim().to_owned()))
        } else {
            Ok(Some(FIRST_VERSION.to_owned()))
        }
    }

    /// The model at `product`, which `origin` made.
    pub fn trained(&self, product: Product, origin: Call) -> Result<Trained> {
        let mut checksum = origin.key;
        let paths = LEARNED_FILES.map(|name| self.path(&product.0).join(name));
        for path in paths.iter().filter(|path| path.exists()) {
            checksum.update(&fs::read(path).map_err(|cause| Error::io(path.display(), cause))?);
        }
        Ok(Trained { product, checksum: checksum.finalize() })
    }

    /// What `call` prints.
    pub fn output(&self, name: &str, mut call: Call) -> Result<Product> {
        call.key.update(VERSION.as_bytes());
        let (entry, product) = self.entry(&format!("outputs/{name}"), &call);
        entry.reuse_or_stage(|partial| {
            let path = self.path(partial);
            // A new file, in case a command that outlived a killed run still writes to the old.
            fs::remove_file(&path).ok();
            let failed = |cause| Error::io(path.display(), cause);
            let file = File::create(&path).map_err(failed)?;
            self.run(name, call, file.try_clone().map_err(failed)?.into())?;
            file.sync_all().map_err(failed)
        })?;
        Ok(product)
    }

    /// Where the result of `call` is kept.
    fn entry(&self, stem: &str, call: &Call) -> (CacheEntry, Product) {
        let entry = CacheEntry::new(&self.root, stem, call.key.clone().finalize().into());
        let product = Product(entry.name().to_owned());
        (entry, product)
    }

    fn run(&self, name: &str, call: Call, out: Stdio) -> Result<()> {
        self.console.clear();
        self.console.note(&format!("== {name}: hiero {}", call.arguments.join(" ")));
        let status = Command::new(&self.program)
            .args(&call.arguments)
            .args(&self.common)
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
