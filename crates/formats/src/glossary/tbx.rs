//! Reads TermBase eXchange (ISO 30042): TBX 2, and TBX 3 in its DCA and DCT styles.
//!
//! A concept (`termEntry`, `conceptEntry`) has a section for each language (`langSet`, `langSec`),
//! and that has a section for each term (`tig`, `ntig`, `termSec`), with the term and its status.
//! Namespace prefixes are ignored.

use hiero_io::{Error, Result, TextInput};
use indexmap::IndexSet;

use super::{GlossaryEntry, clean_term, other_format, push_pairs};
use crate::language::{FileLanguage, Language, WantedLanguages, choose_sides};
use crate::message::excerpt;
use crate::xml::{Event, Tag, XmlReader};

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
pub(super) fn read(name: &str, text: &str, wanted: WantedLanguages) -> Result<Vec<GlossaryEntry>> {
    let base = parse(name, text)?;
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
                clean_term(&term.text).map_err(|message| Error::line(name, term.line, message))?;
            side.extend(Some(text).filter(|text| !text.is_empty()));
        }
        push_pairs(&mut entries, &sources, &targets)
            .map_err(|message| Error::line(name, concept.line, message))?;
    }
    Ok(entries)
}

struct Term {
    /// The line at which its element begins.
    line: usize,
    /// Its language, as an index into [`TermBase::tags`].
    tag: usize,
    text: String,
    is_deprecated: bool,
}

struct Concept {
    /// The line at which its element begins.
    line: usize,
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
    line: usize,
    scope: Scope,
    /// Whether the scope is this element's own, and not its parent's.
    begins_scope: bool,
}

fn parse(name: &str, text: &str) -> Result<TermBase> {
    let mut reader = XmlReader::new(TextInput::from_text(name, text))?;
    let mut parser = Parser::default();
    while let Some(event) = reader.next_event()? {
        match event {
            Event::Start(tag) => {
                if parser.open.is_empty() {
                    check_root(name, &tag)?;
                }
                parser.start(&tag).map_err(|message| Error::line(name, tag.line, message))?;
            }
            Event::End(_) => parser.end(),
            Event::Text(text) => parser.push_text(&text),
            Event::Entity { name, .. } if matches!(parser.scope(), Scope::Term) => {
                return Err(reader.error(format!(
                    "a term has the entity {}, and only XML's own five are expanded; write its \
                     text instead",
                    excerpt(&name)
                )));
            }
            Event::Entity { .. } => {}
        }
    }
    Ok(parser.base)
}

fn check_root(name: &str, root: &Tag) -> Result<()> {
    let format = match &*root.name().to_ascii_lowercase() {
        "martif" | "tbx" => return Ok(()),
        "tmx" => "TMX, a translation memory".to_owned(),
        "xliff" => "XLIFF, a file of text to translate".to_owned(),
        _ => format!("XML with the root element {}", excerpt(root.name())),
    };
    Err(other_format(name, &format))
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

    fn start(&mut self, element: &Tag) -> Result<(), String> {
        if self.open.is_empty() {
            self.base.root_language = element.language().map(Language::new);
        }
        let (name, line) = (element.name(), element.line);
        let own_scope = match (self.scope(), name) {
            (Scope::Document, "martifHeader" | "tbxHeader" | "back") => Some(Scope::Ignored),
            (Scope::Document, "termEntry" | "conceptEntry") => Some(Scope::Concept),
            (Scope::Concept, "langSet" | "langSec") => {
                let tag = element.language().map(str::to_owned);
                let tag = tag.ok_or_else(|| format!("<{name}> has no xml:lang"))?;
                Some(Scope::Language { tag: self.base.tags.insert_full(tag).0 })
            }
            (Scope::Language { tag }, "tig" | "ntig" | "termSec") => {
                (self.section_start, self.section_is_deprecated) = (self.terms.len(), false);
                Some(Scope::TermSection { tag })
            }
            (Scope::Language { tag } | Scope::TermSection { tag }, "term") => {
                self.terms.push(Term { line, tag, text: String::new(), is_deprecated: false });
                Some(Scope::Term)
            }
            (Scope::Document | Scope::Concept, "term") => {
                return Err("<term> must be in a concept's <langSet> or <langSec>".to_owned());
            }
            // The notes in these are about the parts of the term.
            (Scope::TermSection { .. }, "termCompList" | "termCompSec") => Some(Scope::Ignored),
            (Scope::TermSection { .. }, "termNote") => element
                .attribute("type")
                .filter(|category| STATUS_CATEGORIES.contains(category))
                .map(|_| Scope::Status),
            (Scope::TermSection { .. }, _) if STATUS_CATEGORIES.contains(&name) => {
                Some(Scope::Status)
            }
            // These hold another format's codes, such as `&lt;b&gt;`, and no text.
            (Scope::Term, "bpt" | "ept" | "ph") => Some(Scope::Ignored),
            _ => None,
        };
        let scope = own_scope.unwrap_or(self.scope());
        self.open.push(OpenElement { line, scope, begins_scope: own_scope.is_some() });
        Ok(())
    }

    fn end(&mut self) {
        let Some(element) = self.open.pop().filter(|element| element.begins_scope) else { return };
        match element.scope {
            Scope::Concept => {
                let terms = std::mem::take(&mut self.terms);
                self.base.concepts.push(Concept { line: element.line, terms });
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
}
