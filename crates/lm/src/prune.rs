//! Leaves rare n-grams out of a model, as `lmplz --prune` does.

use std::ops::Range;
use std::str::FromStr;

use hiero_io::Result;
use hiero_io::scratch::Column;

use crate::ngram::Order;
use crate::pieces::{Pieces, spans};

const DROPPED: u32 = u32::MAX;

/// For each order, the count up to which its n-grams are left out, as in `0,0,1`. The last holds
/// for all higher orders. They never fall, so an n-gram that stays keeps its context and suffix.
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
    /// Whether an n-gram stays, by its count, in the order with this `index`.
    pub(crate) fn keeps(&self, index: usize) -> impl Fn(u32) -> bool + Copy + use<> {
        let most = self.0.get(index).or(self.0.last()).copied().unwrap_or(0);
        move |count| most == 0 || count > most
    }

    /// What stays of `orders`, each with the counts of its n-grams.
    pub(crate) fn apply(
        &self,
        orders: Vec<(Order, Column<u32>)>,
        pieces: &Pieces,
    ) -> Result<Vec<Order>> {
        if self.0.iter().all(|&most| most == 0) {
            return Ok(orders.into_iter().map(|order| order.0).collect());
        }
        // The new index of each n-gram of the order below.
        let mut below = pieces.scratch.column(vec![0])?;
        let prune = |(index, (order, counts)): (usize, (Order, Column<u32>))| {
            let (keeps, mut indices, mut own) = (self.keeps(index), 0.., Column::default());
            for range in pieces.ranges(counts.len()) {
                let next =
                    |&count| keeps(count).then(|| indices.next()).flatten().unwrap_or(DROPPED);
                own.push(pieces.scratch.keep(counts.read(range)?.iter().map(next).collect())?);
            }
            let groups = pieces.build(&pieces.windows(&order.groups)?, |_, window| {
                let own = own.read(window.items.clone())?;
                let left = |span: Range<usize>| {
                    own[span].iter().filter(|&&index| index != DROPPED).count() as u32
                };
                Ok(spans(&order.groups.read(window.groups.clone())?).map(left).collect())
            })?;
            let pruned = Order {
                groups: pieces.zip(&groups, &below, staying)?,
                backoffs: pieces.zip(&order.backoffs, &below, staying)?,
                suffixes: pieces.gather(&below, &pieces.zip(&order.suffixes, &own, staying)?)?,
                words: pieces.zip(&order.words, &own, staying)?,
                probabilities: pieces.zip(&order.probabilities, &own, staying)?,
            };
            below = own;
            Ok(pruned)
        };
        orders.into_iter().enumerate().map(prune).collect()
    }
}

fn staying<T>(item: T, index: u32) -> Option<T> {
    (index != DROPPED).then_some(item)
}
