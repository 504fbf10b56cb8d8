//! Sentences that run over several lines: joins their lines, and deals a translation back to as many.
//!
//! A line break within a sentence is *soft*, and any other is *hard*.

use itertools::Itertools;

use crate::code_blocks::{code_blocks, is_in_code};

/// A shorter line was not broken for its width.
const MIN_WRAPPED_CHARACTERS: usize = 30;
/// How far from its proportional place, in characters, a cut moves to follow any punctuation, and to
/// follow the end of a sentence where the source's line ends one too.
const PUNCTUATION_BONUS: usize = 5;
const SENTENCE_BONUS: usize = 25;
/// The same, for avoiding a cut within a pair of tags.
const TAG_PAIR_PENALTY: usize = 15;

/// Whether `text` ends in a full stop or its like, apart from closing quotes, brackets and tags.
pub(crate) fn ends_sentence(text: &str) -> bool {
    // No match is longer than this, and the whole of a long text need not be searched.
    let end = &text[text.floor_char_boundary(text.len().saturating_sub(100))..];
    regex!(r#"[.!?…。！？؟।](?:[\s"'”“’»«)\]」』]|<[^<>]*>)*$"#).is_match(end)
}

/// Whether the first letter or digit of `text`, apart from tags, is a small letter.
pub(crate) fn begins_small(text: &str) -> bool {
    first_character(text).is_some_and(char::is_lowercase)
}

fn first_character(text: &str) -> Option<char> {
    let start = regex!(r"^(?:<[^<>]*>|[^\p{L}\p{N}])*").find(text).map_or(0, |it| it.end());
    text[start..].chars().next()
}

/// Whether `character` is of Chinese or Japanese, which have no spaces between words.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ff60}')
}

/// `lines` as one line.
pub(crate) fn join<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().fold(String::new(), |joined, line| {
        let is_tight =
            joined.is_empty() || (joined.ends_with(is_unspaced) && line.starts_with(is_unspaced));
        joined + if is_tight { "" } else { " " } + line
    })
}

/// Cuts `text` into a piece for each of `models`, of proportional lengths. If it has too few words,
/// the last pieces are empty.
pub(crate) fn deal<'a>(text: &'a str, models: &[impl AsRef<str>]) -> Vec<&'a str> {
    let width = |text: &str| text.chars().count();
    let model_width = models.iter().map(|it| width(it.as_ref())).sum::<usize>().max(1);
    let (all_cuts, text_width) = (possible_cuts(text), width(text));
    let (mut pieces, mut cuts, mut start, mut passed) = (Vec::new(), &all_cuts[..], 0, 0);
    for (index, model) in models.iter().map(AsRef::as_ref).enumerate() {
        passed += width(model);
        let (ideal, later_pieces) = (text_width * passed / model_width, models.len() - 1 - index);
        let cost = |cut: &Cut| {
            let before = &text[..cut.end];
            let bonus = match before.ends_with(|c| ",;:.!?…，、。！？".contains(c)) {
                true if ends_sentence(model) && ends_sentence(before) => SENTENCE_BONUS,
                true => PUNCTUATION_BONUS,
                false => 0,
            };
            let penalty = if cut.is_in_tag_pair { TAG_PAIR_PENALTY } else { 0 };
            cut.position.abs_diff(ideal) + penalty + SENTENCE_BONUS - bonus
        };
        // Each later piece needs a word too.
        let usable = (cuts.len() + 1).saturating_sub(later_pieces).max(1);
        let near = cuts.partition_point(|cut| cut.position <= ideal + SENTENCE_BONUS) + 1;
        let best = cuts.iter().take(usable.min(near)).map(cost).position_min();
        let (end, next) = match best.filter(|_| later_pieces > 0) {
            Some(best) => {
                let cut = &cuts[best];
                cuts = &cuts[best + 1..];
                (cut.end, cut.next)
            }
            None => (text.len(), text.len()),
        };
        pieces.push(&text[start..end]);
        start = next;
    }
    pieces
}

/// A place where one piece may end, and the next begin.
struct Cut {
    end: usize,
    next: usize,
    /// The number of characters before it.
    position: usize,
    is_in_tag_pair: bool,
}

