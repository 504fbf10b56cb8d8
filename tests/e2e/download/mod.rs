//! `scripts/download-data`, which needs Python, against a local mirror of tiny archives.

mod server;

use std::process::Command;

use server::Server;

use crate::binaries::repository;
use crate::iwslt::{tags, xml};
use crate::sandbox::{Run, Sandbox};

pub const MULTI30K: &str =
    "mirror/raw.githubusercontent.com/multi30k/dataset/master/data/task1/tok";
const IWSLT15: &str = "raw.githubusercontent.com/stefan-it/nmt-en-vi/master/data";
const IWSLT17: &str = "huggingface.co/datasets/IWSLT/iwslt2017/resolve/main/data";

struct Mirror {
    sandbox: Sandbox,
    server: Server,
}

impl Mirror {
    fn new() -> Self {
        let sandbox = Sandbox::empty();
        Self { server: Server::start(sandbox.path("mirror")), sandbox }
    }

    fn with_multi30k() -> Self {
        let mirror = Self::new();
        for split in ["train", "val", "test_2016_flickr"] {
            for language in ["de", "en", "fr"] {
                let name = format!("{MULTI30K}/{split}.lc.norm.tok.{language}");
                mirror.sandbox.write(name, format!("{split} in {language}\nthe end\n"));
            }
        }
        mirror
    }

    /// Adds a file to those that the next call of `pack` archives.
    fn add(&self, name: &str, text: &str) {
        self.sandbox.write(format!("loose/{name}"), text);
    }

    /// Packs the added files into one archive, which the mirror serves at the path `place`.
    fn pack(&self, place: &str) {
        self.sandbox.write(format!("mirror/{place}"), "");
        let tool = match place.rsplit('.').next() {
            Some("zip") => "python3 -m zipfile -c",
            Some("tgz") => "tar czf",
            _ => "gzip * && tar cf",
        };
        self.sandbox.shell(&format!("cd loose && {tool} ../mirror/{place} *")).succeeds();
        self.sandbox.remove("loose");
    }

    fn download(&self, name: &str) -> Run {
        let mut command = Command::new(repository().join("scripts/download-data"));
        command.args([name, "data", "--mirror", &self.server.url]).env("no_proxy", "*");
        command.current_dir(self.sandbox.path("."));
        Run::of(command, &[])
    }

    /// The names of the output files, without the script's own working files.
    fn results(&self) -> Vec<String> {
        let names = self.sandbox.files("data").into_keys().map(|name| name.display().to_string());
        names.filter(|name| !name.starts_with('.')).collect()
    }
}

#[test]
fn multi30k_is_fetched_once_with_its_credit() {
    let mirror = Mirror::with_multi30k();
    let run = mirror.download("multi30k").succeeds();
    assert!(run.stderr.contains("Credit: Multi30k") && run.stderr.contains("Licence: "));
    assert_eq!((mirror.results().len(), mirror.server.take_starts().len()), (9, 9));
    assert_eq!(mirror.sandbox.lines("data/test.fr")[0], "test_2016_flickr in fr");

    mirror.sandbox.remove("data/dev.de");
    assert_eq!(mirror.download("multi30k").succeeds().stdout, run.stdout);
    assert_eq!(mirror.sandbox.lines("data/dev.de")[0], "val in de");
    assert!(mirror.server.take_starts().is_empty());
}

#[test]
fn a_cut_download_is_resumed_unless_the_file_has_changed() {
    for (text, start) in [("train in de\nthe end\n", 9), ("another\nrelease\n", 0)] {
        let mirror = Mirror::with_multi30k();
        mirror.server.cut_next_reply(10);
        mirror.download("multi30k").fails(&["train.lc.norm.tok.de", "run again to resume"]);
        assert!(mirror.results().is_empty());
        mirror.sandbox.write(format!("{MULTI30K}/train.lc.norm.tok.de"), text);
        mirror.download("multi30k").succeeds();
        assert_eq!(mirror.server.take_starts()[..2], [0, start]);
        assert_eq!(mirror.sandbox.text("data/train.de"), text);
    }
}

#[test]
fn a_users_file_is_left_alone() {
    let mirror = Mirror::with_multi30k();
    mirror.sandbox.write("data/test.en", "mine\n");
    mirror.download("multi30k").fails(&["data/test.en holds something else"]);
    assert_eq!(mirror.results(), ["test.en"]);
    assert_eq!(mirror.sandbox.text("data/test.en"), "mine\n");
}

