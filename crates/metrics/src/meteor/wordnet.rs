//! The synonyms of a WordNet database. Two words are synonyms if their base forms share a synset.
//!
//! The index files list each lemma's synsets, so the much larger data files are never opened.

use std::path::Path;

use hiero_io::{Error, LineReader, Result};
use rustc_hash::FxHashMap;

/// An inflected ending, and the ending of its base form.
type Detachment = (&'static str, &'static str);

/// The parts of speech as the files name them, each with its regular inflections.
const PARTS: [(&str, &[Detachment]); 4] = [
    (
        "noun",
        &[
            ("s", ""),
            ("ses", "s"),
            ("ves", "f"),
            ("xes", "x"),
            ("zes", "z"),
            ("ches", "ch"),
            ("shes", "sh"),
            ("men", "man"),
            ("ies", "y"),
        ],
    ),
    (
        "verb",
        &[("s", ""), ("ies", "y"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
    ),
    ("adj", &[("er", ""), ("est", ""), ("er", "e"), ("est", "e")]),
    ("adv", &[]),
];

/// A part of speech, and an offset in its data file.
type Synset = (usize, u32);

#[derive(Debug, Default)]
struct Part {
    synsets: FxHashMap<Box<str>, Vec<u32>>,
    /// From an irregular form to its base forms.
    exceptions: FxHashMap<Box<str>, Vec<String>>,
}

/// The lemmas and irregular forms of a WordNet database.
#[derive(Debug, Default)]
pub struct WordNet {
    parts: [Part; PARTS.len()],
    version: Option<String>,
}

impl WordNet {
    /// Reads `index.noun`, `noun.exc` and their like for verbs, adjectives and adverbs, from
    /// `folder` or from its `dict` folder.
    pub fn open(folder: &Path) -> Result<Self> {
        let folders = [folder.to_owned(), folder.join("dict")];
        let Some(found) = folders.iter().find(|folder| folder.join("index.noun").exists()) else {
            return Err(Error::file(
                folder.display(),
                "not a WordNet folder: it has no index.noun",
            ));
        };
        let mut wordnet = Self::default();
        for (part, (name, _)) in PARTS.iter().enumerate() {
            wordnet.read_index(part, LineReader::open(&found.join(format!("index.{name}")))?)?;
            let mut exceptions = LineReader::open(&found.join(format!("{name}.exc")))?;
            while let Some(line) = exceptions.next_line()? {
                let mut forms = line.split_ascii_whitespace();
                if let Some(form) = forms.next() {
                    let bases = wordnet.parts[part].exceptions.entry(form.into()).or_default();
                    bases.extend(forms.map(str::to_owned));
                }
            }
        }
        Ok(wordnet)
    }

    /// The version that the database's licence text gives, such as `3.0`.
    pub(super) fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn read_index(&mut self, part: usize, mut reader: LineReader) -> Result<()> {
        while let Some(line) = reader.next_line()? {
            let fields: Vec<_> = line.split_ascii_whitespace().collect();
            // The licence comes first, on indented lines.
            if line.starts_with(' ') || fields.is_empty() {
                if let [_, "WordNet", version, "Copyright", ..] = fields[..] {
                    self.version = Some(version.to_owned());
                }
                continue;
            }
            let Some(synsets) = offsets(&fields) else {
                return Err(reader.error("not an entry of a WordNet index"));
            };
            // Phrases never equal a word.
            if !fields[0].contains('_') {
                self.parts[part].synsets.insert(fields[0].into(), synsets);
            }
        }
        Ok(())
    }

    /// The synsets of `word`, which is in lower case, and of all that it may be an inflection of.
    pub(super) fn synsets(&self, word: &str) -> Vec<Synset> {
        let mut found = Vec::new();
        for (index, (part, (_, detachments))) in self.parts.iter().zip(PARTS).enumerate() {
            let mut add = |lemma: &str| {
                let offsets = part.synsets.get(lemma).into_iter().flatten();
                found.extend(offsets.map(|&offset| (index, offset)));
            };
            add(word);
            if let Some(bases) = part.exceptions.get(word) {
                bases.iter().for_each(|base| add(base));
                continue;
            }
            for (ending, base_ending) in detachments {
                if let Some(stem) = word.strip_suffix(ending) {
                    add(&[stem, base_ending].concat());
                }
            }
        }
        found
    }
}

/// An entry is a lemma, its part of speech, the counts of its synsets and of its pointers, the
/// pointers, two counts of senses, and the synsets' offsets.
fn offsets(fields: &[&str]) -> Option<Vec<u32>> {
    let [_, _, synsets, pointers, rest @ ..] = fields else { return None };
    let offsets = rest.get(pointers.parse::<usize>().ok()?..)?.get(2..)?;
    if synsets.parse() != Ok(offsets.len()) {
        return None;
    }
    offsets.iter().map(|offset| offset.parse().ok()).collect()
}
