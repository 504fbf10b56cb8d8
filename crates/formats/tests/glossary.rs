//! Glossaries as people, spreadsheets and terminology tools write them.

use hiero_formats::{GlossaryEntry, WantedLanguages, read_glossary};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Reads `bytes` as a file called `name`. `direction` is such as `en>fr`, `en>` or `>`.
fn entries(name: &str, bytes: &[u8], direction: &str) -> Result<Vec<GlossaryEntry>, String> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    let file = std::fs::File::create(&path).unwrap();
    hiero_io::write_compressed_by_extension(name, file, |out| out.write_all(bytes)).unwrap();
    let (from, to) = direction.split_once('>').unwrap();
    let [from, to] = [from, to].map(|tag| Some(tag).filter(|tag| !tag.is_empty()));
    read_glossary(&path, WantedLanguages { from, to })
        .map_err(|error| error.to_string().replace(&format!("{}/", directory.path().display()), ""))
}

/// The entries as `cat=chat|Acme`, where `Acme` is not to be translated, or else the error.
fn read(name: &str, text: impl AsRef<[u8]>, direction: &str) -> String {
    let show = |entry: GlossaryEntry| match entry.translation {
        Some(translation) => format!("{}={translation}", entry.source),
        None => entry.source,
    };
    entries(name, text.as_ref(), direction)
        .map(|entries| entries.into_iter().map(show).collect::<Vec<_>>().join("|"))
        .unwrap_or_else(|message| format!("error {message}"))
}

#[track_caller]
fn assert_error(result: String, place: &str, words: &str) {
    assert!(result.starts_with(&format!("error {place}: ")) && result.contains(words), "{result}");
}

#[test]
fn each_way_of_saving_a_table_gives_the_same_entries() {
    let expected = "tea=thé|tea=infusion|Acme|C#";
    for (name, separator) in
        [("g.tsv", "\t"), ("g.csv", "\t"), ("g.csv", ","), ("g.csv.gz", ";"), ("g.txt", ",")]
    {
        let clean = "tea|thé\ntea|infusion|herbal\nAcme|\nC#|C#\n";
        for text in [
            clean.to_owned(),
            clean.trim_end().to_owned(),
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace('\n', "\n\n||\n"),
            clean.replace('\n', "||\n"),
            clean.replace('é', "e\u{301}"),
            clean.replace('|', " | "),
            clean.replace("thé", "\u{a0}thé\u{a0}"),
            clean.replace("tea", "\"tea\"").replace("herbal", "\"two\n\"\"lines\"\"\""),
            clean.replace("tea", " \"tea\" ").replace("thé", " \"thé\" "),
            format!("# Drinks\n#unsorted\n## Hot|\n{clean}"),
            format!("Drinks|\n\n# Draft, unchecked\nSource|Target|Note\n{clean}"),
            format!("sep=|\n{clean}"),
        ] {
            let text = text.replace('|', separator);
            assert_eq!(read(name, &text, ">"), expected, "{name}: {text:?}");
        }
        let text = format!("\u{feff}{}", clean.replace('|', separator));
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(name, utf16, ">"), expected);
    }
}

#[test]
fn punctuation_in_terms_survives() {
    for (name, text, expected) in [
        (
            "g.tsv",
            "#hashtag\t#motdièse\n# of days\tjours\n#1\t",
            "#hashtag=#motdièse|# of days=jours|#1",
        ),
        ("g.tsv", "\"Save\" key\ttouche\n5\" disk\tdisque", "\"Save\" key=touche|5\" disk=disque"),
        ("g.tsv", "a\tb\t\"note\nc\td\tsize 5\"", "a=b|c=d"),
        ("g.tsv", "<br>\t\na, b\tc; d", "<br>|a, b=c; d"),
        ("g.csv", "salt, fine;sel, fin\nsugar;sucre", "salt, fine=sel, fin|sugar=sucre"),
        ("g.csv", "salt, fine;sel", "salt, fine=sel"),
        ("g.csv", "\"a;b\",\"c,\nd\"", "a;b=c, d"),
        ("g.csv", "why,pourquoi\u{a0}?", "why=pourquoi\u{a0}?"),
    ] {
        assert_eq!(read(name, text, ">"), expected);
    }
}

#[test]
fn one_column_is_a_list_of_terms_not_to_be_translated() {
    assert_eq!(read("g.txt", "# Brands, etc.\nAcme, Inc.\n#go\nC#", ">"), "Acme, Inc.|#go|C#");
    assert_eq!(read("g.csv", "Term\n\"Acme, Inc.\"\nen", "en>fr"), "Acme, Inc.|en");
}

