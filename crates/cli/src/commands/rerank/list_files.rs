//! Reads and writes the files of N-best lists for `hiero rerank train`, `apply` and `merge`.
//!
//! The reranker's features come in *groups*. Two need more than the list: AL, the aligned word
//! pairs, needs the source and a grammar's lexical tables, and RU, the rules, needs derivations.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use hiero_corpus::check_pairing;
use hiero_corpus::check_word_count;
use hiero_engine::internal::{Observer, System, merged_feature_names};
use hiero_engine::{Engine, Event, Model};
use hiero_grammar::LexicalTables;
use hiero_io::{Error, Result, words};
use hiero_metrics::{Criterion, Document};
use hiero_nbest::{Candidate, JsonContext, ListFile, NbestList, with_score, write_json};
use hiero_rerank::{Group, Learner, List, Reranker, TrainingLists};
use itertools::{Itertools, izip};
use rayon::prelude::*;

/// Checks that `list` has the inputs that the feature `groups` need.
fn check_groups(file: &ListFile, list: &NbestList, groups: &[Group]) -> Result<()> {
    groups
        .iter()
        .find_map(|&group| missing_input(list, group))
        .map_or(Ok(()), |problem| Err(file.error(list, problem)))
}

/// Closes `file`. If its ids have gaps, because some sentences had no list, warns of that and of
/// its `consequence`.
fn finish(file: ListFile, consequence: &str, observer: Observer) -> Result<()> {
    if let Some(gaps) = file.finish()? {
        observer(Event::Warning(&format!("{gaps}; {consequence}")));
    }
    Ok(())
}

/// If `list` lacks an input that the features of `group` need, a message that says which.
fn missing_input(list: &NbestList, group: Group) -> Option<&'static str> {
    let lacks_derivations = || {
        list.candidates
            .iter()
            .any(|candidate| candidate.derivation.is_empty() && !candidate.text.is_empty())
    };
    match group {
        Group::Alignment if list.source.is_none() => {
            Some("AL needs the source text; give it with --src")
        }
        Group::Rules if lacks_derivations() => {
            Some("RU needs derivations, which `hiero decode --nbest N --format json` writes")
        }
        _ => None,
    }
}

/// Calls `work` with the reranker's view of `list`.
fn with_list<T>(list: &NbestList, work: impl FnOnce(List) -> T) -> T {
    let source = list.source.iter().flat_map(|source| words(source)).collect_vec();
    work(List { source: &source, names: &list.names, candidates: &list.candidates })
}

/// Reads the lists to train on, and computes each candidate's features and metric statistics.
/// Returns them with the feature groups used: the `wanted` ones, or if that is empty, all that the
/// lists support.
pub(crate) fn read_training_lists(
    mut file: ListFile,
    references: &[PathBuf],
    criterion: Criterion,
    (wanted, tables): (&[Group], Option<&LexicalTables>),
    observer: Observer,
) -> Result<(Vec<Group>, TrainingLists)> {
    // No reference line is dropped here, since a list's id is its line index.
    let references = Document::read_references(references)?;
    for (first, second) in references.iter().tuple_combinations() {
        check_pairing(first.summary(), second.summary())?;
    }
    let shortest = references.iter().min_by_key(|reference| reference.lines.len());
    let shortest = shortest.expect("clap requires a reference");
    let reference_summary = shortest.summary();
    if reference_summary.count == 0 {
        return Err(Error::file(reference_summary.name, "the file is empty"));
    }
    file.check_ahead(reference_summary)?;
    let mut batch = file.next_batch()?;
    let groups = choose_groups(&batch, wanted, tables.is_some(), observer)?;
    let (mut lists, mut first_candidates) = (TrainingLists::default(), Vec::new());
    while !batch.is_empty() {
        // Two kinds of list are dropped: blank ones beyond the end of the references, and those of
        // segments that a WMT set has no reference for.
        batch.retain(|list| {
            let is_surplus = list.id >= reference_summary.count && list.is_blank();
            !is_surplus && !reference_summary.outline.is_missing(list.id)
        });
        for list in &mut batch {
            list.restore_ranking();
            check_groups(&file, list, &groups)?;
            file.check_within(list, reference_summary)?;
            first_candidates.push(list.detokenized[0].clone());
        }
        let with_metric_statistics = |list: &NbestList| {
            with_list(list, |view| view.extract_named_features(&groups, tables)).score_against(
                criterion,
                Learner::Perceptron,
                &references.iter().map(|file| file.lines[list.id].as_str()).collect_vec(),
                &list.detokenized,
            )
        };
        // All the lists go into one training set, number 0.
        lists.add(0, batch.par_iter().map(with_metric_statistics).collect::<Vec<_>>());
        batch = file.next_batch()?;
    }
    file.check_end(reference_summary)?;
    file.check_source(reference_summary)?;
    if let Some(warning) = criterion
        .preprocessing
        .mismatch_warning(first_candidates.iter().map(String::as_str), shortest.iter())
    {
        observer(Event::Warning(&warning));
    }
    finish(file, "they are left out", observer)?;
    Ok((groups, lists))
}

