//! The kinds of HTML's elements, and which of the open ones are to be translated.

use super::tokens::StartTag;

/// The elements that no sentence runs through. Any other is inline, as an unknown one is in a browser.
const BLOCKS: &str = "address area article aside audio base blockquote body button canvas caption \
    center col colgroup datalist dd details dialog dir div dl dt fieldset figcaption figure footer \
    form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html iframe label legend li link \
    listing main map menu meta nav noembed noframes noscript object ol optgroup option p plaintext \
    pre rp rt script search section select source style summary table tbody td template text \
    textarea tfoot th thead title tr track ul video xmp";
/// The elements that have no end tag.
const VOID: &str = "area base br col embed frame hr img input link meta param source track wbr";
/// The elements whose content is code, unless they have `translate="yes"`.
const CODE: &str = "code kbd listing math pre samp tt var";
/// The elements whose content is not HTML.
const RAW_TEXT: &str = "iframe noembed noframe plaintext script style xmp";
/// Each start tag that ends an open element without an end tag, and the elements that it ends.
const IMPLIED_ENDS: [(&str, &str); 6] = [
    ("li", "li p"),
    ("dd dt", "dd dt p"),
    ("td th", "td th p"),
    ("tr", "td th tr p"),
    ("option optgroup", "option"),
    (
        "address article aside blockquote div dl footer form h1 h2 h3 h4 h5 h6 header hr nav ol p pre section table ul",
        "p",
    ),
];
/// How far up the element that an end tag closes is looked for, which keeps the time linear.
const MAX_SEARCHED: usize = 256;

fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == name)
}

pub(super) fn is_block(name: &str) -> bool {
    is_among(name, BLOCKS)
}

/// Whether no end tag will follow `tag`.
pub(super) fn stands_alone(tag: &StartTag) -> bool {
    tag.is_self_closing || is_among(&tag.name, VOID)
}

struct OpenElement {
    name: String,
    /// These two are of its content.
    translates: bool,
    shows_line_breaks: bool,
}

#[derive(Default)]
pub(super) struct OpenElements(Vec<OpenElement>);

impl OpenElements {
    /// Whether text at the current place is to be translated.
    pub fn translates(&self) -> bool {
        self.0.last().is_none_or(|open| open.translates)
    }

    /// Whether a browser shows the line breaks of text at the current place.
    pub fn shows_line_breaks(&self) -> bool {
        self.0.last().is_some_and(|open| open.shows_line_breaks)
    }

    /// Opens an element, and returns whether it is to be translated.
    pub fn start(&mut self, tag: &StartTag) -> bool {
        let name = &*tag.name;
        if let Some((_, ended)) = IMPLIED_ENDS.iter().find(|(starts, _)| is_among(name, starts)) {
            while self.0.pop_if(|open| is_among(&open.name, ended)).is_some() {}
        }
        // Sphinx's signatures and Pandoc's formulas are code. The text of an icon is the name of a glyph.
        let is_protected = |class: &str| {
            matches!((name, class), (_, "notranslate") | ("dt", "sig-object") | ("span", "math"))
                || regex!("^material-(?:icons|symbols)").is_match(class)
        };
        let has_class = |classes: &str| classes.split_ascii_whitespace().any(is_protected);
        let translates = match tag.attribute("translate").map(str::to_ascii_lowercase).as_deref() {
            _ if is_among(name, RAW_TEXT) => false,
            Some("yes" | "") => true,
            Some("no") => false,
            _ => {
                self.translates()
                    && !is_among(name, CODE)
                    && !tag.attribute("class").is_some_and(has_class)
            }
        };
        if !stands_alone(tag) {
            let white_space = tag.attribute("style").and_then(|it| it.split_once("white-space:"));
            let shows_line_breaks = match white_space {
                Some((_, value)) => regex!(r"^\s*(?:pre|break-spaces)").is_match(value),
                None => self.shows_line_breaks() || is_among(name, "pre textarea"),
            };
            self.0.push(OpenElement { name: name.to_owned(), translates, shows_line_breaks });
        }
        translates
    }

    /// Closes an element with those in it, and returns whether it was to be translated.
    pub fn end(&mut self, name: &str) -> bool {
        let Some(within) =
            self.0.iter().rev().take(MAX_SEARCHED).position(|open| open.name == name)
        else {
            return self.translates();
        };
        self.0.drain(self.0.len() - 1 - within..).next().is_some_and(|open| open.translates)
    }
}
