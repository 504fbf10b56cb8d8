//! Lays lists of n-grams out as the automaton, one order at a time.
//!
//! Every n-gram becomes an arc from its context's state. The arc leads to the n-gram's own state
//! if it has one, and otherwise to where its suffix leads. States of one size lie in the order of
//! their n-grams, so each table is written from front to back.

use std::io::{self, Write};
use std::ops::Range;

use hiero_corpus::Vocabulary;
use hiero_io::Result;
use hiero_io::scratch::{Chunk, Column};
use hiero_io::store::StoreWriter;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use crate::automaton::{
    ARCS_PER_BUCKET, Bucket, SINGLES_PER_LINE, Single, SingleLine, Step, VACANT, probe, spill_bit,
};
use crate::ngram::Order;
use crate::pieces::{Pieces, Window, spans};
use crate::{FORMAT, LmState, LmWord};

/// The sizes that a state of buckets can have, as powers of two.
const POWERS: usize = 32;
const SINGLES_PER_WRITE: usize = 4096 * SINGLES_PER_LINE;

/// What an n-gram needs as a context.
#[derive(Clone, Copy)]
enum Room {
    NoState,
    Single,
    /// Two to this power of buckets.
    Buckets(u8),
}

impl Room {
    fn new(arcs: u32, backoff: f32) -> Self {
        match arcs as usize {
            0 if backoff == 0.0 => Self::NoState,
            0 | 1 => Self::Single,
            2..=ARCS_PER_BUCKET => Self::Buckets(0),
            // At most three quarters full, so that few words spill.
            arcs => {
                Self::Buckets(arcs.div_ceil(ARCS_PER_BUCKET - 1).next_power_of_two().ilog2() as u8)
            }
        }
    }
}

/// The rooms of a `range` of the contexts of `order`.
fn rooms(order: &Order, range: Range<usize>) -> Result<Vec<Room>> {
    let (arcs, backoffs) = (order.groups.read(range.clone())?, order.backoffs.read(range)?);
    Ok(izip!(&*arcs, &*backoffs).map(|(&arcs, &backoff)| Room::new(arcs, backoff)).collect())
}

/// Gives out the numbers of states.
struct Addresses {
    next_single: usize,
    /// The first free bucket for states of each size.
    next_bucket: [usize; POWERS],
}

impl Addresses {
    /// For the contexts of these `orders`.
    fn new(orders: &[Order], pieces: &Pieces) -> Result<Self> {
        let mut next_bucket = [0; POWERS];
        for order in orders {
            for range in pieces.ranges(order.groups.len()) {
                for room in rooms(order, range)? {
                    if let Room::Buckets(power) = room {
                        next_bucket[usize::from(power)] += 1 << power;
                    }
                }
            }
        }
        // With the largest states first, each starts at a multiple of its size and none is padded.
        let mut buckets = 0;
        for next in next_bucket.iter_mut().rev() {
            (*next, buckets) = (buckets, buckets + *next);
        }
        Ok(Self { next_single: 0, next_bucket })
    }

    /// Where the contexts of `above` lead, given where their `suffixes` do.
    fn states(
        &mut self,
        suffixes: &Column<LmState>,
        above: &Order,
        pieces: &Pieces,
    ) -> Result<Column<LmState>> {
        let mut states = Column::default();
        for range in pieces.ranges(suffixes.len()) {
            let state = |(room, &suffix)| match room {
                Room::NoState => suffix,
                Room::Single => {
                    self.next_single += 1;
                    LmState::single(self.next_single - 1)
                }
                Room::Buckets(power) => {
                    let (next, size) = (&mut self.next_bucket[usize::from(power)], 1 << power);
                    *next += size;
                    LmState::buckets(*next - size, size)
                }
            };
            let piece =
                izip!(rooms(above, range.clone())?, &*suffixes.read(range)?).map(state).collect();
            states.push(pieces.scratch.keep(piece)?);
        }
        Ok(states)
    }
}

/// A model that is ready to be written.
pub(crate) struct Compiled {
    pub counts: Vec<u64>,
    words: Vocabulary,
    /// For a model over word classes, what stands for each word in the automaton.
    classes: Option<Vec<LmWord>>,
    unigrams: Column<Step>,
    singles: Column<Single>,
    /// By the size of their states.
    buckets: [Column<Bucket>; POWERS],
}

