//! Decides what a target means that equals its source and has no state.
//!
//! Among real translations it is one too, as of a name or of `OK`. But some tools, such as WPML,
//! export a file to be translated with a copy of every source as its target.

use hiero_io::{Result, TextInput};

use super::segments::{self, TargetKind, UnitSegment};
use super::structure::for_each_unit;
use crate::skeleton::Original;

/// Whether `text` is longer than most names, which alone could make up a short file. It has three
/// words, or eight characters of a script that has no spaces between words.
fn is_longer_than_a_name(text: &str) -> bool {
    let unspaced = regex!(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]");
    text.split_whitespace().count() >= 3 || unspaced.find_iter(text).count() >= 8
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Copies {
    AreTranslations,
    AreToBeTranslated,
}

impl Copies {
    pub fn in_document(original: &Original) -> Result<Self> {
        let (mut are_all_copies, mut has_long_source) = (true, false);
        for_each_unit(TextInput::from_text(&original.name, &original.text), |unit, scope| {
            if are_all_copies {
                for segment in segments::of(unit, scope) {
                    are_all_copies &= segment.target_kind == TargetKind::Copy;
                    has_long_source |= is_longer_than_a_name(&segment.source.text());
                }
            }
            Ok(())
        })?;
        Ok(match are_all_copies && has_long_source {
            true => Self::AreToBeTranslated,
            false => Self::AreTranslations,
        })
    }

    pub fn is_translated(self, segment: &UnitSegment) -> bool {
        match segment.target_kind {
            TargetKind::Translation => true,
            TargetKind::Copy => self == Self::AreTranslations,
            TargetKind::Missing => false,
        }
    }
}
