//! The weights of the log-linear model, and their file: one `Name value` to a line.
//!
//! A file that hiero wrote has a first line with its version and a last line that shows it to be
//! whole. Both are comments, and a file typed by hand needs neither.

use std::io::{self, Write};

use hiero_text::{Error, LineReader, Result};

const HEADER: &str = "# hiero weights, format ";
/// The newest version of a weights file.
pub const WEIGHTS_FORMAT: u32 = 1;
const TRAILER: &str = "# end";
/// Far above any useful weight, and low enough that no sentence's score overflows.
const MAX_WEIGHT: f32 = 1e9;

/// A weight for each named feature.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    names: Vec<String>,
    values: Vec<f32>,
}

impl FromIterator<(String, f32)> for Weights {
    fn from_iter<I: IntoIterator<Item = (String, f32)>>(pairs: I) -> Self {
        let (names, values) = pairs.into_iter().unzip();
        Self { names, values }
    }
}

impl Weights {
    /// The features' names, in the order of a candidate's values.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The weights, in the order of the names.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The weights, to change them.
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// The model score of these feature values.
    pub fn score(&self, features: &[f32]) -> f32 {
        let products = self.values.iter().zip(features).map(|(&w, &h)| f64::from(w) * f64::from(h));
        products.fold(0.0, |sum, product| sum + product) as f32
    }

    /// The position of the feature `name`, or a message that suggests the nearest name.
    pub fn position(&self, name: &str) -> Result<usize, String> {
        self.names.iter().position(|known| known == name).ok_or_else(|| {
            let shown: String = name.chars().take(60).collect();
            let distance = |known: &&String| {
                strsim::damerau_levenshtein(&known.to_lowercase(), &shown.to_lowercase())
            };
            // A numbered name is a further LM's, and no misspelling of the first's.
            let is_near = |known: &&String| {
                3 * distance(known) <= shown.len() && !shown.ends_with(char::is_numeric)
            };
            match self.names.iter().min_by_key(distance).filter(is_near) {
                Some(nearest) => {
                    format!("there is no feature {shown:?}; did you mean {nearest:?}?")
                }
                None => format!("there is no feature {shown:?} with this grammar and these LMs"),
            }
        })
    }

    /// Reads other weights for the same features. A feature that the file leaves out weighs 0.
    pub fn read_alike(&self, reader: &mut LineReader) -> Result<Self> {
        let mut values = vec![None; self.names.len()];
        let mut unfinished = false;
        while let Some(line) = reader.next_line()? {
            let line = line.trim();
            let outcome = if let Some(version) = line.strip_prefix(HEADER) {
                unfinished = true;
                check_version(version)
            } else {
                unfinished &= line != TRAILER;
                self.parse_line(line, &mut values)
            };
            outcome.map_err(|message| reader.error(message))?;
        }
        if unfinished {
            return Err(Error::file(
                reader.name(),
                format!("the weights are truncated: no {TRAILER:?} line"),
            ));
        }
        if values.iter().all(Option::is_none) {
            return Err(Error::file(reader.name(), "there are no weights in it"));
        }
        Ok(Self {
            names: self.names.clone(),
            values: values.iter().map(|value| value.unwrap_or(0.0)).collect(),
        })
    }

    fn parse_line(&self, line: &str, values: &mut [Option<f32>]) -> Result<(), String> {
        let content = line.split('#').next().unwrap_or_default();
        let mut fields = content
            .split(|c: char| c.is_whitespace() || c == '=')
            .filter(|field| !field.is_empty());
        let Some(name) = fields.next() else { return Ok(()) };
        let (Some(value), None) = (fields.next(), fields.next()) else {
            return Err(
                "expected a feature's name and one weight, as in \"LanguageModel 0.5\"".to_owned()
            );
        };
        let slot = &mut values[self.position(name)?];
        let weight = value.parse().ok().filter(|weight: &f32| weight.abs() <= MAX_WEIGHT).ok_or_else(|| {
            format!("the weight of {name} is {value:?}; expected a number such as -0.25, within ±{MAX_WEIGHT:e}")
        })?;
        match slot.replace(weight) {
            Some(_) => Err(format!("{name} already has a weight")),
            None => Ok(()),
        }
    }

    /// Writes the weights so that they read back exactly.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{HEADER}{WEIGHTS_FORMAT}")?;
        for (name, value) in self.names.iter().zip(&self.values) {
            writeln!(out, "{name} {value}")?;
        }
        writeln!(out, "{TRAILER}")
    }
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
