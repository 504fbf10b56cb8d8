//! The word alignment of a corpus: one list of links for each line.
//!
//! Each list is sorted and has no duplicates, so a link can be found by binary search.

use std::fmt;

use hiero_corpus::ParallelCorpus;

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

/// The links of a whole corpus, with one list for each line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Alignment {
    links: Vec<Link>,
    /// For each line, the index in `links` at which its list ends.
    ends: Vec<usize>,
}

impl Alignment {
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

    /// The bytes that the links and the line ends occupy, without spare capacity.
    pub fn bytes_in_memory(&self) -> usize {
        size_of_val(&self.links[..]) + size_of_val(&self.ends[..])
    }

    /// Estimates the memory of an alignment of `corpus`, assuming one link for each token of the
    /// side that has more.
    pub fn expected_bytes(corpus: &ParallelCorpus) -> usize {
        let links = corpus.source().tokens().len().max(corpus.target().tokens().len());
        links * size_of::<Link>() + corpus.len() * size_of::<usize>()
    }

    /// Whether there are no lines.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }
}
