//! Catalogs and templates of gettext.

use crate::{lines, merge, open, open_into, shout, shouted};

pub const HEADER: &str = "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=UTF-8\\n\"\n\n";

#[test]
fn po_entries_are_filled_and_marked_fuzzy() {
    let kept =
        "#, fuzzy\nmsgid \"a\"\nmsgstr \"old\"\n\n#, fuzzy\n#~ msgid \"b\"\n#~ msgstr \"\"\n\n";
    let original = format!(
        "{HEADER}{kept}#: a.c:1\n#| msgid \"z\"\nmsgctxt \"k\"\nmsgid \"c \\\"d\\\"\\n\"\nmsgstr \"\"\n\n\
         #, c-format\nmsgid \"\"\n\"e %s\\n\"\n\"f\"\nmsgstr\n\"\""
    );
    let expected = format!(
        "{HEADER}{kept}#: a.c:1\n#, fuzzy\n#| msgid \"z\"\nmsgctxt \"k\"\nmsgid \"c \\\"d\\\"\\n\"\nmsgstr \"C \\\"D\\\"\\n\"\n\n\
         #, fuzzy, c-format\nmsgid \"\"\n\"e %s\\n\"\n\"f\"\nmsgstr \"\"\n\"E %s\\n\"\n\"F\""
    );
    assert_eq!(shouted("a.po", &original), expected);
    assert_eq!(merge(&open("a.po", &original), |line| shout(line.trim())), expected);
    let windows = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(shouted("a.po", &format!("\u{feff}{}", windows(&original))), windows(&expected));
}

#[test]
fn a_template_gets_the_plural_forms_of_its_language() {
    let forms = |language, singular: &str| {
        let template = format!(
            "msgid \"\"\nmsgstr \"Language: \\nPlural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n\"\n\
             msgid \"{singular}\"\nmsgid_plural \"%d files\"\nmsgstr[0] \"\"\nmsgstr[1] \"\"\n"
        );
        let merged = merge(&open_into(Some(language), "a.pot", template).unwrap(), shout);
        assert!(
            merged.contains(&format!("\"Language: {language}\\n\""))
                && merged.contains("charset=UTF-8")
        );
        let forms = merged.lines().filter(|line| line.starts_with("msgstr["));
        let forms: Vec<_> = forms.map(|line| line.split('"').nth(1).unwrap().to_owned()).collect();
        assert!(merged.contains(&format!("nplurals={};", forms.len())));
        forms.join(", ")
    };
    assert_eq!(forms("fr", "one file"), "ONE FILE, %d FILES");
    assert_eq!(forms("ja", "one file"), "%d FILES");
    assert_eq!(forms("ru", "%d file"), "%d FILE, %d FILES, %d FILES");
    assert_eq!(forms("ru", "one file"), "%d FILES, %d FILES, %d FILES");
    assert!(forms("ar", "one file").starts_with("%d FILES, ONE FILE, %d FILES"));
}

#[test]
fn access_keys_are_put_back_and_identifiers_are_left() {
    let translated = |message: &str| {
        let document = open("a.po", format!("{HEADER}msgid \"{message}\"\nmsgstr \"\""));
        let merged = merge(&document, |line| format!("Le {line}"));
        merged.rsplit('"').nth(1).unwrap().to_owned()
    };
    assert_eq!(translated("E&xit"), "Le E&xit");
    assert_eq!(translated("_Edit File..."), "L_e Edit File...");
    for message in ["AT&T", "max_size", "Set max_size", "Tom & Jerry", "a&amp;b"] {
        assert_eq!(lines("a.po", &format!("msgid \"{message}\"\nmsgstr \"\"")), [message]);
    }
}

#[test]
fn columns_and_the_syntax_of_messages_stay_as_they_are() {
    let translated = |flag: &str, message: &str, translate: fn(&str) -> String| {
        let merged = merge(
            &open("a.po", format!("{HEADER}#, {flag}\nmsgid \"{message}\"\nmsgstr \"\"")),
            translate,
        );
        merged.rsplit("msgstr").next().unwrap().replace(['"', '\n'], "").trim().to_owned()
    };
    let bracket = |line: &str| format!("({line})");
    assert_eq!(
        translated("x", r"name\tsize     of {a\nb}", bracket),
        r"(name)\t(size)     (of {a\nb})"
    );
    assert_eq!(
        translated(
            "x",
            "got {n, plural, =0 {no file} other {{g, select, f {{a} of {b}} other {# files}}}} today",
            bracket
        ),
        "(got) {n, plural, =0 {(no file)} other {{g, select, f {({a} of {b})} other {(# files)}}}} (today)"
    );
    assert_eq!(
        translated("java-format", "can''t {0}", |line| format!("l'{line}")),
        "l''can''t {0}"
    );
    let wrapped_code = r"<PRE>\nA line of code that looks like prose\nand runs on\n</PRE>";
    assert_eq!(
        translated("x", &format!(r"a{wrapped_code}<style>b</style>c <pre>"), bracket),
        format!(r"(a){wrapped_code}<style>b</style>(c <pre>)")
    );
    for (list, expected) in [
        ("One file.|%count% files.", "(One file.)|(%count% files.)"),
        ("{0} none|]0,Inf[ some", "{0} (none)|]0,Inf[ (some)"),
        ("Text (*.txt);;All (*)", "(Text (*.txt));;(All (*))"),
        ("Text;Plain editor;", "(Text);(Plain editor);"),
        ("Run `a|b`, {{ name }}", "(Run `a|b`, {{ name }})"),
        ("Go (yes|no), {count}?", "(Go (yes|no), {count}?)"),
        ("yes|no at %d%%", "(yes|no at %d%%)"),
        ("yes|no; or &amp;", "(yes|no; or &amp;)"),
    ] {
        assert_eq!(translated("x", list, bracket), expected);
    }
    for (flag, message, expected) in [
        ("java-format", "it''s '{'a'}'", "IT''S '{'A'}'"),
        ("gcc-internal-format", "a %<default%> b %qs", "A %<default%> B %qs"),
        ("object-pascal-format", "a %0:s b", "A %0:s B"),
        ("boost-format", "a %1% b %|5d|", "A %1% B %|5d|"),
        ("lisp-format", "a ~a b~:p~%", "A ~a B~:p~%"),
    ] {
        assert_eq!(translated(flag, message, shout), expected);
    }
    assert_eq!(translated("c-format", "a % d b %s", |_| "%s B <p1> A".to_owned()), "% d B %s A");
    assert_eq!(
        translated("x", "10\u{a0}MB of 5 files", |_| "5 x, 10 Mo".to_owned()),
        "5 x, 10\u{a0}Mo"
    );
}
