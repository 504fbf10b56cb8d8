//! Random grammars survive each toolkit's text.

use std::collections::BTreeMap;

use hiero_grammar::{Grammar, Import, Toolkit, write_text};
use hiero_io::LineReader;
use rand::prelude::*;
use rand_xoshiro::Xoshiro256PlusPlus;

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

/// Rules in cdec's format, by their sides. Each word has a rule, so none needs a stand-in.
fn random_rules(random: &mut impl Rng) -> BTreeMap<String, (Vec<f32>, String)> {
    let mut rules = BTreeMap::new();
    for number in 0..60 {
        let mut words = |most| {
            let length = random.random_range(1..=most);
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
        let link = format!("{}-{last}", source.iter().position(|it| !it.starts_with('[')).unwrap());
        // Beyond 88, values are scaled for Moses.
        let mut value =
            || random.random_range(-8f32..8.0) * 10f32.powi(random.random_range(-6..=1));
        let sides = format!("[X] ||| {} ||| {}", source.join(" "), target.join(" "));
        rules.insert(sides, (vec![value(), value()], link));
    }
    rules
}

fn through(text: &str, from: Toolkit, to: Toolkit) -> String {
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
        let line = |(sides, (values, link)): (_, &(Vec<f32>, _))| {
            format!("{sides} ||| {} {} ||| {link}\n", values[0], values[1])
        };
        let theirs = through(&rules.iter().map(line).collect::<String>(), Toolkit::Cdec, toolkit);
        let rule = |line: &str| {
            let fields: Vec<_> = line.rsplitn(3, " ||| ").collect();
            let value = |text: &str| text.split_once('=').unwrap().1.parse().unwrap();
            let values = fields[1].split(' ').take(2).map(value).collect();
            (fields[2].to_owned(), (values, fields[0].to_owned()))
        };
        let back = through(&theirs, toolkit, Toolkit::Cdec);
        assert_eq!(back.lines().map(rule).collect::<BTreeMap<_, _>>(), rules, "{toolkit:?}");
    }
}
