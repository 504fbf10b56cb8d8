//! Tells a table's header from its first pair.
//!
//! The sides of a pair mean the same, and the names of two columns do not. So "Deutsch, English"
//! and "source, target" are headers, while "Deutsch, German" is a pair.

use isolang::Language;

use super::rows::Row;

/// Each entry has the words for one thing that a column is named after. Other languages are known by
/// their English names and two-letter codes.
const NAMES: &[&str] = &[
    "source src original input quelle quelltext ausgangstext origen",
    "target tgt trg translation translated output reference ref ziel zieltext übersetzung cible \
     traduction destino traducción",
    "ar ara arabic",
    "bg bul bulgarian",
    "bn ben bengali",
    "cs ces czech",
    "da dan danish dansk",
    "de deu ger german deutsch allemand alemán",
    "el ell greek",
    "en eng english englisch anglais inglés",
    "es spa spanish español spanisch espagnol",
    "et est estonian",
    "fa fas persian",
    "fi fin finnish suomi",
    "fr fra fre french français französisch francés",
    "he heb hebrew",
    "hi hin hindi",
    "hu hun hungarian magyar",
    "id ind indonesian",
    "it ita italian italiano",
    "ja jp jpn japanese 日本語",
    "ko kor korean 한국어",
    "nl nld dutch nederlands",
    "no nb nor norwegian norsk",
    "pl pol polish polski",
    "pt por portuguese português",
    "ro ron romanian",
    "ru rus russian русский",
    "sv swe swedish svenska",
    "sw swa swahili",
    "th tha thai",
    "tr tur turkish türkçe",
    "uk ukr ukrainian українська",
    "vi vie vietnamese",
    "zh zho chinese 中文",
];
/// Words that may go with those, as in `source_text`.
const FILLERS: &[&str] =
    &["text", "sentence", "sentences", "segment", "lang", "language", "column"];

/// Whether `row` names the columns of the rows `below`, whose sides are the `chosen` ones.
pub(super) fn is_header(row: &Row, chosen: Option<[usize; 2]>, below: &[Row]) -> bool {
    let cell = |index: usize| row.fields.get(index).map_or("", |field| &field.text);
    let cells: Vec<&str> = match chosen {
        Some(chosen) => chosen.map(cell).into(),
        None => (0..row.fields.len()).map(cell).collect(),
    };
    let names: Vec<_> = cells.iter().filter_map(|cell| meaning(cell)).collect();
    let names_sides = names.iter().any(|name| *name != names[0]);
    // A language that is not listed has a code like that of the other side, which is.
    let is_code = |cell: &&str| cell.len() <= 3 && cell.bytes().all(|it| it.is_ascii_lowercase());
    let has_sentences = || {
        let is_sentence = |row: &&Row| row.fields.iter().any(|it| it.text.trim().contains(' '));
        2 * below.iter().filter(is_sentence).count() > below.len()
    };
    let has_codes = names.len() == 1 && cells.iter().all(is_code) && has_sentences();
    let heads_numbers = (0..row.fields.len()).any(|index| {
        let is_number = |text: &str| text.trim().parse::<f64>().is_ok();
        let mut column = below.iter().filter(|row| !row.is_blank()).peekable();
        let is_side = chosen.is_none_or(|chosen| chosen.contains(&index));
        !is_side
            && !is_number(cell(index))
            && column.peek().is_some()
            && column.all(|row| row.fields.get(index).is_some_and(|field| is_number(&field.text)))
    });
    names_sides || has_codes || heads_numbers
}

/// What a cell's words stand for, if they could all be part of a column's name.
fn meaning(cell: &str) -> Option<Vec<String>> {
    let is_divider = |c: char| {
        c.is_whitespace() || "_-()[]:#".contains(c) || (c == '.' && !cell.trim_end().ends_with('.'))
    };
    let mut meaning = Vec::new();
    for word in cell.split(is_divider).filter(|word| !word.is_empty()) {
        let lowercase = word.to_lowercase();
        let stem = lowercase.trim_end_matches(|c: char| c.is_ascii_digit());
        let entry = NAMES.iter().find(|entry| entry.split(' ').any(|name| name == stem));
        let entry = entry.copied().or_else(|| other_language(word));
        // As in `en-US` and `deu_Latn`.
        let is_subtag = !meaning.is_empty()
            && !cell.contains(' ')
            && matches!(word.len(), 2 | 4)
            && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        let is_region = !meaning.is_empty() && cell.contains(&format!("({word})"));
        let is_number = stem.is_empty() && cell.contains(char::is_alphabetic);
        if entry.is_none() && !FILLERS.contains(&stem) && !is_subtag && !is_region && !is_number {
            return None;
        }
        meaning.push(format!("{}{}", entry.unwrap_or(stem), &lowercase[stem.len()..]));
    }
    Some(meaning).filter(|meaning| !meaning.is_empty())
}

/// The ISO 639-3 code of the language that has this English name or two-letter code.
fn other_language(word: &str) -> Option<&'static str> {
    let language = Language::from_639_1(&word.to_lowercase()).or_else(|| Language::from_name(word));
    language.map(|language| language.to_639_3())
}
