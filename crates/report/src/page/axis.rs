//! A linear axis with round ticks. Places on it are percentages, so plots stretch with the page.

use itertools::Itertools;

/// The most intervals that the values span.
const INTERVALS: f64 = 5.0;

pub(super) struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

pub(super) struct Tick {
    pub place: f64,
    pub text: String,
}

impl Axis {
    /// The axis from the tick below the least of the finite `values` to that above the greatest.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let (least, most) = values.into_iter().minmax().into_option().unwrap_or_default();
        let room =
            if most - least > 1e-9 * most.abs() { 0.0 } else { (most.abs() / 10.0).max(0.5) };
        // Scores and losses that are not negative get no negative ticks.
        let (least, most) = ((least - room).max(least.min(0.0)), most + room);
        let rough = (most - least) / INTERVALS;
        let unit = 10f64.powf(rough.log10().floor());
        let step =
            [1.0, 2.0, 5.0].into_iter().find(|size| size * unit >= rough).unwrap_or(10.0) * unit;
        Self { low: (least / step).floor() * step, high: (most / step).ceil() * step, step }
    }

    /// From 0 to 100, in hundredths.
    pub fn place(&self, value: f64) -> f64 {
        (1e4 * (value - self.low) / (self.high - self.low)).round() / 100.0
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let (scale, suffix) = if self.step >= 1e3 { (1e3, "k") } else { (1.0, "") };
        let digits = (-(self.step / scale).log10()).ceil().clamp(0.0, 12.0) as usize;
        let intervals = ((self.high - self.low) / self.step).round() as usize;
        let values = (0..=intervals).map(|count| self.low + count as f64 * self.step);
        let tick = |value: f64| Tick {
            place: self.place(value),
            text: format!("{:.digits$}{}", value / scale, if value == 0.0 { "" } else { suffix }),
        };
        values.map(tick).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(values: &[f64]) -> String {
        Axis::around(values.iter().copied()).ticks().iter().map(|tick| &tick.text).join(" ")
    }

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        assert_eq!(ticks(&[36.4, 41.2]), "36 37 38 39 40 41 42");
        assert_eq!(ticks(&[0.012, 0.09]), "0.00 0.02 0.04 0.06 0.08 0.10");
        assert_eq!(ticks(&[50.0, 20_000.0]), "0 5k 10k 15k 20k");
    }

    #[test]
    fn equal_values_have_an_axis() {
        for value in [0.0, 100.0, -3.0, 1e-30] {
            assert!((0.0..=100.0).contains(&Axis::around([value; 2]).place(value)), "{value}");
        }
    }
}