#[test]
fn an_empty_glossary_is_fine() {
    for (name, text) in [
        ("g.tsv", ""),
        ("g.tbx", "\n"),
        ("g.csv", "# nothing yet\n,\n"),
        ("g.csv", "en,fr\n"),
        ("g.tbx", "<tbx><text><body/></text></tbx>"),
    ] {
        assert_eq!(read(name, text, "en>fr"), "");
    }
}

#[test]
fn headers_are_skipped() {
    for header in [
        "source,target",
        "Term,Translation,Comment",
        "Source term,Target term",
        "# source,target",
        "en,fr",
        "EN-us,fr_FR,notes",
        "eng_Latn,fra_Latn",
        "English,French",
        "anglais,français",
        "English (United States),French (fr)",
        "Source (en),Target (fr)",
        "English term,French term",
        "Term,French",
        "English,Translation",
    ] {
        for direction in [">", "en>fr", "en>", ">fr"] {
            let result = read("g.csv", format!("{header}\ncat,chat"), direction);
            assert_eq!(result, "cat=chat", "{header} {direction}");
        }
    }
}

#[test]
fn a_first_entry_is_not_taken_for_a_header() {
    for row in [
        "no,non",
        "it,il",
        "it,es",
        "my,mi",
        "no,ne",
        "est,is",
        "cat,chat",
        "German,Deutsch",
        "English,anglais",
        "term,terme",
        "target,cible",
        "source,Quelle",
        "cat,chat,en,fr",
        "no-go,no-no",
        "word,Wort",
        "mango,Bench",
    ] {
        let expected = row.split(',').take(2).collect::<Vec<_>>().join("=");
        for direction in [">", "en>fr", "en>de"] {
            assert_eq!(read("g.csv", row, direction), expected, "{direction}");
        }
    }
    assert_eq!(read("g.csv", "no,non,en,fr\nyes,oui,en,fr", "en>fr"), "no=non|yes=oui");
    assert_eq!(read("g.csv", "it,es\ngatto,gato", "es>it"), "gato=gatto");
}

#[test]
fn a_header_chooses_the_columns() {
    assert_eq!(read("g.csv", "en,fr\ncat,chat\nAcme,", "fr>en"), "chat=cat|Acme");
    assert_eq!(read("g.csv", "en,fr\ncat,chat", ">en-GB"), "chat=cat");
    assert_eq!(read("g.csv", "target,source\nchat,cat", ">"), "cat=chat");
    assert_eq!(read("g.csv", "id,en,fr\n1,cat,chat\n2,Acme,", ">"), "cat=chat|Acme");
    assert_eq!(read("g.csv", "Term,French,German\ncat,chat,Katze", "en>de"), "cat=Katze");
    assert_eq!(read("g.csv", "en,fil\ncat,pusa", "fil>en"), "pusa=cat");
    let table = "en,fr-FR,fr-CA,German\nmail,e-mail,courriel,\ncat,chat,chat,Katze\n,,,Kita\nx,";
    assert_eq!(read("g.csv", table, "en>fr"), "mail=e-mail|mail=courriel|cat=chat");
    assert_eq!(read("g.csv", table, "fr-ca>de"), "chat=Katze");
    assert_eq!(read("g.csv", table, "fr>fr-CA"), "e-mail=courriel|chat");
    assert_eq!(read("g.csv", table, ">"), "mail=e-mail|cat=chat");
    assert_error(read("g.csv", table, "en>es"), "g.csv:1", "only en, fr-FR, fr-CA, German");
    assert_error(read("g.csv", table, "en>"), "g.csv:1", "--from and --to");
    assert_error(read("g.csv", "de,es\nKatze,gato", "en>fr"), "g.csv:1", "no language \"en\"");
}

