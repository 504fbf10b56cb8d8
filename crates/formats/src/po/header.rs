//! The header of a PO file: the translation of the empty `msgid`, with a field on each line.

use std::ops::Range;

use hiero_io::{Error, Result};

use super::entries::Entry;
use super::plural_forms::PluralForms;
use crate::language::WantedLanguages;

#[derive(Clone, Default)]
pub(super) struct Header {
    pub text: String,
    /// The place of its `msgstr`, or `None` if the file has no header.
    pub range: Option<Range<usize>>,
    pub line: usize,
}

impl Header {
    pub fn new(entry: &Entry) -> Self {
        let field = &entry.translations[0];
        Self { text: field.text.clone(), range: Some(field.range.clone()), line: entry.line }
    }

    /// The value of the field `name`, which is empty if a template has left it to be filled in.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.text.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim()))
    }

    pub fn set_field(&mut self, name: &str, value: &str) {
        let (start, new) = (format!("{name}:"), format!("{name}: {}\n", value.replace('\n', " ")));
        let mut lines: Vec<_> = self.text.lines().map(|line| format!("{line}\n")).collect();
        match lines.iter_mut().find(|line| line.starts_with(&start)) {
            Some(line) => *line = new,
            None => lines.push(new),
        }
        self.text = lines.concat();
    }

    /// The charset, unless it is missing or is a template's blank.
    pub fn charset(&self) -> Option<&str> {
        let (_, charset) = self.field("Content-Type")?.split_once("charset=")?;
        charset.split([' ', ';']).next().filter(|it| !["", "CHARSET"].contains(it))
    }

    /// gettext itself records only the target's language.
    pub fn languages(&self) -> WantedLanguages<'_> {
        let [from, to] =
            ["X-Source-Language", "Language"].map(|it| self.field(it).filter(|it| !it.is_empty()));
        WantedLanguages { from, to }
    }

    /// The plural forms, unless the field is missing or is a template's. `name` is the file's.
    pub fn plural_forms(&self, name: &str) -> Result<Option<PluralForms>> {
        let field =
            self.field("Plural-Forms").filter(|it| !it.is_empty() && !it.contains("INTEGER"));
        let parse = |field| {
            PluralForms::parse(field).ok_or_else(|| {
                let message = "the header's Plural-Forms is malformed; it must be like \"nplurals=2; plural=n != 1;\"";
                Error::line(name, self.line, message)
            })
        };
        field.map(parse).transpose()
    }
}
