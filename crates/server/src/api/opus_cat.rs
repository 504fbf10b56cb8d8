//! The REST calls of OPUS-CAT's engine, as its plug-ins for Trados, memoQ and OmegaT make them.
//!
//! A *model tag* names a fine-tuned copy of a model there. Here a model learns in place, so there are
//! no tags, and any is accepted.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use hiero_engine::{Link, Translation};
use hyper::StatusCode;
use itertools::Itertools;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::parameters::Parameters;
use crate::queue::Task;
use crate::response::Refusal;
use crate::service::Service;

/// In lower case, as paths are compared.
pub(crate) const PREFIX: &str = "/mtrestservice/";
/// What stands for a space in SentencePiece's tokens, and the number of that method in OPUS-CAT.
const SPACE: char = '▁';
const SENTENCE_PIECE: u8 = 1;

/// Answers any call but [`customize`]. Its `action` is in lower case.
pub(crate) async fn call(
    service: &Service,
    action: &str,
    mut parameters: Parameters,
) -> Result<Value, Refusal> {
    let choose = |parameters: &Parameters| {
        service
            .models
            .choose(parameters.require("srcLangCode")?, parameters.require("trgLangCode")?)
    };
    match action {
        // Trados cuts these at the hyphen, and compares them with two-letter codes.
        "listsupportedlanguagepairs" => {
            let directions = service.models.directions().into_iter();
            Ok(directions
                .map(|(_, it)| format!("{}-{}", it.source.primary(), it.target.primary()))
                .unique()
                .collect())
        }
        "getlanguagepairmodeltags" => Ok(json!([])),
        "checkmodelstatus" => Ok(json!(match choose(&parameters) {
            Ok((_, it)) => format!("A model of hiero is available for {} to {}.", it.from, it.to),
            Err(refusal) => format!("No model is available: {}.", refusal.message),
        })),
        // This asks for translations to be cached ahead of time, which is not worth it here.
        "preorderbatch" => choose(&parameters).map(|_| Value::Null),
        "translate"
        | "translatejson"
        | "translatepost"
        | "translateparagraphjson"
        | "batchtranslate" => {
            let list = parameters.take_list("input")?;
            let (is_batch, wants_links) =
                (action == "batchtranslate", matches!(action, "translatejson" | "translatepost"));
            let texts = match list {
                Some(_) if !is_batch => {
                    return Err(Refusal::bad_request("input must be one string"));
                }
                list => list.unwrap_or_else(|| {
                    vec![parameters.get("input").unwrap_or_default().to_owned()]
                }),
            };
            let texts = texts.iter().map(|text| without_tag_markers(text)).collect_vec();
            let task = Task { direction: choose(&parameters)?.1, alternatives: 0, wants_links };
            drop(parameters);
            let answers = service.translate(&task, &texts, false).await?;
            Ok(match (is_batch, wants_links) {
                (true, _) => answers.into_iter().map(|answer| answer.text).collect(),
                (_, true) => translation_pair(&texts[0], &answers[0]),
                _ => json!(answers[0].text),
            })
        }
        _ => Err(Refusal::new(StatusCode::NOT_FOUND, "OPUS-CAT's API has no such call here")),
    }
}

/// `text` without the words that Trados' plug-in writes in place of tags. As with OPUS-CAT's own
/// engine, the plug-in then restores the tags by the links.
fn without_tag_markers(text: &str) -> String {
    // A marker has a space on either side that is not the text's own.
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^| )(PLACEHOLDER|TAGPAIRSTART|TAGPAIREND)(?: |$)").expect("it is valid")
    });
    // A tag that stands alone between two words may be a line break.
    let replacement = |parts: &Captures| {
        let precedes_stop =
            text[parts.get_match().end()..].starts_with(['.', ',', ';', ':', '!', '?']);
        if &parts[1] == "PLACEHOLDER" && !precedes_stop { " " } else { "" }
    };
    match MARKER.replace_all(text, replacement) {
        Cow::Borrowed(untagged) => untagged.to_owned(),
        Cow::Owned(plain) => plain.split(' ').filter(|word| !word.is_empty()).join(" "),
    }
}

