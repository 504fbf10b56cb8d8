//! Tokenized text in memory, as word ids. Sentence N is always the Nth that its file gives.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::path::Path;

use hiero_io::{Result, words};
use rayon::prelude::*;

use crate::{Extent, Outline, SentenceReader, Side, Vocabulary, WordId};

/// A thread numbers the words of about so much text at a time, and so many such blocks are read ahead.
const BLOCK_BYTES: usize = 1 << 18;
const BLOCKS: usize = 8;

/// Sentences of one language.
#[derive(Clone, Debug)]
pub struct Corpus {
    name: String,
    vocabulary: Vocabulary,
    tokens: Vec<WordId>,
    bounds: Vec<usize>,
    outline: Outline,
}

impl Corpus {
    /// An empty corpus, which errors will call `name`.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            vocabulary: Vocabulary::default(),
            tokens: Vec::new(),
            bounds: vec![0],
            outline: Outline::default(),
        }
    }

    /// A corpus of tokenized `lines`.
    pub fn from_lines(name: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut corpus = Self::new(name);
        lines.into_iter().for_each(|line| corpus.push(words(line.as_ref())));
        corpus
    }

    /// Reads a `side` of a file whose lines have these `tokens`.
    pub fn read_with(
        path: &Path,
        side: Side,
        tokens: impl Fn(&str) -> Cow<str> + Sync,
    ) -> Result<Self> {
        let mut reader = SentenceReader::open(path, side)?;
        let mut corpus = Self::new(reader.name());
        corpus.append(&mut reader, tokens)?;
        Ok(corpus.with_outline(reader.outline()))
    }

    /// This corpus with the `outline` of the one file that its sentences came from.
    pub fn with_outline(self, outline: &Outline) -> Self {
        Self { outline: outline.clone(), ..self }
    }

    /// The talks and segments of its file.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// What [`check_pairing`](crate::check_pairing) needs to know of it.
    pub fn extent(&self) -> Extent<'_> {
        let blanks = (0..self.len()).rev().take_while(|&index| self.sentence(index).is_empty());
        let (name, outline) = (&self.name, &self.outline);
        Extent { name, count: self.len(), trailing_blanks: blanks.count(), outline }
    }

    /// Keeps the first `count` sentences. The others must be empty.
    pub(crate) fn truncate(&mut self, count: usize) {
        if count < self.len() {
            self.bounds.truncate(count + 1);
            self.outline = self.outline.select(&Vec::from_iter(0..count));
        }
    }

    /// Adds the `tokens` of the remaining lines, on all threads.
    pub fn append(
        &mut self,
        reader: &mut SentenceReader,
        tokens: impl Fn(&str) -> Cow<str> + Sync,
    ) -> Result<()> {
        let (mut blocks, mut numbered) = (read_blocks(reader)?, Vec::new());
        while !blocks.is_empty() || !numbered.is_empty() {
            let number =
                |block: &Vec<String>| Self::from_lines("", block.iter().map(|it| tokens(it)));
            let join_and_read = || {
                numbered.iter().for_each(|block| self.extend(block));
                read_blocks(reader)
            };
            let (next, done) =
                rayon::join(join_and_read, || blocks.par_iter().map(number).collect());
            (blocks, numbered) = (next?, done);
        }
        Ok(())
    }

    /// Adds the sentences of `other`, as pushing each would.
    pub(crate) fn extend(&mut self, other: &Self) {
        let ids: Vec<_> =
            other.vocabulary.iter().map(|word| self.vocabulary.intern(word)).collect();
        self.bounds.extend(other.bounds[1..].iter().map(|end| self.tokens.len() + end));
        self.tokens.extend(other.tokens.iter().map(|word| ids[word.index()]));
    }

    /// Adds a sentence.
    pub fn push(&mut self, words: impl IntoIterator<Item = impl AsRef<str>>) {
        self.tokens.extend(words.into_iter().map(|word| self.vocabulary.intern(word.as_ref())));
        self.bounds.push(self.tokens.len());
    }

    /// A corpus of the sentences at these `indices`, with a vocabulary of its own.
    pub fn select(&self, indices: impl Iterator<Item = usize>) -> Self {
        self.respell(indices.map(|index| self.sentence(index)), |word| {
            Some(self.vocabulary.word(word))
        })
    }

    /// A corpus of some of its `sentences`, with each word in its `form`, or left out if it has none.
    pub fn respell<'a>(
        &self,
        sentences: impl Iterator<Item = &'a [WordId]>,
        form: impl Fn(WordId) -> Option<&'a str>,
    ) -> Self {
        let (mut other, mut ids) = (Self::new(&self.name), vec![None; self.vocabulary.len()]);
        for sentence in sentences {
            other.tokens.extend(sentence.iter().filter_map(|&word| {
                let intern = || form(word).map(|form| other.vocabulary.intern(form));
                *ids[word.index()].get_or_insert_with(intern)
            }));
            other.bounds.push(other.tokens.len());
        }
        other
    }

    /// The name that errors give this corpus.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The corpus's words.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The words of all sentences, one after another.
    pub fn tokens(&self) -> &[WordId] {
        &self.tokens
    }

    /// The sentence at `index`, counted from 0.
    pub fn sentence(&self, index: usize) -> &[WordId] {
        &self.tokens[self.bounds[index]..self.bounds[index + 1]]
    }

    /// The words of the sentence at `index`.
    pub fn words(&self, index: usize) -> impl Iterator<Item = &str> {
        self.sentence(index).iter().map(|&word| self.vocabulary.word(word))
    }

    /// All sentences in order.
    pub fn sentences(&self) -> impl ExactSizeIterator<Item = &[WordId]> {
        (0..self.len()).map(|index| self.sentence(index))
    }

    /// The number of sentences.
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// About how much memory it takes.
    pub fn bytes_in_memory(&self) -> usize {
        size_of_val(&self.tokens[..])
            + size_of_val(&self.bounds[..])
            + self.vocabulary.bytes_in_memory()
    }

    /// Whether there are no sentences.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// The next lines, in blocks. There are none at the end.
pub(crate) fn read_blocks(reader: &mut SentenceReader) -> Result<Vec<Vec<String>>> {
    let mut blocks = vec![Vec::new(); BLOCKS];
    let mut bytes = 0;
    while let Some(block) = blocks.get_mut(bytes / BLOCK_BYTES)
        && let Some(line) = reader.next_line()?
    {
        bytes += line.len() + size_of::<String>();
        block.push(line.to_owned());
    }
    blocks.retain(|block| !block.is_empty());
    Ok(blocks)
}

/// Hashes the text, whatever its file is called.
impl Hash for Corpus {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.vocabulary.iter().for_each(|word| word.hash(state));
        (bytemuck::cast_slice::<WordId, u32>(&self.tokens), &self.bounds).hash(state);
    }
}
