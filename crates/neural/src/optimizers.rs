//! The constants of the two optimizers, which every device shares.
//!
//! AdamW updates all weights, or all but the linear layers' matrices if Muon (Jordan et al. 2024)
//! updates those. Muon steps by the orthogonalized Nesterov momentum, which is scaled to about the
//! size of Adam's step, as in Liu et al. (2025). So both share one learning rate.

/// The decay rates of Adam's first and second moments. The first is also that of Muon's momentum.
pub const BETAS: [f64; 2] = [0.9, 0.98];
/// Adam's ε.
pub const EPSILON: f64 = 1e-8;
/// A gradient with a greater norm is scaled down to this one.
pub const MAX_GRADIENT_NORM: f64 = 1.0;

/// The coefficients of the Newton-Schulz polynomial ax + bx³ + cx⁵, which moves each singular value
/// towards 1.
pub const NEWTON_SCHULZ_COEFFICIENTS: [f64; 3] = [3.4445, -4.775, 2.0315];
/// How often that polynomial is applied.
pub const NEWTON_SCHULZ_ITERATIONS: usize = 5;
/// Muon divides a momentum by its norm, or by this if that is less.
pub const MIN_MOMENTUM_NORM: f64 = 1e-7;

/// The factor that gives an orthogonalized matrix a root mean square of 0.2. It has one of
/// 1/√`longer_side` before.
pub fn muon_scale(longer_side: usize) -> f64 {
    0.2 * (longer_side as f64).sqrt()
}
