//! Sorts the segments of a set into its texts, and picks those of one side.
//!
//! A set may hold each document several times: as a source, as references and as systems' outputs.
//! Each of these is a *version* of the document. Reference N of the set is made of the Nth
//! reference of each document, since translators often share a set between them.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::{Flaw, Segment};
use crate::Side;
use crate::outline::Talk;

/// What a version of a document is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Source,
    Reference,
    Hypothesis,
    /// Notes on the source, such as its terms, which no command reads.
    Supplement,
}

/// Where a version comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Origin {
    /// `None` outside any element that gives one.
    pub role: Option<Role>,
    /// Its translator or system.
    pub author: Option<String>,
    pub language: Option<String>,
    /// How many earlier sets of the file had the same opening tag.
    pub repeat: usize,
}

impl Origin {
    fn describe(&self) -> String {
        let mut text = String::from(match self.role {
            Some(Role::Source) => "a source",
            Some(Role::Reference) => "a reference",
            Some(Role::Hypothesis) => "an output",
            Some(Role::Supplement) | None => "a text",
        });
        text.extend(self.language.iter().map(|language| format!(" in {language}")));
        text.extend(self.author.iter().map(|author| format!(" by {author:?}")));
        text.extend((self.repeat > 0).then(|| format!(" (number {})", self.repeat + 1)));
        text
    }

    /// Whether it is in the language of `code`. `de` takes in `de-AT`.
    fn is_in(&self, code: &str) -> bool {
        self.language.iter().any(|language| {
            let primary = language.split(['-', '_']).next().unwrap_or_default();
            language.eq_ignore_ascii_case(code) || primary.eq_ignore_ascii_case(code)
        })
    }
}

struct Version {
    origin: Origin,
    talk: Talk,
    /// At least one.
    segments: Vec<Segment>,
}

/// The documents of a set, each as its versions.
pub(super) struct Texts {
    documents: Vec<Vec<Version>>,
    /// It is WMT's `<dataset>`, where one side never stands in for another.
    is_dataset: bool,
}

impl Texts {
    pub fn new(segments: Vec<(Option<Origin>, Segment)>, is_dataset: bool) -> Self {
        let mut versions: Vec<Version> = Vec::new();
        for (origin, mut segment) in segments {
            match versions.last_mut().filter(|_| origin.is_none()) {
                Some(version) => version.segments.push(segment),
                None => versions.push(Version {
                    origin: origin.unwrap_or_default(),
                    talk: segment.talk.take().unwrap_or_default(),
                    segments: vec![segment],
                }),
            }
        }
        versions.retain(|version| version.origin.role != Some(Role::Supplement));
        let (mut documents, mut seen) = (IndexMap::<_, Vec<_>>::new(), FxHashMap::default());
        for version in versions {
            // An id that one origin uses again names another document.
            let docid = version.talk.docid.clone();
            let uses = seen.entry((version.origin.clone(), docid.clone())).or_insert(0);
            *uses += 1;
            let key = if is_dataset { (None, version.talk.ordinal) } else { (docid, *uses) };
            documents.entry(key).or_default().push(version);
        }
        Self { documents: documents.into_values().collect(), is_dataset }
    }

    /// The segments of each text of `side`. They all have the same ids.
    pub fn select(&self, side: &Side, allows_several: bool) -> Result<Vec<Vec<Segment>>, Flaw> {
        let origins: IndexSet<_> = self.documents.iter().flatten().map(|it| &it.origin).collect();
        let chosen = self.choose(&origins, side);
        let versions_of = |document: &[Version]| {
            document.iter().filter(|version| chosen.contains(&version.origin)).count()
        };
        let count = self.documents.iter().map(|document| versions_of(document)).max().unwrap_or(0);
        let is_mixed = chosen.iter().any(|origin| {
            origin.role != chosen[0].role
                || (self.is_dataset && origin.language != chosen[0].language)
        });
        if count == 0 && !origins.is_empty() {
            return Err(ambiguity("no", side, &origins));
        }
        if is_mixed || (count > 1 && !allows_several) {
            return Err(ambiguity("more than one", side, &origins));
        }
        let has_references = origins.iter().any(|origin| origin.role == Some(Role::Reference));
        let mut texts = vec![Vec::new(); count.max(1)];
        for document in &self.documents {
            let mut versions = document.iter().filter(|version| chosen.contains(&version.origin));
            let source = document.iter().find(|it| it.origin.role == Some(Role::Source));
            let Some(frame) = source.filter(|_| self.is_dataset).or(versions.clone().next()) else {
                continue;
            };
            // WMT's test suites have no references, and need no output to be scored.
            let is_scored = !has_references
                || document.iter().any(|it| it.origin.role == Some(Role::Reference));
            let needs_text = matches!(side, Side::Hypothesis(_)) && is_scored;
            for text in &mut texts {
                let segments = self.fit(versions.next(), frame)?;
                if let Some(gap) = segments.iter().find(|it| needs_text && it.is_missing) {
                    let message = "the system's output has no translation of this segment";
                    return Err(Flaw::at(gap.line, message));
                }
                text.extend(segments);
            }
        }
        Ok(texts)
    }

