//! Compares the names and codes of languages, and chooses the two to read from a file.
//!
//! A language *covers* itself and its variants: `en` covers `en-US`, but `en-GB` does not.

use hiero_corpus::COLUMN_NAMES;
use hiero_io::Error;
use itertools::Itertools;

use crate::message::excerpt;

/// The most languages that a message lists.
const MAX_LISTED: usize = 40;

const NO_LANGUAGE: &str = "it has no language";
/// ISO 639-2's bibliographic codes, which memoQ uses, each with its language's two-letter code.
const BIBLIOGRAPHIC_CODES: &str = "alb:sq arm:hy baq:eu bur:my chi:zh cze:cs dut:nl fre:fr geo:ka \
    ger:de gre:el ice:is mac:mk mao:mi may:ms per:fa rum:ro slo:sk tib:bo wel:cy";

/// The languages to read from a file that names its own, as codes such as `en` or `pt-BR`.
#[derive(Clone, Copy, Debug, Default)]
pub struct WantedLanguages<'a> {
    /// The source language, if known.
    pub from: Option<&'a str>,
    /// The target language, if known.
    pub to: Option<&'a str>,
}

/// How well a language serves for one that is wanted, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LanguageMatch {
    /// It is the same.
    Exact,
    /// It is a variant of it, as `en-US` is of `en`.
    Narrower,
    /// It covers it, as `en` does `en-US`.
    Wider,
    /// It is another variant of the same language in the same script, as `en-GB` is for `en-US`.
    Sibling,
}

/// A language tag in a form in which `en_us`, `eng-US` and `English-US` are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Language {
    /// In lower case. The first is the language's two-letter code, if it has one.
    subtags: Vec<String>,
}

impl Language {
    /// Any text is accepted, so that a private code such as `x-house` still matches itself.
    pub fn new(tag: &str) -> Self {
        let mut subtags: Vec<_> =
            tag.trim().split(['-', '_', '@']).map(str::to_lowercase).collect();
        let bibliographic = |pair: &'static str| pair.strip_prefix(&*subtags[0])?.strip_prefix(':');
        let code = known_word(&subtags[0])
            .or_else(|| BIBLIOGRAPHIC_CODES.split(' ').find_map(bibliographic))
            .or_else(|| isolang::Language::from_639_3(&subtags[0])?.to_639_1());
        if let Some(code) = code {
            subtags[0] = code.to_owned();
        }
        let mut language = Self { subtags };
        if let Some(script) = language.implied_script() {
            language.subtags.insert(1, script.to_owned());
        }
        language
    }

    /// Chinese is mostly named by its region where its script is meant.
    fn implied_script(&self) -> Option<&'static str> {
        match (self.primary(), self.subtags.get(1)?.as_str()) {
            ("zh", "cn" | "sg") => Some("hans"),
            ("zh", "hk" | "mo" | "tw") => Some("hant"),
            _ => None,
        }
    }

    /// Its script in lower case, such as `latn`, if the tag names or implies one.
    pub fn script(&self) -> Option<&str> {
        let is_script =
            |tag: &&str| tag.len() == 4 && tag.bytes().all(|it| it.is_ascii_alphabetic());
        self.subtags.get(1).map(String::as_str).filter(is_script)
    }

    /// The language without its script or region.
    pub fn primary(&self) -> &str {
        &self.subtags[0]
    }

    /// Its name in English, if ISO 639 has the language.
    pub fn name(&self) -> Option<&'static str> {
        let code = self.primary();
        let language = isolang::Language::from_639_1(code);
        Some(language.or_else(|| isolang::Language::from_639_3(code))?.to_name())
    }

    /// How well it serves for `wanted`, if at all.
    pub fn match_for(&self, wanted: &Self) -> Option<LanguageMatch> {
        let is_norwegian = |language: &Self| ["no", "nb"].contains(&language.primary());
        match (wanted.covers(self), self.covers(wanted)) {
            (true, true) => Some(LanguageMatch::Exact),
            (true, false) => Some(LanguageMatch::Narrower),
            (false, true) => Some(LanguageMatch::Wider),
            _ if self.script().zip(wanted.script()).is_some_and(|(own, other)| own != other) => {
                None
            }
            _ => (self.primary() == wanted.primary()
                || (is_norwegian(self) && is_norwegian(wanted)))
            .then_some(LanguageMatch::Sibling),
        }
    }

    /// Whether the two are certainly different languages. A code that ISO 639 lacks may mean any.
    pub fn contradicts(&self, other: &Self) -> bool {
        let is_specific =
            |it: &Self| it.name().is_some() && !["und", "mul"].contains(&it.primary());
        is_specific(self) && is_specific(other) && self.match_for(other).is_none()
    }

    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.primary() == other.primary()
            && self.subtags[1..].iter().all(|subtag| other.subtags[1..].contains(subtag))
    }
}

