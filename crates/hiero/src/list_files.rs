//! Files of N-best lists, paired with their source and references, for `hiero rerank`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use hiero_grammar::LexicalTables;
use hiero_metrics::{Bleu, Metric};
use hiero_nbest::{NbestList, NbestReader};
use hiero_rerank::{Group, List, Reranker, TrainingLists};
use hiero_text::{Error, LineReader, Result, words};
use itertools::Itertools;
use rayon::prelude::*;

use crate::Event;
use crate::event::Observer;
use crate::referenced::Referenced;

/// About this many candidates are held as text at one time.
const BATCH: usize = 20_000;

/// Lists, with the source from a file of its own if one is given.
pub(crate) struct ListFile {
    lists: NbestReader,
    source: Option<LineReader>,
    /// The sentences up to the last list read.
    sentences: usize,
    /// The sentences among them that have no list, and the first of those.
    missing: Option<(usize, usize)>,
}

impl ListFile {
    pub fn open(lists: &Path, source: Option<&Path>) -> Result<Self> {
        let lists = NbestReader::new(LineReader::open(lists)?);
        Ok(Self {
            lists,
            source: source.map(LineReader::open).transpose()?,
            sentences: 0,
            missing: None,
        })
    }

    fn next(&mut self) -> Result<Option<NbestList>> {
        let Some(mut list) = self.lists.next_list()? else { return Ok(None) };
        if list.id > self.sentences {
            self.missing.get_or_insert((0, self.sentences)).0 += list.id - self.sentences;
        }
        if let Some(source) = &mut self.source {
            for _ in self.sentences..=list.id {
                let Some(line) = source.next_line()? else {
                    return Err(self
                        .lists
                        .error(&list, past_the_end(list.id, source.name(), source.line_number())));
                };
                list.source = Some(line.to_owned());
            }
        }
        self.sentences = list.id + 1;
        Ok(Some(list))
    }

    fn next_batch(&mut self) -> Result<Vec<NbestList>> {
        let (mut batch, mut candidates) = (Vec::new(), 0);
        while candidates < BATCH
            && let Some(list) = self.next()?
        {
            candidates += list.candidates.len();
            batch.push(list);
        }
        Ok(batch)
    }

    /// Checks that `list` has what `groups` need.
    fn require(&self, list: &NbestList, groups: &[Group]) -> Result<()> {
        groups
            .iter()
            .find_map(|&group| lack(list, group))
            .map_or(Ok(()), |lack| Err(self.lists.error(list, lack)))
    }

    /// Checks that the source ends with the lists, and warns of gaps with what became of them.
    fn finish(mut self, consequence: &str, observer: Observer) -> Result<()> {
        if let Some(source) = &mut self.source {
            let lines = self.sentences + source.read_all()?.len();
            hiero_text::check_line_counts(
                (self.lists.name(), self.sentences),
                (source.name(), lines),
            )
            .map_err(|_| ends_early(self.lists.name(), self.sentences, source.name(), lines))?;
        }
        if let Some((count, first)) = self.missing {
            observer(Event::Warning(&format!(
                "{} has no list for {count} of the ids, the first {first}; {consequence}",
                self.lists.name()
            )));
        }
        Ok(())
    }
}

fn past_the_end(id: usize, other: &str, lines: usize) -> String {
    format!("there is a list for id {id}, counted from 0, but {other} has {lines} lines")
}

fn ends_early(lists: &str, sentences: usize, other: &str, lines: usize) -> Error {
    Error::file(
        lists,
        format!("the lists end after {sentences} sentences, but {other} has {lines} lines"),
    )
}

/// Why `list` cannot have the features of `group`, if it cannot.
fn lack(list: &NbestList, group: Group) -> Option<&'static str> {
    let is_underived = || {
        list.candidates
            .iter()
            .any(|candidate| candidate.derivation.is_empty() && !candidate.text.is_empty())
    };
    match group {
        Group::Alignment if list.source.is_none() => {
            Some("AL needs the source text; give it with --src")
        }
        Group::Rules if is_underived() => {
            Some("RU needs derivations, which `hiero decode --nbest N --format json` writes")
        }
        _ => None,
    }
}

