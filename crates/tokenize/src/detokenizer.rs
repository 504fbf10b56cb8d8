//! Joins tokens into text. A token may have a *mark* on either side: the joiner `￭` for no space,
//! or the spacer `▁` for a space. Between two tokens without one, the default for their
//! [`SpacingClass`]es applies: a comma, for example, attaches to the word before it.

use std::borrow::Cow;
use std::ops::Range;

use crate::entities::unescape;
use crate::marks::{Mark, MarkedToken};
use crate::spacing::SpacingClass;
use crate::split::may_hold_address;

/// Joins tokens into readable text. It undoes [`tokenize`](crate::tokenize), and also reads the
/// output of Moses' and similar tokenizers: unmarked quotes, entities and `@-@`.
pub fn detokenize(tokens: &str) -> String {
    detokenize_with_offsets(tokens, drop)
}

/// Like [`detokenize`], and calls `on_token` with the byte range of each token in the text.
pub(crate) fn detokenize_with_offsets(
    tokens: &str,
    mut on_token: impl FnMut(Range<usize>),
) -> String {
    let mut line = String::with_capacity(tokens.len());
    let mut quotes = OpenQuotes::default();
    let mut previous: Option<(SpacingClass, Option<Mark>)> = None;
    for token in tokens.split_ascii_whitespace() {
        let token = MarkedToken::parse(if token == "@-@" { "￭-￭" } else { token });
        // Of the tokens of hiero's tokenizer, only a URL can hold what looks like an entity, and it
        // must stay as it is.
        let text = match unescape(token.text) {
            Cow::Owned(_) if may_hold_address(token.text) => token.text.into(),
            text => text,
        };
        let mut class = SpacingClass::of(&text);
        if token.has_no_marks() {
            class = quotes.resolve(&text, class, &line);
        }
        if let Some((left_class, left_mark)) = previous {
            // A translation can put a joiner beside a spacer. The spacer, which is the greater,
            // wins, since a wrong space does less harm.
            let mark = left_mark.max(token.before);
            if mark.map_or_else(|| left_class.is_spaced_from(class), |mark| mark == Mark::Spacer) {
                line.push(' ');
            }
        }
        on_token(line.len()..line.len() + text.len());
        line.push_str(&text);
        previous = Some((class, token.after));
    }
    line
}

/// Which kinds of quotation are open, in text whose quotes have no marks.
#[derive(Default)]
struct OpenQuotes {
    double: bool,
    single: bool,
    angle: bool,
}

impl OpenQuotes {
    /// The spacing class of the token `text` when it follows `line`. Ambiguous quotes of one kind
    /// open and close in turn, and any other token keeps its `class`.
    fn resolve(&mut self, text: &str, class: SpacingClass, line: &str) -> SpacingClass {
        let is_open = match text {
            // The possessive of an English plural.
            "'" if !self.single && line.ends_with('s') => return SpacingClass::Closing,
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
