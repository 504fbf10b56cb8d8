//! One thread's means of translating: the caches and buffers that it reuses from line to line.

use hiero_nbest::Candidate;

use crate::candidate::Speller;
use crate::future::FutureCosts;
use crate::kbest::KBest;
use crate::matching::Matches;
use crate::options::{LmStates, Options};
use crate::search::{Search, end_of_sentence};
use crate::{Decoder, pieces};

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
        self.translate_reordered(words, request, request.nbest, |_, _| {})
    }

    /// The first `count` of the same, after `reorder` has had the words and the list of each piece
    /// that the line is searched in. There, positions are those in the piece.
    pub fn translate_reordered(
        &mut self,
        words: &[SourceWord],
        request: Request,
        count: usize,
        reorder: impl Fn(&[SourceWord], &mut Vec<Candidate>),
    ) -> Vec<Candidate> {
        let (request, count) = (Request { nbest: request.nbest.max(1), ..request }, count.max(1));
        let pieces =
            hiero_text::pieces(&words.iter().map(|word| word.key).collect::<Vec<_>>()).into_iter();
        let is_whole = pieces.len() == 1;
        let translate = |piece: std::ops::Range<usize>| {
            let mut list = self.translate_piece(&words[piece.clone()], request);
            let scores: Vec<f32> = list.iter().map(|candidate| candidate.score).collect();
            reorder(&words[piece.clone()], &mut list);
            list.truncate(count);
            let steps = list.iter_mut().flat_map(|candidate| &mut candidate.derivation);
            steps.for_each(|step| pieces::shift(step, piece.start));
            if !is_whole {
                // Joining goes by falling scores, and computes its own.
                list.iter_mut().zip(scores).for_each(|(candidate, score)| candidate.score = score);
            }
            list
        };
        let mut lists: Vec<_> = pieces.map(translate).collect();
        match lists.len() {
            0 => vec![self.empty_translation()],
            1 => lists.swap_remove(0),
            _ => pieces::join(&lists, count, &self.sentence.decoder.weights),
        }
    }

    fn translate_piece(&mut self, source: &[SourceWord], request: Request) -> Vec<Candidate> {
        let Sentence { decoder, options, matches, future } = &mut self.sentence;
        let length = source.len() as u8;
        options.trim();
        matches.fill(decoder, options, source, request.drop_unknown);
        future.fill(decoder, matches, length);
        self.search.run(&mut self.sentence, length);
        let applications = &self.search.choices.applications;
        let speller = Speller { sentence: &self.sentence, applications, source, request };
        let paths = self.kbest.paths(&self.search.lattice, request.nbest, |arc, numbers| {
            speller.word_numbers(arc, numbers)
        });
        let mut candidates: Vec<_> = paths.iter().map(|path| speller.candidate(path)).collect();
        // Summing in another order can move a score by a rounding error, but not the order of the list.
        for rank in 1..candidates.len() {
            candidates[rank].score = candidates[rank].score.min(candidates[rank - 1].score);
        }
        candidates
    }

    fn empty_translation(&self) -> Candidate {
        let weights = &self.sentence.decoder.weights;
        let mut features = vec![0.0; weights.values().len()];
        end_of_sentence(&self.sentence, &self.sentence.begin(), &mut features);
        Candidate { score: weights.score(&features), features, ..Candidate::default() }
    }
}
