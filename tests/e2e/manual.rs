//! The manual's commands, run as a reader would paste them into a shell.

use std::fs;
use std::path::PathBuf;

use crate::binaries::{binary, repository};
use crate::download::MULTI30K;
use crate::iwslt::{tags, xml};
use crate::sandbox::Sandbox;
use crate::wmt::dataset;

/// What stands between a page and the real programs.
const PRELUDE: &str = r#"
# These install something, need a GPU, or are these tests. tests/workflow runs the snakemake commands.
for name in cargo pip snakemake python3 scripts/setup-nmt scripts/test; do eval "$name() { :; }"; done
cdec() { cat; }
scripts/benchmark() { "$REPOSITORY/scripts/benchmark" "$@"; }
# Of two --mirror flags, the page's own comes last and counts.
scripts/download-data() { "$REPOSITORY/scripts/download-data" --mirror "file://$PWD/mirror" "$@"; }
hiero() {
    case "$*" in
        # A server is stopped as soon as it listens, on loopback and on a free port.
        serve*)
            command hiero "${@/0.0.0.0/127.0.0.1}" --port 0 2> serve.log &
            until grep -qs listening serve.log; do kill -0 $!; sleep 0.1; done
            kill $! && wait $! && cat serve.log && rm serve.log
            return ;;
        "nmt train"*--minutes=*) set -- "${@/--minutes=*/--minutes=0.02}" ;;
        "nmt train"*) set -- "$@" --max-steps 3 ;;
    esac
    command hiero "$@"
}
"#;

fn pages() -> impl Iterator<Item = PathBuf> {
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|suffix| suffix == "md"));
    pages.chain(["README.md", "CHANGELOG.md"].map(|name| repository().join(name)))
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Runs the `sh` blocks of a `page` in order, in one shell, and gives what they print.
fn follow(page: &str, sandbox: &Sandbox) -> String {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let commands = blocks(&text).filter(|&(language, _)| language == "sh").map(|(_, text)| text);
    sandbox.write("script", PRELUDE.to_owned() + &commands.collect::<String>());
    let (programs, repository) = (binary().with_file_name(""), repository().display());
    let variables = format!("PATH=\"{}:$PATH\" REPOSITORY=\"{repository}\"", programs.display());
    sandbox.shell(&format!("{variables} bash -euo pipefail script")).succeeds().stdout
}

/// Gives each page a test, which runs its commands among the files that the page takes for granted.
/// It then checks what they have printed, followed by the contents of a file that they have
/// written.
macro_rules! pages {
    ($($test:ident: $page:literal in $files:expr, $($result:literal)? has $expected:literal;)*) => {
        const PAGES_THAT_ARE_RUN: &[&str] = &[$($page),*];
        $(
            #[test]
            fn $test() {
                let sandbox = $files;
                let found = follow($page, &sandbox) $(+ &sandbox.text($result))?;
                assert!(found.contains($expected), "{found}");
            }
        )*
    };
}

pages! {
    the_readme: "README.md" in memory_in("my-demo/"), has "mine: serving de to en";
    documents: "docs/documents.md" in memory_and_catalogs(), "messages.po" has "Paul must read the novel.";
    the_server: "docs/server.md" in raw_demo_and_model(), has "listening";
    the_tutorial: "docs/tutorial.md" in Sandbox::empty(), has "Paul must read the book.";
    migrating: "docs/migrating.md" in Sandbox::empty(), has "BLEU";
    usage: "docs/usage.md" in raw_demo(), has "BLEU";
    raw_text: "docs/raw-text.md" in Sandbox::empty(), has "{name} must read <b>the novel</b>. We have no time.";
    learning: "docs/learning.md" in raw_demo_and_model(), has "Anna wants to collect the hound.";
    formats: "docs/formats.md" in tables_and_xml(), has "BLEU";
    large_corpora: "docs/large-corpora.md" in Sandbox::new(), "train.align" has "0-0";
    reranking: "docs/reranking.md" in Sandbox::new(), "output.en" has "the";
    scoring: "docs/scoring.md" in outputs_of_two_systems(), has "TER";
    comparing: "docs/comparing.md" in outputs_of_two_systems(), "report.html" has "baseline";
    data: "docs/data.md" in multi30k_mirror(), "copy/test.en" has "the";
    figures: "docs/figures.md" in multi30k_folder(), has "BLEU signature";
    hybrids: "docs/hybrid.md" in number_word_systems(), "de-vi-hybrid/model.toml" has "[hybrid]";
    the_transformer: "docs/neural.md" in number_words(), "scored.nbest" has "NmtSourceGivenTarget";
    experiments: "docs/experiments.md" in multi30k_mirror(), "results/report.html" has "hybrid";
}

