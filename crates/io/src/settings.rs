//! TOML files, and the one that makes a directory a model and gives its format's version.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::store::envelope::newer;
use crate::{Error, Input, LineReader, Result};

/// The text of a TOML file. It is not normalized, since the names of files in it must stay as they are.
pub struct TomlFile {
    /// What errors call it.
    pub name: String,
    text: String,
}

impl TomlFile {
    /// Reads `path`.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut lines, mut text) = (LineReader::verbatim(Input::open(path)?), String::new());
        while let Some(line) = lines.next_line()? {
            text.extend([line, "\n"]);
        }
        text.pop();
        Ok(Self { name: lines.name().to_owned(), text })
    }

    /// Its contents, or an error with the line, whose message follows `preface`.
    pub fn parse<T: DeserializeOwned>(&self, preface: &str) -> Result<T> {
        toml::from_str(&self.text).map_err(|cause| {
            let before = &self.text.as_bytes()[..cause.span().map_or(0, |span| span.start)];
            let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
            Error::line(&self.name, line, format!("{preface}{}", cause.message()))
        })
    }
}

/// Reads `file` in `directory`, which is a `kind` of model whose version under `key` is at most `newest`.
pub fn read_settings<T: DeserializeOwned>(
    directory: &Path,
    file: &str,
    kind: &str,
    (key, newest): (&str, u32),
) -> Result<T> {
    let path = directory.join(file);
    if !path.exists() {
        directory.metadata().map_err(|cause| Error::io(directory.display(), cause))?;
        return Err(Error::file(
            directory.display(),
            format!("not a {kind}, which is a directory with a {file}"),
        ));
    }
    let (file, preface) =
        (TomlFile::read(&path)?, format!("truncated, or not a {kind}'s settings: "));
    let table: toml::Table = file.parse(&preface)?;
    if let Some(format) =
        table.get(key).and_then(toml::Value::as_integer).filter(|&format| format > newest.into())
    {
        return Err(Error::file(path.display(), newer("model", format as u64, newest)));
    }
    file.parse(&preface)
}
