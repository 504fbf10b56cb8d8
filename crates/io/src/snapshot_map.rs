//! A hash map whose clone is cheap, and shares its contents with the original until one of the two
//! changes them. A reader keeps a clone as a snapshot while a writer goes on.
//!
//! The entries are hash-partitioned into small maps. A change copies only the partition that it falls
//! in, and the list of partitions. Their number grows with the map, so that a small map is dense and
//! stays in the CPU's cache.

use std::borrow::Borrow;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// When the partitions have this many entries on average, each is split in two.
const MAX_MEAN_ENTRIES: usize = 192;

/// A map from `K` to `V`.
#[derive(Clone)]
pub struct SnapshotMap<K, V> {
    /// Their number is a power of two.
    partitions: Arc<[Arc<FxHashMap<K, V>>]>,
    entry_count: usize,
}

impl<K, V> Default for SnapshotMap<K, V> {
    fn default() -> Self {
        Self { partitions: Arc::new([Arc::default()]), entry_count: 0 }
    }
}

/// The index of a key's partition, among `count`. A partition's own table uses the lowest and the
/// highest bits of the hash, so this comes from the middle.
#[inline]
fn partition_of(key: &(impl Hash + ?Sized), count: usize) -> usize {
    (FxBuildHasher.hash_one(key) >> 32) as usize & (count - 1)
}

impl<K: Clone + Eq + Hash, V: Clone> SnapshotMap<K, V> {
    /// The value of `key`.
    #[inline]
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.partitions[partition_of(key, self.partitions.len())].get(key)
    }

    /// The entry of `key`, which the caller must fill if it is vacant.
    fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        if self.entry_count >= MAX_MEAN_ENTRIES * self.partitions.len() {
            self.split_partitions();
        }
        let index = partition_of(&key, self.partitions.len());
        let entry = Arc::make_mut(&mut Arc::make_mut(&mut self.partitions)[index]).entry(key);
        self.entry_count += usize::from(matches!(entry, Entry::Vacant(_)));
        entry
    }

    fn split_partitions(&mut self) {
        let count = 2 * self.partitions.len();
        let empty = || FxHashMap::with_capacity_and_hasher(MAX_MEAN_ENTRIES, FxBuildHasher);
        let mut partitions: Vec<_> = std::iter::repeat_with(empty).take(count).collect();
        for (key, value) in self.partitions.iter().flat_map(|partition| partition.iter()) {
            partitions[partition_of(key, count)].insert(key.clone(), value.clone());
        }
        self.partitions = partitions.into_iter().map(Arc::new).collect();
    }

    /// The value of `key`, which `new` makes if there is none.
    pub fn get_or_insert_with(&mut self, key: K, new: impl FnOnce() -> V) -> &mut V {
        self.entry(key).or_insert_with(new)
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
        match self.entry(key) {
            Entry::Occupied(mut entry) => Some(entry.insert(value)),
            Entry::Vacant(entry) => {
                entry.insert(value);
                None
            }
        }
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
