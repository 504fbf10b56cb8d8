//! Merges files of N-best lists, and trains and applies a reranker on them, for `hiero rerank`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use hiero_corpus::check_pairing;
use hiero_engine::internal::{Observer, SourceLine, System, merged_feature_names};
use hiero_engine::{Engine, Event, Model};
use hiero_grammar::LexicalTables;
use hiero_io::{Error, Result, words};
use hiero_metrics::{Criterion, Document};
use hiero_nbest::{Candidate, ListFile, NbestList, with_score, write_json};
use hiero_rerank::{Group, List, Reranker, TrainingLists};
use itertools::{Itertools, izip};
use rayon::prelude::*;

/// Checks that `list` has what `groups` need.
fn require(file: &ListFile, list: &NbestList, groups: &[Group]) -> Result<()> {
    groups
        .iter()
        .find_map(|&group| lack(list, group))
        .map_or(Ok(()), |lack| Err(file.error(list, lack)))
}

/// Warns of gaps in the ids, with what became of them.
fn finish(file: ListFile, consequence: &str, observer: Observer) -> Result<()> {
    if let Some(gaps) = file.finish()? {
        observer(Event::Warning(&format!("{gaps}; {consequence}")));
    }
    Ok(())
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
    criterion: Criterion,
    (wanted, tables): (&[Group], Option<&LexicalTables>),
    observer: Observer,
) -> Result<(Vec<Group>, TrainingLists)> {
    // They keep all their lines, since the lists find theirs by id.
    let references = Document::read_references(references)?;
    for (first, second) in references.iter().tuple_combinations() {
        check_pairing(first.extent(), second.extent())?;
    }
    let shortest = references.iter().min_by_key(|reference| reference.lines.len());
    let shortest = shortest.expect("clap requires a reference");
    let extent = shortest.extent();
    if extent.count == 0 {
        return Err(Error::file(extent.name, "the file is empty"));
    }
    file.check_ahead(extent)?;
    let mut batch = file.next_batch()?;
    let groups = choose_groups(&batch, wanted, tables.is_some(), observer)?;
    let (mut lists, mut firsts) = (TrainingLists::default(), Vec::new());
    while !batch.is_empty() {
        batch.retain(|list| {
            let is_surplus = list.id >= extent.count && list.is_blank();
            !is_surplus && !extent.outline.is_missing(list.id)
        });
        for list in &mut batch {
            list.restore_ranking();
            require(&file, list, &groups)?;
            file.check_within(list, extent)?;
            firsts.push(list.shown[0].clone());
        }
        let judge = |list: &NbestList| {
            with_list(list, |view| view.describe(&groups, tables)).judged(
                criterion,
                &references.iter().map(|file| file.lines[list.id].as_str()).collect_vec(),
                &list.shown,
            )
        };
        lists.add(0, batch.par_iter().map(judge).collect::<Vec<_>>());
        batch = file.next_batch()?;
    }
    file.check_end(extent)?;
    file.check_source(extent)?;
    if let Some(warning) =
        criterion.reading.mismatch_warning(firsts.iter().map(String::as_str), shortest.iter())
    {
        observer(Event::Warning(&warning));
    }
    finish(file, "they are left out", observer)?;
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
            |lack| Err(Error::Usage(lack.to_owned())),
        );
    }
    let is_supported = |&group: &Group| {
        let lack = no_tables(group).or_else(|| lists.iter().find_map(|list| lack(list, group)));
        lack.inspect(|lack| observer(Event::Note(&format!("left out: {lack}")))).is_none()
    };
    Ok(Group::ALL.into_iter().filter(is_supported).collect())
}

/// Writes each list's best translation, or its `whole` lines in their new order and with their new
/// scores, as it is read.
pub(crate) fn apply(
    reranker: &Reranker,
    mut file: ListFile,
    whole: bool,
    (name, out): (&str, &mut impl Write),
    observer: Observer,
) -> Result<()> {
    let mut unseen: BTreeSet<&String> = reranker.scores().iter().collect();
    let mut written = 0;
    while let Some(mut list) = file.next_list()? {
        if reranker.has_decoder_weights() {
            list.undo_reranking();
        }
        list.restore_ranking();
        require(&file, &list, reranker.groups())?;
        unseen.retain(|name| !list.names.contains(name));
        let source = list.source.iter().flat_map(|source| words(source)).collect_vec();
        let order = reranker.rerank(&source, &list.names, &mut list.candidates);
        reranker.check_unchanged()?;
        let text = if whole {
            let line = |(&place, candidate): (&usize, &Candidate)| {
                if reranker.keeps_ranking() {
                    list.lines[place].clone()
                } else {
                    with_score(&list.lines[place], candidate.score)
                }
            };
            order.iter().zip(&list.candidates).map(line).join("\n")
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
    finish(file, if whole { "they stay without" } else { "they get empty lines" }, observer)
}

/// Writes each of the lists in `file`, which has their sources, merged with that of `system`.
pub(crate) fn merge(
    system: System,
    mut file: ListFile,
    (name, out): (&str, &mut impl Write),
    observer: Observer,
) -> Result<()> {
    let (names, text) = (merged_feature_names(&system), system.text);
    let engine = Engine::new(Model::of_system(system));
    while let lists = file.next_batch()?
        && !lists.is_empty()
    {
        let read = |list: &NbestList| {
            let source = SourceLine::new(list.source.as_deref().unwrap_or_default(), text);
            let others = list.candidates.iter().map(|other| other.text.clone()).collect_vec();
            Ok((source.map_err(|error| file.error(list, error))?, others))
        };
        let inputs = lists.iter().map(read).collect::<Result<Vec<_>>>()?;
        for (list, (source, _), candidates) in izip!(&lists, &inputs, engine.merge_lists(&inputs)?)
        {
            for mut candidate in candidates {
                // The other system's candidates have none, and a pivot's do not refer to this source.
                candidate.derivation.clear();
                let output = text.output(&candidate.text);
                write_json(out, list.id, &names, (&source.joined(), None), &output, &candidate)
                    .map_err(|cause| Error::io(name, cause))?;
            }
        }
    }
    out.flush().map_err(|cause| Error::io(name, cause))?;
    finish(file, "they stay without", observer)
}
