//! The public [`Glossary`].

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use hiero_formats::{GlossaryEntry, WantedLanguages, read_glossary};
use hiero_io::Result;

/// Terms whose translations are prescribed, for [`Options::glossary`](crate::Options::glossary). It
/// works with any model, and a clone is cheap.
///
/// Where terms overlap in a line, the longest wins. If a term has several translations, the model
/// chooses among them. A term matches in any case, except that an acronym or a name does not match
/// the ordinary word that is spelt like it.
#[derive(Clone, Default)]
pub struct Glossary(pub(crate) Arc<hiero_tokenize::Glossary>);

impl Glossary {
    /// A glossary of (term, translation) pairs. A term may come several times. One that is its own
    /// translation is copied.
    pub fn new(pairs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        let terms =
            pairs.into_iter().map(|(term, translation)| (term.into(), Some(translation.into())));
        Self(hiero_tokenize::Glossary::new(terms).into())
    }

    /// Reads a TSV, CSV or TBX file. `from` and `to` choose among the languages of a file that
    /// names its own, and are needed only if it has more than two, or has them in the other order.
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be read, or lacks those languages. The error for a malformed entry
    /// gives its line.
    pub fn open(path: impl AsRef<Path>, from: Option<&str>, to: Option<&str>) -> Result<Self> {
        let entries = read_glossary(path.as_ref(), WantedLanguages { from, to })?;
        let terms =
            entries.into_iter().map(|GlossaryEntry { source, translation }| (source, translation));
        Ok(Self(hiero_tokenize::Glossary::new(terms).into()))
    }

    /// The terms, for counting those that a translation misses.
    #[doc(hidden)]
    pub fn terms(&self) -> &hiero_tokenize::Glossary {
        &self.0
    }
}

impl fmt::Debug for Glossary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Glossary").field("entries", &self.0.len()).finish()
    }
}
