//! A linear axis with ticks at round values. Positions on it are percentages of its length, so that
//! plots stretch with the page.

use itertools::Itertools;

/// The range of the values is at most this many times the distance between ticks.
const MAX_INTERVALS: f64 = 5.0;

pub(super) struct Axis {
    low: f64,
    high: f64,
    tick_interval: f64,
}

pub(super) struct Tick {
    pub position: f64,
    pub text: String,
}

impl Axis {
    /// The shortest axis that starts and ends at a tick and includes all `values`, which must be
    /// finite.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let (min, max) = values.into_iter().minmax().into_option().unwrap_or_default();
        // If the values are equal but for rounding errors, padding gives the axis a length.
        let padding = if max - min > 1e-9 * max.abs() { 0.0 } else { (max.abs() / 10.0).max(0.5) };
        // Padding must not give negative ticks to values that are not negative.
        let (min, max) = ((min - padding).max(min.min(0.0)), max + padding);
        let min_interval = (max - min) / MAX_INTERVALS;
        let power_of_ten = 10f64.powf(min_interval.log10().floor());
        let tick_interval = [1.0, 2.0, 5.0]
            .into_iter()
            .find(|size| size * power_of_ten >= min_interval)
            .unwrap_or(10.0)
            * power_of_ten;
        Self {
            low: (min / tick_interval).floor() * tick_interval,
            high: (max / tick_interval).ceil() * tick_interval,
            tick_interval,
        }
    }

    /// The position of `value` on the axis, as a percentage rounded to two decimals.
    pub fn position(&self, value: f64) -> f64 {
        (1e4 * (value - self.low) / (self.high - self.low)).round() / 100.0
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let (scale, suffix) = if self.tick_interval >= 1e3 { (1e3, "k") } else { (1.0, "") };
        let digits = (-(self.tick_interval / scale).log10()).ceil().clamp(0.0, 12.0) as usize;
        let intervals = ((self.high - self.low) / self.tick_interval).round() as usize;
        let values = (0..=intervals).map(|count| self.low + count as f64 * self.tick_interval);
        let tick = |value: f64| Tick {
            position: self.position(value),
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
            assert!((0.0..=100.0).contains(&Axis::around([value; 2]).position(value)), "{value}");
        }
    }
}
