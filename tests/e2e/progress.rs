//! What a step logs where standard error is no terminal. When a long step logs again is tested in
//! `hiero-console`, on given times.

use crate::sandbox::Sandbox;

#[test]
fn a_step_is_announced_unless_the_call_is_quiet() {
    let sandbox = Sandbox::empty();
    sandbox.write("text", "a b\nb c\n");
    let align = "align --src text --tgt text --out links";
    assert!(sandbox.run(align).succeeds().stderr.lines().any(|line| line == "align..."));
    assert_eq!(sandbox.run(&format!("{align} --quiet")).succeeds().stderr, "");
}
