//! Input at each documented limit works under a cap on memory and processor time, and input one
//! past the limit is refused.

use crate::sandbox::{GRAMMAR_AND_LM, Run, Sandbox};

/// Runs `call` in 1 GB of address space and two minutes of processor time.
fn run_capped(sandbox: &Sandbox, call: &str) -> Run {
    sandbox.shell(&format!("ulimit -v 1000000; ulimit -t 120; exec \"$HIERO\" {call} --threads 1"))
}

#[test]
fn the_words_of_a_line() {
    let sandbox = Sandbox::new();
    let text = sandbox.text("train.de").replace(" .", "").repeat(10);
    let line = |words| text.split_whitespace().take(words).collect::<Vec<_>>().join(" ");
    sandbox.write("longest", line(20_000));
    let run = run_capped(&sandbox, &format!("decode {GRAMMAR_AND_LM} longest")).succeeds();
    assert!(run.stdout.lines().count() == 1 && run.stdout.split(' ').count() > 15_000);
    sandbox.write("longer", line(20_001));
    run_capped(&sandbox, &format!("decode {GRAMMAR_AND_LM} longer")).fails(&["longer:1:", "20000"]);
}

#[test]
fn the_beam_and_the_length_of_a_list() {
    let sandbox = Sandbox::new();
    sandbox.write("line", sandbox.lines("test.de")[..3].join(" ").replace(" .", " und"));
    let decode = |flags| run_capped(&sandbox, &format!("decode {GRAMMAR_AND_LM} {flags} line"));
    let list = decode("--beam 100000 --nbest 10000").succeeds().stdout;
    assert_eq!(list.lines().count(), 10_000);
    for flags in ["--beam 100001", "--nbest 10001"] {
        decode(flags).exits(2);
    }
    sandbox.write("reference", "a\n");
    sandbox.write("list", list + "0 ||| one more ||| A=1 ||| -999\n");
    let rerank = "rerank train --nbest list --ref reference --out out";
    run_capped(&sandbox, rerank).fails(&["list:10001:", "10000"]);
}

#[test]
fn the_order_of_a_language_model() {
    let sandbox = Sandbox::new();
    sandbox.write_lines(
        "text",
        &sandbox.lines("train.en").chunks(5).map(|it| it.join(" ")).collect::<Vec<_>>(),
    );
    let built = run_capped(&sandbox, "lm build text --order 16 --out 16.arpa --json").succeeds();
    assert_eq!(built.stdout.matches(',').count(), 15);
    let output =
        run_capped(&sandbox, "decode --grammar grammar.bin --lm 16.arpa test.de").succeeds();
    assert!(sandbox.bleu(&output.stdout, "--ref test.en") > 60.0);
    run_capped(&sandbox, "lm build text --order 17 --out out").exits(2);
    let counts: String = (1..=17).map(|order| format!("ngram {order}=1\n")).collect();
    sandbox.write("17.arpa", format!("\\data\\\n{counts}\\1-grams:\n"));
    run_capped(&sandbox, "lm score --lm 17.arpa text").fails(&["17.arpa:18:", "limit of 16"]);
}

/// The peak memory of `call` in bytes, which writes to the file `out`.
fn peak_memory(sandbox: &Sandbox, call: &str) -> u64 {
    let script = format!("env time -f %M -o peak \"$HIERO\" {call} --threads 1 > out");
    sandbox.shell(&script).succeeds();
    1024 * sandbox.text("peak").trim().parse::<u64>().unwrap()
}

#[test]
fn a_long_list_of_a_long_line_takes_memory_in_proportion_to_its_size() {
    let sandbox = Sandbox::of_fixture("model-1");
    sandbox.write("reranker.bin", Sandbox::of_fixture("reranker-1").bytes("reranker.bin"));
    let manifest = sandbox.text("model.toml").replace("reranked = false", "reranked = true");
    sandbox.write("model.toml", manifest);
    for end in ["und", "."] {
        sandbox.write("line", format!("Sie hat den Brief nicht geschrieben {end} ").repeat(57));
        for (count, flags) in [(10_000, ""), (10_000, "--no-rerank"), (2000, "--format json")] {
            let peak =
                peak_memory(&sandbox, &format!("decode --model . --nbest {count} {flags} line"));
            let list = sandbox.text("out");
            assert_eq!(list.lines().count(), count);
            // The constant allows for the N-best search of one segment, whose memory does not
            // depend on the line's length.
            assert!(peak < 100_000_000 + 2 * list.len() as u64, "{end} {flags}: {peak}");
        }
    }
}
