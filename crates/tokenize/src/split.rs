//! Where a run of text without white space is cut into tokens.
//!
//! Cuts fall between grapheme clusters, and the tokens together are the run. Hyphenated words
//! and clitics are taken apart, because their parts are frequent where the whole is rare.

use std::sync::LazyLock;

use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;

use crate::role::{APOSTROPHES, is_negation, is_unspaced};

/// English words that lean on the word before them, after an apostrophe.
const CLITICS: [&str; 6] = ["s", "m", "d", "re", "ve", "ll"];

/// What is left of `can't`, `won't`, `shan't` and `ain't` without `n't`, and is no word.
const BOUND_STEMS: [&str; 4] = ["ca", "wo", "sha", "ai"];

/// French, Italian and Catalan words that lose their vowel to an apostrophe.
const ELISIONS: [&str; 21] = [
    "c", "d", "j", "l", "m", "n", "s", "t", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu", "un",
    "all", "dall", "dell", "nell", "sull", "quell", "quest",
];

/// URLs and e-mail addresses. A URL ends before trailing punctuation, an unpaired parenthesis,
/// or a script without spaces, where nothing else would show its end.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let letter = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]";
    let last = format!(r"[{letter}/=#%~+-]");
    let inner = format!(r"[{last}.,;:!?&@$*']");
    let start = r"(?:[A-Za-z]+://|www\.|WWW\.)";
    let url = format!(r"{start}(?:{inner}*(?:{last}|\({inner}*\)))+");
    let email = format!(r"{letter}[{letter}.%+-]*@[{letter}-]+(?:\.[{letter}-]*{letter})+");
    Regex::new(&format!("{url}|{email}")).expect("a valid pattern")
});

/// Whether `text` has what every address has, which spares most text the search for one.
pub fn may_hold_address(text: &str) -> bool {
    text.contains('@') || ["://", "www.", "WWW."].iter().any(|sign| text.contains(sign))
}

/// Calls `emit` with each token of `run`.
pub fn split<'a>(run: &'a str, mut emit: impl FnMut(&'a str)) {
    if run.chars().all(is_word_character) {
        return emit(run);
    }
    let addresses = may_hold_address(run).then(|| ADDRESS.find_iter(run));
    let mut addresses = addresses.into_iter().flatten().peekable();
    let mut start = 0;
    let mut in_word = false;
    let mut in_address = false;
    for (at, cluster) in run.grapheme_indices(true) {
        while addresses.next_if(|address| address.end() <= at).is_some() {}
        let address_start = addresses.peek().map(|address| address.start());
        let (token, rest) = (&run[start..at], &run[at + cluster.len()..]);
        let is_sign = matches!(cluster, "-" | "−")
            && matches!(token, "" | "(" | "[")
            && rest.starts_with(char::is_numeric);
        let letter = is_sign || cluster.starts_with(is_word_character);
        let continues_word = in_word && (letter || connects(token, cluster, rest));
        let continues = continues_word
            || address_start.is_some_and(|address| address < at)
            || (matches!(cluster, "." | "-") && token.ends_with(cluster));
        if !continues && at > 0 {
            finish(token, in_word && !in_address, &mut emit);
            (start, in_address) = (at, false);
        }
        in_word = letter || continues_word;
        in_address |= address_start.is_some_and(|address| address <= at);
    }
    finish(&run[start..], in_word && !in_address, &mut emit);
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(c)
}

/// Whether the punctuation `cluster` makes one word of `word` and the start of `rest`.
fn connects(word: &str, cluster: &str, rest: &str) -> bool {
    let Some(next) = rest.chars().next().filter(|&c| is_word_character(c)) else { return false };
    let in_number = word.ends_with(char::is_numeric) && next.is_numeric();
    let ends_in_initial = || {
        let mut backwards = word.chars().rev();
        backwards.next().is_some_and(char::is_alphabetic)
            && backwards.next().is_none_or(|c| !c.is_alphanumeric())
    };
    match cluster {
        "," | ":" | "/" | "．" | "٫" | "٬" => in_number,
        // `example.org` and `U.S`, but not a missing space between two sentences.
        "." => in_number || next.is_lowercase() || ends_in_initial(),
        // The `T` of `T-shirt` means nothing alone.
        "-" => in_number || (word.chars().nth(1).is_none() && ends_in_initial()),
        // The soft hyphen, Catalan's middle dot, and Hebrew's geresh and gershayim.
        "'" | "’" | "_" | "\u{ad}" | "·" | "׳" | "״" => true,
        _ => false,
    }
}

/// Emits `token`, and if it is a word, its elisions and its clitic as tokens of their own.
fn finish<'a>(token: &'a str, is_word: bool, emit: &mut impl FnMut(&'a str)) {
    let Some(apostrophe) = token.rfind(APOSTROPHES).filter(|_| is_word) else { return emit(token) };
    let (mut stem, clitic) = token.split_at(clitic_start(token, apostrophe).unwrap_or(token.len()));
    while let Some((elided, rest)) = stem.split_once(APOSTROPHES)
        && is_among(elided, &ELISIONS)
        && !rest.is_empty()
    {
        emit(&stem[..stem.len() - rest.len()]);
        stem = rest;
    }
    emit(stem);
    if !clitic.is_empty() {
        emit(clitic);
    }
}

/// Where the clitic of `word` starts, given where its last apostrophe is.
fn clitic_start(word: &str, apostrophe: usize) -> Option<usize> {
    if is_among(word[apostrophe..].trim_start_matches(APOSTROPHES), &CLITICS) {
        return Some(apostrophe);
    }
    let stem = word[..apostrophe].strip_suffix(['n', 'N'])?;
    let free = stem.ends_with(char::is_alphabetic) && !is_among(stem, &BOUND_STEMS);
    (free && is_negation(&word[stem.len()..])).then_some(stem.len())
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|entry| word.eq_ignore_ascii_case(entry))
}
