//! Documents, translated by stand-in translators whose results are plain to see.

use std::io::Cursor;

use hiero_formats::{Direction, Document, Format, WantedLanguages};
use hiero_io::{Input, Result};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn open_into(to: Option<&str>, name: &str, bytes: impl AsRef<[u8]>) -> Result<Document> {
    let direction = Direction { languages: WantedLanguages { from: None, to }, skips_check: false };
    Document::read(Input::new(name, Cursor::new(bytes.as_ref().to_vec()))?, None, direction)
}

fn open(name: &str, bytes: impl AsRef<[u8]>) -> Document {
    open_into(Some("fr"), name, bytes).unwrap()
}

fn merge(document: &Document, translate: impl Fn(&str) -> String) -> String {
    String::from_utf8(document.merge(&document.lines().map(translate).collect::<Vec<_>>())).unwrap()
}

/// `line` with capitals for all letters outside its tags and placeholders.
fn shout(line: &str) -> String {
    let pieces = regex::Regex::new(r"<[^<>]*>|%[sd]|(.)").unwrap();
    let upper = |parts: &regex::Captures| {
        parts.get(1).map_or(parts[0].to_owned(), |it| it.as_str().to_uppercase())
    };
    pieces.replace_all(line, upper).into_owned()
}

fn shouted(name: &str, text: &str) -> String {
    merge(&open(name, text), shout)
}

fn lines(name: &str, text: &str) -> Vec<String> {
    open(name, text).lines().map(str::to_owned).collect()
}

fn xliff_1(units: &str) -> String {
    format!("<xliff version='1.2'><file target-language='fr'><body>{units}</body></file></xliff>")
}

fn xliff_2(units: &str) -> String {
    format!("<xliff version='2.0' srcLang='en' trgLang='fr'><file>{units}</file></xliff>")
}

const FOR_REVIEW: &str = r#"state="needs-review-translation" state-qualifier="mt-suggestion""#;

#[test]
fn xliff_1_gets_only_the_targets_that_it_lacks() {
    let kept = "<trans-unit><source>a</source><target state='new'>mine</target></trans-unit>\
        <group translate='no'><trans-unit><source>b</source></trans-unit></group>";
    let units = format!(
        "{kept}<trans-unit approved='yes'>\r\n\t<source>c &amp; <![CDATA[d < e]]></source><!-- note -->\r\n</trans-unit>\
         <trans-unit><source>f</source><target state='new' xml:lang='fr'>f</target></trans-unit>\
         <trans-unit><source>g</source><target/><alt-trans><target>h</target></alt-trans></trans-unit>"
    );
    let expected = format!(
        "{kept}<trans-unit approved=\"no\">\r\n\t<source>c &amp; <![CDATA[d < e]]></source>\r\n\t\
         <target {FOR_REVIEW}>C &amp; D &lt; E</target><!-- note -->\r\n</trans-unit>\
         <trans-unit><source>f</source><target xml:lang='fr' {FOR_REVIEW}>F</target></trans-unit>\
         <trans-unit><source>g</source><target {FOR_REVIEW}>G</target><alt-trans><target>h</target></alt-trans></trans-unit>"
    );
    assert_eq!(shouted("a.xlf", &xliff_1(&units)), xliff_1(&expected));
    assert_eq!(open("a.xlf", xliff_1(&units)).kept(), 1);
    assert_eq!(shouted("a.xlf", &xliff_1(&expected)), xliff_1(&expected));
}

#[test]
fn a_segmented_unit_is_translated_segment_by_segment() {
    let marks = |first, second| {
        format!(
            "<g id='1'><mrk mtype='seg' mid='1'>{first}</mrk></g> <mrk mtype='seg' mid='2'>{second}</mrk>"
        )
    };
    let unit = |target: &str| {
        xliff_1(&format!(
            "<trans-unit><source>a b</source><seg-source>{}</seg-source>{target}</trans-unit>",
            marks("a", "b")
        ))
    };
    let target = |attributes: &str, first, second| {
        format!("<target {attributes}>{}</target>", marks(first, second))
    };
    assert_eq!(shouted("a", &unit("")), unit(&target(FOR_REVIEW, "A", "B")));
    assert_eq!(
        shouted("a", &unit(&target("", "mine", ""))),
        unit(&target(FOR_REVIEW, "mine", "B"))
    );
    assert_eq!(shouted("a", &unit("<target>whole</target>")), unit("<target>whole</target>"));
}

