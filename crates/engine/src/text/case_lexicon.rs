//! What a statistical system's vocabularies know about the case of words.

use hiero_grammar::AdaptedGrammar;
use hiero_lm::{LanguageModel, LmState};
use hiero_tokenize::CaseLexicon;
use hiero_tokenize::casing::CaseMapping;

use crate::text::processing::TextProcessing;
use crate::text::unknown_words::in_known_case;

/// Where a grammar's words are lowercased, a word in capitals is taken for an acronym unless it has
/// this many letters.
pub(crate) const MIN_EMPHASIS_LETTERS: usize = 5;

pub(crate) struct GrammarCase<'a> {
    /// The grammar that reads the input, and its processing.
    pub grammar: &'a AdaptedGrammar<'a>,
    pub text: &'a TextProcessing,
    /// The LM of the output.
    pub lm: Option<&'a LanguageModel>,
}

impl CaseLexicon for GrammarCase<'_> {
    fn is_source_word(&self, word: &str) -> bool {
        self.grammar.frequency(word).is_some()
    }

    fn is_emphasis(&self, word: &str) -> bool {
        match self.text.is_truecased() {
            true => !self.is_source_word(word) && in_known_case(self.grammar, word).is_some(),
            false => word.chars().count() >= MIN_EMPHASIS_LETTERS,
        }
    }

    fn is_usual_target_form(&self, word: &str) -> bool {
        self.lm.is_some_and(|lm| {
            let unigram = |word: &str| {
                let id = Some(lm.word(word)).filter(|&id| !lm.is_unknown(id))?;
                Some(lm.score(LmState::EMPTY, id).0)
            };
            unigram(word) > unigram(&CaseMapping::Default.capitalized(word))
        })
    }
}
