//! Where each sentence of a file with markup belongs.

use std::fmt;

/// The talks and segment ids of a file. That of a plain file is empty.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    talks: Vec<Talk>,
    segments: Vec<Segment>,
    /// The line of each sentence of a plain file, unless every line is one.
    plain_lines: Vec<usize>,
}

/// A talk or news story that has sentences. A file may give it either id, both or neither.
#[derive(Clone, Debug, Default)]
pub(crate) struct Talk {
    pub docid: Option<String>,
    pub talkid: Option<String>,
    /// Its place among the documents of a `<dataset>`, whose ids may repeat.
    pub ordinal: usize,
}

#[derive(Clone, Debug)]
struct Segment {
    /// Its index in `talks`.
    talk: usize,
    /// Its place in the talk, counted from 1.
    place: usize,
    /// Without one, its place is its id.
    id: Option<Box<str>>,
    line: usize,
    is_missing: bool,
}

impl Segment {
    fn id(&self) -> String {
        self.id.as_deref().map_or_else(|| self.place.to_string(), str::to_owned)
    }
}

impl Talk {
    fn contradicts(&self, other: &Self) -> bool {
        let differ = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
        differ(&self.docid, &other.docid) || differ(&self.talkid, &other.talkid)
    }
}

impl fmt::Display for Talk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.docid, &self.talkid) {
            (Some(docid), Some(id)) if docid != id => write!(f, "talk {id} (docid {docid})"),
            (Some(id), _) | (_, Some(id)) => write!(f, "talk {id}"),
            (None, None) => write!(f, "a talk without an id"),
        }
    }
}

impl Outline {
    /// That of a plain file whose sentences begin at these increasing `lines`.
    pub(crate) fn of_lines(lines: Vec<usize>) -> Self {
        let is_every_line = lines.last().is_none_or(|&last| last == lines.len());
        Self { plain_lines: if is_every_line { Vec::new() } else { lines }, ..Self::default() }
    }

    /// The line of the file, counted from 1, where the sentence at `index` begins.
    pub fn line(&self, index: usize) -> usize {
        let line = self.segments.get(index).map(|segment| segment.line);
        line.or(self.plain_lines.get(index).copied()).unwrap_or(index + 1)
    }

    /// Whether the sentence at `index` is an empty stand-in for a translation that the file lacks.
    pub fn is_missing(&self, index: usize) -> bool {
        self.segments.get(index).is_some_and(|segment| segment.is_missing)
    }

    /// Records that the missing sentence at `index` has been found elsewhere.
    pub fn set_found(&mut self, index: usize) {
        self.segments[index].is_missing = false;
    }

    /// The outline of the sentences at these `indices` alone.
    pub fn select(&self, indices: &[usize]) -> Self {
        let segments = indices.iter().filter_map(|&index| self.segments.get(index)).cloned();
        let mut selection =
            Self { talks: self.talks.clone(), segments: segments.collect(), ..Self::default() };
        if self.segments.is_empty() {
            selection.plain_lines = indices.iter().map(|&index| self.line(index)).collect();
        }
        selection
    }

    /// The number of segments, which is 0 for a plain file.
    pub(crate) fn len(&self) -> usize {
        self.segments.len()
    }

    /// Adds a sentence, which begins `new_talk` or else goes on with the last one.
    pub(crate) fn push(
        &mut self,
        new_talk: Option<Talk>,
        id: Option<Box<str>>,
        line: usize,
        is_missing: bool,
    ) {
        let before = self.segments.last().filter(|_| new_talk.is_none());
        let place = before.map_or(1, |segment| segment.place + 1);
        if place == 1 {
            self.talks.push(new_talk.unwrap_or_default());
        }
        self.segments.push(Segment { talk: self.talks.len() - 1, place, id, line, is_missing });
    }

    /// The sentence at `index` in words, as the file `name` has it.
    pub(crate) fn describe(&self, name: &str, index: usize) -> Option<String> {
        let segment = self.segments.get(index)?;
        let (talk, line) = (&self.talks[segment.talk], segment.line);
        Some(format!("{name}:{line} has {talk}, segment {}", segment.id()))
    }

    /// The index of the first sentence that is another in `other`.
    pub(crate) fn first_difference(&self, other: &Self) -> Option<usize> {
        let differ = |(a, b): (&Segment, &Segment)| {
            a.place != b.place
                || (a.id != b.id && a.id() != b.id())
                || self.talks[a.talk].contradicts(&other.talks[b.talk])
        };
        self.segments.iter().zip(&other.segments).position(differ)
    }
}
