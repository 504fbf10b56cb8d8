//! Compiles the calls that tch lacks, and records where libtorch is.

use std::path::PathBuf;

fn main() {
    let lib = PathBuf::from(std::env::var_os("DEP_TCH_LIBTORCH_LIB").expect("torch-sys sets this"));
    println!("cargo::rerun-if-changed=src/shim.cpp");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(0)
        .warnings(false)
        .include(lib.with_file_name("include"))
        .file("src/shim.cpp")
        .compile("shim");
    println!("cargo::rustc-link-lib=torch_cpu");
    println!("cargo::rustc-link-lib=c10");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", lib.display());
}
