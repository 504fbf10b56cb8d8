//! Dev and test sets: IWSLT's XML and WMT's SGML, which follow NIST's mteval, and the `<dataset>`
//! that WMT has used since 2021.
//!
//! All that stands between `<seg>` and `</seg>` is text, whatever it looks like. Elements may
//! share a line or span several, but a tag is on one line.

use hiero_io::MAX_LINE_BYTES;
use rustc_hash::FxHashMap;

use super::tag::{Tag, find_segment, split_at_closing};
use super::texts::{Origin, Role};
use super::{Flaw, METADATA, SETS, Sentences};
use crate::outline::Talk;

/// The elements that give their segments a role, in mteval's layout and in a `<dataset>`.
const SET_ROLES: [(&str, Role); 3] =
    [("srcset", Role::Source), ("refset", Role::Reference), ("tstset", Role::Hypothesis)];
const DATASET_ROLES: [(&str, Role); 4] = [
    ("src", Role::Source),
    ("ref", Role::Reference),
    ("hyp", Role::Hypothesis),
    ("supplemental", Role::Supplement),
];

/// Whether `line`, before any sentence, shows that the file is a set and no `train.tags` file.
pub(super) fn belongs_to_set(line: &str) -> bool {
    let is_structure = |(tag, rest): (Tag, &str)| {
        let is_alone = rest.is_empty();
        if tag.is("doc") {
            !is_alone && tag.attribute("docid").is_some()
        } else if tag.is("seg") {
            !tag.is_closing && tag.attribute("id").is_some()
        } else {
            tag.among(&["p", "hl", "h1"]).is_some() && (is_alone || find_segment(rest).is_some())
        }
    };
    Tag::parse(line).is_some_and(is_structure)
}

/// What the text read so far ends in.
#[derive(Default)]
enum Inside {
    #[default]
    Structure,
    Comment {
        line: usize,
    },
    Metadata(&'static str),
    Segment(Segment),
}

struct Segment {
    id: Option<String>,
    line: usize,
    text: String,
}

impl Segment {
    fn unclosed(&self) -> Flaw {
        let id = self.id.as_ref().map_or(String::new(), |id| format!(" id=\"{id}\""));
        Flaw::at(self.line, format!("<seg{id}> has no </seg>"))
    }
}

#[derive(Default)]
pub(super) struct Set {
    inside: Inside,
    /// The set that has begun and not ended.
    open: Option<&'static str>,
    /// In a `<dataset>`, the latest `<doc>`.
    dataset_doc: Option<Talk>,
    /// The author that the latest set names, for documents that name none.
    author: Option<String>,
    /// How often each set has been opened, by its `setid` and origin.
    openings: FxHashMap<(Option<String>, Origin), usize>,
}

impl Set {
    /// Whether the file is a `<dataset>`.
    pub fn is_dataset(&self) -> bool {
        self.dataset_doc.is_some()
    }

    /// Takes a `line` without padding.
    pub fn take(&mut self, line: &str, number: usize, out: &mut Sentences) -> Result<(), Flaw> {
        let mut rest = line;
        while !rest.is_empty() {
            rest = match std::mem::take(&mut self.inside) {
                Inside::Structure => self.structure(rest, number, out)?,
                Inside::Segment(segment) => self.segment(segment, rest, out)?,
                Inside::Metadata(name) => self.metadata(name, rest, out),
                comment @ Inside::Comment { .. } => match rest.split_once("-->") {
                    Some((_, after)) => after,
                    None => {
                        self.inside = comment;
                        ""
                    }
                },
            }
            .trim_ascii_start();
        }
        Ok(())
    }

