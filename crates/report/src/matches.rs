//! The stretches of a translation that match its references.
//!
//! The words in them are BLEU's matching unigrams: a word matches no more often than one reference
//! has it. Neighbours share a stretch if they are neighbours in a reference too.

use std::borrow::Cow;
use std::ops::Range;

use hiero_metrics::{Reading, Tokenization};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// What `13a` reads as one character.
const ENTITIES: [(&str, &str); 4] =
    [("\"", "&quot;"), ("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")];

/// The references of one sentence.
pub(crate) struct Matcher {
    reading: Reading,
    numbers: FxHashMap<String, usize>,
    /// For each word's number, the most times that one reference has it.
    limits: Vec<usize>,
    bigrams: FxHashSet<(usize, usize)>,
}

impl Matcher {
    pub fn new<'a>(reading: Reading, references: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut numbers, mut bigrams) = (FxHashMap::default(), FxHashSet::default());
        let mut limits = Vec::new();
        for reference in references {
            let mut words = Vec::new();
            reading.tokenization.for_each_word(reference, |word| {
                let next = numbers.len();
                words.push(*numbers.entry(folded(reading, word).into_owned()).or_insert(next));
            });
            bigrams.extend(words.iter().copied().tuple_windows::<(_, _)>());
            limits.resize(numbers.len(), 0);
            for (word, count) in words.into_iter().counts() {
                limits[word] = count.max(limits[word]);
            }
        }
        Self { reading, numbers, limits, bigrams }
    }

    /// The stretches as ranges of bytes, in order.
    pub fn stretches(&self, line: &str) -> Vec<Range<usize>> {
        let (places, words) = self.read(line);
        let follows = |at: usize| {
            let pair = at.checked_sub(1).and_then(|before| words[before].zip(*words.get(at)?));
            pair.is_some_and(|pair| self.bigrams.contains(&pair))
        };
        // Of a word that occurs too often, the occurrences in the right company match.
        let company = |&at: &usize| (!follows(at) as u8) + (!follows(at + 1) as u8);
        let (mut left, mut matched) = (self.limits.clone(), vec![false; words.len()]);
        for at in (0..words.len()).sorted_by_cached_key(company) {
            if let Some(word) = words[at].filter(|&word| left[word] > 0) {
                left[word] -= 1;
                matched[at] = true;
            }
        }
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for (at, place) in places.into_iter().enumerate().filter(|(at, _)| matched[*at]) {
            match stretches.last_mut() {
                Some(last) if follows(at) && matched[at - 1] => last.end = place.end,
                _ => stretches.push(place),
            }
        }
        stretches
    }

    /// Where each word stands in `line`, and its number if a reference has it.
    fn read(&self, line: &str) -> (Vec<Range<usize>>, Vec<Option<usize>>) {
        let (mut places, mut words, mut end) = (Vec::new(), Vec::new(), 0);
        let unescapes = self.reading.tokenization == Tokenization::V13a;
        self.reading.tokenization.for_each_word(line, |word| {
            let rest = line[end..].trim_start();
            let entity = ENTITIES
                .iter()
                .find(|(read, written)| unescapes && *read == word && rest.starts_with(written));
            let written = entity.map_or(word, |(_, written)| written);
            // Only a word that `13a` has pieced together around markup is not found.
            let Some(offset) = rest.find(written) else { return };
            let start = line.len() - rest.len() + offset;
            end = start + written.len();
            places.push(start..end);
            words.push(self.numbers.get(&*folded(self.reading, word)).copied());
        });
        (places, words)
    }
}

fn folded(reading: Reading, word: &str) -> Cow<'_, str> {
    if reading.lowercase { word.to_lowercase().into() } else { word.into() }
}

#[cfg(test)]
mod tests {
    use hiero_metrics::Bleu;

    use super::*;

    fn matching<'a>(reading: Reading, line: &'a str, references: &[&str]) -> Vec<&'a str> {
        let matcher = Matcher::new(reading, references.iter().copied());
        matcher.stretches(line).into_iter().map(|range| &line[range]).collect()
    }

    #[test]
    fn stretches_break_where_the_reference_does() {
        let found =
            matching(Reading::default(), "the dog saw the cat, twice.", &["saw twice the cat."]);
        assert_eq!(found, ["saw", "the cat", "twice", "."]);
    }

    #[test]
    fn case_entities_and_scripts_are_read_as_bleu_reads_them() {
        let caseless = Reading { lowercase: true, ..Reading::default() };
        assert_eq!(
            matching(caseless, "ÜBER &quot;A&quot; b", &["über \"a\""]),
            ["ÜBER &quot;A&quot;"]
        );
        assert_eq!(matching(caseless, "a<skipped>b c", &["ab c"]), ["c"]);
        let chinese = Reading { tokenization: Tokenization::Chinese, lowercase: false };
        assert_eq!(matching(chinese, "我喜欢狗", &["他喜欢猫"]), ["喜欢"]);
    }

    #[test]
    fn as_many_words_match_as_in_bleu() {
        let references = ["a b a c", "b b d"];
        for words in (0..5).map(|_| ["a", "b", "c", "x"]).multi_cartesian_product() {
            let line = words.join(" ");
            let found = matching(Reading::default(), &line, &references).join(" ");
            let expected = Bleu::default().references(references).statistics(&line).matches[0];
            assert_eq!(found.split_whitespace().count() as u64, expected, "{line}");
        }
    }
}
