//! Stacks of untranslated spans, interned so that equal stacks are one number.
//!
//! A rule is applied to the top span, and replaces it by its *children*: the spans that the rule
//! leaves untranslated. The rules that translate one child form a subtree of the derivation.
//!
//! The stacks also compute the feature `BacktrackHeight`: the sum of the heights of the *inner*
//! subtrees, those that have a later sibling. Their heights are known only when they are finished,
//! but the search needs scores early, so each rule is charged for the inner subtrees that it makes
//! taller. The counters for that are kept in the stack entry of each rule's last child.
//!
//! Say a rule leaves the children A and B. The first rule in A costs 1, since A now has height 1.
//! If that rule leaves A1 and A2, then a phrase that covers A1 costs 2: A1 has height 1, and A
//! grows to
//! 2. A phrase that covers A2 then costs nothing: A2 is a last child, and A has been paid for to
//! that depth. That is the `paid_depth` of A2.

use rustc_hash::FxHashMap;

use crate::span::{Span, Spans};

/// An interned stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SpanStack(u32);

impl SpanStack {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct StackEntry {
    span: Span,
    /// How many levels of rules this span can take before it makes the nearest enclosing inner
    /// subtree taller than has been charged for.
    paid_depth: u8,
    /// For a last child, the height so far of the earlier sibling that is being translated; `None`
    /// for other children.
    sibling_height: Option<u8>,
    below: SpanStack,
}

impl StackEntry {
    /// The entry as one word, which hashes faster than its fields.
    fn key(&self) -> u64 {
        let head = [
            self.span.start,
            self.span.end,
            self.paid_depth,
            self.sibling_height.unwrap_or(u8::MAX),
        ];
        u64::from(u32::from_le_bytes(head)) << 32 | u64::from(self.below.0)
    }
}

/// A stack whose top span has been given to a rule.
#[derive(Clone, Copy, Default)]
pub(crate) struct PoppedStack {
    pub span: Span,
    below: SpanStack,
    /// The number of inner subtrees that the rule makes taller.
    pub backtrack_height: u8,
    /// The `paid_depth` of the rule's last child.
    paid_depth: u8,
}

#[derive(Default)]
pub(crate) struct SpanStacks {
    entries: Vec<StackEntry>,
    interned: FxHashMap<u64, SpanStack>,
}

impl SpanStacks {
    /// Forgets all stacks, and returns the one that holds only `whole`.
    pub fn reset(&mut self, whole: Span) -> SpanStack {
        self.entries.clear();
        self.entries.push(StackEntry::default());
        self.interned.clear();
        self.push(&PoppedStack::default(), Spans::default().and(whole.start, whole.end))
    }

    /// The stack after a rule for the `popped` span has left `children`. The first child is on top.
    #[inline]
    pub fn push(&mut self, popped: &PoppedStack, children: Spans) -> SpanStack {
        let Some((span, earlier)) = children.split_last() else { return popped.below };
        let last = self.intern(StackEntry {
            span,
            paid_depth: popped.paid_depth,
            sibling_height: Some(0),
            below: popped.below,
        });
        earlier.backwards().fold(last, |below, span| {
            self.intern(StackEntry { span, paid_depth: 0, sibling_height: None, below })
        })
    }

    /// Takes the top span off a stack that is not empty.
    pub fn pop(&mut self, stack: SpanStack) -> PoppedStack {
        let StackEntry { span, paid_depth, sibling_height, mut below } =
            self.entries[stack.0 as usize];
        let mut height = 0;
        if below != SpanStack::EMPTY && paid_depth == 0 {
            below = self.grow(below, sibling_height.is_none(), &mut height);
        }
        PoppedStack {
            span,
            below,
            backtrack_height: height,
            paid_depth: paid_depth.saturating_sub(1),
        }
    }

    /// Adds a level to the inner subtree whose later siblings are on top of `stack`, and to each
    /// enclosing one that this makes taller. `is_new` says that this is the subtree's first level.
    /// `grown` is raised by 1 for each subtree that grows. Returns `stack` with its counters
    /// updated.
    fn grow(&mut self, stack: SpanStack, is_new: bool, grown: &mut u8) -> SpanStack {
        let mut entry = self.entries[stack.0 as usize];
        let Some(height) = entry.sibling_height else {
            entry.below = self.grow(entry.below, is_new, grown);
            return self.intern(entry);
        };
        *grown += 1;
        // No subtree encloses the bottom entry. Counters there would only prevent recombination.
        if entry.below == SpanStack::EMPTY {
            return stack;
        }
        let height = if is_new { 1 } else { height + 1 };
        entry.sibling_height = Some(height);
        if height > entry.paid_depth {
            entry.paid_depth = height;
            entry.below = self.grow(entry.below, false, grown);
        }
        self.intern(entry)
    }

    #[inline]
    fn intern(&mut self, entry: StackEntry) -> SpanStack {
        *self.interned.entry(entry.key()).or_insert_with(|| {
            self.entries.push(entry);
            SpanStack(self.entries.len() as u32 - 1)
        })
    }
}
