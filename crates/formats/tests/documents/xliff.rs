//! XLIFF 1.2 and 2.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{lines, merge, open, open_into, shouted};

pub fn xliff_1(units: &str) -> String {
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

#[test]
fn translation_tools_keep_their_locks_and_see_a_draft() {
    let unit = |target: &str, status: &str| {
        let marks =
            |first| format!("<mrk mtype='seg' mid='1'>{first}</mrk><mrk mtype='seg' mid='2'/>");
        xliff_1(&format!(
            "<trans-unit><source/><seg-source>{}</seg-source><target{target}>{}</target>\
             <sdl:seg-defs><sdl:seg id='1'{status}/><sdl:seg id='2' locked='true'/></sdl:seg-defs></trans-unit>\
             <trans-unit mq:locked='locked'><source>c</source></trans-unit>\
             <trans-unit m:locked='true'><source>d</source></trans-unit>",
            marks("a").replace("'2'/>", "'2'>b</mrk>"),
            marks(if status.is_empty() { "" } else { "A" }),
        ))
    };
    assert_eq!(
        shouted("a", &unit("", "")),
        unit(&format!(" {FOR_REVIEW}"), " conf=\"Draft\" origin=\"mt\"")
    );
    for (done, draft) in [
        ("mq:status='ManuallyConfirmed'", "<trans-unit mq:status=\"MachineTranslated\">"),
        ("m:confirmed='2'", "<trans-unit m:confirmed=\"0\">"),
    ] {
        let unit = xliff_1(&format!("<trans-unit {done}><source>a</source></trans-unit>"));
        assert!(shouted("a", &unit).contains(draft));
    }
}

#[test]
fn the_pairs_of_angular_and_phrase_are_pairs() {
    let unit = |attributes: &str, source: &str| {
        xliff_1(&format!("<trans-unit {attributes}><source>{source}</source></trans-unit>"))
    };
    let angular = "a <x id='START_LINK_1'/>b<x id='CLOSE_LINK'/> <x id='INTERPOLATION_2'/>";
    assert_eq!(lines("a", &unit("", angular)), ["a <g1>b</g1> <p2>"]);
    let phrase = "a {b&gt;c {1&gt;d&lt;1}&lt;b}";
    let document = open("a", unit("m:confirmed='0'", phrase));
    assert_eq!(Vec::from_iter(document.lines()), ["a <g1>c <g2>d</g2></g1>"]);
    let merged = merge(&document, |_| "<g1><g2>D</g2> C</g1> A".to_owned());
    assert!(merged.contains(">{b&gt;{1&gt;D&lt;1} C&lt;b} A</target>"), "{merged}");
    assert_eq!(lines("a", &unit("", phrase)), ["a {b>c {1>d<1}<b}"]);
}

#[test]
fn copies_of_the_source_are_translated_only_where_the_file_has_nothing_else() {
    let lines_of = |units: &[(&str, &str)]| {
        let unit = |(source, target): &(&str, &str)| {
            format!("<trans-unit><source>{source}</source><target>{target}</target></trans-unit>")
        };
        lines("a", &xliff_1(&String::from_iter(units.iter().map(unit))))
    };
    let (long, short) = (("Open the file", "Open the file"), ("OK", "OK"));
    assert_eq!(lines_of(&[long, short]), ["Open the file", "OK"]);
    assert!(lines_of(&[long, short, ("No", "Non")]).is_empty());
    assert!(lines_of(&[short]).is_empty());
    let unspaced = "ファイルを開いてください。";
    assert_eq!(lines_of(&[(unspaced, unspaced)]), [unspaced]);
    assert!(lines_of(&[("東京", "東京")]).is_empty());
    assert_eq!(lines_of(&[long, short, ("No", "")]), ["No"]);
    assert_eq!(lines_of(&[("Yes", "Oui"), ("No", "__No")]), ["No"]);
    let approved =
        "<trans-unit><source>main</source><target state='final'>__main</target></trans-unit>";
    assert!(lines("a", &xliff_1(approved)).is_empty());
}

#[test]
fn indentation_is_a_space_except_in_lists_and_code() {
    let lines_of = |source: &str| {
        lines("a", &xliff_1(&format!("<trans-unit><source>{source}</source></trans-unit>")))
    };
    assert_eq!(lines_of("a\n  b:\n  - c\n  - d"), ["a b:", "- c", "- d"]);
    assert_eq!(lines_of("a<x ctype='lb'/>b<ph>&lt;mq:ch val=\"\n\"/></ph>C"), ["a<br/>b<br/>C"]);
    let script = "&lt;script&gt;// a\n  b()&lt;/script&gt;";
    let unit = xliff_1(&format!("<trans-unit><source>c\n  d{script}</source></trans-unit>"));
    assert!(shouted("a", &unit).contains(&format!(">C D{script}</target>")));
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
}
