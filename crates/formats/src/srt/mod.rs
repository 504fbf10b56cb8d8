//! SubRip subtitles.
//!
//! A *cue* is the text that is on the screen for one span of time. A *turn* is what one speaker says
//! in one cue. The turns of a sentence are translated together, and the translation is dealt back
//! to them and to their lines. Numbers, times, dashes and the tags around a line stay in place.

mod cues;
mod sentences;

use hiero_io::Result;
use itertools::Itertools;

use crate::inline::Segment;
use crate::skeleton::{Edit, Extraction, Original, Skeleton, Translated, splice};
use crate::wrapping::{deal, join};
use cues::Turn;

pub(crate) fn extract(original: &Original) -> Result<Extraction> {
    let text = &original.text;
    let sentences = sentences::group(text, cues::read_turns(original)?);
    let segment = |turns: &Vec<Turn>| {
        let line = join(turns.iter().flat_map(|turn| turn.words(text)));
        Segment::of_text(turns[0].lines[0].whole.start, &line)
    };
    let segments = sentences.iter().map(segment).collect();
    Ok(Extraction {
        segments,
        skeleton: Box::new(Subtitles { sentences }),
        notes: Default::default(),
    })
}

struct Subtitles {
    /// The turns of each segment.
    sentences: Vec<Vec<Turn>>,
}

impl Skeleton for Subtitles {
    fn merge(&self, original: &Original, translations: &[Translated]) -> Vec<u8> {
        let (text, mut edits) = (&original.text, Vec::new());
        for (turns, (segment, translation)) in self.sentences.iter().zip(translations) {
            if segment.cells.ranges.is_empty() {
                continue;
            }
            let translation = translation.split(['\r', '\n']).join(" ");
            let models = turns.iter().map(|turn| join(turn.words(text))).collect_vec();
            let mut shown = "";
            for (turn, piece) in turns.iter().zip(deal(translation.trim(), &models)) {
                // With fewer words than cues, the last words stay on the screen.
                shown = if piece.is_empty() { shown } else { piece };
                let mut previous_end = None;
                for (line, piece) in
                    turn.lines.iter().zip(deal(shown, &turn.words(text).collect_vec()))
                {
                    if let Some(end) =
                        previous_end.replace(line.whole.end).filter(|_| piece.is_empty())
                    {
                        edits.push(Edit { range: end..line.whole.start, text: String::new() });
                    }
                    edits.push(Edit { range: line.words.clone(), text: piece.to_owned() });
                }
            }
        }
        original.encoding.encode(&splice(text, 0..text.len(), &edits))
    }
}
