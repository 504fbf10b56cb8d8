//! Chooses the source and the target among the variants of each unit, in one pass over the file.
//!
//! A language that the caller does not name is settled at the first unit that has two. A later unit
//! with a third language then makes the choice ambiguous, and is an error.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::format::Format;
use crate::language::{
    FileLanguage, Language, LanguageMatch, Sides, WantedLanguages, choose_sides,
};
use crate::unit::TranslationUnit;

/// The most language tags in one file.
const MAX_TAGS: usize = 1000;

pub(super) struct SideChooser<'a> {
    wanted: WantedLanguages<'a>,
    /// Whether every unit has a source and then a target.
    is_bilingual: bool,
    is_po: bool,
    /// The tags that the file has shown so far, as it writes them.
    seen: IndexMap<String, Language>,
    /// The tags of the source and the target, and what each side's variants must match.
    settled: Option<[(String, Language); 2]>,
    /// The languages of a bilingual file that names at most one.
    partly_named: Option<[Option<String>; 2]>,
}

impl<'a> SideChooser<'a> {
    pub fn new(wanted: WantedLanguages<'a>, format: Format) -> Self {
        let named = |tag: &str| (tag.to_owned(), Language::new(tag));
        let settled = wanted.from.zip(wanted.to).map(|(from, to)| [named(from), named(to)]);
        let (is_bilingual, is_po) = (format != Format::Tmx, format == Format::Po);
        Self { wanted, is_bilingual, is_po, seen: IndexMap::new(), settled, partly_named: None }
    }

    /// The indices of the source and the target among the variants of `unit`, if it has both.
    pub fn choose(&mut self, unit: &TranslationUnit) -> Result<Option<[usize; 2]>, String> {
        let tags = unit.variants.iter().map(|variant| variant.language).collect_vec();
        if let [from, to] = tags[..]
            && self.is_bilingual
            && (from.is_none() || to.is_none() || from == to)
        {
            return self.choose_by_role([from, to]).map(Some);
        }
        let (tags, count) = (tags.into_iter().flatten().collect_vec(), self.seen.len());
        for &tag in &tags {
            if !self.seen.contains_key(tag) {
                self.seen.insert(tag.to_owned(), Language::new(tag));
            }
        }
        if self.seen.len().max(tags.len()) > MAX_TAGS {
            return Err(format!("there are more than {MAX_TAGS} languages or variants"));
        }
        let names_both = self.wanted.from.is_some() && self.wanted.to.is_some();
        if !names_both && self.seen.len() > count && self.seen.values().unique().count() > 1 {
            self.settle(unit.source_language)?;
        }
        let Some([(_, from), (_, to)]) = &self.settled else { return Ok(None) };
        let matches = |wanted| {
            let found = tags.iter().map(|&tag| self.seen[tag].match_for(wanted)).enumerate();
            found
                .filter_map(|(index, it)| {
                    Some((index, it.filter(|&it| it < LanguageMatch::Sibling)?))
                })
                .collect_vec()
        };
        let pairs = matches(from)
            .into_iter()
            .cartesian_product(matches(to))
            .filter(|(source, target)| source.0 != target.0);
        Ok(pairs
            .min_by_key(|(source, target)| (source.1, target.1))
            .map(|(source, target)| [source.0, target.0]))
    }

    /// Chooses among the languages that have been seen.
    fn choose_among_seen(
        &self,
        default_source: Option<&str>,
    ) -> Result<[(String, Language); 2], String> {
        let distinct = self.seen.iter().unique_by(|(_, language)| *language);
        let available =
            distinct.map(|(label, it)| FileLanguage { label, language: it.clone() }).collect_vec();
        let Sides { source, target } =
            choose_sides(&available, self.wanted, default_source.map(Language::new).as_ref())?;
        let [source, target] = [&available[source[0]], &available[target[0]]];
        let side = |wanted: Option<&str>, found: &FileLanguage| match wanted {
            Some(tag) => (tag.to_owned(), Language::new(tag)),
            // The variants of a language count as one, unless they are what is translated between.
            None if source.language.primary() == target.language.primary() => {
                (found.label.to_owned(), found.language.clone())
            }
            None => (found.label.to_owned(), Language::new(found.language.primary())),
        };
        Ok([side(self.wanted.from, source), side(self.wanted.to, target)])
    }

    fn settle(&mut self, default_source: Option<&str>) -> Result<(), String> {
        let earlier = self.settled.as_ref().map(|[(source, _), _]| source.as_str());
        let sides = self.choose_among_seen(earlier.or(default_source))?;
        if self
            .settled
            .as_ref()
            .is_some_and(|it| it.iter().zip(&sides).any(|(old, new)| old.1 != new.1))
        {
            let tags = hiero_io::escape_controls(
                &self.seen.keys().take(40).map(|it| format!("{it:.40}")).join(", "),
            );
            return Err(format!(
                "its languages are {tags}; name the two to use with --from and --to"
            ));
        }
        self.settled.get_or_insert(sides);
        Ok(())
    }

    /// For a bilingual file whose `tags` do not tell its sides apart. It is read in reverse if that
    /// alone agrees with the wanted languages.
    fn choose_by_role(&mut self, tags: [Option<&str>; 2]) -> Result<[usize; 2], String> {
        let wanted = [self.wanted.from, self.wanted.to];
        let agrees = |order: &[usize; 2]| {
            let mut pairs =
                wanted.iter().zip(order).filter_map(|(wanted, &index)| wanted.zip(tags[index]));
            !pairs.any(|(wanted, tag)| Language::new(wanted).contradicts(&Language::new(tag)))
        };
        let Some(order) = [[0, 1], [1, 0]].into_iter().find(agrees) else {
            let tag = crate::message::excerpt(tags[1].or(tags[0]).unwrap_or_default());
            return Err(format!(
                "one of its two languages is {tag}, and not {}",
                wanted.iter().flatten().join(" or ")
            ));
        };
        // By gettext's convention, the messages are in English.
        let is_english = |tag: &str| Language::new(tag).primary() == "en";
        let assumed = (self.is_po && tags[1].is_some_and(|tag| !is_english(tag))).then_some("en");
        let tags = [tags[0].or(assumed), tags[1].filter(|_| tags[0] != tags[1])];
        self.partly_named.get_or_insert_with(|| {
            [0, 1].map(|side| wanted[side].or(tags[order[side]]).map(str::to_owned))
        });
        Ok(order)
    }

    /// The source and the target language, if both are known. Fails if the file lacks one.
    pub fn finish(self) -> Result<Option<(String, String)>, String> {
        if let Some([from, to]) = self.partly_named {
            return Ok(from.zip(to));
        }
        if self.seen.values().unique().count() > 1 {
            self.choose_among_seen(self.settled.as_ref().map(|[(source, _), _]| source.as_str()))?;
        }
        Ok(self.settled.map(|[(from, _), (to, _)]| (from, to)))
    }
}
