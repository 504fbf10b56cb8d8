//! The rules that split a *run*, a string without white space, into tokens.
//!
//! Tokens end only between grapheme clusters, and concatenating them gives the run again.
//! Hyphenated words and clitics are split, because their parts are frequent where the whole is
//! rare.

use std::sync::LazyLock;

use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;

use crate::plain::spacing::{APOSTROPHES, is_negation, is_unspaced};

/// English clitics, which follow an apostrophe: `it's` is split into `it 's`.
const CLITICS: [&str; 6] = ["s", "m", "d", "re", "ve", "ll"];

/// The stems of `can't`, `won't`, `shan't` and `ain't`. They are not words without `n't`, so these
/// four are not split.
const BOUND_STEMS: [&str; 4] = ["ca", "wo", "sha", "ai"];

/// French, Italian and Catalan words that lose their vowel to an apostrophe.
const ELISIONS: [&str; 21] = [
    "c", "d", "j", "l", "m", "n", "s", "t", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu", "un",
    "all", "dall", "dell", "nell", "sull", "quell", "quest",
];

/// URLs and e-mail addresses. A URL ends before trailing punctuation, an unpaired parenthesis,
/// or a character of a script without spaces, since no space would end it in such text.
pub static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let letter = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]";
    let last = format!(r"[{letter}/=#%~+-]");
    let inner = format!(r"[{last}.,;:!?&@$*']");
    let start = r"(?:[A-Za-z]+://|www\.|WWW\.)";
    let url = format!(r"{start}(?:{inner}*(?:{last}|\({inner}*\)))+");
    let email = format!(r"{letter}[{letter}.%+-]*@[{letter}-]+(?:\.[{letter}-]*{letter})+");
    Regex::new(&format!("{url}|{email}")).expect("a valid pattern")
});

/// A cheap test that every URL and e-mail address passes. It spares most text the regex search.
pub fn may_hold_address(text: &str) -> bool {
    text.contains('@') || ["://", "www.", "WWW."].iter().any(|marker| text.contains(marker))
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
    for (offset, cluster) in run.grapheme_indices(true) {
        while addresses.next_if(|address| address.end() <= offset).is_some() {}
        let address_start = addresses.peek().map(|address| address.start());
        let (token, rest) = (&run[start..offset], &run[offset + cluster.len()..]);
        let is_minus_sign = matches!(cluster, "-" | "−")
            && matches!(token, "" | "(" | "[")
            && rest.starts_with(char::is_numeric);
        let is_word_cluster = is_minus_sign || cluster.starts_with(is_word_character);
        let continues_word = in_word && (is_word_cluster || is_word_internal(token, cluster, rest));
        let continues_address = address_start.is_some_and(|address| address < offset);
        // As in `...` and `--`.
        let repeats_punctuation = matches!(cluster, "." | "-") && token.ends_with(cluster);
        if !(continues_word || continues_address || repeats_punctuation) && offset > 0 {
            split_clitics(token, in_word && !in_address, &mut emit);
            (start, in_address) = (offset, false);
        }
        in_word = is_word_cluster || continues_word;
        in_address |= address_start.is_some_and(|address| address <= offset);
    }
    split_clitics(&run[start..], in_word && !in_address, &mut emit);
}

/// Whether `c` is a digit, or a letter of a script that has spaces between its words.
pub fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(c)
}

/// Whether the punctuation `cluster` is word-internal, and so joins `word` to the start of `rest`.
fn is_word_internal(word: &str, cluster: &str, rest: &str) -> bool {
    let Some(next) = rest.chars().next().filter(|&c| is_word_character(c)) else { return false };
    let in_number = word.ends_with(char::is_numeric) && next.is_numeric();
    // An initial is a letter that stands alone, like the `S` of `U.S`.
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

/// Emits `token`. If it is a word, its elisions and its clitic become tokens of their own, as in
/// `l' eau` and `do n't`.
fn split_clitics<'a>(token: &'a str, is_word: bool, emit: &mut impl FnMut(&'a str)) {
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
    let is_free_stem = stem.ends_with(char::is_alphabetic) && !is_among(stem, &BOUND_STEMS);
    (is_free_stem && is_negation(&word[stem.len()..])).then_some(stem.len())
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|entry| word.eq_ignore_ascii_case(entry))
}