fn possible_cuts(text: &str) -> Vec<Cut> {
    // A tag or a placeholder may have spaces, and is one item. So is a sign with its space.
    let items = regex!(r"(?s)<[^<>]*>|\{[^{}]*\}| +[;:!?»%]|« +| +|.").find_iter(text);
    let (mut cuts, mut position, mut open_tags) = (Vec::new(), 0, 0_usize);
    for (item, following) in items.tuple_windows() {
        let (written, is_in_tag_pair) = (item.as_str(), open_tags > 0);
        let begins_word =
            following.as_str().starts_with(|c: char| is_unspaced(c) && c.is_alphabetic());
        if written.trim_matches(' ').is_empty() && position > 0 {
            cuts.push(Cut { end: item.start(), next: item.end(), position, is_in_tag_pair });
        } else if written.ends_with(is_unspaced) && begins_word {
            cuts.push(Cut {
                end: item.end(),
                next: item.end(),
                position: position + 1,
                is_in_tag_pair,
            });
        } else if written.starts_with("</") {
            open_tags = open_tags.saturating_sub(1);
        } else if written.len() > 2 && written.starts_with('<') && !written.ends_with("/>") {
            open_tags += 1;
        }
        position += written.chars().count();
    }
    cuts
}

/// The lines between two hard breaks.
pub(crate) struct Paragraph<'a> {
    /// Without their line ends.
    pub lines: Vec<&'a str>,
}

/// The paragraphs of `text`. In doubt a break is hard, so that a file with one sentence on each line
/// is translated line by line, even if it is in lower case or has no stops.
pub(crate) fn paragraphs(text: &str) -> Vec<Paragraph<'_>> {
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    let (blocks, mut start) = (code_blocks(text), 0);
    for line in text.split('\n') {
        let is_code = is_in_code(&blocks, start);
        start += line.len() + 1;
        let runs_on = |paragraph: &&mut Paragraph| {
            let last = paragraph.lines[paragraph.lines.len() - 1].trim();
            line.trim_start().starts_with(char::is_lowercase)
                && last.chars().nth(MIN_WRAPPED_CHARACTERS - 1).is_some()
                && !(ends_sentence(last) || last.ends_with([':', ';']))
                // Columns, as in the help of a command, are laid out by runs of spaces.
                && !regex!(r"[^.!?\s](?:  |\t)").is_match(last)
                && (paragraph.lines.len() > 1 || first_character(last).is_some_and(char::is_uppercase))
        };
        match paragraphs.last_mut().filter(|_| !is_code).filter(runs_on) {
            Some(paragraph) => paragraph.lines.push(line),
            None => paragraphs.push(Paragraph { lines: vec![line] }),
        }
    }
    paragraphs
}

/// `line` as its leading white space, its text and its trailing white space.
pub(crate) fn margins(line: &str) -> [&str; 3] {
    let (start, end) = (line.len() - line.trim_start().len(), line.trim_end().len());
    [&line[..start], line.trim(), &line[end.max(start)..]]
}

impl Paragraph<'_> {
    /// The paragraph as one line, with the white space at its ends.
    pub fn unwrapped(&self) -> String {
        let [first, .., last] = self.lines[..] else { return self.lines.concat() };
        [margins(first)[0], &join(self.lines.iter().map(|it| it.trim())), margins(last)[2]].concat()
    }

    /// The `translation` of [`Self::unwrapped`], broken into lines as the paragraph is.
    fn rewrapped(&self, translation: &str) -> String {
        if self.lines.len() == 1 {
            return translation.to_owned();
        }
        let pieces = deal(translation.trim(), &self.lines);
        let lines = self.lines.iter().zip(pieces).filter(|(_, piece)| !piece.is_empty());
        lines.map(|(line, piece)| [margins(line)[0], piece, margins(line)[2]].concat()).join("\n")
    }
}

/// `text` without its soft breaks.
pub(crate) fn unwrap(text: &str) -> String {
    paragraphs(text).iter().map(Paragraph::unwrapped).join("\n")
}

/// The `translation` of the unwrapped `source`, with as many soft breaks as that has.
pub(crate) fn rewrap(source: &str, translation: &str) -> String {
    let (paragraphs, lines) = (paragraphs(source), translation.split('\n').collect_vec());
    match paragraphs.len() == lines.len() {
        true => paragraphs.iter().zip(lines).map(|(it, line)| it.rewrapped(line)).join("\n"),
        false => translation.to_owned(),
    }
}
