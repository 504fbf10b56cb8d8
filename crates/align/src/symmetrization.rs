//! Combines the links that two directions give one pair (Koehn, Och and Marcu 2003).
//!
//! Every method keeps all of the intersection and nothing outside the union.

use hiero_corpus::ParallelCorpus;
use hiero_io::Progress;
use serde::{Deserialize, Serialize};

use crate::batches::map_pairs;
use crate::{Alignment, Link};

const LINES_PER_REPORT: usize = 1 << 10;

/// How the links of the two directions are combined. A saved aligner stores a variant by its place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Symmetrization {
    /// The intersection, grown by neighbouring links that reach an unaligned word, and then by
    /// links between two unaligned words.
    #[default]
    GrowDiagFinalAnd,
    /// The links that both directions have.
    Intersection,
    /// The links that either direction has.
    Union,
}

impl Symmetrization {
    /// Combines two sorted lists of one pair's links into a sorted list.
    pub fn combine(self, forward: &[Link], backward: &[Link]) -> Vec<Link> {
        let (shared, mut disputed): (Vec<Link>, Vec<Link>) =
            forward.iter().partition(|link| backward.binary_search(link).is_ok());
        disputed.extend(backward.iter().filter(|link| shared.binary_search(link).is_err()));
        disputed.sort_unstable();
        match self {
            Self::Intersection => shared,
            Self::Union => {
                let mut links = [shared, disputed].concat();
                links.sort_unstable();
                links
            }
            Self::GrowDiagFinalAnd => {
                let mut growth = Growth::new(forward.iter().chain(backward));
                shared.into_iter().for_each(|link| growth.add(link));
                while growth.grow_diagonally(&disputed) {}
                for &link in forward.iter().chain(backward) {
                    if growth.unaligned_ends(link) == 2 {
                        growth.add(link);
                    }
                }
                growth.links
            }
        }
    }

    /// Combines the backward and forward `links` of each line that training does not skip.
    /// Each thread has a scratch value `S` to find them with.
    pub(crate) fn combine_lines<S: Default, L: AsRef<[Link]>>(
        self,
        corpus: &ParallelCorpus,
        links: impl Fn(&mut S, usize) -> [L; 2] + Sync,
        progress: Progress,
    ) -> Alignment {
        let combine = |scratch: &mut S, line| {
            let [backward, forward] = links(scratch, line);
            self.combine(forward.as_ref(), backward.as_ref())
        };
        let mut alignment = Alignment::default();
        for links in map_pairs(corpus, combine) {
            alignment.push(links);
            if alignment.len().is_multiple_of(LINES_PER_REPORT) || alignment.len() == corpus.len() {
                progress(alignment.len() as u64, corpus.len() as u64);
            }
        }
        alignment
    }
}

/// A sorted list of links, and the words that they align.
struct Growth {
    links: Vec<Link>,
    source_aligned: Vec<bool>,
    target_aligned: Vec<bool>,
}

impl Growth {
    /// An empty list with room for any of `candidates`.
    fn new<'a>(candidates: impl Iterator<Item = &'a Link>) -> Self {
        let last = candidates.map(|link| link.source.max(link.target)).max().unwrap_or(0);
        let words = usize::from(last) + 1;
        Self {
            links: Vec::with_capacity(words),
            source_aligned: vec![false; words],
            target_aligned: vec![false; words],
        }
    }

    fn add(&mut self, link: Link) {
        self.links.insert(self.links.partition_point(|&other| other < link), link);
        self.source_aligned[usize::from(link.source)] = true;
        self.target_aligned[usize::from(link.target)] = true;
    }

    fn unaligned_ends(&self, link: Link) -> u8 {
        u8::from(!self.source_aligned[usize::from(link.source)])
            + u8::from(!self.target_aligned[usize::from(link.target)])
    }

    fn has_neighbour(&self, link: Link) -> bool {
        let first = self.links.partition_point(|o| o.source < link.source.saturating_sub(1));
        self.links[first..]
            .iter()
            .take_while(|other| other.source.abs_diff(link.source) <= 1)
            .any(|other| other.target.abs_diff(link.target) <= 1)
    }

    /// Makes one pass over `candidates`, and says whether any was added.
    fn grow_diagonally(&mut self, candidates: &[Link]) -> bool {
        let before = self.links.len();
        for &link in candidates {
            if self.unaligned_ends(link) > 0 && self.has_neighbour(link) {
                self.add(link);
            }
        }
        self.links.len() > before
    }
}
