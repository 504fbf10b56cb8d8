//! The markup of IWSLT's and WMT's files, taken a line at a time.
//!
//! In a [dev or test set](sets) the sentences are the `<seg>` elements, and in a
//! [`train.tags` file](talks) they are the lines between the metadata. Only tags and known
//! metadata are dropped: any other text is a sentence or an error.

mod sets;
mod tag;
mod talks;

use std::collections::VecDeque;

use crate::outline::Talk;
use crate::{Error, Outline};
use tag::Tag;

/// The elements whose text is about a talk, and no part of it.
const METADATA: &[&str] =
    &["url", "talkid", "title", "description", "keywords", "speaker", "reviewer", "translator"];
/// The elements around a whole dev or test set.
const SETS: &[&str] = &["mteval", "srcset", "refset", "tstset"];

/// Whether a file whose first line is `line` has markup. Plain text is unlikely to begin so.
pub(crate) fn begins_markup(line: &str) -> bool {
    let line = line.trim_ascii();
    let is_talk_id = |(name, text): (&str, &str)| {
        matches!(name, "url" | "talkid") && text.split_ascii_whitespace().count() == 1
    };
    sets::begins_set(line)
        || Tag::parse(line)
            .is_some_and(|(tag, _)| tag.is("doc") && tag.attribute("docid").is_some())
        || talks::metadata(line).is_some_and(is_talk_id)
}

/// Whether all of `line` is one element of metadata.
pub(crate) fn is_metadata(line: &str) -> bool {
    talks::metadata(line.trim_ascii()).is_some()
}

/// What is wrong with the markup, and at which line.
pub(crate) struct Flaw(usize, String);

impl Flaw {
    pub fn in_file(self, name: &str) -> Error {
        Error::line(name, self.0, self.1)
    }
}

/// The sentences found, and where they belong.
#[derive(Default)]
struct Sentences {
    ready: VecDeque<String>,
    outline: Outline,
    /// The talk that has begun, until its first sentence.
    heading: Option<Talk>,
}

impl Sentences {
    fn begin_doc(&mut self, tag: &Tag) {
        self.heading =
            Some(Talk { docid: tag.attribute("docid").map(str::to_owned), talkid: None });
    }

    fn push(&mut self, text: &str, id: Option<&str>, line: usize) {
        self.outline.push(self.heading.take(), id, line);
        self.ready.push_back(tag::sentence(text));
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

/// Turns the lines of a file into its sentences.
#[derive(Default)]
pub(crate) struct Markup {
    layout: Layout,
    set: sets::Set,
    talks: talks::Talks,
    sentences: Sentences,
}

impl Markup {
    /// For a file whose first `count` lines were sentences.
    pub fn after_sentences(count: usize) -> Self {
        let mut markup = Self::default();
        for line in 1..=count {
            markup.layout = Layout::Talks;
            markup.sentences.outline.push(None, None, line);
        }
        markup
    }

    /// Takes the line that has `number` in the file.
    pub fn take(&mut self, line: &str, number: usize) -> Result<(), Flaw> {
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

    /// Checks that the file may end after the line that has `number`.
    pub fn finish(&self, number: usize) -> Result<(), Flaw> {
        self.set.finish(number).and(self.talks.finish())
    }

    /// The next sentence of the lines taken.
    pub fn next_sentence(&mut self) -> Option<String> {
        self.sentences.ready.pop_front()
    }

    pub fn outline(&self) -> &Outline {
        &self.sentences.outline
    }
}
