//! Parallel text in two files, or in one whose lines are `source ||| target` or `source<TAB>target`.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::path::PathBuf;

use rayon::prelude::*;

use crate::corpus::read_blocks;
use crate::{Corpus, Error, ParallelCorpus, Result, SentenceReader, Side};

/// The columns of a table that hold the source and the target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns;

/// Where parallel text is.
#[derive(Clone, Debug)]
pub enum Bitext {
    /// In a source and a target file.
    Apart(PathBuf, PathBuf),
    /// In one file.
    Joined {
        /// The file.
        path: PathBuf,
        /// Which of its columns hold the two sides, if the user has said so.
        columns: Option<Columns>,
    },
}

impl Bitext {
    /// Reads the pairs, whose sides have these `tokens`.
    pub fn read(&self, tokens: impl Fn(&str) -> Cow<str> + Sync) -> Result<ParallelCorpus> {
        match self {
            Self::Apart(source, target) => ParallelCorpus::new(
                Corpus::read_with(source, Side::Source, &tokens)?,
                Corpus::read_with(target, Side::Target, &tokens)?,
            ),
            Self::Joined { path, columns } => {
                read_joined(&mut SentenceReader::open(path, Side::Only)?, columns.as_ref(), tokens)
            }
        }
    }
}

/// Reads pairs from one file. Its first few megabytes decide what separates the sides.
pub fn read_joined(
    reader: &mut SentenceReader,
    _columns: Option<&Columns>,
    tokens: impl Fn(&str) -> Cow<str> + Sync,
) -> Result<ParallelCorpus> {
    let name = reader.name().to_owned();
    let mut sides =
        ["source", "target"].map(|side| Corpus::new(&format!("the {side} side of {name}")));
    let mut blocks = read_blocks(reader)?;
    let separator =
        Separator::of(blocks.iter().flatten()).map_err(|why| Error::file(&name, why))?;
    while !blocks.is_empty() {
        let number = |block: &Vec<String>| {
            let pair = |(place, line): (_, &String)| {
                separator
                    .split(line)
                    .map(|pair| pair.map(|side| tokens(side).into_owned()))
                    .ok_or(place)
            };
            let pairs: Vec<_> = block.iter().enumerate().map(pair).collect::<Result<_, usize>>()?;
            Ok([0, 1].map(|side| Corpus::from_lines("", pairs.iter().map(|pair| &pair[side]))))
        };
        for block in blocks.par_iter().map(number).collect::<Vec<Result<_, usize>>>() {
            let line = |place| reader.outline().line(sides[0].len() + place);
            let block =
                block.map_err(|place| Error::line(&name, line(place), separator.demand()))?;
            sides.iter_mut().zip(&block).for_each(|(side, more)| side.extend(more));
        }
        blocks = read_blocks(reader)?;
    }
    let [source, target] = sides;
    ParallelCorpus::new(source, target)
}

#[derive(Clone, Copy)]
enum Separator {
    Bars,
    Tab,
}

impl Separator {
    /// The one that cuts more of `lines` in two.
    fn of<'a>(lines: impl Iterator<Item = &'a String> + Clone) -> Result<Self, &'static str> {
        let lines = lines.filter(|line| !line.trim_ascii().is_empty());
        let [bars, tabs] = [Self::Bars, Self::Tab]
            .map(|separator| lines.clone().filter_map(|line| separator.split(line)).count());
        match bars.cmp(&tabs) {
            Ordering::Greater => Ok(Self::Bars),
            Ordering::Less => Ok(Self::Tab),
            _ if bars == 0 => {
                Err("it has no line with one ||| or one tab: each needs two fields, and no more")
            }
            _ => Err("its lines have both ||| and a tab, and either could separate the two sides"),
        }
    }

    /// The two sides, if there are two. A blank line is two empty ones.
    fn split(self, line: &str) -> Option<[&str; 2]> {
        let is_blank = |text: &str| text.trim_ascii().is_empty();
        let is_edge = |c: Option<char>| c.is_none_or(|c| c.is_ascii_whitespace());
        let is_word = |&(at, _): &(usize, &str)| {
            is_edge(line[..at].chars().next_back()) && is_edge(line[at + 3..].chars().next())
        };
        match self {
            _ if is_blank(line) => Some(["", ""]),
            Self::Bars => {
                let mut bars = line.match_indices("|||").filter(is_word);
                let (at, _) = bars.next().filter(|_| bars.next().is_none())?;
                Some([&line[..at], &line[at + 3..]])
            }
            // Further tabs may pad the sides, if both have words.
            Self::Tab => [line, line.trim_ascii()].into_iter().find_map(|line| {
                let (source, target) = line.split_once('\t')?;
                (!target.trim_ascii().contains('\t')
                    && (!is_blank(source) || !target.contains('\t')))
                .then_some([source, target])
            }),
        }
    }

    fn demand(self) -> &'static str {
        match self {
            Self::Bars => {
                "expected one ||| between source and target, as in the other lines; text that has \
                 ||| as a word needs tabs or two files"
            }
            Self::Tab => "expected one tab between source and target, as in the other lines",
        }
    }
}
