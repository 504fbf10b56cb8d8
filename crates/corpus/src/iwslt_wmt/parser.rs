//! Feeds a file's lines to the parser for its layout, and returns the segments of one side. The
//! *layout* is that of a dev or test set, or of IWSLT's `train.tags` files. A set may hold several
//! *texts*, each with a [`Role`]: a source, references and systems' outputs. The [`Side`] says
//! which of them a command wants.
//!
//! A side is streamed where that is possible, since a program may be waiting for the translation of
//! each segment. Otherwise the whole file is read first, and the side is selected from it.

use hiero_io::{LineReader, Result};

use super::error::MarkupError;
use super::segment::{ParsedSegment, Role, Segment, SegmentQueue};
use super::side_selection::TestSet;
use super::test_set::{TestSetParser, is_test_set_markup};
use super::train_tags::TrainTagsParser;
use crate::Side;

#[derive(Clone, Copy, Default, PartialEq)]
enum Layout {
    /// Both layouts may begin with `<doc>` and metadata. Those lines are parsed as `train.tags`,
    /// until a sentence or a test set's element shows which layout it is.
    #[default]
    Unknown,
    TestSet,
    TrainTags,
}

/// Turns the lines of a file into its segments. The default parser accepts either layout.
#[derive(Default)]
pub(crate) struct MarkupParser {
    layout: Layout,
    test_set: TestSetParser,
    train_tags: TrainTagsParser,
    queue: SegmentQueue,
    /// Whether streaming skips the segments of references and systems' outputs.
    streams_source_only: bool,
    /// The role of the segment last streamed or skipped.
    current_role: Option<Role>,
}

impl MarkupParser {
    pub fn for_test_set() -> Self {
        Self { layout: Layout::TestSet, ..Self::default() }
    }

    pub fn for_train_tags() -> Self {
        Self { layout: Layout::TrainTags, ..Self::default() }
    }

    /// Parses `line`, which the caller has just read from `lines`.
    pub fn feed_line(&mut self, line: &str, lines: &LineReader) -> Result<()> {
        self.parse_line(line, lines.line_number()).map_err(|error| error.in_file(lines.name()))
    }

    /// Reads up to the first segment, and returns whether `side` can be streamed. It can if that
    /// segment has no role, as in a `train.tags` file. It also can if both that segment and `side`
    /// are the source, unless the file is in WMT's `<dataset>` format.
    pub fn start_streaming(&mut self, lines: &mut LineReader, side: &Side) -> Result<bool> {
        self.fill_queue(lines)?;
        let first_origin = self.queue.segments.front().and_then(|first| first.origin.as_ref());
        let role = first_origin.and_then(|origin| origin.role);
        self.streams_source_only =
            role == Some(Role::Source) && *side == Side::Source && !self.test_set.is_dataset();
        Ok(role.is_none() || self.streams_source_only)
    }

    /// The next segment of a side that is streamed.
    pub fn next_streamed(&mut self, lines: &mut LineReader) -> Result<Option<Segment>> {
        while let Some(ParsedSegment { segment, origin }) = self.next_segment(lines)? {
            // Only the first segment of a document carries an origin, which gives the role.
            self.current_role = origin.map_or(self.current_role, |origin| origin.role);
            if !self.streams_source_only || matches!(self.current_role, None | Some(Role::Source)) {
                return Ok(Some(segment));
            }
        }
        Ok(None)
    }

    /// Reads the whole file, and returns the segments of each text of `side`, such as each
    /// reference. More than one text is an error unless `allows_several` is true.
    pub fn read_side(
        mut self,
        lines: &mut LineReader,
        side: &Side,
        allows_several: bool,
    ) -> Result<Vec<Vec<Segment>>> {
        let segments = std::iter::from_fn(|| self.next_segment(lines).transpose());
        let set = TestSet::new(segments.collect::<Result<_>>()?, self.test_set.is_dataset());
        set.select(side, allows_several).map_err(|error| error.in_file(lines.name()))
    }

    fn next_segment(&mut self, lines: &mut LineReader) -> Result<Option<ParsedSegment>> {
        self.fill_queue(lines)?;
        Ok(self.queue.segments.pop_front())
    }

    /// Reads until the queue has a segment or the file ends. Fails if it ends inside an element.
    fn fill_queue(&mut self, lines: &mut LineReader) -> Result<()> {
        while self.queue.segments.is_empty() {
            let lines_read = lines.line_number();
            let Some(line) = lines.next_line()? else {
                let closed =
                    self.test_set.check_closed(lines_read).and(self.train_tags.check_closed());
                return closed.map_err(|error| error.in_file(lines.name()));
            };
            self.parse_line(line, lines_read + 1).map_err(|error| error.in_file(lines.name()))?;
        }
        Ok(())
    }

    fn parse_line(&mut self, line: &str, line_number: usize) -> Result<(), MarkupError> {
        let line = line.trim_ascii();
        if self.layout == Layout::Unknown && is_test_set_markup(line) {
            self.train_tags.check_closed()?;
            self.layout = Layout::TestSet;
        }
        if self.layout == Layout::TestSet {
            return self.test_set.parse_line(line, line_number, &mut self.queue);
        }
        // A blank line before any document is not a sentence.
        if self.layout == Layout::Unknown && line.is_empty() && self.queue.new_document.is_none() {
            return Ok(());
        }
        self.train_tags.parse_line(line, line_number, &mut self.queue)?;
        if !self.queue.segments.is_empty() {
            self.layout = Layout::TrainTags;
        }
        Ok(())
    }
}
