//! Spells out a path of the lattice: its words, its feature values and its derivation. The search
//! itself keeps only scores.

use hiero_grammar::{TargetNormalizedRule, source_text, target_text};
use hiero_nbest::{Candidate, Step};

use crate::application::Application;
use crate::feature::{Feature, Sink};
use crate::lattice::Arc;
use crate::matching::{Pattern, StandIn, stand_in};
use crate::search::end_of_sentence;
use crate::span::Span;
use crate::worker::Sentence;
use crate::{Request, SourceWord};

/// Reads the arcs of one piece's lattice.
pub(crate) struct Speller<'a> {
    pub sentence: &'a Sentence<'a>,
    pub applications: &'a [Application],
    pub source: &'a [SourceWord<'a>],
    pub request: Request,
}

impl Speller<'_> {
    fn pattern(&self, arc: &Arc) -> &Pattern {
        &self.sentence.matches.all[self.applications[arc.application as usize].found as usize]
            .pattern
    }

    fn rule(&self, arc: &Arc) -> Option<TargetNormalizedRule<'_>> {
        let id = self.sentence.options.options[arc.option as usize].rule?;
        Some(self.sentence.decoder.models.grammar.rule(id))
    }

    /// What an arc without a rule gives.
    fn stand_in(&self, arc: &Arc) -> StandIn<'_> {
        let word = &self.source[usize::from(self.pattern(arc).extent.start)];
        stand_in(&self.sentence.decoder.models.grammar, word, self.request.drop_unknown)
    }

    fn words(&self, arc: &Arc) -> impl Iterator<Item = &str> {
        let vocabulary = self.sentence.decoder.models.grammar.target_words();
        let rule = self.rule(arc);
        let copied = rule.is_none().then(|| self.stand_in(arc).word()).flatten();
        rule.into_iter()
            .flat_map(|rule| rule.target())
            .map(|word| vocabulary.word(word))
            .chain(copied)
    }

    /// Adds a number for each of the arc's words, the same for words that are spelt the same.
    pub fn word_numbers(&self, arc: &Arc, numbers: &mut Vec<u32>) {
        if let Some(rule) = self.rule(arc) {
            numbers.extend(rule.target().map(|word| word.0));
        } else if let Some(word) = self.stand_in(arc).word() {
            let known =
                self.sentence.decoder.models.grammar.target_words().id(word).map(|word| word.0);
            let first_use = || self.source.iter().take_while(|other| other.surface != word).count();
            numbers.push(known.unwrap_or_else(|| u32::MAX - first_use() as u32));
        }
    }

    /// The candidate that `path` gives, without its derivation.
    pub fn candidate(&self, path: &[Arc]) -> Candidate {
        let Sentence { decoder, matches, options, .. } = self.sentence;
        let mut candidate = Candidate {
            features: vec![0.0; decoder.weights.values().len()],
            ..Candidate::default()
        };
        let (mut states, mut length) = (self.sentence.begin(), 0);
        for arc in path {
            let application = &self.applications[arc.application as usize];
            let found = &matches.all[application.found as usize];
            let (extent, orientation, values) =
                (found.pattern.extent, application.orientation, &mut candidate.features);
            options.features(
                &options.options[arc.option as usize],
                orientation,
                &mut states,
                values,
            );
            matches.orientations.features(
                extent.start.into(),
                extent.end.into(),
                orientation,
                values,
            );
            application.features(found, values);
            values.count(Feature::BacktrackHeight, arc.height);
            for word in self.words(arc) {
                candidate.text.push_str(if length == 0 { "" } else { " " });
                candidate.text.push_str(word);
                length += 1;
            }
        }
        end_of_sentence(self.sentence, &states, &mut candidate.features);
        candidate.score = decoder.weights.score(&candidate.features);
        candidate
    }

    /// The arcs of `path`, each with the target position at which its words begin.
    pub fn placed<'p>(&self, path: &'p [Arc]) -> impl ExactSizeIterator<Item = (&'p Arc, usize)> {
        let mut length = 0;
        path.iter().map(move |arc| {
            let start = length;
            length += self.words(arc).count();
            (arc, start)
        })
    }

    /// The arc as a step whose words begin at `target_start`.
    pub fn step(&self, arc: &Arc, target_start: usize) -> Step {
        let (application, pattern, rule) =
            (&self.applications[arc.application as usize], self.pattern(arc), self.rule(arc));
        let links: Vec<_> = match rule {
            Some(rule) => rule.links().collect(),
            None => self.stand_in(arc).word().map(|_| (0, 0)).into_iter().collect(),
        };
        let mut children: Vec<_> = application.children.backwards().map(Span::range).collect();
        children.reverse();
        let place = |(symbol, word)| Some((pattern.symbols().nth(symbol)??, target_start + word));
        Step {
            span: application.span.range(),
            source: source_text(
                pattern.symbols().map(|symbol| symbol.map(|position| self.source[position].key)),
            ),
            target: target_text(
                self.words(arc),
                pattern.gaps(),
                rule.is_some_and(|rule| rule.is_swapped()),
            ),
            children,
            links: links.into_iter().filter_map(place).collect(),
            unknown: rule.is_none() && matches!(self.stand_in(arc), StandIn::Unknown(_)),
        }
    }
}
