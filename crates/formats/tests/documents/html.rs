//! HTML.

use hiero_formats::{Direction, Document, Format};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{lines, merge, open, shouted};

#[test]
fn html_keeps_its_markup_code_and_protected_text() {
    let page = |[lang, title, a, b, c, d]: [&str; 6]| {
        format!(
            "<!DOCTYPE html>\n<html lang={lang}><meta charset=utf-8><title> {a} </title><script>if (a<b) x()</script>\n\
             <p>\n  {b} <A HREF='x' title={title}>{c}</A> <code>keep <b>me</b></code> <!-- note -->\n\
             <ul><li translate=no>keep<li>{d} &amp; <span class='x notranslate'>keep</span></ul><pre>keep</pre>"
        )
    };
    let original = page(["en", "'t &quot;u&quot;'", "a", "b", "c", "d"]);
    assert_eq!(
        shouted("a", &original),
        page(["\"fr\"", "\"T &quot;U&quot;\"", "A", "B", "C", "D"])
    );
    assert_eq!(shouted("a.html", "<p>win<wbr>dow</p>"), "<p>WINDOW</p>");
    // Escaped text stays text.
    assert_eq!(shouted("a.html", "<p>use &lt;script&gt; é</p>"), "<p>USE &lt;script&gt; É</p>");
    assert_eq!(
        merge(&open("a.html", "<p>a"), |_| "<img onerror=x> é".to_owned()),
        "<p>&lt;img onerror=x&gt; &#233;"
    );
}

#[test]
fn html_is_cut_where_a_reader_sees_a_sentence_end() {
    let html = "<div>One <b>two</b>\n three<p>Four<br>Five<br>six</p><a href=1>Home</a> | <a href=2>About</a></div>";
    assert_eq!(
        lines("a.html", html),
        ["One <b>two</b> three", "Four", "Five<br>six", "<g1>Home</g1> |", "<g1>About</g1>"]
    );
}

#[test]
fn formulas_signatures_list_markers_and_shown_line_breaks_stay() {
    let page = |[a, b, c]: [&str; 3]| {
        format!(
            "<p>{a} <span class='math inline'>x + y</span><dt class='sig sig-object'>open(file)</dt>\
             <p><![if !supportLists]><span>a.&nbsp;</span><![endif]>{a}\
             <p><![if !supportLists]></p>{b}<div class=math>{c}</div><textarea>{b}\r\n\r\n {c}</textarea>\
             <p style='white-space: pre-wrap'>{b}\n<i>{c}</i>"
        )
    };
    assert_eq!(shouted("a.html", &page(["a", "b", "c"])), page(["A", "B", "C"]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn html_that_is_translated_into_itself_is_unchanged(
        parts in prop::collection::vec(prop::sample::select(vec![
            "<p>", "</p>", "<b>", "</b>", "<a href='>'>", "</a>", "<br>", "<code>", "</code>", "<li translate=no>",
            "<!-- c -->", "<script>a<b</script>", "Word", "word.", "&amp;", "&lt;i&gt;", "é",
        ]), 0..25),
    ) {
        let html = parts.join(" ");
        let document = Document::from_text("a", &html, Format::Html, Direction::default()).unwrap();
        prop_assert_eq!(merge(&document, str::to_owned), html);
    }
}
