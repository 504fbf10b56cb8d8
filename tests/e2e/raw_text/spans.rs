//! Sentences, tags, protected spans and case, with known translations.

use hiero::{Engine, Model, Options};

use super::{KINDS, all_kinds, assert_translates, translate};
use crate::sandbox::{Sandbox, json_lines};

#[test]
fn sentences_on_one_line_are_translated_as_on_lines_of_their_own() {
    let sandbox = all_kinds();
    let sentences = sandbox.lines("raw/test.de");
    let joined = |lines: &[String]| Vec::from_iter(lines.chunks(4).map(|chunk| chunk.join(" ")));
    for model in KINDS {
        let apart = translate(&sandbox, model, &sentences);
        assert_eq!(translate(&sandbox, model, &joined(&sentences)), joined(&apart), "{model}");
    }
}

#[test]
fn tags_go_around_the_words_that_translate_their_own() {
    let sandbox = all_kinds();
    let cases = [
        ("Paul muss <b>das Buch</b> lesen.", "Paul must read <b>the book</b>."),
        ("Paul muss das Buch <g id=\"1\">lesen</g>.", "Paul must <g id=\"1\">read</g> the book."),
        (
            "<p><i>Paul muss das <b>Buch</b> lesen.</i></p>",
            "<p><i>Paul must read the <b>book</b>.</i></p>",
        ),
        ("Paul muss das Buch<sup>7</sup> lesen.", "Paul must read the book<sup>7</sup>."),
        ("Paul muss das Buch [X9X]lesen[X20X].", "Paul must [X9X]read[X20X] the book."),
        (
            "Paul muss das Buch [box id=\"a b\"]lesen[/box].",
            "Paul must [box id=\"a b\"]read[/box] the book.",
        ),
        ("Paul muss das Buch [box]lesen[/box].", "Paul must [box]read[/box] the book."),
        (
            "Paul muss ^[das Buch](inflect: true) lesen.",
            "Paul must read ^[the book](inflect: true).",
        ),
        (r"Paul muss \[das Buch\] lesen.", r"Paul must read \[the book\]."),
        (r"Paul muss das Buch\(s\) lesen.", r"Paul must read the book\(s\)."),
        ("Paul muss **das Buch** lesen.", "Paul must read **the book**."),
        ("- Paul muss [das Buch](a_b.html) lesen.", "- Paul must read [the book](a_b.html)."),
        (
            "Paul muss `das Buch <https://example.org>`_ lesen.",
            "Paul must read `the book <https://example.org>`_.",
        ),
        (
            "Paul muss &lt;b&gt;das Buch&lt;/b&gt; lesen.",
            "Paul must read &lt;b&gt;the book&lt;/b&gt;.",
        ),
    ];
    for model in ["model", "transformer", "pivot"] {
        assert_translates(&sandbox, model, &cases);
    }
}

#[test]
fn code_placeholders_and_foreign_words_are_copied_whole() {
    let sandbox = all_kinds();
    let spans = "%s/%s %1$s %(Buch)s {userName} ``Buch`` :exc:`LookupError` /usr/local/Buch \
        --no-cache-dir OpenSuse C# AT&T &amp; Buch_lesen Buch.txt Москва 🐕 244890 anna@example.org \
        org.w3c.dom.Node Console.WriteLine mp3%s std::vector *.py -rf localhost:80 text/html 1e-5 COVID-19 Ctrl+Shift+O [X12X] $1 \
        [node:title] \\(Buch+1\\)";
    let spans = Vec::from_iter(spans.split(' '));
    let lines = Vec::from_iter(spans.iter().map(|span| format!("Paul hat {span} verkauft.")));
    for model in KINDS {
        for (span, translation) in spans.iter().zip(translate(&sandbox, model, &lines)) {
            let words = translation.split(' ').map(|word| word.trim_end_matches(['.', ',', '?']));
            assert_eq!(words.filter(|word| word == span).count(), 1, "{model}: {translation}");
        }
        assert_translates(
            &sandbox,
            model,
            &[("🐕 🎉🎉", "🐕 🎉🎉"), ("<br/>", "<br/>"), ("%s", "%s")],
        );
    }
}

#[test]
fn a_number_keeps_its_unit_and_nothing_goes_after_the_stop() {
    let sandbox = all_kinds();
    for model in KINDS {
        for amount in ["100 kg", "5 €", "12 %"] {
            let found = &translate(&sandbox, model, &[format!("Paul hat {amount} verkauft.")])[0];
            assert!(found.contains(amount) && found.ends_with('.'), "{model}: {found}");
        }
    }
}

