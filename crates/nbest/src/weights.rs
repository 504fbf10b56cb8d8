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
        let products = self.values.iter().zip(features).map(|(&w, &h)| f64::from(w) * f64::from(h));
        products.fold(0.0, |sum, product| sum + product) as f32
    }

    /// The position of the feature `name`, or a message that suggests the nearest name.
    pub fn position(&self, name: &str) -> Result<usize, String> {
        self.names.iter().position(|known| known == name).ok_or_else(|| {
            let shown: String = name.chars().take(60).collect();
            let distance = |known: &&String| {
                strsim::damerau_levenshtein(&known.to_lowercase(), &shown.to_lowercase())
            };
            // A numbered name is a further LM's, and no misspelling of the first's.
            let is_near = |known: &&String| {
                3 * distance(known) <= shown.len() && !shown.ends_with(char::is_numeric)
            };
            match self.names.iter().min_by_key(distance).filter(is_near) {
                Some(nearest) => {
                    format!("there is no feature {shown:?}; did you mean {nearest:?}?")
                }
                None => format!("there is no feature {shown:?} with this grammar and these LMs"),
            }
        })
    }
}
