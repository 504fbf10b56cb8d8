//! Weights files: one `Name value` to a line, or Moses' `Name= value value`.
//!
//! A file that hiero wrote has a header with its format version, and a trailer that shows that it is
//! not truncated. Both are comments, and a file typed by hand needs neither. A whole `moses.ini` or
//! `joshua.config` can be given too, and only its weights are read.

use std::collections::HashSet;
use std::io::{self, Write};

use hiero_io::{Error, LineReader, Result};

use crate::weights::Weights;

const HEADER: &str = "# hiero weights, format ";
/// The newest version of a weights file.
pub const WEIGHTS_FORMAT: u32 = 1;
const TRAILER: &str = "# end";
/// The prefix of a weight that only hiero is to read. Other toolkits take its line for a comment.
pub const HIERO_ONLY_PREFIX: &str = "# hiero: ";
/// Far above any useful weight, and low enough that no sentence's score overflows.
const MAX_WEIGHT: f64 = 1e9;
const MAX_LINES: usize = 100_000;

/// One weight as it was read from a file, before it is matched to a feature.
pub struct WrittenWeight {
    /// Its feature's name. Several values on a line are `Name_0`, `Name_1` and so on.
    pub name: String,
    /// The weight.
    pub value: f64,
    /// Its line, counted from 1.
    pub line: usize,
    /// Whether its line begins with [`HIERO_ONLY_PREFIX`].
    pub is_hiero_only: bool,
}

/// Reads the weights of a file. There must be at least one, and no name may be given twice.
pub fn read_weights(reader: &mut LineReader) -> Result<Vec<WrittenWeight>> {
    let mut lines = Vec::new();
    while let Some(line) = reader.next_line()? {
        lines.push(line.trim().to_owned());
        if lines.len() > MAX_LINES {
            return Err(
                reader.error(format!("more than the limit of {MAX_LINES} lines of weights"))
            );
        }
    }
    // In a `joshua.config`, the lines with `=` are settings, and the rest are weights.
    let is_joshua_config = lines.iter().any(|line| {
        line.split_once('=').is_some_and(|(key, _)| matches!(key.trim(), "tm" | "feature-function"))
    });
    let (mut weights, mut names) = (Vec::new(), HashSet::new());
    // An "other" section is any `[section]` of a `moses.ini` but `[weight]`.
    let (mut awaits_trailer, mut in_other_section) = (false, false);
    for (text, line) in lines.iter().zip(1..) {
        let line_error = |message| Error::line(reader.name(), line, message);
        if let Some(version) = text.strip_prefix(HEADER) {
            awaits_trailer = true;
            check_version(version).map_err(line_error)?;
        }
        awaits_trailer &= text != TRAILER;
        let after_prefix = text.strip_prefix(HIERO_ONLY_PREFIX);
        let content = after_prefix.unwrap_or(text).split('#').next().unwrap_or_default().trim_end();
        if content.starts_with('[') && content.ends_with(']') {
            if content.starts_with("[weight-") && content != "[weight-file]" {
                let message = "this is an old moses.ini; give its weights as Moses 2 and later do, \
                               as in \"TranslationModel0= 0.2 0.2 0.2 0.2\"";
                return Err(line_error(message.to_owned()));
            }
            in_other_section = content != "[weight]";
        } else if !(in_other_section || (is_joshua_config && content.contains('='))) {
            for (name, value) in parse_line(content).map_err(line_error)? {
                if !names.insert(name.clone()) {
                    return Err(line_error(format!("{name:.60} already has a weight")));
                }
                weights.push(WrittenWeight {
                    name,
                    value,
                    line,
                    is_hiero_only: after_prefix.is_some(),
                });
            }
        }
    }
    if awaits_trailer {
        let message = format!("the weights are truncated: no {TRAILER:?} line");
        return Err(Error::file(reader.name(), message));
    }
    if weights.is_empty() {
        return Err(Error::file(reader.name(), "there are no weights in it"));
    }
    Ok(weights)
}

/// The names and values on a line without its comment.
fn parse_line(content: &str) -> Result<Vec<(String, f64)>, String> {
    let fields = content.split(|c: char| c.is_whitespace() || c == '=');
    let mut fields = fields.filter(|field| !field.is_empty());
    let Some(name) = fields.next() else { return Ok(Vec::new()) };
    let count = fields.clone().count();
    // Several values need Moses' `=`. Each gets a copy of the name, so `MAX_LINES` also serves as a
    // limit on the bytes of those copies.
    if count == 0 || (count > 1 && (!content.contains('=') || count * name.len() > MAX_LINES)) {
        return Err("expected a feature's name and one weight, as in \"LanguageModel 0.5\"".into());
    }
    let weight = |(index, text): (usize, &str)| {
        let value = text.parse().ok().filter(|value: &f64| value.abs() <= MAX_WEIGHT);
        let value = value.ok_or_else(|| {
            format!("the weight of {name:.60} is \"{text:.60}\"; expected a number such as -0.25, within ±{MAX_WEIGHT:e}")
        })?;
        Ok((if count == 1 { name.to_owned() } else { format!("{name}_{index}") }, value))
    };
    fields.enumerate().map(weight).collect()
}

fn check_version(version: &str) -> Result<(), String> {
    match version.parse() {
        Ok(..=WEIGHTS_FORMAT) => Ok(()),
        Err(_) => {
            Err("the format version must be a number, alone at the end of its line".to_owned())
        }
        Ok(_) => Err(format!(
            "the weights are in format {version}, newer than this hiero reads (up to {WEIGHTS_FORMAT}); upgrade hiero"
        )),
    }
}

impl Weights {
    /// Writes the weights so that they read back exactly.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{HEADER}{WEIGHTS_FORMAT}")?;
        for (name, value) in self.names().iter().zip(self.values()) {
            writeln!(out, "{name} {value}")?;
        }
        writeln!(out, "{TRAILER}")
    }
}
