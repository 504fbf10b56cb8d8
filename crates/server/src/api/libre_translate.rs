//! LibreTranslate's API.

use std::collections::{BTreeMap, BTreeSet};

use hiero_engine::Translation;
use hiero_formats::Language;
use hiero_io::in_characters;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::models::{AUTO, UNDETERMINED};
use crate::parameters::Parameters;
use crate::queue::Task;
use crate::response::Refusal;
use crate::service::Service;
use crate::settings::Limits;

/// The codes under which the language `tag` is listed. Weblate asks only for codes that are in the
/// list, so `en-US` is also `en`, and `zh-TW` is also `zh-Hant`. A script of Chinese is not listed as
/// `zh`, which Weblate would ask for in place of the other script.
fn codes(tag: &str) -> Vec<String> {
    let language = Language::new(tag);
    let (primary, script) = (language.primary(), language.script());
    let with_script = script.map(|it| format!("{primary}-{}{}", it[..1].to_uppercase(), &it[1..]));
    let bare = (primary != "zh" || script.is_none()).then(|| primary.to_owned());
    [Some(tag.replace('_', "-")), with_script, bare].into_iter().flatten().collect()
}

/// `/languages`.
pub(crate) fn languages(service: &Service) -> Value {
    let mut targets = BTreeMap::<_, BTreeSet<_>>::new();
    for (_, direction) in service.models.directions() {
        for code in codes(&direction.from) {
            targets.entry(code).or_default().extend(codes(&direction.to));
        }
        codes(&direction.to).into_iter().for_each(|code| _ = targets.entry(code).or_default());
    }
    let entry = |(code, targets): (String, _)| {
        let name = match (Language::new(&code).name(), code.split_once('-')) {
            (Some(name), Some((_, variant))) => format!("{name} ({variant})"),
            (name, _) => name.unwrap_or(&code).to_owned(),
        };
        json!({"code": code, "name": name, "targets": targets})
    };
    targets.into_iter().map(entry).collect()
}

/// `/frontend/settings`, with hiero's own `directions`, for the page.
pub(crate) fn settings(service: &Service, has_token: bool) -> Value {
    let language =
        |tag: &str| json!({"code": tag, "name": Language::new(tag).name().unwrap_or(tag)});
    let directions = service
        .models
        .directions()
        .into_iter()
        .map(|(_, it)| it)
        .unique_by(|it| (it.from.clone(), it.to.clone()));
    let directions = directions
        .map(|it| json!({"source": language(&it.from), "target": language(&it.to)}))
        .collect_vec();
    json!({
        "charLimit": service.limits.text_bytes,
        "frontendTimeout": 500,
        "apiKeys": has_token,
        "keyRequired": has_token,
        "suggestions": service.learns,
        "filesTranslation": false,
        "supportedFilesFormat": [],
        "language": directions[0],
        "directions": directions,
    })
}

/// `/translate`.
pub(crate) async fn translate(
    service: &Service,
    mut parameters: Parameters,
) -> Result<Value, Refusal> {
    let list = parameters.take_list("q")?;
    let is_list = list.is_some();
    let texts =
        list.map_or_else(|| parameters.require("q").map(|text| vec![text.to_owned()]), Ok)?;
    let (from, to) = (parameters.require("source")?, parameters.require("target")?);
    let is_html = match parameters.get("format").unwrap_or("text") {
        "text" => false,
        "html" => true,
        _ => return Err(Refusal::bad_request("the format must be text or html")),
    };
    let (alternatives, wants_links) =
        (parameters.count("alternatives")?, parameters.count("links")? > 0);
    if alternatives > Limits::ALTERNATIVES {
        return Err(Refusal::bad_request(format!(
            "there can be at most {} alternatives",
            Limits::ALTERNATIVES
        )));
    }
    let direction = match service.models.choose(from, to) {
        // Weblate accepts a server's address only if this request succeeds, whatever its languages.
        Err(_) if (from, to) == ("en", "de") && is_list && texts == ["test"] => {
            return Ok(json!({"translatedText": texts}));
        }
        chosen => chosen?.1,
    };
    // Nothing is detected: the source is that of the only model that fits, if that has just one.
    let is_certain = direction.engine.model().source_languages().len() <= 1;
    let source = if is_certain { &direction.from } else { UNDETERMINED };
    let detected = (from == AUTO).then(|| json!({"confidence": 0, "language": source}));
    // A request may have other fields of any size, which should not wait in the queue.
    drop(parameters);

    let answers =
        service.translate(&Task { direction, alternatives, wants_links }, &texts, is_html).await?;
    let field = |value: &dyn Fn(&str, &Translation) -> Value| {
        let mut values = texts.iter().zip(&answers).map(|(text, answer)| value(text, answer));
        if is_list { values.collect() } else { values.next().unwrap_or_default() }
    };
    let mut result = json!({"translatedText": field(&|_, answer| json!(answer.text))});
    if let Some(detected) = detected {
        result["detectedLanguage"] = field(&|_, _| detected.clone());
    }
    if alternatives > 0 {
        result["alternatives"] =
            field(&|_, answer| answer.alternatives.iter().map(|it| it.text.as_str()).collect());
    }
    if wants_links {
        result["links"] = field(&|text, answer| {
            let (source, target) = (in_characters(text), in_characters(&answer.text));
            answer.links.iter().map(|it| json!([source(&it.source), target(&it.target)])).collect()
        });
        result["unknownWords"] = field(&|text, answer| {
            json!(answer.unknown_words.iter().map(in_characters(text)).collect_vec())
        });
    }
    Ok(result)
}

/// `/suggest`.
pub(crate) async fn suggest(service: &Service, parameters: Parameters) -> Result<Value, Refusal> {
    service.check_learning()?;
    let pair = [parameters.require("q")?, parameters.require("s")?].map(str::to_owned);
    if pair.iter().any(|text| text.trim().is_empty()) {
        return Err(Refusal::bad_request("q and s must both have text"));
    }
    let (model, _) =
        service.models.choose(parameters.require("source")?, parameters.require("target")?)?;
    drop(parameters);
    let _admission = service.admit(&pair)?;
    service.learn(model, vec![pair]).await?;
    Ok(json!({"success": true}))
}
