//! The list of metrics, and the construction of each from the settings that the user gives for all.

use crate::error_rates::per::Per;
use crate::error_rates::ter::Ter;
use crate::meteor::Meteor;
use crate::ngrams::chrf::Chrf;
use crate::ngrams::nist::Nist;
use crate::{Bleu, Document, Language, Metric, Preprocessing, Wer, WordNet};

/// One of the metrics, without its settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MetricKind {
    /// BLEU, as sacreBLEU computes it.
    Bleu,
    /// The F-score of character n-grams, as sacreBLEU computes it.
    Chrf,
    /// chrF with word unigrams and bigrams as well, as sacreBLEU computes it.
    ChrfPlusPlus,
    /// Translation edit rate, as sacreBLEU computes it.
    Ter,
    /// The NIST score, as mteval-v13a computes it.
    Nist,
    /// METEOR with the parameters of 2005, as the mean over segments.
    Meteor,
    /// Word error rate against the nearest reference (mWER).
    Wer,
    /// Position-independent error rate against the nearest reference (mPER).
    Per,
}

/// The settings for all metrics. Each metric uses only those that its definition leaves open.
#[derive(Clone, Copy, Debug)]
pub struct MetricSettings<'a> {
    /// The tokenizer and the case. As in sacreBLEU, chrF and TER ignore the tokenizer. TER and
    /// METEOR always lowercase.
    pub preprocessing: Preprocessing,
    /// The language of METEOR's stemmer, or `None` to match no stems.
    pub language: Option<Language>,
    /// The database of METEOR's synonyms, or `None` to match no synonyms.
    pub wordnet: Option<&'a WordNet>,
}

impl Default for MetricSettings<'_> {
    fn default() -> Self {
        Self {
            preprocessing: Preprocessing::default(),
            language: Some(Language::ENGLISH),
            wordnet: None,
        }
    }
}

impl MetricKind {
    /// Every metric.
    pub const ALL: [Self; 8] = [
        Self::Bleu,
        Self::Chrf,
        Self::ChrfPlusPlus,
        Self::Ter,
        Self::Nist,
        Self::Meteor,
        Self::Wer,
        Self::Per,
    ];

    /// The name in flags and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bleu => "bleu",
            Self::Chrf => "chrf",
            Self::ChrfPlusPlus => "chrf++",
            Self::Ter => "ter",
            Self::Nist => "nist",
            Self::Meteor => "meteor",
            Self::Wer => "wer",
            Self::Per => "per",
        }
    }

    /// The number of decimals to show. NIST scores are about a tenth of the others, and are
    /// customarily reported with four.
    pub fn digits(self) -> usize {
        if self == Self::Nist { 4 } else { 2 }
    }

    /// Builds the metric for one test set. Only NIST uses the `references`, for its weights.
    pub fn build<'a>(
        self,
        settings: MetricSettings<'a>,
        references: &[Document],
    ) -> Box<dyn Metric + 'a> {
        let MetricSettings { preprocessing, language, wordnet } = settings;
        let Preprocessing { tokenization, lowercase } = preprocessing;
        match self {
            Self::Bleu => Box::new(Bleu { tokenization, lowercase }),
            Self::Chrf => Box::new(Chrf { lowercase, with_word_ngrams: false }),
            Self::ChrfPlusPlus => Box::new(Chrf { lowercase, with_word_ngrams: true }),
            Self::Ter => Box::new(Ter),
            Self::Nist => {
                Box::new(Nist::new(preprocessing, references.iter().flat_map(Document::iter)))
            }
            Self::Meteor => Box::new(Meteor { tokenization, language, wordnet }),
            Self::Wer => Box::new(Wer { tokenization, lowercase }),
            Self::Per => Box::new(Per { tokenization, lowercase }),
        }
    }
}