/// The `wanted` feature groups, or if there are none, all groups that `lists` support.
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
        let problem = wanted.iter().find_map(|&group| no_tables(group));
        return problem.map_or_else(
            || Ok(wanted.iter().copied().sorted().dedup().collect()),
            |problem| Err(Error::Usage(problem.to_owned())),
        );
    }
    let is_supported = |&group: &Group| {
        let problem =
            no_tables(group).or_else(|| lists.iter().find_map(|list| missing_input(list, group)));
        problem.inspect(|problem| observer(Event::Note(&format!("left out: {problem}")))).is_none()
    };
    Ok(Group::ALL.into_iter().filter(is_supported).collect())
}

/// Reranks each list as it is read, and writes its best translation. With `write_lists`, writes all
/// its lines instead, in their new order and with their new scores.
pub(crate) fn apply(
    reranker: &Reranker,
    mut file: ListFile,
    write_lists: bool,
    (out_name, out): (&str, &mut impl Write),
    observer: Observer,
) -> Result<()> {
    // The reranker's decoder features that no list has had so far.
    let mut unseen: BTreeSet<&String> = reranker.decoder_feature_names().iter().collect();
    let mut next_id = 0;
    while let Some(mut list) = file.next_list()? {
        // Such a reranker expects the decoder's own scores and order.
        if reranker.has_decoder_weights() {
            list.undo_reranking();
        }
        list.restore_ranking();
        check_groups(&file, &list, reranker.groups())?;
        unseen.retain(|name| !list.names.contains(name));
        let source = list.source.iter().flat_map(|source| words(source)).collect_vec();
        let order = reranker.rerank(&source, &list.names, &mut list.candidates);
        reranker.check_unchanged()?;
        let text = if write_lists {
            let line = |(&index, candidate): (&usize, &Candidate)| {
                if reranker.keeps_ranking() {
                    list.lines[index].clone()
                } else {
                    with_score(&list.lines[index], candidate.score)
                }
            };
            order.iter().zip(&list.candidates).map(line).join("\n")
        } else {
            // Each skipped id gets an empty line.
            "\n".repeat(list.id - next_id) + &list.detokenized[order[0]]
        };
        writeln!(out, "{text}")
            .and_then(|()| out.flush())
            .map_err(|cause| Error::io(out_name, cause))?;
        next_id = list.id + 1;
    }
    if next_id > 0 && 2 * unseen.len() > reranker.decoder_feature_names().len() {
        let names = unseen.iter().take(5).join(", ");
        observer(Event::Warning(&format!(
            "the lists lack most of the scores that the reranker learned, such as {names}; are they from another system?"
        )));
    }
    finish(file, if write_lists { "they are left out" } else { "they get empty lines" }, observer)
}

/// Merges each list in `file` with `system`'s own list for the same source, and writes the result
/// as JSON lines. The lists in `file` must have their sources.
pub(crate) fn merge(
    system: System,
    mut file: ListFile,
    (out_name, out): (&str, &mut impl Write),
    observer: Observer,
) -> Result<()> {
    let names = merged_feature_names(&system);
    let engine = Engine::on_current_pool(Model::from_system(system.clone()));
    while let lists = file.next_batch()?
        && !lists.is_empty()
    {
        let read = |list: &NbestList| {
            let source = system.read(list.source.as_deref().unwrap_or_default());
            check_word_count(source.tokens.len()).map_err(|error| file.error(list, error))?;
            let others = list.candidates.iter().map(|other| other.text.clone()).collect_vec();
            Ok((source, others))
        };
        let inputs = lists.iter().map(read).collect::<Result<Vec<_>>>()?;
        for (list, (source, _), candidates) in izip!(&lists, &inputs, engine.merge_lists(&inputs)?)
        {
            for (mut candidate, text) in candidates {
                // Derivations are dropped, because the other system's candidates have none and
                // those of a pivot, which chains two systems, refer to the intermediate
                // translation.
                candidate.derivation.clear();
                candidate.links.clear();
                let context =
                    JsonContext { source: &source.joined(), text: &text, ..JsonContext::default() };
                write_json(out, list.id, &names, context, &candidate)
                    .map_err(|cause| Error::io(out_name, cause))?;
            }
        }
    }
    out.flush().map_err(|cause| Error::io(out_name, cause))?;
    finish(file, "they are left out", observer)
}
