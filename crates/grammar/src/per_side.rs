//! A pair of values, one for each language.

/// One value for the source language and one for the target language.
#[derive(Clone, Copy, Default)]
pub(crate) struct PerSide<T> {
    pub source: T,
    pub target: T,
}

impl<T> PerSide<T> {
    pub fn as_ref(&self) -> PerSide<&T> {
        PerSide { source: &self.source, target: &self.target }
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> PerSide<U> {
        PerSide { source: convert(self.source), target: convert(self.target) }
    }
}
