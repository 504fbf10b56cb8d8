//! One system's output, read from plain text or from what `hiero decode --format json` writes.

use std::path::Path;

use hiero_corpus::{Outline, Side};
use hiero_io::{Error, Result, normalize_line};
use hiero_metrics::Document;
use serde::Deserialize;

use crate::Derivation;
use crate::derivation::Step;

/// A system's translations of a test set.
#[derive(Clone, Debug)]
pub struct System {
    /// The name under which the report shows the system.
    pub name: String,
    /// One line for each sentence.
    pub translations: Document,
    /// The derivation of each line. It is empty if the output was plain text.
    pub derivations: Vec<Derivation>,
}

/// The fields that the report needs from one line of `hiero decode --format json`.
#[derive(Deserialize)]
struct DecodedLine {
    id: usize,
    source: String,
    text: String,
    derivation: Vec<Step>,
}

impl System {
    /// A system without derivations.
    pub fn new(name: &str, translations: Document) -> Self {
        Self { name: name.to_owned(), translations, derivations: Vec::new() }
    }

    /// Reads plain text or the decoder's JSON. From N-best lists it takes each sentence's first
    /// candidate. In a WMT file with several systems' outputs, `name` chooses one.
    pub fn read(name: &str, path: &Path) -> Result<Self> {
        let file = Document::read(path, Side::Hypothesis(Some(name.to_owned())))?;
        if !file.iter().next().is_some_and(is_decoder_json) {
            return Ok(Self::new(name, file));
        }
        let (mut lines, mut derivations) = (Vec::new(), Vec::new());
        for (index, line) in
            file.iter().enumerate().filter(|(_, line)| !line.trim_ascii().is_empty())
        {
            let error = |message: String| Error::line(&file.name, index + 1, message);
            let DecodedLine { id, source, text, derivation } =
                serde_json::from_str(line).map_err(|cause| {
                    error(format!("this is not a line of `hiero decode --format json`: {cause}"))
                })?;
            // A repeated id is a further candidate for the same sentence.
            if lines.len().checked_sub(1) == Some(id) {
                continue;
            }
            if id != lines.len() {
                return Err(error(format!("expected the id {}, but found {id}", lines.len())));
            }
            lines.push(normalize_line(&text).into_owned());
            derivations.push(Derivation::from_steps(&source, derivation).map_err(error)?);
        }
        Ok(Self {
            derivations,
            ..Self::new(name, Document { lines, outline: Outline::default(), ..file })
        })
    }
}

/// Whether a file's first line is the decoder's JSON. A matching prefix is enough, so that a
/// damaged file gives an error instead of being scored as text.
fn is_decoder_json(line: &str) -> bool {
    line.starts_with(r#"{"id":0,"source":"#)
        || (line.starts_with('{') && serde_json::from_str::<DecodedLine>(line).is_ok())
}