#[test]
fn xliff_2_honours_translate_at_every_level_and_gets_its_language() {
    let segment = |source| format!("<segment><source>{source}</source></segment>");
    let filled = |source, target| {
        format!(
            "<segment state=\"initial\"><source>{source}</source><target>{target}</target></segment>"
        )
    };
    let (off, on) = ("a <sm id='1' translate='no'/>b", "c<em startRef='1'/> d");
    let reopened = "e <mrk id='2' translate='yes'>f</mrk>";
    let document = |[first, second, third]: [String; 3]| {
        xliff_2(&format!(
            "<unit>{first}{second}</unit><unit translate='no'>{}{third}</unit>",
            segment("g")
        ))
    };
    let expected = document([
        filled(off, "A <sm id='1' translate='no'/>b"),
        filled(on, "c<em startRef='1'/> D"),
        filled(reopened, "e <mrk id='2' translate='yes'>F</mrk>"),
    ]);
    let original = document([off, on, reopened].map(segment)).replace(" trgLang='fr'", "");
    assert_eq!(shouted("a", &original), expected.replace("trgLang='fr'", "trgLang=\"fr\""));
    assert!(open_into(None, "a", &original).err().unwrap().to_string().contains("--to"));
}

#[test]
fn a_new_target_takes_a_free_place_in_the_order() {
    let unit = "<unit><segment><source>a</source></segment>\
        <segment><source>b</source><target order='1'>c</target></segment></unit>";
    assert!(shouted("a", &xliff_2(unit)).contains("<target order=\"2\">A</target>"));
}

#[test]
fn codes_follow_the_translation_unless_that_would_break_them() {
    let target = |source: &str, translation: &str| {
        let document = open(
            "a",
            xliff_2(&format!("<unit><segment><source>{source}</source></segment></unit>")),
        );
        let merged = merge(&document, |_| translation.to_owned());
        merged.split("<target>").nth(1).unwrap().split("</target>").next().unwrap().to_owned()
    };
    let source = "<pc id='1'>a</pc> b <ph id='2'/>";
    assert_eq!(
        target(source, "<x2/> B &amp; <g1>A</g1>"),
        "<ph id='2'/> B &amp; <pc id='1'>A</pc>"
    );
    assert_eq!(target(source, "</g1>B<g1> A <x2/>"), "<pc id='1'>B</pc> A <ph id='2'/>");
    assert_eq!(target(source, "B <x2/><x9/>A"), "<pc id='1'>B A</pc><ph id='2'/>");
    let fixed = "<ph id='1' canReorder='firstNo'/>a<ph id='2' canReorder='no'/>";
    assert_eq!(target(fixed, "<x2/>A<x1/>"), fixed.replace(">a<", ">A<"));
    // Two `%s` cannot change places, and text that looks like a stand-in stays text.
    let codes = "<ph id='1' equiv='%s'/> &lt;x1/&gt; <ph id='2' equiv='%s'/> a";
    assert_eq!(
        target(codes, "A %s %s <p2>"),
        "A <ph id='1' equiv='%s'/> <ph id='2' equiv='%s'/> &lt;x1/&gt;"
    );
}

