//! Choosing the device, with a mock of NVIDIA's driver library.

use super::sandbox;
use crate::sandbox::Sandbox;

/// The driver's functions that hiero calls, for the machine that a macro selects.
const DRIVER: &str = r#"
#include <string.h>
enum { GPU_OK, NO_GPU, STUB, MISMATCHED_DRIVER, OLD_DRIVER, VOLTA, TURING };
int cuInit(unsigned flags) {
  return MACHINE == NO_GPU ? 100 : MACHINE == STUB ? 34 : MACHINE == MISMATCHED_DRIVER ? 803 : 0;
}
int cuGetErrorString(int status, const char **text) { *text = "unsupported driver"; return 0; }
int cuDriverGetVersion(int *version) { *version = MACHINE == OLD_DRIVER ? 12040 : 13000; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int length, int device) { strncpy(name, "Mock", length); return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  int capability = MACHINE == VOLTA ? 70 : MACHINE == TURING ? 75 : 90;
  *value = attribute == 75 ? capability / 10 : capability % 10;
  return attribute != 75 && attribute != 76;
}
"#;

/// A `hiero-nmt` whose libtorch has been moved.
pub const BROKEN_PROGRAM: &str = "#!/bin/sh\necho 'libtorch_cpu.so: cannot open' >&2\nexit 127\n";
const TRAIN: &str = "nmt train --pair de:a.de,en:a.en --dev de:dev.de,en:dev.en --max-steps 1";
const TRANSLATE: &str = "nmt translate --model model --to en dev.de";

/// Builds the driver of `machine`, and returns the shell's prefix for a command that finds it.
pub fn mock_driver(sandbox: &Sandbox, machine: &str) -> String {
    sandbox.write(format!("{machine}/driver.c"), DRIVER);
    let build = format!("cc -shared -fPIC -DMACHINE={machine} driver.c -o libcuda.so.1");
    sandbox.shell(&format!("cd {machine} && {build}")).succeeds();
    format!("PATH= CUDA_VISIBLE_DEVICES=0 LD_LIBRARY_PATH=\"$PWD/{machine}\"")
}

/// Copies `hiero` into the sandbox, with a `script` as its `hiero-nmt`, or with none.
pub fn install_alone(sandbox: &Sandbox, script: Option<&str>) {
    // A shell makes the copies. If this process did, a child that another test forks could inherit
    // the open file, and running it would fail with ETXTBSY.
    sandbox.shell("cp \"$HIERO\" hiero").succeeds();
    if let Some(script) = script {
        sandbox.write("script", script);
        sandbox.shell("cp script hiero-nmt && chmod +x hiero-nmt").succeeds();
    }
}

#[test]
fn training_beside_an_unusable_gpu_is_an_error_that_names_the_cause_and_the_way_round_it() {
    let sandbox = sandbox();
    install_alone(&sandbox, None);
    for (machine, cause) in [
        ("GPU_OK", "scripts/setup-nmt --cuda"),
        ("MISMATCHED_DRIVER", "error 803 (unsupported driver)"),
        ("OLD_DRIVER", "for CUDA 12.4, and libtorch's CUDA 13 build needs driver 580"),
        ("VOLTA", "compute capability 7.0"),
    ] {
        let hiero = format!("{} ./hiero", mock_driver(&sandbox, machine));
        let train = format!("{hiero} {TRAIN} --out {machine}/new");
        sandbox.shell(&train).fails(&[cause, "--device cpu"]).before_long_work();
        sandbox.shell(&format!("{train} --device cuda")).fails(&[cause]);
        sandbox.shell(&format!("{train} --device cpu")).succeeds();
        sandbox.shell(&(train.replace("DEVICES=0", "DEVICES=") + " --resume")).succeeds();
        // Without hiero-nmt, nothing else looks for a GPU.
        sandbox.shell(&format!("{hiero} {TRANSLATE}")).succeeds();
    }
}

#[test]
fn a_driver_without_a_gpu_means_the_cpu() {
    let sandbox = sandbox();
    install_alone(&sandbox, Some(BROKEN_PROGRAM));
    for machine in ["NO_GPU", "STUB"] {
        let train =
            format!("{} ./hiero {TRAIN} --out {machine}/new", mock_driver(&sandbox, machine));
        assert!(sandbox.shell(&train).succeeds().stderr.contains("on the CPU"));
    }
}

#[test]
fn a_gpus_work_goes_to_hiero_nmt_unless_the_precision_is_the_cpus_own() {
    let sandbox = sandbox();
    install_alone(&sandbox, Some("#!/bin/sh\necho \"delegated $*\"\n"));
    let hiero = format!("{} ./hiero", mock_driver(&sandbox, "GPU_OK"));
    let output =
        |flags: &str| sandbox.shell(&format!("{hiero} {TRANSLATE} {flags}")).succeeds().stdout;
    assert_eq!(output(""), TRANSLATE.replace("nmt", "delegated") + "\n");
    for flags in ["--device cpu", "--precision int8"] {
        assert!(sandbox.bleu(&output(flags), "--ref dev.en") > 80.0);
    }
}

/// libtorch cannot start on a mock, so each of these GPUs is unusable.
#[test]
#[cfg(feature = "nmt")]
fn hiero_nmt_never_falls_back_from_a_gpu() {
    let sandbox = sandbox();
    for (machine, flags, parts) in [
        ("GPU_OK", "", ["the GPU Mock cannot be used", "--device cpu"]),
        ("OLD_DRIVER", "", ["driver 580", "--device cpu"]),
        ("VOLTA", "", ["needs 7.5", "--device cpu"]),
        ("TURING", "--precision bf16", ["--precision bf16", "has no bf16"]),
        ("NO_GPU", "--device cuda", ["--device cuda", "no GPU"]),
    ] {
        let hiero = format!("{} \"$HIERO\"", mock_driver(&sandbox, machine));
        for command in [&format!("{TRAIN} --out new"), TRANSLATE] {
            sandbox.shell(&format!("{hiero} {command} {flags}")).fails(&parts).before_long_work();
        }
    }
    sandbox
        .run(&format!("{TRANSLATE} --device cuda --precision int8"))
        .fails_in_usage(&["int8", "--device cpu"]);
}
