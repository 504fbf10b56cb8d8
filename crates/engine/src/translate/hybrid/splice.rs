//! Makes new candidates by splicing two translations. Within one sentence, each system is often
//! right where the other is wrong.
//!
//! A word diff cuts the pair into *hunks*, in which they are equal or differ. A *splice* takes each
//! differing hunk from one translation or the other. `a cat sat` and `the cat sits` have the
//! splices `the cat sat` and `a cat sits`.

use hiero_io::words;
use itertools::{Itertools, chain};
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// The splices that take from `other` one differing hunk, then those that take all but one, and
/// then those that take two. A splice may be equal to another, or to `own` or `other`.
pub(super) fn splices<'a>(own: &'a str, other: &'a str) -> impl Iterator<Item = String> + 'a {
    let [own, other] = [own, other].map(|text| words(text).collect_vec());
    let hunks = capture_diff_slices(Algorithm::Myers, &own, &other);
    let differing = hunks.iter().positions(|hunk| hunk.tag() != DiffTag::Equal).collect_vec();
    // Each choice is two hunks (the same one twice, for a single hunk), and whether it is those or
    // all the rest that come from `other`.
    let choices = chain!(
        differing.clone().into_iter().map(|one| ([one; 2], true)),
        differing.clone().into_iter().map(|one| ([one; 2], false)),
        differing.into_iter().tuple_combinations().map(|(one, two)| ([one, two], true)),
    );
    choices.map(move |(chosen, takes_chosen)| {
        let slices = hunks.iter().enumerate().flat_map(|(index, hunk)| {
            if chosen.contains(&index) == takes_chosen {
                &other[hunk.new_range()]
            } else {
                &own[hunk.old_range()]
            }
        });
        slices.format(" ").to_string()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_replaced_left_out_and_put_in() {
        let spliced = splices("a big cat sat down", "the cat down here").unique().collect_vec();
        let one = ["the cat sat down", "a big cat down", "a big cat sat down here"];
        let all_but_one = ["a big cat down here", "the cat sat down here", "the cat down"];
        assert_eq!(spliced, [one, all_but_one].concat());
    }

    #[test]
    fn any_two_of_four_differences_are_taken_together() {
        let spliced = splices("a x b y c z d", "A x B y C z D").collect_vec();
        assert_eq!(spliced.iter().unique().count(), 14);
        assert!(spliced.contains(&"A x b y C z d".to_owned()));
    }

    #[test]
    fn what_is_equal_or_shares_nothing_gives_nothing_new() {
        assert_eq!(splices("a b", "a b").count() + splices("", "").count(), 0);
        assert_eq!(splices("a b", "c").collect_vec(), ["c", "a b"]);
    }
}
