//! Where each sentence of a file with markup belongs, and the check that two files pair up.

use std::fmt;

use crate::{Error, Result, check_line_counts};

/// The talks and segment ids of a file. That of a plain file is empty.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    talks: Vec<Talk>,
    segments: Vec<Segment>,
}

/// A talk or news story that has sentences. A file may give it either id, both or neither.
#[derive(Clone, Debug, Default)]
pub(crate) struct Talk {
    pub docid: Option<String>,
    pub talkid: Option<String>,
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
    /// The line of the file, counted from 1, where the sentence at `index` begins.
    pub fn line(&self, index: usize) -> usize {
        self.segments.get(index).map_or(index + 1, |segment| segment.line)
    }

    /// Adds a sentence, which begins `new_talk` or else goes on with the last one.
    pub(crate) fn push(&mut self, new_talk: Option<Talk>, id: Option<&str>, line: usize) {
        let before = self.segments.last().filter(|_| new_talk.is_none());
        let place = before.map_or(1, |segment| segment.place + 1);
        if place == 1 {
            self.talks.push(new_talk.unwrap_or_default());
        }
        self.segments.push(Segment {
            talk: self.talks.len() - 1,
            place,
            id: id.map(Box::from),
            line,
        });
    }

    /// The sentence at `index` in words, as the file `name` has it.
    fn describe(&self, name: &str, index: usize) -> Option<String> {
        let segment = self.segments.get(index)?;
        let (talk, line) = (&self.talks[segment.talk], segment.line);
        Some(format!("{name}:{line} has {talk}, segment {}", segment.id()))
    }

    /// The index of the first sentence that is another in `other`, or that only one has.
    fn first_difference(&self, other: &Self) -> Option<usize> {
        let differ = |(a, b): (&Segment, &Segment)| {
            a.place != b.place
                || (a.id != b.id && a.id() != b.id())
                || self.talks[a.talk].contradicts(&other.talks[b.talk])
        };
        let (mine, theirs) = (self.segments.len(), other.segments.len());
        let difference = self.segments.iter().zip(&other.segments).position(differ);
        difference.or((mine != theirs).then_some(mine.min(theirs)))
    }
}

/// Checks that two files, each given as its name, number of sentences and outline, pair up: by
/// talk and segment id if both have them, and otherwise by their counts.
pub fn check_pairing(
    first: (&str, usize, &Outline),
    second: (&str, usize, &Outline),
) -> Result<()> {
    let sides = [first, second];
    let marked = sides.map(|(_, count, outline)| count > 0 && outline.segments.len() == count);
    let index = match marked {
        [false, false] => return check_line_counts((first.0, first.1), (second.0, second.1)),
        [true, true] => first.2.first_difference(second.2),
        _ => (first.1 != second.1).then_some(first.1.min(second.1)),
    };
    let Some(index) = index else { return Ok(()) };
    let counts = [0, 1].map(|side| {
        let (name, count, _) = sides[side];
        let unit = if marked[side] { "segment" } else { "line" };
        format!("{name} ({count} {unit}{})", if count == 1 { "" } else { "s" })
    });
    let places = sides.map(|(name, count, outline)| {
        let state = if index < count { "goes on" } else { "has ended" };
        outline.describe(name, index).unwrap_or_else(|| format!("{name} {state}"))
    });
    Err(Error::Invalid(format!(
        "{} do not pair up: {}",
        counts.join(" and "),
        places.join(" where ")
    )))
}
