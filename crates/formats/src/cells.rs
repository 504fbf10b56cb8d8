//! Cuts a text into *cells*, the parts that the engine gets one by one, and that no sentence runs
//! through. Between them are line breaks, the gaps between columns, blocks of code, the separators of
//! a list, and the syntax of ICU's plurals and selections. All that stays exactly as it is, and so
//! does the white space around a cell.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use itertools::Itertools;

use crate::code_blocks::code_blocks;
use crate::message_lists::{interval_length, is_keyword_list, list_separator};
use crate::wrapping::join;

/// The longest placeholder in braces, as in the engine.
const MAX_BRACED_BYTES: usize = 2000;

/// The cells of one text.
pub struct Cells {
    /// In bytes of the text. Each has a letter or a digit.
    pub ranges: Vec<Range<usize>>,
    /// The innermost branch that each is in.
    branches: Vec<BranchId>,
}

/// Identifies a branch of ICU's by its argument and its selector, and those of the branches around
/// it. So a branch and its translation have the same. The default is for text outside all branches.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct BranchId(u64);

/// One choice of an ICU message, such as `one {# file}` in `{count, plural, one {# file} …}`.
struct Branch<'a> {
    id: BranchId,
    argument: &'a str,
    /// The offset of its `}`.
    end: usize,
}

/// Finds what separates the cells of a text, from left to right.
struct Cutter<'a> {
    text: &'a str,
    closers: HashMap<usize, usize>,
    /// The end of each block of code, by its start.
    code_ends: HashMap<usize, usize>,
    list_separator: Option<&'static str>,
    open_branches: Vec<Branch<'a>>,
}

impl<'a> Cutter<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            closers: closing_braces(text),
            code_ends: code_blocks(text).into_iter().map(|it| (it.start, it.end)).collect(),
            list_separator: list_separator(text),
            open_branches: Vec::new(),
        }
    }

    fn branch(&self) -> BranchId {
        self.open_branches.last().map(|branch| branch.id).unwrap_or_default()
    }

    /// The first separator from `offset` on. None is within a tag, a comment or a placeholder.
    fn next_separator(&mut self, mut offset: usize) -> Option<Range<usize>> {
        let marks = regex!(r"[\n\r\t]| {3,}|[{}|;]|<[/A-Za-z!][^<>]*>");
        loop {
            let mark = marks.find_at(self.text, offset)?;
            let (start, rest) = (mark.start(), &self.text[mark.start()..]);
            let end = match mark.as_str() {
                "{" | "}" => self.branch_syntax_end(start),
                "|" | ";" => self.list_separator.and_then(|separator| {
                    Some(start + separator.len() + interval_length(rest.strip_prefix(separator)?))
                }),
                tag if tag.starts_with('<') => self.code_ends.get(&start).copied(),
                _ => Some(mark.end()),
            };
            if let Some(end) = end {
                return Some(start..end);
            }
            let closer = self.closers.get(&start).filter(|&&end| end - start < MAX_BRACED_BYTES);
            offset = closer.map_or(mark.end(), |closer| closer + 1);
        }
    }

    /// The end of ICU's syntax that begins with the brace at `start`, if it does. It leads into a
    /// message's first branch, from one branch into the next, or out of the last.
    fn branch_syntax_end(&mut self, start: usize) -> Option<usize> {
        let rest = &self.text[start..];
        let (syntax, argument) = if self.closers.contains_key(&start) {
            let syntax = regex!(concat!(
                r"^\{\s*(?<argument>\w+)\s*,\s*(?:plural|select|selectordinal)\s*,",
                r"(?:\s*offset:\s*[0-9]+)?\s*(?<selector>=?[\w-]+)\s*\{"
            ))
            .captures(rest)?;
            let argument = syntax.name("argument")?.as_str();
            (syntax, argument)
        } else {
            let ended = self.open_branches.pop_if(|branch| branch.end == start)?;
            (regex!(r"^\}\s*(?:\}|(?<selector>=?[\w-]+)\s*\{)").captures(rest)?, ended.argument)
        };
        let syntax_end = start + syntax[0].len();
        if let Some((selector, &end)) =
            syntax.name("selector").zip(self.closers.get(&(syntax_end - 1)))
        {
            let path = (self.branch(), argument, selector.as_str());
            let id = BranchId(BuildHasherDefault::<DefaultHasher>::new().hash_one(path));
            self.open_branches.push(Branch { id, argument, end });
        }
        Some(syntax_end)
    }
}

impl Cells {
    /// The cells of `text`.
    pub fn of(text: &str) -> Self {
        let (mut cutter, mut cells) = (Cutter::new(text), Self::none());
        let mut start = cutter.list_separator.map_or(0, |_| interval_length(text));
        loop {
            let (branch, separator) = (cutter.branch(), cutter.next_separator(start));
            cells.push(text, start..separator.as_ref().map_or(text.len(), |it| it.start), branch);
            let Some(separator) = separator else { return cells };
            start = separator.end;
        }
    }

