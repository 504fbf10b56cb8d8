//! Counts a corpus's n-grams by sorting, one order at a time.
//!
//! An n-gram is named by the two (n-1)-grams that overlap to make it, so every order sorts records
//! of the same small size. They are already in order of the first of the two, which leaves many
//! short, independent sorts. N-grams come out sorted by their words.

use hiero_text::{Corpus, Error, Result};
use rayon::prelude::*;

use crate::ngram::Ngram;
use crate::words::MARKERS;
use crate::{LmWord, MAX_NGRAMS};

/// The most tokens in a corpus, with two markers for each line, so that a position is a `u32`.
const MAX_TOKENS: usize = 4_000_000_000;

/// The n-grams of one order, without probabilities yet, and a count for each.
pub(crate) struct Counted {
    pub ngrams: Vec<Ngram>,
    pub counts: Vec<u32>,
}

/// A place in the text where an n-gram of the next order starts.
#[derive(Clone, Copy, Default)]
struct Occurrence {
    context: u32,
    suffix: u32,
    position: u32,
}

/// The n-grams of each order up to `order`, and how often each is predicted. `finished` is told of
/// each order as it is done.
pub(crate) fn count(
    corpus: &Corpus,
    order: usize,
    finished: impl Fn(usize),
) -> Result<Vec<Counted>> {
    let too_many = |limit, what| {
        Error::file(corpus.name(), format!("more than the limit of {limit} {what} for one model"))
    };
    let tokens = corpus.tokens().len() + 2 * corpus.len();
    if tokens > MAX_TOKENS {
        return Err(too_many(MAX_TOKENS, "tokens"));
    }
    // At each position, the n-gram of the latest order that starts there.
    let mut starting = Vec::with_capacity(tokens);
    for sentence in corpus.sentences() {
        starting.push(LmWord::BEGIN.0);
        starting.extend(sentence.iter().map(|word| word.0 + MARKERS.len() as u32));
        starting.push(LmWord::END.0);
    }
    let words = corpus.vocabulary().len() + MARKERS.len();
    let mut counts = vec![0; words];
    starting.iter().for_each(|&word| counts[word as usize] += 1);
    let mut occurrences = sort_by_word(&starting, &counts);
    counts[LmWord::BEGIN.index()] = 0;

    let unigrams = (0..words as u32).map(Ngram::unigram).collect();
    let mut orders = vec![Counted { ngrams: unigrams, counts }];
    finished(1);
    while orders.len() < order {
        orders.push(extend(&orders[orders.len() - 1].ngrams, &mut occurrences, &mut starting));
        if orders.iter().map(|counted| counted.ngrams.len()).sum::<usize>() > MAX_NGRAMS {
            return Err(too_many(MAX_NGRAMS, "n-grams"));
        }
        finished(orders.len());
    }
    Ok(orders)
}

/// A counting sort of the positions of `text`.
fn sort_by_word(text: &[u32], counts: &[u32]) -> Vec<Occurrence> {
    let mut next: Vec<u32> =
        counts.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();
    let mut occurrences = vec![Occurrence::default(); text.len()];
    for (&word, position) in text.iter().zip(0..) {
        let next = &mut next[word as usize];
        occurrences[*next as usize] = Occurrence { context: word, suffix: 0, position };
        *next += 1;
    }
    occurrences
}

/// Counts the order above `below`, and moves `occurrences` and `starting` up to it.
fn extend(below: &[Ngram], occurrences: &mut Vec<Occurrence>, starting: &mut [u32]) -> Counted {
    occurrences.retain(|at| below[at.context as usize].word != LmWord::END);
    occurrences.par_iter_mut().for_each(|at| at.suffix = starting[at.position as usize + 1]);
    occurrences
        .par_chunk_by_mut(|a, b| a.context == b.context)
        .for_each(|group| group.sort_unstable_by_key(|at| at.suffix));

    let same = |a: &Occurrence, b: &Occurrence| (a.context, a.suffix) == (b.context, b.suffix);
    let distinct = occurrences.chunk_by(same).count();
    let (mut ngrams, mut counts) = (Vec::with_capacity(distinct), Vec::with_capacity(distinct));
    for (run, index) in occurrences.chunk_by_mut(same).zip(0..) {
        let Occurrence { context, suffix, .. } = run[0];
        ngrams.push(Ngram { context, suffix, ..Ngram::default() });
        counts.push(run.len() as u32);
        run.iter_mut().for_each(|at| at.context = index);
    }
    // Random access has loops of its own, in which the cache misses overlap.
    ngrams.par_iter_mut().for_each(|ngram| ngram.word = below[ngram.suffix as usize].word);
    occurrences.iter().for_each(|at| starting[at.position as usize] = at.context);
    Counted { ngrams, counts }
}
