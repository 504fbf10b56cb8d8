//! XLIFF 1.2 and 2.
//!
//! | | version 1.2 | version 2 |
//! |---|---|---|
//! | the languages are on | each `<file>` | the root |
//! | a unit is | `<trans-unit>` | `<unit>` |
//! | its segments are | its `<source>`, or the `<mrk mtype="seg">`s of its `<seg-source>` | its `<segment>`s |
//! | the state is on | `<target>` | `<segment>` |

mod copies;
mod dialects;
mod extraction;
mod segments;
mod structure;

use hiero_io::{Result, TextInput};

pub(crate) use extraction::extract;

use crate::inline::{InlineReader, has_words};
use crate::unit::{TranslationUnit, UnitVisitor, Variant};
use dialects::with_phrase_codes;
use segments::TargetKind;

pub(crate) fn read_units(text: TextInput, visit: UnitVisitor) -> Result<()> {
    structure::for_each_unit(text, |unit, scope| {
        let (from, to) = (scope.languages.from.as_deref(), scope.languages.to.as_deref());
        for segment in segments::of(unit, scope).into_iter().filter(|it| has_words(&it.parts)) {
            let target = segment.target.filter(|_| segment.target_kind != TargetKind::Missing);
            let target = target.map(|it| InlineReader::new(true).read(it, segment.preserves_space));
            let target = with_phrase_codes(&unit.tag, target.unwrap_or_default());
            let variants = vec![
                Variant { language: from, parts: segment.parts },
                Variant { language: to, parts: target },
            ];
            let (line, is_fuzzy) = (segment.source.tag.line, segment.is_fuzzy);
            visit(TranslationUnit { line, variants, source_language: from, is_fuzzy })?;
        }
        Ok(())
    })
}