#[test]
fn a_malformed_table_is_an_error_with_its_place() {
    let long = format!("a\tb\nc\t{}", "é".repeat(501));
    for (name, text, place, words) in [
        ("g.tsv", "a\tb\n\nc d\n", "g.tsv:3", "not to be translated"),
        ("g.tsv", "c d\na\tb\n", "g.tsv:1", "expected a tab"),
        ("g.txt", "a,b\nc d\n", "g.txt:2", "expected a comma"),
        ("g.csv", "a,b,\"x\ny\"\n ,c", "g.csv:3", "is empty"),
        ("g.csv", "a,b\n\"c,d\ne,f", "g.csv:2", "quote"),
        ("g.csv", "a;b\n\"# c;d\ne;f", "g.csv:2", "quote"),
        ("g.txt", "\"a,b\nc,d", "g.txt:1", "quote"),
        ("g.tsv", "a\tb\nc\t\"d\ne\tf", "g.tsv:2", "quote"),
        ("g.tsv", &long, "g.tsv:2", "1002 bytes"),
        ("g.csv", "a,b;c", "g.csv", "both commas and semicolons"),
        ("g.txt", "Acme, Inc.\nBolt, Ltd.", "g.txt", ".csv"),
    ] {
        assert_error(read(name, text, ">"), place, words);
    }
}

#[test]
fn other_formats_are_named() {
    for (name, text, format) in [
        ("g", "<?xml version=\"1.0\"?>\n<tmx version=\"1.4\"/>", "TMX"),
        ("g", "<xliff version=\"2.0\"></xliff>", "XLIFF"),
        ("g.tbx", "<mtf/>", "\"mtf\""),
        ("g", "PK\x03\x04", ".xlsx"),
        ("g.po", "msgid \"a\"", "PO"),
    ] {
        assert_error(read(name, text, ">"), name, format);
    }
}

/// A TBX 3 document with one concept, which begins on line 2. Each section is a tag and a term.
fn tbx(root_language: &str, sections: &[(&str, &str)]) -> String {
    let section = |(tag, term): &(&str, &str)| {
        format!("<langSec xml:lang='{tag}'><termSec><term>{term}</term></termSec></langSec>\n")
    };
    format!(
        "<tbx xml:lang='{root_language}'><text><body>\n<conceptEntry>{}</conceptEntry></body></text></tbx>",
        sections.iter().map(section).collect::<String>()
    )
}

#[test]
fn each_style_of_tbx_gives_the_same_entries() {
    let tbx2 = r#"<?xml version="1.0"?><!DOCTYPE martif SYSTEM "core.dtd">
        <martif><martifHeader><p>Cars</p></martifHeader><text><body><termEntry>
          <descrip type="definition">Has <hi>four</hi>&nbsp;wheels</descrip>
          <langSet xml:lang="en-US">
            <tig><term>car</term></tig>
            <tig><term>motor
              car</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
          </langSet>
          <langSet xml:lang="FR">
            <ntig><termGrp><term>char</term><termNoteGrp>
              <termNote type="administrativeStatus">supersededTerm-admn-sts</termNote>
            </termNoteGrp></termGrp></ntig>
            <ntig><termGrp><term>voiture</term></termGrp></ntig>
            <tig><term>auto</term><termNote type="usageNote">deprecated by some</termNote></tig>
          </langSet></termEntry>
          <termEntry><langSet xml:lang="en-US"><tig><term>van</term></tig></langSet>
            <langSet xml:lang="fr"><tig><term/></tig></langSet></termEntry>
        </body></text></martif>"#;
    let dca = [("martif", "tbx"), ("termEntry", "conceptEntry"), ("langSet", "langSec")]
        .into_iter()
        .chain([("ntig", "termSec"), ("tig", "termSec"), ("<termGrp>", ""), ("</termGrp>", "")])
        .fold(tbx2.to_owned(), |text, (old, new)| text.replace(old, new));
    let dct = dca
        .replace("termNote type=\"administrativeStatus\"", "min:administrativeStatus")
        .replace("sts</termNote", "sts</min:administrativeStatus");
    for text in [tbx2, &dca, &dct] {
        let expected = "car=voiture|car=auto|motor car=voiture|motor car=auto";
        assert_eq!(read("g", text, ">"), expected);
        assert_eq!(read("g.tbx.gz", text, "fr>EN"), "char=car|voiture=car|auto=car");
    }
}

#[test]
fn a_tbx_term_keeps_the_text_of_its_markup() {
    for (term, expected) in [
        ("H<hi>2</hi>O", "H2O"),
        ("R &amp; <![CDATA[<D>]]><!-- note -->", "R & <D>"),
        ("the&#x301;", "thé"),
        ("<bpt>&lt;b></bpt>bold<ept>&lt;/b></ept>", "bold"),
    ] {
        assert_eq!(read("g", tbx("en", &[("en", term), ("fr", term)]), ">"), expected);
    }
}

