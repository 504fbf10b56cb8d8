//! The markup of IWSLT's and WMT's files, taken a line at a time.
//!
//! In a [dev or test set](sets) the sentences are the `<seg>` elements, and in a
//! [`train.tags` file](talks) they are the lines between the metadata. Only tags and known
//! metadata are dropped: any other text is a sentence or an error.

mod opening;
mod sets;
mod tag;
mod talks;
mod texts;

use std::collections::VecDeque;

use hiero_io::{Error, LineReader, Result};

use crate::Side;
use crate::outline::Talk;
pub(crate) use opening::Opening;
use tag::Tag;
use texts::{Origin, Role, Texts};

/// The elements whose text is about a talk, and no part of it.
const METADATA: &[&str] =
    &["url", "talkid", "title", "description", "keywords", "speaker", "reviewer", "translator"];
/// The elements around a whole dev or test set, in the layout of NIST's mteval.
const SETS: &[&str] = &["mteval", "srcset", "refset", "tstset"];

/// Whether `line` is markup in a file that is known to be a `train.tags` file.
pub(crate) fn is_talk_markup(line: &str) -> bool {
    talks::metadata(line.trim_ascii()).is_some() || Opening::of(line) == Opening::Talk
}

/// What is wrong with the markup.
struct Flaw {
    line: Option<usize>,
    message: String,
}

impl Flaw {
    fn at(line: usize, message: impl ToString) -> Self {
        Self { line: Some(line), message: message.to_string() }
    }

    fn in_file(self, name: &str) -> Error {
        match self.line {
            Some(line) => Error::line(name, line, self.message),
            None => Error::file(name, self.message),
        }
    }
}

/// A sentence, and where it belongs.
#[derive(Clone)]
pub(crate) struct Segment {
    pub text: String,
    pub id: Option<Box<str>>,
    pub line: usize,
    /// The talk that it begins, if it is the first of one.
    pub talk: Option<Talk>,
    /// It stands in for a translation that the file lacks.
    pub is_missing: bool,
}

/// The segments found, and not yet handed over.
#[derive(Default)]
struct Sentences {
    /// The first segment of a talk comes with its origin.
    ready: VecDeque<(Option<Origin>, Segment)>,
    /// The talk that has begun, until its first sentence.
    heading: Option<Talk>,
    origin: Origin,
}

impl Sentences {
    fn begin_doc(&mut self, tag: &Tag) {
        let docid = tag.attribute("docid").map(str::to_owned);
        self.heading = Some(Talk { docid, ..Talk::default() });
    }

    fn push(&mut self, text: &str, id: Option<&str>, line: usize) {
        let talk = self.heading.take();
        let origin = talk.as_ref().map(|_| self.origin.clone());
        let (text, id) = (tag::sentence(text), id.map(Box::from));
        self.ready.push_back((origin, Segment { text, id, line, talk, is_missing: false }));
    }
}

/// Both layouts may begin with `<doc>` and metadata, so what follows them decides.
#[derive(Clone, Copy, Default, PartialEq)]
enum Layout {
    #[default]
    Unknown,
    Set,
    Talks,
}

/// Turns the lines of a file into its segments.
#[derive(Default)]
pub(crate) struct Markup {
    layout: Layout,
    set: sets::Set,
    talks: talks::Talks,
    sentences: Sentences,
    /// Only the source is streamed, and not the whole file.
    streams_source: bool,
    /// The role of the segment last taken from `sentences`.
    role: Option<Role>,
}

impl Markup {
    pub fn of_set() -> Self {
        Self { layout: Layout::Set, ..Self::default() }
    }

    pub fn of_talks() -> Self {
        Self { layout: Layout::Talks, ..Self::default() }
    }

    /// Takes `line`, which `lines` has just given.
    pub fn take(&mut self, line: &str, lines: &LineReader) -> Result<()> {
        self.parse(line, lines.line_number()).map_err(|flaw| flaw.in_file(lines.name()))
    }

    /// Reads up to the first segment, and tells whether `side` can be handed over as it arrives.
    /// It can if the file's segments have no roles, or if the source is wanted and comes first.
    pub fn start_streaming(&mut self, lines: &mut LineReader, side: &Side) -> Result<bool> {
        self.fill(lines)?;
        let first = self.sentences.ready.front().and_then(|(origin, _)| origin.as_ref());
        let role = first.and_then(|origin| origin.role);
        self.streams_source =
            role == Some(Role::Source) && *side == Side::Source && !self.set.is_dataset();
        Ok(role.is_none() || self.streams_source)
    }

    /// The next segment of a side that is streamed.
    pub fn next_streamed(&mut self, lines: &mut LineReader) -> Result<Option<Segment>> {
        while let Some((origin, segment)) = self.next_segment(lines)? {
            self.role = origin.map_or(self.role, |origin| origin.role);
            if !self.streams_source || matches!(self.role, None | Some(Role::Source)) {
                return Ok(Some(segment));
            }
        }
        Ok(None)
    }

    /// Reads the whole file, and gives the segments of each text of `side`.
    pub fn collect(
        mut self,
        lines: &mut LineReader,
        side: &Side,
        allows_several: bool,
    ) -> Result<Vec<Vec<Segment>>> {
        let segments = std::iter::from_fn(|| self.next_segment(lines).transpose());
        let texts = Texts::new(segments.collect::<Result<_>>()?, self.set.is_dataset());
        texts.select(side, allows_several).map_err(|flaw| flaw.in_file(lines.name()))
    }

    fn next_segment(
        &mut self,
        lines: &mut LineReader,
    ) -> Result<Option<(Option<Origin>, Segment)>> {
        self.fill(lines)?;
        Ok(self.sentences.ready.pop_front())
    }

    /// Reads until a segment is ready, or the file has ended where it may.
    fn fill(&mut self, lines: &mut LineReader) -> Result<()> {
        while self.sentences.ready.is_empty() {
            let number = lines.line_number();
            let Some(line) = lines.next_line()? else {
                let ending = self.set.finish(number).and(self.talks.finish());
                return ending.map_err(|flaw| flaw.in_file(lines.name()));
            };
            self.parse(line, number + 1).map_err(|flaw| flaw.in_file(lines.name()))?;
        }
        Ok(())
    }

    fn parse(&mut self, line: &str, number: usize) -> Result<(), Flaw> {
        let line = line.trim_ascii();
        if self.layout == Layout::Unknown && sets::belongs_to_set(line) {
            self.talks.finish()?;
            self.layout = Layout::Set;
        }
        if self.layout == Layout::Set {
            return self.set.take(line, number, &mut self.sentences);
        }
        if self.layout == Layout::Unknown && line.is_empty() && self.sentences.heading.is_none() {
            return Ok(());
        }
        self.talks.take(line, number, &mut self.sentences)?;
        if !self.sentences.ready.is_empty() {
            self.layout = Layout::Talks;
        }
        Ok(())
    }
}
