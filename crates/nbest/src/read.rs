//! Reads a file of N-best lists, one sentence's list at a time.

use std::collections::HashMap;

use hiero_corpus::Vocabulary;
use hiero_io::{Error, LineReader, Result};

use crate::Candidate;
use crate::candidate::arrange;
use crate::line::Line;

/// The most candidates of one sentence.
pub const MAX_NBEST: usize = 10_000;
const MAX_FEATURES: usize = 2_000;
/// The most sentences in a row that may lack a list.
const MAX_GAP: usize = 10_000;

/// The candidates of one sentence, in the order of the file.
#[derive(Debug, Default)]
pub struct NbestList {
    /// The sentence's number, from 0.
    pub id: usize,
    /// The line of the first candidate.
    pub first_line: usize,
    /// The features of any of the candidates. Further values of `Name` are `Name_1` and so on.
    pub names: Vec<String>,
    /// At least one. A feature that a line leaves out is 0.
    pub candidates: Vec<Candidate>,
    /// Each candidate as text for a reader.
    pub shown: Vec<String>,
    /// Each candidate's line.
    pub lines: Vec<String>,
    /// The source's tokens, if the list has them.
    pub source: Option<String>,
    /// What a pivot translated into that source.
    pub input: Option<String>,
}

impl NbestList {
    /// Whether no candidate has a word, as in the list of a blank line.
    pub fn is_blank(&self) -> bool {
        self.candidates.iter().all(|candidate| candidate.text.is_empty())
    }

    /// Puts a list that was reordered back in the order of its scores. Scores that only rise are
    /// costs, and stay as they are.
    pub fn restore_ranking(&mut self) {
        let scores: Vec<f32> = self.candidates.iter().map(|candidate| candidate.score).collect();
        if scores.is_sorted() || scores.iter().rev().is_sorted() {
            return;
        }
        self.sort_by(&scores);
    }

    /// Gives a list that was reranked the decoder's scores and order again, if it has kept them.
    pub fn undo_reranking(&mut self) {
        let scores = self.candidates.iter().map(|candidate| candidate.decoder_score);
        let Some(scores) = scores.collect::<Option<Vec<f32>>>() else { return };
        self.candidates.iter_mut().zip(&scores).for_each(|(one, &score)| one.score = score);
        self.sort_by(&scores);
    }

    fn sort_by(&mut self, scores: &[f32]) {
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        arrange(&mut self.candidates, &order);
        arrange(&mut self.shown, &order);
        arrange(&mut self.lines, &order);
    }
}

/// Reads lists whose ids rise, perhaps with gaps.
pub struct NbestReader {
    lines: LineReader,
    list: NbestList,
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
            let finished = self.add(text).map_err(|message| self.lines.error(message))?;
            if finished.is_some() {
                return Ok(finished);
            }
        }
        Ok(self.finish())
    }

    /// Adds a line, and returns the list that it ends by beginning another.
    fn add(&mut self, text: String) -> Result<Option<NbestList>, String> {
        let Line { id, mut candidate, labels, shown, source, input } = Line::parse(&text)?;
        let before = self.list.id;
        if id < before {
            return Err(format!(
                "sentence {id} comes after sentence {before}; ids must not fall, so were two files joined?"
            ));
        } else if id - before > MAX_GAP {
            return Err(format!("the id jumps from {before} to {id}; the limit is {MAX_GAP}"));
        }
        let finished = if id > before { self.finish() } else { None };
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
        let mut features = Vec::new();
        for (label, values) in labels {
            self.check_arity(&label, values.len())?;
            for (number, &value) in candidate.features[values].iter().enumerate() {
                let name = if number == 0 {
                    label.as_ref().into()
                } else {
                    std::borrow::Cow::from(format!("{label}_{number}"))
                };
                let column = self.names.intern(&name).index();
                if column == MAX_FEATURES {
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
        candidate.features = features.iter().map(|value| value.unwrap_or(0.0)).collect();
        self.list.candidates.push(candidate);
        self.list.shown.push(shown);
        self.list.lines.push(text);
        Ok(finished)
    }

    /// Values are known by their places after a label, so their number must not change.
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

    fn finish(&mut self) -> Option<NbestList> {
        let mut list = std::mem::take(&mut self.list);
        list.names = std::mem::take(&mut self.names).iter().map(str::to_owned).collect();
        list.candidates
            .iter_mut()
            .for_each(|candidate| candidate.features.resize(list.names.len(), 0.0));
        (!list.candidates.is_empty()).then_some(list)
    }
}
