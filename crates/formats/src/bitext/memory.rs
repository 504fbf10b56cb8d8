//! Turns the units of a TMX, XLIFF or PO file into sentence pairs as they are read, so that the
//! file's text is never all in memory.

use std::borrow::Cow;

use hiero_corpus::{CorpusBuilder, ParallelCorpus};
use hiero_io::{Error, Input, Result, TextInput, normalize_line};
use itertools::Itertools;

use super::sides::SideChooser;
use crate::accelerator::Accelerator;
use crate::cells::line_pairs;
use crate::declaration::declared_encoding;
use crate::format::Format;
use crate::inline::{Part, training_pair};
use crate::language::WantedLanguages;
use crate::unit::TranslationUnit;
use crate::wrapping::unwrap;
use crate::{po, tmx, xliff};

/// About how much text is collected before it is tokenized.
const BATCH_BYTES: usize = 2 << 20;

/// What a file of parallel text has besides its pairs.
#[derive(Debug, Default)]
pub struct BitextNotes {
    /// The source and the target language, if the file or the caller names both.
    pub languages: Option<(String, String)>,
    /// The number of entries whose translation is an unconfirmed draft.
    pub fuzzy: usize,
    /// The number of entries that lack one of the two languages.
    pub untranslated: usize,
}

impl BitextNotes {
    /// The warning about the entries that were skipped, if there are any.
    pub fn warning(&self) -> Option<String> {
        let Self { fuzzy, untranslated, .. } = self;
        let skipped = fuzzy + untranslated;
        (skipped > 0).then(|| {
            format!("skipped {skipped} of the entries: {fuzzy} fuzzy, {untranslated} untranslated")
        })
    }
}

/// Reads the confirmed translations of a TMX, XLIFF or PO file, and applies `tokenize` to each side.
///
/// # Errors
///
/// Fails if the file is malformed, if `languages` do not choose two of its own, or if it has no pair.
pub fn read_translation_memory(
    mut input: Input,
    format: Format,
    languages: WantedLanguages,
    tokenize: impl Fn(&str) -> Cow<str> + Sync,
) -> Result<(ParallelCorpus, BitextNotes)> {
    let name = input.name().to_owned();
    let encoding = declared_encoding(&name, &input.head()?, format)?;
    let (mut chooser, mut notes) = (SideChooser::new(languages, format), BitextNotes::default());
    let (mut corpus, mut batch, mut batch_bytes, mut has_pairs) =
        (CorpusBuilder::new(&name), Vec::new(), 0, false);
    let visit = &mut |mut unit: TranslationUnit| {
        let sides =
            chooser.choose(&unit).map_err(|message| Error::line(&name, unit.line, message))?;
        let sides =
            sides.map(|sides| sides.map(|index| std::mem::take(&mut unit.variants[index].parts)));
        let is_blank = |parts: &Vec<Part>| {
            parts.iter().all(|it| matches!(it, Part::Text(text) if text.trim().is_empty()))
        };
        match sides.filter(|sides| !sides.iter().any(is_blank)) {
            None => notes.untranslated += 1,
            Some(_) if unit.is_fuzzy => notes.fuzzy += 1,
            Some([source, target]) => {
                let [source, target] = training_pair(source, target);
                let (accelerator, source) = Accelerator::remove(&source, format == Format::Po);
                let target = accelerator
                    .map_or_else(|| target.clone(), |it| it.remove_from_translation(&target));
                batch_bytes += source.len() + target.len();
                batch.extend(
                    line_pairs(&unwrap(&source), &unwrap(&target))
                        .into_iter()
                        .map(|pair| (unit.line, pair.map(clean))),
                );
                has_pairs = true;
            }
        }
        if batch_bytes >= BATCH_BYTES {
            corpus.extend(&std::mem::take(&mut batch), &tokenize);
            batch_bytes = 0;
        }
        Ok(())
    };
    let read_units = match format {
        Format::Tmx => tmx::read_units,
        Format::Xliff => xliff::read_units,
        _ => po::read_units,
    };
    read_units(TextInput::new(input, encoding.encoding), visit)?;
    corpus.extend(&batch, &tokenize);
    notes.languages = chooser.finish().map_err(|message| Error::file(&name, message))?;
    if !has_pairs {
        let message =
            ["it has no translated entry".to_owned()].into_iter().chain(notes.warning()).join("; ");
        return Err(Error::file(name, message));
    }
    Ok((corpus.finish()?, notes))
}

/// `text` as a line of a text file would be read.
fn clean(text: String) -> String {
    normalize_line(&text.replace(|c: char| c.is_ascii_control() && c != '\t', " ")).into_owned()
}
