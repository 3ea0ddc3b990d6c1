//! Functions for another crate to call.

/// Keeps a root away from zero.
pub const EPSILON: f64 = 1e-6;

arrays::tensor_fn! {
    /// Divides each row by its root mean square.
    pub fn rms_norm(x, gain) {
        x * rsqrt(mean_square!(x) + crate::EPSILON) * gain
    }

    /// A smooth step from 0 to 1.
    pub fn smooth_step(x, low, high) {
        let t = clamp((x - low) / (high - low), 0, 1);
        square!(t) * (3 - 2 * t)
    }

    fn mean_square(x) { mean(square!(x), axis = -1, keepdims = true) }
    fn square(x) { x * x }
}

/// Functions of positions.
pub mod rotary {
    arrays::tensor_fn! {
        /// Rotates each pair of features by its angle.
        pub fn rope(x, cos, sin) {
            let (a, b) = (x[..., ::2], x[..., 1::2]);
            stack([a * cos - b * sin, a * sin + b * cos], axis = -1)
        }

        /// The same, of normalised features.
        pub fn normed_rope(x, cos, sin) { rope!(super::rms_norm!(x, 1), cos, sin) }
    }
}
