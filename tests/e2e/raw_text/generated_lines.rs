//! The property test: whatever a line holds, every kind of model gives each tag and placeholder
//! exactly once, nested as it was, and each number with its value.
//!
//! The generator records what it has put in, so the check uses none of hiero's own scanning.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use regex::Regex;

use super::{KINDS, all_kinds, translate};

const WORDS: &str = "Paul Anna wir hat kauft muss das Buch Auto den Brief nicht heute gestern \
    lesen weil er müde ist Quasselstrippe BUCH Москва 🐕 , . ! ( ) „ “ - %";
/// In these, `#` becomes letters that are unique in the line.
const PLACEHOLDERS: [&str; 12] = [
    "{user#}",
    "{{ item.# }}",
    "%(key#)s",
    "${HOME#}",
    "``code #``",
    ":func:`f#`",
    "/usr/bin/#",
    "--flag-#",
    "snake_case_#",
    "https://example.org/#?a=b",
    "<x id=\"#\"/>",
    "<img src='#.png'>",
];
const POSITIONAL: [&str; 4] = ["%s", "%d", "%.2f", "{}"];
const PAIRS: [[&str; 2]; 4] = [
    ["<g id=\"#\">", "</g>"],
    ["<a href=\"#.html\">", "</a>"],
    ["<bx id=\"#\"/>", "<ex id=\"#\"/>"],
    ["<tag#>", "</tag#>"],
];

#[derive(Default)]
struct Generated {
    text: String,
    placeholders: Vec<String>,
    positional: Vec<&'static str>,
    numbers: Vec<u32>,
    /// The opening tag of each pair, after that of the pair around it.
    pairs: Vec<(String, String)>,
    names: u8,
}

impl Generated {
    fn unique_name(&mut self) -> String {
        self.names += 1;
        [b'q', b'a' + self.names / 26, b'a' + self.names % 26].map(char::from).iter().collect()
    }

    fn add_run(&mut self, random: &mut Random, parent: &str, depth: usize) {
        for index in 0..random.random_range(1..=8 >> depth) {
            self.text.push_str(if index > 0 { " " } else { "" });
            let name = self.unique_name();
            let item = match random.random_range(0..12) {
                0 | 1 if depth < 3 => {
                    let [open, close] =
                        PAIRS.choose(random).unwrap().map(|it| it.replace('#', &name));
                    self.text.push_str(&open);
                    self.add_run(random, &open, depth + 1);
                    self.pairs.push((parent.to_owned(), open));
                    close
                }
                2 => {
                    self.placeholders
                        .push(PLACEHOLDERS.choose(random).unwrap().replace('#', &name));
                    self.placeholders[self.placeholders.len() - 1].clone()
                }
                3 => {
                    self.positional.push(POSITIONAL.choose(random).unwrap());
                    self.positional[self.positional.len() - 1].to_owned()
                }
                // Three digits after another number would be a group of its thousands.
                4 => {
                    let range = [1..100, 1000..10_000_000].choose(random).unwrap().clone();
                    self.numbers.push(random.random_range(range));
                    self.numbers[self.numbers.len() - 1].to_string()
                }
                _ => (*WORDS.split(' ').collect::<Vec<_>>().choose(random).unwrap()).to_owned(),
            };
            self.text.push_str(&item);
        }
    }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

/// The pairs of tags of `text`, as [`Generated`] has them. It is `None` if they are not well
/// nested.
fn pairs(text: &str, tags: &Regex) -> Option<Vec<(String, String)>> {
    let (mut open, mut pairs) = (Vec::<&str>::new(), Vec::new());
    for tag in tags.find_iter(text).map(|tag| tag.as_str()) {
        if !tag.starts_with("</") && !tag.starts_with("<ex") {
            open.push(tag);
            continue;
        }
        let opening = open.pop()?;
        let name = opening[1..].split([' ', '>']).next()?;
        if tag != format!("</{name}>") && tag != opening.replace("<bx", "<ex") {
            return None;
        }
        pairs.push((open.last().copied().unwrap_or_default().to_owned(), opening.to_owned()));
    }
    open.is_empty().then(|| sorted(pairs))
}

#[test]
fn every_tag_placeholder_and_number_comes_out_once_from_every_kind_of_model() {
    let generate = |seed| {
        let mut line = Generated::default();
        line.add_run(&mut Random::seed_from_u64(seed), "", 0);
        line
    };
    let (sandbox, lines) = (all_kinds(), Vec::from_iter((0..300).map(generate)));
    let texts: Vec<_> = lines.iter().map(|line| &line.text).collect();
    let [tags, positional, digits] =
        [r"</?(g|a|bx|ex|tag\w+)\b[^>]*>", r"%s|%d|%\.2f|\{\}", r"\d+([.,]\d+)?"]
            .map(|pattern| Regex::new(pattern).unwrap());
    for model in KINDS.into_iter().chain(["model --fast --unknown drop"]) {
        let translations = translate(&sandbox, model, &texts);
        assert_eq!(translations.len(), lines.len());
        for (line, translation) in lines.iter().zip(translations) {
            let case = format!("{model}: {} → {translation}", line.text);
            assert_eq!(pairs(&translation, &tags), Some(sorted(line.pairs.clone())), "{case}");
            for placeholder in &line.placeholders {
                assert_eq!(translation.matches(placeholder).count(), 1, "{case}");
            }
            let found = Vec::from_iter(positional.find_iter(&translation).map(|it| it.as_str()));
            assert_eq!(found, line.positional, "{case}");
            let prose = positional.replace_all(&translation, " ");
            let numbers = digits.find_iter(&prose).map(|number| number.as_str().to_owned());
            assert_eq!(sorted(numbers), sorted(line.numbers.iter().map(u32::to_string)), "{case}");
            assert!(!translation.contains(['⟪', '￭', '▁']), "{case}");
        }
    }
}
