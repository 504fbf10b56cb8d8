//! `hiero info`: describes and verifies the files of a model.

use std::path::PathBuf;

use bytesize::ByteSize;
use hiero_engine::internal::{Inspected, inspect};
use hiero_io::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::console::print;

/// Show a model's versions, sizes and settings, and verify its checksums
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero info model")]
pub(super) struct Info {
    /// A model directory, or one file: a grammar, a part from `extract --shard`, an LM, a reranker
    /// or an aligner
    model: PathBuf,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let files = inspect(&self.model)?;
        let bytes: u64 = files.iter().map(|file| file.bytes).sum();
        if self.json {
            return print(json!({"files": files, "bytes": bytes}));
        }
        for Inspected { file, kind, version, bytes, checksum, contents } in &files {
            let version = version.map_or(String::new(), |version| format!(", format {version}"));
            let checksum = if *checksum { ", checksum verified" } else { "" };
            print(format!(
                "{}: {kind}{version}, {}{checksum}",
                plain(&json!(file)),
                ByteSize(*bytes)
            ))?;
            print_fields("", contents)?;
        }
        print(format!("{} in all, and no fault found", ByteSize(bytes)))
    }
}

/// Prints a line for each field of a JSON object. A nested field has a dotted name, of which
/// `outer` is the prefix.
fn print_fields(outer: &str, value: &Value) -> Result<()> {
    for (name, value) in value.as_object().into_iter().flatten() {
        let name = format!("{outer}{}", name.escape_debug());
        match value {
            Value::Object(_) => print_fields(&format!("{name}."), value)?,
            Value::Null => {}
            _ => print(format!("    {name:26} {}", plain(value)))?,
        }
    }
    Ok(())
}

/// Formats a JSON value without quotes or brackets. Control characters stay escaped.
fn plain(value: &Value) -> String {
    match value {
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => items.iter().map(plain).join(", "),
        Value::String(text) => text.escape_debug().to_string(),
        _ => value.to_string(),
    }
}
