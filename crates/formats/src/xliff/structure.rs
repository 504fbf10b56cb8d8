//! Walks the files and groups of an XLIFF document, and hands over one unit at a time.

use std::ops::Range;
use std::rc::Rc;

use hiero_io::{Error, Result, TextInput};

use crate::xml::{Element, Event, Tag, XmlReader};

/// The languages of a document or of one of its files.
pub(super) struct DeclaredLanguages {
    pub from: Option<String>,
    pub to: Option<String>,
    /// The tag that declares them, and its line.
    pub tag: Range<usize>,
    pub line: usize,
    /// The name of the attribute for the target language.
    pub target_attribute: &'static str,
}

impl DeclaredLanguages {
    fn new(tag: &Tag, source_attribute: &str, target_attribute: &'static str) -> Rc<Self> {
        let [from, to] =
            [source_attribute, target_attribute].map(|it| tag.attribute(it).map(str::to_owned));
        Rc::new(Self { from, to, tag: tag.range.clone(), line: tag.line, target_attribute })
    }
}

/// What an element inherits.
#[derive(Clone)]
pub(super) struct Scope {
    pub is_version_2: bool,
    pub languages: Rc<DeclaredLanguages>,
    pub translates: bool,
    pub preserves_space: bool,
    /// Whether units may stand here. A header or an extension may have elements of the same name.
    has_units: bool,
}

impl Scope {
    fn within(&self, tag: &Tag) -> Self {
        let languages = match tag.name() {
            "file" if !self.is_version_2 => {
                DeclaredLanguages::new(tag, "source-language", "target-language")
            }
            _ => Rc::clone(&self.languages),
        };
        Self {
            is_version_2: self.is_version_2,
            languages,
            translates: tag.flag("translate").unwrap_or(self.translates),
            preserves_space: tag.preserves_space().unwrap_or(self.preserves_space),
            has_units: self.has_units
                && matches!(tag.name(), "file" | "body" | "group" | "bin-unit"),
        }
    }
}

/// Calls `visit` with each unit and the scope within it.
pub(super) fn for_each_unit(
    text: TextInput,
    mut visit: impl FnMut(&Element, &Scope) -> Result<()>,
) -> Result<()> {
    let mut reader = XmlReader::new(text)?;
    let root = reader.root("xliff", "XLIFF")?;
    let is_version_2 = root.attribute("version").is_some_and(|it| it.starts_with('2'))
        || root.attribute("srcLang").is_some();
    let mut scopes = vec![Scope {
        is_version_2,
        languages: DeclaredLanguages::new(&root, "srcLang", "trgLang"),
        translates: true,
        preserves_space: root.preserves_space().unwrap_or(false),
        has_units: true,
    }];
    let unit_name = if is_version_2 { "unit" } else { "trans-unit" };
    while let Some(event) = reader.next_event()? {
        match (event, scopes.last()) {
            (Event::Start(tag), Some(scope))
                if scope.has_units && matches!(tag.name(), "unit" | "trans-unit") =>
            {
                if tag.name() != unit_name {
                    return Err(reader
                        .error(format!("in this version of XLIFF, a unit is a <{unit_name}>")));
                }
                let (scope, unit) = (scope.within(&tag), reader.element(tag)?);
                let segments = unit.elements().filter(|it| it.tag.name() == "segment");
                let mut holders = segments.chain((!is_version_2).then_some(&unit));
                if let Some(Element { tag, .. }) = holders.find(|it| it.child("source").is_none()) {
                    return Err(Error::line(
                        reader.name(),
                        tag.line,
                        format!("<{}> has no <source>", tag.name()),
                    ));
                }
                visit(&unit, &scope)?;
            }
            (Event::Start(tag), Some(scope)) => scopes.push(scope.within(&tag)),
            (Event::End(_), _) => drop(scopes.pop()),
            _ => {}
        }
    }
    Ok(())
}
