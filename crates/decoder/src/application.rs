//! The ways to apply matches to a span, and the features of each.
//!
//! A rule with gaps begins where the span begins. A phrase may stand anywhere in it, and leaves
//! the parts on its sides in either order. Any rule may end before the span does, and the rest is
//! then translated after its gaps; but a gap that is last on both sides takes in the rest itself.
//!
//! An application is *open* if the child that it leaves for last ends the span, and else *closed*.

use hiero_grammar::Orientation;

use crate::Decoder;
use crate::feature::{Feature, Sink};
use crate::matching::{Match, Matches};
use crate::span::{Span, Spans};

/// A match applied to a span.
#[derive(Clone, Copy)]
pub(crate) struct Application {
    /// The match's place in `Matches::all`.
    pub found: u32,
    pub span: Span,
    pub orientation: Orientation,
    /// The spans that it leaves, in target order.
    pub children: Spans,
}

impl Application {
    /// The features of its shape.
    #[inline(always)]
    pub fn features(&self, found: &Match, sink: &mut impl Sink) {
        let extent = found.pattern.extent;
        // The jumps to the first word and between the words, then on to each child and the end.
        let mut distortion = u16::from(extent.end - self.span.start - found.pattern.words);
        let (mut position, mut width) = (self.span.end, 0);
        for (child, is_waited_for) in self.children.backwards().zip([false, true, true]) {
            distortion += u16::from(position.abs_diff(child.end));
            width += if is_waited_for { child.width() } else { 0 };
            position = child.start;
        }
        distortion += u16::from(position.abs_diff(extent.end));
        sink.count(Feature::BacktrackWidth, width);
        let gaps = found.pattern.gaps();
        if gaps > 0 {
            sink.count(Feature::GappedRule, 1.0);
            sink.count(Feature::Swap, found.swapped);
            sink.count(Feature::Distortion, distortion);
            sink.count(Feature::Glue, self.children.len() > gaps);
        } else if extent.start > self.span.start {
            sink.count(Feature::GlueJump, 1.0);
            sink.count(Feature::GlueSwap, self.orientation == Orientation::RightThenLeft);
            sink.count(Feature::GlueDistortion, distortion);
        } else {
            sink.count(Feature::Glue, extent.end < self.span.end);
        }
    }
}

/// A match that may apply to spans with one start.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub found: &'a Match,
    number: u32,
    /// The widest of those spans, and how far a rule may reach in it.
    widest: Span,
    reach: u8,
}

impl<'a> Placed<'a> {
    /// The match with this `number`, which lies within the `widest` span, if the limits allow it.
    #[inline(always)]
    pub fn new(
        decoder: &Decoder,
        matches: &'a Matches,
        number: usize,
        widest: Span,
    ) -> Option<Self> {
        let (found, reach) = (&matches.all[number], decoder.reach(widest));
        let extent = found.pattern.extent;
        let fits = match found.pattern.gaps() {
            0 => extent.start - widest.start <= decoder.max_jump(),
            _ => extent.end <= reach && !(found.pattern.left_gap && extent.start == widest.start),
        };
        fits.then_some(Self { found, number: number as u32, widest, reach })
    }

    /// Visits its open applications to the span that ends at `end`.
    #[inline(always)]
    pub fn for_each_open(&self, end: u8, mut visit: impl FnMut(&Application)) {
        let words_end = self.found.pattern.extent.end;
        let rule_ends = match (self.found.pattern.right_gap, self.found.swapped) {
            _ if words_end == end => return,
            (true, true) => words_end + 1..end.min(self.reach + 1),
            _ => words_end..words_end + 1,
        };
        rule_ends.for_each(|rule_end| visit(&self.application(rule_end, end)));
    }

    /// The ends of the spans to which it may have a closed application, of those that can arise.
    #[inline(always)]
    pub fn closed_ends(&self) -> std::ops::Range<u8> {
        let end = self.found.pattern.extent.end;
        match self.can_end_in_front() {
            true => end..end.max(self.reach) + 1,
            false => end..end + 1,
        }
    }

    /// Whether what follows its words can come before another child.
    #[inline(always)]
    fn can_end_in_front(&self) -> bool {
        let pattern = &self.found.pattern;
        match pattern.gaps() {
            0 => pattern.extent.start > self.widest.start,
            _ => pattern.right_gap && self.found.swapped,
        }
    }

    /// Its closed application to the span that ends at `end`, if it has one.
    #[inline(always)]
    pub fn closed(&self, end: u8) -> Option<Application> {
        let pattern = &self.found.pattern;
        let closes = match end == pattern.extent.end {
            true => !pattern.right_gap,
            false => end <= self.reach && self.can_end_in_front(),
        };
        closes.then(|| self.application(end, end))
    }

    /// With what lies between its words and `rule_end` as a gap, and the rest of the span after all.
    #[inline(always)]
    fn application(&self, rule_end: u8, end: u8) -> Application {
        let (start, pattern) = (self.widest.start, &self.found.pattern);
        let extent = pattern.extent;
        let (left, right) = (start < extent.start, extent.end < end);
        let mut orientation = Orientation::of(left.then_some(0), right.then_some(1));
        let mut children = pattern.gaps_after(Spans::default().and(start, extent.start));
        children = children.and(extent.end, rule_end);
        let encloses = left && extent.end < rule_end;
        if self.found.swapped || encloses {
            children = children.swapped();
        }
        if encloses {
            orientation = Orientation::RightThenLeft;
        }
        let (span, children) = (Span::new(start, end), children.and(rule_end, end));
        Application { found: self.number, span, orientation, children }
    }
}

/// Visits the applications to `span` of the matches that consume so many `words`.
#[inline]
pub(crate) fn for_each_application(
    decoder: &Decoder,
    matches: &Matches,
    span: Span,
    words: u8,
    mut visit: impl FnMut(&Application, &Match),
) {
    let floating = (span.start..decoder.reach(span)).map(|position| matches.floating(position));
    for numbers in std::iter::once(matches.anchored(span.start)).chain(floating) {
        for (number, found) in numbers.clone().zip(&matches.all[numbers]) {
            if found.pattern.extent.end > span.end {
                break;
            }
            if found.pattern.words == words
                && let Some(placed) = Placed::new(decoder, matches, number, span)
            {
                placed.for_each_open(span.end, |application| visit(application, found));
                placed.closed(span.end).inspect(|application| visit(application, found));
            }
        }
    }
}
