//! The total count of each rule's target side.
//!
//! Rules are sorted by source, so each part deals its target sides to hands by their hash. A hand
//! is summed alone, and answers each part in the order in which that asked.

use std::hash::BuildHasher;

use hiero_io::Result;
use hiero_io::scratch::{Grid, Scratch};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::key::Fields;
use crate::runs::{Run, records};

pub(crate) struct TargetTotals {
    /// A row for each hand, with a list for each part.
    answers: Grid<u64>,
    hands: usize,
}

fn hand(target_side: &[u8], hands: usize) -> usize {
    // The hash tables use the lowest and the highest bits.
    let bits = (FxBuildHasher.hash_one(target_side) >> 24) as u32;
    ((u64::from(bits) * hands as u64) >> 32) as usize
}

impl TargetTotals {
    pub fn new(parts: &[Run], scratch: &Scratch) -> Result<Self> {
        let hands = parts.len();
        let questions = Grid::new(scratch, parts.len(), |part| {
            let mut dealt = vec![Vec::new(); hands];
            for record in records(&parts[part].read()?) {
                let side = Fields::of(record.key).target_side;
                postcard::to_io(&(side, record.count), &mut dealt[hand(side, hands)])
                    .expect("writing to memory succeeds");
            }
            Ok(dealt)
        })?;
        let answers = Grid::new(scratch, hands, |hand| {
            let asked = questions.column(hand)?;
            let (mut places, mut totals) = (FxHashMap::<&[u8], u64>::default(), Vec::new());
            let mut answers = vec![Vec::new(); asked.len()];
            for (mut rest, answers) in asked.iter().map(|bytes| &bytes[..]).zip(&mut answers) {
                while let Ok(((side, count), next)) = postcard::take_from_bytes::<(_, u64)>(rest) {
                    let place = *places.entry(side).or_insert_with(|| {
                        totals.push(0);
                        totals.len() as u64 - 1
                    });
                    totals[place as usize] += count;
                    answers.push(place);
                    rest = next;
                }
            }
            answers.iter_mut().flatten().for_each(|place| *place = totals[*place as usize]);
            Ok(answers)
        })?;
        Ok(Self { answers, hands })
    }

    /// The totals of all the `target_sides` of the part with this `number`.
    pub fn of<'a>(
        &self,
        number: usize,
        target_sides: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Vec<u64>> {
        let answers = self.answers.column(number)?;
        let mut answers = answers.iter().map(|answers| answers.iter()).collect_vec();
        let total = |side| *answers[hand(side, self.hands)].next().expect("each was asked");
        Ok(target_sides.map(total).collect())
    }
}
