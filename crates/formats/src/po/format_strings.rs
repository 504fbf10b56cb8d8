//! What the flags of an entry say of its text, where the engine could not tell from the text alone.

use crate::inline::{Part, Piece, protect_matches};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Syntax {
    #[default]
    Plain,
    /// printf's, in which `% d` is a directive. Elsewhere it is a percentage and a word.
    Printf,
    /// That of Java's `MessageFormat`, in which an apostrophe is written twice.
    Java,
}

impl Syntax {
    pub fn of_flag(flag: &str) -> Option<Self> {
        match flag {
            "c-format" | "objc-format" | "python-format" | "perl-format" | "php-format" => {
                Some(Self::Printf)
            }
            "java-format" => Some(Self::Java),
            _ => None,
        }
    }

    pub fn parts(self, message: &str) -> Vec<Part> {
        let whole = vec![Part::Text(if self == Self::Java {
            message.replace("''", "'")
        } else {
            message.to_owned()
        })];
        let directives = regex!(
            r"%%|%(?:\([^()]*\)|[0-9]+\$)?[-+ #0']*[0-9*]*(?:\.[0-9*]*)?[hlLqjzt]*(?:[A-Za-z@]|<\w+>)"
        );
        if self != Self::Printf
            || !directives.find_iter(message).any(|it| it.as_str().contains(' '))
        {
            return whole;
        }
        let mut parts = protect_matches(whole, directives, |_| true);
        for part in &mut parts {
            if let Part::Code(code) = part {
                code.is_fixed = true;
            }
        }
        parts
    }

    /// The message that has these translated `pieces`.
    pub fn write(self, pieces: Vec<Piece>) -> String {
        let texts = pieces.into_iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(text),
            Piece::Markup(_) => None,
        });
        let text: String = texts.collect();
        if self == Self::Java { text.replace('\'', "''") } else { text }
    }
}
