//! New translations out of the parts of two. Each system is often right where the other is wrong,
//! within one sentence.

use hiero_io::words;
use itertools::{Itertools, chain};
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `own` with `other`'s words at some of the places where they differ: at each one, then at all but
/// each one, then at each two. Some may be equal, to each other or to a parent.
pub(super) fn splices<'a>(own: &'a str, other: &'a str) -> impl Iterator<Item = String> + 'a {
    let [own, other] = [own, other].map(|text| words(text).collect_vec());
    let stretches = capture_diff_slices(Algorithm::Myers, &own, &other);
    let places = stretches.iter().positions(|part| part.tag() != DiffTag::Equal).collect_vec();
    let choices = chain!(
        places.clone().into_iter().map(|one| ([one; 2], true)),
        places.clone().into_iter().map(|one| ([one; 2], false)),
        places.into_iter().tuple_combinations().map(|(one, two)| ([one, two], true)),
    );
    choices.map(move |(chosen, is_taken)| {
        let parts = stretches.iter().enumerate().flat_map(|(place, part)| {
            if chosen.contains(&place) == is_taken {
                &other[part.new_range()]
            } else {
                &own[part.old_range()]
            }
        });
        parts.format(" ").to_string()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_replaced_left_out_and_put_in() {
        let found = splices("a big cat sat down", "the cat down here").unique().collect_vec();
        let one = ["the cat sat down", "a big cat down", "a big cat sat down here"];
        let all_but_one = ["a big cat down here", "the cat sat down here", "the cat down"];
        assert_eq!(found, [one, all_but_one].concat());
    }

    #[test]
    fn any_two_of_four_differences_are_taken_together() {
        let found = splices("a x b y c z d", "A x B y C z D").collect_vec();
        assert_eq!(found.iter().unique().count(), 14);
        assert!(found.contains(&"A x b y C z d".to_owned()));
    }

    #[test]
    fn what_is_equal_or_shares_nothing_gives_nothing_new() {
        assert_eq!(splices("a b", "a b").count() + splices("", "").count(), 0);
        assert_eq!(splices("a b", "c").collect_vec(), ["c", "a b"]);
    }
}
