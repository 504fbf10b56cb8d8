//! The constraints of one segment, as a test of each *application*: a rule placed in a span, which
//! translates its own words first and then its children in order.
//!
//! The stack of spans makes the test local. Whatever lies below a span on the stack is translated
//! after all of it, so if each application orders its own words and children rightly, so does the
//! whole derivation. Translating word by word from left to right always passes, so the search has
//! no dead end. Future costs ignore the constraints, and are then optimistic.

use std::ops::Range;

use hiero_tokenize::Constraints;
use itertools::Itertools;
use smallvec::SmallVec;

use super::application::Application;
use crate::span::Span;

/// A set of source positions, with a bit for each. A segment has at most 120 words.
type Words = u128;

fn words_of(span: Range<usize>) -> Words {
    if span.is_empty() { 0 } else { (1 << span.end) - (1 << span.start) }
}

/// Two sets of words, of which all of the first are translated before any of the second.
struct Precedence {
    first: Words,
    second: Words,
}

#[derive(Default)]
pub(crate) struct ReorderingConstraints {
    /// The words that continue a forced span, and so may neither begin a child nor follow one.
    continuations: Words,
    precedences: Vec<Precedence>,
    zones: Vec<Words>,
}

impl ReorderingConstraints {
    /// The positions of `constraints` count from the start of the segment.
    pub fn new(constraints: &Constraints) -> Self {
        let walls = constraints.walls.iter().map(|wall| Precedence {
            first: words_of(wall.scope.start..wall.position),
            second: words_of(wall.position..wall.scope.end),
        });
        let free = constraints
            .positional
            .iter()
            .filter(|&&position| constraints.forced_at(position).is_none());
        let positional = free
            .tuple_windows()
            .map(|(first, second)| Precedence { first: 1 << first, second: 1 << second });
        let continuations = constraints
            .forced
            .iter()
            .map(|forced| words_of(forced.span.start + 1..forced.span.end));
        Self {
            continuations: continuations.sum(),
            precedences: walls.chain(positional).collect(),
            zones: constraints.zones.iter().cloned().map(words_of).collect(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.continuations == 0 && self.precedences.is_empty() && self.zones.is_empty()
    }

    pub fn allows(&self, application: &Application) -> bool {
        let cuts_forced =
            |child: Span| self.continuations & (1 << child.start | 1 << child.end) != 0;
        if application.children.backwards().any(cuts_forced) {
            return false;
        }
        let span = words_of(application.span.range());
        let mut parts: SmallVec<[Words; 4]> =
            application.children.backwards().map(|child| words_of(child.range())).collect();
        parts.push(span - parts.iter().sum::<Words>());
        parts.reverse();
        self.precedences.iter().all(|precedence| precedence.is_kept(&parts))
            && self.zones.iter().all(|&zone| is_unbroken(zone, span, &parts))
    }
}

impl Precedence {
    /// `parts` are the rule's own words and then its children, in the order of translation.
    fn is_kept(&self, parts: &[Words]) -> bool {
        let first_of_second = parts.iter().position(|part| part & self.second != 0);
        first_of_second.is_none_or(|index| {
            // A child may hold words of both, and order them later. The rule's own words may not.
            let later = if index == 0 { parts } else { &parts[index + 1..] };
            later.iter().all(|part| part & self.first == 0)
        })
    }
}

/// Whether `parts`, which divide `span`, finish `zone` once they have begun it.
fn is_unbroken(zone: Words, span: Words, parts: &[Words]) -> bool {
    let mut left = zone & span;
    for (index, &part) in parts.iter().enumerate() {
        if left == 0 || span & !zone == 0 {
            break;
        }
        let (has_begun, is_child) = (left != zone, index > 0);
        let is_allowed = if part & !zone == 0 {
            true
        } else if part & zone == 0 {
            !has_begun
        } else {
            // A child may hold the whole zone, or begin with the rest of it.
            let begins_in_zone = zone >> part.trailing_zeros() & 1 == 1;
            is_child && part & zone == left && (!has_begun || begins_in_zone)
        };
        if !is_allowed {
            return false;
        }
        left &= !part;
    }
    true
}
