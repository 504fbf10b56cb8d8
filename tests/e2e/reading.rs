//! All commands read text in the same way. Each test applies one variation, such as an encoding or
//! a compression, to every text input of every command.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use unicode_normalization::UnicodeNormalization;

use crate::sandbox::{Files, Sandbox};

/// Every command that reads text, with a `@` before each such input.
const CALLS: &[&str] = &[
    "align --bitext @few.both --out out",
    "grammar import @few.cdec --out out",
    "grammar filter grammar.bin --src @few.de --out out",
    "grammar export grammar.bin --weights @weights.txt --weights-out out",
    "rerank apply --nbest @german.nbest --reranker reranker.bin --src @few.en",
    "compare --ref @few.de --src @few.en one=@german.ref two=other.ref --tokenize none",
    "tokenize @few.de",
    "detokenize @few.de",
    "align --src @few.de --tgt @few.en --gold @few.align --out out",
    "lm build @few.de --out out",
    "lm score --lm @german.arpa @few.de",
    "extract --src @few.de --tgt @few.en --align @few.align --out out",
    "decode --model model @few.de",
    "decode --grammar grammar.bin --lm @lm.arpa --weights @weights.txt --nbest 2 @few-dev.de",
    "tune --model model --src @few-dev.de --ref @few-dev.en --iterations 1 --beam 5 --out out",
    "rerank train --nbest @german.nbest --ref @few.de --src @few.en --step 1 --out out",
    "score @few.de --ref @german.ref --tokenize none",
    "train --src @few.de --tgt @few.en --dev-src @few-dev.de --dev-ref @few-dev.en \
        --align @few.align --lm @lm.arpa --skip-checks --iterations 1 --beam 5 --out out",
];

/// Calls `check(sandbox, call, input)` for every input of every call. In `call`, the input's file
/// name is replaced by `replacement`.
fn for_each_input(replacement: &str, check: impl Fn(&Sandbox, &str, &Input)) {
    let sandbox = Sandbox::new();
    // These files get German text, so that they too have accents to normalize.
    sandbox.ok("lm build few.de --order 3 --out german.arpa");
    sandbox.write("german.ref", sandbox.text("few.de").replace("heute", "morgen"));
    let list = |(id, line): (usize, &String)| {
        format!("{id} ||| nichts ||| A=0 ||| 0\n{id} ||| {line} ||| A=1 ||| -1\n")
    };
    sandbox.write(
        "german.nbest",
        sandbox.lines("few.de").iter().enumerate().map(list).collect::<String>(),
    );
    crate::bitext::join(&sandbox, " ||| ");
    sandbox.write("other.ref", sandbox.text("few.de").replace("das", "ein"));
    sandbox.ok("rerank train --nbest german.nbest --ref few.de --step 1 --out reranker.bin");
    let calls = CALLS.iter().map(|&call| (&sandbox, call));
    let neural = crate::nmt::with_list();
    let calls = calls.chain(crate::nmt::READING_CALLS.map(|call| (&neural, call)));
    for (sandbox, call) in calls {
        let clean = outcome(sandbox, &call.replace('@', ""), &[]);
        for name in
            call.split_whitespace().filter_map(|word| word.split_once('@')).map(|(_, name)| name)
        {
            let call = call.replace(&format!("@{name}"), replacement).replace('@', "");
            check(sandbox, &call, &Input { name, text: sandbox.text(name), clean: &clean });
        }
    }
}

struct Input<'a> {
    name: &'a str,
    text: String,
    /// The command's standard output and output files when no input is altered.
    clean: &'a (String, Files),
}

