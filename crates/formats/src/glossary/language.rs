//! Compares the names and codes of languages, and chooses the two to read from a glossary.
//!
//! A language *covers* itself and its variants: `en` covers `en-US`, but `en-GB` does not.

use hiero_corpus::COLUMN_NAMES;
use itertools::Itertools;

use super::GlossaryLanguages;

/// The most languages that a message lists.
const MAX_LISTED: usize = 40;

/// A language tag in a form in which `en_us`, `eng-US` and `English-US` are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Language {
    /// In lower case. The first is the language's two-letter code, if it has one.
    subtags: Vec<String>,
}

impl Language {
    /// Any text is accepted, so that a private code such as `x-house` still matches itself.
    pub fn new(tag: &str) -> Self {
        let mut subtags: Vec<_> = tag.trim().split(['-', '_']).map(str::to_lowercase).collect();
        let code = known_word(&subtags[0])
            .or_else(|| isolang::Language::from_639_3(&subtags[0])?.to_639_1());
        if let Some(code) = code {
            subtags[0] = code.to_owned();
        }
        Self { subtags }
    }

    /// The language without its script or region.
    pub fn primary(&self) -> &str {
        &self.subtags[0]
    }

    fn covers(&self, other: &Self) -> bool {
        self.primary() == other.primary()
            && self.subtags[1..].iter().all(|subtag| other.subtags[1..].contains(subtag))
    }
}

/// What the lowercase `word` names: `source`, `target`, or a language, given as its code. Most
/// three-letter codes are left out, since so many are words, as `cat` and `non` are.
pub(super) fn known_word(word: &str) -> Option<&'static str> {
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
pub(super) struct FileLanguage<'a> {
    /// As the file writes it.
    pub label: &'a str,
    pub language: Language,
}

/// The source side and the target side, as indices into a file's languages. Neither is empty, and
/// they do not overlap.
pub(super) struct Sides {
    pub source: Vec<usize>,
    pub target: Vec<usize>,
}

/// Chooses the sides among the `available` languages. If there are just two, a side that is not
/// `wanted` by name is the other one. If neither is, the source is `default_source` or the first.
pub(super) fn choose_sides(
    available: &[FileLanguage],
    wanted: GlossaryLanguages,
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
            "it has no language {}, only {}; name two of them with --from and --to",
            super::excerpt(tag),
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