/// Whether one of two tags covers the other, as `en` does `en-US`.
pub fn is_same_language(one: &str, other: &str) -> bool {
    Language::new(one)
        .match_for(&Language::new(other))
        .is_some_and(|it| it < LanguageMatch::Sibling)
}

/// What the lowercase `word` names: `source`, `target`, or a language, given as its code. Most
/// three-letter codes are left out, since so many are words, as `cat` and `non` are.
pub(crate) fn known_word(word: &str) -> Option<&'static str> {
    if let Some(synonyms) = COLUMN_NAMES.iter().find(|names| names.split(' ').contains(&word)) {
        return synonyms.split(' ').next();
    }
    let language = match word.len() {
        ..=3 => isolang::Language::from_639_1(word),
        _ => {
            let (initial, rest) = word.split_at_checked(1)?;
            isolang::Language::from_name(&(initial.to_ascii_uppercase() + rest))
        }
    }?;
    Some(language.to_639_1().unwrap_or(language.to_639_3()))
}

/// One of the languages of a file.
pub(crate) struct FileLanguage<'a> {
    /// As the file writes it.
    pub label: &'a str,
    pub language: Language,
}

/// The source side and the target side, as indices into a file's languages. Neither is empty, and
/// they do not overlap.
pub(crate) struct Sides {
    pub source: Vec<usize>,
    pub target: Vec<usize>,
}

/// Chooses the sides among the `available` languages. If there are just two, a side that is not
/// `wanted` by name is the other one. If neither is, the source is `default_source` or the first.
pub(crate) fn choose_sides(
    available: &[FileLanguage],
    wanted: WantedLanguages,
    default_source: Option<&Language>,
) -> Result<Sides, String> {
    let listed = || {
        let labels = available.iter().map(|found| format!("{:.40}", found.label));
        let more = if available.len() > MAX_LISTED { " and more" } else { "" };
        hiero_io::escape_controls(&labels.take(MAX_LISTED).join(", ")) + more
    };
    let unclear =
        || format!("its languages are {}; name the two to use with --from and --to", listed());
    let find = |tag: &str| match matching(available, &Language::new(tag)) {
        found if found.is_empty() => Err(format!(
            "{NO_LANGUAGE} {}, only {}; name two of them with --from and --to",
            excerpt(tag),
            listed()
        )),
        found => Ok(found),
    };
    let (from, to) = (wanted.from.map(find).transpose()?, wanted.to.map(find).transpose()?);
    let sides = match (from, to) {
        (Some(mut source), Some(mut target)) => {
            // From `en` to `en-GB`, both sides match `en-GB`. The narrower request gets it.
            if source.len() > target.len() {
                source.retain(|index| target.binary_search(index).is_err());
            } else {
                target.retain(|index| source.binary_search(index).is_err());
            }
            Some(Sides { source, target })
        }
        (Some(source), None) => other(available, &source).map(|target| Sides { source, target }),
        (None, Some(target)) => other(available, &target).map(|source| Sides { source, target }),
        (None, None) => two_languages(available).map(|[first, second]| {
            let default = default_source.map(|language| matching(available, language));
            match default.unwrap_or_default().first() {
                Some(index) if second.contains(index) => Sides { source: second, target: first },
                _ => Sides { source: first, target: second },
            }
        }),
    };
    sides.filter(|sides| !sides.source.is_empty() && !sides.target.is_empty()).ok_or_else(unclear)
}

/// Whether `error` says that a file lacks a language that was asked for.
pub fn is_missing_language(error: &Error) -> bool {
    matches!(error, Error::File { message, .. } | Error::Line { message, .. } if message.starts_with(NO_LANGUAGE))
}

/// The indices of the languages that `wanted` covers or, if there are none, that cover it.
fn matching(available: &[FileLanguage], wanted: &Language) -> Vec<usize> {
    let covered = available.iter().positions(|found| wanted.covers(&found.language)).collect_vec();
    if !covered.is_empty() {
        return covered;
    }
    available.iter().positions(|found| found.language.covers(wanted)).collect()
}

/// The indices of each language, if there are just two. The variants of a language count as one,
/// unless two variants are all there is.
fn two_languages(available: &[FileLanguage]) -> Option<[Vec<usize>; 2]> {
    if available.len() == 2 {
        return Some([vec![0], vec![1]]);
    }
    let primary = |index: &usize| available[*index].language.primary();
    let (first, second): (Vec<_>, Vec<_>) =
        (0..available.len()).partition(|index| primary(index) == primary(&0));
    second.iter().map(primary).all_equal_value().is_ok().then_some([first, second])
}

/// The indices of the language that is not `known`, if there are just two.
fn other(available: &[FileLanguage], known: &[usize]) -> Option<Vec<usize>> {
    let is_other = |side: &Vec<usize>| side.iter().all(|index| known.binary_search(index).is_err());
    two_languages(available)?.into_iter().find(is_other)
}