fn with_list<T>(list: &NbestList, work: impl FnOnce(List) -> T) -> T {
    let source = list.source.iter().flat_map(|source| words(source)).collect_vec();
    work(List { source: &source, names: &list.names, candidates: &list.candidates })
}

/// Reads lists to train on, with the `wanted` groups or else all that they support.
pub(crate) fn read_training_lists(
    mut file: ListFile,
    references: &[PathBuf],
    bleu: Bleu,
    (wanted, tables): (&[Group], Option<&LexicalTables>),
    observer: Observer,
) -> Result<(Vec<Group>, TrainingLists)> {
    let references = Referenced::read_references(references)?;
    let mut batch = file.next_batch()?;
    let groups = choose_groups(&batch, wanted, tables.is_some(), observer)?;
    let (mut lists, mut firsts) = (TrainingLists::default(), Vec::new());
    while !batch.is_empty() {
        for list in &mut batch {
            list.restore_ranking();
            file.require(list, &groups)?;
            if list.id >= references.lines.len() {
                return Err(file
                    .lists
                    .error(list, past_the_end(list.id, &references.name, references.lines.len())));
            }
            firsts.push(list.shown[0].clone());
        }
        let judge = |list: &NbestList| {
            with_list(list, |view| view.describe(&groups, tables)).judged(
                bleu,
                &references.references(list.id).collect_vec(),
                &list.shown,
            )
        };
        lists.add(0, batch.par_iter().map(judge).collect::<Vec<_>>());
        batch = file.next_batch()?;
    }
    if file.sentences < references.lines.len() {
        return Err(ends_early(
            file.lists.name(),
            file.sentences,
            &references.name,
            references.lines.len(),
        ));
    }
    if let Some(warning) = bleu.reading().mismatch_warning(
        firsts.iter().map(String::as_str),
        references.lines.iter().map(String::as_str),
    ) {
        observer(Event::Warning(&warning));
    }
    file.finish("they are left out", observer)?;
    Ok((groups, lists))
}

fn choose_groups(
    lists: &[NbestList],
    wanted: &[Group],
    has_tables: bool,
    observer: Observer,
) -> Result<Vec<Group>> {
    let no_tables = |group| {
        (group == Group::Alignment && !has_tables)
            .then_some("AL needs lexical tables; give a grammar with --grammar")
    };
    if !wanted.is_empty() {
        let lack = wanted.iter().find_map(|&group| no_tables(group));
        return lack.map_or_else(
            || Ok(wanted.iter().copied().sorted().dedup().collect()),
            |lack| Err(Error::Invalid(lack.to_owned())),
        );
    }
    let is_supported = |&group: &Group| {
        let lack = no_tables(group).or_else(|| lists.iter().find_map(|list| lack(list, group)));
        lack.inspect(|lack| observer(Event::Note(&format!("left out: {lack}")))).is_none()
    };
    Ok(Group::ALL.into_iter().filter(is_supported).collect())
}

/// Writes each list's best translation, or its `whole` lines in their new order, as it is read.
pub(crate) fn apply(
    reranker: &Reranker,
    mut file: ListFile,
    whole: bool,
    (name, out): (&str, &mut impl Write),
    observer: Observer,
) -> Result<()> {
    let mut unseen: BTreeSet<&String> = reranker.scores().iter().collect();
    let mut written = 0;
    while let Some(mut list) = file.next()? {
        list.restore_ranking();
        file.require(&list, reranker.groups())?;
        unseen.retain(|name| !list.names.contains(name));
        let order = with_list(&list, |list| reranker.order(list));
        let text = if whole {
            order.iter().map(|&place| &list.lines[place]).join("\n")
        } else {
            "\n".repeat(list.id - written) + &list.shown[order[0]]
        };
        writeln!(out, "{text}")
            .and_then(|()| out.flush())
            .map_err(|cause| Error::io(name, cause))?;
        written = list.id + 1;
    }
    if written > 0 && 2 * unseen.len() > reranker.scores().len() {
        let names = unseen.iter().take(5).join(", ");
        observer(Event::Warning(&format!(
            "the lists lack most of the scores that the reranker learned, such as {names}; are they from another system?"
        )));
    }
    file.finish(if whole { "they stay without" } else { "they get empty lines" }, observer)
}
