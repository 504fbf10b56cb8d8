//! Reads a path of the lattice: its target words, its feature values and its derivation.
//!
//! An arc names an *application*, which says where a source side lies in an untranslated span, and
//! an *option*, which is one translation of that side. A word without a rule has a *pass-through*
//! option: it is translated by the lexical tables, or else copied or dropped.

use std::hash::BuildHasher;

use hiero_corpus::WordId;
use hiero_grammar::{RuleSource, source_text, target_text};
use hiero_nbest::{Candidate, DerivationStep};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::chart::{Match, Matches, PassThrough, Segment};
use crate::decoder::Decoder;
use crate::features::{Feature, FeatureSink};
use crate::options::OptionCache;
use crate::request::Request;
use crate::search::{Arc, Search};
use crate::span::Span;

/// All that the arcs of one finished search refer to.
pub(crate) struct PathReader<'a, R> {
    pub decoder: &'a Decoder,
    pub rules: &'a R,
    pub options: &'a OptionCache,
    pub matches: &'a Matches,
    pub search: &'a Search,
    pub segment: Segment<'a>,
    pub request: Request,
}

impl<R: RuleSource> PathReader<'_, R> {
    fn matched(&self, arc: &Arc) -> &Match {
        &self.matches.all[self.search.application(arc.application).match_id]
    }

    /// The translation of the arc, if it has no rule.
    fn pass_through(&self, arc: &Arc) -> Option<PassThrough<'_>> {
        self.options.options[arc.option].rule.is_none().then(|| {
            let Match { pattern, alternative, .. } = self.matched(arc);
            self.segment.pass_through(
                pattern.extent.start.into(),
                *alternative as usize,
                self.decoder,
                self.rules,
            )
        })
    }

    fn target_words(&self, arc: &Arc) -> impl Iterator<Item = &str> {
        let ids = self.options.rule(arc.option).into_iter().flat_map(|rule| rule.target());
        let passed_through = self.pass_through(arc).into_iter().flat_map(PassThrough::target_words);
        ids.map(|id| self.rules.target_word(id)).chain(passed_through)
    }

    /// Appends an id for each target word of `arc`. Words that are spelt alike get the same id.
    pub fn push_word_ids(&self, arc: &Arc, ids: &mut Vec<WordId>) {
        ids.extend(self.options.rule(arc.option).into_iter().flat_map(|rule| rule.target()));
        for word in self.pass_through(arc).into_iter().flat_map(PassThrough::target_words) {
            // A word that the vocabulary lacks gets an id from the upper half of the range.
            let by_hash = || WordId(FxBuildHasher.hash_one(word) as u32 | 1 << 31);
            ids.push(self.rules.target_word_id(word).unwrap_or_else(by_hash));
        }
    }

    /// The candidate that `path` gives, without its derivation.
    pub fn candidate(&self, path: &[Arc]) -> Candidate {
        let Self { decoder, matches, options, .. } = self;
        let (mut text, mut features) = (String::new(), vec![0.0; decoder.weights().values().len()]);
        let (mut states, mut length) = (decoder.initial_lm_states(), 0);
        for arc in path {
            let application = self.search.application(arc.application);
            let (matched, orientation) =
                (&matches.all[application.match_id], application.orientation);
            options.add_features(decoder, arc.option, orientation, &mut states, &mut features);
            matches.word_orientations.add_features(
                matched.pattern.extent,
                orientation,
                &mut features,
            );
            application.add_features(matched, &mut features);
            features.add(Feature::BacktrackHeight, arc.backtrack_height);
            if let Some(PassThrough::Forced(translation)) = self.pass_through(arc) {
                decoder.add_given_probability(translation.log_probability, &mut features);
            }
            for word in self.target_words(arc) {
                text.push_str(if length == 0 { "" } else { " " });
                text.push_str(word);
                length += 1;
            }
        }
        decoder.add_end_of_sentence(&states, &mut features);
        Candidate {
            text,
            score: decoder.weights().score(&features),
            features,
            ..Candidate::default()
        }
    }

    /// The arcs of `path`, each with the target position of its first word.
    pub fn with_target_starts<'p>(
        &self,
        path: &'p [Arc],
    ) -> impl ExactSizeIterator<Item = (&'p Arc, usize)> {
        let mut length = 0;
        path.iter().map(move |arc| {
            let start = length;
            length += self.options.options[arc.option].length as usize;
            (arc, start)
        })
    }

    /// `arc` as a step of a derivation, whose words begin at `target_start`.
    pub fn step(&self, arc: &Arc, target_start: usize) -> DerivationStep {
        let application = self.search.application(arc.application);
        let (pattern, rule) = (&self.matched(arc).pattern, self.options.rule(arc.option));
        let rule_links: Vec<_> = match rule {
            Some(rule) => rule.links().collect(),
            None => (0..pattern.word_count.into())
                .cartesian_product(0..self.target_words(arc).count())
                .collect(),
        };
        // Turns a link's positions within the rule into positions within the sentence.
        let in_sentence =
            |(symbol, word)| Some((pattern.symbols().nth(symbol)??, target_start + word));
        let source_words =
            pattern.symbols().map(|it| it.map(|position| self.segment.words[position].key));
        let is_swapped = rule.is_some_and(|rule| rule.is_swapped());
        let is_unknown = matches!(self.pass_through(arc), Some(PassThrough::Unknown(_)));
        let mut children: Vec<_> = application.children.backwards().map(Span::range).collect();
        children.reverse();
        DerivationStep {
            span: application.span.range(),
            source: source_text(source_words),
            target: target_text(self.target_words(arc), pattern.gap_count(), is_swapped),
            children,
            links: rule_links.into_iter().filter_map(in_sentence).collect(),
            unknown_word: is_unknown.then_some(pattern.extent.start.into()),
        }
    }
}