fn outcome(sandbox: &Sandbox, call: &str, stdin: &[u8]) -> (String, Files) {
    let mut stdout = sandbox.pipe(call, stdin).succeeds().stdout;
    // A signature records whether the text was normalized, which is an expected difference.
    stdout = stdout.replace("unicode:nfc|", "");
    if call.contains("rescore") {
        // `rescore` appends to the list's own lines and keeps their spacing, so spacing is ignored
        // here.
        stdout = stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    let files = sandbox.files("out");
    sandbox.remove("out");
    (stdout, files)
}

fn assert_same_result(rewrite: impl Fn(&str) -> Vec<u8>) {
    for_each_input("untidy", |sandbox, call, input| {
        sandbox.write("untidy", rewrite(&input.text));
        assert!(outcome(sandbox, call, &[]) == *input.clean, "{} in `{call}`", input.name);
    });
}

fn assert_refused(corrupt: impl Fn(&str) -> Vec<u8>, message: &[&str]) {
    for_each_input("spoiled", |sandbox, call, input| {
        sandbox.write("spoiled", corrupt(&input.text));
        sandbox.run(call).fails(message).before_long_work();
        assert!(!sandbox.path("out").exists(), "`{call}` left output");
    });
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
}

fn first_two_lines(text: &str) -> String {
    text.split_inclusive('\n').take(2).collect()
}

#[test]
fn crlf_with_a_byte_order_mark() {
    assert_same_result(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into());
}

#[test]
fn no_final_newline() {
    assert_same_result(|text| text.trim_end().into());
}

#[test]
fn tabs_and_doubled_or_trailing_spaces() {
    assert_same_result(|text| text.replace(' ', "\t  ").replace('\n', " \n").into());
}

#[test]
fn decomposed_accents() {
    assert!(Sandbox::new().text("few.de").contains('ü'));
    assert_same_result(|text| text.nfd().collect::<String>().into());
}

#[test]
fn utf16_of_either_byte_order() {
    assert_same_result(|text| utf16(text, u16::to_le_bytes));
    assert_same_result(|text| utf16(text, u16::to_be_bytes));
}

#[test]
fn gzip_in_several_members_under_any_name() {
    assert_same_result(|text| {
        let head = first_two_lines(text);
        [gzip(&head), gzip(&text[head.len()..])].concat()
    });
}

#[test]
fn xz_bzip2_and_zstd_in_several_streams() {
    for ending in ["xz", "bz2", "zst"] {
        assert_same_result(|text| {
            let (head, mut bytes) = (first_two_lines(text), Vec::new());
            for part in [&head, &text[head.len()..]] {
                let fill = |out: &mut (dyn Write + Send)| out.write_all(part.as_bytes());
                hiero_io::write_compressed_by_extension(&format!("a.{ending}"), &mut bytes, fill)
                    .unwrap();
            }
            bytes
        });
    }
}

#[test]
fn a_zip_archive_is_named() {
    assert_refused(|_| b"PK\x03\x04\x14\0\0\0\x08\0".into(), &["spoiled: ", "zip archive"]);
}

#[test]
fn lines_that_end_in_cr_alone_are_an_error() {
    assert_refused(|text| text.replace('\n', "\r").into(), &["spoiled:1:", "CR alone"]);
    let sandbox = Sandbox::empty();
    for text in ["a\rb", "a\rb\rc\n", "a\nb\rc\r"] {
        sandbox.write("text", text);
        sandbox.run("tokenize text").fails(&["CR alone"]);
    }
    sandbox.pipe("tokenize", "a\rb\rc\rd\re\n").fails(&["CR alone"]);
    for text in ["a\rb\n", "a\r", "a\rb\rc\nd\n"] {
        sandbox.write("text", text);
        assert_eq!(sandbox.ok("tokenize text").lines().count(), text.lines().count());
    }
}

#[test]
fn blank_lines_at_the_end_of_one_file_of_a_pair() {
    for_each_input("untidy", |sandbox, call, input| {
        let is_paired =
            ["--tgt", "--ref ", "--nbest german", "--data"].iter().any(|flag| call.contains(flag));
        if is_paired {
            sandbox.write("untidy", input.text.clone() + "\n \n");
            assert!(outcome(sandbox, call, &[]) == *input.clean, "{} in `{call}`", input.name);
        }
    });
    // A blank line elsewhere shifts the lines after it.
    let sandbox = Sandbox::new();
    sandbox.write("shifted", format!("\n{}", sandbox.text("few.en")));
    sandbox.run("score shifted --ref few.en").fails(&["41 lines", "40 lines"]);
}

#[test]
fn text_that_looks_like_tags_keeps_all_its_lines() {
    let sandbox = Sandbox::new();
    for first in ["<url>example.com</url>", "<talkid>7</talkid>", "<seg id=\"1\">Tee</seg>"] {
        let text = format!("{first}\nAnna kocht.\n<title>Tee</title>\n<speaker>Paul</speaker>\n");
        sandbox.write("text", &text);
        for call in ["tokenize", "decode --model model", "lm score --lm lm.bin --sentences"] {
            assert_eq!(sandbox.ok(&format!("{call} text")).lines().count(), 4, "{call}: {first}");
            assert_eq!(sandbox.pipe(call, &text).succeeds().stdout.lines().count(), 4);
        }
    }
}

#[test]
fn translation_memories_and_catalogs_are_named() {
    let sandbox = Sandbox::new();
    let unit = "<tu><tuv xml:lang=\"de\"><seg>Tee</seg></tuv><tuv xml:lang=\"en\"><seg>tea</seg></tuv></tu>";
    for (format, text) in [
        (
            "TMX",
            format!(
                "<?xml version=\"1.0\"?>\n<!-- a\nnote -->\n<!DOCTYPE tmx SYSTEM \"tmx14.dtd\">\n<tmx version=\"1.4\">\n{unit}\n</tmx>\n"
            ),
        ),
        ("TMX", format!("<tmx version=\"1.4\"><body>{unit}</body></tmx>")),
        ("TMX", format!("<tmx><body>\n{unit}</body></tmx>")),
        ("TBX", "<?xml version=\"1.0\"?>\n<martif>\n<term>Tee</term>\n</martif>\n".to_owned()),
        ("XML", "<?xml version=\"1.0\"?>\n<menu>\n<item de=\"Tee\"/>\n</menu>\n".to_owned()),
        ("XLIFF", "<xliff\n  version=\"1.2\">\n<source>Tee</source>\n</xliff>\n".to_owned()),
        ("PO", "# A comment\n#: tea.c:1\nmsgid \"\"\n\"Tee\"\nmsgstr \"tea\"\n".to_owned()),
    ] {
        sandbox.write("file", text);
        for call in [
            "decode --model model file",
            "lm build file --out out",
            "align --bitext file --out out",
            "align --src few.de --tgt file --out out",
            "score few.en --ref file",
        ] {
            // `--bitext` reads the bilingual formats.
            if !(call.contains("--bitext") && ["TMX", "XLIFF", "PO"].contains(&format)) {
                sandbox.run(call).fails(&["file: ", format]);
            }
        }
    }
}

#[test]
fn standard_input() {
    for_each_input("-", |sandbox, call, input| {
        let found = outcome(sandbox, call, input.text.as_bytes());
        assert!(found == *input.clean, "{} in `{call}`", input.name);
    });
}

#[test]
fn gzipped_binary_files_and_standard_input() {
    let sandbox = Sandbox::new();
    sandbox.ok("extract --src train.de --tgt train.en --align train.align --out grammar.gz");
    sandbox.ok("lm build train.en --out lm.arpa.gz");
    assert!(sandbox.bytes("grammar.gz").starts_with(&[0x1f, 0x8b]));
    let zipped = gzip(&sandbox.text("test.de"));
    assert_eq!(
        sandbox.pipe("decode --grammar grammar.gz --lm lm.arpa.gz", zipped).succeeds().stdout,
        sandbox.ok("decode --grammar grammar.bin --lm lm.bin test.de")
    );
    let export = sandbox.pipe("grammar export -", sandbox.bytes("grammar.gz")).succeeds();
    assert!(export.stdout == sandbox.ok("grammar export grammar.bin"));
}

#[test]
fn bad_bytes_are_an_error_with_file_and_line() {
    for mark in ["", "\u{feff}"] {
        let corrupt = |text: &str| {
            let head = first_two_lines(text);
            [mark.as_bytes(), head.as_bytes(), b"m\xfcde", &text.as_bytes()[head.len()..]].concat()
        };
        assert_refused(corrupt, &["spoiled:3:", "UTF-8"]);
    }
}

#[test]
fn a_lone_surrogate_is_an_error_with_file_and_line() {
    let lone = [0x00, 0xd8, b'\n', 0];
    let corrupt =
        |text: &str| [&utf16(&first_two_lines(text), u16::to_le_bytes)[..], &lone].concat();
    assert_refused(corrupt, &["spoiled:3:", "UTF-16"]);
}

#[test]
fn a_cut_gzip_file_is_an_error() {
    let cut = |text: &str| {
        let bytes = gzip(text);
        bytes[..bytes.len() / 2].to_vec()
    };
    assert_refused(cut, &["spoiled"]);
}

#[test]
fn an_endless_line_is_an_error_with_line_and_limit() {
    let endless = gzip(&"word ".repeat(1 << 18)).repeat(100);
    let corrupt = |text: &str| [&gzip(&first_two_lines(text))[..], &endless].concat();
    assert_refused(corrupt, &["spoiled:3:", "limit"]);
}

#[test]
fn a_missing_file_is_named() {
    for_each_input("missing", |sandbox, call, _| {
        sandbox.run(call).fails(&["missing: "]).before_long_work();
    });
}

#[test]
fn only_a_line_feed_ends_a_line() {
    let sandbox = Sandbox::new();
    for name in ["few.de", "few-dev.de"] {
        let line = &sandbox.lines(name)[1];
        sandbox.set_line(name, 2, &format!("{line} a\rb c\u{2028}d e\u{85}f g\u{c}h"));
    }
    for call in
        ["tokenize", "detokenize", "decode --model model", "lm score --lm lm.bin --sentences"]
    {
        assert_eq!(sandbox.ok(&format!("{call} few.de")).lines().count(), 40, "{call}");
    }
    assert_eq!(sandbox.ok("align --src few.de --tgt few.en --out -").lines().count(), 40);
    // Each of these refuses files whose line counts differ.
    sandbox.ok("extract --src few.de --tgt few.en --align few.align --out out.bin");
    sandbox.ok("score few.de --ref few.en");
    sandbox.ok("tune --model model --src few-dev.de --ref few-dev.en --iterations 1");
    assert_eq!(sandbox.json(&format!("{} --out out", crate::sandbox::TRAIN_FEW))["pairs"], 40);

    sandbox.ok("lm build few.de --out german.arpa");
    assert_eq!(sandbox.json("lm score --lm german.arpa few.de")["oovs"], 0);
}
