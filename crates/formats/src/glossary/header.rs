//! Decides whether a row of a glossary table is a header, and which columns it selects.
//!
//! The two cells of an entry mean the same, and the names of two columns do not. So `en,fr` and
//! `term,translation` are headers, while `German,Deutsch` and `term,terme` are entries.

use itertools::Itertools;

use super::cells::Record;
use crate::language::{FileLanguage, Language, Sides, WantedLanguages, choose_sides, known_word};

/// Words for "term". Alone they name the source, and elsewhere, as in `French term`, nothing.
const TERM_WORDS: &[&str] = &["term", "terms", "terme", "término", "termine", "begriff", "word"];
const FILLERS: &[&str] = &["text", "language", "lang", "phrase"];
/// Codes of languages that are also English words, and codes that are translations of those. A row
/// such as `it,es` or `my,mi` is more likely an entry than a header.
const ENGLISH_WORDS: &[&str] =
    &["am", "an", "as", "be", "he", "hi", "is", "it", "my", "no", "or", "so", "to"];
const OTHER_WORDS: &[&str] = &["el", "es", "est", "la", "lo", "mi", "ne", "por", "sa", "se", "si"];
/// A longer cell is not the name of a column.
const MAX_HEADING_BYTES: usize = 80;

/// Where the terms of a table are.
pub(super) struct Columns {
    /// Indices of columns. A side has several if, say, `fr` matches both `fr-FR` and `fr-CA`.
    pub sides: Sides,
    /// Whether the header names more than two languages.
    pub is_multilingual: bool,
}

impl Columns {
    pub fn bilingual(source: usize, target: usize) -> Self {
        Self { sides: Sides { source: vec![source], target: vec![target] }, is_multilingual: false }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Source,
    Target,
}

/// What a cell says of its column. `Source (en)` has both parts, and most cells have neither.
#[derive(Default, PartialEq)]
struct Heading {
    role: Option<Role>,
    language: Option<Language>,
}

impl Heading {
    fn parse(cell: &str, wanted: WantedLanguages) -> Option<Self> {
        if cell.len() > MAX_HEADING_BYTES {
            return None;
        }
        let cell = cell.to_lowercase();
        let is_wanted = |word: &str| {
            let mut tags = wanted.from.into_iter().chain(wanted.to);
            tags.any(|tag| Language::new(tag).primary() == Language::new(word).primary())
        };
        let (mut role, mut subtags, mut says_term) = (None, Vec::new(), false);
        for word in cell.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            // As in `en-US`, `zh_Hans` and `es-419`, or as in `Portuguese (Brazil)`.
            let is_subtag = (matches!(word.len(), 2..=4) && !cell.trim().contains(' '))
                || cell.split_once('(').is_some_and(|(_, bracketed)| bracketed.contains(word));
            match known_word(word) {
                _ if TERM_WORDS.contains(&word) => says_term = true,
                _ if FILLERS.contains(&word) => {}
                Some("source") => role = Some(Role::Source),
                Some("target") => role = Some(Role::Target),
                // `English (en)` says the same twice, and `fr-FR` does not.
                known
                    if cell.contains(&format!("({word}"))
                        && known.is_some()
                        && known == subtags.first().copied().and_then(known_word) => {}
                _ if !subtags.is_empty() && is_subtag => subtags.push(word),
                known if subtags.is_empty() && (known.is_some() || is_wanted(word)) => {
                    subtags.push(word);
                }
                _ => return None,
            }
        }
        let language = (!subtags.is_empty()).then(|| Language::new(&subtags.join("-")));
        let is_bare_term = says_term && language.is_none();
        Some(Self { role: role.or(is_bare_term.then_some(Role::Source)), language })
    }
}

/// Whether `cell`, the first of a list of terms, is the list's header.
pub(super) fn is_list_header(cell: &str) -> bool {
    ["term", "terms"].iter().any(|name| cell.trim().eq_ignore_ascii_case(name))
}

