//! The output directory, and the commands that fill it. A product gets its name only once it is
//! whole, and none is ever deleted.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hiero_console::Console;
use hiero_text::{Error, OutputFile, Result};
use itertools::Itertools;

/// Marks a directory as an experiment's, and is locked while one runs.
const LOCK: &str = "experiment.lock";

/// A file or directory, by its path from the workspace.
#[derive(Clone)]
pub(crate) struct Product(pub String);

/// A call of `hiero`, from the workspace.
#[derive(Clone, Default)]
pub(crate) struct Call {
    pub arguments: Vec<String>,
    /// The checksums of inputs whose names do not settle their contents.
    pub checksums: Vec<u32>,
}

impl Call {
    pub fn new(command: &str) -> Self {
        Self { arguments: command.split(' ').map(str::to_owned).collect(), checksums: Vec::new() }
    }

    pub fn flag(self, name: &str, value: impl std::fmt::Display) -> Self {
        self.all([format!("--{name}={value}")])
    }

    pub fn all(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    fn product(&self, stem: &str) -> Product {
        let key = format!("{}\n{}", self.arguments.join("\n"), self.checksums.iter().join(" "));
        Product(format!("{stem}-{:08x}", crc32fast::hash(key.as_bytes())))
    }
}

impl std::fmt::Display for Product {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

pub(crate) struct Workspace<'a> {
    root: PathBuf,
    program: PathBuf,
    /// The flags that no product depends on.
    common: Vec<String>,
    pub console: &'a Console,
    _lock: File,
}

impl<'a> Workspace<'a> {
    pub fn open(
        root: &Path,
        program: PathBuf,
        common: Vec<String>,
        console: &'a Console,
    ) -> Result<Self> {
        let refuse = |message: &str| Err(Error::file(root.display(), message));
        let failed = |cause| Error::io(root.display(), cause);
        if root == Path::new("-") {
            return refuse("an experiment fills a directory; name one");
        }
        fs::create_dir_all(root).map_err(failed)?;
        if !root.join(LOCK).exists() && root.read_dir().map_err(failed)?.next().is_some() {
            return refuse(
                "it holds something other than an experiment; name a new or empty directory",
            );
        }
        let lock = File::create(root.join(LOCK)).map_err(failed)?;
        // Some network file systems have no locks, which is no reason not to work on them.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return refuse("another experiment is running in it");
        }
        for folder in ["data", "models", "outputs"] {
            fs::create_dir_all(root.join(folder)).map_err(failed)?;
        }
        Ok(Self { root: root.to_owned(), program, common, console, _lock: lock })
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
                fill(&mut |text| out.write_all(text.as_bytes()).map_err(failed))
                    .map_err(std::io::Error::other)
            })?;
        }
        Ok(product)
    }

    /// The model that `call` makes. Those commands put their `--out` in place whole.
    pub fn model(&self, name: &str, call: Call) -> Result<Product> {
        let product = call.product(&format!("models/{name}"));
        if !self.path(&product.0).exists() {
            self.run(name, call.flag("out", &product), Stdio::null())?;
        }
        Ok(product)
    }

    /// The Transformer that `call` trains, from its last checkpoint if it was interrupted.
    pub fn transformer(&self, name: &str, call: Call) -> Result<Product> {
        self.renamed(call.product(&format!("models/{name}")), |partial| {
            self.run(name, call.flag("out", partial).all(["--resume"]), Stdio::null())
        })
    }

    /// What `call` prints.
    pub fn output(&self, name: &str, call: Call) -> Result<Product> {
        self.renamed(call.product(&format!("outputs/{name}")), |partial| {
            let path = self.path(partial);
            // A new file, in case a command that outlived a killed run still writes to the old.
            fs::remove_file(&path).ok();
            let file = File::create(&path).map_err(|cause| Error::io(path.display(), cause))?;
            self.run(name, call, file.into())
        })
    }

    fn renamed(&self, product: Product, make: impl FnOnce(&str) -> Result<()>) -> Result<Product> {
        let (path, partial) = (self.path(&product.0), format!("{product}.partial"));
        if !path.exists() {
            make(&partial)?;
            fs::rename(self.path(partial), &path)
                .map_err(|cause| Error::io(path.display(), cause))?;
        }
        Ok(product)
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
