//! `hiero align` with a saved model, and under a limit on memory.

use crate::sandbox::{Run, Sandbox};

/// Writes a file of random text: `lines` lines of 20 words, drawn uniformly from `types` word
/// types.
fn write_noise(sandbox: &Sandbox, name: &str, lines: u64, types: u64) {
    let word = |at: u64| {
        let mixed = at.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        format!("w{}", ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) % types)
    };
    let line = |line: u64| (20 * line..20 * line + 20).map(word).collect::<Vec<_>>().join(" ");
    sandbox.write_lines(name, &(0..lines).map(line).collect::<Vec<_>>());
}

#[test]
fn a_saved_model_gives_the_text_that_it_was_saved_from_the_same_links() {
    let sandbox = Sandbox::empty();
    // The two sides are unrelated, so only the very same model would reproduce their links.
    write_noise(&sandbox, "source", 60, 31);
    write_noise(&sandbox, "target", 60, 43);
    sandbox.set_line("source", 5, "");
    let align =
        |flags: &str| sandbox.ok(&format!("align --src source --tgt target --out - {flags}"));
    for method in ["--method hmm", "--method hmm --seed 9", "--method diagonal"] {
        let symmetrizations = ["grow-diag-final-and", "intersection", "union"];
        let plain = symmetrizations.map(|name| align(&format!("{method} --symmetrize {name}")));
        assert!(plain[0] != plain[1] && plain[0] != plain[2]);
        for (name, links) in symmetrizations.iter().zip(&plain) {
            assert_eq!(align(&format!("{method} --symmetrize {name} --save-model saved")), *links);
            assert_eq!(align("--model saved"), *links, "{method}, {name}");
            assert_eq!(align("--model saved --symmetrize intersection"), plain[1]);
        }
    }
}

/// Aligns the file `noise` with itself under the lowest memory limit, and checks that the peak
/// stays within it.
fn align_in_64_megabytes(sandbox: &Sandbox, method: &str) -> Run {
    let align = format!(
        "align --src noise --tgt noise --method {method} --memory 64M --skip-checks --out links"
    );
    let run = sandbox.shell(&format!("env time -f %M -o peak \"$HIERO\" {align}")).succeeds();
    let kibibytes: usize = sandbox.text("peak").trim().parse().unwrap();
    assert!(kibibytes * 1024 < 64_000_000, "{kibibytes}");
    run
}

#[test]
fn a_corpus_whose_model_fits_the_limit_is_aligned_whole() {
    let sandbox = Sandbox::empty();
    write_noise(&sandbox, "noise", 25_000, 500);
    assert_eq!(align_in_64_megabytes(&sandbox, "hmm").warnings("portions"), [""; 0]);
}

#[test]
fn a_corpus_whose_model_does_not_fit_is_aligned_in_portions_and_within_the_limit() {
    let sandbox = Sandbox::empty();
    write_noise(&sandbox, "noise", 36_000, 5003);
    for method in ["hmm", "diagonal"] {
        assert_eq!(align_in_64_megabytes(&sandbox, method).warnings("portions").len(), 1);
        let lines = sandbox.lines("links");
        assert_eq!(lines.len(), 36_000);
        assert!(lines.iter().filter(|line| line.contains(" 10-10 ")).count() > 35_000);
    }
    sandbox
        .run("align --src noise --tgt noise --memory 1G --save-model model --out links")
        .exits(2);
}
