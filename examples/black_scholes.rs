//! Prices European options by the Black-Scholes formula, in `f32` and `f64` from one definition.

mod support;

use std::f64::consts::SQRT_2;

use support::assert_close;
use tensor_expr::{Float, Tensor, shape, tensor_expr};

type Prices<T> = Tensor<T, shape![_]>;

/// The call and the put for each spot price. Scalar operands adapt to `T`, and lose no digits in `f64`.
fn price<T: Float>(
    spot: &Prices<T>,
    strike: f64,
    rate: f64,
    sigma: f64,
    years: f64,
) -> (Prices<T>, Prices<T>) {
    tensor_expr! {
        let spread = sigma * sqrt(years);
        let discounted = strike * exp(-rate * years);
        let d1 = log(spot / discounted) / spread + spread / 2;
        // Twice the normal distribution function, less one, at d1 and d2.
        let (e1, e2) = (erf(d1 / SQRT_2), erf((d1 - spread) / SQRT_2));
        ((spot * (1 + e1) - discounted * (1 + e2)) / 2, (discounted * (1 - e2) - spot * (1 - e1)) / 2)
    }
}

fn main() {
    let spot = tensor_expr!(linspace::<f64>(80, 120, 5)).into_dyn();
    let (call, put) = price(&spot, 100.0, 0.05, 0.2, 1.0);
    println!("spot {spot:.6}\ncall {call:.6}\nput  {put:.6}");

    // The textbook case, where the spot equals the strike.
    assert!((call[[2]] - 10.450584).abs() < 1e-6);
    assert!((put[[2]] - 5.573526).abs() < 1e-6);

    let (single, _) = price(&tensor_expr!(spot as f32), 100.0, 0.05, 0.2, 1.0);
    assert_close(&tensor_expr!(single as f64), &call, 1e-4);
}

#[test]
fn matches_the_textbook() {
    main();
}
