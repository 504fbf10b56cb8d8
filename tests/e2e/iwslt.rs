//! IWSLT's XML and `train.tags` files, and WMT's SGML, in the commands that take text.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;

use crate::sandbox::{Sandbox, TIMEOUT, json_lines};

/// Formats `lines` as an IWSLT dev set, in talks of `length` segments with the ids 101, 102 and so
/// on.
pub fn xml(lines: &[impl AsRef<str>], length: usize) -> String {
    let mut text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<mteval>\n\
                    <srcset setid=\"iwslt2017-dev2010\" srclang=\"german\">\n"
        .to_owned();
    for (talk, lines) in (101..).zip(lines.chunks(length)) {
        text += &format!("<doc docid=\"{talk}\" genre=\"lectures\">\n <talkid>{talk}</talkid>\n");
        for (id, line) in (1..).zip(lines) {
            text += &format!("<seg id=\"{id}\">  {}  </seg>\n", line.as_ref());
        }
        text += "</doc>\n";
    }
    text + "</srcset>\n</mteval>\n"
}

/// Formats `lines` as a `train.tags` file, in talks 1, 2 and so on that each end with `footer`.
pub fn tags(lines: &[impl AsRef<str>], length: usize, footer: &str) -> String {
    let mut text = String::new();
    for (talk, lines) in (1..).zip(lines.chunks(length)) {
        text += &format!(
            "<url>http://www.ted.com/talks/{talk}</url>\n<keywords>talks, tea</keywords>\n\
             <talkid>{talk}</talkid>\n<title>Tea & cake</title>\n"
        );
        text.extend(lines.iter().flat_map(|line| [line.as_ref(), "\n"]));
        text += footer;
    }
    text
}

fn sandbox_with_iwslt_files() -> Sandbox {
    let sandbox = Sandbox::new();
    for (language, footer) in [("de", "<translator href=\"http://t\">A</translator>\n"), ("en", "")]
    {
        let train = sandbox.lines(&format!("few.{language}"));
        sandbox.write(format!("tags.{language}"), tags(&train, 15, footer));
        let dev = sandbox.lines(&format!("few-dev.{language}"));
        sandbox.write(format!("xml.{language}"), xml(&dev, 3));
    }
    sandbox
}

#[test]
fn each_command_gives_what_it_gives_on_plain_text() {
    let sandbox = sandbox_with_iwslt_files();
    sandbox.write("lists", sandbox.ok("decode --model model --nbest 3 few-dev.de"));
    for call in [
        "tokenize few.de",
        "align --src few.de --tgt few.en --out -",
        "lm build few.en --out out",
        "lm score --lm lm.bin --sentences few-dev.en",
        "extract --src few.de --tgt few.en --align few.align --out out",
        "decode --model model few-dev.de",
        "decode --model model --nbest 2 few-dev.de",
        "tune --model model --src few-dev.de --ref few-dev.en --iterations 1 --out -",
        "rerank train --nbest lists --src few-dev.de --ref few-dev.en --out out",
        "score few-dev.de --ref few-dev.en --metric chrf",
        "train --src few.de --tgt few.en --dev-src few-dev.de --dev-ref few-dev.en \
            --iterations 1 --out out",
    ] {
        let marked = call.replace("few-dev.", "xml.").replace("few.de", "tags.de");
        let [plain, marked] = [call, &marked.replace("few.en", "tags.en")].map(|call| {
            sandbox.remove("out");
            (sandbox.ok(call), sandbox.files("out"))
        });
        assert!(plain == marked, "{call}");
    }
}

#[test]
fn a_gzipped_set_on_standard_input_keeps_its_signs() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "news.sgm",
        "<refset setid=\"news\" srclang=\"any\">\r\n<doc sysid=\"ref\" docid=\"post/1\">\r\n<p>\r\n\
         <seg id=\"1\">R&D &amp; 1 < 2</seg>\r\n</p>\r\n</doc>\r\n</refset>\r\n",
    );
    let run = sandbox.shell("gzip <news.sgm | $HIERO tokenize | $HIERO detokenize").succeeds();
    assert_eq!(run.stdout, "R&D & 1 < 2\n");
}

#[test]
fn files_of_equal_length_that_do_not_pair_up_name_talk_and_id() {
    let sandbox = sandbox_with_iwslt_files();
    sandbox.write("odd.tags", tags(&sandbox.lines("few.en"), 14, ""));
    sandbox.write("odd.xml", xml(&sandbox.lines("few-dev.en"), 4));
    sandbox.write("lists", sandbox.ok("decode --model model --nbest 3 xml.de"));
    for call in [
        "align --src tags.de --tgt odd.tags --out out",
        "extract --src tags.de --tgt odd.tags --align few.align --out out",
        "train --src tags.de --tgt odd.tags --dev-src xml.de --dev-ref xml.en --out out",
    ] {
        let parts = ["tags.de:19 has talk 1, segment 15", "odd.tags:23 has talk 2, segment 1"];
        sandbox.run(call).fails(&parts).before_long_work();
    }
    for call in [
        "train --src tags.de --tgt tags.en --dev-src xml.de --dev-ref odd.xml --out out",
        "tune --model model --src xml.de --ref odd.xml",
        "tune --model model --src few-dev.de --ref xml.de --ref odd.xml",
        "rerank train --nbest lists --ref xml.de --ref odd.xml --out out",
        "rerank train --nbest lists --src xml.de --ref odd.xml --out out",
        "compare --src xml.de --ref odd.xml plain=few-dev.en",
        "score xml.de --ref odd.xml",
        "score few-dev.en --ref xml.de --ref odd.xml",
    ] {
        let parts = ["xml.de:12 has talk 102, segment 1", "odd.xml:9 has talk 101, segment 4"];
        sandbox.run(call).fails(&parts).before_long_work();
    }
}

#[test]
fn errors_and_warnings_give_the_line_of_the_file() {
    let sandbox = sandbox_with_iwslt_files();
    sandbox.write("long.xml", xml(&["a", &"a ".repeat(20_001)], 2));
    sandbox.run("decode --model model long.xml").fails(&["long.xml:7: "]);
    sandbox.run("tune --model model --src long.xml --ref long.xml").fails(&["long.xml:7: "]);
    sandbox.set_line("tags.de", 6, "");
    let run = sandbox.run("align --src tags.de --tgt tags.en --out out").succeeds();
    assert_eq!(run.warnings("the first at line 6:").len(), 1);
}

#[test]
fn a_segment_is_answered_without_more_input() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("decode --model model --format json --quiet");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, answers) = mpsc::channel();
    thread::spawn(move || BufReader::new(output).lines().try_for_each(|line| sender.send(line)));
    let mut id = 0;
    for line in xml(&["Paul", "Kaffee"], 1).lines() {
        writeln!(input, "{line}").unwrap();
        if line.starts_with("<seg") {
            assert_eq!(json_lines(&answers.recv_timeout(TIMEOUT).unwrap().unwrap())[0]["id"], id);
            id += 1;
        }
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
