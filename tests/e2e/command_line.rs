//! What all commands share: help, exit statuses, `--quiet`, and the separation of data on standard
//! output from messages on standard error.

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, TRAIN_FEW};

/// Checks the help of `command`, or of all its subcommands. Returns the number of commands checked.
pub fn assert_has_examples(sandbox: &Sandbox, command: &str) -> usize {
    let help = sandbox.ok(&format!("{command} --help"));
    let Some((_, rest)) = help.split_once("\nCommands:\n") else {
        for part in ["Example", &format!("hiero{command} "), "--threads", "--quiet"] {
            assert!(help.contains(part), "no {part} in\n{help}");
        }
        return 1;
    };
    let names = rest.lines().map_while(|line| line.split_whitespace().next());
    let names = names.filter(|name| !["help", "nmt"].contains(name));
    names.map(|name| assert_has_examples(sandbox, &format!("{command} {name}"))).sum()
}

#[test]
fn completions_offer_commands_and_flags() {
    let sandbox = Sandbox::empty();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        sandbox.write(shell, sandbox.ok(&format!("completions {shell}")));
        assert!(sandbox.text(shell).contains("pretokenized"), "{shell}");
    }
    let complete = r#"bash -c '. ./bash; COMP_WORDS=(hiero decode --no); COMP_CWORD=2
        _hiero hiero --no decode; echo "${COMPREPLY[@]}"'"#;
    assert_eq!(sandbox.shell(complete).succeeds().stdout, "--no-rerank --no-memory\n");
}

#[test]
fn every_command_has_help_with_an_example_and_the_common_flags() {
    let sandbox = Sandbox::empty();
    assert!(assert_has_examples(&sandbox, "") > 20);
    assert_eq!(sandbox.ok("--version"), format!("hiero {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_wrong_call_exits_with_2_and_names_the_fault() {
    let sandbox = Sandbox::empty();
    for (call, fault) in [
        ("", "Usage"),
        ("decod", "decode"),
        ("lm", "build"),
        ("decode", "--model"),
        ("decode --grammar g", "--lm"),
        ("decode --model m --grammar g --lm l", "--grammar"),
        ("decode --model m --beam 0", "--beam"),
        ("decode --model m --nbest 0", "--nbest"),
        ("decode --model m --nbest 99999999999", "--nbest"),
        ("decode --model m --unknown keep", "copy"),
        ("tokenize --threads 0", "--threads"),
        ("lm build t --out o --order 0", "--order"),
        ("extract --src s --tgt t --out o", "--align"),
        ("extract --src s --tgt t --align a --out o --max-gaps 3", "--max-gaps"),
        ("grammar export g --format xml", "cdec"),
        ("tune --grammar g --lm l --src s --ref r", "--out"),
        ("lm build t --classes 5 --out o.arpa", "word classes"),
        ("train --bitext b --dev-src s --dev-ref r --out o --lm l --order 3", "--order"),
        ("score h", "--ref"),
        ("score h --ref r --tokenize 14a", "13a"),
        ("train --src s --tgt t --dev-ref r --out o", "--dev-src"),
    ] {
        let run = sandbox.run(call).exits(2);
        assert!(run.stdout.is_empty() && run.stderr.contains(fault), "{run:?}");
    }
    assert!(sandbox.files(".").is_empty());
}

#[test]
fn progress_goes_to_standard_error_unless_quiet() {
    let sandbox = Sandbox::new();
    for call in [
        "align --src few.de --tgt few.en",
        "lm build few.en",
        "extract --src few.de --tgt few.en --align few.align",
        &format!("tune {GRAMMAR_AND_LM} --src few-dev.de --ref few-dev.en --iterations 1"),
        TRAIN_FEW,
    ] {
        sandbox.remove("out");
        let loud = sandbox.run(&format!("{call} --out out")).succeeds();
        let quiet = sandbox.run(&format!("{call} --out out --quiet")).succeeds();
        assert!(loud.stdout.is_empty() && loud.stderr.len() > quiet.stderr.len(), "{loud:?}");
        assert_eq!(quiet.stderr.lines().collect::<Vec<_>>(), loud.warnings(""));
        assert!(sandbox.json(&format!("{call} --out out")).is_object());
    }
    sandbox.run("decode --model missing --quiet").fails(&["missing"]);
}

#[test]
fn figures_stay_out_of_data_on_standard_output() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.run("align --src train.de --tgt train.en --gold few.align --out -").succeeds();
    assert!(run.stdout == sandbox.text("train.align") && run.stderr.contains("AER"));
}

#[test]
fn tokenizing_keeps_numbers_and_urls_whole_and_is_undone() {
    let sandbox = Sandbox::new();
    let line = "She paid 1,250.50 (see https://example.org/a?b=1), didn't she? 猫が好き。\n";
    let tokens = sandbox.pipe("tokenize", line).succeeds().stdout;
    for token in ["1,250.50", "https://example.org/a?b=1", "(", "?"] {
        assert!(tokens.split_whitespace().any(|found| found == token), "{tokens}");
    }
    assert_eq!(sandbox.pipe("detokenize", tokens).succeeds().stdout, line);
    assert_eq!(sandbox.ok("detokenize train.de"), sandbox.text("raw/train.de"));
}
