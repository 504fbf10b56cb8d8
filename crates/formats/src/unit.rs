//! What the readers of TMX, XLIFF and PO give to training.

use crate::inline::Part;

/// One text in several languages.
pub(crate) struct TranslationUnit<'a> {
    /// The line of the file at which it begins.
    pub line: usize,
    /// In a bilingual format, the source and then the target, which may be empty.
    pub variants: Vec<Variant<'a>>,
    /// The language that the file gives as the source's.
    pub source_language: Option<&'a str>,
    /// Whether its translation is a draft that nobody has confirmed.
    pub is_fuzzy: bool,
}

pub(crate) struct Variant<'a> {
    /// A bilingual file need not name its languages.
    pub language: Option<&'a str>,
    pub parts: Vec<Part>,
}

/// Receives the units of a file, in order.
pub(crate) type UnitVisitor<'a> = &'a mut dyn FnMut(TranslationUnit) -> hiero_io::Result<()>;
