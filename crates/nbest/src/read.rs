//! Reads a file of N-best lists, one sentence's list at a time.
//!
//! A *label* is a feature's name as a line gives it. In Moses' dialect one label can have several
//! values, as in `TM= -1 -2`, and each value is then a feature.

use std::borrow::Cow;
use std::collections::HashMap;

use hiero_corpus::Vocabulary;
use hiero_io::{Error, LineReader, Result};

use crate::candidate::Candidate;
use crate::parse::{Label, ParsedLine};
use crate::ranking::{permute, ranking};

/// The most candidates of one sentence.
pub const MAX_NBEST: usize = 10_000;
/// The most distinct features of one sentence's list.
const MAX_FEATURES: usize = 2_000;
/// The most by which the id may rise from one list to the next.
const MAX_ID_JUMP: usize = 10_000;

/// The candidates of one sentence, in the order of the file.
#[derive(Debug, Default)]
pub struct NbestList {
    /// The sentence's index, from 0.
    pub id: usize,
    /// The line number of the first candidate.
    pub first_line: usize,
    /// The names of all features that any candidate has. If a label `Name` has several values, they
    /// are called `Name`, `Name_1` and so on.
    pub names: Vec<String>,
    /// At least one. A feature that a line leaves out is 0.
    pub candidates: Vec<Candidate>,
    /// Each candidate's detokenized text if the file has it, and else its tokens.
    pub detokenized: Vec<String>,
    /// Each candidate's line in the file.
    pub lines: Vec<String>,
    /// The source's tokens, if the list has them.
    pub source: Option<String>,
    /// If the list is from the second of two chained systems (a pivot), the user's tokens, which
    /// the first system translated into `source`.
    pub input: Option<String>,
}

impl NbestList {
    /// Whether no candidate has a word, as in the list of a blank line.
    pub fn is_blank(&self) -> bool {
        self.candidates.iter().all(|candidate| candidate.text.is_empty())
    }

    /// Sorts the candidates by descending score. If the scores are in ascending order, they are taken
    /// to be costs, and the list stays as it is.
    pub fn restore_ranking(&mut self) {
        let scores: Vec<f32> = self.candidates.iter().map(|candidate| candidate.score).collect();
        if scores.is_sorted() || scores.iter().rev().is_sorted() {
            return;
        }
        self.sort_by(&scores);
    }

    /// Restores the decoder's scores and order in a reranked list, if it has recorded those scores.
    pub fn undo_reranking(&mut self) {
        let scores = self.candidates.iter().map(|candidate| candidate.decoder_score);
        let Some(scores) = scores.collect::<Option<Vec<f32>>>() else { return };
        self.candidates
            .iter_mut()
            .zip(&scores)
            .for_each(|(candidate, &score)| candidate.score = score);
        self.sort_by(&scores);
    }

    fn sort_by(&mut self, scores: &[f32]) {
        let order = ranking(scores);
        permute(&mut self.candidates, &order);
        permute(&mut self.detokenized, &order);
        permute(&mut self.lines, &order);
    }
}

/// Reads lists whose sentence ids ascend. Ids may be skipped.
pub struct NbestReader {
    lines: LineReader,
    /// The list that is being read.
    list: NbestList,
    /// The feature names of that list so far. A name's id is its index in a candidate's features.
    names: Vocabulary,
    /// How many values each label has.
    arities: HashMap<String, usize>,
}

impl NbestReader {
    /// A reader of `lines`.
    pub fn new(lines: LineReader) -> Self {
        Self {
            lines,
            list: NbestList::default(),
            names: Vocabulary::default(),
            arities: HashMap::new(),
        }
    }

    /// The name that errors give this file.
    pub fn name(&self) -> &str {
        self.lines.name()
    }

    /// An error about `list`.
    pub fn error(&self, list: &NbestList, message: impl ToString) -> Error {
        Error::line(self.name(), list.first_line, message)
    }

    /// The next list, or `None` at the end.
    pub fn next_list(&mut self) -> Result<Option<NbestList>> {
        while let Some(text) = self.lines.next_line()? {
            let text = text.trim().to_owned();
            if text.is_empty() {
                continue;
            }
            let finished = self.add_line(text).map_err(|message| self.lines.error(message))?;
            if finished.is_some() {
                return Ok(finished);
            }
        }
        Ok(self.finish_list())
    }

    /// Adds a line. If it begins a new list, returns the previous one.
    fn add_line(&mut self, text: String) -> Result<Option<NbestList>, String> {
        let ParsedLine { id, mut candidate, labels, detokenized, source, input } =
            ParsedLine::parse(&text)?;
        let previous_id = self.list.id;
        if id < previous_id {
            return Err(format!(
                "sentence {id} comes after sentence {previous_id}; ids must not fall, so were two files joined?"
            ));
        } else if id - previous_id > MAX_ID_JUMP {
            return Err(format!(
                "the id jumps from {previous_id} to {id}; the limit is {MAX_ID_JUMP}"
            ));
        }
        let finished = if id > previous_id { self.finish_list() } else { None };
        if self.list.candidates.is_empty() {
            self.list = NbestList {
                id,
                first_line: self.lines.line_number(),
                source,
                input,
                ..NbestList::default()
            };
        } else if self.list.candidates.len() == MAX_NBEST {
            return Err(format!("sentence {id} has more than the limit of {MAX_NBEST} candidates"));
        }
        candidate.features = self.features_by_name(labels, &candidate.features)?;
        self.list.candidates.push(candidate);
        self.list.detokenized.push(detokenized);
        self.list.lines.push(text);
        Ok(finished)
    }

    /// A line's feature `values` in the order of `self.names`, to which new names are added.
    fn features_by_name(&mut self, labels: Vec<Label>, values: &[f32]) -> Result<Vec<f32>, String> {
        let mut features = Vec::new();
        for Label { name: label, values: range } in labels {
            self.check_arity(&label, range.len())?;
            for (index, &value) in values[range].iter().enumerate() {
                let name = match index {
                    0 => Cow::from(label.as_ref()),
                    _ => Cow::from(format!("{label}_{index}")),
                };
                let column = self.names.intern(&name).index();
                if column == MAX_FEATURES {
                    let id = self.list.id;
                    return Err(format!(
                        "sentence {id} has more than the limit of {MAX_FEATURES} features"
                    ));
                }
                features.resize(features.len().max(column + 1), None);
                if features[column].replace(value).is_some() {
                    return Err(format!("the feature {name} is given twice"));
                }
            }
        }
        Ok(features.iter().map(|value| value.unwrap_or(0.0)).collect())
    }

    /// A label's values are identified by position, so it must have as many on every line.
    fn check_arity(&mut self, label: &str, count: usize) -> Result<(), String> {
        match self.arities.get(label) {
            Some(&known) if known != count => {
                Err(format!("{label} has {count} values here, and had {known} before"))
            }
            Some(_) => Ok(()),
            None => {
                self.arities.insert(label.to_owned(), count);
                Ok(())
            }
        }
    }

    /// Takes the current list, if it has a candidate, and pads its feature vectors with zeros.
    fn finish_list(&mut self) -> Option<NbestList> {
        let mut list = std::mem::take(&mut self.list);
        list.names = std::mem::take(&mut self.names).iter().map(str::to_owned).collect();
        list.candidates
            .iter_mut()
            .for_each(|candidate| candidate.features.resize(list.names.len(), 0.0));
        (!list.candidates.is_empty()).then_some(list)
    }
}
