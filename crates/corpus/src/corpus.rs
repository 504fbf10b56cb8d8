//! Tokenized text in memory, as word ids. Blank sentences are kept, so sentence N of a corpus is
//! always sentence N of its file.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::path::Path;

use hiero_io::{Result, words};
use rayon::prelude::*;

use crate::{FileSummary, Outline, SentenceReader, Side, Vocabulary, WordId};

/// About how much text one thread converts to word ids at a time.
const BLOCK_BYTES: usize = 1 << 18;
/// How many blocks are read while the previous ones are being converted.
const READ_AHEAD_BLOCKS: usize = 8;

/// Sentences of one language.
#[derive(Clone, Debug)]
pub struct Corpus {
    name: String,
    vocabulary: Vocabulary,
    tokens: Vec<WordId>,
    /// Sentence N is `tokens[bounds[N]..bounds[N + 1]]`.
    bounds: Vec<usize>,
    outline: Outline,
}

impl Corpus {
    /// An empty corpus, with `name` as its name in errors.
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

    /// Reads a file, and applies `tokenize` to each sentence. `side` chooses among the source,
    /// references and systems' outputs, if the file has several of them.
    pub fn read(
        path: &Path,
        side: Side,
        tokenize: impl Fn(&str) -> Cow<str> + Sync,
    ) -> Result<Self> {
        let mut reader = SentenceReader::open(path, side)?;
        let mut corpus = Self::new(reader.name());
        corpus.append(&mut reader, tokenize)?;
        Ok(corpus.with_outline(reader.outline()))
    }

    /// This corpus with the `outline` of the one file that its sentences came from.
    pub fn with_outline(self, outline: &Outline) -> Self {
        Self { outline: outline.clone(), ..self }
    }

    /// The positions of the sentences in their file.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// What [`check_pairing`](crate::check_pairing) needs to know of this corpus.
    pub fn summary(&self) -> FileSummary<'_> {
        let blanks = (0..self.len()).rev().take_while(|&index| self.sentence(index).is_empty());
        let (name, outline) = (&self.name, &self.outline);
        FileSummary { name, count: self.len(), trailing_blanks: blanks.count(), outline }
    }

    /// Keeps the first `count` sentences. The others must be empty.
    pub(crate) fn truncate(&mut self, count: usize) {
        if count < self.len() {
            self.bounds.truncate(count + 1);
            self.outline = self.outline.select(&Vec::from_iter(0..count));
        }
    }

    /// Adds the remaining sentences of `reader`, each as `tokenize` returns it.
    ///
    /// Blocks of sentences are converted in parallel, each with a vocabulary of its own. They are
    /// merged in order, so the word ids are the same as if each sentence had been pushed in turn.
    pub fn append(
        &mut self,
        reader: &mut SentenceReader,
        tokenize: impl Fn(&str) -> Cow<str> + Sync,
    ) -> Result<()> {
        let (mut blocks, mut converted) = (read_blocks(reader)?, Vec::new());
        while !blocks.is_empty() || !converted.is_empty() {
            let convert =
                |block: &Vec<String>| Self::from_lines("", block.iter().map(|line| tokenize(line)));
            let merge_and_read = || {
                converted.iter().for_each(|block| self.extend(block));
                read_blocks(reader)
            };
            let (next_blocks, newly_converted) =
                rayon::join(merge_and_read, || blocks.par_iter().map(convert).collect());
            (blocks, converted) = (next_blocks?, newly_converted);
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
        self.map_words(indices.map(|index| self.sentence(index)), |word| {
            Some(self.vocabulary.word(word))
        })
    }

    /// A new corpus of `sentences`, which come from this one. Each word is replaced by what
    /// `map_word` returns for it, or is dropped if that is `None`. `map_word` is called once per
    /// word type.
    pub fn map_words<'a>(
        &self,
        sentences: impl Iterator<Item = &'a [WordId]>,
        map_word: impl Fn(WordId) -> Option<&'a str>,
    ) -> Self {
        let (mut other, mut ids) = (Self::new(&self.name), vec![None; self.vocabulary.len()]);
        for sentence in sentences {
            other.tokens.extend(sentence.iter().filter_map(|&word| {
                let intern = || map_word(word).map(|text| other.vocabulary.intern(text));
                *ids[word.index()].get_or_insert_with(intern)
            }));
            other.bounds.push(other.tokens.len());
        }
        other
    }

    /// The corpus's name in errors.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The corpus's words.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// Each word of the vocabulary with its number of occurrences, in the order of the ids.
    pub(crate) fn word_counts(&self) -> Vec<(&str, usize)> {
        let mut counts: Vec<_> = self.vocabulary.iter().map(|word| (word, 0)).collect();
        for word in &self.tokens {
            let (_, count) = &mut counts[word.index()];
            *count += 1;
        }
        counts
    }

    /// The words of all sentences, concatenated.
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

    /// An estimate of the memory that the corpus takes.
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

/// The next sentences, in blocks. The result is empty at the end of the input.
fn read_blocks(reader: &mut SentenceReader) -> Result<Vec<Vec<String>>> {
    let mut blocks = vec![Vec::new(); READ_AHEAD_BLOCKS];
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

/// Hashes only the text, so that renaming a file does not change the hash.
impl Hash for Corpus {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.vocabulary.iter().for_each(|word| word.hash(state));
        (bytemuck::cast_slice::<WordId, u32>(&self.tokens), &self.bounds).hash(state);
    }
}
