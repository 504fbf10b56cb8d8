//! An element as a tree, which keeps the place of its markup in the file.

use std::ops::Range;

/// A start tag, or the tag of an empty element.
pub(crate) struct Tag {
    /// With its namespace prefix.
    pub qualified_name: String,
    /// Each attribute's qualified name and value.
    pub attributes: Vec<(String, String)>,
    pub range: Range<usize>,
    pub line: usize,
}

impl Tag {
    /// The name without its namespace prefix.
    pub fn name(&self) -> &str {
        self.qualified_name.rsplit(':').next().unwrap_or_default()
    }

    /// The trimmed value of the attribute with this qualified `name`, unless it is empty.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let (_, value) = self.attributes.iter().find(|(key, _)| key == name)?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    /// The value of an attribute that is `yes` or `no`.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.attribute(name).map(|value| !matches!(value, "no" | "false"))
    }

    /// Its `xml:lang`, or the `lang` of older formats.
    pub fn language(&self) -> Option<&str> {
        self.attribute("xml:lang").or_else(|| self.attribute("lang"))
    }

    /// Whether its white space is significant, if it says so.
    pub fn preserves_space(&self) -> Option<bool> {
        self.attribute("xml:space").map(|value| value == "preserve")
    }
}

pub(crate) enum Node {
    Element(Element),
    /// All the text between two other nodes, decoded.
    Text(String),
    /// A reference to an entity of the document's own, at this range.
    Entity(Range<usize>),
}

pub(crate) struct Element {
    pub tag: Tag,
    pub children: Vec<Node>,
    /// For an empty element, this is the empty range after its tag.
    pub end_tag: Range<usize>,
}

impl Element {
    /// From its start tag through its end tag.
    pub fn range(&self) -> Range<usize> {
        self.tag.range.start..self.end_tag.end
    }

    /// What is between its tags.
    pub fn content(&self) -> Range<usize> {
        self.tag.range.end..self.end_tag.start
    }

    pub fn elements(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            _ => None,
        })
    }

    /// The first child element with this `name`.
    pub fn child(&self, name: &str) -> Option<&Self> {
        self.elements().find(|element| element.tag.name() == name)
    }

    /// The outermost elements within it that are `wanted`, in order.
    pub fn find_all(&self, wanted: fn(&Tag) -> bool) -> Vec<&Self> {
        let mut found = Vec::new();
        for element in self.elements() {
            match wanted(&element.tag) {
                true => found.push(element),
                false => found.extend(element.find_all(wanted)),
            }
        }
        found
    }

    /// Its text, with that of the elements within it.
    pub fn text(&self) -> String {
        let text = |node: &Node| match node {
            Node::Element(element) => element.text(),
            Node::Text(text) => text.clone(),
            Node::Entity(_) => String::new(),
        };
        self.children.iter().map(text).collect()
    }

    /// Whether it has nothing but white space.
    pub fn is_blank(&self) -> bool {
        self.children.iter().all(|node| matches!(node, Node::Text(text) if text.trim().is_empty()))
    }
}
