//! Tests the table and the page on input that is hostile, tiny or absent.

use hiero_metrics::{Bleu, BleuStatistics, Document};
use hiero_report::{
    Comparison, ContextDistances, Curves, Inputs, Report, Series, Settings, System,
};

const HOSTILE: &str = "</script><!--<b>\"\u{1b}[2J\u{2028}\u{202e}\r";

fn document(lines: &[impl AsRef<str>]) -> Document {
    Document {
        name: HOSTILE.into(),
        lines: lines.iter().map(|line| line.as_ref().into()).collect(),
        ..Document::default()
    }
}

fn compare(names: &[&str], lines: &Document, reference: Document) -> Comparison {
    let inputs = Inputs {
        title: HOSTILE.into(),
        references: vec![reference],
        systems: names.iter().map(|name| System::new(name, lines.clone())).collect(),
        ..Inputs::default()
    };
    Comparison::new(inputs, &Settings::default()).unwrap()
}

fn page(report: Report) -> String {
    let mut bytes = Vec::new();
    report.write_html(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn names_cannot_disturb_the_table() {
    let lines = document(&["a b c d"]);
    let table = compare(&["abcd", "日本", "שלום", HOSTILE], &lines, lines.clone()).to_string();
    assert!(!table.contains(['\u{1b}', '\u{2028}', '\u{202e}', '\r']), "{table:?}");
    assert!(table.contains(r"\u{1b}[2J\u{2028}\u{202e}\r"), "{table}");
    let padding = |name| table.split_once(name).unwrap().1.find("100.00").unwrap();
    assert_eq!([padding("日本"), padding("\u{200e}שלום\u{200e}")], [padding("abcd"); 2]);
}

#[test]
fn no_field_of_a_report_becomes_markup() {
    let lines = document(&[HOSTILE]);
    let comparison = || compare(&[HOSTILE, "other"], &lines, lines.clone());
    let points = vec![(0, f64::NAN), (1, 2.0), (2, f64::INFINITY)];
    let page = page(Report {
        title: HOSTILE.into(),
        comparisons: vec![comparison(), comparison()],
        curves: vec![Curves {
            model: HOSTILE.into(),
            dev_bleu: vec![Series { name: HOSTILE.into(), points }],
            ..Curves::default()
        }],
        context_distances: vec![ContextDistances {
            model: HOSTILE.into(),
            values: vec![(HOSTILE.into(), 0.5)],
        }],
        notes: vec![HOSTILE.into()],
    });
    for unwanted in ["<b>", "<!--", "\u{1b}", "NaN", "inf%"] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
    assert_eq!(page.matches("</script>").count(), 3);
}

#[test]
fn sections_without_data_are_left_out() {
    let empty = page(Report { curves: vec![Curves::default()], ..Report::default() });
    assert!(!empty.contains("<section"));
    let blank = document(&[""]);
    let comparisons = vec![compare(&["alone"], &blank, blank.clone())];
    let small = page(Report { comparisons, ..Report::default() });
    for unwanted in [r#"id="overview""#, "by sentence length", "in the wrong language", "NaN"] {
        assert!(!small.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn each_length_has_the_bleu_of_its_sentences() {
    let pairs = [("a b c d x", "a b c d e"), ("a b c d e f x h", "a b c d e f g h")];
    let (lines, references): (Vec<_>, Vec<_>) = pairs.repeat(10).into_iter().unzip();
    let json_output = serde_json::json!(compare(&["a"], &document(&lines), document(&references)));
    for (group, (line, reference)) in pairs.into_iter().enumerate() {
        let statistics = [Bleu::default().references([reference]).statistics(line); 10];
        let expected = statistics.into_iter().sum::<BleuStatistics>().score();
        assert_eq!(json_output["systems"][0]["bleu_by_length"][group], expected);
        assert_eq!(json_output["lengths"][group]["longest"], reference.split(' ').count());
    }
}

#[test]
fn a_comparison_needs_a_system_and_a_reference() {
    let lines = document(&["a"]);
    for inputs in [
        Inputs { references: vec![lines.clone()], ..Inputs::default() },
        Inputs { systems: vec![System::new("a", lines)], ..Inputs::default() },
    ] {
        assert!(Comparison::new(inputs, &Settings::default()).is_err());
    }
}
