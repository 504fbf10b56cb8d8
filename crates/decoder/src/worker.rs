//! One thread's means of translating: the caches and buffers that it reuses from line to line.

use std::ops::Range;

use hiero_nbest::Candidate;
use itertools::Either;

use crate::Decoder;
use crate::candidate::Speller;
use crate::future::FutureCosts;
use crate::kbest::KBest;
use crate::matching::Matches;
use crate::options::{LmStates, Options};
use crate::piece_list::{PieceCandidate, piece_list};
use crate::pieces::{JoinedScore, Pieces};
use crate::search::{Search, end_of_sentence};

/// A word to translate.
#[derive(Clone, Copy, Debug)]
pub struct SourceWord<'a> {
    /// The form that is looked up in the grammar.
    pub key: &'a str,
    /// The form that is copied if there is no rule for it.
    pub surface: &'a str,
}

impl<'a> From<&'a str> for SourceWord<'a> {
    fn from(word: &'a str) -> Self {
        Self { key: word, surface: word }
    }
}

/// What is wanted of one line.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The most candidates.
    pub nbest: usize,
    /// Whether they come with their derivations.
    pub derivations: bool,
    /// Whether a word without a rule gives nothing, and not itself.
    pub drop_unknown: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self { nbest: 1, derivations: false, drop_unknown: false }
    }
}

/// A second ranking of the list of each piece that a line is searched in.
#[derive(Clone, Copy)]
pub struct Reranking<'a> {
    /// How many of the best candidates are reranked. They are found, with their derivations,
    /// however few were requested.
    pub head: usize,
    /// Takes a piece's words and its whole list, in which positions are those in the piece. It may
    /// reorder the head and rewrite any score, and must leave the scores in descending order.
    pub rerank: &'a dyn Fn(&[SourceWord], &mut [Candidate]),
}

/// What is known of the current sentence before the search.
pub(crate) struct Sentence<'d> {
    pub decoder: &'d Decoder,
    pub options: Options<'d>,
    pub matches: Matches,
    pub future: FutureCosts,
}

impl Sentence<'_> {
    /// The LMs' states after `<s>`.
    pub fn begin(&self) -> LmStates {
        std::array::from_fn(|number| {
            self.decoder.models.lms.get(number).map(|lm| lm.begin()).unwrap_or_default()
        })
    }
}

/// Translates on one thread. A result never depends on the lines that came before.
pub struct Worker<'d> {
    sentence: Sentence<'d>,
    search: Search,
    kbest: KBest,
}

impl<'d> Worker<'d> {
    /// A worker for `decoder`.
    pub fn new(decoder: &'d Decoder) -> Self {
        let options = Options::new(decoder);
        let sentence = Sentence {
            decoder,
            options,
            matches: Matches::default(),
            future: FutureCosts::default(),
        };
        Self { sentence, search: Search::default(), kbest: KBest::default() }
    }

    /// The best distinct translations of `words`, the best first. There is always at least one.
    pub fn translate(&mut self, words: &[SourceWord], request: Request) -> Vec<Candidate> {
        self.translations(words, request, None).collect()
    }

    /// The same as [`Self::translate`], after any `reranking`. Each translation is put together
    /// only when it is taken, so a long list of a long line need never be in memory as a whole.
    ///
    /// After reranking, the score of a line of several pieces is the sum of theirs.
    pub fn translations(
        &mut self,
        words: &[SourceWord],
        request: Request,
        reranking: Option<Reranking>,
    ) -> impl Iterator<Item = Candidate> + use<'d> {
        let request = Request { nbest: request.nbest.max(1), ..request };
        let ranges = hiero_text::pieces(&words.iter().map(|word| word.key).collect::<Vec<_>>());
        if ranges.len() <= 1 {
            let list = match words {
                [] => vec![PieceCandidate::from(self.empty_translation())],
                _ => self.translate_piece(words, 0..words.len(), request, reranking),
            };
            return Either::Left(list.into_iter().map(PieceCandidate::into_candidate));
        }
        let mut pieces = Pieces::new(request.nbest);
        for piece in ranges {
            pieces.push(self.translate_piece(words, piece, request, reranking));
        }
        Either::Right(pieces.join(match reranking {
            None => JoinedScore::Weighted(&self.sentence.decoder.weights),
            Some(_) => JoinedScore::Summed,
        }))
    }

    fn translate_piece(
        &mut self,
        line: &[SourceWord],
        piece: Range<usize>,
        request: Request,
        reranking: Option<Reranking>,
    ) -> Vec<PieceCandidate> {
        let source = &line[piece.clone()];
        let Sentence { decoder, options, matches, future } = &mut self.sentence;
        let length = source.len() as u8;
        options.trim();
        matches.fill(decoder, options, source, request.drop_unknown);
        future.fill(decoder, matches, length);
        self.search.run(&mut self.sentence, length);
        let applications = &self.search.choices.applications;
        let speller = Speller { sentence: &self.sentence, applications, source, request };
        let count = request.nbest.max(reranking.map_or(0, |reranking| reranking.head));
        let paths = self
            .kbest
            .paths(&self.search.lattice, count, |arc, numbers| speller.word_numbers(arc, numbers));
        piece_list(&speller, &paths, piece.start, reranking)
    }

    fn empty_translation(&self) -> Candidate {
        let weights = &self.sentence.decoder.weights;
        let mut features = vec![0.0; weights.values().len()];
        end_of_sentence(&self.sentence, &self.sentence.begin(), &mut features);
        Candidate { score: weights.score(&features), features, ..Candidate::default() }
    }
}
