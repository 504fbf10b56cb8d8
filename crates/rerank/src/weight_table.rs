//! A reranker's weights, as a hash table from feature ids that is read in place.
//!
//! A slot is a 32-bit fingerprint of a feature's id, and then the feature's weight in each voter.
//! The rest of the id chooses the slot, with linear probing.

use hiero_io::store::Section;

use crate::features::id::FeatureId;

const EMPTY: u32 = 0;
/// A table has this many slots for every three features.
const SLOTS_PER_THREE_FEATURES: usize = 4;

fn fingerprint(FeatureId(id): FeatureId) -> u32 {
    (id as u32).max(EMPTY + 1)
}

/// The slots to try for a feature, in order.
#[inline]
fn probes(FeatureId(id): FeatureId, slots: usize) -> impl Iterator<Item = usize> {
    let home = (((id >> 32) * slots as u64) >> 32) as usize;
    (home..slots).chain(0..home)
}

/// The table of these `features`, each of which has a weight for each of the `voters`.
pub(crate) fn build<W: Iterator<Item = f32>>(
    voters: usize,
    features: impl ExactSizeIterator<Item = (FeatureId, W)>,
) -> Vec<u32> {
    let (slots, width) = (features.len() * SLOTS_PER_THREE_FEATURES / 3 + 1, 1 + voters);
    let mut table = vec![EMPTY; slots * width];
    for (id, weights) in features {
        let free = probes(id, slots).find(|slot| table[slot * width] == EMPTY);
        let slot = &mut table[free.expect("there are more slots than features") * width..][..width];
        slot[0] = fingerprint(id);
        slot[1..].iter_mut().zip(weights).for_each(|(bits, weight)| *bits = weight.to_bits());
    }
    table
}

pub(crate) enum WeightTable {
    Stored(Section<u32>),
    /// It was built when a file of format 1 was opened, which has the features' names.
    Converted(Vec<u32>),
}

impl WeightTable {
    /// The weights of each of `ids` in each of the `voters`, or `None` if it lacks the feature.
    pub fn look_up(&self, ids: &[FeatureId], voters: usize) -> Vec<Option<&[f32]>> {
        let table: &[u32] = match self {
            Self::Stored(section) => section,
            Self::Converted(table) => table,
        };
        let (width, slots) = (voters.saturating_add(1), table.len() / voters.saturating_add(1));
        if let Self::Stored(section) = self {
            let homes = ids.iter().filter_map(|&id| probes(id, slots).next());
            homes.for_each(|slot| section.prefetch(slot * width));
        }
        let find = |&id: &FeatureId| {
            let slots = probes(id, slots).map(|slot| &table[slot * width..][..width]);
            let slot =
                slots.take_while(|slot| slot[0] != EMPTY).find(|slot| slot[0] == fingerprint(id));
            slot.map(|slot| bytemuck::cast_slice(&slot[1..]))
        };
        ids.iter().map(find).collect()
    }
}
