//! Reads Translation Memory eXchange, versions 1.1 to 1.4.
//!
//! A `<tu>` has a `<tuv>` for each language, and that has its text in a `<seg>`.

use hiero_io::{Error, Result, TextInput};

use crate::inline::InlineReader;
use crate::unit::{TranslationUnit, UnitVisitor, Variant};
use crate::xml::{Event, Tag, XmlReader};

pub(crate) fn read_units(text: TextInput, visit: UnitVisitor) -> Result<()> {
    let mut reader = XmlReader::new(text)?;
    reader.root("tmx", "TMX")?;
    let mut default_source = None;
    while let Some(event) = reader.next_event()? {
        let Event::Start(tag) = event else { continue };
        if tag.name() == "header" {
            default_source = source_language(&tag).map(str::to_owned);
        } else if tag.name() == "tu" {
            let (unit, mut variants) = (reader.element(tag)?, Vec::new());
            for variant in unit.elements().filter(|it| it.tag.name() == "tuv") {
                let Some(language) = variant.tag.language() else {
                    return Err(Error::line(
                        reader.name(),
                        variant.tag.line,
                        "<tuv> has no xml:lang",
                    ));
                };
                let parts =
                    variant.child("seg").map(|seg| InlineReader::new(true).read(seg, false));
                variants
                    .push(Variant { language: Some(language), parts: parts.unwrap_or_default() });
            }
            let source_language = default_source.as_deref().or(source_language(&unit.tag));
            visit(TranslationUnit {
                line: unit.tag.line,
                variants,
                source_language,
                is_fuzzy: false,
            })?;
        }
    }
    Ok(())
}

fn source_language(tag: &Tag) -> Option<&str> {
    tag.attribute("srclang").filter(|language| *language != "*all*")
}
