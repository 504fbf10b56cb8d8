//! TMX, XLIFF and PO as parallel text.

use hiero_formats::{Bitext, BitextNotes, WantedLanguages};

/// The pairs of a file, as `source = target`, or the error. `languages` is like `en>fr`, `en>` or `>`.
fn read(bytes: impl AsRef<[u8]>, languages: &str) -> Result<(Vec<String>, BitextNotes), String> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("file");
    std::fs::write(&path, bytes).unwrap();
    let (from, to) = languages.split_once('>').unwrap();
    let [from, to] = [from, to].map(|tag| Some(tag).filter(|tag| !tag.is_empty()));
    let (text, notes) = Bitext::OneFile { path, columns: None }
        .read_as_written(WantedLanguages { from, to })
        .map_err(|error| error.to_string())?;
    Ok((text.pairs.iter().map(|(source, target)| format!("{source} = {target}")).collect(), notes))
}

fn pairs(bytes: impl AsRef<[u8]>, languages: &str) -> Vec<String> {
    read(bytes, languages).unwrap().0
}

fn tmx(source_language: &str, units: &[&[(&str, &str)]]) -> String {
    let variant = |(language, text): &(&str, &str)| {
        format!("<tuv xml:lang='{language}'><note>n</note><seg>{text}</seg></tuv>")
    };
    let units: String = units
        .iter()
        .map(|unit| format!("\n<tu>{}</tu>", unit.iter().map(variant).collect::<String>()))
        .collect();
    format!("<tmx version='1.4'><header srclang='{source_language}'/><body>{units}</body></tmx>")
}

#[test]
fn two_languages_need_no_flags_and_the_header_names_the_source() {
    let file = tmx(
        "EN-us",
        &[
            &[("fr", "thé"), ("en-US", "tea")],
            &[("en-GB", "lorry"), ("FR-ca", "camion")],
            &[("fr", "seul")],
        ],
    );
    let (found, notes) = read(&file, ">").unwrap();
    assert_eq!(found, ["tea = thé", "lorry = camion"]);
    assert_eq!((notes.languages, notes.untranslated), (Some(("en-US".into(), "fr".into())), 1));
    assert_eq!(pairs(&file, "fr>"), ["thé = tea", "camion = lorry"]);
    assert_eq!(pairs(&file, "en-US>fr"), ["tea = thé"]);
    assert!(read(&file, "en>de").unwrap_err().contains("no language \"de\""));
}

#[test]
fn a_third_language_needs_flags_wherever_it_comes() {
    let file = tmx(
        "en",
        &[&[("en", "tea"), ("fr", "thé")], &[("en", "bread"), ("de", "Brot"), ("fr", "pain")]],
    );
    let error = read(&file, ">").unwrap_err();
    assert!(
        error.contains("file:3: ") && error.contains("en, fr, de") && error.contains("--from"),
        "{error}"
    );
    assert_eq!(pairs(&file, "de>fr"), ["Brot = pain"]);
    let variants = tmx("en-US", &[&[("en-GB", "colour"), ("en-US", "color")]]);
    assert_eq!(pairs(&variants, ">"), ["color = colour"]);
    assert_eq!(pairs(&variants, "en>en-US"), ["colour = color"]);
}

#[test]
fn inline_codes_keep_their_identity_across_the_two_sides() {
    let source = "<bpt i='1' x='1'>{\\b </bpt>black<ept i='1'>}</ept> <bpt i='2' x='2'>&lt;i></bpt>cat<ept i='2'>&lt;/i></ept> <ph>%s</ph> &amp;";
    let target = "<ph>%s</ph> <bpt i='1' x='2'>&lt;i></bpt>chat<ept i='1'>&lt;/i></ept> <bpt i='2' x='1'>{\\b </bpt>noir<ept i='2'>}</ept>";
    assert_eq!(
        pairs(tmx("en", &[&[("en", source), ("fr", target)]]), ">"),
        ["<g1>black</g1> <i>cat</i> %s & = %s <i>chat</i> <g1>noir</g1>"]
    );
}

#[test]
fn a_memory_reads_the_same_however_it_was_saved() {
    let file = tmx("en", &[&[("en", "green\n    tea"), ("fr", "thé vert")]]);
    let declared = |encoding| {
        format!("<?xml version='1.0' encoding='{encoding}'?>\r\n{}", file.replace('\n', "\r\n"))
    };
    let saved: [Vec<u8>; 6] = [
        format!("\u{feff}{file}").into(),
        file.replace('é', "e\u{301}").into(),
        file.replace('é', "&#xE9;").replace("xml:lang", "lang").into(),
        declared("UTF-16").into(),
        format!("\u{feff}{}", declared("UTF-16"))
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect(),
        declared("ISO-8859-1").chars().map(|character| character as u8).collect(),
    ];
    saved.iter().for_each(|bytes| assert_eq!(pairs(bytes, ">"), ["green tea = thé vert"]));
}

#[test]
fn a_memory_on_one_line_may_be_longer_than_any_line_of_text() {
    let unit = tmx("en", &[&[("en", "tea"), ("fr", "thé")]])
        .replace('\n', "")
        .replace(">n<", &format!(">{}<", "n".repeat(5000)));
    let (start, end) = (unit.find("<tu>").unwrap(), unit.find("</body>").unwrap());
    assert_eq!(
        pairs([&unit[..start], &unit[start..end].repeat(2000), &unit[end..]].concat(), ">").len(),
        2000
    );
}

