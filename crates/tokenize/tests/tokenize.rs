//! The tokens of example sentences, and the round trip of arbitrary text.

use hiero_tokenize::{detokenize, tokenize, unmarked};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use unicode_segmentation::UnicodeSegmentation;

#[track_caller]
fn check(text: &str, tokens: &str) {
    assert_eq!(tokenize(text), tokens);
    assert_eq!(detokenize(tokens), text);
}

#[test]
fn ordinary_punctuation_has_no_marks() {
    check("", "");
    check("Well, it rains (again)... Why?!", "Well , it rains ( again ) ... Why ? !");
    check("¿Vienes? ¡Qué bien!", "¿ Vienes ? ¡ Qué bien !");
    check("यह किताब है।", "यह किताब है ।");
    check("هل أنت هنا؟", "هل أنت هنا ؟");
}

#[test]
fn marks_record_other_spacing() {
    check("Quoi ? Il dit : « non » !", "Quoi ▁? Il dit ▁: ▁«▁ non ▁»▁ ▁!");
    check("Sie rief „Halt“ und »Los«.", "Sie rief „ Halt ￭“ und »￭ Los ￭« .");
    check("\"Stop,\" he said, \"now\".", "\"￭ Stop , ￭\" he said , \"￭ now ￭\" .");
    check("one,two and/or three", "one ,￭ two and ￭/￭ or three");
}

#[test]
fn numbers_and_addresses_stay_whole() {
    check("At 12:30, 1,000 paid $3.14 (5%).", "At 12:30 , 1,000 paid $ 3.14 ( 5 % ) .");
    check(
        "(See https://example.org/a_(b)?c=d's&e.)",
        "( See https://example.org/a_(b)?c=d's&e . )",
    );
    check("Try www.example.org/käse, too.", "Try www.example.org/käse , too .");
    check("Ask <jo-ann+x@mail.example.org>.", "Ask <￭ jo-ann+x@mail.example.org ￭> .");
    check("请看http://example.org/a吧", "请 看￭ http://example.org/a ￭吧");
    check("On 2024-01-02, 1/2 was -5 (−3.5).", "On 2024-01-02 , 1/2 was -5 ( −3.5 ) .");
    check("The U.S. left.Then", "The U.S . left .￭ Then");
}

#[test]
fn hyphens_and_clitics_are_split() {
    check("A red-haired man's T-shirt", "A red ￭-￭ haired man 's T-shirt");
    check("Vor- und U-Bahn-Station - ja", "Vor ￭- und U-Bahn ￭-￭ Station - ja");
    check("I don't, I can't, WE’RE dogs' toys", "I do n't , I can't , WE ’RE dogs ￭' toys");
    check("Qu'a l’homme aujourd'hui, O'Neil", "Qu' a l’ homme aujourd'hui , O'Neil");
}

#[test]
fn scripts_without_spaces_become_clusters() {
    check("他说：「2024年好。」", "他 说 ： 「 2024 年 好 。 」");
    check("コーヒーとTeaです", "コ ー ヒ ー と￭ Tea ￭で す");
    check("กินน้ำ ที่นี่", "กิ น น้ำ ▁ที่ นี่");
    check("한국어 문장.", "한국어 문장 .");
    check("e\u{301}a 👩‍👩‍👧🇩🇪 ok👍🏽", "e\u{301}a 👩‍👩‍👧 ￭🇩🇪 ok ￭👍🏽");
}

#[test]
fn literal_marks_survive() {
    check("a▁b ￭ c", "a ￭▁￭ b ▁￭▁ c");
    assert_eq!(["￭▁￭", "▁￭▁", "▁", "￭-￭", "▁?", "a"].map(unmarked), ["▁", "￭", "▁", "-", "?", "a"]);
}

#[test]
fn entities_are_unescaped_once_and_white_space_is_normalized() {
    assert_eq!(tokenize(" it&apos;s\t&#91;a&#93;\u{a0}&amp;  b\r"), "it 's [ a ] & b");
    for text in ["&amp;lt; &c", "http://example.org/?a&amp;lt;b"] {
        assert_eq!(detokenize(&tokenize(text)), text.replace("&amp;", "&"));
    }
}

#[test]
fn the_tokens_of_other_tools_are_joined_sensibly() {
    for (tokens, text) in [
        ("he said , &quot; don &apos;t go . &quot; ok", "he said, \"don't go.\" ok"),
        ("the dogs ' well @-@ known , ' old ' toy", "the dogs' well-known, 'old' toy"),
        ("l&apos; eau d' ici", "l'eau d'ici"),
        ("ein „ Ja “ , a “ yes ” und » nein « hier", "ein „Ja“, a “yes” und »nein« hier"),
        ("私 は 学生 です 。", "私は学生です。"),
    ] {
        assert_eq!(detokenize(tokens), text);
    }
}

#[test]
fn a_stray_quote_in_a_translation_disturbs_no_other() {
    assert_eq!(detokenize("a ￭\" b \"￭ c ￭\" d \"￭ ▁?"), "a\" b \"c\" d \" ?");
}

#[test]
fn very_long_runs_survive() {
    for unit in ["a", ".", "l'", "a-", "a.", "a@", "www.a(", "a@b.c,", "中", "🇩", "\u{301}", "\""]
    {
        let text = unit.repeat(30_000);
        assert!(detokenize(&tokenize(&text)) == text, "{unit}");
    }
}

/// Text made of the fragments that the rules look at, and of any character.
fn text() -> impl Strategy<Value = String> {
    let fragment = prop_oneof![
        4 => "[ a-cnstlT0-2]",
        4 => "[-.,:'’\"“”„«»()?¿$%/@&_▁￭。中ก\u{301}\u{200d}\u{a0}👩🇩]",
        1 => "n't|'s|l'|http://|www\\.|a@b\\.c|@-@",
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(fragment, 0..24).prop_map(|fragments| fragments.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn the_round_trip_is_exact(text in text()) {
        let normalized = text.split_whitespace().collect::<Vec<_>>().join(" ");
        prop_assert_eq!(detokenize(&tokenize(&text)), normalized);
    }

    #[test]
    fn tokens_are_the_text_cut_between_clusters(text in text()) {
        let tokens = tokenize(&text);
        let mut clusters = text.split_whitespace().flat_map(|run| run.graphemes(true));
        for mut token in tokens.split_terminator(' ').map(unmarked) {
            prop_assert!(!token.is_empty());
            while !token.is_empty() {
                let rest = clusters.next().and_then(|cluster| token.strip_prefix(cluster));
                prop_assert!(rest.is_some(), "{:?}", tokens);
                token = rest.unwrap();
            }
        }
        prop_assert_eq!(clusters.next(), None);
    }

    #[test]
    fn any_tokens_are_joined_without_losing_a_word(tokens in text()) {
        let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        prop_assert_eq!(letters(&detokenize(&tokens)), letters(&tokens));
    }
}
