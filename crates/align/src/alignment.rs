//! The word links of a corpus. List N belongs to line N, and is sorted and free of repeats.

use std::fmt;
use std::io::{self, Write};

use hiero_corpus::ParallelCorpus;
use hiero_io::{LineReader, Result};

use crate::pharaoh::{self, Dialect};

/// A link between two words of a sentence pair. Links sort by source, then by target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link {
    /// The source word's position, counted from 0.
    pub source: u16,
    /// The target word's position, counted from 0.
    pub target: u16,
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.source, self.target)
    }
}

/// The links of a whole corpus, one list a line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Alignment {
    links: Vec<Link>,
    ends: Vec<usize>,
}

impl Alignment {
    /// Reads the alignment of `corpus` in Pharaoh format: `0-0 1-2 2-1`.
    ///
    /// The result has a list for every line, and every link lies inside its pair. The lists of
    /// pairs that training skips are empty, whatever links the file gives them.
    pub fn read(reader: &mut LineReader, corpus: &ParallelCorpus) -> Result<Self> {
        pharaoh::read(reader, corpus, Dialect::Plain).map(|links| links.sure)
    }

    /// Writes Pharaoh format. A pair without links keeps its line.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for links in self.lines() {
            for (index, link) in links.iter().enumerate() {
                write!(out, "{}{link}", if index == 0 { "" } else { " " })?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    /// Adds a line with `links`, which may repeat and come in any order.
    pub fn push(&mut self, links: impl IntoIterator<Item = Link>) {
        let mut links: Vec<Link> = links.into_iter().collect();
        links.sort_unstable();
        links.dedup();
        self.links.extend(links);
        self.ends.push(self.links.len());
    }

    /// The links of the line at `index`, counted from 0.
    pub fn links(&self, index: usize) -> &[Link] {
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        &self.links[start..self.ends[index]]
    }

    /// The links of each line in order.
    pub fn lines(&self) -> impl ExactSizeIterator<Item = &[Link]> {
        (0..self.len()).map(|index| self.links(index))
    }

    /// The number of lines.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// How much memory it takes.
    pub fn bytes_in_memory(&self) -> usize {
        size_of_val(&self.links[..]) + size_of_val(&self.ends[..])
    }

    /// About how much memory the links of `corpus` will take: one for each word of the longer side.
    pub fn expected_bytes(corpus: &ParallelCorpus) -> usize {
        let links = corpus.source().tokens().len().max(corpus.target().tokens().len());
        links * size_of::<Link>() + corpus.len() * size_of::<usize>()
    }

    /// Whether there are no lines.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }
}
