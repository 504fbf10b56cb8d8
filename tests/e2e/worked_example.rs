//! The example in grammars/ and lm/, which docs/example.md walks through.

use std::fs;

use crate::binaries::repository;
use crate::sandbox::Sandbox;

fn committed(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

#[test]
fn the_walk_through_gives_the_committed_files_and_what_it_shows() {
    let sandbox = Sandbox::empty();
    for kind in ["de", "en", "align", "weights"] {
        let name = format!("grammars/example.{kind}");
        sandbox.write(&name, committed(&name));
    }
    sandbox.write("lm/example.arpa", "");
    let page = committed("docs/example.md");
    let blocks = |language: &'static str| {
        page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
    };
    let script: String = blocks("sh\n").collect();
    let output = sandbox
        .shell(&format!("set -e; hiero() {{ \"$HIERO\" \"$@\"; }}\n{script}"))
        .succeeds()
        .stdout;
    assert_eq!(output, blocks("text\n").collect::<String>());
    for name in ["grammars/example.cdec", "lm/example.arpa"] {
        assert_eq!(sandbox.text(name), committed(name));
    }
}
