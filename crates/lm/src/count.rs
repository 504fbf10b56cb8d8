//! Counts a corpus's n-grams, one order at a time.
//!
//! An n-gram is named by the two (n-1)-grams that overlap to make it, so every order sorts records
//! of the same small size. They are dealt to windows of contexts, each of which is sorted alone and
//! tells the text the numbers of its n-grams. N-grams come out sorted by their words.

use std::borrow::Cow;

use hiero_corpus::Corpus;
use hiero_io::scratch::{Chunk, Column, Grid};
use hiero_io::{Error, Result};
use itertools::{Itertools, chain};

use crate::pieces::{Pieces, Window, spans};
use crate::{LmWord, MAX_NGRAMS};

/// The most tokens in a corpus, with two markers for each line, so that a count is a `u32`.
const MAX_TOKENS: usize = 4_000_000_000;
/// Stands at a position of the text where no n-gram starts.
const NONE: u32 = u32::MAX;

/// The n-grams of one order as an [`Order`](crate::ngram::Order) has them, with their counts.
pub(crate) struct Counted {
    pub groups: Column<u32>,
    pub suffixes: Column<u32>,
    pub words: Column<LmWord>,
    /// How often each is predicted.
    pub counts: Column<u32>,
}

/// The n-grams of each order up to `order`, where the corpus's words stand for these `tokens` out
/// of so many. `finished` is told of each order as it is done.
pub(crate) fn count(
    corpus: &Corpus,
    (tokens, vocabulary): (&[LmWord], usize),
    order: usize,
    pieces: &Pieces,
    finished: impl Fn(usize),
) -> Result<Vec<Counted>> {
    let too_many = |limit, what| {
        Error::file(corpus.name(), format!("more than the limit of {limit} {what} for one model"))
    };
    let length = corpus.tokens().len() + 2 * corpus.len();
    if length > MAX_TOKENS {
        return Err(too_many(MAX_TOKENS, "tokens"));
    }
    let lines = (pieces.size() * corpus.len()).div_ceil(length);
    // At each position, the n-gram of the latest order that starts there.
    let mut starting =
        pieces.build(&(0..corpus.len()).step_by(lines).collect_vec(), |_, &first| {
            let sentence = |line| {
                let words = corpus.sentence(line).iter().map(|word| tokens[word.index()].0);
                chain!([LmWord::BEGIN.0], words, [LmWord::END.0, NONE])
            };
            Ok((first..corpus.len()).take(lines).flat_map(sentence).collect())
        })?;

    let mut counts = vec![0; vocabulary];
    corpus.tokens().iter().for_each(|word| counts[tokens[word.index()].index()] += 1);
    counts[LmWord::END.index()] = corpus.len() as u32;
    let predicted = pieces.scratch.column(counts.clone())?;
    counts[LmWord::BEGIN.index()] = corpus.len() as u32;
    let mut windows = pieces.windows(&pieces.scratch.column(counts)?)?;
    let mut orders = vec![Counted {
        groups: pieces.scratch.column(vec![vocabulary as u32])?,
        suffixes: pieces.scratch.column(vec![0; vocabulary])?,
        words: pieces.scratch.column((0..vocabulary as u32).map(LmWord).collect())?,
        counts: predicted,
    }];
    finished(1);
    while orders.len() < order {
        let below = &orders[orders.len() - 1];
        let counted = extend(&below.words, &windows, &mut starting, pieces)?;
        windows = pieces.windows(&counted.counts)?;
        orders.push(counted);
        if orders.iter().map(|counted| counted.counts.len()).sum::<usize>() > MAX_NGRAMS {
            return Err(too_many(MAX_NGRAMS, "n-grams"));
        }
        finished(orders.len());
    }
    Ok(orders)
}

/// Finds the window that a context is in.
struct Finder<'a> {
    windows: &'a [Window],
    /// The window of every context whose lowest `shift` bits are 0.
    guesses: Vec<usize>,
    shift: u32,
}

impl<'a> Finder<'a> {
    const GUESSES_PER_WINDOW: usize = 64;

    fn new(windows: &'a [Window], contexts: usize) -> Self {
        let shift = (contexts / windows.len() / Self::GUESSES_PER_WINDOW).max(1).ilog2();
        let find = |context| windows.partition_point(|window| window.groups.end <= context);
        Self { windows, guesses: (0..contexts).step_by(1 << shift).map(find).collect(), shift }
    }

