//! Reading N-best lists in each toolkit's dialect, and malformed ones. The sample lines are
//! model-written, and not the output of those toolkits.

use hiero_io::LineReader;
use hiero_nbest::{Candidate, JsonContext, NbestList, NbestReader, write_json, write_moses};

fn read(text: &str) -> Result<Vec<NbestList>, String> {
    let mut reader = NbestReader::new(LineReader::from_text("list", text));
    std::iter::from_fn(|| reader.next_list().transpose())
        .collect::<Result<_, _>>()
        .map_err(|error| error.to_string())
}

#[test]
fn each_dialect_gives_named_values() {
    for (line, names) in [
        ("0 ||| a house ||| LM=-4 Glue=1 a=b=2 ||| -3.5", ["LM", "Glue", "a=b"]),
        ("0 ||| a house ||| LM0= -4 TM0= 1 2 ||| -3.5 ||| 0-0 1-1", ["LM0", "TM0", "TM0_1"]),
        ("0||| a house  |||  d: -4 1 w: 2 ||| -3.5", ["d", "d_1", "w"]),
        ("0 ||| a house ||| -4 1 2.0e0 ||| -3.5", ["feature", "feature_1", "feature_2"]),
    ] {
        let list = read(line).unwrap().remove(0);
        assert_eq!(list.names, names);
        let expected = Candidate {
            text: "a house".into(),
            features: vec![-4.0, 1.0, 2.0],
            score: -3.5,
            ..Candidate::default()
        };
        assert_eq!(list.candidates, [expected]);
    }
}

#[test]
fn skipped_ids_empty_candidates_and_missing_features_are_read() {
    let lists =
        read("0 ||| x ||| a=1 ||| 0\n0 |||  ||| b=2 a=3 ||| -1\n\n2 ||| y ||| ||| 0\n").unwrap();
    assert_eq!(
        lists.iter().map(|list| (list.id, list.first_line)).collect::<Vec<_>>(),
        [(0, 1), (2, 4)]
    );
    assert_eq!(lists[0].detokenized, ["x", ""]);
    assert_eq!(lists[0].candidates[0].features, [1.0, 0.0]);
    assert_eq!(lists[0].candidates[1].features, [3.0, 2.0]);
}

#[test]
fn what_we_write_reads_back() {
    let text = "||| a|||b [X,1] <s> \\||| a=b {".to_owned();
    let candidate =
        Candidate { text, features: vec![0.1, -7.0], score: 1e-7, ..Candidate::default() };
    let (names, mut out) = (["A".to_owned(), "B".to_owned()], Vec::new());
    write_moses(&mut out, 0, &names, &candidate).unwrap();
    let context = JsonContext { source: "source", text: "shown", ..JsonContext::default() };
    write_json(&mut out, 0, &names, context, &candidate).unwrap();
    let list = read(str::from_utf8(&out).unwrap()).unwrap().remove(0);
    assert_eq!(list.candidates, [candidate.clone(), candidate]);
}

#[test]
fn an_error_names_the_malformed_line() {
    for (line, message) in [
        ("1 ||| x ||| a= NaN 1 ||| 0", "NaN"),
        ("1 ||| x ||| a= 1 2 ||| -inf", "inf"),
        ("1 ||| x ||| a= 1 ||| 0", "had 2 before"),
        ("1 ||| x ||| b=1 b=2 ||| 0", "twice"),
        ("1 ||| x ||| b=1,5 ||| 0", "not a number"),
        ("1 ||| x ||| b= ||| 0", "no value"),
        ("1 ||| x ||| a= 1 2", "expected"),
        ("a house", "expected"),
        ("0 ||| x ||| a= 1 2 ||| 0", "must not fall"),
        ("99999999 ||| x ||| a= 1 2 ||| 0", "limit"),
        ("{\"id\": 1, \"text\": \"x\", \"score\": 0, \"features\": {\"a\": null}}", "not a number"),
        ("{\"id\": 1, \"te", "JSON"),
    ] {
        let error = read(&format!("1 ||| x ||| a= 1 2 ||| 0\n{line}\n")).unwrap_err();
        assert!(error.starts_with("list:2:") && error.contains(message), "{error}");
    }
    let error = read(&"0 ||| x ||| a=1 ||| 0\n".repeat(10_001)).unwrap_err();
    assert!(error.starts_with("list:10001:"), "{error}");
}

#[test]
fn features_are_added_in_the_dialect_of_the_line() {
    for (line, expected) in [
        ("0 ||| a|||b ||| LM=-4 ||| -3", "0 ||| a|||b ||| LM=-4 N=0.1 ||| -3"),
        ("0|||  ||| lm: -4 ||| -3 ||| 0-0", "0|||  ||| lm: -4 N= 0.1 ||| -3 ||| 0-0"),
        (
            r#"{"id":0,"features":{"LM":-4.1},"x":1}"#,
            r#"{"id":0,"features":{"LM":-4.1,"N":0.1},"x":1}"#,
        ),
    ] {
        assert_eq!(hiero_nbest::with_features(line, &[("N", 0.1)]), expected);
    }
}
