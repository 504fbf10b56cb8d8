//! Lays lists of n-grams out as the automaton, one order at a time.
//!
//! Every n-gram becomes an arc from its context's state. The arc leads to the n-gram's own state
//! if it has one, and otherwise to where its suffix leads. The lists may be in any order.

use crate::automaton::{
    ARCS_PER_BUCKET, Automaton, Bucket, Place, SINGLES_PER_LINE, Single, SingleLine, Step, Table,
    VACANT, probe, spill_bit,
};
use crate::ngram::Ngram;
use crate::{LmState, LmWord};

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

pub(crate) fn compile(orders: Vec<Vec<Ngram>>) -> Automaton {
    let rooms: Vec<Vec<Room>> = orders.windows(2).map(|pair| rooms(&pair[0], &pair[1])).collect();
    let mut tables = Tables::new(orders[0].len(), rooms.iter().flatten());
    // Where each n-gram of the order below leads.
    let mut below = vec![LmState::EMPTY];
    for (index, ngrams) in orders.into_iter().enumerate() {
        // Apart from the branching work below, so that these cache misses overlap.
        let mut states: Vec<_> = ngrams.iter().map(|ngram| below[ngram.suffix as usize]).collect();
        // The highest order has no states.
        let mut rooms = rooms.get(index).into_iter().flatten();
        for (ngram, state) in ngrams.iter().zip(&mut states) {
            if let Some(&room) = rooms.next() {
                *state = tables.add_state(room, Step { score: ngram.backoff, next: *state });
            }
            let step = Step { score: ngram.probability, next: *state };
            tables.add_arc(below[ngram.context as usize], ngram.word, step);
        }
        below = states;
    }
    Automaton {
        unigrams: Table::Built(tables.unigrams),
        singles: Table::Built(tables.singles),
        buckets: Table::Built(tables.buckets),
    }
}

fn rooms(contexts: &[Ngram], extensions: &[Ngram]) -> Vec<Room> {
    let mut arcs = vec![0; contexts.len()];
    extensions.iter().for_each(|ngram| arcs[ngram.context as usize] += 1);
    arcs.into_iter().zip(contexts).map(|(arcs, ngram)| Room::new(arcs, ngram.backoff)).collect()
}

struct Tables {
    unigrams: Vec<Step>,
    singles: Vec<SingleLine>,
    buckets: Vec<Bucket>,
    next_single: usize,
    /// The first free bucket for states of each size.
    next_bucket: [usize; 32],
}

impl Tables {
    fn new<'a>(words: usize, rooms: impl Iterator<Item = &'a Room>) -> Self {
        let (mut singles, mut next_bucket) = (0usize, [0; 32]);
        rooms.for_each(|&room| match room {
            Room::NoState => {}
            Room::Single => singles += 1,
            Room::Buckets(power) => next_bucket[usize::from(power)] += 1 << power,
        });
        // With the largest states first, each starts at a multiple of its size and none is padded.
        let mut buckets = 0;
        for next in next_bucket.iter_mut().rev() {
            (*next, buckets) = (buckets, buckets + *next);
        }
        Self {
            unigrams: vec![Step::default(); words],
            singles: Vec::with_capacity(singles.div_ceil(SINGLES_PER_LINE)),
            buckets: vec![Bucket::default(); buckets],
            next_single: 0,
            next_bucket,
        }
    }

    /// A new state without arcs, or the one backed off to if none is needed.
    fn add_state(&mut self, room: Room, backoff: Step) -> LmState {
        match room {
            Room::NoState => backoff.next,
            Room::Single => {
                let index = self.next_single;
                self.next_single += 1;
                if index.is_multiple_of(SINGLES_PER_LINE) {
                    self.singles.push(SingleLine::default());
                }
                self.singles[index / SINGLES_PER_LINE].slots[index % SINGLES_PER_LINE] =
                    Single { backoff, word: VACANT, step: Step::default() };
                LmState::single(index)
            }
            Room::Buckets(power) => {
                let (first, size) = (self.next_bucket[usize::from(power)], 1 << power);
                self.next_bucket[usize::from(power)] += size;
                let empty = Bucket { words: [VACANT; _], backoff, ..Bucket::default() };
                self.buckets[first..first + size].fill(empty);
                LmState::buckets(first, size)
            }
        }
    }

    fn add_arc(&mut self, from: LmState, word: LmWord, step: Step) {
        match from.place() {
            Place::Unigrams => self.unigrams[word.index()] = step,
            Place::Single { line, slot } => {
                let single = &mut self.singles[line].slots[slot];
                (single.word, single.step) = (word, step);
            }
            Place::Buckets(buckets) => {
                for attempt in 0..buckets.len() {
                    let bucket = &mut self.buckets[probe(&buckets, word, attempt)];
                    let used = bucket.words.iter().filter(|&&word| word != VACANT).count();
                    if used < ARCS_PER_BUCKET {
                        (bucket.words[used], bucket.steps[used]) = (word, step);
                        return;
                    }
                    bucket.spilled |= spill_bit(word);
                }
            }
        }
    }
}