/// The columns that `record` selects, or `None` if it is not a header. `next` is the record below.
pub(super) fn parse(
    record: &Record,
    next: Option<&Record>,
    wanted: WantedLanguages,
) -> Result<Option<Columns>, String> {
    let heading = |cell: &String| Heading::parse(cell, wanted).unwrap_or_default();
    let headings = record.cells.iter().map(heading).collect_vec();
    let [first, second, ..] = &headings[..] else { return Ok(None) };
    if first == second && *first != Heading::default() {
        return Ok(None);
    }
    let with_role = |role| headings.iter().position(|heading| heading.role == Some(role));
    let roles = with_role(Role::Source).zip(with_role(Role::Target));
    let (columns, languages) = named_languages(record, &headings, wanted);
    let are_named = |source: usize, target: usize| {
        headings[source].language.is_some() || headings[target].language.is_some()
    };
    let is_wanted = wanted.from.or(wanted.to).is_some();
    match roles {
        Some((source, target))
            if languages.len() < 2 || !is_wanted || !are_named(source, target) =>
        {
            return Ok(Some(Columns::bilingual(source, target)));
        }
        _ if languages.iter().map(|found| &found.language).all_equal() => return Ok(None),
        _ => {}
    }
    // In `cat,chat,en,fr` the codes are remarks on the entry, and the next row has them too.
    let has_code = |next: &Record| {
        next.cells.get(columns[1]).is_some_and(|cell| heading(cell) == headings[columns[1]])
    };
    if columns[1] > 1 && next.map_or(columns[0] > 1, has_code) {
        return Ok(None);
    }
    let sides = match is_wanted {
        true => choose_sides(&languages, wanted, None),
        false => Ok(Sides { source: vec![0], target: vec![1] }),
    };
    if languages.len() == 2 && are_words(&languages) && !(is_wanted && sides.is_ok()) {
        return Ok(None);
    }
    let sides = sides.map_err(|message| {
        format!("{message} (if this row is an entry, put the header \"source, target\" above it)")
    })?;
    let to_columns = |side: Vec<usize>| side.into_iter().map(|index| columns[index]).collect();
    Ok(Some(Columns {
        sides: Sides { source: to_columns(sides.source), target: to_columns(sides.target) },
        is_multilingual: languages.len() > 2,
    }))
}

/// The columns of `record` that hold a language, and their languages.
fn named_languages<'a>(
    record: &'a Record,
    headings: &[Heading],
    wanted: WantedLanguages,
) -> (Vec<usize>, Vec<FileLanguage<'a>>) {
    let mut languages = headings.iter().map(|heading| heading.language.clone()).collect_vec();
    let count = languages.iter().flatten().count();
    let is_named = |tag: &str| {
        let wanted = Language::new(tag);
        let mut named = headings.iter().filter_map(|heading| heading.language.as_ref());
        named.any(|language| language.primary() == wanted.primary())
    };
    let mut tags = wanted.from.into_iter().chain(wanted.to);
    let wants_indonesian = tags.any(|tag| Language::new(tag).primary() == "id");
    let is_only = |column: usize, role| {
        headings[column] == Heading { role: Some(role), language: None }
            && headings[1 - column].language.is_some()
    };
    if count > 2 && record.cells[0].trim().eq_ignore_ascii_case("id") && !wants_indonesian {
        languages[0] = None;
    } else if is_only(0, Role::Source) && (count == 1 || !wanted.from.is_some_and(is_named)) {
        // In `Term,French,German`, the first column is in whatever language is translated from.
        languages[0] = Some(Language::new(wanted.from.unwrap_or("source")));
    } else if is_only(1, Role::Target) && count == 1 {
        languages[1] = Some(Language::new(wanted.to.unwrap_or("target")));
    }
    let named = |(column, language): (usize, Option<Language>)| {
        Some((column, FileLanguage { label: record.cells[column].trim(), language: language? }))
    };
    languages.into_iter().enumerate().filter_map(named).unzip()
}

/// Whether the cells that name these `languages` are more likely ordinary words.
fn are_words(languages: &[FileLanguage]) -> bool {
    let is_in = |words: &[&str], found: &FileLanguage| {
        // `no-go` is a word, and `no-NO` is not.
        let first_part =
            found.label.split_once('-').filter(|(_, rest)| *rest == rest.to_lowercase());
        words.contains(&&*first_part.map_or(found.label, |(first, _)| first).to_lowercase())
    };
    let are_short_words = languages.iter().any(|found| is_in(ENGLISH_WORDS, found))
        && languages.iter().all(|found| is_in(ENGLISH_WORDS, found) || is_in(OTHER_WORDS, found));
    // Thousands of languages have no two-letter code, and names such as Mango and Bench.
    are_short_words || languages.iter().all(|found| found.language.primary().len() > 2)
}
