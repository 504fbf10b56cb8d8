//! A hash map whose clone is cheap, and shares its contents with the original until one of the two
//! changes them. A reader keeps a clone as a snapshot while a writer goes on.
//!
//! The entries are hash-partitioned into small maps, two levels deep. A change copies only the
//! partition that it falls in, so its cost barely grows with the size of the whole.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

const FAN_OUT: usize = 128;

/// The parts of one level, each of which is made when it is first needed.
type Shared<T> = [Option<Arc<T>>; FAN_OUT];
type Group<K, V> = Shared<FxHashMap<K, V>>;

/// A map from `K` to `V`.
#[derive(Clone)]
pub struct SnapshotMap<K, V>(Arc<Shared<Group<K, V>>>);

impl<K, V> Default for SnapshotMap<K, V> {
    fn default() -> Self {
        Self(Arc::new([const { None }; FAN_OUT]))
    }
}

/// The index of a key's group, and of its partition within that. A partition's own table uses the
/// lowest and the highest bits of the hash, so these come from the middle.
#[inline]
fn partition_of(key: &(impl Hash + ?Sized)) -> (usize, usize) {
    let bits = (FxBuildHasher.hash_one(key) >> 32) as usize;
    (bits % FAN_OUT, bits / FAN_OUT % FAN_OUT)
}

impl<K: Clone + Eq + Hash, V: Clone> SnapshotMap<K, V> {
    /// The value of `key`.
    #[inline]
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        let (group, partition) = partition_of(key);
        self.0[group].as_ref()?[partition].as_ref()?.get(key)
    }

    fn partition_mut(&mut self, key: &K) -> &mut FxHashMap<K, V> {
        let (group, partition) = partition_of(key);
        let group = Arc::make_mut(&mut self.0)[group]
            .get_or_insert_with(|| Arc::new([const { None }; FAN_OUT]));
        Arc::make_mut(Arc::make_mut(group)[partition].get_or_insert_default())
    }

    /// The value of `key`, which `new` makes if there is none.
    pub fn get_or_insert_with(&mut self, key: K, new: impl FnOnce() -> V) -> &mut V {
        self.partition_mut(&key).entry(key).or_insert_with(new)
    }

    /// The value of `key`, which is the default if there was none.
    pub fn get_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.get_or_insert_with(key, V::default)
    }

    /// Sets the value of `key`, and returns the one that it had.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.partition_mut(&key).insert(key, value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clone_keeps_what_it_had() {
        let mut map = SnapshotMap::default();
        (0..50_000).for_each(|key| *map.get_or_default(key) += key);
        let snapshot = map.clone();
        (25_000..75_000).for_each(|key| *map.get_or_default(key) += 1);
        for key in 0..80_000 {
            let before = (key < 50_000).then_some(key);
            let after = (25_000..75_000).contains(&key).then(|| before.unwrap_or(0) + 1);
            assert_eq!(snapshot.get(&key).copied(), before);
            assert_eq!(map.get(&key).copied(), after.or(before));
        }
    }
}
