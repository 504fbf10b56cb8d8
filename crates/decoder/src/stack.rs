//! Stacks of untranslated spans, interned so that equal stacks are one number.
//!
//! The stacks also carry what the backtrack penalty by height needs. That penalty is the sum of
//! the heights of the subtrees that a sibling waits for, and it is paid a level at a time, as each
//! such subtree grows. The last child of a rule keeps the accounts for its siblings.

use rustc_hash::FxHashMap;

use crate::span::{Span, Spans};

/// An interned stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SpanStack(u32);

impl SpanStack {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Entry {
    span: Span,
    /// The levels below its parent that the enclosing waited-for subtree has already paid for.
    headroom: u8,
    /// For a last child, the height of the sibling being translated; `None` for other children.
    sibling_height: Option<u8>,
    below: SpanStack,
}

impl Entry {
    /// The entry as one word, which hashes faster than its fields.
    fn key(&self) -> u64 {
        let head =
            [self.span.start, self.span.end, self.headroom, self.sibling_height.unwrap_or(u8::MAX)];
        u64::from(u32::from_le_bytes(head)) << 32 | u64::from(self.below.0)
    }
}

/// A stack whose top span has been given to a rule.
#[derive(Clone, Copy, Default)]
pub(crate) struct Popped {
    pub span: Span,
    below: SpanStack,
    /// The number of waited-for subtrees that the rule makes taller.
    pub height: u8,
    /// The headroom of the rule's last child.
    headroom: u8,
}

#[derive(Default)]
pub(crate) struct SpanStacks {
    entries: Vec<Entry>,
    numbers: FxHashMap<u64, SpanStack>,
}

impl SpanStacks {
    /// Forgets all stacks, and returns the one that holds only `whole`.
    pub fn reset(&mut self, whole: Span) -> SpanStack {
        self.entries.clear();
        self.entries.push(Entry::default());
        self.numbers.clear();
        self.push(&Popped::default(), Spans::default().and(whole.start, whole.end))
    }

    /// The stack after the rule that took `popped` has left `children`, the first on top.
    #[inline]
    pub fn push(&mut self, popped: &Popped, children: Spans) -> SpanStack {
        let Some((span, earlier)) = children.split_last() else { return popped.below };
        let last = self.intern(Entry {
            span,
            headroom: popped.headroom,
            sibling_height: Some(0),
            below: popped.below,
        });
        earlier.backwards().fold(last, |below, span| {
            self.intern(Entry { span, headroom: 0, sibling_height: None, below })
        })
    }

    /// Takes the top span off a stack that is not empty.
    pub fn pop(&mut self, stack: SpanStack) -> Popped {
        let Entry { span, headroom, sibling_height, mut below } = self.entries[stack.0 as usize];
        let mut height = 0;
        if below != SpanStack::EMPTY && headroom == 0 {
            below = self.grow(below, sibling_height.is_none(), &mut height);
        }
        Popped { span, below, height, headroom: headroom.saturating_sub(1) }
    }

    /// Adds a level to the subtree that `stack` waits for, which may be a new one, and to each
    /// enclosing one that this makes taller.
    fn grow(&mut self, stack: SpanStack, is_new: bool, grown: &mut u8) -> SpanStack {
        let mut entry = self.entries[stack.0 as usize];
        let Some(height) = entry.sibling_height else {
            entry.below = self.grow(entry.below, is_new, grown);
            return self.intern(entry);
        };
        *grown += 1;
        // Nothing encloses the bottom entry, so it keeps no accounts that would split hypotheses.
        if entry.below == SpanStack::EMPTY {
            return stack;
        }
        let height = if is_new { 1 } else { height + 1 };
        entry.sibling_height = Some(height);
        if height > entry.headroom {
            entry.headroom = height;
            entry.below = self.grow(entry.below, false, grown);
        }
        self.intern(entry)
    }

    #[inline]
    fn intern(&mut self, entry: Entry) -> SpanStack {
        *self.numbers.entry(entry.key()).or_insert_with(|| {
            self.entries.push(entry);
            SpanStack(self.entries.len() as u32 - 1)
        })
    }
}