/// A translation with its tokens and their alignment, by which the plug-ins restore tags.
fn translation_pair(source: &str, answer: &Translation) -> Value {
    let source_tokens = tokens(source, answer.links.iter().map(|link| &link.source));
    let target_tokens = tokens(&answer.text, answer.links.iter().map(|link| &link.target));
    let within = |tokens: &[Range<usize>], word: &Range<usize>| {
        tokens.partition_point(|it| it.end <= word.start)
            ..tokens.partition_point(|it| it.start < word.end)
    };
    let links = answer.links.iter().flat_map(|Link { source: from, target: to, .. }| {
        within(&source_tokens, from).cartesian_product(within(&target_tokens, to))
    });
    let mut links = links.sorted_unstable().dedup().collect_vec();
    // The plug-ins take the nearest link for a token that has none, so there must be one.
    if links.is_empty() && !source_tokens.is_empty() && !target_tokens.is_empty() {
        links.push((0, 0));
    }
    let (mut forward, mut backward) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for &(from, to) in &links {
        forward.entry(from).or_default().push(to);
        backward.entry(to).or_default().push(from);
    }
    let segmented_translation = pieces(&answer.text, &target_tokens);
    json!({
        "translation": answer.text,
        "Translation": answer.text,
        "SegmentedSourceSentence": pieces(source, &source_tokens),
        "RawTranslation": segmented_translation.join(" "),
        "SegmentedTranslation": segmented_translation,
        "SegmentedAlignmentSourceToTarget": forward,
        "SegmentedAlignmentTargetToSource": backward,
        "AlignmentString": links.iter().map(|(from, to)| format!("{from}-{to}")).join(" "),
        "Segmentation": SENTENCE_PIECE,
        "AutoEditedTranslation": false,
    })
}

/// Cuts `text` at its spaces, and at the ends of its linked `words`.
fn tokens<'a>(text: &str, words: impl Iterator<Item = &'a Range<usize>>) -> Vec<Range<usize>> {
    let spaces = text.match_indices(' ').flat_map(|(offset, _)| [offset, offset + 1]);
    let cuts = words.flat_map(|word| [word.start, word.end]).chain(spaces).chain([0, text.len()]);
    let cuts = cuts.filter(|&cut| text.is_char_boundary(cut)).sorted_unstable().dedup();
    cuts.tuple_windows()
        .map(|(start, end)| start..end)
        .filter(|range| &text[range.clone()] != " ")
        .collect()
}

/// The `tokens` of `text` as SentencePiece writes them, so that joining them gives the text.
fn pieces(text: &str, tokens: &[Range<usize>]) -> Vec<String> {
    let piece = |range: &Range<usize>| {
        let begins_word = range.start == 0 || text[..range.start].ends_with(' ');
        begins_word.then_some(SPACE).into_iter().chain(text[range.clone()].chars()).collect()
    };
    tokens.iter().map(piece).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct FineTuningJob {
    #[serde(alias = "input")]
    input: Vec<SentencePair>,
    #[serde(default, alias = "validation")]
    validation: Option<Vec<SentencePair>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SentencePair {
    #[serde(alias = "source")]
    source: String,
    #[serde(alias = "target")]
    target: String,
}

/// Trados' fine-tuning task, whose pairs are learned. Those for validation are too, since nothing
/// here needs to be held out.
pub(crate) async fn customize(
    service: &Service,
    parameters: &Parameters,
    body: &[u8],
) -> Result<Value, Refusal> {
    service.check_learning()?;
    let (model, _) = service
        .models
        .choose(parameters.require("srcLangCode")?, parameters.require("trgLangCode")?)?;
    let _admission = service.admit(&[""])?;
    let FineTuningJob { input, validation } = serde_json::from_slice(body).map_err(|cause| {
        Refusal::bad_request(format!("the request is no fine-tuning job: {cause}"))
    })?;
    let pairs = input
        .into_iter()
        .chain(validation.into_iter().flatten())
        .map(|pair| [pair.source, pair.target].map(|text| without_tag_markers(&text)));
    service
        .learn(
            model,
            pairs.filter(|pair| pair.iter().all(|text| !text.trim().is_empty())).collect(),
        )
        .await?;
    Ok(Value::Null)
}