    /// The window of the n-gram that two neighbouring (n-1)-grams make, if they make one.
    #[inline]
    fn window(&self, [context, suffix]: [u32; 2]) -> Option<usize> {
        (context != NONE && suffix != NONE).then(|| {
            let mut window = self.guesses[context as usize >> self.shift];
            while self.windows[window].groups.end <= context as usize {
                window += 1;
            }
            window
        })
    }
}

/// Counts the order above the one with these last `words`, and moves `starting` up to it.
fn extend(
    words: &Column<LmWord>,
    windows: &[Window],
    starting: &mut Column<u32>,
    pieces: &Pieces,
) -> Result<Counted> {
    let (scratch, finder) = (pieces.scratch, Finder::new(windows, words.len()));
    let ranges = pieces.ranges(starting.len().saturating_sub(1));
    let text = |number: usize| starting.read(ranges[number].start..ranges[number].end + 1);
    let dealt = Grid::new(scratch, ranges.len(), |number| {
        let mut hands = vec![Vec::new(); windows.len()];
        for &pair in text(number)?.array_windows() {
            finder.window(pair).into_iter().for_each(|window| hands[window].push(pair));
        }
        Ok(hands)
    })?;
    let (numbers, sorted) = Grid::with_extras(scratch, windows.len(), |window| {
        let lists = dealt.column(window)?;
        let lengths = lists.iter().map(|list| list.len() as u32).collect_vec();
        let (numbers, found) = number(lists, &windows[window]);
        let [groups, suffixes, counts] = found.map(|items| scratch.keep(items));
        let numbers = spans(&lengths).map(|span| numbers[span].to_vec()).collect();
        Ok((numbers, (groups?, suffixes?, counts?)))
    })?;
    drop(dealt);

    let (groups, suffixes, counts): (Vec<_>, Vec<Chunk<u32>>, Vec<_>) =
        sorted.into_iter().multiunzip();
    let sizes = suffixes.iter().map(|chunk| chunk.len() as u32).collect_vec();
    let firsts = spans(&sizes).map(|span| span.start as u32).collect_vec();
    *starting = pieces.build(&ranges, |piece, _| {
        let numbers = numbers.column(piece)?;
        let mut numbers = numbers.iter().map(|numbers| numbers.iter()).collect_vec();
        let mut ngram = |window: usize| Some(firsts[window] + numbers[window].next()?);
        let at = |&pair| finder.window(pair).and_then(&mut ngram).unwrap_or(NONE);
        Ok(text(piece)?.array_windows().map(at).collect())
    })?;
    let suffixes = Column::from(suffixes);
    let words = pieces.gather(words, &suffixes)?;
    Ok(Counted { groups: groups.into(), suffixes, words, counts: counts.into() })
}

/// Numbers the distinct pairs of a context and a suffix in `lists`, in sorted order. Returns the number of
/// each pair; and how many each context of `window` has, their suffixes and their counts.
///
/// The window of a frequent word is far larger than a piece, so no copy is held longer than needed.
fn number(lists: Vec<Cow<[[u32; 2]]>>, window: &Window) -> (Vec<u32>, [Vec<u32>; 3]) {
    let group = |context: u32| context as usize - window.groups.start;
    let mut sizes = vec![0; window.groups.len()];
    let pairs = || lists.iter().flat_map(|list| list.iter());
    pairs().for_each(|pair| sizes[group(pair[0])] += 1);
    let mut next = spans(&sizes).map(|span| span.start).collect_vec();
    // A suffix, above the place of its pair.
    let mut sorted = vec![0u64; lists.iter().map(|list| list.len()).sum()];
    pairs().enumerate().for_each(|(place, &[context, suffix])| {
        sorted[next[group(context)]] = u64::from(suffix) << 32 | place as u64;
        next[group(context)] += 1;
    });
    drop(lists);
    let mut numbers = vec![0; sorted.len()];
    let [mut groups, mut suffixes, mut counts] = [const { Vec::new() }; 3];
    for span in spans(&sizes) {
        let (before, of_context) = (suffixes.len(), &mut sorted[span]);
        of_context.sort_unstable();
        for same in of_context.chunk_by(|a, b| a >> 32 == b >> 32) {
            same.iter().for_each(|&item| numbers[item as u32 as usize] = suffixes.len() as u32);
            suffixes.push((same[0] >> 32) as u32);
            counts.push(same.len() as u32);
        }
        groups.push((suffixes.len() - before) as u32);
    }
    (numbers, [groups, suffixes, counts])
}
