//! The links of the training pairs, which a saved aligner returns when it sees those pairs again.
//!
//! These links cannot be derived from the saved counts: the HMM's links depend on the sampler's
//! last state, and the diagonal model is not saved at all. So each word's *aligned position*, that
//! of the word on the other side that it is linked to, is kept in one byte. Both directions are
//! kept, so that any symmetrization can be applied later. A pair is recognized by a hash of its
//! words.
//!
//! The sampler may align two copies of a pair differently, so copies are matched in order. If
//! training had two copies with the links A and B, then three copies in a new text get A, B and A:
//! any extra copy gets the links of the first.

use std::io::{self, Write};

use hiero_corpus::{ParallelCorpus, WordId};
use hiero_io::Result;
use hiero_io::store::{Store, StoreWriter};

use crate::alignment::{Alignment, Link};
use crate::direction::{Direction, Position};
use crate::side::{PerSide, SOURCE, TARGET};

/// The aligned position of a word that has no link.
const UNLINKED: Position = Position::MAX;

const HASHES: &str = "pairs.hashes";
const LENGTHS: &str = "pairs.lengths";
const ALIGNED_POSITIONS: &str = "pairs.origins";

/// The pairs that a model was trained on, sorted by hash and then by line.
#[derive(Default)]
pub(crate) struct TrainingLinks {
    pairs: Vec<TrainingPair>,
    /// For each word of each pair, source side first, the position on the other side that it is
    /// aligned to.
    aligned_positions: Vec<Position>,
}

#[derive(Clone, Copy)]
pub(crate) struct TrainingPair {
    hash: u64,
    lengths: PerSide<Position>,
    /// The index of its first word in `TrainingLinks::aligned_positions`.
    start: usize,
}

impl TrainingLinks {
    /// Records the `links` that the two directions gave `corpus`. `links[side]` has at most one
    /// link for each word of that side.
    pub fn new(corpus: &ParallelCorpus, links: &PerSide<Alignment>) -> Self {
        let hashed = |line| {
            let pair: PerSide<_> = corpus.pair(line)?.into();
            let lengths = pair.map(|words| words.len() as Position);
            Some((hash(pair.map(|words| words.iter().copied())), line, lengths))
        };
        let mut lines: Vec<_> = (0..corpus.len()).filter_map(hashed).collect();
        lines.sort_unstable();
        let (mut pairs, mut aligned_positions) = (Vec::new(), Vec::new());
        for (hash, line, lengths) in lines {
            pairs.push(TrainingPair { hash, lengths, start: aligned_positions.len() });
            for (side, length) in lengths.into_iter().enumerate() {
                let start = aligned_positions.len();
                aligned_positions.resize(start + usize::from(length), UNLINKED);
                for link in links[side].links(line) {
                    let positions = [link.source, link.target];
                    aligned_positions[start + usize::from(positions[side])] =
                        positions[1 - side] as Position;
                }
            }
        }
        Self { pairs, aligned_positions }
    }

    /// Finds, for each line of `corpus`, the training pair that it repeats, if any. `model_ids`
    /// maps the corpus's word ids to the model's.
    pub fn recognize(
        &self,
        corpus: &ParallelCorpus,
        model_ids: &PerSide<Vec<WordId>>,
    ) -> Vec<Option<&TrainingPair>> {
        // This counts how often `corpus` has had each pair so far, at the index of its first copy.
        let mut copies_seen = vec![0; self.pairs.len()];
        let recognize = |line| {
            let pair: PerSide<_> = corpus.pair(line)?.into();
            let words =
                |side: usize| pair[side].iter().map(move |word| model_ids[side][word.index()]);
            let hash = hash([SOURCE, TARGET].map(words));
            let matches = |training_pair: &&TrainingPair| {
                training_pair.hash == hash
                    && training_pair.lengths.map(usize::from) == pair.map(<[_]>::len)
            };
            let first = self.pairs.partition_point(|training_pair| training_pair.hash < hash);
            let first_copy = self.pairs.get(first).filter(matches)?;
            let same_copy = self.pairs.get(first + copies_seen[first]).filter(matches);
            copies_seen[first] += 1;
            same_copy.or(Some(first_copy))
        };
        (0..corpus.len()).map(recognize).collect()
    }

    /// Returns the sorted links of `pair` in each direction.
    pub fn links(&self, pair: &TrainingPair) -> PerSide<Vec<Link>> {
        let [source, target] = self.aligned_positions(pair);
        [(source, Direction::Backward), (target, Direction::Forward)].map(
            |(aligned_positions, direction)| {
                let linked = aligned_positions
                    .iter()
                    .zip(0..)
                    .filter(|&(&aligned_position, _)| aligned_position != UNLINKED);
                let mut links: Vec<_> = linked
                    .map(|(&aligned_position, word)| direction.link(aligned_position, word))
                    .collect();
                links.sort_unstable();
                links
            },
        )
    }

    fn aligned_positions(&self, pair: &TrainingPair) -> PerSide<&[Position]> {
        let [source, target] = pair.lengths.map(usize::from);
        self.aligned_positions[pair.start..][..source + target].split_at(source).into()
    }

    pub fn write(&self, store: &mut StoreWriter<impl Write>) -> io::Result<()> {
        store.section(HASHES, &Vec::from_iter(self.pairs.iter().map(|pair| pair.hash)))?;
        store.section(LENGTHS, &Vec::from_iter(self.pairs.iter().map(|pair| pair.lengths)))?;
        store.section(ALIGNED_POSITIONS, &self.aligned_positions)
    }

    pub fn open(store: &Store) -> Result<Self> {
        let hashes = store.section::<u64>(HASHES)?;
        let lengths = store.section::<PerSide<Position>>(LENGTHS)?;
        let (mut pairs, mut words) = (Vec::with_capacity(hashes.len()), 0);
        for (&hash, &lengths) in hashes.iter().zip(lengths.iter()) {
            pairs.push(TrainingPair { hash, lengths, start: words });
            words += lengths.map(usize::from).iter().sum::<usize>();
        }
        let links = Self { pairs, aligned_positions: store.section(ALIGNED_POSITIONS)?.to_vec() };
        let is_inside = |pair: &TrainingPair| {
            links.aligned_positions(pair).iter().zip(pair.lengths.iter().rev()).all(
                |(aligned_positions, &given_length)| {
                    aligned_positions.iter().all(|&aligned_position| {
                        aligned_position == UNLINKED || aligned_position < given_length
                    })
                },
            )
        };
        let is_consistent = hashes.len() == lengths.len()
            && hashes.is_sorted()
            && words == links.aligned_positions.len()
            && links.pairs.iter().all(is_inside);
        is_consistent
            .then_some(links)
            .ok_or_else(|| store.damaged("its links do not fit its pairs"))
    }
}

/// Computes 64-bit FNV-1a over each side's length and word ids, as little-endian `u32`s. The hash
/// is part of the stored format, so it must not change with the platform or the release.
fn hash(pair: PerSide<impl ExactSizeIterator<Item = WordId>>) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    pair.into_iter()
        .flat_map(|words| std::iter::once(words.len() as u32).chain(words.map(|word| word.0)))
        .flat_map(u32::to_le_bytes)
        .fold(OFFSET_BASIS, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME))
}
