//! Weights in the conventions of cdec, Joshua and Moses, whose features have other names and units.
//!
//! Those toolkits reorder only by rules, and weigh nothing else that the search counts. So what
//! hiero exports has its own weights in comments, and a file without them gets the untuned ones.

use std::f64::consts::{LN_10, LOG10_E};
use std::io::{self, Write};

use hiero_grammar::Toolkit::{self, Cdec, Joshua, Moses};
use hiero_nbest::{OWN_WEIGHT, Weights, read_weights};
use hiero_text::{Error, LineReader, Result};
use itertools::Itertools;

use crate::feature::{Feature, feature_groups};

const LM: &str = "LanguageModel";

/// A toolkit's feature is `factor` times the sum of some of ours. The first of those is the one
/// that it stands for, and the others have an alias of their own further down.
struct Alias(Toolkit, &'static str, f64, &'static [&'static str]);

const ALIASES: [Alias; 15] = [
    Alias(Cdec, "WordPenalty", -LOG10_E, &["WordCount"]),
    Alias(Cdec, LM, 1.0, &[LM]),
    Alias(Cdec, "LanguageModel_OOV", 1.0, &["LanguageModelUnknown"]),
    Alias(Cdec, "Glue", 1.0, &["Glue"]),
    Alias(Cdec, "PassThrough", 1.0, &["PassThrough"]),
    Alias(Joshua, "WordPenalty", -LOG10_E, &["WordCount"]),
    Alias(Joshua, "lm_0", 1.0, &[LM]),
    Alias(Joshua, "tm_glue_0", 1.0, &["Glue"]),
    Alias(Joshua, "OOVPenalty", -100.0, &["PassThrough"]),
    Alias(Moses, "WordPenalty0", -1.0, &["WordCount"]),
    Alias(Moses, "LM0", LN_10, &[LM]),
    // In Moses, a glue rule is a rule too.
    Alias(Moses, "PhrasePenalty0", 1.0, &["RuleCount", "Glue"]),
    Alias(Moses, "TranslationModel1", 1.0, &["Glue"]),
    Alias(Moses, "UnknownWordPenalty0", -100.0, &["PassThrough"]),
    Alias(Moses, "Distortion0", -1.0, &["GlueDistortion"]),
];

/// Reads other weights for the features of the `untuned` ones, in the conventions of hiero or of
/// a peer. A feature that the file leaves out weighs 0, but for a peer's reordering.
pub fn read_any_weights(untuned: &Weights, reader: &mut LineReader) -> Result<Weights> {
    let written = read_weights(reader)?;
    let (mut values, mut is_peers) = (vec![None::<f64>; untuned.names().len()], false);
    for weight in &written {
        let failed = |message| Error::line(reader.name(), weight.line, message);
        let is_known = |name: &str| untuned.names().iter().any(|known| known == name);
        let alias = ALIASES.iter().find(|alias| alias.1 == weight.name && !is_known(alias.1));
        // Moses does not number a table's only score.
        let only = Some(format!("{}_0", weight.name)).filter(|_| !is_known(&weight.name));
        let name = [only.as_deref().filter(|name| is_known(name)).unwrap_or(&weight.name)];
        let (factor, names) = alias.map_or((1.0, &name[..]), |alias| (alias.2, alias.3));
        for name in names {
            *values[untuned.position(name).map_err(failed)?].get_or_insert(0.0) +=
                factor * weight.value;
        }
        is_peers |= alias.is_some();
    }
    if is_peers && !written.iter().any(|weight| weight.is_hidden) {
        let share = |lm: usize| Some(values[lm]? / f64::from(untuned.values()[lm]));
        let scale = untuned.position(LM).ok().and_then(share).unwrap_or(1.0);
        for place in Feature::OF_JUMPS.map(|feature| feature as usize) {
            values[place].get_or_insert(scale * f64::from(untuned.values()[place]));
        }
    }
    let values = values.into_iter().map(|value| value.unwrap_or(0.0) as f32);
    Ok(untuned.names().iter().cloned().zip(values).collect())
}

/// Writes `weights` for `toolkit`, and for a grammar that has been exported with these `columns`.
/// The weights of orientations are left out, as their counts are.
pub fn write_peer_weights(
    weights: &Weights,
    toolkit: Toolkit,
    columns: &[&str],
    out: &mut dyn Write,
) -> io::Result<()> {
    let weight = |name: &str| weights.position(name).map_or(0.0, |place| weights.values()[place]);
    let equals = if toolkit == Moses { "=" } else { "" };
    // Phrases have no distortion in a hierarchical Moses, and a rule's own feature keeps its name.
    let is_used = |alias: &&Alias| {
        alias.0 == toolkit
            && alias.1 != "Distortion0"
            && !(toolkit == Cdec && columns.contains(&alias.1))
    };
    let aliases = ALIASES.iter().filter(is_used).collect_vec();
    for &&Alias(_, name, factor, ours) in &aliases {
        let shared = aliases.iter().filter(|other| other.3[1..].contains(&ours[0]));
        let shared: f64 = shared.map(|other| f64::from(weight(other.3[0]))).sum();
        writeln!(out, "{name}{equals} {}", (f64::from(weight(ours[0])) - shared) / factor + 0.0)?;
    }
    let mut values = columns.iter().map(|&name| weight(name));
    match toolkit {
        Moses => writeln!(out, "TranslationModel0= {}", values.join(" "))?,
        Joshua => values.enumerate().try_for_each(|(place, value)| {
            writeln!(out, "{} {value}", toolkit.numbered_name(place))
        })?,
        Cdec => {
            columns
                .iter()
                .zip(values)
                .try_for_each(|(name, value)| writeln!(out, "{name} {value}"))?;
        }
    }
    let groups = feature_groups();
    let orientations = groups.iter().filter(|group| group.0 == "orientation");
    let told = aliases.iter().map(|alias| &alias.3[0]).chain(columns);
    let told = told.chain(orientations.flat_map(|group| &group.1)).collect_vec();
    for (place, (name, &value)) in weights.names().iter().zip(weights.values()).enumerate() {
        let is_needed = value != 0.0 || Feature::OF_JUMPS.iter().any(|&it| it as usize == place);
        if is_needed && !told.contains(&&name.as_str()) {
            writeln!(out, "{OWN_WEIGHT}{name} {value}")?;
        }
    }
    Ok(())
}
