//! Fills in the empty `msgstr`s of a PO file, and marks their entries as fuzzy.
//!
//! The header changes only where gettext's tools would refuse the result: it gets the `Plural-Forms`
//! and the `Language` that a template lacks, and a charset that can hold the translations.

use encoding_rs::{UTF_8, WINDOWS_1252};
use hiero_io::{Error, Result, TextInput};
use itertools::Itertools;

use super::entries::{Entries, Entry};
use super::header::Header;
use super::plural_forms::{PluralForms, usual_rule};
use super::strings;
use crate::encoding::FileEncoding;
use crate::inline::Segment;
use crate::skeleton::{
    Direction, Edit, Extraction, ExtractionNotes, Original, Skeleton, Translated, splice,
};

pub(crate) fn extract(original: &Original, direction: Direction) -> Result<Extraction> {
    let mut entries = Entries::new(TextInput::from_text(&original.name, &original.text));
    let (mut header, mut untranslated, mut kept) = (Header::default(), Vec::new(), 0);
    // The number of forms of the plural entries that gettext will use.
    let (mut has_plurals, mut existing_forms) = (false, None);
    while let Some(entry) = entries.next_entry()? {
        has_plurals |= entry.plural.is_some();
        if entry.is_header() && header.range.is_some() {
            let message = "a second header, as if two files were joined; join them with msgcat";
            return Err(Error::line(&original.name, entry.line, message));
        } else if entry.is_header() {
            header = Header::new(&entry);
        } else if entry.translations.iter().any(|it| it.text.is_empty()) && !entry.id.is_empty() {
            untranslated.push(entry);
        } else {
            kept += 1;
            existing_forms =
                existing_forms
                    .or((entry.plural.is_some() && !entry.is_fuzzy)
                        .then_some(entry.translations.len()));
        }
    }
    if !untranslated.is_empty() {
        direction.check(header.languages(), &original.name, header.line)?;
    }
    let target_language = header.languages().to.map(str::to_owned);
    let (written_header, language) =
        (header.text.clone(), target_language.as_deref().or(direction.languages.to));
    if let Some(language) =
        language.filter(|_| header.range.is_none() || header.field("Language") == Some(""))
    {
        header.set_field("Language", &language.replace('-', "_"));
    }
    let forms = match header.plural_forms(&original.name)? {
        Some(forms) => forms,
        None if has_plurals || header.field("Plural-Forms").is_some() => {
            // Existing translations were made for gettext's default rule, if they have two forms.
            let preferred = language.filter(|_| existing_forms != Some(2));
            let rules = [preferred, Some("ja")].map(usual_rule);
            let rules = rules.map(|rule| (rule, PluralForms::parse(rule).expect("it is valid")));
            let (rule, forms) = rules
                .into_iter()
                .find_or_first(|(_, forms)| existing_forms.is_none_or(|count| count == forms.count))
                .expect("there are two");
            header.set_field("Plural-Forms", rule);
            forms
        }
        None => PluralForms::default(),
    };
    let mut segments = Vec::new();
    let messages =
        untranslated.into_iter().map(|entry| Message::new(entry, &forms, &mut segments)).collect();
    let skeleton = Box::new(Catalog { header, written_header, messages });
    Ok(Extraction {
        segments,
        skeleton,
        notes: ExtractionNotes { kept, target_language, warning: None },
    })
}

/// An entry that lacks a translation.
struct Message {
    entry: Entry,
    /// The index of the segment that each `msgstr` is to translate.
    sources: Vec<usize>,
}

