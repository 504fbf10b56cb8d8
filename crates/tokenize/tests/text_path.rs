//! Reading a line, and writing it back. The sample text is model-written.

use hiero_tokenize::{
    CaseLexicon, Conventions, Draft, Inventory, Line, Patterns, Reader, TextForm, Writer,
};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const RAW: TextForm = TextForm::new(false, false);

struct NoWords;

impl CaseLexicon for NoWords {
    fn is_source_word(&self, _: &str) -> bool {
        false
    }

    fn is_emphasis(&self, _: &str) -> bool {
        false
    }

    fn is_usual_target_form(&self, _: &str) -> bool {
        false
    }
}

fn read(text: &str) -> Line {
    Reader::new(RAW, &Conventions::default()).read(text)
}

/// The text of a translation that has the tokens of `line` at `positions`.
fn write(line: &Line, positions: &[usize]) -> String {
    let unknown = &Conventions::default();
    let writer = Writer {
        form: RAW,
        source: unknown,
        target: unknown,
        lexicon: &NoWords,
        capitalizes: false,
        ignores_source: false,
    };
    let tokens = positions.iter().map(|&position| &line.tokens[position].text).join(" ");
    let links = positions.iter().copied().zip(0..).collect_vec();
    let ends = line.sentences.iter().map(|sentence| sentence.end).collect_vec();
    writer.write(line, Draft::new(line, &tokens, &links, &ends)).text
}

/// Asserts that `marked` is cut into sentences where it has ` / `.
#[track_caller]
fn assert_sentences(conventions: &Conventions, marked: &str) {
    let text = marked.replace(" / ", " ");
    let line = Reader::new(RAW, conventions).read(&text);
    let sentence = |span: &std::ops::Range<usize>| {
        &text[line.tokens[span.start].range.start..line.tokens[span.end - 1].range.end]
    };
    assert_eq!(line.sentences.iter().map(sentence).join(" / "), marked);
}

#[test]
fn brackets_around_prose_are_no_formula_token_or_shortcode() {
    let has_token =
        |text: &str, word: &str| read(text).tokens.iter().any(|it| it.text.contains(word));
    for prose in [
        r"a \(which is rare\)",
        r"a \(C++ is rare here\)",
        r"a \[rare\]",
        "[is:rare](a.html)",
        "[rare x=1](a.html)",
    ] {
        assert!(has_token(prose, "rare"), "{prose}");
    }
    for code in [r"a \(\text{rare}\)", r"a \[rare^2\]", "a [is:rare]", "a [rare x=1]"] {
        assert!(!has_token(code, "rare"), "{code}");
    }
}

#[test]
fn a_stop_ends_a_sentence_unless_it_is_an_abbreviations() {
    for marked in [
        "Es regnet. / Wer kommt? / Niemand!",
        "Dr. Weber sieht z. B. Hunde. / Er lacht.",
        "Am 3. Mai kam J. R. Weber.",
        "He said \"Stop.\" / She left.",
        "It costs 3.50, e.g. Tuesday. / See No. 5 in notes.txt now.",
    ] {
        assert_sentences(&Conventions::default(), marked);
    }
    assert_eq!(read("雨だ。行こう。").sentences.len(), 2);
}

#[test]
fn abbreviations_and_the_words_that_begin_sentences_are_learned() {
    let conventions = Conventions::learn(
        &["The law and the rule apply, as ibid. says.", "We read ibid. and the rest."].repeat(60),
    );
    for marked in [
        "We read ibid. Weber agrees.",
        "We read all the rest / The law is the law.",
        "We all went to The Hague in the spring.",
    ] {
        assert_sentences(&conventions, marked);
    }
    let unspaced = Reader::new(RAW, &conventions).read("We read the law.The rule applies.");
    assert_eq!(unspaced.sentences.len(), 2);
}

#[test]
fn signs_in_prose_stay_prose() {
    for text in [
        "a < b and c > d",
        "x<y and z>w",
        "5% of 20 % are 100%ig",
        "3 * 4 * 5",
        "R & D costs $50",
        "see [1] (twice)",
    ] {
        let Inventory { tags, placeholders, positional, literals, .. } =
            Inventory::of(text, &Patterns::NONE);
        assert_eq!([tags, placeholders, positional, literals].concat(), [""; 0], "{text}");
    }
}

#[test]
fn a_line_that_is_translated_by_itself_comes_back_as_it_was() {
    for text in [
        "<p>One <b>bold <i>word</i></b>, then<br/>more.</p> <p>Next.</p>",
        "Click <x id=\"1\"/> to start <ph id=\"2\">&lt;br&gt;</ph> now.",
        "## A **strong** and _light_ [link](http://a.b/c_d \"title\") with `code`.",
        "Use :ref:`the guide <guide>` and ``a <b>``, e.g.::",
        "%s/%s files (%1$s, %(name)s) for {user} &amp; ${HOME}: caf&eacute;.",
        "{% if a %}Pages <b>5</b>-<b>7</b>{% endif %} of {n}th say \\\"hi\\\" to &Open x[0]::",
        "Call foo(a, b) with -o<file> if a != b, or a &gt; b.",
        "H<sub>2</sub>O weighs 10 000 kg, and we cannot lift it.",
        "می\u{200c}خواهم 👩\u{200d}🔬",
    ] {
        let line = read(text);
        assert_eq!(write(&line, &(0..line.tokens.len()).collect_vec()), text);
    }
}

const PIECES: &str = "(<b>|</b>|<p>|</p>|<br/>|<bx id='1'/>|<ex id='1'/>|<code>|</code>|&lt;|&gt;|&amp;|&#233;|\
    [*_`~\\[\\](){}<>%$|:\\\\\"«».!?#/-]|\\*\\*|``|\\]\\(a\\)|:ref:|%s|\\{a\\}|\\[a\\]|\\[/a\\]|\\^|http://a.b|Ab|cannot|İ|é|e\u{301}|漢|。|\
    1|000| | | |\t|\u{a0}|\u{ad}|￭|▁|⟪|⟫){0,24}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_line_is_read_with_sound_offsets_and_written_from_any_translation(
        text in PIECES,
        picks in prop::collection::vec(any::<prop::sample::Index>(), 0..12),
    ) {
        let line = read(&text);
        prop_assert!(line.tokens.is_sorted_by(|a, b| a.range.start <= b.range.start));
        prop_assert!(line.tokens.iter().all(|token| text.get(token.range.clone()).is_some()));
        prop_assert!(line.sentences.iter().cloned().flatten().eq(0..line.tokens.len()));
        let picks = picks.iter().filter(|_| !line.tokens.is_empty());
        let written = write(&line, &picks.map(|pick| pick.index(line.tokens.len())).collect_vec());
        for tag in ["<b>", "</b>", "<p>", "<br/>", "<bx id='1'/>"] {
            prop_assert_eq!(written.matches(tag).count(), text.matches(tag).count(), "{}", &written);
        }
    }
}
