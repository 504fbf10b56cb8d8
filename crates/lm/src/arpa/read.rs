//! Parses ARPA text.
//!
//! The parser is lenient about layout: it accepts any white space, blank lines, and text before and
//! after the model. It is strict about content, so that a damaged file is never taken for a model.
//! The header's counts are checked against the sections, but are not trusted to reserve memory.
//!
//! hiero *escapes* a word of text that looks like syntax, such as `<s>` or `[X]`, by putting a
//! backslash before it. The *markers* are the real `<unk>`, `<s>` and `</s>`.

use std::borrow::Cow;

use hiero_corpus::{Vocabulary, WordId, escape, unescape};
use hiero_io::{Error, LineReader, Result, words};

use super::link::{Duplicate, NgramLinker};
use crate::ngram::{LOG_ZERO, Ngram};
use crate::vocabulary::{MARKERS, vocabulary_of};
use crate::{LmWord, MAX_NGRAMS, MAX_ORDER};

/// The log10 probability of an unknown word in a file that gives none, as in KenLM.
const DEFAULT_UNKNOWN_PROBABILITY: f32 = -100.0;
/// Some tools round a certain event's log probability to a little above 0.
const ROUNDING_TOLERANCE: f32 = 1e-3;

/// The content of an ARPA file.
pub(crate) struct ArpaModel {
    pub vocabulary: Vocabulary,
    /// The n-grams of each order, with the shorter n-grams that a pruned file lacks filled in.
    pub ngrams: Vec<Vec<Ngram>>,
}

pub(crate) fn read(mut reader: LineReader) -> Result<ArpaModel> {
    let counts = read_header(&mut reader)?;
    let Unigrams { spellings, vocabulary, ngrams } = read_unigrams(&mut reader, &counts)?;
    let mut linker = NgramLinker::new(ngrams, counts.len());
    let mut ids = Vec::new();
    for order in 2..=counts.len() {
        read_section(&mut reader, &counts, order, |entry| {
            ids.clear();
            for word in entry.words {
                let id = spellings.id(word);
                ids.push(LmWord(id.ok_or_else(|| format!("{} is not a 1-gram", quote(word)))?.0));
            }
            linker.add(&ids, entry.probability, entry.backoff, entry.line);
            check_size(linker.len())
        })?;
        linker.end_order().map_err(|Duplicate { line, words }| {
            let words: Vec<_> = words.iter().map(|word| spellings.word(WordId(word.0))).collect();
            Error::line(reader.name(), line, duplicate_message(&words.join(" ")))
        })?;
    }
    Ok(ArpaModel { vocabulary, ngrams: linker.finish() })
}

/// Reads up to and including `\1-grams:`, and returns the declared number of n-grams of each order.
fn read_header(reader: &mut LineReader) -> Result<Vec<usize>> {
    loop {
        match reader.next_line()?.map(str::trim_ascii) {
            Some("\\data\\") => break,
            Some(_) => {}
            None => {
                let message = "not a language model: neither hiero's binary form \
                               nor ARPA text, which has a \\data\\ line";
                return Err(Error::file(reader.name(), message));
            }
        }
    }
    let mut counts = Vec::new();
    while let Some(line) = reader.next_line()?.map(str::trim_ascii) {
        if line == "\\1-grams:" && !counts.is_empty() {
            return Ok(counts);
        } else if !line.is_empty() {
            add_count(line, &mut counts).map_err(|message| bad_line(reader, message))?;
        }
    }
    Err(reader.error("the file is truncated: it ends in the header"))
}

fn add_count(line: &str, counts: &mut Vec<usize>) -> Result<(), String> {
    let order = counts.len() + 1;
    let count = (line.strip_prefix("ngram").and_then(|rest| rest.split_once('=')))
        .filter(|(found, _)| found.trim().parse() == Ok(order))
        .and_then(|(_, count)| count.trim().parse().ok())
        .ok_or_else(|| format!("expected \"ngram {order}=COUNT\", found {}", quote(line)))?;
    if order > MAX_ORDER {
        return Err(format!("the order is above the limit of {MAX_ORDER}"));
    }
    check_size(counts.iter().sum::<usize>().saturating_add(count))?;
    counts.push(count);
    Ok(())
}

struct Unigrams {
    /// The words as this file spells them.
    spellings: Vocabulary,
    /// The same words with the same ids, but escaped. Other tools do not escape their words.
    vocabulary: Vocabulary,
    ngrams: Vec<Ngram>,
}