#[test]
fn the_languages_of_tbx_are_inferred_only_from_two() {
    let two = [("en-US", "cat"), ("fr", "chat"), ("en-GB", "cat")];
    for (root, direction, expected) in [
        ("de", ">", "cat=chat"),
        ("fr-FR", ">", "chat=cat"),
        ("fr", "en>", "cat=chat"),
        ("en", ">en", "chat=cat"),
    ] {
        assert_eq!(read("g", tbx(root, &two), direction), expected);
    }
    let three = tbx("en", &[("en", "cat"), ("fr", "chat"), ("de", "Katze")]);
    assert_eq!(read("g", &three, "de>fr"), "Katze=chat");
    for direction in [">", "en>", ">fr", "en>es", "en>en"] {
        assert_error(read("g", &three, direction), "g", "en, fr, de; name");
    }
}

#[test]
fn malformed_tbx_is_an_error_with_its_line() {
    let with = |term| tbx("en", &[("en", "cat"), ("fr", term)]);
    let entity = format!("<!DOCTYPE tbx [<!ENTITY a 'chat'>]>{}", with("&a;"));
    for (text, place, words) in [
        (with("<hi>chat"), "g:3", "not well-formed"),
        (with("R & D"), "g:3", "not well-formed"),
        (with(&"a".repeat(1001)), "g:3", "1001 bytes"),
        (entity, "g:3", "entity \"a\""),
        (with("chat").replace(" xml:lang='fr'", ""), "g:3", "xml:lang"),
        (with("chat").replace("</conceptEntry></body></text></tbx>", ""), "g:2", "never closed"),
        (with("chat") + "\n<tbx/>", "g:5", "outside the root"),
        (tbx("en", &[[("en", "a"), ("fr", "b")]; 101].concat()), "g:2", "more than 100"),
    ] {
        assert_error(read("g", text, ">"), place, words);
    }
}

#[test]
fn a_large_glossary_is_read_whole() {
    let rows: String = (0..100_000).map(|n| format!("\"term, {n}\",terme {n}\n")).collect();
    assert_eq!(entries("g.csv", rows.as_bytes(), ">").unwrap().len(), 100_000);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn entries_come_back_from_each_format(
        pairs in prop::collection::vec(["[aé\",;<&]{1,3}( [b#\",;]{1,3})?"; 2], 1..6),
        separator in "[\t,;]",
        quotes_all: bool,
    ) {
        let entry = |[source, target]: &[String; 2]| GlossaryEntry {
            source: source.clone(),
            translation: (source != target).then(|| target.clone()),
        };
        let expected: Vec<_> = pairs.iter().map(entry).collect();
        let quote = |cell: &String| match quotes_all || cell.contains('"') || cell.contains(&separator) {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell.clone(),
        };
        let rows = pairs.iter().map(|pair| pair.each_ref().map(quote).join(&separator) + "\n");
        let table = format!("en{separator}fr\n{}", rows.collect::<String>());
        prop_assert_eq!(&entries("g.csv", table.as_bytes(), ">").unwrap(), &expected);

        let concept = |pair: &[String; 2]| {
            let [en, fr] = pair.each_ref().map(|term| term.replace('&', "&amp;").replace('<', "&lt;"));
            format!("<termEntry><langSet xml:lang='en'><tig><term>{en}</term></tig></langSet>\
                     <langSet xml:lang='fr'><tig><term>{fr}</term></tig></langSet></termEntry>")
        };
        let xml = format!("<martif>{}</martif>", pairs.iter().map(concept).collect::<String>());
        prop_assert_eq!(&entries("g", xml.as_bytes(), ">").unwrap(), &expected);
    }

    #[test]
    fn any_text_gives_clean_terms_or_an_error_that_names_the_file(
        table in "(en|fr|id|term|target|é|[-#(\" \t,;\n\r\u{feff}\u{a0}]){0,20}",
        markup in "(</?(term|termSec|langSec|conceptEntry|hi|ph)/?>|&#?[a1];|[é<&'\n]){0,6}",
        name in "g\\.(csv|tsv|tbx)",
        direction in "(en|é|-|)>(fr|en|)",
    ) {
        for text in [table, tbx("en", &[("en", &markup), ("fr", "chat")])] {
            match entries(&name, text.as_bytes(), &direction) {
                Ok(entries) => prop_assert!(entries.iter().all(|entry| !entry.source.trim().is_empty())),
                Err(message) => prop_assert!(message.starts_with(&name)),
            }
        }
    }
}
