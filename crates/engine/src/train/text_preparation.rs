//! Turns the lines of a parallel corpus into the tokens that a system is trained on, by the same
//! text path that its input will take.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use hiero_align::{Alignment, Link};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_io::Result;
use hiero_tokenize::{
    Conventions, Line, Reader, Token, is_moses_escaped, parallel_sentences, unescape,
};
use itertools::Itertools;
use rayon::prelude::*;

use crate::text::processing::TextProcessing;

/// The number of lines that are held as text at a time, while they are tokenized in parallel.
const BATCH_LINES: usize = 8192;

/// A parallel corpus as its files have it, split only at spaces.
pub(crate) struct WrittenCorpus {
    lines: ParallelCorpus,
    /// For each side, whether Moses' scripts have escaped it throughout.
    is_escaped: [bool; 2],
}

/// The pairs that are cut into sentences, in order.
#[derive(Default)]
pub(crate) struct Cuts(Vec<Cut>);

struct Cut {
    line: usize,
    /// The positions of each sentence on the two sides.
    sentences: Vec<[Range<usize>; 2]>,
}

impl WrittenCorpus {
    pub fn new(lines: ParallelCorpus) -> Self {
        let is_escaped = [lines.source(), lines.target()]
            .map(|side| is_moses_escaped(side.vocabulary().iter().collect_vec().into_iter()));
        Self { lines, is_escaped }
    }

    /// Whether Moses' scripts have escaped either side.
    pub fn is_escaped(&self) -> bool {
        self.is_escaped.contains(&true)
    }

    fn sides(&self) -> [&Corpus; 2] {
        [self.lines.source(), self.lines.target()]
    }

    /// The two sides of the pair at `line`, as their author wrote them.
    pub fn pair(&self, line: usize) -> [String; 2] {
        let text = |side: usize| self.sides()[side].words(line).join(" ");
        [0, 1].map(|side| {
            if self.is_escaped[side] { unescape(&text(side)).into_owned() } else { text(side) }
        })
    }

    /// `text` with the conventions of the two languages.
    pub fn with_conventions(&self, text: TextProcessing) -> TextProcessing {
        let lines =
            (0..self.lines.len()).step_by(self.lines.len().div_ceil(Conventions::SAMPLE_LINES));
        let sample = lines.map(|line| self.pair(line)).collect_vec();
        let learn =
            |side: usize| Conventions::learn(&sample.iter().map(|pair| &pair[side]).collect_vec());
        let (mut source, mut target) = rayon::join(|| learn(0), || learn(1));
        Conventions::learn_from_pairs(
            [&mut source, &mut target],
            sample.iter().map(|pair| pair.each_ref().map(String::as_str)),
        );
        TextProcessing { source: Arc::new(source), target: Arc::new(target), ..text }
    }

    /// Calls `convert` on each pair in parallel, and `collect` on its results in order.
    fn for_each_pair<T: Send>(
        &self,
        convert: impl Fn(usize, [String; 2]) -> T + Sync,
        collect: impl FnMut(T),
    ) {
        let batches = (0..self.lines.len())
            .step_by(BATCH_LINES)
            .map(|start| start..self.lines.len().min(start + BATCH_LINES));
        let convert =
            |line: usize| convert(line, self.sides().map(|side| side.words(line).join(" ")));
        batches
            .flat_map(|batch| batch.into_par_iter().map(convert).collect::<Vec<_>>())
            .for_each(collect);
    }

    /// A corpus of what `convert` makes of each pair. It also gives a value, which goes to
    /// `collect`.
    fn converted<T: Send>(
        &self,
        convert: impl Fn(usize, [String; 2]) -> ([String; 2], T) + Sync,
        mut collect: impl FnMut(T),
    ) -> Result<ParallelCorpus> {
        let [mut source, mut target] =
            self.sides().map(|side| Corpus::new(side.name()).with_outline(side.outline()));
        self.for_each_pair(convert, |([source_tokens, target_tokens], value)| {
            source.push(hiero_io::words(&source_tokens));
            target.push(hiero_io::words(&target_tokens));
            collect(value);
        });
        ParallelCorpus::new(source, target)
    }

