//! The N-best lists that the Transformer writes and rescores.

use super::sandbox;
use crate::sandbox::{assert_close, feature, json_lines, number};

const RESCORE: &str = "nmt rescore --model model --from de --to en";

pub fn assert_forced_equals_searched(scored: &str) {
    assert!(!scored.is_empty());
    for line in scored.lines() {
        assert_close(feature(line, "NmtTargetGivenSource"), feature(line, "NmtLogProbability"));
    }
}

#[test]
fn its_own_lists_are_rescored_and_reranked() {
    let sandbox = sandbox();
    sandbox.write("list", sandbox.ok("nmt translate --model model --to en --nbest 3 dev.de"));
    let scored = sandbox.ok(&format!("{RESCORE} --src dev.de --nbest list"));
    assert_eq!(scored.lines().count(), 60);
    assert_forced_equals_searched(&scored);
    sandbox.write("scored", scored);
    sandbox.run(&format!("{RESCORE} --src dev.de --nbest scored")).fails(&["scored:1", "already"]);
    sandbox.run(&format!("{RESCORE} --nbest list")).fails(&["--src"]);
    sandbox.ok("rerank train --nbest scored --ref dev.en --out reranker.bin");
    let best = sandbox.ok("rerank apply --nbest scored --reranker reranker.bin");
    assert!(sandbox.bleu(&best, "--ref dev.en") > 80.0);
}

#[test]
fn the_backward_score_is_the_forward_score_of_the_other_direction() {
    let sandbox = sandbox();
    sandbox.write("source", "zwei eins\n");
    sandbox.write("list", "0 ||| two six ||| LM=-1 ||| -1\n0 |||  ||| LM=-2 ||| -2\n");
    let forth = sandbox.ok(&format!("{RESCORE} --src source --nbest list"));
    assert_eq!(forth.lines().map(|line| feature(line, "LM")).collect::<Vec<_>>(), [-1.0, -2.0]);
    sandbox.write("source", "two six\n");
    sandbox.write("list", "0 ||| zwei eins ||| LM0= -1 ||| -1\n");
    let back = sandbox
        .ok("nmt rescore --model model --from en --to de --src source --nbest list --forward-only");
    assert_close(feature(&forth, "NmtSourceGivenTarget"), feature(&back, "NmtTargetGivenSource"));
    assert!(!back.contains("NmtSourceGivenTarget"));
}

#[test]
fn the_decoders_json_lists_are_rescored_as_its_text_lists_are() {
    let sandbox = sandbox();
    sandbox
        .ok("train --src a.de --tgt a.en --dev-src dev.de --dev-ref dev.en --no-rerank --out smt");
    sandbox.write("text", sandbox.ok("decode --model smt --nbest 3 dev.de"));
    sandbox.write("json", sandbox.ok("decode --model smt --nbest 3 --format json dev.de"));
    let text = sandbox.ok(&format!("{RESCORE} --src dev.de --nbest text"));
    let json = json_lines(&sandbox.ok(&format!("{RESCORE} --nbest json")));
    assert_eq!(json.len(), sandbox.lines("text").len());
    for (line, object) in text.lines().zip(json) {
        let name = "NmtTargetGivenSource";
        assert_close(number(&object["features"][name]), feature(line, name));
    }
}