#[test]
fn a_document_of_other_languages_is_refused_or_left_out() {
    let file = |to| {
        format!(
            "<file target-language='{to}'><body><trans-unit><source>{to}</source></trans-unit></body></file>"
        )
    };
    let both = format!("<xliff version='1.2'>\n{}{}</xliff>", file("ja"), file("fr-CA"));
    let document = open("a", &both);
    assert_eq!(document.lines().collect::<Vec<_>>(), ["fr-CA"]);
    assert!(document.warning().unwrap().contains("\"ja\""));
    let error = open_into(Some("de"), "a", &both).err().unwrap().to_string();
    assert!(error.starts_with("a:2: ") && error.contains("\"de\""), "{error}");
    assert_eq!(open_into(None, "a", &both).unwrap().target_language(), Some("ja"));
}

#[test]
fn entities_are_neither_fetched_nor_expanded() {
    let dtd = "<!DOCTYPE xliff [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;'><!ENTITY c SYSTEM 'file:///etc/passwd'>]>";
    let text = dtd.to_owned() + &xliff_1("<trans-unit><source>x &b; &c;</source></trans-unit>");
    assert!(shouted("a.xlf", &text).contains(">X &b; &c;</target>"));
}

const HEADER: &str = "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=UTF-8\\n\"\n\n";

#[test]
fn po_entries_are_filled_and_marked_fuzzy() {
    let kept =
        "#, fuzzy\nmsgid \"a\"\nmsgstr \"old\"\n\n#, fuzzy\n#~ msgid \"b\"\n#~ msgstr \"\"\n\n";
    let original = format!(
        "{HEADER}{kept}#: a.c:1\n#| msgid \"z\"\nmsgctxt \"k\"\nmsgid \"c \\\"d\\\"\\n\"\nmsgstr \"\"\n\n\
         #, c-format\nmsgid \"\"\n\"e %s\\n\"\n\"f\"\nmsgstr\n\"\""
    );
    let expected = format!(
        "{HEADER}{kept}#: a.c:1\n#, fuzzy\n#| msgid \"z\"\nmsgctxt \"k\"\nmsgid \"c \\\"d\\\"\\n\"\nmsgstr \"C \\\"D\\\"\\n\"\n\n\
         #, fuzzy, c-format\nmsgid \"\"\n\"e %s\\n\"\n\"f\"\nmsgstr \"\"\n\"E %s\\n\"\n\"F\""
    );
    assert_eq!(shouted("a.po", &original), expected);
    assert_eq!(merge(&open("a.po", &original), |line| shout(line.trim())), expected);
    let windows = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(shouted("a.po", &format!("\u{feff}{}", windows(&original))), windows(&expected));
}

#[test]
fn a_template_gets_the_plural_forms_of_its_language() {
    let forms = |language, singular: &str| {
        let template = format!(
            "msgid \"\"\nmsgstr \"Language: \\nPlural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n\"\n\
             msgid \"{singular}\"\nmsgid_plural \"%d files\"\nmsgstr[0] \"\"\nmsgstr[1] \"\"\n"
        );
        let merged = merge(&open_into(Some(language), "a.pot", template).unwrap(), shout);
        assert!(
            merged.contains(&format!("\"Language: {language}\\n\""))
                && merged.contains("charset=UTF-8")
        );
        let forms = merged.lines().filter(|line| line.starts_with("msgstr["));
        let forms: Vec<_> = forms.map(|line| line.split('"').nth(1).unwrap().to_owned()).collect();
        assert!(merged.contains(&format!("nplurals={};", forms.len())));
        forms.join(", ")
    };
    assert_eq!(forms("fr", "one file"), "ONE FILE, %d FILES");
    assert_eq!(forms("ja", "one file"), "%d FILES");
    assert_eq!(forms("ru", "%d file"), "%d FILE, %d FILES, %d FILES");
    assert_eq!(forms("ru", "one file"), "%d FILES, %d FILES, %d FILES");
    assert!(forms("ar", "one file").starts_with("%d FILES, ONE FILE, %d FILES"));
}

