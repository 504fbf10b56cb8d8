//! Weights in the conventions of cdec, Joshua and Moses, whose features have other names and units.
//!
//! Those toolkits reorder only by rules, and weigh nothing else that the search counts. So what
//! hiero exports has its own weights in comments, and a file without them gets the untuned ones.

use std::f64::consts::{LN_10, LOG10_E};
use std::io::{self, Write};

use hiero_grammar::Toolkit::{self, Cdec, Joshua, Moses};
use hiero_nbest::{OWN_WEIGHT, Weights, WrittenWeight, read_weights};
use hiero_text::{Error, LineReader, Result};
use itertools::Itertools;

use crate::feature::{Feature, feature_groups};

const LM: &str = "LanguageModel";

/// A toolkit's feature is `factor` times the sum of some of ours. The first of those is the one
/// that it stands for, and the others have an alias of their own further down.
struct Alias(Toolkit, &'static str, f64, &'static [&'static str]);

/// What the other toolkits' usual set-ups have, which is read and written.
const ALIASES: [Alias; 14] = [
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
];

/// What only some have, which is only read.
const FURTHER_ALIASES: [Alias; 6] = [
    Alias(Joshua, "lm_0_oov", 1.0, &["LanguageModelUnknown"]),
    Alias(Joshua, "lm_1", 1.0, &["LanguageModel2"]),
    Alias(Joshua, "PhrasePenalty", 1.0, &["RuleCount"]),
    Alias(Joshua, "Distortion", -1.0, &["GlueDistortion"]),
    Alias(Moses, "LM1", LN_10, &["LanguageModel2"]),
    Alias(Moses, "Distortion0", -1.0, &["GlueDistortion"]),
];

/// Reads other weights for the features of the `untuned` ones, in the conventions of hiero or of
/// a peer. A feature that the file leaves out weighs 0, but for a peer's jumps and unknown words.
pub fn read_any_weights(untuned: &Weights, reader: &mut LineReader) -> Result<Weights> {
    let written = read_weights(reader)?;
    let is_known = |name: &str| untuned.names().iter().any(|known| known == name);
    let aliases = || ALIASES.iter().chain(&FURTHER_ALIASES);
    let alias = |name: &str| aliases().find(|alias| alias.1 == name);
    let is_peers = written.iter().any(|it| alias(&it.name).is_some() && !is_known(&it.name));
    let mut values = vec![None::<f64>; untuned.names().len()];
    for WrittenWeight { name, value, line, is_hidden } in &written {
        // Joshua's Distortion is not ours, but a grammar's own feature keeps its name.
        let is_alias = is_peers && !is_hidden && (name == "Distortion" || !is_known(name));
        let alias = alias(name).filter(|_| is_alias);
        // Moses does not number a table's only score.
        let only = Some(format!("{name}_0")).filter(|only| is_known(only) && !is_known(name));
        let own = [only.as_deref().unwrap_or(name)];
        let (factor, names) = alias.map_or((1.0, &own[..]), |alias| (alias.2, alias.3));
        for name in names {
            match untuned.names().iter().position(|known| known == name) {
                Some(place) => *values[place].get_or_insert(0.0) += factor * value,
                // What is hidden from the peers may be for an LM that they, and we now, go without.
                None if *is_hidden || (is_peers && *value == 0.0) => {}
                None => {
                    let lack = untuned.lack(name, aliases().map(|alias| alias.1));
                    let has_hint = lack.ends_with('?');
                    let remedy = if has_hint { "" } else { "; to go without it, delete its line" };
                    return Err(Error::line(reader.name(), *line, lack + remedy));
                }
            }
        }
    }
    if is_peers && !written.iter().any(|weight| weight.is_hidden) {
        let share = |lm: usize| Some(values[lm]? / f64::from(untuned.values()[lm]));
        let scale = untuned.position(LM).ok().and_then(share).unwrap_or(1.0);
        for feature in Feature::OF_JUMPS.into_iter().chain([Feature::PassThrough]) {
            values[feature as usize]
                .get_or_insert(scale * f64::from(untuned.values()[feature as usize]));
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
    // A rule's own feature keeps its name.
    let is_used =
        |alias: &&Alias| alias.0 == toolkit && !(toolkit == Cdec && columns.contains(&alias.1));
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
