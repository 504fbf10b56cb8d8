//! Compiles n-gram tables into the back-off automaton that answers queries, one order at a time.
//! The *context* of the n-gram "a b c" is "a b", and its *suffix* is "b c". It is an *extension* of
//! its context.
//!
//! Every n-gram becomes an arc from the state of its context. The arc's *destination* is the
//! n-gram's own state if it has one, and otherwise the destination of its suffix. For example, if
//! "a b" has no extension and no backoff weight, the arc on "b" from the state "a" leads to the
//! state "b". This is KenLM's state minimization, done in advance.
//!
//! In the exact encoding, a state with at most one arc is a *single*. Any other state takes a power
//! of two of *units*, which are buckets in the exact encoding, and its *size* is their number. States
//! of one size are stored in the same sequence as their n-grams, so each of the automaton's tables
//! is written from front to back.
//!
//! A [`Column`] is an array that may lie on disk, and is processed in *blocks* of consecutive
//! items. A [`Partition`] is a range of contexts (`groups`) with the range of their extensions
//! (`items`).

use std::io::{self, Write};
use std::ops::Range;

use hiero_corpus::Vocabulary;
use hiero_io::Result;
use hiero_io::scratch::{Chunk, Column};
use hiero_io::store::StoreWriter;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use crate::blocks::{Blocks, Partition, group_ranges};
use crate::exact::{
    ARCS_PER_BUCKET, Bucket, NO_WORD, SINGLES_PER_LINE, SingleArcLine, SingleArcState, add_arc,
    single_state,
};
use crate::ngram::NgramTable;
use crate::quantized::{self, QuantizedStates, UNITS_PER_LINE, Unit};
use crate::state::{Transition, WordArc};
use crate::{FORMAT, LmState, LmWord};

/// A state has 2⁰, 2¹, 2² or more units. This is the number of such sizes.
const STATE_SIZES: usize = 32;
const SINGLES_PER_WRITE: usize = 4096 * SINGLES_PER_LINE;

/// How states are stored. The modules of the same names describe each.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Exact,
    Quantized,
}

/// The kind of state that an n-gram needs as a context.
#[derive(Clone, Copy)]
enum StateLayout {
    /// It has no extension and no backoff weight, so its suffix's state gives the same scores.
    NoState,
    Single,
    /// It has the log2 of the number of units.
    Units(u8),
}

impl StateLayout {
    fn new(arcs: u32, backoff: f32, encoding: Encoding) -> Self {
        match arcs as usize {
            0 if backoff == 0.0 => Self::NoState,
            arcs if encoding == Encoding::Quantized => Self::Units(quantized::log2_units(arcs)),
            0 | 1 => Self::Single,
            2..=ARCS_PER_BUCKET => Self::Units(0),
            // The table is at most three quarters full, so that few words overflow their bucket.
            arcs => {
                Self::Units(arcs.div_ceil(ARCS_PER_BUCKET - 1).next_power_of_two().ilog2() as u8)
            }
        }
    }
}

/// Returns the layout of each context of `order` in this `range`.
fn state_layouts(
    order: &NgramTable,
    range: Range<usize>,
    encoding: Encoding,
) -> Result<Vec<StateLayout>> {
    let (arcs, backoffs) =
        (order.extension_counts.read(range.clone())?, order.context_backoffs.read(range)?);
    Ok(izip!(&*arcs, &*backoffs)
        .map(|(&arcs, &backoff)| StateLayout::new(arcs, backoff, encoding))
        .collect())
}

/// Assigns each state its address, which is also its number.
struct StateAllocator {
    encoding: Encoding,
    next_single: usize,
    /// The first free unit for states of each size.
    next_unit: [usize; STATE_SIZES],
}

impl StateAllocator {
    /// Reserves a region of units for each size of state that the contexts of `orders` need.
    fn new(orders: &[NgramTable], encoding: Encoding, blocks: &Blocks) -> Result<Self> {
        let mut next_unit = [0; STATE_SIZES];
        for order in orders {
            for range in blocks.ranges(order.extension_counts.len()) {
                for layout in state_layouts(order, range, encoding)? {
                    if let StateLayout::Units(log2_size) = layout {
                        next_unit[usize::from(log2_size)] += 1 << log2_size;
                    }
                }
            }
        }
        // With the largest states first, each starts at a multiple of its size and none is padded.
        let mut units = 0;
        for next in next_unit.iter_mut().rev() {
            (*next, units) = (units, units + *next);
        }
        Ok(Self { encoding, next_single: 0, next_unit })
    }