fn read_unigrams(reader: &mut LineReader, counts: &[usize]) -> Result<Unigrams> {
    let (mut listed, mut weights) = (Vocabulary::default(), Vec::new());
    read_section(reader, counts, 1, |entry| {
        if listed.intern(entry.words[0]).index() < weights.len() {
            return Err(duplicate_message(entry.words[0]));
        }
        weights.push((entry.probability, entry.backoff));
        Ok(())
    })?;
    let [unknown, begin, end] = MARKERS;
    if listed.id(end).is_none() {
        return Err(Error::file(reader.name(), "</s> is not a 1-gram, so no sentence could end"));
    }
    // `<UNK>` is the unknown word only if the file has no `<unk>`. Otherwise it is an ordinary
    // word.
    let unknown =
        ["<unk>", "<UNK>"].into_iter().find(|word| listed.id(word).is_some()).unwrap_or(unknown);
    let spellings = vocabulary_of([unknown, begin, end].into_iter().chain(listed.iter()));

    let (mut vocabulary, mut ngrams) = (Vocabulary::default(), Vec::new());
    for (index, spelling) in spellings.iter().enumerate() {
        let escaped = MARKERS
            .get(index)
            .map_or_else(|| escape(unescape(spelling)), |&marker| Cow::from(marker));
        if vocabulary.intern(&escaped).index() != index {
            let message =
                format!("{} is a 1-gram both with and without a backslash", quote(&escaped));
            return Err(Error::file(reader.name(), message));
        }
        let (probability, backoff) = match listed.id(spelling) {
            Some(id) => weights[id.index()],
            None if spelling == begin => (LOG_ZERO, 0.0),
            None => (DEFAULT_UNKNOWN_PROBABILITY, 0.0),
        };
        ngrams.push(Ngram { probability, backoff, ..Ngram::unigram(index as u32) });
    }
    Ok(Unigrams { spellings, vocabulary, ngrams })
}

/// One line of a section.
struct Entry<'a> {
    line: usize,
    probability: f32,
    words: &'a [&'a str],
    backoff: f32,
}

/// Calls `add` with each n-gram of `order`, and then reads the heading of the next section.
fn read_section(
    reader: &mut LineReader,
    counts: &[usize],
    order: usize,
    mut add: impl FnMut(Entry) -> Result<(), String>,
) -> Result<()> {
    let (declared, mut found) = (counts[order - 1], 0);
    let heading =
        if order == counts.len() { "\\end\\".into() } else { format!("\\{}-grams:", order + 1) };
    for line_number in reader.line_number() + 1.. {
        let Some(line) = reader.next_line()?.map(str::trim_ascii) else { break };
        let outcome = match (line.bytes().next(), found == declared) {
            (None, _) => continue,
            (Some(b'\\'), true) if line == heading => return Ok(()),
            (Some(b'\\'), true) => Err(format!("expected {heading}, found {}", quote(line))),
            (Some(b'\\'), false) => {
                Err(format!("the header declares {declared} {order}-grams, but there are {found}"))
            }
            (_, true) => {
                Err(format!("the header declares {declared} {order}-grams, but there are more"))
            }
            (_, false) => parse_entry(line, line_number, order, &mut add),
        };
        if let Err(message) = outcome {
            let is_end_line = line == "\\end\\";
            return Err(if is_end_line {
                reader.error(message)
            } else {
                bad_line(reader, message)
            });
        }
        found += 1;
    }
    Err(reader.error(format!(
        "the file is truncated: it ends without {heading}, after {found} of {declared} {order}-grams"
    )))
}

/// Returns an error at the line that was read last. If that is the file's last line, it was
/// probably cut short, so the error says that the file is truncated.
fn bad_line(reader: &mut LineReader, message: String) -> Error {
    let error = reader.error(message);
    match reader.next_line() {
        Ok(None) => reader.error("the file is truncated: it ends without \\end\\"),
        _ => error,
    }
}

fn parse_entry(
    line: &str,
    line_number: usize,
    order: usize,
    add: impl FnOnce(Entry) -> Result<(), String>,
) -> Result<(), String> {
    // There is room for a probability, the words, a backoff, and one field more, which shows that a
    // line is too long.
    let mut fields = [""; MAX_ORDER + 3];
    let length = fields.iter_mut().zip(words(line)).map(|(field, text)| *field = text).count();
    if !(order + 1..=order + 2).contains(&length) {
        return Err(format!(
            "expected a log probability, a {order}-gram and perhaps a backoff, found {}",
            quote(line)
        ));
    }
    let probability = parse_weight(fields[0])?;
    if probability > ROUNDING_TOLERANCE {
        return Err(format!("the log probability {probability} is above 0"));
    }
    let backoff = if length == order + 2 { parse_weight(fields[order + 1])? } else { 0.0 };
    add(Entry {
        line: line_number,
        probability: probability.min(0.0),
        words: &fields[1..=order],
        backoff,
    })
}

/// Parses a log10 weight. Minus infinity becomes [`LOG_ZERO`], so that a search sees only finite
/// scores.
fn parse_weight(text: &str) -> Result<f32, String> {
    match text.parse() {
        Ok(f32::NEG_INFINITY) => Ok(LOG_ZERO),
        Ok(weight) if f32::is_finite(weight) => Ok(weight),
        _ => Err(format!("{} is not a finite number", quote(text))),
    }
}

fn check_size(ngrams: usize) -> Result<(), String> {
    if ngrams > MAX_NGRAMS {
        return Err(format!("more than the limit of {MAX_NGRAMS} n-grams for one model"));
    }
    Ok(())
}

fn duplicate_message(ngram: &str) -> String {
    let hint =
        if ngram.is_ascii() { "" } else { " (spellings that are equal in NFC are one word)" };
    format!("{} is listed twice{hint}", quote(ngram))
}

/// Quotes at most the first 60 characters of `text`, for an error message.
fn quote(text: &str) -> String {
    format!("\"{text:.60}\"")
}