#[test]
fn access_keys_are_put_back_and_identifiers_are_left() {
    let translated = |message: &str| {
        let document = open("a.po", format!("{HEADER}msgid \"{message}\"\nmsgstr \"\""));
        let merged = merge(&document, |line| format!("Le {line}"));
        merged.rsplit('"').nth(1).unwrap().to_owned()
    };
    assert_eq!(translated("E&xit"), "Le E&xit");
    assert_eq!(translated("_Edit File..."), "L_e Edit File...");
    for message in ["AT&T", "max_size", "Set max_size", "Tom & Jerry", "a&amp;b"] {
        assert_eq!(lines("a.po", &format!("msgid \"{message}\"\nmsgstr \"\"")), [message]);
    }
}

#[test]
fn columns_and_the_syntax_of_messages_stay_as_they_are() {
    let translated = |flag: &str, message: &str, translate: fn(&str) -> String| {
        let merged = merge(
            &open("a.po", format!("{HEADER}#, {flag}\nmsgid \"{message}\"\nmsgstr \"\"")),
            translate,
        );
        merged.rsplit("msgstr").next().unwrap().replace(['"', '\n'], "").trim().to_owned()
    };
    let bracket = |line: &str| format!("({line})");
    assert_eq!(
        translated("x", r"name\tsize     of {a\nb}", bracket),
        r"(name)\t(size)     (of {a\nb})"
    );
    assert_eq!(
        translated(
            "x",
            "got {n, plural, =0 {no file} other {{g, select, f {{a} of {b}} other {# files}}}} today",
            bracket
        ),
        "(got) {n, plural, =0 {(no file)} other {{g, select, f {({a} of {b})} other {(# files)}}}} (today)"
    );
    assert_eq!(
        translated("java-format", "can''t {0}", |line| format!("l'{line}")),
        "l''can''t {0}"
    );
    assert_eq!(translated("c-format", "a % d b %s", |_| "%s B <p1> A".to_owned()), "% d B %s A");
    assert_eq!(
        translated("x", "10\u{a0}MB of 5 files", |_| "5 x, 10 Mo".to_owned()),
        "5 x, 10\u{a0}Mo"
    );
}

#[test]
fn trados_and_memoq_keep_their_locks_and_see_a_draft() {
    let unit = |target: &str, status: &str| {
        let marks =
            |first| format!("<mrk mtype='seg' mid='1'>{first}</mrk><mrk mtype='seg' mid='2'/>");
        xliff_1(&format!(
            "<trans-unit><source/><seg-source>{}</seg-source><target{target}>{}</target>\
             <sdl:seg-defs><sdl:seg id='1'{status}/><sdl:seg id='2' locked='true'/></sdl:seg-defs></trans-unit>\
             <trans-unit mq:locked='locked'><source>c</source></trans-unit>",
            marks("a").replace("'2'/>", "'2'>b</mrk>"),
            marks(if status.is_empty() { "" } else { "A" }),
        ))
    };
    assert_eq!(
        shouted("a", &unit("", "")),
        unit(&format!(" {FOR_REVIEW}"), " conf=\"Draft\" origin=\"mt\"")
    );
}

#[test]
fn a_legacy_encoding_stays_if_it_can_hold_the_translation() {
    let catalog = |charset: &str, translation: &[u8]| {
        let start = HEADER.replace("UTF-8", charset) + "msgid \"a\"\nmsgstr \"";
        [start.as_bytes(), translation, b"\"\n\n#, fuzzy\nmsgid \"b\"\nmsgstr \""].concat()
    };
    let original = [catalog("ISO-8859-1", b"\xe9t\xe9"), b"\"".to_vec()].concat();
    assert_eq!(
        open("a.po", &original).merge(&["à"]),
        [catalog("ISO-8859-1", b"\xe9t\xe9"), b"\xe0\"".to_vec()].concat()
    );
    assert_eq!(
        open("a.po", &original).merge(&["’"]),
        [catalog("UTF-8", "été".as_bytes()), "’\"".into()].concat()
    );

    let unit = xliff_1("<trans-unit><source>a</source></trans-unit>");
    let latin = open("a", format!("<?xml version='1.0' encoding='ISO-8859-1'?>{unit}"));
    assert!(merge(&latin, |_| "é’".to_owned()).contains(">&#233;&#8217;</target>"));
    let utf_16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    assert_eq!(open("a", utf_16(&unit)).merge(&["A"]), utf_16(&shouted("a", &unit)));
}

