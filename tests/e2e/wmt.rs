//! Sets that hold several texts: WMT's XML since 2021, and SGML with several `<refset>`s.

use crate::sandbox::Sandbox;

/// The opening tag of a text in a `<dataset>`, and its lines.
type Text<'a> = (&'a str, &'a [String]);

const SOURCE: &str = "src lang=\"de\"";
const REFERENCE_A: &str = "ref lang=\"en\" translator=\"A\"";
const REFERENCE_B: &str = "ref lang=\"en\" translator=\"B\"";

fn segments(lines: &[String]) -> String {
    lines.iter().zip(1..).map(|(line, id)| format!("<seg id=\"{id}\">{line}</seg>\n")).collect()
}

/// A `<dataset>` with three segments to a document. A text that is short lacks the last documents.
pub fn dataset(texts: &[Text]) -> String {
    let mut xml = "<?xml version='1.0' encoding='utf-8'?>\n<dataset id=\"news\">\n<collection id=\"general\">\n".to_owned();
    for document in 0..texts[0].1.len().div_ceil(3) {
        xml += &format!("<doc origlang=\"de\" id=\"story.{document}\">\n");
        for (tag, lines) in texts {
            let name = tag.split(' ').next().unwrap();
            let part = lines.chunks(3).nth(document);
            xml.extend(part.map(|part| format!("<{tag}><p>\n{}</p></{name}>\n", segments(part))));
        }
        xml += "</doc>\n";
    }
    xml + "</collection>\n</dataset>\n"
}

/// A sandbox with `b.en`, a second reference for the dev set, and `output.en`, a translation that
/// resembles both references.
fn with_texts() -> (Sandbox, [Vec<String>; 4]) {
    let sandbox = Sandbox::new();
    let first = sandbox.lines("few-dev.en");
    let second: Vec<_> = first.iter().map(|line| format!("well , then {line} indeed")).collect();
    let output: Vec<_> = first.iter().map(|line| format!("then {line} no")).collect();
    sandbox.write_lines("b.en", &second);
    sandbox.write_lines("output.en", &output);
    let source = sandbox.lines("few-dev.de");
    (sandbox, [source, first, second, output])
}

/// Asserts that two calls print and write the same.
#[track_caller]
fn assert_same(sandbox: &Sandbox, plain: &str, marked: &str) {
    let [expected, found] = [plain, marked].map(|call| {
        sandbox.remove("out");
        (sandbox.ok(call), sandbox.files("out"))
    });
    assert!(expected == found, "`{marked}` gave {}, and not {}", found.0, expected.0);
}

#[test]
fn each_flag_reads_its_side_and_every_reference() {
    let (sandbox, [source, first, second, output]) = with_texts();
    let system = "hyp system=\"mine\" language=\"en\"";
    let notes = "supplemental type=\"terms\"";
    sandbox.write(
        "all.xml",
        dataset(&[
            (SOURCE, &source),
            (REFERENCE_A, &first),
            (REFERENCE_B, &second),
            (system, &output),
            (notes, &source),
        ]),
    );
    sandbox.write("pair.xml", dataset(&[(SOURCE, &source), (REFERENCE_A, &first)]));
    sandbox.write("lists", sandbox.ok("decode --model model --nbest 3 few-dev.de"));
    for call in [
        "decode --model model SRC",
        "decode --model model --shard 2/2 SRC",
        "tokenize --side source SRC",
        "tune --model model --src SRC --ref REFS --iterations 1 --out -",
        "rerank train --nbest lists --src SRC --ref REFS --out out",
        "score HYP --ref REFS --metric all",
        "compare --src SRC --ref REFS mine=HYP",
        "lm build TGT --out out",
        "align --src SRC --tgt TGT --out -",
    ] {
        let named = |[source, references, output, target]: [&str; 4]| {
            call.replace("SRC", source)
                .replace("REFS", references)
                .replace("HYP", output)
                .replace("TGT", target)
        };
        let plain = named(["few-dev.de", "few-dev.en --ref b.en", "output.en", "few-dev.en"]);
        assert_same(&sandbox, &plain, &named(["all.xml", "all.xml", "all.xml", "pair.xml"]));
    }
    assert!(sandbox.ok("score output.en --ref all.xml").contains("nrefs:2|"));
}

