//! What a stage logs when standard error is not a terminal. The timing of a long stage's further
//! lines has unit tests, which use given times.

use crate::sandbox::Sandbox;

#[test]
fn a_step_is_announced_unless_the_call_is_quiet() {
    let sandbox = Sandbox::empty();
    sandbox.write("text", "a b\nb c\n");
    let align = "align --src text --tgt text --out links";
    assert!(sandbox.run(align).succeeds().stderr.lines().any(|line| line == "align..."));
    assert_eq!(sandbox.run(&format!("{align} --quiet")).succeeds().stderr, "");
}
