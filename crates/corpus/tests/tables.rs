//! Parallel text in one file, as spreadsheets and scripts write it.

use hiero_corpus::{Corpus, ParallelCorpus, SentenceReader, read_table};

const PAIRS: [&str; 2] = ["Ja, gut. = Yes, fine.", "Sag \"nie\"; geh! = Say \"never\"; go!"];

fn corpus(name: &str, text: &str, columns: Option<&str>) -> Result<ParallelCorpus, String> {
    let columns = columns.map(|columns| columns.parse().unwrap());
    let mut reader = SentenceReader::from_text(name, text).unwrap();
    read_table(&mut reader, columns.as_ref(), |line| line.into()).map_err(|error| error.to_string())
}

/// Each pair as `source = target`.
fn read(name: &str, text: &str, columns: Option<&str>) -> Result<Vec<String>, String> {
    let corpus = corpus(name, text, columns)?;
    let sentence = |side: &Corpus, index| side.words(index).collect::<Vec<_>>().join(" ");
    let pair = |index| {
        format!("{} = {}", sentence(corpus.source(), index), sentence(corpus.target(), index))
    };
    Ok((0..corpus.len()).map(pair).collect())
}

#[test]
fn each_dialect_gives_the_same_pairs() {
    let quoted = |separator: &str| {
        format!(
            "\"Ja, gut.\"{separator}\"Yes, fine.\"\n\"Sag \"\"nie\"\"; geh!\"{separator}\"Say \"\"never\"\"; go!\"\n"
        )
    };
    let plain = |separator: &str| PAIRS.join("\n").replace(" = ", separator);
    for text in [
        plain("\t"),
        plain("||| "),
        plain("|||"),
        quoted("\t"),
        quoted(","),
        quoted(";"),
        quoted("\t").replacen('"', "", 4),
        quoted(";").replacen('"', "", 4),
        quoted(",").replace("Sag ", "Sag\r\n"),
        quoted("\t").replace("Sag ", "Sag\n"),
        format!("de\ten\n{}", plain("\t")),
        format!("\"Source text\",\"Target text\"\n{}", quoted(",")),
        format!("sep=;\nDeutsch;English\n{}", quoted(";")),
        format!("My corpus\n\ndeu_Latn\ten-GB\n{}", plain("\t")),
        format!("es\taym\n{}", plain("\t")),
        format!("Spanish\tAymara\n{}", plain("\t")),
        format!("Exported,2024-01-01\n\nde,en\n{}", quoted(",")),
        format!("EN\tUR\n{}", plain("\t")),
        format!("translation.ta\ttranslation.ca\n{}", plain("\t")),
    ] {
        assert_eq!(read("in", &text, None).as_deref(), Ok(&PAIRS.map(String::from)[..]), "{text}");
    }
}

#[test]
fn quotation_marks_between_tabs_are_text() {
    for text in [
        "\"Komm!\"\t\"Come!\"\nEr kam.\tHe came.\n",
        "\"Komm\", rief er.\t\"Come,\" he called.\n",
        "Er rief:\t\"He called\nund ging.\tand left.\"\n",
        "\"Erst dies\t\"First this\ndann das\"\tthen that\"\n",
        "ein 5\" Nagel\ta 5\" nail\n\"\"\"a\"\"\"\tb\n",
    ] {
        let expected: Vec<_> = text.lines().map(|line| line.replace('\t', " = ")).collect();
        assert_eq!(read("in", text, None).unwrap(), expected);
    }
}

#[test]
fn quotes_around_every_field_with_a_comma_are_syntax() {
    let text = "\"Ja, gut.\"\tFine.\n\"Erst; dann\"\tThen\n";
    assert_eq!(read("in", text, None).unwrap(), ["Ja, gut. = Fine.", "Erst; dann = Then"]);
}

#[test]
fn a_first_pair_is_not_taken_for_a_header() {
    for first in
        ["ja\tyes", "Deutsch\tGerman", "Quelle\tsource", "Text\ttext", "Es ist\tIt is", "1\t2"]
    {
        assert_eq!(read("in", &format!("{first}\nHund\tdog\n"), None).unwrap().len(), 2, "{first}");
    }
}

#[test]
fn columns_are_chosen_by_number_or_name() {
    let rows = "1\tEin Haus.\tA house.\t0.9\n2\t\tNothing.\t0.1\n";
    let expected = ["A house. = Ein Haus.", "Nothing. = "];
    for (header, columns) in [
        ("", "3,2"),
        ("id\tde\ten\tscore\n", "3,2"),
        ("nr\tA\tB\tp\n", "3,2"),
        ("nr\tA\tB\tp\n", "b,a"),
        ("Exported\ttoday\nnr\tA\tB\tp\n", "b,a"),
    ] {
        for separator in ["\t", ",", ";", " ||| "] {
            let text = format!("{header}{rows}").replace('\t', separator);
            assert_eq!(read("in", &text, Some(columns)).unwrap(), expected, "{text}");
        }
    }
}

#[test]
fn a_refusal_says_what_was_found() {
    let three = "id\tde\ten\n1\tEin Haus.\tA house.\n";
    for (name, text, columns, expected) in [
        (
            "in",
            three,
            None,
            "3 columns with a tab between them, which begin 1 \"id\", 2 \"de\", 3 \"en\"",
        ),
        ("in", three, Some("2,4"), "--columns 2,4 does not name two of its columns"),
        ("in", three, Some("de,fr"), "--columns de,fr does not name"),
        ("in", &format!("{three}2\ta\tb\tc\n"), Some("2,3"), "in:3: expected 3 columns"),
        ("in", &format!("{three}2\ta\n"), Some("2,3"), "in:3: expected 3 columns"),
        ("in", "Ja, gut.\nNein, danke.\n", None, "its first line is \"Ja, gut.\""),
        ("in.csv", "a,b\nc,d\nJa, gut,Fine\n", None, "in.csv:3: expected one comma"),
        (
            "in.csv",
            "a,b\n\"c\nd\",e\n\"Komm\" rief er,f\n",
            None,
            "in.csv:4: a field begins with a quote",
        ),
        ("in.csv", "a,b\nc,\"d\ne,f\n", None, "in.csv:2: a field begins with a quote"),
        (
            "in",
            "de\ten\n1\tHaus\thouse\n2\tHund\tdog\n",
            Some("de,en"),
            "give --columns as numbers",
        ),
        ("in.csv", "\"a\", \"b\"\n", None, "a space stands before"),
        ("in", "a\tb\t\nc\td\t\ne\t\tcheck this\n", None, "in:3: expected one tab"),
        ("in.csv", "a,b;c\n", None, "either could separate"),
    ] {
        let error = read(name, text, columns).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn blank_rows_keep_their_place_and_warnings_give_the_line_of_the_file() {
    let corpus = corpus("in.csv", "de,en\n\"a\nb\",c\n\nd,e\n", None).unwrap();
    assert_eq!((corpus.len(), corpus.skipped().unwrap().first_line), (3, 4));
}

#[test]
fn a_long_table_is_read_alike_throughout() {
    let filler = format!("{}\tb\n", "a".repeat(1000)).repeat(2200);
    let quoted = format!("\"\"\"c\"\"\n{}\nd\"\te\n", "c".repeat(1000)).repeat(4400);
    let pairs = read("in", &(filler + &quoted), None).unwrap();
    assert_eq!(pairs.len(), 6600);
    assert!(pairs[2200..].iter().all(|pair| *pair == format!("\"c\" {} d = e", "c".repeat(1000))));
}