#[test]
fn no_page_has_commands_that_no_test_runs() {
    // `worked_example` runs the first, tests/python the second, and the third has only cargo's commands.
    let elsewhere = ["docs/example.md", "docs/python.md", "docs/architecture.md"];
    for page in pages() {
        let is_run = PAGES_THAT_ARE_RUN.iter().chain(&elsewhere).any(|name| page.ends_with(name));
        for (language, text) in blocks(&fs::read_to_string(&page).unwrap()) {
            let has_command = text.lines().any(|line| line.starts_with("hiero "));
            let is_sound =
                if language == "sh" { is_run } else { !language.is_empty() && !has_command };
            assert!(is_sound, "{page:?}: {text}");
        }
    }
}

#[test]
fn every_source_file_that_the_architecture_names_has_what_is_said_to_be_in_it() {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter(|line| line.contains("/src/") && line.ends_with(".rs` |"));
    assert!(rows.clone().count() > 10);
    for row in rows {
        let mut code: Vec<_> = row.split('`').skip(1).step_by(2).collect();
        let path = repository().join("crates").join(code.pop().unwrap());
        let source = fs::read_to_string(path).unwrap_or_else(|cause| panic!("{row}: {cause}"));
        assert!(
            code.iter().flat_map(|name| name.split("::")).all(|it| source.contains(it)),
            "{row}"
        );
    }
}

fn raw_demo() -> Sandbox {
    Sandbox::with(&Sandbox::new().files("raw"))
}

fn raw_demo_and_model() -> Sandbox {
    let (sandbox, model) = (raw_demo(), Sandbox::new().files("model"));
    model.iter().for_each(|(name, bytes)| sandbox.write(PathBuf::from("model").join(name), bytes));
    sandbox
}

/// The demo's training text as `memory.tmx`, after this `prefix`.
fn memory_in(prefix: &str) -> Sandbox {
    let (demo, sandbox) = (raw_demo(), Sandbox::empty());
    let unit = |(de, en)| {
        format!(
            "<tu><tuv xml:lang='de'><seg>{de}</seg></tuv><tuv xml:lang='en'><seg>{en}</seg></tuv></tu>\n"
        )
    };
    let units: String =
        demo.lines("train.de").into_iter().zip(demo.lines("train.en")).map(unit).collect();
    sandbox.write(
        format!("{prefix}memory.tmx"),
        format!("<tmx version='1.4'><body>\n{units}</body></tmx>"),
    );
    sandbox
}

fn memory_and_catalogs() -> Sandbox {
    let sandbox = memory_in("");
    sandbox
        .write("reviewed.po", "msgid \"Paul liest das Buch.\"\nmsgstr \"Paul reads the novel.\"\n");
    sandbox.write("messages.pot", "msgid \"Paul muss das Buch lesen.\"\nmsgstr \"\"\n");
    sandbox
}