fn subtitles(cues: &[&str]) -> String {
    let cue = |(index, text): (usize, &&str)| {
        format!("{}\n00:00:{index:02},000 --> 00:00:{index:02},900\n{text}\n\n", index + 1)
    };
    cues.iter().enumerate().map(cue).collect()
}

#[test]
fn a_sentence_over_several_cues_is_translated_whole_and_dealt_back() {
    let original = subtitles(&[
        "<i>Paul muss</i>",
        "{\\an8}heute das\nBuch lesen.",
        "- Warum?\n- Darum.",
        "(Musik)",
    ]);
    let document = open("a.srt", &original);
    assert_eq!(
        document.lines().collect::<Vec<_>>(),
        ["Paul muss heute das Buch lesen.", "Warum?", "Darum.", "(Musik)"]
    );
    let merged =
        |first| String::from_utf8(document.merge(&[first, "Why?", "Because.", "(music)"])).unwrap();
    let expected = |first, second| subtitles(&[first, second, "- Why?\n- Because.", "(music)"]);
    assert_eq!(
        merged("Paul must read the book today."),
        expected("<i>Paul must</i>", "{\\an8}read the\nbook today.")
    );
    assert_eq!(merged("Read!"), expected("<i>Read!</i>", "{\\an8}Read!"));
    assert_eq!(merged("今日は本を読む。"), expected("<i>今日</i>", "{\\an8}は本\nを読む。"));

    assert_eq!(
        lines("a.srt", &subtitles(&["First title", "Second", "title"])),
        ["First title", "Second title"]
    );
    let marked = subtitles(&["[door opens]\nMAN: Go", "♪ la la ♪\n>> Stop.\\NNow"]) + "\x1a";
    assert_eq!(lines("a.srt", &marked), ["[door opens]", "MAN: Go", "la la", "Stop. Now"]);
    assert_eq!(shouted("a.srt", &marked), marked.to_uppercase());
    let after_a_pause = subtitles(&["Paul muss", "lesen."]).replace(":01,", ":09,");
    assert_eq!(lines("a.srt", &after_a_pause).len(), 2);
}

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
fn only_wrapped_prose_is_joined_in_plain_text() {
    let text = "  This sentence is wrapped over two\r\n  lines of a file.\r\n\r\n\
        a line of a corpus that has no stop\r\nand another one\r\n";
    assert_eq!(
        lines("a.txt", text)[..2],
        [
            "This sentence is wrapped over two lines of a file.",
            "a line of a corpus that has no stop"
        ]
    );
    assert_eq!(shouted("a.txt", text), text.to_uppercase());
}

