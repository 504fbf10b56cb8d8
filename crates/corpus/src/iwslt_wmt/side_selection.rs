//! Groups the segments of a dev or test set by document, and selects the texts of one side.
//!
//! A *text* is one complete source, reference or system's output, across all the documents. The
//! [`Side`] says which texts a command wants. The file is either in the format of NIST's mteval
//! (`<srcset>`, `<refset>`, `<tstset>`), or is a `<dataset>`, WMT's format since 2021.
//!
//! A file may hold each document several times: as a source, as references and as systems' outputs.
//! Each of these is a *version* of the document, and its [`Origin`] is the file's label for it:
//! which of those three roles it has, its author and its language. One text may have several
//! origins. Reference N of the set consists of the Nth reference of each document, whoever
//! translated it, since translators often divide a set between them.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::error::MarkupError;
use super::segment::{Origin, ParsedSegment, Role, Segment};
use crate::Side;
use crate::outline::DocumentId;

/// One document as it is in one text.
struct Version {
    origin: Origin,
    id: DocumentId,
    /// Never empty.
    segments: Vec<Segment>,
}

impl Version {
    fn has_role(&self, role: Role) -> bool {
        self.origin.role == Some(role)
    }
}

/// A whole dev or test set: its documents, each as the list of its versions.
pub(super) struct TestSet {
    documents: Vec<Vec<Version>>,
    /// Whether the file is a `<dataset>`, and not in mteval's format. In a `<dataset>`, a text is
    /// read only in the role that it is labelled with, a document's source fixes its segments, and
    /// its other versions may reorder or omit them.
    is_dataset: bool,
}

impl TestSet {
    /// Groups `segments`, which are in the file's order, into versions, and those into documents.
    pub fn new(segments: Vec<ParsedSegment>, is_dataset: bool) -> Self {
        let mut versions: Vec<Version> = Vec::new();
        for ParsedSegment { mut segment, origin } in segments {
            // Only the first segment of a version carries an origin, so one without continues the
            // last version.
            match versions.last_mut().filter(|_| origin.is_none()) {
                Some(version) => version.segments.push(segment),
                None => versions.push(Version {
                    origin: origin.unwrap_or_default(),
                    id: segment.document.take().unwrap_or_default(),
                    segments: vec![segment],
                }),
            }
        }
        // A `<dataset>` may have notes on a source, such as its terms. They belong to no text.
        versions.retain(|version| version.origin.role != Some(Role::SourceNotes));
        let (mut documents, mut id_uses) = (IndexMap::<_, Vec<_>>::new(), FxHashMap::default());
        for version in versions {
            // Versions with the same key are one document. In a `<dataset>` they share a `<doc>`
            // element, whose number is the key. In mteval's format each has a `<doc>` of its own,
            // and they are matched by `docid`. Ids may repeat, so the Nth use of an id under one
            // origin is matched with its Nth use under another.
            let docid = version.id.docid.clone();
            let uses = id_uses.entry((version.origin.clone(), docid.clone())).or_insert(0);
            *uses += 1;
            let key = if is_dataset { (None, version.id.ordinal) } else { (docid, *uses) };
            documents.entry(key).or_default().push(version);
        }
        Self { documents: documents.into_values().collect(), is_dataset }
    }

    /// The segments of each text of `side`. All these texts have the same segment ids in the same
    /// order. It is an error if the file has segments but none for `side`, or has several texts for
    /// it and `allows_several` is false.
    pub fn select(
        &self,
        side: &Side,
        allows_several: bool,
    ) -> Result<Vec<Vec<Segment>>, MarkupError> {
        let origins: IndexSet<_> =
            self.documents.iter().flatten().map(|version| &version.origin).collect();
        let chosen = self.origins_for(&origins, side);
        let chosen_count = |document: &[Version]| {
            document.iter().filter(|version| chosen.contains(&version.origin)).count()
        };
        let text_count =
            self.documents.iter().map(|document| chosen_count(document)).max().unwrap_or(0);
        // Several texts must be alike, as references in one language are. Only in a `<dataset>` are
        // their languages compared.
        let is_mixed = chosen.iter().any(|origin| {
            origin.role != chosen[0].role
                || (self.is_dataset && origin.language != chosen[0].language)
        });
        if text_count == 0 && !origins.is_empty() {
            return Err(text_count_error("no", side, &origins));
        }
        if is_mixed || (text_count > 1 && !allows_several) {
            return Err(text_count_error("more than one", side, &origins));
        }
        let has_references = origins.iter().any(|origin| origin.role == Some(Role::Reference));
        let mut texts = vec![Vec::new(); text_count.max(1)];
        for document in &self.documents {
            let mut versions = document.iter().filter(|version| chosen.contains(&version.origin));
            let source = document.iter().find(|version| version.has_role(Role::Source));
            // The *template* is the version that fixes the document's segments and their order. It
            // is the source in a `<dataset>` that has one, and otherwise the first chosen version.
            // A document without a template is left out.
            let Some(template) = source.filter(|_| self.is_dataset).or(versions.clone().next())
            else {
                continue;
            };
            // WMT's test suites are documents without references. They are not scored, so a
            // system's output may lack them.
            let is_scored =
                !has_references || document.iter().any(|version| version.has_role(Role::Reference));
            let must_be_complete = matches!(side, Side::Hypothesis(_)) && is_scored;
            for text in &mut texts {
                let segments = self.arrange_like(versions.next(), template)?;
                if let Some(placeholder) =
                    segments.iter().find(|segment| must_be_complete && segment.is_missing)
                {
                    let message = "the system's output has no translation of this segment";
                    return Err(MarkupError::at(placeholder.line, message));
                }
                text.extend(segments);
            }
        }
        Ok(texts)
    }