    fn read(&self, pair: &[String; 2], text: &TextProcessing) -> [Line; 2] {
        let readers = [text.reader(), text.target_reader()];
        [0, 1].map(|side| {
            Reader { unescapes: self.is_escaped[side], ..readers[side] }.read(&pair[side])
        })
    }

    /// The tokens of each pair, and where the pairs can be cut into sentences.
    pub fn tokenize(&self, text: &TextProcessing) -> Result<(ParallelCorpus, Cuts)> {
        let tokenize = |line, pair: [String; 2]| {
            let lines = self.read(&pair, text);
            let cut =
                parallel_sentences(&lines[0], &lines[1]).map(|sentences| Cut { line, sentences });
            (lines.each_ref().map(Line::joined), cut)
        };
        let mut cuts = Cuts::default();
        self.converted(tokenize, |cut| cuts.0.extend(cut)).map(|tokens| (tokens, cuts))
    }

    /// The tokens that `hiero tokenize` gives, which a user's word alignment counts.
    pub fn plain_tokens(&self, text: &TextProcessing) -> Result<ParallelCorpus> {
        self.converted(|_, pair| (pair.map(|line| text.form().tokens(&line)), ()), drop)
    }

    /// Converts `alignment`, which counts [`Self::plain_tokens`], to count the model's `tokens`.
    /// The links of a protected span go to its class token, and those of a tag are dropped.
    pub fn convert_links(
        &self,
        alignment: &Alignment,
        tokens: &ParallelCorpus,
        text: &TextProcessing,
    ) -> Alignment {
        let convert = |line: usize, pair: [String; 2]| {
            let lines = self.read(&pair, text);
            let plain = pair.map(|side| text.form().tokens_with_offsets(&side));
            let positions = |side: usize, position: u16| {
                let (bytes, tokens) =
                    (&plain[side][usize::from(position)].range, &lines[side].tokens);
                let start = tokens.partition_point(|token: &Token| token.range.end <= bytes.start);
                start as u16..tokens.partition_point(|token| token.range.start < bytes.end) as u16
            };
            let links = alignment.links(line).iter().filter(|_| tokens.pair(line).is_some());
            let links = links.flat_map(|link| {
                positions(0, link.source).cartesian_product(positions(1, link.target))
            });
            links.sorted().dedup().map(|(source, target)| Link { source, target }).collect_vec()
        };
        let mut converted = Alignment::default();
        self.for_each_pair(convert, |links| converted.push(links));
        converted
    }
}

impl Cuts {
    /// For each sentence of a side of `count` lines after cutting, its line and its positions
    /// there. A line that is not cut has `None`.
    fn sentences(
        &self,
        count: usize,
        side: usize,
    ) -> impl Iterator<Item = (usize, Option<Range<usize>>)> {
        let mut cuts = self.0.iter().peekable();
        (0..count).flat_map(move |line| match cuts.next_if(|cut| cut.line == line) {
            Some(cut) => {
                cut.sentences.iter().map(|pair| (line, Some(pair[side].clone()))).collect()
            }
            None => vec![(line, None)],
        })
    }

    /// One `side`, 0 or 1, with a line for each sentence. It may have more lines than the corpus.
    pub fn cut_side<'a>(&self, corpus: &'a Corpus, side: usize) -> Cow<'a, Corpus> {
        if self.0.is_empty() {
            return Cow::Borrowed(corpus);
        }
        let sentences = || self.sentences(corpus.len(), side);
        let words = sentences().map(|(line, span)| {
            span.map_or(corpus.sentence(line), |span| &corpus.sentence(line)[span])
        });
        let outline = corpus.outline().select(&sentences().map(|(line, _)| line).collect_vec());
        Cow::Owned(
            corpus
                .map_words(words, |word| Some(corpus.vocabulary().word(word)))
                .with_outline(&outline),
        )
    }

    /// The line of each sentence, in a corpus of `count` lines.
    pub fn lines(&self, count: usize) -> impl Iterator<Item = usize> {
        self.sentences(count, 0).map(|(line, _)| line)
    }

    /// A flag for each sentence, from one for each line.
    pub fn spread(&self, flags: &[bool]) -> Vec<bool> {
        self.lines(flags.len()).map(|line| flags[line]).collect()
    }
}