#[test]
fn a_side_that_is_absent_or_not_unique_is_an_error_that_says_what_was_found() {
    let (sandbox, [source, first, second, output]) = with_texts();
    let (one, two) = ("hyp system=\"one\" lang=\"en\"", "hyp system=\"two\" lang=\"en\"");
    sandbox.write(
        "all.xml",
        dataset(&[
            (SOURCE, &source),
            (REFERENCE_A, &first),
            (REFERENCE_B, &second),
            (one, &output),
            (two, &first),
        ]),
    );
    sandbox.write("source.xml", dataset(&[(SOURCE, &source)]));
    sandbox.write(
        "mixed.xml",
        dataset(&[(SOURCE, &source), (REFERENCE_A, &first), ("ref lang=\"fr\"", &second)]),
    );
    sandbox.write("short.xml", dataset(&[(SOURCE, &source), (one, &output[..3])]));
    for (call, parts) in [
        ("score all.xml --ref all.xml", ["all.xml: ", "more than one system's output", "\"two\""]),
        ("lm build all.xml --out out", ["all.xml: ", "more than one reference", "in en by \"B\""]),
        ("tokenize all.xml", ["all.xml: ", "more than one text", "a source in de"]),
        ("score output.en --ref source.xml", ["source.xml: ", "no reference", "a source in de"]),
        ("score output.en --ref mixed.xml", ["mixed.xml: ", "in en", "in fr"]),
        ("score short.xml --ref few-dev.en", ["short.xml:", "no translation", "segment"]),
    ] {
        sandbox.run(call).fails(&parts);
    }
    assert_same(
        &sandbox,
        "compare --ref b.en one=output.en two=few-dev.en",
        "compare --ref b.en one=all.xml two=all.xml",
    );
}

#[test]
fn segments_without_a_reference_are_translated_but_not_scored() {
    let (sandbox, [source, first, second, output]) = with_texts();
    sandbox.write(
        "all.xml",
        dataset(&[(SOURCE, &source), (REFERENCE_A, &first[..6]), (REFERENCE_B, &second[..3])]),
    );
    assert_same(&sandbox, "decode --model model few-dev.de", "decode --model model all.xml");
    sandbox.write_lines("a.en", &first[..6]);
    sandbox.write_lines("b.en", &[&second[..3], &first[3..6]].concat());
    sandbox.write_lines("scored.en", &output[..6]);
    for output in ["output.en", "scored.en"] {
        assert_same(
            &sandbox,
            "score scored.en --ref a.en b.en",
            &format!("score {output} --ref all.xml"),
        );
    }
}

#[test]
fn several_refsets_are_several_references_if_they_have_the_same_documents() {
    let (sandbox, [source, first, second, _]) = with_texts();
    let doc = |attributes: &str, lines| format!("<doc {attributes}>\n{}</doc>\n", segments(lines));
    let set = |name: &str, docs: String| format!("<{name} setid=\"news\">\n{docs}</{name}>\n");
    let whole = |name, lines| set(name, doc("docid=\"a\"", lines));
    let both = "score output.en --ref few-dev.en b.en";
    for (text, plain) in [
        (whole("refset", &first) + &whole("refset", &second), both),
        (
            format!(
                "<mteval>\n{}{}{}</mteval>\n",
                whole("srcset", &source),
                whole("refset", &first),
                whole("refset", &second)
            ),
            both,
        ),
        (
            set(
                "refset",
                doc("sysid=\"A\" docid=\"a\"", &first) + &doc("sysid=\"B\" docid=\"a\"", &second),
            ),
            both,
        ),
        (
            whole("refset", &first[..2]) + &set("refset", doc("docid=\"b\"", &first[2..])),
            "score output.en --ref few-dev.en",
        ),
    ] {
        sandbox.write("set.sgm", text);
        assert_same(&sandbox, plain, "score output.en --ref set.sgm");
    }
    sandbox.write("set.sgm", whole("srcset", &source) + &whole("refset", &first));
    assert_same(&sandbox, "decode --model model few-dev.de", "decode --model model set.sgm");
    sandbox.write("set.sgm", whole("refset", &first) + &whole("refset", &second[1..]));
    sandbox.run("score output.en --ref set.sgm").fails(&["set.sgm:", "not have the same segments"]);
}

#[test]
fn an_experiment_takes_each_language_from_one_file_and_ignores_blank_lines_at_the_end() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    let config = |train: &str, dev: &str| {
        let config = format!(
            "pretokenized = true\ndirections = [\"de-en\"]\nsystems = [\"smt\"]\n\
             train = [{{ de = \"{train}\", en = \"a.en\" }}]\ndev = [{dev}]\ntest = [{dev}]\n[smt]\niterations = 1\n"
        );
        sandbox.write("config.toml", config);
        sandbox.run("experiment config.toml --out out").succeeds()
    };
    let plain = config("a.de", r#"{ de = "dev.de", en = "dev.en" }"#);
    sandbox.write(
        "dev.xml",
        dataset(&[(SOURCE, &sandbox.lines("dev.de")), (REFERENCE_A, &sandbox.lines("dev.en"))]),
    );
    sandbox.write("padded.de", sandbox.text("a.de") + "\n \n");
    sandbox.write("padded.en", sandbox.text("dev.en") + "\n");
    for dev in [r#"{ de = "dev.xml", en = "dev.xml" }"#, r#"{ de = "dev.de", en = "padded.en" }"#] {
        let again = config("padded.de", dev);
        assert_eq!(
            (crate::experiment::artifacts_made(&again).len(), &again.stdout),
            (0, &plain.stdout)
        );
    }
}