    /// All of `text` as one cell.
    pub fn whole(text: &str) -> Self {
        let mut cells = Self::none();
        cells.push(text, 0..text.len(), BranchId::default());
        cells
    }

    fn none() -> Self {
        Self { ranges: Vec::new(), branches: Vec::new() }
    }

    /// Adds `range` of `text` without the white space at its ends, if it has a letter or a digit.
    fn push(&mut self, text: &str, range: Range<usize>, branch: BranchId) {
        let cell = &text[range.clone()];
        if cell.contains(char::is_alphanumeric) {
            let start = range.end - cell.trim_start().len();
            self.ranges.push(start..start + cell.trim().len());
            self.branches.push(branch);
        }
    }

    /// Whether the text has several cells, or one within a branch.
    pub fn is_cut(&self) -> bool {
        self.ranges.len() > 1 || self.branches.iter().any(|&branch| branch != BranchId::default())
    }

    /// Its cells of `text`.
    pub fn texts<'a>(&'a self, text: &'a str) -> impl ExactSizeIterator<Item = &'a str> {
        self.ranges.iter().map(|range| &text[range.clone()])
    }

    /// `text` with the next of `translations` in place of each cell, and where each of those begins.
    pub fn merge(
        &self,
        text: &str,
        translations: impl Iterator<Item = impl AsRef<str>>,
    ) -> (String, Vec<usize>) {
        let (mut merged, mut starts, mut end) = (String::new(), Vec::new(), 0);
        for (range, translation) in self.ranges.iter().zip(translations) {
            merged.push_str(&text[end..range.start]);
            starts.push(merged.len());
            // A model may drop the only word of a cell, and an empty target would be no translation.
            let translation = Some(translation.as_ref()).filter(|it| !it.trim().is_empty());
            merged.push_str(translation.unwrap_or(&text[range.clone()]));
            end = range.end;
        }
        (merged + &text[end..], starts)
    }
}

/// A text and its translation as pairs of single lines, which is what a model learns from.
///
/// Their [`Cells`] are paired where they are parallel. If the source's cells cannot
/// give the translation back, as where that has more plural forms, the whole texts are a pair too.
pub fn line_pairs(source: &str, target: &str) -> Vec<[String; 2]> {
    let [sources, targets] = [source, target].map(|text| {
        let cells = Cells::of(text);
        cells.branches.into_iter().zip(cells.ranges).into_group_map()
    });
    // Translators choose and order a list of keywords freely.
    let cells = if is_keyword_list(source) { vec![] } else { parallel_cells(&sources, &targets) };
    let pair = |[from, to]: [Range<usize>; 2]| [&source[from], &target[to]].map(one_line);
    let mut pairs = cells.into_iter().map(pair).collect_vec();
    let have_same_branches =
        sources.len() == targets.len() && sources.keys().all(|it| targets.contains_key(it));
    if pairs.is_empty() || !have_same_branches {
        pairs.push(whole_pair(source, target));
    }
    pairs
}

type CellsByBranch = HashMap<BranchId, Vec<Range<usize>>>;

/// The cells of each branch that both texts have, paired in order. There are none unless each such
/// branch, and the text outside all branches, has equally many in both. Otherwise words have moved
/// from one cell to another.
fn parallel_cells(sources: &CellsByBranch, targets: &CellsByBranch) -> Vec<[Range<usize>; 2]> {
    let outside = BranchId::default();
    let has_branches = |cells: &CellsByBranch| cells.keys().any(|&branch| branch != outside);
    let shared = sources.iter().filter_map(|(branch, cells)| Some((cells, targets.get(branch)?)));
    let are_parallel = has_branches(sources) == has_branches(targets)
        && sources.contains_key(&outside) == targets.contains_key(&outside)
        && shared.clone().all(|(sources, targets)| sources.len() == targets.len());
    if !are_parallel {
        return Vec::new();
    }
    let pairs = shared.flat_map(|(sources, targets)| sources.iter().zip(targets));
    pairs.map(|(from, to)| [from.clone(), to.clone()]).sorted_by_key(|[it, _]| it.start).collect()
}

/// Two texts as two lines. The source has tabs for its line breaks if the target has none, so that
/// it can be recalled whole for a text of as many cells.
fn whole_pair(source: &str, target: &str) -> [String; 2] {
    match target.trim().contains(['\n', '\r']) {
        true => [source, target].map(one_line),
        false => [source.trim().replace(['\n', '\r'], "\t"), one_line(target)],
    }
}

fn one_line(text: &str) -> String {
    join(text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()))
}

/// The offset of the `}` for each `{` that has one, by the offset of that.
fn closing_braces(text: &str) -> HashMap<usize, usize> {
    let (mut closers, mut open) = (HashMap::new(), Vec::new());
    for (offset, brace) in text.match_indices(['{', '}']) {
        match brace {
            "{" => open.push(offset),
            _ => closers.extend(open.pop().map(|start| (start, offset))),
        }
    }
    closers
}
