//! The ways to apply matches to a span, and the features of each.
//!
//! A rule with gaps begins where the span begins. A phrase may stand anywhere in it, and leaves
//! the parts on its sides in either order. Any rule may end before the span does, and the rest is
//! then translated after its gaps; but a gap that is last on both sides takes in the rest itself.

use hiero_grammar::Orientation;

use crate::Decoder;
use crate::feature::{Feature, Sink};
use crate::matching::{Match, Matches};
use crate::span::Span;

/// A match applied to a span.
#[derive(Clone, Copy)]
pub(crate) struct Application {
    /// The match's place in `Matches::all`.
    pub found: u32,
    pub span: Span,
    pub orientation: Orientation,
    children: [Span; 3],
    child_count: u8,
}

impl Application {
    /// The spans that it leaves, in target order.
    #[inline]
    pub fn children(&self) -> &[Span] {
        &self.children[..self.child_count.into()]
    }

    /// Its span and children as one number.
    #[inline]
    pub fn outcome(&self) -> u64 {
        let spans = self.children.iter().chain([&self.span]);
        spans
            .fold(0, |packed, span| packed << 16 | u64::from(span.start) << 8 | u64::from(span.end))
    }

    #[inline]
    fn push(&mut self, start: u8, end: u8) {
        if start < end {
            self.children[usize::from(self.child_count)] = Span::new(start, end);
            self.child_count += 1;
        }
    }

    /// The features of its shape.
    #[inline]
    pub fn features(&self, found: &Match, sink: &mut impl Sink) {
        let extent = found.pattern.extent;
        // The jumps to the first word and between the words, then on to each child and the end.
        let mut distortion = u16::from(extent.end - self.span.start - found.pattern.words);
        let (mut position, mut width, mut last_width) = (extent.end, 0, 0);
        for child in self.children() {
            distortion += u16::from(position.abs_diff(child.start));
            width += last_width;
            (position, last_width) = (child.end, child.width());
        }
        distortion += u16::from(self.span.end - position);
        sink.count(Feature::BacktrackWidth, width);
        let gaps = found.pattern.gaps();
        if gaps > 0 {
            sink.count(Feature::GappedRule, 1.0);
            sink.count(Feature::Swap, found.swapped);
            sink.count(Feature::Distortion, distortion);
            sink.count(Feature::Glue, self.children().len() > gaps);
        } else if extent.start > self.span.start {
            sink.count(Feature::GlueJump, 1.0);
            sink.count(Feature::GlueSwap, self.orientation == Orientation::RightThenLeft);
            sink.count(Feature::GlueDistortion, distortion);
        } else {
            sink.count(Feature::Glue, extent.end < self.span.end);
        }
    }
}

/// Visits the applications to `span` of the matches that `wanted` accepts.
#[inline]
pub(crate) fn for_each_application(
    decoder: &Decoder,
    matches: &Matches,
    span: Span,
    wanted: impl Fn(&Match) -> bool,
    mut visit: impl FnMut(&Application, &Match),
) {
    let (max_span, max_jump) = (decoder.max_span(), decoder.max_jump());
    let reach = span.end.min(span.start.saturating_add(max_span));
    let floating = (span.start..reach).map(|position| matches.floating(position));
    for numbers in std::iter::once(matches.anchored(span.start)).chain(floating) {
        for (number, found) in numbers.clone().zip(&matches.all[numbers]) {
            let extent = found.pattern.extent;
            if extent.end > span.end {
                break;
            }
            if !wanted(found) {
                continue;
            }
            let orientation = Orientation::of(
                (span.start < extent.start).then_some(0),
                (extent.end < span.end).then_some(1),
            );
            let bare = Application {
                found: number as u32,
                span,
                orientation,
                children: Default::default(),
                child_count: 0,
            };
            if found.pattern.gaps() > 0 {
                apply_gapped(bare, found, reach, &mut visit);
            } else if extent.start - span.start <= max_jump {
                let mut left_first = bare;
                left_first.push(span.start, extent.start);
                left_first.push(extent.end, span.end);
                visit(&left_first, found);
                if left_first.child_count == 2 && span.end == reach {
                    left_first.children.swap(0, 1);
                    visit(
                        &Application { orientation: Orientation::RightThenLeft, ..left_first },
                        found,
                    );
                }
            }
        }
    }
}

/// `reach` is where the rule must end, unless its last gap is last in the target too.
#[inline]
fn apply_gapped(
    bare: Application,
    found: &Match,
    reach: u8,
    visit: &mut impl FnMut(&Application, &Match),
) {
    let (span, pattern, extent) = (bare.span, &found.pattern, found.pattern.extent);
    if extent.end > reach || (pattern.left_gap && extent.start == span.start) {
        return;
    }
    let ends = match (pattern.right_gap, found.swapped) {
        (false, _) => extent.end..extent.end + 1,
        (true, false) => span.end.max(extent.end + 1)..span.end + 1,
        (true, true) => extent.end + 1..reach + 1,
    };
    for end in ends {
        let mut application = bare;
        application.push(span.start, extent.start);
        pattern.inner().iter().for_each(|gap| application.push(gap.start, gap.end));
        application.push(extent.end, end);
        if found.swapped {
            application.children.swap(0, 1);
            if pattern.left_gap && pattern.right_gap {
                application.orientation = Orientation::RightThenLeft;
            }
        }
        application.push(end, span.end);
        visit(&application, found);
    }
}
