//! Writes ARPA text in which words are spelled as another toolkit's grammar spells them.
//!
//! Two words can get the same spelling: Joshua writes `[` as `-lsb-`, which may be a word too. An
//! n-gram may be listed only once, so the likelier word keeps the spelling, and the n-grams of the
//! other word are left out. The header must count the n-grams that remain, so the text is generated
//! twice: once to count, and once to write.

use std::borrow::Cow;
use std::io::{self, Write};

use hiero_corpus::unescape;
use rustc_hash::FxHashMap;

use crate::LanguageModel;
use crate::vocabulary::MARKERS;

impl LanguageModel {
    /// Writes the model as ARPA text, with each word spelled as `spell` returns it. `spell` gets
    /// the word as text has it, without the backslash that hiero's ARPA text puts before words such
    /// as `[X]`. The markers `<unk>`, `<s>` and `</s>` keep their spellings.
    pub fn write_arpa_spelled(
        &self,
        spell: impl Fn(&str) -> Cow<'_, str>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (mut spellings, mut counts) = (Spellings::default(), vec![0; self.order()]);
        for_each_line(self, |line| {
            match Entry::parse(line) {
                Some(Entry { probability, words, .. }) if !words.contains(' ') => {
                    let is_marker = MARKERS.contains(&words);
                    let spelling = if is_marker { words.into() } else { spell(unescape(words)) };
                    let probability = probability.parse().map_err(io::Error::other)?;
                    spellings.claim(words, &spelling, probability);
                }
                Some(entry) => {
                    if let Some(words) = spellings.respell(entry.words) {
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
            if let Some(Entry { probability, words, backoff }) = Entry::parse(line) {
                let Some(words) = spellings.respell(words) else { return Ok(()) };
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

/// The fields of an n-gram's line, in the layout of this crate's ARPA writer.
struct Entry<'a> {
    probability: &'a str,
    words: &'a str,
    /// This includes the tab before it, and is empty if the line has no backoff.
    backoff: &'a str,
}

impl<'a> Entry<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (probability, rest) = line.split_once('\t')?;
        let (words, backoff) = rest.split_at(rest.find('\t').unwrap_or(rest.len()));
        Some(Self { probability, words, backoff })
    }
}

#[derive(Default)]
struct Spellings {
    /// The new spelling of each word that is kept.
    by_word: FxHashMap<String, String>,
    /// For each new spelling, the word that has it.
    owners: FxHashMap<String, Owner>,
}

struct Owner {
    word: String,
    /// The word's log10 unigram probability.
    probability: f32,
}

impl Spellings {
    /// Gives `spelling` to `word`, unless a word that is at least as likely already has it.
    fn claim(&mut self, word: &str, spelling: &str, probability: f32) {
        match self.owners.get(spelling) {
            Some(owner) if owner.probability >= probability => return,
            Some(owner) => drop(self.by_word.remove(&owner.word)),
            None => {}
        }
        self.by_word.insert(word.to_owned(), spelling.to_owned());
        self.owners.insert(spelling.to_owned(), Owner { word: word.to_owned(), probability });
    }

    /// Returns the new spellings of an n-gram's `words`, or `None` if any of them is left out.
    fn respell(&self, words: &str) -> Option<Vec<&str>> {
        words.split(' ').map(|word| self.by_word.get(word).map(String::as_str)).collect()
    }
}

/// Calls `visit` with each line of the ARPA text of `lm`, without holding the whole text in memory.
fn for_each_line(lm: &LanguageModel, visit: impl FnMut(&str) -> io::Result<()>) -> io::Result<()> {
    lm.write_arpa(&mut LineSplitter { pending: Vec::new(), visit })
}

/// A writer that passes each complete line to `visit`.
struct LineSplitter<F> {
    pending: Vec<u8>,
    visit: F,
}

impl<F: FnMut(&str) -> io::Result<()>> Write for LineSplitter<F> {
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
