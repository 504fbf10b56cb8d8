//! Removes rare n-grams from a model, as `lmplz --prune` does.
//!
//! Smoothing has already moved their mass to the backoff weights, so this only filters and
//! renumbers.

use std::ops::Range;
use std::str::FromStr;

use bytemuck::Pod;
use hiero_corpus::Corpus;
use hiero_io::Result;
use hiero_io::scratch::Column;

use crate::blocks::{Blocks, group_ranges};
use crate::ngram::NgramTable;

/// Takes the place of the new index of an n-gram that is removed.
const PRUNED: u32 = u32::MAX;

/// The smoothed n-grams of one order, with the raw counts that decide which are pruned.
pub(super) struct UnprunedOrder {
    pub table: NgramTable,
    pub counts: Column<u32>,
}

/// A count threshold for each order. An n-gram is removed if its count is at most its order's
/// threshold, and the last threshold holds for all higher orders. So `0,0,1` removes the singletons
/// of order 3 and up.
///
/// The thresholds never decrease, so if "a b c" is kept, its context "a b" and its suffix "b c" are
/// kept too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pruning(Vec<u32>);

impl FromStr for Pruning {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let counts = text.split([',', ' ']).filter(|count| !count.is_empty()).map(str::parse);
        match counts.collect::<Result<Vec<u32>, _>>() {
            Ok(counts) if counts.first() == Some(&0) && counts.is_sorted() => Ok(Self(counts)),
            _ => {
                Err("give a count for each order, as in 0,0,1; the first is 0, and none is below \
                      the one before")
            }
        }
    }
}

impl Pruning {
    /// The pruning of `text`'s model that costs no quality in translation. A small text's rare
    /// n-grams are worth their few bytes, and those of words are worth more than those of classes.
    pub fn for_model(text: &Corpus, is_over_classes: bool) -> Self {
        Self(match (is_over_classes, text.tokens().len()) {
            (false, 1_000_000..) => vec![0, 0, 0, 1],
            (true, 100_000..) => vec![0, 0, 0, 0, 1],
            _ => Vec::new(),
        })
    }

    /// Returns the test of whether an n-gram of order `index + 1` is kept, given its raw count.
    pub(super) fn keeps(&self, index: usize) -> impl Fn(u32) -> bool + Copy + use<> {
        let threshold = self.0.get(index).or(self.0.last()).copied().unwrap_or(0);
        // A threshold of 0 also keeps the unigrams `<unk>` and `<s>`, whose count is 0.
        move |count| threshold == 0 || count > threshold
    }

    /// Removes the pruned n-grams from `orders`, and renumbers the rest.
    pub(super) fn apply(
        &self,
        orders: Vec<UnprunedOrder>,
        blocks: &Blocks,
    ) -> Result<Vec<NgramTable>> {
        if self.0.iter().all(|&threshold| threshold == 0) {
            return Ok(orders.into_iter().map(|order| order.table).collect());
        }
        // This holds the new index of each n-gram of the order below.
        let mut lower_indices = blocks.scratch.column(vec![0])?;
        let prune = |(index, UnprunedOrder { table, counts })| {
            let (keeps, mut free_indices, mut new_indices) =
                (self.keeps(index), 0.., Column::default());
            for range in blocks.ranges(counts.len()) {
                let next =
                    |&count| keeps(count).then(|| free_indices.next()).flatten().unwrap_or(PRUNED);
                new_indices
                    .push(blocks.scratch.keep(counts.read(range)?.iter().map(next).collect())?);
            }
            let extension_counts =
                blocks.build(&blocks.partitions(&table.extension_counts)?, |_, partition| {
                    let new_indices = new_indices.read(partition.items.clone())?;
                    let count_kept = |group: Range<usize>| {
                        new_indices[group].iter().filter(|&&index| index != PRUNED).count() as u32
                    };
                    Ok(group_ranges(&table.extension_counts.read(partition.groups.clone())?)
                        .map(count_kept)
                        .collect())
                })?;
            let pruned = NgramTable {
                extension_counts: kept(&extension_counts, &lower_indices, blocks)?,
                context_backoffs: kept(&table.context_backoffs, &lower_indices, blocks)?,
                suffixes: blocks
                    .gather(&lower_indices, &kept(&table.suffixes, &new_indices, blocks)?)?,
                words: kept(&table.words, &new_indices, blocks)?,
                probabilities: kept(&table.probabilities, &new_indices, blocks)?,
            };
            lower_indices = new_indices;
            Ok(pruned)
        };
        orders.into_iter().enumerate().map(prune).collect()
    }
}

/// Returns the `items` whose entry in `new_indices` is not [`PRUNED`].
fn kept<T: Pod + Send + Sync>(
    items: &Column<T>,
    new_indices: &Column<u32>,
    blocks: &Blocks,
) -> Result<Column<T>> {
    blocks.zip_filter_map(items, new_indices, |item, index| (index != PRUNED).then_some(item))
}
