//! Writing N-best lists in Moses' format.

use hiero_nbest::{Candidate, Weights, write_moses};

fn weights() -> Weights {
    [("LanguageModel".to_owned(), 1.0), ("Glue".to_owned(), 2.0)].into_iter().collect()
}

#[test]
fn words_that_look_like_syntax_are_escaped_in_moses_lists() {
    let line = |text: &str| {
        let mut out = Vec::new();
        let candidate = Candidate {
            text: text.to_owned(),
            features: vec![-1.5, 2.0],
            score: 2.5,
            ..Candidate::default()
        };
        write_moses(&mut out, 7, weights().names(), &candidate).unwrap();
        String::from_utf8(out).unwrap()
    };
    assert_eq!(
        line("a|b ||| <s>"),
        "7 ||| a|b \\||| \\<s> ||| LanguageModel= -1.5 Glue= 2 ||| 2.5\n"
    );
    assert_eq!(line(""), "7 |||  ||| LanguageModel= -1.5 Glue= 2 ||| 2.5\n");
}
