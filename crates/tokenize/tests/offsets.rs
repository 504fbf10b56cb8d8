//! Offsets must map back to the user's own bytes, whatever was normalized or decoded on the way.

use hiero_io::normalize_line;
use hiero_tokenize::{TextForm, unescape, unmarked};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const RAW: TextForm = TextForm::new(false, false);

#[test]
fn a_token_has_the_bytes_that_the_user_typed() {
    let line = "\u{feff}İki cafe\u{301}s,  &quot;R&amp;D&quot;.\r\n";
    let tokens = TextForm { lowercase: true, ..RAW }.tokens_with_offsets(line);
    let actual: Vec<_> =
        tokens.iter().map(|token| (unmarked(&token.text), &line[token.range.clone()])).collect();
    let expected = [
        ("i\u{307}ki", "İki"),
        ("cafés", "cafe\u{301}s"),
        (",", ","),
        ("\"", "&quot;"),
        ("r", "R"),
        ("&", "&amp;"),
        ("d", "D"),
        ("\"", "&quot;"),
        (".", "."),
    ];
    assert_eq!(actual, expected);
}

const LINE: &str = "\u{feff}?(a|Σ|İ|e\u{301}|o\u{323}\u{302}|\u{1112}\u{1161}\u{11ab}|\u{212b}|漢|\
    &amp;|&apos;|&|n't|3|[.,'\"(-]| |\t|\u{a0}){0,14}(\r\n)?";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn tokens_are_the_same_with_and_without_offsets(line in LINE, pretokenized: bool, lowercase: bool) {
        let form = TextForm::new(pretokenized, lowercase);
        let texts: Vec<_> = form.tokens_with_offsets(&line).into_iter().map(|token| token.text).collect();
        prop_assert_eq!(texts.join(" "), form.tokens(&normalize_line(&line)));
    }

    #[test]
    fn each_range_has_the_text_of_its_token(line in LINE) {
        let tokens = RAW.tokens_with_offsets(&line);
        prop_assert!(tokens.is_sorted_by(|a, b| a.range.end <= b.range.start));
        for token in tokens {
            let typed = normalize_line(&line[token.range]);
            prop_assert_eq!(unescape(&typed), unmarked(&token.text));
        }
    }
}