impl Compiled {
    pub fn new(
        words: Vocabulary,
        classes: Option<Vec<LmWord>>,
        orders: Vec<Order>,
        pieces: &Pieces,
    ) -> Result<Self> {
        let counts = orders.iter().map(|order| order.words.len() as u64).collect();
        let (unigrams, singles, buckets) = Default::default();
        let mut compiled = Self { counts, words, classes, unigrams, singles, buckets };
        let mut addresses = Addresses::new(&orders[1..], pieces)?;
        // Where each n-gram of the order below leads, and where its suffix does.
        let mut below = pieces.scratch.column(vec![LmState::EMPTY])?;
        let mut below_suffixes = Column::default();
        let mut orders = orders.into_iter().enumerate().peekable();
        while let Some((index, order)) = orders.next() {
            let suffixes = pieces.gather(&below, &order.suffixes)?;
            // The highest order has no states.
            let (states, suffixes) = match orders.peek() {
                Some((_, above)) => (addresses.states(&suffixes, above, pieces)?, suffixes),
                None => (suffixes, Column::default()),
            };
            below = states;
            if index == 0 {
                let step = |score, next| Some(Step { score, next });
                compiled.unigrams = pieces.zip(&order.probabilities, &below, step)?;
            } else {
                let lay_out = |window| lay_out(&order, window, &below_suffixes, &below, pieces);
                let windows = pieces.windows(&order.groups)?.into_par_iter().map(lay_out);
                for (singles, buckets) in windows.collect::<Result<Vec<_>>>()? {
                    compiled.singles.push(singles);
                    izip!(&mut compiled.buckets, buckets).for_each(|(all, more)| all.push(more));
                }
            }
            below_suffixes = suffixes;
        }
        Ok(compiled)
    }

    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let mut store = StoreWriter::new(out, FORMAT)?;
        store.record("counts", &self.counts)?;
        self.words.write(&mut store, "words")?;
        store.begin("unigrams")?;
        self.unigrams.drain_to(&mut store)?;
        store.begin("singles")?;
        for start in (0..self.singles.len()).step_by(SINGLES_PER_WRITE) {
            let singles =
                self.singles.read(start..self.singles.len().min(start + SINGLES_PER_WRITE))?;
            let lines = singles.chunks(SINGLES_PER_LINE).map(SingleLine::new).collect_vec();
            store.write_all(bytemuck::cast_slice(&lines))?;
        }
        drop(self.singles);
        store.begin("buckets")?;
        self.buckets.into_iter().rev().try_for_each(|buckets| buckets.drain_to(&mut store))?;
        if let Some(classes) = &self.classes {
            store.section("classes", classes)?;
        }
        store.finish()
    }
}

/// The states of a `window` of the contexts of `order`, whose own suffixes lead to `shorter`, with
/// arcs that lead to `next`.
fn lay_out(
    order: &Order,
    Window { groups, items }: Window,
    shorter: &Column<LmState>,
    next: &Column<LmState>,
    pieces: &Pieces,
) -> Result<(Chunk<Single>, Vec<Chunk<Bucket>>)> {
    let (words, next) = (order.words.read(items.clone())?, next.read(items.clone())?);
    let (scores, sizes) = (order.probabilities.read(items)?, order.groups.read(groups.clone())?);
    let (backoffs, shorter) = (order.backoffs.read(groups.clone())?, shorter.read(groups)?);
    let (mut singles, mut buckets) = (Vec::new(), vec![Vec::new(); POWERS]);
    for (span, &score, &shorter) in izip!(spans(&sizes), &*backoffs, &*shorter) {
        let (room, backoff) = (Room::new(span.len() as u32, score), Step { score, next: shorter });
        let mut arcs = span.map(|at| (words[at], Step { score: scores[at], next: next[at] }));
        match room {
            Room::NoState => {}
            Room::Single => {
                let (word, step) = arcs.next().unwrap_or((VACANT, Step::default()));
                singles.push(Single { backoff, word, step });
            }
            Room::Buckets(power) => {
                let all = &mut buckets[usize::from(power)];
                let (first, empty) =
                    (all.len(), Bucket { words: [VACANT; _], backoff, ..Bucket::default() });
                all.resize(first + (1 << power), empty);
                arcs.for_each(|arc| add_arc(&mut all[first..], arc));
            }
        }
    }
    let buckets = buckets.into_iter().map(|buckets| pieces.scratch.keep(buckets));
    Ok((pieces.scratch.keep(singles)?, buckets.try_collect()?))
}

fn add_arc(state: &mut [Bucket], (word, step): (LmWord, Step)) {
    for attempt in 0..state.len() {
        let bucket = &mut state[probe(&(0..state.len()), word, attempt)];
        let used = bucket.words.iter().filter(|&&word| word != VACANT).count();
        if used < ARCS_PER_BUCKET {
            (bucket.words[used], bucket.steps[used]) = (word, step);
            return;
        }
        bucket.spilled |= spill_bit(word);
    }
}
