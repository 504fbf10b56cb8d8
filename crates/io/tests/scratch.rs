//! Columns and grids return the items that were stored, whether their chunks are in memory or on
//! disk.

use hiero_io::scratch::{Column, Grid, Scratch};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

    #[test]
    fn any_range_is_read_back(lists in vec(vec(any::<u32>(), 0..9), 1..9), limit in 0..300usize) {
        let directory = tempfile::tempdir().unwrap();
        let scratch = Scratch::new(limit, directory.path()).unwrap();
        let chunks: Vec<_> = lists.iter().map(|list| scratch.keep(list.clone()).unwrap()).collect();
        let (column, all) = (Column::from(chunks), lists.concat());
        for end in 0..=all.len() {
            for start in 0..=end {
                prop_assert_eq!(&column.read(start..end).unwrap()[..], &all[start..end]);
            }
        }
        let grid = Grid::new(&scratch, 2, |_| Ok(lists.clone())).unwrap();
        for (index, list) in lists.iter().enumerate() {
            prop_assert_eq!(grid.column(index).unwrap(), [&list[..]; 2]);
        }
        prop_assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn only_chunks_beyond_the_limit_are_spilled() {
    let directory = tempfile::tempdir().unwrap();
    let scratch = Scratch::new(300, directory.path()).unwrap().with_resident(100, "text").unwrap();
    directory.close().unwrap();
    let held = scratch.keep(vec![0u8; 100]).unwrap();
    let failure = scratch.keep(vec![0u8]).err().unwrap().to_string();
    assert!(failure.contains("cannot keep temporary files here"), "{failure}");
    drop(held);
    assert!(scratch.keep(vec![0u8; 100]).is_ok());
    assert!(
        scratch.with_resident(51, "more").unwrap_err().to_string().contains("too small for more")
    );
}
