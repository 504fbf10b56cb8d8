//! Decides what a target means that equals its source and has no state.
//!
//! Among real translations it is one too, as of a name or of `OK`. But some tools, such as WPML,
//! export a file to be translated with a copy of every source as its target.

use hiero_io::{Result, TextInput};

use super::segments::{self, TargetKind, UnitSegment};
use super::structure::for_each_unit;
use crate::skeleton::Original;

/// Names alone could make up a short file, so one copy must have this many words.
const MIN_WORDS: usize = 3;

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
                    has_long_source |=
                        segment.source.text().split_whitespace().count() >= MIN_WORDS;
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
