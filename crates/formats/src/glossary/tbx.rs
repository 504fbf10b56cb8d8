//! Reads TermBase eXchange (ISO 30042): TBX 2, and TBX 3 in its DCA and DCT styles.
//!
//! A concept (`termEntry`, `conceptEntry`) has a section for each language (`langSet`, `langSec`),
//! and that has a section for each term (`tig`, `ntig`, `termSec`), with the term and its status.
//! Namespace prefixes are ignored. No DTD is read, so no entity is fetched or expanded but the five
//! that XML predefines.

use hiero_io::{Error, Result, escape_controls};
use indexmap::IndexSet;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::language::{FileLanguage, Language, choose_sides};
use super::{GlossaryEntry, GlossaryLanguages, clean_term, excerpt, other_format, push_pairs};

/// The data categories that hold a term's status. Each is the `type` of a `termNote` in the DCA
/// style, and an element in the DCT style.
const STATUS_CATEGORIES: &[&str] =
    &["administrativeStatus", "normativeAuthorization", "usageStatus", "termStatus"];
/// How the statuses of terms to avoid begin. The last two are TBX-Basic's words for the first two.
const DEPRECATED: &[&str] = &["deprecated", "superseded", "notrecommended", "obsolete"];

/// Whether `text` is an XML document, and not a table whose first term is a tag, such as `<br>`.
pub(super) fn is_xml(text: &str) -> bool {
    let Some(markup) = text.trim_start().strip_prefix('<') else { return false };
    let name = markup.split(|c: char| c.is_whitespace() || ">/:".contains(c)).next();
    let name = name.unwrap_or_default().to_ascii_lowercase();
    name.starts_with("!--")
        || ["?xml", "!doctype", "martif", "tbx", "tmx", "xliff"].contains(&&*name)
}

/// Reads `text`, the contents of the file `name`.
pub(super) fn read(
    name: &str,
    text: &str,
    wanted: GlossaryLanguages,
) -> Result<Vec<GlossaryEntry>> {
    let file = File { name, text };
    let base = file.parse()?;
    if base.concepts.iter().all(|concept| concept.terms.is_empty()) {
        return Ok(Vec::new());
    }
    let languages: Vec<_> = base
        .tags
        .iter()
        .map(|label| FileLanguage { label, language: Language::new(label) })
        .collect();
    let sides = choose_sides(&languages, wanted, base.root_language.as_ref())
        .map_err(|message| Error::file(name, message))?;
    let mut entries = Vec::new();
    for concept in base.concepts {
        let (mut sources, mut targets) = (Vec::new(), Vec::new());
        for term in concept.terms {
            // A deprecated source term still occurs in texts, and needs its translation.
            let side = if sides.source.binary_search(&term.tag).is_ok() {
                &mut sources
            } else if sides.target.binary_search(&term.tag).is_ok() && !term.is_deprecated {
                &mut targets
            } else {
                continue;
            };
            let text =
                clean_term(&term.text).map_err(|message| file.error(term.offset, message))?;
            side.extend(Some(text).filter(|text| !text.is_empty()));
        }
        push_pairs(&mut entries, &sources, &targets)
            .map_err(|message| file.error(concept.offset, message))?;
    }
    Ok(entries)
}

struct Term {
    /// Where its element begins in the file, in bytes.
    offset: usize,
    /// Its language, as an index into [`TermBase::tags`].
    tag: usize,
    text: String,
    is_deprecated: bool,
}

struct Concept {
    /// Where its element begins in the file, in bytes.
    offset: usize,
    terms: Vec<Term>,
}

/// The terms of all languages. The sides can be chosen only when all the languages are known.
#[derive(Default)]
struct TermBase {
    root_language: Option<Language>,
    /// The values of `xml:lang`, in the order in which they are met.
    tags: IndexSet<String>,
    concepts: Vec<Concept>,
}

/// What an open element is to this reader. Any other element is the same as its parent, so that
/// groups such as `termGrp` and inline markup such as `hi` are transparent.
#[derive(Clone, Copy)]
enum Scope {
    Document,
    Concept,
    Language { tag: usize },
    TermSection { tag: usize },
    Term,
    Status,
    Ignored,
}

struct OpenElement {
    offset: usize,
    scope: Scope,
    /// Whether the scope is this element's own, and not its parent's.
    begins_scope: bool,
}

struct File<'a> {
    name: &'a str,
    text: &'a str,
}

impl File<'_> {
    fn error(&self, offset: usize, message: impl ToString) -> Error {
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Error::line(self.name, line, message)
    }

    fn parse(&self) -> Result<TermBase> {
        let mut reader = Reader::from_str(self.text);
        reader.config_mut().expand_empty_elements = true;
        let (mut parser, mut has_root) = (Parser::default(), false);
        loop {
            let offset = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(|cause| {
                self.error(offset.max(reader.error_position() as usize), malformed(cause))
            })?;
            let is_outside = parser.open.is_empty();
            let here = |message| self.error(offset, message);
            match event {
                Event::Start(element) if is_outside && !has_root => {
                    self.check_root(&element)?;
                    has_root = true;
                    parser.start(&element, offset).map_err(here)?;
                }
                Event::Text(text) if is_outside && text.trim().is_empty() => {}
                Event::Start(_) | Event::Text(_) | Event::CData(_) | Event::GeneralRef(_)
                    if is_outside =>
                {
                    let rest = self.text.get(offset..).unwrap_or_default();
                    let offset = offset + rest.len() - rest.trim_start().len();
                    return Err(self.error(offset, malformed("text outside the root element")));
                }
                Event::Start(element) => parser.start(&element, offset).map_err(here)?,
                Event::End(_) => parser.end(),
                Event::Text(text) => parser.push_text(&text),
                Event::CData(text) => parser.push_text(&text),
                Event::GeneralRef(reference) => parser.push_reference(&reference).map_err(here)?,
                Event::Eof => break,
                _ => {}
            }
        }
        match parser.open.last() {
            Some(open) => Err(self.error(open.offset, malformed("this element is never closed"))),
            None if !has_root => Err(self.error(0, malformed("there is no root element"))),
            None => Ok(parser.base),
        }
    }

    fn check_root(&self, root: &BytesStart) -> Result<()> {
        let name = root.local_name().into_inner();
        let format = match &*name.to_ascii_lowercase() {
            "martif" | "tbx" => return Ok(()),
            "tmx" => "TMX, a translation memory".to_owned(),
            "xliff" => "XLIFF, a file of text to translate".to_owned(),
            _ => format!("XML with the root element {}", excerpt(name)),
        };
        Err(other_format(self.name, &format))
    }
}

