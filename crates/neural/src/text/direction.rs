//! Reads and writes text for a Transformer, when it translates into one of its languages.

use std::sync::Arc;

use hiero_tokenize::casing::CaseMapping;
use hiero_tokenize::numbers::is_label;
use hiero_tokenize::{CaseLexicon, Conventions, Line, NumberConversions, Reader, Writer};
use itertools::Itertools;

use crate::model::Model;
use crate::renderings::Renderings;
use crate::vocabulary::{Language, SubwordId, Vocabulary};

/// A word in capitals is taken for an acronym unless it has this many letters, or the vocabulary
/// has it whole in another case.
const MIN_EMPHASIS_LETTERS: usize = 5;

/// A model and a target language. The source may be in any of the model's other languages.
#[derive(Clone)]
pub struct Direction {
    pub(crate) model: Arc<Model>,
    /// The target language.
    pub to: Language,
    /// The languages that the source may be in.
    from: Vec<Language>,
    source: Conventions,
    target: Conventions,
}

impl Direction {
    /// Into the language `to`, from the language `from` if that is known.
    pub fn new(model: &Arc<Model>, from: Option<Language>, to: Language) -> Self {
        let languages = (0..model.manifest.languages.len()).map(Language);
        let from =
            from.map_or_else(|| languages.filter(|&it| it != to).collect(), |from| vec![from]);
        let sources = from.iter().map(|&language| conventions(model, language)).collect_vec();
        let (source, target) = (Conventions::of_any(sources.iter()), conventions(model, to));
        Self { model: Arc::clone(model), to, from, source, target }
    }

    /// The reader of the source.
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(self.model.manifest.text, &self.source)
    }

    /// The writer of the translation.
    pub fn writer(&self) -> Writer<'_> {
        let Self { source, target, .. } = self;
        Writer {
            form: self.model.manifest.text,
            source,
            target,
            lexicon: self,
            capitalizes: false,
            ignores_source: false,
        }
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.model.vocabulary
    }

    /// The renderings for the language that has the `source` subwords most often. A zero-shot
    /// direction has none.
    pub(crate) fn renderings(&self, source: &[SubwordId]) -> Option<&Renderings> {
        let Model { manifest, vocabulary } = &*self.model;
        let familiarity = |&&language: &&Language| {
            let bits = |&id: &SubwordId| (vocabulary.frequency(id, language) + 1).ilog2();
            source.iter().map(bits).sum::<u32>()
        };
        let from = self.from.iter().max_by_key(familiarity)?;
        manifest.renderings.get(&manifest.direction(*from, self.to))
    }

    /// `word` in lower case, and with only a first capital.
    pub(crate) fn recased(&self, word: &str) -> [String; 2] {
        let lower = self.source.case_mapping.lower(word);
        [lower.clone(), self.source.case_mapping.capitalized(&lower)]
    }

    /// What the numbers of `line` may become.
    pub(crate) fn numbers<'a>(&'a self, line: &'a Line) -> Numbers<'a> {
        Numbers { direction: self, words: line.words().collect() }
    }
}

/// How `language` is written. For a model that has not stored this, its subwords show whether it
/// has capitals.
fn conventions(Model { manifest, vocabulary }: &Model, language: Language) -> Conventions {
    let mut conventions = manifest.conventions(language);
    if manifest.conventions.is_empty() && !manifest.text.pretokenized && !manifest.text.lowercase {
        let mut used = (0..vocabulary.size() as SubwordId)
            .filter(|&id| vocabulary.frequency(id, language) > 0);
        conventions.cased = used.any(|id| vocabulary.subword_text(id).contains(char::is_uppercase));
    }
    conventions
}

impl CaseLexicon for Direction {
    fn is_source_word(&self, word: &str) -> bool {
        self.vocabulary().encode(word).len() == 1
    }

    fn is_emphasis(&self, word: &str) -> bool {
        let letters = word.chars().count();
        let is_known =
            || letters > 2 && self.recased(word).iter().any(|form| self.is_source_word(form));
        !self.is_source_word(word) && (letters >= MIN_EMPHASIS_LETTERS || is_known())
    }

    fn is_usual_target_form(&self, word: &str) -> bool {
        // Fewer subwords mean a more frequent form.
        let frequency = |form: &str| {
            let ids = self.vocabulary().encode(form);
            (
                std::cmp::Reverse(ids.len()),
                ids.first().map(|&id| self.vocabulary().frequency(id, self.to)),
            )
        };
        frequency(word) > frequency(&CaseMapping::Default.capitalized(word))
    }
}

pub(crate) struct Numbers<'a> {
    direction: &'a Direction,
    words: Vec<&'a str>,
}

impl NumberConversions for Numbers<'_> {
    fn written(&self, position: usize) -> String {
        let (Direction { source, target, .. }, word) = (self.direction, self.words[position]);
        let converted = source.numbers.convert(word, target.numbers);
        converted.filter(|_| !is_label(&self.words, position)).unwrap_or_else(|| word.to_owned())
    }

    fn is_regular(&self, position: usize, word: &str) -> bool {
        self.direction.model.manifest.number_words.is_regular(&self.words[position..], word)
    }
}
