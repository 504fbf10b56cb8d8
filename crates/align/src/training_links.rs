//! The links that training gave its own pairs, which a saved aligner gives them again.
//!
//! They cannot be derived from the model's counts: the HMM's depend on where its sampler stood, and
//! the diagonal model is not saved at all. So each word's link is kept in one byte, for both
//! directions, which serves every symmetrization. A pair is recognized by a hash of its words.
//!
//! The sampler may link two copies of a pair differently. The Nth copy in a text to align gets the
//! links of the Nth copy in training, and any further copy those of the first.

use std::io::{self, Write};

use hiero_corpus::{ParallelCorpus, WordId};
use hiero_io::Result;
use hiero_io::store::{Store, StoreWriter};

use crate::direction::{Direction, Position};
use crate::hmm::Both;
use crate::{Alignment, Link};

/// The origin of a word that has no link.
const UNLINKED: Position = Position::MAX;

const HASHES: &str = "pairs.hashes";
const LENGTHS: &str = "pairs.lengths";
const ORIGINS: &str = "pairs.origins";

/// The pairs that a model was trained on, sorted by hash and then by line.
#[derive(Default)]
pub(crate) struct TrainingLinks {
    pairs: Vec<TrainingPair>,
    /// For each word of each pair, source side first, the position that it is linked to.
    origins: Vec<Position>,
}

#[derive(Clone, Copy)]
pub(crate) struct TrainingPair {
    hash: u64,
    lengths: Both<Position>,
    /// Where its origins start.
    start: usize,
}

impl TrainingLinks {
    /// Keeps the `links` that the words of each side of `corpus` were given.
    pub fn new(corpus: &ParallelCorpus, links: &Both<Alignment>) -> Self {
        let hashed = |line| {
            let pair: Both<_> = corpus.pair(line)?.into();
            let lengths = pair.map(|words| words.len() as Position);
            Some((hash(pair.map(|words| words.iter().copied())), line, lengths))
        };
        let mut lines: Vec<_> = (0..corpus.len()).filter_map(hashed).collect();
        lines.sort_unstable();
        let (mut pairs, mut origins) = (Vec::new(), Vec::new());
        for (hash, line, lengths) in lines {
            pairs.push(TrainingPair { hash, lengths, start: origins.len() });
            for (side, length) in lengths.into_iter().enumerate() {
                let start = origins.len();
                origins.resize(start + usize::from(length), UNLINKED);
                for link in links[side].links(line) {
                    let ends = [link.source, link.target];
                    origins[start + usize::from(ends[side])] = ends[1 - side] as Position;
                }
            }
        }
        Self { pairs, origins }
    }

    /// For each line of `corpus`, the training pair that it repeats, if any. `ids` has the model's
    /// id for each word of the corpus's vocabularies.
    pub fn recognize(
        &self,
        corpus: &ParallelCorpus,
        ids: &Both<Vec<WordId>>,
    ) -> Vec<Option<&TrainingPair>> {
        // At the first copy of each pair, how many copies the corpus has had so far.
        let mut copies_seen = vec![0; self.pairs.len()];
        let recognize = |line| {
            let pair: Both<_> = corpus.pair(line)?.into();
            let words = |side: usize| pair[side].iter().map(move |word| ids[side][word.index()]);
            let hash = hash([0, 1].map(words));
            let matches = |known: &&TrainingPair| {
                known.hash == hash && known.lengths.map(usize::from) == pair.map(<[_]>::len)
            };
            let first = self.pairs.partition_point(|known| known.hash < hash);
            let first_copy = self.pairs.get(first).filter(matches)?;
            let same_copy = self.pairs.get(first + copies_seen[first]).filter(matches);
            copies_seen[first] += 1;
            same_copy.or(Some(first_copy))
        };
        (0..corpus.len()).map(recognize).collect()
    }

    /// The sorted links of the words of each side of `pair`.
    pub fn links(&self, pair: &TrainingPair) -> Both<Vec<Link>> {
        let [source, target] = self.origins(pair);
        [(source, Direction::Backward), (target, Direction::Forward)].map(|(origins, direction)| {
            let linked = origins.iter().zip(0..).filter(|&(&origin, _)| origin != UNLINKED);
            let mut links: Vec<_> =
                linked.map(|(&origin, word)| direction.link(origin, word)).collect();
            links.sort_unstable();
            links
        })
    }

    fn origins(&self, pair: &TrainingPair) -> Both<&[Position]> {
        let [source, target] = pair.lengths.map(usize::from);
        self.origins[pair.start..][..source + target].split_at(source).into()
    }

    pub fn write(&self, store: &mut StoreWriter<impl Write>) -> io::Result<()> {
        store.section(HASHES, &Vec::from_iter(self.pairs.iter().map(|pair| pair.hash)))?;
        store.section(LENGTHS, &Vec::from_iter(self.pairs.iter().map(|pair| pair.lengths)))?;
        store.section(ORIGINS, &self.origins)
    }

    pub fn open(store: &Store) -> Result<Self> {
        let hashes = store.section::<u64>(HASHES)?;
        let lengths = store.section::<Both<Position>>(LENGTHS)?;
        let (mut pairs, mut words) = (Vec::with_capacity(hashes.len()), 0);
        for (&hash, &lengths) in hashes.iter().zip(lengths.iter()) {
            pairs.push(TrainingPair { hash, lengths, start: words });
            words += lengths.map(usize::from).iter().sum::<usize>();
        }
        let links = Self { pairs, origins: store.section(ORIGINS)?.to_vec() };
        let is_inside = |pair: &TrainingPair| {
            links.origins(pair).iter().zip(pair.lengths.iter().rev()).all(|(origins, &other)| {
                origins.iter().all(|&origin| origin == UNLINKED || origin < other)
            })
        };
        let fits = hashes.len() == lengths.len()
            && hashes.is_sorted()
            && words == links.origins.len()
            && links.pairs.iter().all(is_inside);
        fits.then_some(links).ok_or_else(|| store.damaged("its links do not fit its pairs"))
    }
}

/// 64-bit FNV-1a over each side's length and word ids, as little-endian `u32`s. It is part of the
/// stored format, so it cannot be a hasher that may change with the platform or the release.
fn hash(pair: Both<impl ExactSizeIterator<Item = WordId>>) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    pair.into_iter()
        .flat_map(|words| std::iter::once(words.len() as u32).chain(words.map(|word| word.0)))
        .flat_map(u32::to_le_bytes)
        .fold(OFFSET_BASIS, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME))
}
