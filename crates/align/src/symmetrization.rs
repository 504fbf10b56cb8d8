//! Combines the links that the two directions give one pair (Koehn, Och and Marcu 2003).
//!
//! The *forward* links are those of P(target | source), and the *backward* links those of P(source
//! | target). Every method keeps all links of the intersection, and adds none from outside the
//! union.

use hiero_corpus::ParallelCorpus;
use hiero_io::Progress;
use serde::{Deserialize, Serialize};

use crate::alignment::{Alignment, Link};
use crate::batches::map_pairs;
use crate::side::PerSide;

const LINES_PER_PROGRESS_REPORT: usize = 1 << 10;

/// How the links of the two directions are combined.
// A saved aligner stores the index of its variant, so the variants must keep their order.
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
        let (intersection, mut one_sided): (Vec<Link>, Vec<Link>) =
            forward.iter().partition(|link| backward.binary_search(link).is_ok());
        one_sided.extend(backward.iter().filter(|link| intersection.binary_search(link).is_err()));
        one_sided.sort_unstable();
        match self {
            Self::Intersection => intersection,
            Self::Union => {
                let mut links = [intersection, one_sided].concat();
                links.sort_unstable();
                links
            }
            Self::GrowDiagFinalAnd => {
                let mut grown = GrowingAlignment::new(forward.iter().chain(backward));
                intersection.into_iter().for_each(|link| grown.add(link));
                while grown.grow_diag(&one_sided) {}
                // This is the "final-and" step.
                for &link in forward.iter().chain(backward) {
                    if grown.unaligned_words(link) == 2 {
                        grown.add(link);
                    }
                }
                grown.links
            }
        }
    }

    /// Symmetrizes a whole corpus. `links` returns the backward and the forward links of a line,
    /// and is called only for lines whose sides are neither empty nor overlong. Each thread reuses
    /// its own `Buffers`.
    pub(crate) fn combine_lines<Buffers: Default, L: AsRef<[Link]>>(
        self,
        corpus: &ParallelCorpus,
        links: impl Fn(&mut Buffers, usize) -> PerSide<L> + Sync,
        progress: Progress,
    ) -> Alignment {
        let combine = |buffers: &mut Buffers, line| {
            let [backward, forward] = links(buffers, line);
            self.combine(forward.as_ref(), backward.as_ref())
        };
        let mut alignment = Alignment::default();
        for links in map_pairs(corpus, combine) {
            alignment.push(links);
            if alignment.len().is_multiple_of(LINES_PER_PROGRESS_REPORT)
                || alignment.len() == corpus.len()
            {
                progress(alignment.len() as u64, corpus.len() as u64);
            }
        }
        alignment
    }
}

/// The links that grow-diag-final-and has accepted so far, sorted, and the words that they cover.
struct GrowingAlignment {
    links: Vec<Link>,
    source_aligned: Vec<bool>,
    target_aligned: Vec<bool>,
}

impl GrowingAlignment {
    /// Starts without links. Any of `candidates` may be added later.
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

    /// Counts how many of the two words of `link` have no link yet.
    fn unaligned_words(&self, link: Link) -> u8 {
        u8::from(!self.source_aligned[usize::from(link.source)])
            + u8::from(!self.target_aligned[usize::from(link.target)])
    }

    /// Whether an accepted link is adjacent to `link`, diagonals included.
    fn has_neighbour(&self, link: Link) -> bool {
        let first =
            self.links.partition_point(|other| other.source < link.source.saturating_sub(1));
        self.links[first..]
            .iter()
            .take_while(|other| other.source.abs_diff(link.source) <= 1)
            .any(|other| other.target.abs_diff(link.target) <= 1)
    }

    /// Adds each candidate that has an accepted neighbour and covers an unaligned word. Returns
    /// whether it added any.
    fn grow_diag(&mut self, candidates: &[Link]) -> bool {
        let before = self.links.len();
        for &link in candidates {
            if self.unaligned_words(link) > 0 && self.has_neighbour(link) {
                self.add(link);
            }
        }
        self.links.len() > before
    }
}
