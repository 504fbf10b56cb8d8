//! ARPA text with words spelled as another toolkit's grammar spells them.
//!
//! Two words can get one spelling: Joshua writes `[` as `-lsb-`, which may be a word too. An
//! n-gram may be listed only once, so the likelier word keeps the spelling, and the n-grams of
//! the other are left out. The header counts what is left, which takes a pass of its own.

use std::borrow::Cow;
use std::io::{self, Write};

use hiero_corpus::unescape;
use rustc_hash::FxHashMap;

use crate::LanguageModel;
use crate::words::MARKERS;

impl LanguageModel {
    /// Writes the model as ARPA text, with each word as `spell` gives it. The markers stay.
    pub fn write_arpa_spelled(
        &self,
        spell: impl Fn(&str) -> Cow<'_, str>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (mut spellings, mut counts) = (Spellings::default(), vec![0; self.order()]);
        for_each_line(self, |line| {
            match Entry::of(line) {
                Some(Entry { probability, words, .. }) if !words.contains(' ') => {
                    let is_marker = MARKERS.contains(&words);
                    let spelling = if is_marker { words.into() } else { spell(unescape(words)) };
                    let probability = probability.parse().map_err(io::Error::other)?;
                    spellings.offer(words, &spelling, probability);
                }
                Some(entry) => {
                    if let Some(words) = spellings.of(entry.words) {
                        counts[words.len() - 1] += 1;
                    }
                }
                None => {}
            }
            Ok(())
        })?;
        counts[0] = spellings.by_word.len();
        let mut counts = counts.into_iter().zip(1..);
        for_each_line(self, |line| {
            if let Some(Entry { probability, words, backoff }) = Entry::of(line) {
                let Some(words) = spellings.of(words) else { return Ok(()) };
                writeln!(out, "{probability}\t{}{backoff}", words.join(" "))
            } else if let Some((count, order)) =
                line.strip_prefix("ngram").and_then(|_| counts.next())
            {
                writeln!(out, "ngram {order}={count}")
            } else {
                writeln!(out, "{line}")
            }
        })
    }
}

/// The line of an n-gram, as our own writer lays it out.
struct Entry<'a> {
    probability: &'a str,
    words: &'a str,
    /// With its tab, or empty.
    backoff: &'a str,
}

impl<'a> Entry<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let (probability, rest) = line.split_once('\t')?;
        let (words, backoff) = rest.split_at(rest.find('\t').unwrap_or(rest.len()));
        Some(Self { probability, words, backoff })
    }
}

#[derive(Default)]
struct Spellings {
    /// The new spelling of each word that is kept.
    by_word: FxHashMap<String, String>,
    /// For each new spelling, the word that has it and that word's log probability.
    owners: FxHashMap<String, (String, f32)>,
}

impl Spellings {
    /// Gives `word` the `spelling`, unless a word at least as likely has it.
    fn offer(&mut self, word: &str, spelling: &str, probability: f32) {
        match self.owners.get(spelling) {
            Some((_, best)) if *best >= probability => return,
            Some((rival, _)) => drop(self.by_word.remove(rival)),
            None => {}
        }
        self.by_word.insert(word.to_owned(), spelling.to_owned());
        self.owners.insert(spelling.to_owned(), (word.to_owned(), probability));
    }

    /// The new spellings of the `words` of an n-gram, if all are kept.
    fn of(&self, words: &str) -> Option<Vec<&str>> {
        words.split(' ').map(|word| self.by_word.get(word).map(String::as_str)).collect()
    }
}

/// Visits the lines of the ARPA text of `lm` as they are written, so that it is never in memory.
fn for_each_line(lm: &LanguageModel, visit: impl FnMut(&str) -> io::Result<()>) -> io::Result<()> {
    lm.write_arpa(&mut Lines { pending: Vec::new(), visit })
}

struct Lines<F> {
    pending: Vec<u8>,
    visit: F,
}

impl<F: FnMut(&str) -> io::Result<()>> Write for Lines<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend(bytes);
        if bytes.ends_with(b"\n") {
            let text = str::from_utf8(&self.pending).map_err(io::Error::other)?;
            text.split_terminator('\n').try_for_each(&mut self.visit)?;
            self.pending.clear();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