    /// Allocates states for the n-grams of one order, and returns the destination of each. Their
    /// extensions and backoff weights are in the table of the `higher_order`.
    fn destinations(
        &mut self,
        suffix_destinations: &Column<LmState>,
        higher_order: &NgramTable,
        blocks: &Blocks,
    ) -> Result<Column<LmState>> {
        let (mut destinations, encoding) = (Column::default(), self.encoding);
        for range in blocks.ranges(suffix_destinations.len()) {
            let state = |(layout, &suffix)| match layout {
                StateLayout::NoState => suffix,
                StateLayout::Single => {
                    self.next_single += 1;
                    single_state(self.next_single - 1)
                }
                StateLayout::Units(log2_size) => {
                    let (next, size) =
                        (&mut self.next_unit[usize::from(log2_size)], 1 << log2_size);
                    *next += size;
                    LmState::of_units(*next - size, size)
                }
            };
            let block = izip!(
                state_layouts(higher_order, range.clone(), encoding)?,
                &*suffix_destinations.read(range)?
            )
            .map(state)
            .collect();
            destinations.push(blocks.scratch.keep(block)?);
        }
        Ok(destinations)
    }
}

/// The automaton's tables in scratch space, ready to be written.
pub(crate) struct CompiledModel {
    /// The number of n-grams of each order.
    pub counts: Vec<u64>,
    words: Vocabulary,
    /// In a model over word classes, this maps each word to the id of its class in the automaton.
    classes: Option<Vec<LmWord>>,
    unigrams: Column<Transition>,
    singles: Column<SingleArcState>,
    encoding: Encoding,
    /// These two are indexed by the log2 of a state's size. Each encoding uses one of them.
    buckets: [Column<Bucket>; STATE_SIZES],
    units: [Column<Unit>; STATE_SIZES],
}

impl CompiledModel {
    pub fn new(
        words: Vocabulary,
        classes: Option<Vec<LmWord>>,
        orders: Vec<NgramTable>,
        encoding: Encoding,
        blocks: &Blocks,
    ) -> Result<Self> {
        let counts = orders.iter().map(|order| order.words.len() as u64).collect();
        let (unigrams, singles, buckets, units) = Default::default();
        let mut compiled =
            Self { counts, words, classes, unigrams, singles, encoding, buckets, units };
        let mut allocator = StateAllocator::new(&orders[1..], encoding, blocks)?;
        // `destinations` has one entry for each n-gram of the order that was compiled last.
        // `backoff_states` has the destination of each one's suffix, to which it backs off when it
        // is a context of the next order.
        let mut destinations = blocks.scratch.column(vec![LmState::EMPTY])?;
        let mut backoff_states = Column::default();
        let mut orders = orders.into_iter().enumerate().peekable();
        while let Some((index, order)) = orders.next() {
            let suffix_destinations = blocks.gather(&destinations, &order.suffixes)?;
            // The n-grams of the highest order have no states of their own.
            let (ngram_destinations, suffix_destinations) = match orders.peek() {
                Some((_, higher)) => (
                    allocator.destinations(&suffix_destinations, higher, blocks)?,
                    suffix_destinations,
                ),
                None => (suffix_destinations, Column::default()),
            };
            destinations = ngram_destinations;
            if index == 0 {
                let transition = |score, next| Some(Transition { score, next });
                compiled.unigrams =
                    blocks.zip_filter_map(&order.probabilities, &destinations, transition)?;
            } else {
                let build_states = |partition| {
                    build_states(
                        &order,
                        partition,
                        &backoff_states,
                        &destinations,
                        encoding,
                        blocks,
                    )
                };
                let partitions =
                    blocks.partitions(&order.extension_counts)?.into_par_iter().map(build_states);
                for PartitionStates { singles, buckets, units } in
                    partitions.collect::<Result<Vec<_>>>()?
                {
                    compiled.singles.push(singles);
                    izip!(&mut compiled.buckets, buckets).for_each(|(all, more)| all.push(more));
                    izip!(&mut compiled.units, units).for_each(|(all, more)| all.push(more));
                }
            }
            backoff_states = suffix_destinations;
        }
        Ok(compiled)
    }

    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let mut store = StoreWriter::new(out, FORMAT)?;
        store.record("counts", &self.counts)?;
        self.words.write(&mut store, "words")?;
        store.begin("unigrams")?;
        self.unigrams.drain_to(&mut store)?;
        match self.encoding {
            Encoding::Exact => write_exact(self.singles, self.buckets, &mut store)?,
            Encoding::Quantized => write_quantized(self.units, &mut store)?,
        }
        if let Some(classes) = &self.classes {
            store.section("classes", classes)?;
        }
        store.finish()
    }
}

