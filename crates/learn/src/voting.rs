//! How a voted perceptron chooses a candidate. A *voter* is one of its weight vectors.

/// The index of the highest score. Of equal scores, the first wins.
pub fn argmax(scores: &[f32]) -> usize {
    (0..scores.len()).fold(0, |best, index| if scores[index] > scores[best] { index } else { best })
}

/// Each candidate's mean score. `voters` has, for each voter, its score of each candidate.
pub fn mean_scores(voters: &[Vec<f32>]) -> Vec<f32> {
    let candidates = voters.first().map_or(0, Vec::len);
    let mean = |candidate| {
        voters.iter().map(|scores| scores[candidate]).sum::<f32>() / voters.len() as f32
    };
    (0..candidates).map(mean).collect()
}

/// A score for each candidate that ranks by votes first, and among equal votes by mean score. Each
/// voter votes for the candidate that it scores highest.
///
/// A vote adds more than the range of the means. If those are `[1, 3]`, it adds 3, so one vote
/// more for the first candidate puts that ahead.
pub fn vote(voters: &[Vec<f32>]) -> Vec<f32> {
    let mut totals = mean_scores(voters);
    if voters.len() > 1 && !totals.is_empty() {
        let lowest = totals.iter().copied().fold(f32::INFINITY, f32::min);
        let one_vote = totals[argmax(&totals)] - lowest + 1.0;
        voters.iter().for_each(|scores| totals[argmax(scores)] += one_vote);
    }
    totals
}