    /// Those of the `origins` that serve as `side`.
    fn choose<'a>(&self, origins: &IndexSet<&'a Origin>, side: &Side) -> IndexSet<&'a Origin> {
        let having = |is_wanted: &dyn Fn(&Origin) -> bool| -> IndexSet<_> {
            origins.iter().copied().filter(|origin| is_wanted(origin)).collect()
        };
        // IWSLT ships one `<srcset>` and one `<refset>` for both directions.
        let is_any_side = !self.is_dataset && origins.iter().all(|it| it.role == origins[0].role);
        let has_role = |origin: &Origin, role| is_any_side || origin.role == Some(role);
        match side {
            Side::Only => origins.clone(),
            Side::Source => having(&|origin| has_role(origin, Role::Source)),
            Side::Target => having(&|origin| has_role(origin, Role::Reference)),
            Side::Language(code) => having(&|origin| {
                is_any_side || (origin.role != Some(Role::Hypothesis) && origin.is_in(code))
            }),
            Side::Hypothesis(name) => {
                let is_output = |origin: &Origin| has_role(origin, Role::Hypothesis);
                let named = having(&|it| is_output(it) && name.is_some() && it.author == *name);
                if named.is_empty() { having(&is_output) } else { named }
            }
        }
    }

    /// The segments of `version` in the order of those of `frame`, with gaps marked as missing.
    fn fit(&self, version: Option<&Version>, frame: &Version) -> Result<Vec<Segment>, Flaw> {
        let gap =
            |wanted: &Segment| Segment { text: String::new(), is_missing: true, ..wanted.clone() };
        let ids =
            |version: &Version| version.segments.iter().map(|it| it.id.clone()).collect::<Vec<_>>();
        let mut segments = match version {
            None => frame.segments.iter().map(gap).collect(),
            Some(version) if ids(version) == ids(frame) => version.segments.clone(),
            Some(version) => {
                let mut by_id: FxHashMap<_, _> =
                    version.segments.iter().map(|segment| (&segment.id, segment)).collect();
                let is_distinct = by_id.len() == version.segments.len();
                let find = |wanted: &Segment| {
                    by_id.remove(&wanted.id).map_or_else(|| gap(wanted), Segment::clone)
                };
                let segments = frame.segments.iter().map(find).collect();
                if !self.is_dataset || !is_distinct || !by_id.is_empty() {
                    let message = format!(
                        "{} does not have the same segments here as at line {}",
                        frame.talk, frame.segments[0].line
                    );
                    return Err(Flaw::at(version.segments[0].line, message));
                }
                segments
            }
        };
        if self.is_dataset && version.is_some_and(|it| it.origin.role == Some(Role::Reference)) {
            // As in sacreBLEU, an empty reference is none.
            segments.iter_mut().for_each(|segment| segment.is_missing |= segment.text.is_empty());
        }
        segments[0].talk = Some(frame.talk.clone());
        Ok(segments)
    }
}

/// The error for a file that has so `many` texts of `side`.
fn ambiguity(many: &str, side: &Side, origins: &IndexSet<&Origin>) -> Flaw {
    const MAX_NAMED: usize = 8;
    let wanted = match side {
        Side::Source => "source".to_owned(),
        Side::Target => "reference".to_owned(),
        Side::Hypothesis(_) => "system's output".to_owned(),
        Side::Language(code) => format!("text in {code}"),
        Side::Only => "text".to_owned(),
    };
    let mut found: Vec<_> = origins.iter().take(MAX_NAMED).map(|it| it.describe()).collect();
    found
        .extend((origins.len() > MAX_NAMED).then(|| format!("{} more", origins.len() - MAX_NAMED)));
    let message = format!(
        "it has {many} {wanted}, where one is needed: it holds {}. Give the text that you mean as \
         a file of its own",
        found.join(", ")
    );
    Flaw { line: None, message }
}
