//! What the flags of an entry say of its text, where the engine could not tell from the text alone.

use regex::Regex;

use crate::inline::{Code, Part, Piece, protect_matches};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Syntax {
    #[default]
    Plain,
    /// printf's and its relatives', in which `% d` is a directive. Elsewhere it is a percentage and a
    /// word.
    Printf,
    /// That of Lisp's and Scheme's `format`, whose directives begin with `~`.
    Lisp,
    /// That of Java's `MessageFormat`, in which an apostrophe is written twice, and a literal brace
    /// between apostrophes.
    Java,
}

impl Syntax {
    pub fn of_flag(flag: &str) -> Option<Self> {
        match flag.strip_suffix("-format")? {
            "awk" | "boost" | "c" | "d" | "elisp" | "gcc-internal" | "gfc-internal" | "go"
            | "java-printf" | "javascript" | "librep" | "lua" | "objc" | "object-pascal"
            | "perl" | "php" | "python" | "ruby" | "tcl" => Some(Self::Printf),
            "lisp" | "scheme" => Some(Self::Lisp),
            "java" => Some(Self::Java),
            _ => None,
        }
    }

    pub fn parts(self, message: &str) -> Vec<Part> {
        let whole = vec![Part::Text(message.to_owned())];
        match self {
            Self::Printf if has_unusual_directive(message) => {
                with_fixed_codes(whole, printf_directives())
            }
            Self::Plain | Self::Printf => whole,
            Self::Lisp => with_fixed_codes(whole, regex!(r"~(?:[-+0-9,:@#vV]|'.)*(?s:.)")),
            Self::Java => {
                let parts = protect_matches(whole, regex!(r"''|'[{}][^']*'"), |it| it != "''");
                let unescaped = |part| match part {
                    Part::Text(text) => Part::Text(text.replace("''", "'")),
                    code => code,
                };
                parts.into_iter().map(unescaped).collect()
            }
        }
    }

    /// The message that has these translated `pieces`, of which every second is a code.
    pub fn write(self, pieces: Vec<Piece>) -> String {
        let texts = pieces.into_iter().enumerate().filter_map(|(index, piece)| match piece {
            Piece::Text(text) if self == Self::Java && index % 2 == 0 => {
                Some(text.replace('\'', "''"))
            }
            Piece::Text(text) => Some(text),
            Piece::Markup(_) => None,
        });
        texts.collect()
    }
}

fn printf_directives() -> &'static Regex {
    regex!(concat!(
        // Boost's `%1%` and `%|5d|`, and Ruby's `%<name>d`.
        r"%[0-9]*%|%\|[^|\s]*\||%<\w+>[a-z]?",
        // GCC's quotes, with the code between them.
        r"|%<(?:[^%]|%[^<>])*%>|%[<>]",
        // Free Pascal writes `0:` where C has `1$`.
        r"|%(?:\([^()]*\)|[0-9]+[$:])?[-+ #0']*[0-9*]*(?:\.[0-9*]*)?[hlLqjzt]*(?:[A-Za-z@]|<\w+>)"
    ))
}

/// Whether `message` has a directive that the engine would not take for a placeholder.
fn has_unusual_directive(message: &str) -> bool {
    let unusual = regex!(r"[ |]|^%[0-9]+:|^%[<>]$|%>$");
    printf_directives().find_iter(message).any(|it| unusual.is_match(it.as_str()))
}

/// `parts`, with a code for each match of `directives`. They take their arguments in order.
fn with_fixed_codes(parts: Vec<Part>, directives: &Regex) -> Vec<Part> {
    let fixed = |part| match part {
        Part::Code(code) => Part::Code(Code { is_fixed: true, ..code }),
        text => text,
    };
    protect_matches(parts, directives, |_| true).into_iter().map(fixed).collect()
}