#[test]
fn xliff_gives_only_confirmed_translations() {
    let unit = |unit, target, text| {
        format!(
            "<trans-unit {unit}><source>a</source><target {target}>{text}</target></trans-unit>"
        )
    };
    let units = [
        unit("", "", "plain"),
        unit("approved='yes'", "state='needs-review-translation'", "approved"),
        unit("approved='no'", "state='translated'", "translated"),
        unit("", "state='needs-review-translation'", "draft"),
        unit("approved='no'", "", "draft"),
        unit("", "", ""),
        unit("mq:status='MachineTranslated'", "", "draft"),
        unit("translate='no'", "", "a"),
        unit("m:confirmed='0'", "", "draft"),
        unit("m:confirmed='2'", "", "{1>confirmed&lt;1}"),
        unit("", "state='translated' state-qualifier='leveraged-mt'", "draft"),
        unit("", "state='x-rejected'", "draft"),
        unit("", "", "__a"),
    ];
    let file = format!(
        "<xliff version='1.2'><file source-language='en' target-language='fr'><body>{}</body></file></xliff>",
        units.concat()
    );
    let (found, notes) = read(file, ">").unwrap();
    assert_eq!(found, ["a = plain", "a = approved", "a = translated", "a = <g1>confirmed</g1>"]);
    assert_eq!(notes.warning().unwrap(), "skipped 8 of the entries: 6 fuzzy, 2 untranslated");

    let file = "<xliff version='2.0' srcLang='en' trgLang='fr'><file><unit>\
        <segment><source>a <pc id='7'>b</pc></source><target><pc id='7'>B</pc> A</target></segment>\
        <segment state='initial'><source>c</source><target>draft</target></segment></unit></file></xliff>";
    assert_eq!(pairs(file, "fr>en"), ["<g1>B</g1> A = a <g1>b</g1>"]);
}

#[test]
fn the_branches_of_a_message_are_paired_by_their_selectors() {
    let pairs_of = |source, target| pairs(tmx("en", &[&[("en", source), ("fr", target)]]), ">");
    let source = "{n, plural, one {# pear} other {# pears}}";
    let branches = ["# pear = # poire", "# pears = # poires"];
    assert_eq!(pairs_of(source, "{n, plural, other {# poires} one {# poire}}"), branches);
    // Only the whole pair can give back the branches that one side lacks.
    let source = "{n, plural, =0 {no pear} one {# pear} other {# pears}}";
    let target = "{n, plural, other {# poires} many {# de poires} one {# poire}}";
    assert_eq!(
        pairs_of(source, target),
        [branches[0], branches[1], &format!("{source} = {target}")]
    );
}

#[test]
fn cells_that_do_not_translate_each_other_are_not_paired() {
    for (source, target) in [
        ("{g, select, other {they}} left", "parti"),
        ("Ate {n, plural, other {# pears}}", "{n, plural, other {A mangé # poires}}"),
        ("Ate {n, plural, other {# pears}} up", "A mangé {n, plural, other {# poires}}."),
        ("Dog;Pet;", "Animal;Chien;"),
    ] {
        let file = tmx("en", &[&[("en", source), ("fr", target)]]);
        assert_eq!(pairs(file, ">"), [format!("{source} = {target}")]);
    }
}

#[test]
fn the_script_of_chinese_follows_from_its_region() {
    let file = tmx("en", &[&[("en", "book"), ("zh-CN", "书"), ("zh-TW", "書")]]);
    assert_eq!(pairs(&file, "en>zh-Hant"), ["book = 書"]);
    assert_eq!(pairs(&file, "en>zh_Hans"), ["book = 书"]);
}

#[test]
fn trados_drafts_and_deleted_text_are_not_learned() {
    let mark = |id, text| format!("<mrk mtype='seg' mid='{id}'>{text}</mrk>");
    let changed = "<mrk mtype='x-sdl-deleted'>old</mrk><mrk mtype='x-sdl-added'>new</mrk>";
    let file = format!(
        "<xliff version='1.2'><file><body><trans-unit><source/><seg-source>{}</seg-source><target>{}</target><sdl:seg-defs>\
         <sdl:seg id='1' conf='Translated' locked='true'/><sdl:seg id='2' conf='Draft'/></sdl:seg-defs></trans-unit></body></file></xliff>",
        mark(1, "a") + &mark(2, "b"),
        mark(1, changed) + &mark(2, "draft"),
    );
    assert_eq!(pairs(file, ">"), ["a = new"]);
}

#[test]
fn po_gives_lines_plurals_and_labels() {
    let file = r#"msgid ""
msgstr "Language: pl\nPlural-Forms: nplurals=3; plural=n==1 ? 0 : n<5 ? 1 : 2;\n"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d plik"
msgstr[1] "%d pliki"
msgstr[2] "%d plików"

msgid "Yes.\nNo.\n"
msgstr "Tak.\nNie.\n"

msgid "E&xit"
msgstr "&Zakończ"

#, fuzzy
msgid "a"
msgstr "b"

msgid "c"
msgstr ""

#~ msgid "d"
#~ msgstr "e"
"#;
    let (found, notes) = read(file, ">").unwrap();
    assert_eq!(
        found,
        [
            "%d file = %d plik",
            "%d files = %d plików",
            "Yes. = Tak.",
            "No. = Nie.",
            "Exit = Zakończ"
        ]
    );
    assert_eq!(
        (notes.languages, notes.fuzzy, notes.untranslated),
        (Some(("en".into(), "pl".into())), 1, 1)
    );
    assert_eq!(pairs(file, "pl>en")[0], "%d plik = %d file");
    assert!(read(file, "en>fr").unwrap_err().contains("\"pl\""));
}
