//! Round trips: a random grammar is exported for each toolkit and imported again, and must be
//! unchanged.

use std::collections::BTreeMap;

use hiero_grammar::{Grammar, Import, Toolkit, write_text};
use hiero_io::LineReader;
use itertools::Itertools;
use rand::prelude::*;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Ordinary words, and words that need escapes in some format or already look like escapes.
const WORDS: [&str; 18] = [
    "a",
    "b",
    "ü",
    r"\[X,1]",
    r"\|||",
    r"\\<s>",
    "a=b",
    "&amp;",
    "&",
    "&amp;amp;",
    "&apos;s",
    "|",
    "&#124;",
    "a|||b&lt;",
    "]",
    "-rsb-",
    "-pipe|",
    r"\\[x]",
];

/// The fields of a rule that follow its two sides.
#[derive(Debug, PartialEq)]
struct RuleFields {
    values: Vec<f32>,
    links: String,
}

/// Random rules, keyed by their sides in cdec's format. Each word has a rule of its own, so export
/// adds no pass-convert rule.
fn random_rules(random: &mut impl Rng) -> BTreeMap<String, RuleFields> {
    let mut rules = BTreeMap::new();
    for number in 0..60 {
        let mut words = |max_length| {
            let length = random.random_range(1..=max_length);
            (0..length).map(|_| *WORDS.choose(random).unwrap()).collect::<Vec<_>>()
        };
        let (mut source, mut target) = (words(4), words(3));
        let last = target.len() - 1;
        match WORDS.get(number) {
            Some(word) => source = vec![word],
            None if number % 3 == 0 => {}
            None => {
                let mut gaps = ["[X,1]", "[X,2]"][..number % 3].to_vec();
                source.insert(random.random_range(0..source.len()), gaps[0]);
                source.extend(gaps.get(1));
                gaps.shuffle(random);
                target.extend(gaps);
            }
        }
        let links = format!(
            "{}-{last}",
            source.iter().position(|symbol| !symbol.starts_with('[')).unwrap()
        );
        // The values stay below 88. Export for Moses would scale larger ones.
        let mut value =
            || random.random_range(-8f32..8.0) * 10f32.powi(random.random_range(-6..=1));
        let sides = format!("[X] ||| {} ||| {}", source.join(" "), target.join(" "));
        rules.insert(sides, RuleFields { values: vec![value(), value()], links });
    }
    rules
}

/// Imports `text` in the format `from`, and exports it in the format `to`.
fn convert(text: &str, from: Toolkit, to: Toolkit) -> String {
    let (mut stored, mut written) = (Vec::new(), Vec::new());
    let import = Import::read(&mut LineReader::from_text("rules", text), Some(from)).unwrap();
    assert_eq!(import.left_out().count(), 0);
    import.write(&mut stored).unwrap();
    write_text(&Grammar::from_bytes(&stored).unwrap(), to, &mut written).unwrap();
    String::from_utf8(written).unwrap()
}

#[test]
fn sides_links_and_values_come_back_exactly() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for toolkit in [Toolkit::Cdec, Toolkit::Joshua, Toolkit::Moses].repeat(30) {
        let rules = random_rules(&mut random);
        let line = |(sides, RuleFields { values, links }): (_, &RuleFields)| {
            format!("{sides} ||| {} {} ||| {links}\n", values[0], values[1])
        };
        let exported = convert(&rules.iter().map(line).collect::<String>(), Toolkit::Cdec, toolkit);
        let parse_rule = |line: &str| {
            let (links, values, sides) = line.rsplitn(3, " ||| ").collect_tuple().unwrap();
            let value = |text: &str| text.split_once('=').unwrap().1.parse().unwrap();
            let values = values.split(' ').take(2).map(value).collect();
            (sides.to_owned(), RuleFields { values, links: links.to_owned() })
        };
        let round_trip = convert(&exported, toolkit, Toolkit::Cdec);
        assert_eq!(
            round_trip.lines().map(parse_rule).collect::<BTreeMap<_, _>>(),
            rules,
            "{toolkit:?}"
        );
    }
}
