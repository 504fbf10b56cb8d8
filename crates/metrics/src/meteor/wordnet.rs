//! The synonyms of a WordNet database. Two words are synonyms if their base forms share a synset.
//!
//! The index files list each lemma's synsets, so the much larger data files are never opened.

use std::path::Path;

use hiero_io::{Error, LineReader, Result};
use rustc_hash::FxHashMap;

/// One of WordNet's rules of detachment: an inflected ending, and the ending of the base form.
type Detachment = (&'static str, &'static str);

/// The parts of speech as the files name them, each with its regular inflections.
const PARTS_OF_SPEECH: [(&str, &[Detachment]); 4] = [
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

/// The identity of a set of synonyms.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Synset {
    /// An index into [`PARTS_OF_SPEECH`].
    part_of_speech: usize,
    /// The synset's byte offset in the data file of its part of speech.
    offset: u32,
}

/// The words of one part of speech.
#[derive(Debug, Default)]
struct Lexicon {
    /// The offsets of each lemma's synsets.
    synsets: FxHashMap<Box<str>, Vec<u32>>,
    /// The base forms of each irregular form.
    exceptions: FxHashMap<Box<str>, Vec<String>>,
}

/// The lemmas and irregular forms of a WordNet database.
#[derive(Debug, Default)]
pub struct WordNet {
    lexicons: [Lexicon; PARTS_OF_SPEECH.len()],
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
        for (part_of_speech, (name, _)) in PARTS_OF_SPEECH.iter().enumerate() {
            wordnet.read_index(
                part_of_speech,
                LineReader::open(&found.join(format!("index.{name}")))?,
            )?;
            let mut exceptions = LineReader::open(&found.join(format!("{name}.exc")))?;
            while let Some(line) = exceptions.next_line()? {
                let mut forms = line.split_ascii_whitespace();
                if let Some(form) = forms.next() {
                    let bases =
                        wordnet.lexicons[part_of_speech].exceptions.entry(form.into()).or_default();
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

    fn read_index(&mut self, part_of_speech: usize, mut reader: LineReader) -> Result<()> {
        while let Some(line) = reader.next_line()? {
            let fields: Vec<_> = line.split_ascii_whitespace().collect();
            // The licence comes first, on indented lines.
            if line.starts_with(' ') || fields.is_empty() {
                if let [_, "WordNet", version, "Copyright", ..] = fields[..] {
                    self.version = Some(version.to_owned());
                }
                continue;
            }
            let Some(synsets) = synset_offsets(&fields) else {
                return Err(reader.error("not an entry of a WordNet index"));
            };
            // A multi-word lemma is skipped, since METEOR looks up single words.
            if !fields[0].contains('_') {
                self.lexicons[part_of_speech].synsets.insert(fields[0].into(), synsets);
            }
        }
        Ok(())
    }

    /// The synsets of the lowercase `word` and of each of its possible base forms.
    pub(super) fn synsets(&self, word: &str) -> Vec<Synset> {
        let mut found = Vec::new();
        for (part_of_speech, (lexicon, (_, detachments))) in
            self.lexicons.iter().zip(PARTS_OF_SPEECH).enumerate()
        {
            let mut add = |lemma: &str| {
                let offsets = lexicon.synsets.get(lemma).into_iter().flatten();
                found.extend(offsets.map(|&offset| Synset { part_of_speech, offset }));
            };
            add(word);
            if let Some(bases) = lexicon.exceptions.get(word) {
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

/// Parses the synset offsets from the fields of an index entry. The fields are the lemma, its part
/// of speech, the number of synsets, the number of pointers, the pointers, two counts of senses,
/// and the offsets.
fn synset_offsets(fields: &[&str]) -> Option<Vec<u32>> {
    let [_, _, synsets, pointers, rest @ ..] = fields else { return None };
    let offsets = rest.get(pointers.parse::<usize>().ok()?..)?.get(2..)?;
    if synsets.parse() != Ok(offsets.len()) {
        return None;
    }
    offsets.iter().map(|offset| offset.parse().ok()).collect()
}
