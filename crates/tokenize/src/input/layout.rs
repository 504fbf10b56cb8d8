//! What a raw line has besides its tokens: tags, the white space between its sentences, and the way
//! in which it escapes characters.

use std::ops::Range;

use crate::spans::span::TagRole;

#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// In the order of the line.
    pub tags: Vec<LiftedTag>,
    /// What is before each sentence, and after the last.
    pub gaps: Vec<SentenceGap>,
    /// The characters that the translation must write as entities, each with its entity.
    pub escapes: Vec<(char, String)>,
    /// Whether it has tags, brackets, quotes or a word in capitals, all of which follow the links.
    pub needs_links: bool,
}

/// A tag that was taken out of the text.
#[derive(Clone, Debug)]
pub(crate) struct LiftedTag {
    pub text: String,
    pub role: TagRole,
    /// The position of the token after it. A pair within a word is widened to that word.
    pub position: usize,
    pub is_spaced_before: bool,
    pub is_spaced_after: bool,
    /// Whether it is all that parts two words, as in `one<br>two`.
    pub is_separator: bool,
}

/// The tags and white space between two sentences, or at an end of the line.
#[derive(Clone, Debug)]
pub(crate) struct SentenceGap {
    pub text: String,
    /// The indices of its tags.
    pub tags: Range<usize>,
    /// The white space to write if the tags have moved, or `None` for the usual space, if any.
    pub space: Option<String>,
}
