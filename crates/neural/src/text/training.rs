//! Prepares a Transformer's training text as its input will be read, and learns from that text how
//! each language is written.

use hiero_io::words;
use hiero_metrics::Document;
use hiero_tokenize::{
    Conventions, PLACEHOLDER, Reader, TokenizerVersion, is_moses_escaped, parallel_sentences,
    unescape, unmarked, with_text,
};
use itertools::Itertools;
use rayon::prelude::*;

use crate::manifest::Manifest;
use crate::parallel_text::LanguageFile;
use crate::renderings::Renderings;

/// At most one pair in this many is repeated with a placeholder.
const PAIRS_PER_PLACEHOLDER: usize = 12;
/// A word is *rare* if its side of the corpus has it at most this often.
const MAX_RARE_COUNT: usize = 3;

/// A parallel corpus: the files of its two sides, and their text.
pub struct TrainingCorpus<'a> {
    /// The files, with their languages.
    pub files: &'a [LanguageFile; 2],
    /// The two sides.
    pub sides: &'a mut [Document],
}

fn is_protecting(manifest: &Manifest) -> bool {
    !manifest.text.pretokenized && manifest.text.tokenizer == TokenizerVersion::Protecting
}

/// Decodes the entities of each of the raw `sides` that Moses' scripts have escaped throughout.
pub fn unescape_corpora<'a>(manifest: &Manifest, sides: impl Iterator<Item = &'a mut Document>) {
    for side in sides.filter(|side| {
        is_protecting(manifest) && is_moses_escaped(side.lines.iter().map(String::as_str))
    }) {
        side.lines.par_iter_mut().for_each(|line| *line = unescape(line).into_owned());
    }
}

/// Stores in the `manifest` of a new model how its languages are written in the raw `corpora`.
pub fn learn_conventions(manifest: &mut Manifest, corpora: &[TrainingCorpus]) {
    if !is_protecting(manifest) {
        return;
    }
    for language in &manifest.languages {
        let sides = corpora.iter().flat_map(|corpus| corpus.files.iter().zip(&*corpus.sides));
        let lines = sides
            .filter(|(file, _)| file.language == *language)
            .flat_map(|(_, side)| &side.lines)
            .collect_vec();
        let sample = lines
            .iter()
            .step_by(lines.len().div_ceil(Conventions::SAMPLE_LINES).max(1))
            .collect_vec();
        manifest.conventions.insert(language.clone(), Conventions::learn(&sample));
    }
    for TrainingCorpus { files, sides } in corpora {
        let mut both = files.each_ref().map(|file| manifest.conventions[&file.language].clone());
        let pairs = sides[0]
            .lines
            .iter()
            .zip(&sides[1].lines)
            .map(|(source, target)| [&**source, &**target]);
        Conventions::learn_from_pairs(both.each_mut(), pairs);
        manifest.conventions.extend(files.iter().map(|file| file.language.clone()).zip(both));
    }
}

impl TrainingCorpus<'_> {
    /// Tokenizes each pair. Returns, for each, the pairs of its sentences if it can be cut into
    /// such.
    pub fn tokenize(&mut self, manifest: &Manifest) -> Vec<Option<Vec<[String; 2]>>> {
        let conventions = self
            .files
            .each_ref()
            .map(|file| manifest.conventions.get(&file.language).cloned().unwrap_or_default());
        let readers =
            conventions.each_ref().map(|conventions| Reader::new(manifest.text, conventions));
        let [sources, targets] = &mut *self.sides else { unreachable!("a corpus has two sides") };
        let tokenize = |(source, target): (&mut String, &mut String)| {
            let lines =
                [readers[0].read_for_training(source), readers[1].read_for_training(target)];
            (*source, *target) = (lines[0].joined(), lines[1].joined());
            let tokens =
                |[source, target]: [_; 2]| [lines[0].joined_at(source), lines[1].joined_at(target)];
            parallel_sentences(&lines[0], &lines[1])
                .map(|sentences| sentences.into_iter().map(tokens).collect())
        };
        sources.lines.par_iter_mut().zip(&mut targets.lines).map(tokenize).collect()
    }

    /// Replaces each pair by its `sentences` from [`Self::tokenize`], and adds the pairs that teach
    /// the network to carry a placeholder.
    pub fn finish(&mut self, manifest: &Manifest, sentences: Vec<Option<Vec<[String; 2]>>>) {
        if !is_protecting(manifest) {
            return;
        }
        let [sources, targets] = [0, 1].map(|side| std::mem::take(&mut self.sides[side].lines));
        let cut = |(line, ((source, target), sentences)): (usize, (_, Option<Vec<_>>))| {
            sentences
                .unwrap_or_else(|| vec![[source, target]])
                .into_iter()
                .map(move |pair| (line, pair))
        };
        let mut pairs =
            sources.into_iter().zip(targets).zip(sentences).enumerate().flat_map(cut).collect_vec();
        pairs.extend(with_placeholders(&pairs));
        let lines = pairs.iter().map(|&(line, _)| line).collect_vec();
        for (index, side) in self.sides.iter_mut().enumerate() {
            side.lines =
                pairs.iter_mut().map(|(_, pair)| std::mem::take(&mut pair[index])).collect();
            side.outline = side.outline.select(&lines);
        }
    }

    /// Adds to `manifest` what the tokenized corpus makes of numbers, and which words it seldom
    /// drops, in either direction.
    pub fn learn_words(&self, manifest: &mut Manifest) {
        if !is_protecting(manifest) {
            return;
        }
        for [from, to] in [[0, 1], [1, 0]] {
            let (sources, targets) = (&self.sides[from].lines, &self.sides[to].lines);
            let pairs = sources.iter().zip(targets);
            manifest.number_words.learn(pairs.map(|(source, target)| [&**source, &**target]));
            let direction = format!("{}-{}", self.files[from].language, self.files[to].language);
            manifest
                .renderings
                .entry(direction)
                .or_insert_with(|| Renderings::learn(sources, targets));
        }
    }
}

/// Copies of some of `pairs`, each of which comes with its line, with a placeholder for one word
/// and for its translation. Most corpora have no placeholder, and a network would drop one. If each
/// side of a pair has just one rare word, the two very likely translate each other (Luong et al.
/// 2015).
fn with_placeholders(pairs: &[(usize, [String; 2])]) -> Vec<(usize, [String; 2])> {
    let counts = [0, 1]
        .map(|side| pairs.iter().flat_map(|(_, pair)| words(&pair[side]).map(unmarked)).counts());
    let masked = |tokens: &str, side: usize| {
        let is_rare = |token: &str| {
            counts[side][unmarked(token)] <= MAX_RARE_COUNT
                && unmarked(token).starts_with(char::is_alphabetic)
        };
        let rare = words(tokens).positions(is_rare).exactly_one().ok()?;
        let mask = |(position, token)| {
            if position == rare { with_text(token, PLACEHOLDER) } else { token.to_owned() }
        };
        Some(words(tokens).enumerate().map(mask).join(" "))
    };
    let copies = pairs.iter().filter_map(|(line, [source, target])| {
        Some((*line, [masked(source, 0)?, masked(target, 1)?]))
    });
    copies.take(pairs.len() / PAIRS_PER_PLACEHOLDER).collect()
}