    /// Takes the tag that `text` must begin with, and returns the rest.
    fn structure<'a>(
        &mut self,
        text: &'a str,
        line: usize,
        out: &mut Sentences,
    ) -> Result<&'a str, Flaw> {
        if let Some(rest) = text.strip_prefix("<!--") {
            self.inside = Inside::Comment { line };
            return Ok(rest);
        }
        if (text.starts_with("<?") || text.starts_with("<!DOCTYPE"))
            && let Some((_, rest)) = text.split_once('>')
        {
            return Ok(rest);
        }
        let Some((tag, rest)) = Tag::parse(text) else {
            let excerpt: String = text.chars().take(40).collect();
            let message = format!(
                "{excerpt:?} is outside any <seg>, in a file that begins as an XML or SGML test set"
            );
            return Err(Flaw::at(line, message));
        };
        if let Some(set) = tag.among(SETS).or(tag.among(&["dataset"])) {
            self.open = (!tag.is_closing && !tag.is_empty).then_some(set);
            if self.open.is_some() {
                self.begin_set(&tag, out);
            }
        } else if tag.is("seg") {
            let id = tag.attribute("id");
            if tag.is_closing {
                return Err(Flaw::at(line, "</seg> has no <seg>"));
            } else if tag.is_empty {
                out.push("", id, line);
            } else {
                let id = id.map(str::to_owned);
                self.inside = Inside::Segment(Segment { id, line, text: String::new() });
            }
        } else if !tag.is_closing && !tag.is_empty {
            self.begin_element(&tag, out);
            self.inside = tag.among(METADATA).map_or(Inside::Structure, Inside::Metadata);
        }
        Ok(rest)
    }

    fn begin_set(&mut self, tag: &Tag, out: &mut Sentences) {
        if tag.is("dataset") {
            self.dataset_doc.get_or_insert_default();
        }
        let Some(role) = role_of(tag, &SET_ROLES) else { return };
        let language = if role == Role::Source { "srclang" } else { "trglang" };
        self.author = first_attribute(tag, &["refid", "sysid"]);
        let origin = Origin {
            role: Some(role),
            author: self.author.clone(),
            language: first_attribute(tag, &[language]),
            repeat: 0,
        };
        let key = (first_attribute(tag, &["setid"]), origin.clone());
        let openings = self.openings.entry(key).or_default();
        out.origin = Origin { repeat: *openings, ..origin };
        out.heading = Some(Talk::default());
        *openings += 1;
    }

    fn begin_element(&mut self, tag: &Tag, out: &mut Sentences) {
        match &mut self.dataset_doc {
            None if tag.is("doc") => {
                out.begin_doc(tag);
                out.origin.author = self.author.clone().or(first_attribute(tag, &["sysid"]));
            }
            None => {}
            Some(doc) if tag.is("doc") => {
                doc.docid = first_attribute(tag, &["id"]);
                doc.ordinal += 1;
            }
            Some(doc) => {
                let Some(role) = role_of(tag, &DATASET_ROLES) else { return };
                out.heading = Some(doc.clone());
                out.origin = Origin {
                    role: Some(role),
                    author: first_attribute(tag, &["translator", "system"]),
                    // WMT's own tools have written both.
                    language: first_attribute(tag, &["lang", "language"]),
                    repeat: 0,
                };
            }
        }
    }

    /// Adds `text` to `segment`, and returns what follows its end.
    fn segment<'a>(
        &mut self,
        mut segment: Segment,
        text: &'a str,
        out: &mut Sentences,
    ) -> Result<&'a str, Flaw> {
        let closing = split_at_closing(text, "seg");
        let (part, rest) = closing.unwrap_or((text, ""));
        if find_segment(part).is_some() || segment.text.len() + part.len() > MAX_LINE_BYTES {
            return Err(segment.unclosed());
        }
        segment.text.push_str(part);
        if closing.is_some() {
            out.push(&segment.text, segment.id.as_deref(), segment.line);
        } else {
            segment.text.push(' ');
            self.inside = Inside::Segment(segment);
        }
        Ok(rest)
    }

    /// Passes over the element `name`, and returns what follows. Unclosed, it hides no segment.
    fn metadata<'a>(&mut self, name: &'static str, text: &'a str, out: &mut Sentences) -> &'a str {
        let closing = split_at_closing(text, name);
        let (part, rest) = closing.unwrap_or((text, ""));
        if let Some(at) = find_segment(part) {
            return &text[at..];
        }
        if closing.is_none() {
            self.inside = Inside::Metadata(name);
        } else if name == "talkid"
            && let Some(talk) = &mut out.heading
        {
            talk.talkid = Some(part.trim_ascii().to_owned()).filter(|id| !id.is_empty());
        }
        rest
    }

    /// Checks that the file may end after the line that has `number`.
    pub fn finish(&self, number: usize) -> Result<(), Flaw> {
        match (&self.inside, self.open) {
            (Inside::Segment(segment), _) => Err(segment.unclosed()),
            (Inside::Comment { line }, _) => Err(Flaw::at(*line, "<!-- has no -->")),
            (_, Some(set)) => {
                Err(Flaw::at(number, format!("the file is truncated: it ends without </{set}>")))
            }
            _ => Ok(()),
        }
    }
}

fn role_of(tag: &Tag, roles: &[(&str, Role)]) -> Option<Role> {
    roles.iter().find(|(name, _)| tag.is(name)).map(|&(_, role)| role)
}

/// The value of the first of these attributes that `tag` has.
fn first_attribute(tag: &Tag, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| tag.attribute(name)).map(str::to_owned)
}