fn tables_and_xml() -> Sandbox {
    let sandbox = raw_demo();
    let pairs = || sandbox.lines("train.de").into_iter().zip(sandbox.lines("train.en"));
    let csv = pairs().enumerate().map(|(id, (de, en))| format!("{id},\"{de}\",\"{en}\"\n"));
    sandbox.write("corpus.csv", csv.collect::<String>());
    let tsv = pairs().map(|(de, en)| format!("{en}\t{de}\n"));
    sandbox.write("corpus.tsv", "en\tde\n".to_owned() + &tsv.collect::<String>());
    for language in ["de", "en"] {
        let lines = |set: &str| sandbox.lines(&format!("{set}.{language}"));
        sandbox.write(format!("train.tags.de-en.{language}"), tags(&lines("train"), 100, ""));
        sandbox.write(format!("IWSLT17.TED.dev2010.de-en.{language}.xml"), xml(&lines("dev"), 10));
    }
    let [source, reference] = ["test.de", "test.en"].map(|name| sandbox.lines(name));
    let texts =
        [("src lang=\"de\"", &source[..]), ("ref lang=\"en\" translator=\"A\"", &reference[..])];
    sandbox.write("newstest2021.de-en.xml", dataset(&texts));
    sandbox
}

fn outputs_of_two_systems() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["test.en", "test.en.0", "test.en.1"] {
        sandbox.write(name, sandbox.text("raw/test.en"));
    }
    for (name, flags) in [("output.en", ""), ("new.en", ""), ("old.en", "--beam 1 --no-rerank")] {
        sandbox.write(name, sandbox.ok(&format!("decode --model model {flags} raw/test.de")));
    }
    sandbox
}

/// The tokenized demo as a mirror of Multi30k, and the experiment on that, cut short.
fn multi30k_mirror() -> Sandbox {
    let (demo, sandbox) = (Sandbox::new(), Sandbox::empty());
    for (set, name) in [("train", "train"), ("dev", "val"), ("test", "test_2016_flickr")] {
        for (language, text) in [("de", "de"), ("en", "en"), ("fr", "en")] {
            let text = demo.text(&format!("{set}.{text}"));
            sandbox.write(format!("{MULTI30K}/{name}.lc.norm.tok.{language}"), text);
        }
    }
    let config = fs::read_to_string(repository().join("experiments/multi30k.toml")).unwrap();
    let (settings, _) = config.split_once("max-steps").unwrap();
    let short = format!("{settings}max-steps = 3\n[smt]\niterations = 1\n");
    sandbox.write("experiments/multi30k.toml", short);
    sandbox
}

fn multi30k_folder() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir -p data/multi30k && cp *.de *.en data/multi30k").succeeds();
    sandbox
}

fn number_words() -> Sandbox {
    let sandbox = crate::nmt::with_list();
    sandbox.shell("cp dev.de test.de && cp list dev.nbest").succeeds();
    sandbox
}

/// A Transformer for raw text and the two legs of a pivot, with the French as the page's
/// Vietnamese.
fn number_word_systems() -> Sandbox {
    let sandbox = Sandbox::of_fixture("nmt-1");
    sandbox
        .shell(
            "mv model nmt; cp a.de train.de; cp a.en train.en; cp dev.de test.de; cp dev.fr dev.vi",
        )
        .succeeds();
    let settings = sandbox.text("nmt/nmt.toml").replace("\"fr\"", "\"vi\"");
    sandbox.write("nmt/nmt.toml", settings.replace("pretokenized = true", "pretokenized = false"));
    sandbox.ok("train --src a.de --tgt a.en --no-rerank --iterations 1 --out de-en");
    sandbox.ok("train --src b.en --tgt b.fr --no-rerank --iterations 1 --out en-vi");
    sandbox
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_it = |line: &str| {
                let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#') && title.replace(['\'', ',', '.', '`'], "") == anchor
            };
            let has_heading = || fs::read_to_string(&target).unwrap().lines().any(is_it);
            assert!(target.exists() && (anchor.is_empty() || has_heading()), "{page:?}: {link}");
        }
    }
}
