//! Tests symmetrization against a slow, obvious version that works on sets.

use std::collections::BTreeSet;

use hiero_align::{Link, Symmetrization};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

type Links = BTreeSet<Link>;

fn grow_diag_final_and(forward: &Links, backward: &Links) -> Links {
    let unaligned = |links: &Links, link: Link| {
        [
            links.iter().all(|other| other.source != link.source),
            links.iter().all(|other| other.target != link.target),
        ]
    };
    let mut links = forward & backward;
    for _ in 0..forward.len() + backward.len() {
        for link in forward | backward {
            let is_neighbour = |other: &Link| {
                other.source.abs_diff(link.source) < 2 && other.target.abs_diff(link.target) < 2
            };
            if unaligned(&links, link).contains(&true) && links.iter().any(is_neighbour) {
                links.insert(link);
            }
        }
    }
    for &link in forward.iter().chain(backward) {
        if unaligned(&links, link) == [true, true] {
            links.insert(link);
        }
    }
    links
}

#[test]
fn every_method_matches_its_definition() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..2000 {
        let (sources, targets) = (rng.random_range(1..10), rng.random_range(1..10));
        let [forward, backward]: [Links; 2] = [(); 2].map(|()| {
            let count = rng.random_range(0..12);
            let link = |_| Link {
                source: rng.random_range(0..sources),
                target: rng.random_range(0..targets),
            };
            (0..count).map(link).collect()
        });
        let lists = [&forward, &backward].map(|links| Vec::from_iter(links.iter().copied()));
        for (method, expected) in [
            (Symmetrization::Intersection, &forward & &backward),
            (Symmetrization::Union, &forward | &backward),
            (Symmetrization::GrowDiagFinalAnd, grow_diag_final_and(&forward, &backward)),
        ] {
            assert_eq!(method.combine(&lists[0], &lists[1]), Vec::from_iter(expected), "{lists:?}");
        }
    }
}