#[test]
fn what_is_not_the_corpus_is_an_error_and_gives_no_files() {
    let mirror = Mirror::with_multi30k();
    assert!(mirror.download("europarl").exits(2).stderr.contains("iwslt17"));
    mirror.download("wmt14").fails(&["dev.tgz", "404"]);
    let name = format!("{MULTI30K}/val.lc.norm.tok.fr");
    mirror.sandbox.write(&name, "<html>\nSign in\n");
    mirror.download("multi30k").fails(&["val.lc.norm.tok.fr", "a web page"]);
    mirror.sandbox.write(&name, "a\nb\nc\n");
    mirror.download("multi30k").fails(&["val.lc.norm.tok.fr has 3 lines"]);

    let place = "www.statmt.org/wmt14/dev.tgz";
    mirror.add("dev/newstest2012-src.de.sgm", "text");
    mirror.pack(place);
    mirror.download("wmt14").fails(&["dev.tgz has no newstest2012-src.en.sgm"]);
    let mut bytes = mirror.sandbox.bytes(&format!("mirror/{place}"));
    bytes.truncate(bytes.len() - 4);
    mirror.sandbox.write(format!("data/.download-data/{place}"), bytes);
    mirror.download("wmt14").fails(&["dev.tgz is damaged"]);
    assert!(mirror.results().is_empty());
}

#[test]
fn iwslt14_holds_out_every_23rd_pair_and_tests_on_five_sets() {
    let mirror = Mirror::new();
    for language in ["de", "en"] {
        let lines: Vec<_> = (1..=50).map(|number| format!("{language} {number}!")).collect();
        mirror.add(&format!("de-en/train.tags.de-en.{language}"), &tags(&lines, 10, ""));
        for set in ["TED.dev2010", "TEDX.dev2012", "TED.tst2010", "TED.tst2011", "TED.tst2012"] {
            let text = xml(&[format!("{language} {}", &set[set.len() - 7..])], 1);
            mirror.add(&format!("de-en/IWSLT14.{set}.de-en.{language}.xml"), &text);
        }
    }
    mirror.pack("dl.fbaipublicfiles.com/fairseq/data/iwslt14/de-en.tgz");
    mirror.download("iwslt14-de-en").succeeds();
    assert_eq!(mirror.sandbox.lines("data/dev.de"), ["de 23 !", "de 46 !"]);
    let train = mirror.sandbox.lines("data/train.en");
    assert_eq!((train.len(), &*train[22]), (48, "en 24 !"));
    assert_eq!(
        mirror.sandbox.lines("data/test.en"),
        ["en dev2010", "en dev2012", "en tst2010", "en tst2011", "en tst2012"]
    );
}

#[test]
fn the_three_way_sets_have_the_german_of_the_same_talk() {
    let mirror = Mirror::new();
    // The talks are 101 and 102. Stanford's files have a third talk first, and then these in
    // reverse order.
    let german = ["Es ist A&amp;Co.", "Danke.", "Nur hier.", "Guten Tag!", "Vielen Dank."];
    let english = ["It's A&amp;Co.", "Thank you.", "Only here.", "Hello!", "Thank you."];
    let stanford =
        "Alone .\nThank you .\nHello !\nThank you .\nIt &apos;s A &amp; amp ; Co .\nThank you .\n";
    for (split, year) in [("dev", 2012), ("test", 2013)] {
        mirror.add(&format!("tst{year}.en"), stanford);
        mirror.add(&format!("tst{year}.vi"), "v1\nv2\nv3\nv4\nv5\nv6\n");
        mirror.pack(&format!("{IWSLT15}/{split}-{year}-en-vi.tgz"));
    }
    for year in [2012, 2013] {
        mirror.add(&format!("de-en/IWSLT17.TED.tst{year}.de-en.de.xml"), &xml(&german, 3));
        mirror.add(&format!("de-en/IWSLT17.TED.tst{year}.de-en.en.xml"), &xml(&english, 3));
    }
    mirror.pack(&format!("{IWSLT17}/2017-01-trnted/texts/de/en/de-en.zip"));
    mirror.add("train.en", "Yes .\n");
    mirror.add("train.vi", "Vâng .\n");
    mirror.pack(&format!("{IWSLT15}/train-en-vi.tgz"));
    for (language, line) in
        [("de", "Am 3. Mai gibt's 1,5 \"Tees\"..."), ("en", "Dr. Li isn't in the U.S., [yet].")]
    {
        let text = tags(&[line, "A test talk."], 1, "").replace("<talkid>2", "<talkid>102");
        mirror.add(&format!("de-en/train.tags.de-en.{language}"), &text);
    }
    mirror.pack("dl.fbaipublicfiles.com/fairseq/data/iwslt14/de-en.tgz");

    mirror.download("iwslt-de-en-vi").succeeds();
    assert_eq!(mirror.results().len(), 10);
    for (name, text) in [
        ("dev.de", "Guten Tag !\nVielen Dank .\nEs ist A &amp; Co .\nDanke .\n"),
        ("test.vi", "v3\nv4\nv5\nv6\n"),
        ("train.de-en.de", "Am 3. Mai gibt &apos; s 1,5 &quot; Tees &quot; ...\n"),
        ("train.de-en.en", "Dr. Li isn &apos;t in the U.S. , &#91; yet &#93; .\n"),
        ("train.en-vi.vi", "Vâng .\n"),
    ] {
        assert_eq!(mirror.sandbox.text(&format!("data/{name}")), text);
    }
}

