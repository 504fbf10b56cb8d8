//! The PO files of gettext, and their templates.

mod entries;
mod extraction;
mod format_strings;
mod header;
mod plural_forms;
mod strings;

use hiero_io::{Result, TextInput};

pub(crate) use extraction::extract;

use crate::unit::{TranslationUnit, UnitVisitor, Variant};
use entries::Entries;
use header::Header;
use plural_forms::PluralForms;

/// The charset in the header of a file that begins with `head`.
pub(crate) fn declared_charset(head: &str) -> Option<String> {
    let mut entries = Entries::new(TextInput::from_text("", head));
    let header =
        std::iter::from_fn(|| entries.next_entry().ok()?).find(|entry| entry.is_header())?;
    Header::new(&header).charset().map(str::to_owned)
}

pub(crate) fn read_units(text: TextInput, visit: UnitVisitor) -> Result<()> {
    let (mut entries, mut header) = (Entries::new(text), Header::default());
    let mut forms = PluralForms::default();
    while let Some(entry) = entries.next_entry()? {
        if entry.is_header() {
            header = Header::new(&entry);
            forms = header.plural_forms(entries.name())?.unwrap_or_default();
            continue;
        }
        let pairs = match &entry.plural {
            None => vec![(&entry.id, 0)],
            Some(plural) => vec![(&entry.id, forms.index(1)), (plural, forms.general_plural())],
        };
        let (line, is_fuzzy, languages) = (entry.line, entry.is_fuzzy, header.languages());
        let is_translated =
            |form: usize| entry.translations.get(form).is_some_and(|it| !it.text.is_empty());
        // An entry that is skipped counts once.
        let count =
            if is_fuzzy || !pairs.iter().any(|&(_, form)| is_translated(form)) { 1 } else { 2 };
        for &(source, form) in pairs.iter().take(count) {
            let target = entry.translations.get(form).map_or("", |it| &it.text);
            let variant = |language, text| Variant { language, parts: entry.syntax.parts(text) };
            let variants = vec![variant(languages.from, source), variant(languages.to, target)];
            visit(TranslationUnit { line, variants, source_language: languages.from, is_fuzzy })?;
        }
    }
    Ok(())
}
