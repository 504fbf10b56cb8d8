//! A grammar that a command names by its file, or by its model's directory.

use std::path::{Path, PathBuf};

use hiero_engine::internal::{GRAMMAR, Manifest};
use hiero_grammar::Grammar;
use hiero_io::Result;

pub(crate) struct GrammarSource {
    pub grammar: Grammar,
    /// The model's settings and the checksums of its files, if a model was named.
    pub manifest: Option<Manifest>,
    /// The grammar's file, or all the model's files. A command must not overwrite them.
    pub files: Vec<PathBuf>,
}

impl GrammarSource {
    pub fn open(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return Ok(Self {
                grammar: Grammar::open(path)?,
                manifest: None,
                files: vec![path.into()],
            });
        }
        let manifest = Manifest::read(path)?;
        let grammar = Grammar::open(&path.join(GRAMMAR))?;
        // `origin` is the checksum before any filtering, so a filtered copy of the grammar passes
        // too.
        manifest.check_file(path, GRAMMAR, grammar.origin())?;
        Ok(Self { grammar, files: manifest.files(path)?, manifest: Some(manifest) })
    }
}
