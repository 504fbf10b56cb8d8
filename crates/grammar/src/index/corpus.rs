//! The text of an indexed grammar, with its word alignments.
//!
//! The source side is one array of *tokens*, in which each sentence follows a *marker* that holds
//! its number. A marker is greater than any word and occurs once, so no phrase runs across one. The
//! sentences `a b` and `c` are stored as:
//!
//! ```text
//! marker 0   a   b   marker 1   c   marker 2
//! ```
//!
//! Nothing read from a file is trusted: a sentence whose bounds are invalid does not exist.

use std::io::{self, Write};
use std::ops::Deref;

use bytemuck::{Pod, Zeroable};
use hiero_corpus::{MAX_TRAINING_WORDS, WordId};
use hiero_io::store::{Section, Store, StoreWriter};
use hiero_io::{Error, Result};

use crate::enumeration::Words;
use crate::phrase_pairs::ShortLink;

/// This bit is set in a marker.
const MARKER: u32 = 1 << 31;
/// Ends the links of a sentence pair under one alignment.
const END_OF_LINKS: ShortLink = ShortLink { source: u8::MAX, target: u8::MAX };

#[inline]
pub(crate) fn is_marker(token: WordId) -> bool {
    token.0 >= MARKER
}

/// Where a sentence pair begins in each array.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PairStart {
    /// The positions of the markers before its two sentences.
    source: u32,
    target: u32,
    links: u64,
}

/// The arrays of a corpus, which are vectors or the sections of a file.
pub(crate) struct CorpusArrays<Tokens, Starts, Links> {
    source: Tokens,
    target: Tokens,
    /// One for each pair, and one for the end.
    starts: Starts,
    /// For each pair, its links under each alignment in turn.
    links: Links,
}

pub(crate) type OwnedCorpus = CorpusArrays<Vec<WordId>, Vec<PairStart>, Vec<ShortLink>>;
pub(crate) type StoredCorpus =
    CorpusArrays<Section<WordId>, Section<PairStart>, Section<ShortLink>>;
pub(crate) type IndexedCorpus<'a> = CorpusArrays<&'a [WordId], &'a [PairStart], &'a [ShortLink]>;

impl Clone for IndexedCorpus<'_> {
    fn clone(&self) -> Self {
        *self
    }
}

impl Copy for IndexedCorpus<'_> {}

impl OwnedCorpus {
    pub fn new() -> Self {
        let (first, start) = (vec![WordId(MARKER)], PairStart::zeroed());
        Self { source: first.clone(), target: first, starts: vec![start], links: Vec::new() }
    }

    /// Makes room for so many more tokens, markers included, and links.
    pub fn reserve(&mut self, source_tokens: usize, target_tokens: usize, links: usize) {
        self.source.reserve_exact(source_tokens);
        self.target.reserve_exact(target_tokens);
        self.links.reserve_exact(links);
    }

    /// Adds a pair, with its links under each alignment.
    pub fn push(
        &mut self,
        words: Words,
        alignments: impl Iterator<Item = impl Iterator<Item = ShortLink>>,
    ) -> Result<()> {
        self.source.extend_from_slice(words.source);
        self.target.extend_from_slice(words.target);
        alignments.for_each(|links| self.links.extend(links.chain([END_OF_LINKS])));
        let position = |tokens: &Vec<WordId>| {
            u32::try_from(tokens.len()).map_err(|_| {
                let message = "an indexed grammar holds up to 4 billion words on each side";
                Error::Invalid(message.to_owned())
            })
        };
        let marker = WordId(MARKER | self.starts.len() as u32);
        self.starts.push(PairStart {
            source: position(&self.source)?,
            target: position(&self.target)?,
            links: self.links.len() as u64,
        });
        self.source.push(marker);
        self.target.push(marker);
        Ok(())
    }
}

impl StoredCorpus {
    pub fn open(store: &Store) -> Result<Self> {
        Ok(Self {
            source: store.section("corpus.source")?,
            target: store.section("corpus.target")?,
            starts: store.section("corpus.starts")?,
            links: store.section("corpus.links")?,
        })
    }
}

impl<Tokens, Starts, Links> CorpusArrays<Tokens, Starts, Links>
where
    Tokens: Deref<Target = [WordId]>,
    Starts: Deref<Target = [PairStart]>,
    Links: Deref<Target = [ShortLink]>,
{
    #[inline]
    pub fn view(&self) -> IndexedCorpus<'_> {
        let Self { source, target, starts, links } = self;
        CorpusArrays { source, target, starts, links }
    }
}

/// One sentence pair of a corpus.
#[derive(Clone, Copy)]
pub(crate) struct CorpusPair<'a> {
    pub words: Words<'a>,
    /// The positions of the first words of its sentences among the corpus's tokens.
    pub source_offset: u32,
    pub target_offset: u32,
    links: &'a [ShortLink],
}

impl<'a> CorpusPair<'a> {
    /// Its links under each alignment.
    #[inline]
    pub fn alignments(&self) -> impl Iterator<Item = &'a [ShortLink]> + use<'a> {
        let without_last_end = self.links.split_last().map_or(&[][..], |(_, rest)| rest);
        without_last_end.split(|&link| link == END_OF_LINKS)
    }
}

impl<'a> IndexedCorpus<'a> {
    pub fn write(&self, store: &mut StoreWriter<impl Write>) -> io::Result<()> {
        store.section("corpus.source", self.source)?;
        store.section("corpus.target", self.target)?;
        store.section("corpus.starts", self.starts)?;
        store.section("corpus.links", self.links)
    }

    pub fn pair_count(&self) -> u32 {
        self.starts.len().saturating_sub(1) as u32
    }

    #[inline]
    pub fn source_tokens(&self) -> &'a [WordId] {
        self.source
    }

    pub fn target_tokens(&self) -> &'a [WordId] {
        self.target
    }

    #[inline]
    pub fn pair(&self, number: u32) -> Option<CorpusPair<'a>> {
        let [start, end] = self.starts.get(number as usize..)?.first_chunk()?;
        let sentence = |tokens: &'a [WordId], marker: u32, end: u32| {
            let words = tokens.get(marker as usize + 1..end as usize);
            words.filter(|words| words.len() <= MAX_TRAINING_WORDS)
        };
        Some(CorpusPair {
            words: Words {
                source: sentence(self.source, start.source, end.source)?,
                target: sentence(self.target, start.target, end.target)?,
            },
            source_offset: start.source + 1,
            target_offset: start.target + 1,
            links: self.links.get(start.links as usize..end.links as usize)?,
        })
    }

    /// The pair that has the source word at `position`, and that word's position in its sentence.
    #[inline]
    pub fn pair_at(&self, position: u32) -> Option<(CorpusPair<'a>, u8)> {
        let before = self.source.get(..position as usize)?.iter().rev();
        let marker = before.take(MAX_TRAINING_WORDS).find(|&&token| is_marker(token))?;
        let pair = self.pair(marker.0 - MARKER)?;
        let in_sentence = position.checked_sub(pair.source_offset)?;
        (in_sentence < pair.words.source.len() as u32).then_some((pair, in_sentence as u8))
    }
}
