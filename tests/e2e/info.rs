//! `hiero info`. Its refusals are tested with those of the other commands, in `model_files`.

use crate::sandbox::Sandbox;

#[test]
fn every_file_of_a_hybrid_pivot_is_listed_with_its_size_and_version() {
    let sandbox = Sandbox::of_fixture("hybrid-1");
    let (report, files) = (sandbox.json("info ."), sandbox.files("."));
    let listed = report["files"].as_array().unwrap();
    assert_eq!(listed.len(), files.len());
    for file in listed {
        let name = file["file"].as_str().unwrap();
        assert_eq!(file["bytes"], sandbox.bytes(name).len());
        assert_eq!(file["version"] == 1, !name.ends_with(".json"), "{name}");
        assert_eq!(file["checksum"], name.ends_with(".bin") || name.ends_with(".safetensors"));
    }
    let text = sandbox.ok("info .");
    let has = |name, value| text.lines().any(|line| line.split_whitespace().eq([name, value]));
    assert!(
        has("search.beam", "400") && has("hybrid.to", "fr") && has("shape.width", "16"),
        "{text}"
    );
}

#[test]
fn single_files_show_what_they_hold() {
    let sandbox = Sandbox::new();
    let contents =
        |file: &str| sandbox.json(&format!("info {file}"))["files"][0]["contents"].clone();
    let rules = sandbox.rules("grammar.bin").len();
    assert_eq!(contents("grammar.bin")["rules"], rules);
    let built = sandbox.json("lm build train.en --out again.bin");
    assert_eq!(contents("lm.bin")["ngrams"], built["ngrams"]);
    assert_eq!(contents("lm.arpa"), contents("lm.bin"));
    sandbox.run("info nothing").fails(&["nothing"]);
    sandbox.run("info raw").fails(&["raw", "not a hiero model"]);
}

#[test]
fn a_transformers_checksums_are_verified_without_libtorch() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    assert_eq!(sandbox.json("info model")["files"].as_array().unwrap().len(), 4);
    for name in ["model/checkpoint.safetensors", "model/weights.safetensors"] {
        let mut bytes = sandbox.bytes(name);
        *bytes.last_mut().unwrap() ^= 1;
        sandbox.write(name, bytes);
        sandbox.run("info model").fails(&[name, "checksum"]);
    }
}
