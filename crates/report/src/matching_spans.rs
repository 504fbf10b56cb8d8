//! Finds the spans of a translation that match its references, for the HTML report's list of
//! sentences to highlight.
//!
//! The highlighted words are BLEU's matching unigrams, so a word's matches are clipped to its count
//! in one reference. Two adjacent words share a span only if they are adjacent in a reference too.
//! Against `saw twice the cat`, the line `saw the cat` has the spans `saw` and `the cat`.

use std::borrow::Cow;
use std::ops::Range;

use hiero_metrics::Preprocessing;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// The unigrams and bigrams of one sentence's references.
pub(crate) struct Matcher {
    preprocessing: Preprocessing,
    word_ids: FxHashMap<String, usize>,
    /// For each word id, the word's highest count in any one reference.
    max_counts: Vec<usize>,
    bigrams: FxHashSet<(usize, usize)>,
}

impl Matcher {
    pub fn new<'a>(
        preprocessing: Preprocessing,
        references: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let (mut word_ids, mut bigrams) = (FxHashMap::default(), FxHashSet::default());
        let mut max_counts = Vec::new();
        for reference in references {
            let mut words = Vec::new();
            preprocessing.tokenization.for_each_word(reference, |word| {
                let next = word_ids.len();
                words.push(
                    *word_ids.entry(fold_case(preprocessing, word).into_owned()).or_insert(next),
                );
            });
            bigrams.extend(words.iter().copied().tuple_windows::<(_, _)>());
            max_counts.resize(word_ids.len(), 0);
            for (word, count) in words.into_iter().counts() {
                max_counts[word] = count.max(max_counts[word]);
            }
        }
        Self { preprocessing, word_ids, max_counts, bigrams }
    }

    /// The matching spans of `line` as byte ranges, in order.
    pub fn spans(&self, line: &str) -> Vec<Range<usize>> {
        let (ranges, words) = self.tokenize(line);
        let ends_bigram = |position: usize| {
            let pair =
                position.checked_sub(1).and_then(|before| words[before].zip(*words.get(position)?));
            pair.is_some_and(|pair| self.bigrams.contains(&pair))
        };
        // If the line has a word more often than any reference does, the occurrences that are in
        // the most matching bigrams are highlighted first.
        let unmatched_bigrams =
            |&position: &usize| (!ends_bigram(position) as u8) + (!ends_bigram(position + 1) as u8);
        let (mut remaining, mut matched) = (self.max_counts.clone(), vec![false; words.len()]);
        for position in (0..words.len()).sorted_by_cached_key(unmatched_bigrams) {
            if let Some(word) = words[position].filter(|&word| remaining[word] > 0) {
                remaining[word] -= 1;
                matched[position] = true;
            }
        }
        let mut spans: Vec<Range<usize>> = Vec::new();
        for (position, range) in
            ranges.into_iter().enumerate().filter(|(position, _)| matched[*position])
        {
            match spans.last_mut() {
                Some(last) if ends_bigram(position) && matched[position - 1] => {
                    last.end = range.end
                }
                _ => spans.push(range),
            }
        }
        spans
    }

    /// Returns the byte range of each word of `line`, and each word's id if a reference has the
    /// word.
    fn tokenize(&self, line: &str) -> (Vec<Range<usize>>, Vec<Option<usize>>) {
        let (mut ranges, mut words, mut end) = (Vec::new(), Vec::new(), 0);
        let entities = self.preprocessing.tokenization.unescaped_entities();
        self.preprocessing.tokenization.for_each_word(line, |word| {
            let rest = line[end..].trim_start();
            // `13a` gives `"` where the line has `&quot;`.
            let entity = entities
                .iter()
                .find(|(entity, character)| *character == word && rest.starts_with(entity));
            let written = entity.map_or(word, |(entity, _)| entity);
            // The search fails only for a word that `13a` joined by deleting markup, as in
            // `a<skipped>b`.
            let Some(offset) = rest.find(written) else { return };
            let start = line.len() - rest.len() + offset;
            end = start + written.len();
            ranges.push(start..end);
            words.push(self.word_ids.get(&*fold_case(self.preprocessing, word)).copied());
        });
        (ranges, words)
    }
}

fn fold_case(preprocessing: Preprocessing, word: &str) -> Cow<'_, str> {
    if preprocessing.lowercase { word.to_lowercase().into() } else { word.into() }
}

#[cfg(test)]
mod tests {
    use hiero_metrics::{Bleu, Tokenization};

    use super::*;

    fn matching<'a>(
        preprocessing: Preprocessing,
        line: &'a str,
        references: &[&str],
    ) -> Vec<&'a str> {
        let matcher = Matcher::new(preprocessing, references.iter().copied());
        matcher.spans(line).into_iter().map(|range| &line[range]).collect()
    }

    #[test]
    fn spans_break_where_the_reference_does() {
        let found = matching(
            Preprocessing::default(),
            "the dog saw the cat, twice.",
            &["saw twice the cat."],
        );
        assert_eq!(found, ["saw", "the cat", "twice", "."]);
    }

    #[test]
    fn case_entities_and_scripts_are_handled_as_in_bleu() {
        let caseless = Preprocessing { lowercase: true, ..Preprocessing::default() };
        assert_eq!(
            matching(caseless, "ÜBER &quot;A&quot; b", &["über \"a\""]),
            ["ÜBER &quot;A&quot;"]
        );
        assert_eq!(matching(caseless, "a<skipped>b c", &["ab c"]), ["c"]);
        let chinese = Preprocessing { tokenization: Tokenization::Chinese, lowercase: false };
        assert_eq!(matching(chinese, "我喜欢狗", &["他喜欢猫"]), ["喜欢"]);
    }

    #[test]
    fn as_many_words_match_as_in_bleu() {
        let references = ["a b a c", "b b d"];
        for words in (0..5).map(|_| ["a", "b", "c", "x"]).multi_cartesian_product() {
            let line = words.join(" ");
            let found = matching(Preprocessing::default(), &line, &references).join(" ");
            let expected = Bleu::default().references(references).statistics(&line).matches[0];
            assert_eq!(found.split_whitespace().count() as u64, expected, "{line}");
        }
    }
}