#[test]
fn iwslt17_is_ready_to_use_as_shipped() {
    let mirror = Mirror::new();
    let (languages, lines) = (["de", "en", "it", "nl", "ro"], ["a b", "c"]);
    for (a, b) in languages.iter().flat_map(|a| languages.map(|b| (*a, b))).filter(|(a, b)| a != b)
    {
        for side in [a, b].map(|language| format!("{a}-{b}.{language}")) {
            mirror.add(&format!("DeEnItNlRo-DeEnItNlRo/train.tags.{side}"), &tags(&lines, 1, ""));
            for set in ["dev2010", "tst2010"] {
                let name = format!("DeEnItNlRo-DeEnItNlRo/IWSLT17.TED.{set}.{side}.xml");
                mirror.add(&name, &xml(&lines, 1));
            }
        }
    }
    let folder = "2017-01-trnmted/texts/DeEnItNlRo/DeEnItNlRo";
    mirror.pack(&format!("{IWSLT17}/{folder}/DeEnItNlRo-DeEnItNlRo.zip"));
    mirror.download("iwslt17").succeeds();
    assert_eq!(mirror.results().len(), 120);
    for name in ["train.tags.it-ro.ro", "IWSLT17.TED.tst2010.nl-de.de.xml"] {
        assert_eq!(mirror.sandbox.ok(&format!("tokenize data/{name}")), "a b\nc\n");
    }
}

#[test]
fn wmt14_gives_german_and_french_and_no_other_language() {
    let mirror = Mirror::new();
    for (archive, stem) in [
        ("wmt13/training-parallel-europarl-v7.tgz", "training/europarl-v7"),
        ("wmt13/training-parallel-commoncrawl.tgz", "commoncrawl"),
        ("wmt13/training-parallel-un.tgz", "un/undoc.2000"),
        ("wmt14/training-parallel-nc-v9.tgz", "training/news-commentary-v9"),
    ] {
        for other in ["de", "es", "fr"] {
            mirror.add(&format!("{stem}.{other}-en.{other}"), "x\n");
            mirror.add(&format!("{stem}.{other}-en.en"), "x\n");
        }
        mirror.pack(&format!("www.statmt.org/{archive}"));
    }
    for language in ["de", "en", "es", "fr"] {
        for year in [2012, 2013] {
            mirror.add(&format!("dev/newstest{year}-src.{language}.sgm"), &xml(&["x"], 1));
        }
    }
    mirror.pack("www.statmt.org/wmt14/dev.tgz");
    mirror.add("giga-fren.release2.fixed.en", "tea\n");
    mirror.add("giga-fren.release2.fixed.fr", "thé\n");
    mirror.pack("www.statmt.org/wmt10/training-giga-fren.tar");

    mirror.download("wmt14").succeeds();
    assert_eq!(mirror.results().len(), 22);
    assert!(mirror.results().iter().all(|name| !name.contains(".es")));
    assert_eq!(mirror.sandbox.ok("tokenize data/giga-fren.release2.fixed.fr.gz"), "thé\n");
}