#[test]
fn a_users_own_pattern_is_protected() {
    let (sandbox, line) = (all_kinds(), "Paul muss @@das Buch@@ lesen.");
    for model in KINDS {
        let translation = &translate(&sandbox, &format!("{model} --protect @@.*?@@"), &[line])[0];
        assert!(translation.contains("@@das Buch@@"), "{model}: {translation}");
    }
    assert!(
        sandbox.run("decode --model model --protect ( input").exits(2).stderr.contains("\"(\"")
    );
}

#[test]
fn capitals_follow_the_source_and_invisible_characters_change_nothing() {
    let sandbox = all_kinds();
    let cases = [
        ("ER TRINKT KAFFEE.", "HE IS DRINKING COFFEE."),
        ("Er trinkt\tKaffee.", "He is drinking coffee."),
        ("er trinkt Kaffee.", "he is drinking coffee."),
        ("Er trinkt KAFFEE.", "He is drinking COFFEE."),
        ("Er trin\u{ad}kt\u{200b} Kaf\u{2060}fee.", "He is drinking coffee."),
    ];
    for model in ["model", "transformer", "pivot"] {
        assert_translates(&sandbox, model, &cases);
    }
}

#[test]
fn brackets_and_quotes_stay_balanced() {
    let sandbox = all_kinds();
    let lines = ["Paul muss (das Buch) lesen.", "Anna sagt, dass er „das Auto“ gekauft hat."];
    for model in KINDS {
        let [brackets, quotes] = &translate(&sandbox, model, &lines)[..] else { panic!() };
        assert_eq!(String::from_iter(brackets.matches(['(', ')'])), "()", "{model}: {brackets}");
        assert_eq!(quotes.matches(['"', '„', '“']).count() % 2, 0, "{model}: {quotes}");
    }
}

#[test]
fn the_demos_model_neither_drops_a_negation_nor_adds_one() {
    let sandbox = Sandbox::empty();
    let shown = sandbox.ok("demo .");
    assert!(shown.contains("→ {name} did not") && shown.contains("<b>the e-bike</b>"), "{shown}");
    let negations = |line: &String| line.matches("not ").count() + line.matches(" no ").count();
    for set in ["dev", "test"] {
        let translations = translate(&sandbox, "model", &sandbox.lines(&format!("{set}.de")));
        for (found, expected) in translations.iter().zip(sandbox.lines(&format!("{set}.en"))) {
            assert_eq!(negations(found), negations(&expected), "{found}");
        }
    }
}

#[test]
fn json_has_offsets_into_the_real_input_and_output() {
    let (sandbox, line) =
        (all_kinds(), "  <b>Er</b> trin\u{ad}kt Kaffee. Paul muss {x} Quark lesen.");
    for model in ["model", "transformer", "pivot"] {
        let json =
            &json_lines(&translate(&sandbox, &format!("{model} --format json"), &[line])[0])[0];
        let slice = |text: &str, range: &serde_json::Value| {
            let [start, end] = [0, 1].map(|index| range[index].as_u64().unwrap() as usize);
            text[start..end].to_owned()
        };
        let (text, links) = (json["text"].as_str().unwrap(), json["links"].as_array().unwrap());
        let links = links.iter().map(|it| [slice(line, &it["source"]), slice(text, &it["target"])]);
        let links = Vec::from_iter(links);
        for link in [["Kaffee", "coffee"], ["{x}", "{x}"], ["Paul", "Paul"]] {
            assert!(links.iter().any(|found| *found == link), "{model}: {links:?}");
        }
        if model != "transformer" {
            assert!(links.iter().any(|found| *found == ["trin\u{ad}kt", "drinking"]), "{links:?}");
            let unknown = json["unknown_words"].as_array().unwrap();
            assert_eq!(Vec::from_iter(unknown.iter().map(|it| slice(line, it))), ["Quark"]);
        }
    }
}

#[test]
fn the_library_keeps_white_space_at_the_ends_and_between_sentences() {
    let sandbox = all_kinds();
    for model in ["model", "transformer"] {
        let engine = Engine::new(Model::open(sandbox.path(model)).unwrap());
        let line = "\t Er trinkt Kaffee.  Er trinkt Kaffee. ";
        let mut options = Options::default();
        options.target_language = (model == "transformer").then(|| "en".to_owned());
        let translation = engine.translate(&[line], &options).remove(0).unwrap();
        assert_eq!(translation.text, "\t He is drinking coffee.  He is drinking coffee. ");
    }
}
