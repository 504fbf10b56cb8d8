//! The TOML file that makes a directory a model, and gives its format's version.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::store::envelope::newer;
use crate::{Error, LineReader, Result};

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
    let text = LineReader::open(&path)?.read_all()?.join("\n");
    let malformed = |cause: toml::de::Error| {
        let line = 1 + text[..cause.span().map_or(0, |span| span.start)].matches('\n').count();
        Error::line(
            path.display(),
            line,
            format!("truncated, or not a {kind}'s settings: {}", cause.message()),
        )
    };
    let table: toml::Table = toml::from_str(&text).map_err(malformed)?;
    if let Some(format) =
        table.get(key).and_then(toml::Value::as_integer).filter(|&format| format > newest.into())
    {
        return Err(Error::file(path.display(), newer("model", format as u64, newest)));
    }
    toml::from_str(&text).map_err(malformed)
}