fn write_exact(
    singles: Column<SingleArcState>,
    buckets: [Column<Bucket>; STATE_SIZES],
    store: &mut StoreWriter<impl Write>,
) -> io::Result<()> {
    store.begin("singles")?;
    for start in (0..singles.len()).step_by(SINGLES_PER_WRITE) {
        let block = singles.read(start..singles.len().min(start + SINGLES_PER_WRITE))?;
        let lines = block.chunks(SINGLES_PER_LINE).map(SingleArcLine::new).collect_vec();
        store.write_all(bytemuck::cast_slice(&lines))?;
    }
    drop(singles);
    store.begin("buckets")?;
    buckets.into_iter().rev().try_for_each(|buckets| buckets.drain_to(store))
}

fn write_quantized(
    units: [Column<Unit>; STATE_SIZES],
    store: &mut StoreWriter<impl Write>,
) -> io::Result<()> {
    let count: usize = units.iter().map(Column::len).sum();
    store.begin(QuantizedStates::SECTION)?;
    units.into_iter().rev().try_for_each(|units| units.drain_to(store))?;
    let padding = count.next_multiple_of(UNITS_PER_LINE) - count;
    store.write_all(&vec![0; padding * size_of::<Unit>()])
}

/// The states that one partition of contexts adds to the automaton's tables.
struct PartitionStates {
    singles: Chunk<SingleArcState>,
    /// These two are indexed by the log2 of a state's size.
    buckets: Vec<Chunk<Bucket>>,
    units: Vec<Chunk<Unit>>,
}

/// Builds the states of one partition of the contexts of `order`. `backoff_states` has an entry for
/// each context, and `destinations` has one for each n-gram.
fn build_states(
    order: &NgramTable,
    Partition { groups, items }: Partition,
    backoff_states: &Column<LmState>,
    destinations: &Column<LmState>,
    encoding: Encoding,
    blocks: &Blocks,
) -> Result<PartitionStates> {
    let (words, destinations) =
        (order.words.read(items.clone())?, destinations.read(items.clone())?);
    let (scores, sizes) =
        (order.probabilities.read(items)?, order.extension_counts.read(groups.clone())?);
    let (backoffs, backoff_states) =
        (order.context_backoffs.read(groups.clone())?, backoff_states.read(groups)?);
    let (mut singles, mut buckets) = (Vec::new(), vec![Vec::new(); STATE_SIZES]);
    let mut units = vec![Vec::new(); STATE_SIZES];
    for (group, &score, &backoff_state) in izip!(group_ranges(&sizes), &*backoffs, &*backoff_states)
    {
        let (layout, backoff) = (
            StateLayout::new(group.len() as u32, score, encoding),
            Transition { score, next: backoff_state },
        );
        let mut arcs = group.map(|at| WordArc {
            word: words[at],
            transition: Transition { score: scores[at], next: destinations[at] },
        });
        match layout {
            StateLayout::NoState => {}
            StateLayout::Single => {
                let unused = WordArc { word: NO_WORD, transition: Transition::default() };
                let WordArc { word, transition } = arcs.next().unwrap_or(unused);
                singles.push(SingleArcState { backoff, word, transition });
            }
            StateLayout::Units(log2_size) if encoding == Encoding::Quantized => {
                let all = &mut units[usize::from(log2_size)];
                quantized::push_state(all, 1 << log2_size, backoff, arcs);
            }
            StateLayout::Units(log2_size) => {
                let all = &mut buckets[usize::from(log2_size)];
                let (first, empty) =
                    (all.len(), Bucket { words: [NO_WORD; _], backoff, ..Bucket::default() });
                all.resize(first + (1 << log2_size), empty);
                arcs.for_each(|arc| add_arc(&mut all[first..], arc));
            }
        }
    }
    Ok(PartitionStates {
        singles: blocks.scratch.keep(singles)?,
        buckets: buckets.into_iter().map(|buckets| blocks.scratch.keep(buckets)).try_collect()?,
        units: units.into_iter().map(|units| blocks.scratch.keep(units)).try_collect()?,
    })
}
