//! The weights of the log-linear model.

/// A weight for each named feature.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    names: Vec<String>,
    values: Vec<f32>,
}

impl FromIterator<(String, f32)> for Weights {
    fn from_iter<I: IntoIterator<Item = (String, f32)>>(pairs: I) -> Self {
        let (names, values) = pairs.into_iter().unzip();
        Self { names, values }
    }
}

impl Weights {
    /// The features' names, in the order of a candidate's values.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The weights, in the order of the names.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The weights, to change them.
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// The model score of these feature values.
    pub fn score(&self, features: &[f32]) -> f32 {
        let products = self
            .values
            .iter()
            .zip(features)
            .map(|(&weight, &value)| f64::from(weight) * f64::from(value));
        products.fold(0.0, |sum, product| sum + product) as f32
    }

    /// The index of the feature `name`, or a message that suggests the nearest name.
    pub fn position(&self, name: &str) -> Result<usize, String> {
        self.names
            .iter()
            .position(|known| known == name)
            .ok_or_else(|| self.unknown_feature_message(name, []))
    }

    /// The error message for the unknown feature `name`. It suggests the nearest of the known names
    /// and their `aliases`, if that takes at most one edit for every three bytes of `name`.
    pub fn unknown_feature_message<'a>(
        &'a self,
        name: &str,
        aliases: impl IntoIterator<Item = &'a str>,
    ) -> String {
        let shown: String = name.chars().take(60).collect();
        let distance = |known: &&str| {
            strsim::damerau_levenshtein(&known.to_lowercase(), &shown.to_lowercase())
        };
        // A name that differs only in its final number means another LM or score, and is no typo.
        let stem = |name: &str| name.trim_end_matches(char::is_numeric).to_owned();
        let is_near =
            |known: &&str| 3 * distance(known) <= shown.len() && stem(known) != stem(&shown);
        let names = self.names.iter().map(String::as_str).chain(aliases);
        match names.min_by_key(distance).filter(is_near) {
            Some(nearest) => format!("there is no feature {shown:?}; did you mean {nearest:?}?"),
            None => format!("there is no feature {shown:?} with this grammar and these LMs"),
        }
    }
}
