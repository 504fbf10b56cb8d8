//! Parallel text in one file.

use crate::sandbox::Sandbox;

pub const CALLS: [&str; 3] = [
    "align",
    "extract --align few.align",
    "train --dev-src few-dev.de --dev-ref few-dev.en --iterations 1 --no-rerank",
];

pub fn join(sandbox: &Sandbox, separator: &str) {
    let pairs = sandbox.lines("few.de").into_iter().zip(sandbox.lines("few.en"));
    sandbox
        .write_lines("few.both", &pairs.map(|(de, en)| de + separator + &en).collect::<Vec<_>>());
}

#[test]
fn one_file_gives_what_two_give() {
    let sandbox = Sandbox::new();
    for (name, line) in [("few.de", 2), ("few.en", 3), ("few.de", 4), ("few.en", 4)] {
        sandbox.set_line(name, line, "");
        sandbox.set_line("few.align", line, "");
    }
    for call in CALLS {
        sandbox.ok(&format!("{call} --src few.de --tgt few.en --out two"));
        for separator in [" ||| ", "\t", " \t ", "\t|||\t"] {
            join(&sandbox, separator);
            let run = sandbox.run(&format!("{call} --bitext few.both --out one")).succeeds();
            assert_eq!(run.warnings("skipped 3 of").len(), 1);
            assert!(sandbox.files("one") == sandbox.files("two"), "{call}: {separator:?}");
        }
        ["one", "two"].into_iter().for_each(|name| sandbox.remove(name));
    }
}

#[test]
fn the_other_separator_is_a_word_or_a_space() {
    let sandbox = Sandbox::empty();
    for (text, pair) in [
        ("a ||| b\tc\nd\te\n", r"a \||| b ||| c"),
        ("a\tb c|||d ||| e\nf ||| g\n", "a b c|||d ||| e"),
    ] {
        sandbox.write("links", "0-0 1-0 2-0\n0-0\n");
        sandbox.pipe("extract --bitext - --align links --out grammar", text).succeeds();
        assert!(sandbox.ok("grammar export grammar").contains(pair), "{text:?}");
    }
}

#[test]
fn a_line_that_is_not_two_sides_is_an_error() {
    let sandbox = Sandbox::new();
    for (separator, line) in
        [(" ||| ", "a ||| b ||| c"), (" ||| ", "a b"), ("\t", "a\tb\tc"), ("\t", "a b")]
    {
        join(&sandbox, separator);
        sandbox.set_line("few.both", 7, line);
        for call in CALLS {
            let run = sandbox.run(&format!("{call} --bitext few.both --out out"));
            run.fails(&["few.both:7:", "expected one"]).before_long_work();
        }
    }
    sandbox.run("align --bitext few.de --out out").fails(&["few.de", "no line with one |||"]);
    sandbox.pipe("align --bitext - --out out", "a\tb ||| c\n").fails(&["either could"]);
    sandbox.run("align --bitext few.both --src few.de --out out").exits(2);
}

#[test]
fn a_model_of_raw_text_that_moses_has_escaped_writes_as_its_input_does() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "de",
        "Tom &amp; Anna\n&quot;Toms&quot;\n&#91;eins&#93;\nzwei &lt; drei &#124; vier\n",
    );
    sandbox.write(
        "en",
        "Tom &amp; Ann\n&quot;Tom&apos;s&quot;\n&#91;one&#93;\ntwo &lt; three &#124; four\n",
    );
    sandbox.ok("train --src de --tgt en --dev-src de --dev-ref en --out model");
    let expected = "Tom & Ann\n\"Tom's\"\n[one]\ntwo < three | four\n";
    let as_it_came =
        "Tom &amp; Ann\n&quot;Tom's&quot;\n&#91;one&#93;\ntwo &lt; three &#124; four\n";
    assert_eq!(sandbox.ok("decode --model model de"), as_it_came);
    let unescaped =
        sandbox.pipe("decode --model model", "Tom & Anna\n\"Toms\"\n[eins]\nzwei < drei | vier\n");
    assert_eq!(unescaped.stdout, expected);
}