    /// The `origins` whose texts can be read as `side`.
    fn origins_for<'a>(&self, origins: &IndexSet<&'a Origin>, side: &Side) -> IndexSet<&'a Origin> {
        let origins_where = |is_wanted: &dyn Fn(&Origin) -> bool| -> IndexSet<_> {
            origins.iter().copied().filter(|origin| is_wanted(origin)).collect()
        };
        // IWSLT ships one `<srcset>` file and one `<refset>` file for both translation directions,
        // so a file with only one role can be read as any side.
        let is_any_side =
            !self.is_dataset && origins.iter().all(|origin| origin.role == origins[0].role);
        let has_role = |origin: &Origin, role| is_any_side || origin.role == Some(role);
        match side {
            // The caller expects the file to have only one text, whatever its role. All origins are
            // returned, so that `select` refuses a file that has several.
            Side::Only => origins.clone(),
            Side::Source => origins_where(&|origin| has_role(origin, Role::Source)),
            Side::Target => origins_where(&|origin| has_role(origin, Role::Reference)),
            Side::Language(code) => origins_where(&|origin| {
                is_any_side
                    || (origin.role != Some(Role::Hypothesis) && origin.is_in_language(code))
            }),
            // The output of the system called `name`, or all outputs if no system has that name.
            Side::Hypothesis(name) => {
                let is_output = |origin: &Origin| has_role(origin, Role::Hypothesis);
                let named = origins_where(&|origin| {
                    is_output(origin) && name.is_some() && origin.author == *name
                });
                if named.is_empty() { origins_where(&is_output) } else { named }
            }
        }
    }

    /// The segments of `version` in the order of those of `template`, with placeholders for any
    /// that it lacks. If `template` has the ids 1, 2, 3 and `version` has 3, 1, the result is 1, a
    /// placeholder, 3. Only a `<dataset>` may reorder or omit single segments like this.
    fn arrange_like(
        &self,
        version: Option<&Version>,
        template: &Version,
    ) -> Result<Vec<Segment>, MarkupError> {
        let placeholder =
            |wanted: &Segment| Segment { text: String::new(), is_missing: true, ..wanted.clone() };
        let ids = |version: &Version| {
            version.segments.iter().map(|segment| segment.id.clone()).collect::<Vec<_>>()
        };
        let mut segments = match version {
            None => template.segments.iter().map(placeholder).collect(),
            Some(version) if ids(version) == ids(template) => version.segments.clone(),
            Some(version) => {
                let mut by_id: FxHashMap<_, _> =
                    version.segments.iter().map(|segment| (&segment.id, segment)).collect();
                let is_distinct = by_id.len() == version.segments.len();
                let find = |wanted: &Segment| {
                    by_id.remove(&wanted.id).map_or_else(|| placeholder(wanted), Segment::clone)
                };
                let segments = template.segments.iter().map(find).collect();
                if !self.is_dataset || !is_distinct || !by_id.is_empty() {
                    let message = format!(
                        "{} does not have the same segments here as at line {}",
                        template.id, template.segments[0].line
                    );
                    return Err(MarkupError::at(version.segments[0].line, message));
                }
                segments
            }
        };
        if self.is_dataset && version.is_some_and(|version| version.has_role(Role::Reference)) {
            // As in sacreBLEU, an empty reference counts as missing.
            segments.iter_mut().for_each(|segment| segment.is_missing |= segment.text.is_empty());
        }
        segments[0].document = Some(template.id.clone());
        Ok(segments)
    }
}

/// The error for a file without exactly one text of `side`. `how_many` is "no" or "more than one".
fn text_count_error(how_many: &str, side: &Side, origins: &IndexSet<&Origin>) -> MarkupError {
    const MAX_NAMED: usize = 8;
    let wanted = match side {
        Side::Source => "source".to_owned(),
        Side::Target => "reference".to_owned(),
        Side::Hypothesis(_) => "system's output".to_owned(),
        Side::Language(code) => format!("text in {code}"),
        Side::Only => "text".to_owned(),
    };
    let mut found: Vec<_> =
        origins.iter().take(MAX_NAMED).map(|origin| origin.describe()).collect();
    found
        .extend((origins.len() > MAX_NAMED).then(|| format!("{} more", origins.len() - MAX_NAMED)));
    let message = format!(
        "it has {how_many} {wanted}, where one is needed: it holds {}. Give the text that you mean as \
         a file of its own",
        found.join(", ")
    );
    MarkupError { line: None, message }
}