#[test]
fn a_malformed_file_is_an_error_with_its_line_and_cause() {
    let cues = subtitles(&["a", "b"]);
    let cases: [(&str, Vec<u8>, &str, &str); 18] = [
        (
            "a.xlf",
            xliff_1("\n<trans-unit><source>a</trans-unit>").into(),
            "a.xlf:2",
            "not well-formed",
        ),
        (
            "a.xlf",
            xliff_1("\n\n<trans-unit><source>R & D</source></trans-unit>").into(),
            "a.xlf:3",
            "not well-formed",
        ),
        (
            "a.xlf",
            xliff_1("\n<trans-unit><source>&nbsp;</source></trans-unit>").into(),
            "a.xlf:2",
            "not declared",
        ),
        ("a.xlf", xliff_1("\n<trans-unit/>").into(), "a.xlf:2", "no <source>"),
        ("a.xlf", "<xliff version='1.2'>\n<file>".into(), "a.xlf:2", "never closed"),
        ("a.xlf", xliff_1(&"<group>".repeat(300)).into(), "a.xlf:1", "nested"),
        ("a.xlf", "<html/>".into(), "a.xlf:1", "not XLIFF"),
        ("a.xlf", b"<xliff>\n\xe9</xliff>".into(), "a.xlf:2", "not valid UTF-8"),
        ("a.po", "msgid \"a\"\nmsgstr \"b".into(), "a.po:2", "closing quote"),
        ("a.po", "msgid \"a\"\n\n<<<<<<< HEAD".into(), "a.po:3", "expected msgstr"),
        ("a.po", (HEADER.replace("UTF-8", "CP1251") + "# é").into(), "a.po:2", "its text is UTF-8"),
        (
            "a.po",
            "msgid \"\"\nmsgstr \"Plural-Forms: nplurals=2; plural=(n;\"".into(),
            "a.po:1",
            "Plural-Forms",
        ),
        ("a.srt", cues.replace("01,000 -->", "01,000 ->").into(), "a.srt:6", "times"),
        ("a.srt", cues.replace('\n', "\r").into(), "a.srt:1", "CR alone"),
        ("a.html", "<p>a\n<!-- b".into(), "a.html:2", "comment never ends"),
        ("a.json", "{}".into(), "a.json", "--format text"),
        ("a", "<tmx version='1.4'>\n</tmx>".into(), "a", "--bitext"),
        ("a.txt", b"a\0b\0".into(), "a.txt:1", "UTF-16"),
    ];
    for (name, bytes, place, cause) in cases {
        let error = open_into(None, name, bytes).err().expect(cause).to_string();
        assert!(error.starts_with(&format!("{place}: ")) && error.contains(cause), "{error}");
    }
}

/// Well-formed inline content of XLIFF, whose codes have distinct ids once `#` is replaced.
fn inline_content() -> impl Strategy<Value = String> {
    let leaves = [
        "word ",
        "&lt;b&gt;",
        "&amp; ",
        "%s ",
        "<x id='#'/>",
        "<ph id='#'>%s</ph>",
        "<bx id='#' rid='1'/>",
        "<ex id='#' rid='1'/>",
    ];
    prop::sample::select(leaves.to_vec()).prop_map(str::to_owned).prop_recursive(
        3,
        20,
        5,
        |inner| {
            (prop::collection::vec(inner, 1..5), any::<bool>()).prop_map(|(parts, is_pair)| {
                if is_pair { format!("<g id='#'>{}</g>", parts.concat()) } else { parts.concat() }
            })
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_translation_leaves_each_code_once_and_the_file_well_formed(
        content in inline_content(),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 0..8),
        drops in any::<bool>(),
    ) {
        let ids = content.matches('#').count();
        let content = (0..ids).fold(content, |content, id| content.replacen('#', &id.to_string(), 1));
        let document = open("a", xliff_1(&format!("<trans-unit><source>word {content}</source></trans-unit>")));
        let merged = merge(&document, |line| {
            let mut tokens: Vec<_> = line.split_inclusive(['>', ' ']).collect();
            picks.iter().for_each(|pick| { let index = pick.index(tokens.len()); tokens.swap(0, index) });
            tokens[usize::from(drops)..].concat()
        });
        prop_assert_eq!(open("a", &merged).kept(), 1);
        for id in 0..ids {
            prop_assert_eq!(merged.matches(&format!(" id='{id}'")).count(), 2, "{}", merged);
        }
    }

    #[test]
    fn subtitles_keep_their_cues_and_every_word(cues in prop::collection::vec("(- )?[Aa]( [ab]{1,9}){0,5}(\n[ab]{1,4})?[.,]?", 1..9)) {
        let original = subtitles(&cues.iter().map(String::as_str).collect::<Vec<_>>());
        let merged = shouted("a.srt", &original);
        prop_assert_eq!(merged.lines().count(), original.lines().count());
        let words = |text: &str| {
            let text = text.split("\n\n").flat_map(|cue| cue.lines().skip(2)).flat_map(str::split_whitespace);
            text.map(str::to_uppercase).collect::<Vec<_>>()
        };
        prop_assert_eq!(words(&merged), words(&original));
    }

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
