//! Joins tokens into text. A token may have a *mark* on either side: the joiner `￭` for no space,
//! or the spacer `▁` for a space. Between two tokens without one, the default for their
//! [`SpacingClass`]es applies: a comma, for example, attaches to the word before it.

use std::borrow::Cow;

use crate::entities::unescape;
use crate::plain::marks::{Mark, MarkedToken};
use crate::plain::spacing::SpacingClass;
use crate::plain::split::may_hold_address;

/// Joins tokens into readable text. It undoes [`tokenize`](crate::tokenize), and also reads the
/// output of Moses' and similar tokenizers: unmarked quotes, entities and `@-@`.
pub fn detokenize(tokens: &str) -> String {
    let (mut line, mut spacing) = (String::with_capacity(tokens.len()), Spacing::default());
    for token in tokens.split_ascii_whitespace() {
        let token = MarkedToken::parse(if token == "@-@" { "￭-￭" } else { token });
        // Of the tokens of hiero's tokenizer, only a URL can hold what looks like an entity, and it
        // must stay as it is.
        let text = match unescape(token.text) {
            Cow::Owned(_) if may_hold_address(token.text) => token.text.into(),
            text => text,
        };
        line.extend(spacing.is_spaced(&MarkedToken { text: &text, ..token }).then_some(' '));
        line.push_str(&text);
    }
    line
}

/// Decides the spaces between the tokens of a text, from left to right.
#[derive(Default)]
pub(crate) struct Spacing {
    quotes: OpenQuotes,
    previous: Option<PreviousToken>,
}

struct PreviousToken {
    class: SpacingClass,
    mark: Option<Mark>,
    ends_in_s: bool,
}

impl Spacing {
    /// Takes the next token, and says whether a space comes before it.
    pub fn is_spaced(&mut self, token: &MarkedToken) -> bool {
        let mut class = SpacingClass::of(token.text);
        if token.has_no_marks() {
            let follows_s = self.previous.as_ref().is_some_and(|previous| previous.ends_in_s);
            class = self.quotes.resolve(token.text, class, follows_s);
        }
        let this = PreviousToken { class, mark: token.after, ends_in_s: token.text.ends_with('s') };
        self.previous.replace(this).is_some_and(|previous| {
            // A translation can put a joiner beside a spacer. The spacer, which is the greater,
            // wins, since a wrong space does less harm.
            let mark = previous.mark.max(token.before);
            mark.map_or_else(|| previous.class.is_spaced_from(class), |mark| mark == Mark::Spacer)
        })
    }
}

/// Which kinds of quotation are open, in text whose quotes have no marks.
#[derive(Default)]
struct OpenQuotes {
    double: bool,
    single: bool,
    angle: bool,
}

impl OpenQuotes {
    /// The spacing class of the token `text`. Ambiguous quotes of one kind open and close in
    /// turn, and any other token keeps its `class`.
    fn resolve(&mut self, text: &str, class: SpacingClass, follows_s: bool) -> SpacingClass {
        let is_open = match text {
            // The possessive of an English plural.
            "'" if !self.single && follows_s => return SpacingClass::Closing,
            "\"" | "“" | "”" | "„" => &mut self.double,
            "'" | "‘" | "’" | "‚" | "‹" | "›" => &mut self.single,
            "«" | "»" => &mut self.angle,
            _ => return class,
        };
        *is_open =
            if class == SpacingClass::Quote { !*is_open } else { class == SpacingClass::Opening };
        if *is_open { SpacingClass::Opening } else { SpacingClass::Closing }
    }
}
