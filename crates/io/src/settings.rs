//! Reads TOML files, among them the settings file that marks a directory as a model and gives its
//! format version.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::too_new_message;
use crate::{Error, Input, LineReader, Result};

/// The text of a TOML file. It is not normalized to NFC, since file names in it must keep their
/// bytes.
pub struct TomlFile {
    /// The file's name in errors.
    pub name: String,
    text: String,
}

impl TomlFile {
    /// Reads `path`.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut lines, mut text) =
            (LineReader::without_normalization(Input::open(path)?), String::new());
        while let Some(line) = lines.next_line()? {
            text.extend([line, "\n"]);
        }
        text.pop();
        Ok(Self { name: lines.name().to_owned(), text })
    }

    /// Deserializes the text. An error gives the line, and `preface` before the parser's message.
    pub fn parse<T: DeserializeOwned>(&self, preface: &str) -> Result<T> {
        toml::from_str(&self.text).map_err(|cause| {
            let offset = cause.span().map_or(0, |span| span.start);
            self.error_at(offset, format!("{preface}{}", cause.message()))
        })
    }

    /// An error in the line that has the byte at `offset`.
    pub fn error_at(&self, offset: usize, message: String) -> Error {
        let before = &self.text.as_bytes()[..offset];
        Error::line(&self.name, 1 + before.iter().filter(|&&byte| byte == b'\n').count(), message)
    }
}

/// Reads the settings `file` of the model in `directory`. `kind` names such a model in errors.
///
/// The format version is the integer under `version_key`. It is checked against `newest_version`
/// first, so that a newer model is reported as such and not as malformed.
pub fn read_settings<T: DeserializeOwned>(
    directory: &Path,
    file: &str,
    kind: &str,
    (version_key, newest_version): (&str, u32),
) -> Result<T> {
    let path = directory.join(file);
    if !path.exists() {
        // If the directory itself is missing, that is the error to report.
        directory.metadata().map_err(|cause| Error::io(directory.display(), cause))?;
        return Err(Error::file(
            directory.display(),
            format!("not a {kind}, which is a directory with a {file}"),
        ));
    }
    let file = TomlFile::read(&path)?;
    let preface = format!("truncated, or not a {kind}'s settings: ");
    let table: toml::Table = file.parse(&preface)?;
    if let Some(version) = table.get(version_key).and_then(toml::Value::as_integer)
        && version > newest_version.into()
    {
        return Err(Error::file(
            path.display(),
            too_new_message("model", version as u64, newest_version),
        ));
    }
    file.parse(&preface)
}
