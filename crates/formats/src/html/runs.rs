//! Collects HTML's tokens into runs of text and inline codes.

use std::ops::Range;

use super::elements::{is_block, stands_alone};
use super::tokens::{StartTag, Token, TokenKind};
use crate::inline::{Code, CodeKind, Part, Piece, has_words, protect_matches};
use crate::wrapping::{begins_small, margins};

/// Inline tokens in a row that are not to be translated.
struct Protected {
    range: Range<usize>,
    /// Their start tags less their end tags. Unless that is 0, they cannot be moved as a word.
    balance: isize,
}

#[derive(Default)]
pub(super) struct Runs<'a> {
    text: &'a str,
    finished: Vec<(Range<usize>, Vec<Part>)>,
    /// The run so far, each part with its place.
    current: Vec<(Range<usize>, Part)>,
    protected: Option<Protected>,
    /// Whether the run has a word that is in no link, and whether a link is open.
    has_prose: bool,
    is_in_link: bool,
    /// Whether the tokens are of the bullet or the number that Word writes before an item of a list.
    is_in_list_marker: bool,
}

impl<'a> Runs<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }

    /// Adds text of which each line is a run. `decoded` is what is written at `range`.
    pub fn push_lines(&mut self, decoded: &str, range: Range<usize>) {
        let written = &self.text[range.clone()];
        if written.matches('\n').count() != decoded.matches('\n').count() {
            return self.push(Token { kind: TokenKind::Text(decoded.to_owned()), range }, true);
        }
        let mut start = range.start;
        for (written, line) in written.split('\n').zip(decoded.split('\n')) {
            if start > range.start {
                self.end_run();
            }
            let range = start..start + written.trim_end_matches('\r').len();
            self.push(Token { kind: TokenKind::Text(line.to_owned()), range }, true);
            start += written.len() + 1;
        }
    }

    /// Adds the next token, which is to be translated or not.
    pub fn push(&mut self, Token { kind, range }: Token, translates: bool) {
        let is_comment_with =
            |part| matches!(kind, TokenKind::Other) && self.text[range.clone()].contains(part);
        if self.is_in_list_marker || is_comment_with("[if !supportLists]") {
            self.is_in_list_marker = match &kind {
                TokenKind::Start(StartTag { name, .. }) | TokenKind::End(name) => !is_block(name),
                _ => !is_comment_with("[endif]"),
            };
            return self.end_run();
        }
        // As a code, it would part the word that it stands in.
        let kind = match kind {
            TokenKind::Start(tag) if tag.name == "wbr" => TokenKind::Text(String::new()),
            kind => kind,
        };
        let code_kind = match &kind {
            TokenKind::Start(tag) if is_block(&tag.name) => return self.end_run(),
            TokenKind::End(name) if is_block(name) => return self.end_run(),
            TokenKind::Start(tag) if tag.name == "br" => Some(CodeKind::LineBreak),
            TokenKind::Start(tag) if !stands_alone(tag) => Some(CodeKind::Open(tag.name.clone())),
            TokenKind::End(name) => Some(CodeKind::Close(name.clone())),
            TokenKind::Start(_) | TokenKind::Other => Some(CodeKind::Standalone),
            TokenKind::Text(_) => None,
        };
        if !translates {
            let protected =
                self.protected.get_or_insert(Protected { range: range.clone(), balance: 0 });
            protected.range.end = range.end;
            protected.balance += isize::from(matches!(code_kind, Some(CodeKind::Open(_))));
            protected.balance -= isize::from(matches!(code_kind, Some(CodeKind::Close(_))));
            return;
        }
        self.end_protected();
        match (kind, code_kind) {
            (TokenKind::Text(text), _) => self.push_text(&text, range),
            (_, Some(kind)) => self.push_code(kind, range),
            _ => {}
        }
    }

    fn push_text(&mut self, text: &str, range: Range<usize>) {
        let has_words = text.contains(char::is_alphanumeric);
        // A line break ends a sentence, as in an address, unless a small letter follows it.
        let is_break =
            |part: &Part| matches!(part, Part::Code(code) if code.kind == CodeKind::LineBreak);
        if has_words && !begins_small(text) {
            let since_words = self.current.iter().rev().take_while(|(_, part)| !has_text(part));
            if let Some(later) = since_words.map(|(_, part)| part).position(is_break) {
                let next_line = self.current.split_off(self.current.len() - later);
                self.end_run();
                self.current = next_line;
            }
        }
        self.has_prose |= has_words && !self.is_in_link;
        self.current.push((range, Part::Text(collapse_space(text))));
    }

    fn push_code(&mut self, kind: CodeKind, range: Range<usize>) {
        match &kind {
            CodeKind::Open(name) if name == "a" => {
                // Links with no words between them are a menu, and no sentence.
                if !self.has_prose {
                    self.end_run();
                }
                self.is_in_link = true;
            }
            CodeKind::Close(name) if name == "a" => self.is_in_link = false,
            _ => {}
        }
        let code = Code::new(kind, Piece::Markup(range.clone()));
        self.current.push((
            range.clone(),
            Part::Code(Code { native: self.text[range].to_owned(), ..code }),
        ));
    }

    fn end_protected(&mut self) {
        match self.protected.take() {
            Some(Protected { range, balance: 0 }) => {
                let code = Code::new(CodeKind::Protected, Piece::Markup(range.clone()));
                self.current.push((range, Part::Code(code)));
                self.has_prose = true;
            }
            Some(_) => self.end_run(),
            None => {}
        }
    }

    fn end_run(&mut self) {
        self.end_protected();
        let (run, text) = (std::mem::take(&mut self.current), self.text);
        self.has_prose = false;
        // The layout at the ends of a run stays as it is written.
        let is_content = |(_, part): &(_, Part)| match part {
            Part::Text(text) => !text.trim().is_empty(),
            Part::Code(code) => !matches!(code.kind, CodeKind::LineBreak | CodeKind::Standalone),
        };
        let (Some(first), Some(last)) =
            (run.iter().position(is_content), run.iter().rposition(is_content))
        else {
            return;
        };
        let mut range = run[first].0.start..run[last].0.end;
        let mut parts: Vec<_> =
            run.into_iter().take(last + 1).skip(first).map(|(_, part)| part).collect();
        if !has_words(&parts) {
            return;
        }
        let [before, _, after] = margins(&text[range.clone()]);
        if let Some(Part::Text(first)) = parts.first_mut()
            && let Some(rest) = first.strip_prefix(&collapse_space(before))
        {
            (*first, range.start) = (rest.to_owned(), range.start + before.len());
        }
        if let Some(Part::Text(last)) = parts.last_mut()
            && let Some(rest) = last.strip_suffix(&collapse_space(after))
        {
            (*last, range.end) = (rest.to_owned(), range.end - after.len());
        }
        // Text that speaks of a tag is a word, and must not be taken for markup.
        self.finished
            .push((range, protect_matches(parts, regex!(r"<[/!A-Za-z][^<>]*>"), |_| true)));
    }

    /// The place and the content of each run that has words.
    pub fn finish(mut self) -> Vec<(Range<usize>, Vec<Part>)> {
        self.end_run();
        self.finished
    }
}

fn has_text(part: &Part) -> bool {
    has_words(std::slice::from_ref(part))
}

/// `text` with one space for each run of white space, as a browser shows it.
pub(super) fn collapse_space(text: &str) -> String {
    regex!(r"[ \t\r\n\x0c]+").replace_all(text, " ").into_owned()
}
