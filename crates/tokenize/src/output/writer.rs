//! Turns a model's tokens into the text that the user gets.

use std::ops::Range;

use crate::conventions::Conventions;
use crate::input::layout::{Layout, SentenceGap};
use crate::input::line::Line;
use crate::offsets::range_in;
use crate::output::brackets::balance;
use crate::output::draft::Draft;
use crate::output::rendering::render;
use crate::text_form::TextForm;

/// What a model's vocabularies know about the case of words.
pub trait CaseLexicon {
    /// Whether `word` is a word of the source language, in this very case.
    fn is_source_word(&self, word: &str) -> bool;

    /// Whether the source `word`, which is in capitals, is an ordinary word and no acronym.
    fn is_emphasis(&self, word: &str) -> bool;

    /// Whether the target `word`, which begins with a small letter, is more frequent so than with a
    /// capital.
    fn is_usual_target_form(&self, word: &str) -> bool;
}

/// Writes the translations of one model into one language.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    /// Whether the model takes raw text.
    pub form: TextForm,
    /// How the source language is written.
    pub source: &'a Conventions,
    /// How the target language is written.
    pub target: &'a Conventions,
    /// The model's knowledge of case.
    pub lexicon: &'a dyn CaseLexicon,
    /// Whether a sentence begins with a capital where its source cannot tell.
    pub capitalizes: bool,
    /// Whether the source's case and punctuation are ignored, as those of speech are.
    pub ignores_source: bool,
}

/// A translation as text.
#[derive(Clone, Debug)]
pub struct Written {
    /// The text.
    pub text: String,
    /// For each link, the position of its source token and the bytes of its word in `text`. They
    /// are in the order of the source.
    pub links: Vec<(usize, Range<usize>)>,
}

impl Writer<'_> {
    /// Writes `draft`, a translation of `line`.
    pub fn write(&self, line: &Line, mut draft: Draft) -> Written {
        draft.satisfy(line);
        let (text, ranges) = if self.form.pretokenized {
            let text = draft.tokens();
            let ranges = hiero_io::words(&text).map(|word| range_in(&text, word)).collect();
            (text, ranges)
        } else {
            if line.layout.is_some() && !self.ignores_source {
                balance(&mut draft, line, self.target);
            }
            for (span, words) in
                line.sentences.iter().zip(&mut draft.sentences).filter(|_| !self.form.lowercase)
            {
                self.recase(words, line, span.clone());
            }
            let gap = SentenceGap { text: String::new(), tags: 0..0, space: None };
            let bare = Layout { gaps: vec![gap; line.sentences.len() + 1], ..Layout::default() };
            render(&draft, line, line.layout.as_ref().unwrap_or(&bare), self.target)
        };
        let mut links = draft.links();
        links.sort_unstable();
        links.dedup();
        Written {
            text,
            links: links
                .into_iter()
                .map(|(source, target)| (source, ranges[target].clone()))
                .collect(),
        }
    }
}