impl Message {
    fn new(entry: Entry, forms: &PluralForms, segments: &mut Vec<Segment>) -> Self {
        let mut add = |text: &str| {
            segments.push(Segment::of_message(entry.comments_end, entry.syntax.parts(text), true));
            segments.len() - 1
        };
        let Some(plural) = &entry.plural else {
            return Self { sources: vec![add(&entry.id)], entry };
        };
        let mut sources = vec![add(plural); forms.count];
        // "One file" cannot serve for 21 files too.
        let placeholders = |text: &str| text.matches(['%', '{']).count();
        let lacks_count = placeholders(&entry.id) < placeholders(plural);
        if forms.index(1) != forms.general_plural() && !(lacks_count && forms.singular_is_shared())
        {
            sources[forms.index(1)] = add(&entry.id);
        }
        Self { entry, sources }
    }

    fn edits(&self, translations: &[Translated], line_end: &str) -> Vec<Edit> {
        let Self { entry, sources } = self;
        let mut edits = Vec::new();
        let insert = |offset, text| Edit { range: offset..offset, text };
        match entry.flags {
            _ if entry.is_fuzzy => {}
            Some(flags) => edits.push(insert(flags, " fuzzy,".to_owned())),
            None => edits.push(insert(entry.comments_end, format!("#, fuzzy{line_end}"))),
        }
        let write = |keyword: &str, &source: &usize| {
            let (segment, translation) = translations[source];
            strings::write(keyword, &entry.syntax.write(segment.restore(translation)), line_end)
        };
        let fields = &entry.translations;
        if entry.plural.is_some() && fields.iter().all(|field| field.text.is_empty()) {
            // A template has two forms, whatever the language needs.
            let mut forms =
                sources.iter().enumerate().map(|(form, it)| write(&format!("msgstr[{form}]"), it));
            let range = fields[0].range.start..fields[fields.len() - 1].range.end;
            edits.push(Edit { range, text: forms.join(line_end) });
        } else {
            let empty = fields.iter().zip(sources).filter(|(field, _)| field.text.is_empty());
            edits.extend(empty.map(|(it, source)| Edit {
                range: it.range.clone(),
                text: write(&it.keyword, source),
            }));
        }
        edits
    }
}

struct Catalog {
    header: Header,
    /// The header's text as the file has it.
    written_header: String,
    messages: Vec<Message>,
}

impl Skeleton for Catalog {
    fn merge(&self, original: &Original, translations: &[Translated]) -> Vec<u8> {
        let line_end = original.line_end();
        let mut edits =
            self.messages.iter().flat_map(|it| it.edits(translations, line_end)).collect_vec();
        let (mut header, mut encoding) = (self.header.clone(), original.encoding);
        let charset = &header.charset().unwrap_or_default().to_ascii_lowercase();
        // gettext reads neither UTF-16 nor a byte order mark.
        if encoding.encoding.output_encoding() == UTF_8
            || !edits.iter().all(|it| fits(&it.text, encoding, charset))
        {
            encoding = FileEncoding::UTF_8;
            if charset != "utf-8" {
                header.set_field("Content-Type", "text/plain; charset=UTF-8");
            }
        }
        let field = strings::write("msgstr", &header.text, line_end);
        match header.range {
            Some(_) if header.text == self.written_header => {}
            Some(range) => edits.push(Edit { range, text: field }),
            None => edits.insert(
                0,
                Edit {
                    range: 0..0,
                    text: format!("msgid \"\"{line_end}{field}{line_end}{line_end}"),
                },
            ),
        }
        edits.sort_by_key(|edit| edit.range.start);
        encoding.encode(&splice(&original.text, 0..original.text.len(), &edits))
    }
}

/// Whether `text` can be written in the legacy `encoding`, which the header calls `charset`.
fn fits(text: &str, encoding: FileEncoding, charset: &str) -> bool {
    if encoding.encoding == WINDOWS_1252 && !charset.contains("1252") {
        let is_latin_1 = |c: char| ('\u{a0}'..='ÿ').contains(&c) && !charset.contains("ascii");
        return text.chars().all(|c| c.is_ascii() || is_latin_1(c));
    }
    let (_, _, has_unmappable) = encoding.encoding.encode(text);
    !has_unmappable
}
