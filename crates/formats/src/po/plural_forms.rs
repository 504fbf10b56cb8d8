//! Which of a message's translations is used for which count: the `Plural-Forms` of a PO file.

use std::iter::Peekable;

use crate::language::Language;

const MAX_FORMS: usize = 20;
/// The longest expression, in bytes. The limit bounds the depth of its evaluation.
const MAX_EXPRESSION_BYTES: usize = 1000;
/// The counts that are tried. No language's rule has a longer period.
const COUNTS: usize = 200;
/// What gettext assumes of a file that does not say.
const DEFAULT_RULE: &str = "nplurals=2; plural=(n != 1);";
/// The rules of the languages that have another, for whole numbers.
const RULES: [(&str, &str); 14] = [
    ("bo id ja jv km ko lo ms my su th vi zh", "nplurals=1; plural=0;"),
    ("am bn fa fr gu hi hy kn ln oc pa pt-BR ti", "nplurals=2; plural=(n > 1);"),
    ("is mk", "nplurals=2; plural=(n%10 != 1 || n%100 == 11);"),
    (
        "be bs hr ru sr uk",
        "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2);",
    ),
    ("cs sk", "nplurals=3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2);"),
    ("pl", "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2);"),
    (
        "lt",
        "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>19) ? 1 : 2);",
    ),
    ("lv", "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n!=0 ? 1 : 2);"),
    ("ro", "nplurals=3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2);"),
    ("sl", "nplurals=4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3);"),
    (
        "mt",
        "nplurals=4; plural=(n==1 ? 0 : n==0 || (n%100>1 && n%100<11) ? 1 : n%100>10 && n%100<20 ? 2 : 3);",
    ),
    ("ga", "nplurals=5; plural=(n==1 ? 0 : n==2 ? 1 : n>2 && n<7 ? 2 : n>6 && n<11 ? 3 : 4);"),
    ("cy", "nplurals=6; plural=(n<4 ? n : n==6 ? 4 : 5);"),
    ("ar", "nplurals=6; plural=(n<3 ? n : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5);"),
];

/// The `Plural-Forms` of `language`.
pub(super) fn usual_rule(language: Option<&str>) -> &'static str {
    let language = Language::new(language.unwrap_or_default());
    let is_it = |code| Language::new(code).covers(&language);
    RULES
        .iter()
        .find(|(codes, _)| codes.split(' ').any(is_it))
        .map_or(DEFAULT_RULE, |&(_, rule)| rule)
}

pub(super) struct PluralForms {
    pub count: usize,
    /// The form for each count below [`COUNTS`].
    indices: Vec<usize>,
}

impl Default for PluralForms {
    fn default() -> Self {
        Self::parse(DEFAULT_RULE).expect("it is valid")
    }
}

impl PluralForms {
    pub fn parse(field: &str) -> Option<Self> {
        let count = regex!(r"nplurals\s*=\s*([0-9]+)").captures(field)?[1].parse().ok()?;
        let expression = regex!(r"\bplural\s*=([^;]*)").captures(field)?.get(1)?.as_str();
        if !(1..=MAX_FORMS).contains(&count) || expression.len() > MAX_EXPRESSION_BYTES {
            return None;
        }
        let tokens = regex!(r"[0-9]+|[=!<>]=|&&|\|\||\S").find_iter(expression);
        let tokens: Vec<_> = tokens.map(|token| token.as_str()).collect();
        let index = |n| {
            let mut evaluation = Evaluation { tokens: tokens.iter().copied().peekable(), n };
            let index = evaluation.conditional().filter(|_| evaluation.tokens.next().is_none())?;
            // This is what gettext does with an index that is too high.
            Some(if index < count { index } else { 0 })
        };
        Some(Self { count, indices: (0..COUNTS).map(index).collect::<Option<_>>()? })
    }

    /// The form for a small `count`.
    pub fn index(&self, count: usize) -> usize {
        self.indices[count]
    }

    /// The form that is most like the source's plural.
    pub fn general_plural(&self) -> usize {
        self.index(5)
    }

    /// Whether the form for 1 is also that for larger counts, as the Russian one is for 21.
    pub fn singular_is_shared(&self) -> bool {
        self.indices[2..].contains(&self.index(1))
    }
}

/// The evaluation of an expression of C for one `n`, by recursive descent.
struct Evaluation<I: Iterator> {
    tokens: Peekable<I>,
    n: usize,
}

impl<'a, I: Iterator<Item = &'a str>> Evaluation<I> {
    /// From the loosest binding to the tightest.
    const OPERATORS: [&'static [&'static str]; 6] =
        [&["||"], &["&&"], &["==", "!="], &["<", ">", "<=", ">="], &["+", "-"], &["*", "/", "%"]];

    fn conditional(&mut self) -> Option<usize> {
        let condition = self.binary(0)?;
        if self.tokens.next_if_eq(&"?").is_none() {
            return Some(condition);
        }
        let then = self.conditional()?;
        self.tokens.next_if_eq(&":")?;
        let otherwise = self.conditional()?;
        Some(if condition != 0 { then } else { otherwise })
    }

    /// Evaluates operands that are joined by operators of this `level` or a tighter one.
    fn binary(&mut self, level: usize) -> Option<usize> {
        let level_of = |token: &str| Self::OPERATORS.iter().position(|it| it.contains(&token));
        let mut left = self.operand()?;
        while let Some(operator) = self.tokens.next_if(|token| level_of(token) >= Some(level)) {
            let right = self.binary(level_of(operator)? + 1)?;
            left = match operator {
                "||" => usize::from(left != 0 || right != 0),
                "&&" => usize::from(left != 0 && right != 0),
                "==" => usize::from(left == right),
                "!=" => usize::from(left != right),
                "<" => usize::from(left < right),
                ">" => usize::from(left > right),
                "<=" => usize::from(left <= right),
                ">=" => usize::from(left >= right),
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "*" => left.wrapping_mul(right),
                "/" => left.checked_div(right).unwrap_or(0),
                _ => left.checked_rem(right).unwrap_or(0),
            };
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<usize> {
        match self.tokens.next()? {
            "n" => Some(self.n),
            "!" => Some(usize::from(self.operand()? == 0)),
            "(" => self.conditional().filter(|_| self.tokens.next() == Some(")")),
            number => number.parse().ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_give_the_forms_that_the_languages_have() {
        let forms = |language| {
            let forms = PluralForms::parse(usual_rule(Some(language))).unwrap();
            [0, 1, 2, 5, 11, 21, 22, 103].map(|count| forms.index(count))
        };
        assert_eq!(forms("de"), [1, 0, 1, 1, 1, 1, 1, 1]);
        assert_eq!((forms("pt_BR")[0], forms("pt")[0]), (0, 1));
        assert_eq!(forms("ru_RU"), [2, 0, 1, 2, 2, 0, 1, 1]);
        assert_eq!(forms("pl"), [2, 0, 1, 2, 2, 2, 1, 1]);
        assert_eq!(forms("ar"), [0, 1, 2, 3, 4, 4, 4, 3]);
        for (_, rule) in RULES {
            let forms = PluralForms::parse(rule).unwrap();
            assert!((0..forms.count).all(|form| forms.indices.contains(&form)), "{rule}");
        }
    }
}
