//! The syntax of *marks*, which record where text departs from the default spacing, such as no
//! space before a comma. The *joiner* `￭` stands for no space, and the *spacer* `▁` for a space.
//!
//! A token has at most one mark on each side, and its text is never empty. So `￭-￭` is a hyphen
//! with no space on either side, and `▁` alone is that character with no mark.

const JOINER: char = '￭';
const SPACER: char = '▁';
pub(crate) const MARK_CHARACTERS: [char; 2] = [JOINER, SPACER];

/// The spacing on one side of a token. Where two marks conflict, the greater one wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    /// No space.
    Joiner,
    /// A space.
    Spacer,
}

impl Mark {
    pub fn new(has_space: bool) -> Self {
        if has_space { Self::Spacer } else { Self::Joiner }
    }

    fn character(self) -> char {
        match self {
            Self::Joiner => JOINER,
            Self::Spacer => SPACER,
        }
    }
}

/// A token's text, and the mark on each side that has one.
pub(crate) struct MarkedToken<'a> {
    pub before: Option<Mark>,
    pub text: &'a str,
    pub after: Option<Mark>,
}

impl<'a> MarkedToken<'a> {
    pub fn parse(token: &'a str) -> Self {
        let inner = token.strip_prefix(MARK_CHARACTERS).filter(|rest| !rest.is_empty());
        let before = inner.map(|_| Mark::new(token.starts_with(SPACER)));
        let inner = inner.unwrap_or(token);
        let text = inner.strip_suffix(MARK_CHARACTERS).filter(|rest| !rest.is_empty());
        let after = text.map(|_| Mark::new(inner.ends_with(SPACER)));
        Self { before, text: text.unwrap_or(inner), after }
    }

    pub fn has_no_marks(&self) -> bool {
        self.before.is_none() && self.after.is_none()
    }

    pub fn to_token(&self) -> String {
        let mut token = String::with_capacity(self.text.len());
        self.write(&mut token);
        token
    }

    pub fn write(&self, line: &mut String) {
        line.extend(self.before.map(Mark::character));
        line.push_str(self.text);
        line.extend(self.after.map(Mark::character));
    }
}

/// `token` without its marks, for the source side of a model, where spacing does not matter.
/// The result is empty only if `token` is.
pub fn unmarked(token: &str) -> &str {
    MarkedToken::parse(token).text
}

/// `token` with its marks, and `text` between them.
pub fn with_text(token: &str, text: &str) -> String {
    MarkedToken { text, ..MarkedToken::parse(token) }.to_token()
}
