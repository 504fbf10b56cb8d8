//! Decides whether the first row of a table is a header or a sentence pair.
//!
//! The two sides of a pair mean the same, and the names of two columns do not. So "Deutsch,
//! English" and "source, target" are headers, while "Deutsch, German" is a pair.

use isolang::Language;

use super::rows::Row;

/// Each entry lists the synonyms for one side or language that a column may be named after.
/// Its first word is `source`, `target` or the language's two-letter code.
/// Languages that are not listed are recognized by their English names and two-letter codes.
pub const COLUMN_NAMES: &[&str] = &[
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
/// Words that may accompany those names, as in `source_text`.
const FILLERS: &[&str] =
    &["text", "sentence", "sentences", "segment", "lang", "language", "column"];

/// Whether `row` is the header of the rows `below`. `chosen` has the indices of the source's column
/// and the target's, if the user gave them.
pub(super) fn is_header(row: &Row, chosen: Option<[usize; 2]>, below: &[Row]) -> bool {
    let cell = |index: usize| row.fields.get(index).map_or("", |field| &field.text);
    let cells: Vec<&str> = match chosen {
        Some(chosen) => chosen.map(cell).into(),
        None => (0..row.fields.len()).map(cell).collect(),
    };
    let names: Vec<_> = cells.iter().filter_map(|cell| canonical_name(cell)).collect();
    let has_different_names = names.iter().any(|name| *name != names[0]);
    // In a header such as "es, aym", one cell is a known language and the other only looks like a
    // code. Such a row is a header if most rows below it have a field of several words.
    let is_code =
        |cell: &&str| cell.len() <= 3 && cell.bytes().all(|byte| byte.is_ascii_lowercase());
    let has_sentences = || {
        let is_sentence =
            |row: &&Row| row.fields.iter().any(|field| field.text.trim().contains(' '));
        2 * below.iter().filter(is_sentence).count() > below.len()
    };
    let has_codes = names.len() == 1 && cells.iter().all(is_code) && has_sentences();
    // A column other than the two chosen ones, such as an id, has only numbers below this row, and
    // no number in it.
    let labels_numeric_column = (0..row.fields.len()).any(|index| {
        let is_number = |text: &str| text.trim().parse::<f64>().is_ok();
        let mut column = below.iter().filter(|row| !row.is_blank()).peekable();
        let is_side = chosen.is_none_or(|chosen| chosen.contains(&index));
        !is_side
            && !is_number(cell(index))
            && column.peek().is_some()
            && column.all(|row| row.fields.get(index).is_some_and(|field| is_number(&field.text)))
    });
    has_different_names || has_codes || labels_numeric_column
}

/// The words of `cell` in a form in which synonyms are equal, so that "Deutsch" and "German" give
/// the same result. `None` unless every word could be part of a column's name.
fn canonical_name(cell: &str) -> Option<Vec<String>> {
    // A dot divides words, as in `text.de`, unless the cell ends in one, as a sentence does.
    let is_divider = |c: char| {
        c.is_whitespace() || "_-()[]:#".contains(c) || (c == '.' && !cell.trim_end().ends_with('.'))
    };
    let mut canonical = Vec::new();
    for word in cell.split(is_divider).filter(|word| !word.is_empty()) {
        let lowercase = word.to_lowercase();
        // Trailing digits, as in `ref2`, are set aside for the look-up, and put back afterwards.
        let stem = lowercase.trim_end_matches(|c: char| c.is_ascii_digit());
        let entry = COLUMN_NAMES.iter().find(|entry| entry.split(' ').any(|name| name == stem));
        let entry = entry.copied().or_else(|| other_language(word));
        // As in `en-US` and `deu_Latn`.
        let is_subtag = !canonical.is_empty()
            && !cell.contains(' ')
            && matches!(word.len(), 2 | 4)
            && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        // As in `Portuguese (Brazil)`.
        let is_region = !canonical.is_empty() && cell.contains(&format!("({word})"));
        let is_number = stem.is_empty() && cell.contains(char::is_alphabetic);
        if entry.is_none() && !FILLERS.contains(&stem) && !is_subtag && !is_region && !is_number {
            return None;
        }
        canonical.push(format!("{}{}", entry.unwrap_or(stem), &lowercase[stem.len()..]));
    }
    Some(canonical).filter(|canonical| !canonical.is_empty())
}

/// The ISO 639-3 code of the language that has this English name or two-letter code.
fn other_language(word: &str) -> Option<&'static str> {
    let language = Language::from_639_1(&word.to_lowercase()).or_else(|| Language::from_name(word));
    language.map(|language| language.to_639_3())
}
