//! Hand-made alignments, and the accuracy of other alignments against them (Och and Ney 2003).
//!
//! Every sure link is possible too. Training skips pairs with an empty or overlong side, and they
//! are left out of all figures.

use hiero_corpus::ParallelCorpus;
use hiero_io::{Error, LineReader, Result};

use crate::alignment::Alignment;
use crate::pharaoh::{self, Dialect, ParsedLinks};

/// The sure and possible links of the first lines of a corpus. At least one link is sure.
#[derive(Clone, Debug)]
pub struct Gold {
    sure: Alignment,
    possible: Alignment,
    /// The indices of the annotated lines that training does not skip.
    scored_lines: Vec<usize>,
}

/// How well an alignment agrees with a [`Gold`] one. The rates run from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Accuracy {
    /// The alignment error rate. Lower is better.
    pub aer: f64,
    /// The share of the links that are sure or possible, or 0 if there are no links.
    pub precision: f64,
    /// The share of the sure links that were found.
    pub recall: f64,
    /// The number of sentence pairs scored.
    pub sentences: usize,
}

impl Gold {
    /// Reads Pharaoh format in which `1-2` is a sure link and `1?2` a possible one.
    pub fn read(reader: &mut LineReader, corpus: &ParallelCorpus) -> Result<Self> {
        let ParsedLinks { sure, possible } = pharaoh::read_links(reader, corpus, Dialect::Gold)?;
        if sure.lines().all(<[_]>::is_empty) {
            return Err(Error::file(reader.name(), "no sure link, such as 1-2, to score against"));
        }
        let scored_lines = (0..sure.len()).filter(|&index| corpus.pair(index).is_some()).collect();
        Ok(Self { sure, possible, scored_lines })
    }

    /// Scores an alignment of the corpus that was given to [`Gold::read`]. If `alignment` is
    /// shorter than the gold file, its missing lines count as having no links.
    pub fn evaluate(&self, alignment: &Alignment) -> Accuracy {
        let (mut proposed, mut sure, mut sure_found, mut possible_found) = (0, 0, 0, 0);
        for &index in &self.scored_lines {
            let links = if index < alignment.len() { alignment.links(index) } else { &[] };
            proposed += links.len();
            sure += self.sure.links(index).len();
            for link in links {
                let is_in = |gold: &Alignment| gold.links(index).binary_search(link).is_ok();
                sure_found += usize::from(is_in(&self.sure));
                possible_found += usize::from(is_in(&self.sure) || is_in(&self.possible));
            }
        }
        let ratio =
            |numerator: usize, denominator: usize| numerator as f64 / denominator.max(1) as f64;
        Accuracy {
            aer: 1.0 - ratio(sure_found + possible_found, proposed + sure),
            precision: ratio(possible_found, proposed),
            recall: ratio(sure_found, sure),
            sentences: self.scored_lines.len(),
        }
    }
}
