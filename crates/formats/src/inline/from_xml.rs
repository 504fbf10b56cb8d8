//! Reads the inline content of TMX, XLIFF 1.2 and XLIFF 2, whose elements do not conflict.
//!
//! | elements | what they are |
//! |---|---|
//! | `g`, `pc`, `mrk`, `hi` and any unknown one | a pair around text |
//! | `bpt`, `bx`, `sc`, `sm` | the first half of a pair |
//! | `ept`, `ex`, `ec`, `em` | its second half |
//! | `ph`, `x`, `it`, `ut`, `cp` | a code that stands alone |
//! | Angular's `x` with an id such as `START_LINK` or `CLOSE_LINK` | half of a pair |

use regex::Captures;

use super::part::{Code, CodeKind, Part, Piece};
use crate::code_blocks::{code_blocks, is_in_code};
use crate::wrapping::margins;
use crate::xml::{Element, Node, Tag};

/// How far back the `<sm>` that an `<em>` ends is looked for, which keeps the time linear.
const MAX_OPEN_MARKS: usize = 100;

/// Reads the segments of one unit, in their order.
pub(crate) struct InlineReader {
    /// Whether the unit is to be translated.
    translates: bool,
    /// The open annotations that override that, each with its id. One may span several segments.
    marks: Vec<(String, bool)>,
}

impl InlineReader {
    pub fn new(translates: bool) -> Self {
        Self { translates, marks: Vec::new() }
    }

    /// Whether text at the current place is to be translated.
    pub fn translates(&self) -> bool {
        self.marks.last().map_or(self.translates, |&(_, translates)| translates)
    }

    /// The content of `element`. Unless it `preserves_space`, it is read [`without_layout`].
    pub fn read(&mut self, element: &Element, preserves_space: bool) -> Vec<Part> {
        let mut parts = Vec::new();
        self.push_content(element, &mut parts);
        for part in parts.iter_mut().filter(|_| !preserves_space) {
            if let Part::Text(text) = part {
                *text = without_layout(text);
            }
        }
        parts
    }

    fn push_content(&mut self, element: &Element, parts: &mut Vec<Part>) {
        for node in &element.children {
            match node {
                Node::Text(text) if self.translates() || text.trim().is_empty() => {
                    parts.push(Part::Text(text.clone()));
                }
                Node::Text(text) => {
                    let [before, text, after] = margins(text).map(str::to_owned);
                    let protected = Code::new(CodeKind::Protected, Piece::Text(text));
                    parts.extend([Part::Text(before), Part::Code(protected), Part::Text(after)]);
                }
                Node::Entity(range) => {
                    parts.push(Part::Code(Code::new(
                        CodeKind::Placeholder,
                        Piece::Markup(range.clone()),
                    )));
                }
                Node::Element(element) => self.push_element(element, parts),
            }
        }
    }

    fn push_element(&mut self, element: &Element, parts: &mut Vec<Part>) {
        let tag = &element.tag;
        let first_of = |names: &[&str]| names.iter().find_map(|name| tag.attribute(name));
        let pair = first_of(&["rid", "startRef", "i", "id"]).unwrap_or_default().to_owned();
        let native = match tag.name() {
            "bpt" | "ept" | "ph" | "it" | "ut" if !element.is_blank() => element.text(),
            _ => first_of(&["equiv-text", "equiv", "disp"]).unwrap_or_default().to_owned(),
        };
        let code = |kind, range| {
            let id = first_of(&["x", "id", "mid"]).unwrap_or(&native).to_owned();
            let is_fixed = tag.attribute("canReorder").is_some_and(|value| value != "yes");
            Part::Code(Code {
                kind,
                piece: Piece::Markup(range),
                id,
                native: native.clone(),
                is_fixed,
            })
        };
        let translates = translate_flag(tag);
        let kind = match tag.name() {
            // Trados' tracked changes are read as accepted.
            "mrk" if tag.attribute("mtype") == Some("x-sdl-deleted") => return,
            "mrk" if tag.attribute("mtype") == Some("x-sdl-added") => {
                return self.push_content(element, parts);
            }
            "bpt" | "bx" | "sc" | "sm" => {
                self.marks.extend(translates.map(|translates| (pair.clone(), translates)));
                CodeKind::Open(pair)
            }
            "ept" | "ex" | "ec" | "em" => {
                self.end_mark(&pair);
                CodeKind::Close(pair)
            }
            "ph" | "x" | "it" | "ut" | "cp" => {
                angular_kind(tag).unwrap_or_else(|| standalone_kind(tag, &native))
            }
            _ if element.end_tag.is_empty() => CodeKind::Standalone,
            _ if translates == Some(false) && element.find_all(reopens).is_empty() => {
                CodeKind::Protected
            }
            _ => {
                // No id has a space, so this name is the element's alone.
                let name = format!(" {}", tag.range.start);
                self.marks.extend(translates.map(|translates| (name.clone(), translates)));
                parts.push(code(CodeKind::Open(name.clone()), tag.range.clone()));
                self.push_content(element, parts);
                self.end_mark(&name);
                return parts.push(code(CodeKind::Close(name), element.end_tag.clone()));
            }
        };
        parts.push(code(kind, element.range()));
    }

    fn end_mark(&mut self, id: &str) {
        let later = self.marks.iter().rev().take(MAX_OPEN_MARKS).position(|(it, _)| it == id);
        if let Some(later) = later {
            self.marks.remove(self.marks.len() - 1 - later);
        }
    }
}

/// `text` with a space for each line break that has indentation after it, which is the layout of the
/// file. Those in code and before an item of a list stay.
fn without_layout(text: &str) -> String {
    let blocks = code_blocks(text);
    let replacement = |parts: &Captures| {
        let stays =
            parts.name("bullet").is_some() || is_in_code(&blocks, parts.get_match().start());
        String::from(if stays { &parts[0] } else { " " })
    };
    regex!(r"[ \t\n]*\n[ \t]+(?<bullet>[-*•] )?").replace_all(text, replacement).into_owned()
}

fn translate_flag(tag: &Tag) -> Option<bool> {
    tag.flag("translate").or((tag.attribute("mtype") == Some("protected")).then_some(false))
}

/// Whether `tag`, within protected text, may change what is translated.
fn reopens(tag: &Tag) -> bool {
    translate_flag(tag) == Some(true) || matches!(tag.name(), "sm" | "em")
}

/// Angular names a code after what it stands for, and numbers those of one name that differ.
fn angular_kind(tag: &Tag) -> Option<CodeKind> {
    let id = regex!(r"^(?:(START|CLOSE)_([A-Z0-9_:-]+?)|PH|ICU|INTERPOLATION)(?:_[0-9]+)?$");
    let parts = id.captures(tag.attribute("id")?)?;
    Some(match parts.get(1).map(|half| half.as_str()) {
        Some("START") => CodeKind::Open(parts[2].to_owned()),
        Some(_) => CodeKind::Close(parts[2].to_owned()),
        None => CodeKind::Placeholder,
    })
}

fn standalone_kind(tag: &Tag, native: &str) -> CodeKind {
    let mut types = ["ctype", "type", "subType"].iter().filter_map(|name| tag.attribute(name));
    let is_native_break = regex!(r#"^<(?:br|mq:ch val="[\r\n])"#).is_match(native);
    if types.any(|name| matches!(name, "lb" | "xlf:lb")) || is_native_break {
        CodeKind::LineBreak
    } else if tag.name() != "it" && native.starts_with(['%', '{', '$']) && !native.contains('\\') {
        CodeKind::Placeholder
    } else {
        CodeKind::Standalone
    }
}
