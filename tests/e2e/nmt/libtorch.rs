//! `hiero-nmt` on a CPU, where it runs the code that it would on a GPU.

use super::{DATA, SMALL, STORED, logged, sandbox};
use crate::sandbox::Sandbox;

/// Runs a `hiero nmt` command in `hiero-nmt`, and gives its output.
fn in_libtorch(sandbox: &Sandbox, call: &str) -> String {
    let arguments = call.strip_prefix("nmt ").unwrap();
    sandbox.shell(&format!("\"$HIERO-nmt\" {arguments}")).succeeds().stdout
}

#[test]
fn a_run_moves_to_libtorch_and_back_and_ends_as_it_would_have() {
    let sandbox = sandbox();
    let train = |out: &str, steps: u32| {
        let flags =
            "--align-loss adversarial --dropout 0 --precision f32 --validate-every 5 --resume";
        format!("{DATA} {SMALL} {flags} --max-steps {steps} --out {out}")
    };
    sandbox.ok(&train("unmoved", 15));
    sandbox.ok(&train("moved", 5));
    in_libtorch(&sandbox, &train("moved", 10));
    sandbox.ok(&train("moved", 15));
    for key in ["loss", "alignment_loss", "gradient_norm", "dev_loss"] {
        let [found, expected] = ["moved", "unmoved"].map(|model| logged(&sandbox, model, key));
        assert_eq!(found.len(), 3);
        assert!(
            found.iter().zip(&expected).all(|(a, b)| (a / b - 1.0).abs() < 1e-3),
            "{key}: {found:?}, {expected:?}"
        );
    }
}

#[test]
fn it_resumes_a_checkpoint_of_format_1_in_both_precisions_and_translates_as_hiero_does() {
    for precision in ["f32", "bf16"] {
        let sandbox = sandbox();
        let flags = format!("--precision {precision} --max-steps 610 --out model --resume");
        in_libtorch(&sandbox, &format!("{DATA} {SMALL} {STORED} {flags}"));
        let losses = logged(&sandbox, "model", "dev_loss");
        assert!(losses.len() == 2 && (losses[0] - losses[1]).abs() < 0.1, "{losses:?}");
        let translate =
            format!("nmt translate --model model --to en --precision {precision} dev.de");
        assert_eq!(in_libtorch(&sandbox, &translate), sandbox.ok(&translate));
    }
}