/// Builds a [`TermBase`] from the events of a document.
#[derive(Default)]
struct Parser {
    base: TermBase,
    open: Vec<OpenElement>,
    /// The terms of the open concept.
    terms: Vec<Term>,
    /// The index in `terms` at which the open term section begins.
    section_start: usize,
    section_is_deprecated: bool,
    /// The text of the open status.
    status: String,
}

impl Parser {
    fn scope(&self) -> Scope {
        self.open.last().map_or(Scope::Document, |open| open.scope)
    }

    fn start(&mut self, element: &BytesStart, offset: usize) -> Result<(), String> {
        if self.open.is_empty() {
            self.base.root_language = attribute(element, "lang")?.map(|tag| Language::new(&tag));
        }
        let name = element.local_name().into_inner();
        let own_scope = match (self.scope(), name) {
            (Scope::Document, "martifHeader" | "tbxHeader" | "back") => Some(Scope::Ignored),
            (Scope::Document, "termEntry" | "conceptEntry") => Some(Scope::Concept),
            (Scope::Concept, "langSet" | "langSec") => {
                let tag = attribute(element, "lang")?.filter(|tag| !tag.is_empty());
                let tag = tag.ok_or_else(|| format!("<{name}> has no xml:lang"))?;
                Some(Scope::Language { tag: self.base.tags.insert_full(tag).0 })
            }
            (Scope::Language { tag }, "tig" | "ntig" | "termSec") => {
                (self.section_start, self.section_is_deprecated) = (self.terms.len(), false);
                Some(Scope::TermSection { tag })
            }
            (Scope::Language { tag } | Scope::TermSection { tag }, "term") => {
                self.terms.push(Term { offset, tag, text: String::new(), is_deprecated: false });
                Some(Scope::Term)
            }
            (Scope::Document | Scope::Concept, "term") => {
                return Err("<term> must be in a concept's <langSet> or <langSec>".to_owned());
            }
            // The notes in these are about the parts of the term.
            (Scope::TermSection { .. }, "termCompList" | "termCompSec") => Some(Scope::Ignored),
            (Scope::TermSection { .. }, "termNote") => attribute(element, "type")?
                .filter(|category| STATUS_CATEGORIES.contains(&&**category))
                .map(|_| Scope::Status),
            (Scope::TermSection { .. }, _) if STATUS_CATEGORIES.contains(&name) => {
                Some(Scope::Status)
            }
            // These hold another format's codes, such as `&lt;b&gt;`, and no text.
            (Scope::Term, "bpt" | "ept" | "ph") => Some(Scope::Ignored),
            _ => None,
        };
        let scope = own_scope.unwrap_or(self.scope());
        self.open.push(OpenElement { offset, scope, begins_scope: own_scope.is_some() });
        Ok(())
    }

    fn end(&mut self) {
        let Some(element) = self.open.pop().filter(|element| element.begins_scope) else { return };
        match element.scope {
            Scope::Concept => {
                let terms = std::mem::take(&mut self.terms);
                self.base.concepts.push(Concept { offset: element.offset, terms });
            }
            Scope::TermSection { .. } => {
                for term in &mut self.terms[self.section_start..] {
                    term.is_deprecated = self.section_is_deprecated;
                }
            }
            Scope::Status => {
                let status = std::mem::take(&mut self.status).to_ascii_lowercase();
                let status = status.replace(char::is_whitespace, "");
                self.section_is_deprecated |=
                    DEPRECATED.iter().any(|word| status.starts_with(word));
            }
            _ => {}
        }
    }

    fn push_text(&mut self, text: &str) {
        match (self.scope(), self.terms.last_mut()) {
            (Scope::Term, Some(term)) => term.text.push_str(text),
            (Scope::Status, _) => self.status.push_str(text),
            _ => {}
        }
    }

    fn push_reference(&mut self, reference: &BytesRef) -> Result<(), String> {
        if let Some(character) = reference.resolve_char_ref().map_err(malformed)? {
            self.push_text(character.encode_utf8(&mut [0; 4]));
        } else if let Some(text) = resolve_xml_entity(reference) {
            self.push_text(text);
        } else if matches!(self.scope(), Scope::Term) {
            return Err(format!(
                "a term has the entity {}, and only XML's own five are expanded; write its text \
                 instead",
                excerpt(reference)
            ));
        }
        Ok(())
    }
}

/// The trimmed value of the attribute with this local `name`.
fn attribute(element: &BytesStart, name: &str) -> Result<Option<String>, String> {
    // The check for repeated names would allocate for every element.
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(malformed)?;
        if attribute.key.local_name().into_inner() == name {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(malformed)?;
            return Ok(Some(value.trim().to_owned()));
        }
    }
    Ok(None)
}

fn malformed(cause: impl ToString) -> String {
    format!("not well-formed XML: {}", escape_controls(&format!("{:.200}", cause.to_string())))
}
