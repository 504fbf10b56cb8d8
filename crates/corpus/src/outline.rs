//! Maps the index of a sentence to its position in a file: its line, and in an IWSLT or WMT file
//! also its document and segment id. Errors name these positions, and two files are paired by them.

use std::fmt;

/// The position in its file of each sentence. The default is that of a plain file, where sentence N
/// is line N.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    documents: Vec<DocumentId>,
    /// One for each sentence of an IWSLT or WMT file. Empty for any other file.
    segments: Vec<SegmentPosition>,
    /// The line of each sentence of a file without markup, such as a table with a header. Empty if
    /// every line is a sentence.
    plain_lines: Vec<usize>,
}

/// What identifies a talk or a news story. A file may give either id, both or neither.
#[derive(Clone, Debug, Default)]
pub(crate) struct DocumentId {
    pub docid: Option<String>,
    pub talkid: Option<String>,
    /// The document's number in a file of WMT's `<dataset>` format, where ids may repeat. It is
    /// counted from 1, and is 0 in any other file.
    pub ordinal: usize,
}

#[derive(Clone, Debug)]
struct SegmentPosition {
    /// An index into [`Outline::documents`].
    document: usize,
    /// The segment's number in its document, counted from 1.
    number: usize,
    /// The id in the file. If there is none, `number` serves as the id.
    id: Option<Box<str>>,
    line: usize,
    /// Whether this is an empty placeholder for a translation that the file lacks.
    is_missing: bool,
}

impl SegmentPosition {
    fn id(&self) -> String {
        self.id.as_deref().map_or_else(|| self.number.to_string(), str::to_owned)
    }
}

impl DocumentId {
    /// Whether an id that both have differs. An id that only one has is no contradiction.
    fn contradicts(&self, other: &Self) -> bool {
        let differ = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
        differ(&self.docid, &other.docid) || differ(&self.talkid, &other.talkid)
    }
}

impl fmt::Display for DocumentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.docid, &self.talkid) {
            (Some(docid), Some(id)) if docid != id => write!(f, "talk {id} (docid {docid})"),
            (Some(id), _) | (_, Some(id)) => write!(f, "talk {id}"),
            (None, None) => write!(f, "a talk without an id"),
        }
    }
}

impl Outline {
    /// The outline of a file without markup, whose sentences begin at these `lines`.
    pub(crate) fn of_lines(lines: Vec<usize>) -> Self {
        let is_every_line = lines.iter().copied().eq(1..=lines.len());
        Self { plain_lines: if is_every_line { Vec::new() } else { lines }, ..Self::default() }
    }

    /// The line of the file, counted from 1, where the sentence at `index` begins.
    pub fn line(&self, index: usize) -> usize {
        let line = self.segments.get(index).map(|segment| segment.line);
        line.or(self.plain_lines.get(index).copied()).unwrap_or(index + 1)
    }

    /// Whether the sentence at `index` is an empty placeholder for a translation that the file
    /// lacks.
    pub fn is_missing(&self, index: usize) -> bool {
        self.segments.get(index).is_some_and(|segment| segment.is_missing)
    }

    /// Records that the caller has filled the placeholder at `index` with text from elsewhere.
    pub fn set_found(&mut self, index: usize) {
        self.segments[index].is_missing = false;
    }

    /// The outline of the sentences at these `indices` alone.
    pub fn select(&self, indices: &[usize]) -> Self {
        let segments = indices.iter().filter_map(|&index| self.segments.get(index)).cloned();
        let mut selection = Self {
            documents: self.documents.clone(),
            segments: segments.collect(),
            ..Self::default()
        };
        if self.segments.is_empty() {
            selection.plain_lines = indices.iter().map(|&index| self.line(index)).collect();
        }
        selection
    }

    /// The number of segments, which is 0 for a file without markup.
    pub(crate) fn segment_count(&self) -> usize {
        self.segments.len()
    }

    /// Adds a sentence. It is the first of `new_document` if that is given, and otherwise continues
    /// the last document.
    pub(crate) fn push(
        &mut self,
        new_document: Option<DocumentId>,
        id: Option<Box<str>>,
        line: usize,
        is_missing: bool,
    ) {
        let previous = self.segments.last().filter(|_| new_document.is_none());
        let number = previous.map_or(1, |segment| segment.number + 1);
        if number == 1 {
            self.documents.push(new_document.unwrap_or_default());
        }
        self.segments.push(SegmentPosition {
            document: self.documents.len() - 1,
            number,
            id,
            line,
            is_missing,
        });
    }

    /// Describes the sentence at `index` of the file `name` for an error message, as in
    /// "a.xml:7 has talk 5, segment 2".
    pub(crate) fn describe(&self, name: &str, index: usize) -> Option<String> {
        let segment = self.segments.get(index)?;
        let (document, line) = (&self.documents[segment.document], segment.line);
        Some(format!("{name}:{line} has {document}, segment {}", segment.id()))
    }

    /// The index of the first sentence whose document, number or id is different in `other`.
    pub(crate) fn first_difference(&self, other: &Self) -> Option<usize> {
        let differ = |(a, b): (&SegmentPosition, &SegmentPosition)| {
            a.number != b.number
                || (a.id != b.id && a.id() != b.id())
                || self.documents[a.document].contradicts(&other.documents[b.document])
        };
        self.segments.iter().zip(&other.segments).position(differ)
    }
}
