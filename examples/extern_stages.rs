//! Hands parts of an expression to other code: OpenBLAS, and a Rust function.
//!
//! `cargo run --release -p examples --features cblas --example extern_stages` needs OpenBLAS (Debian's libopenblas-dev).
//! For a stage written in C, see `dlpack::CFunction`; for one in Python, `examples/python`.

use tensor_expr::{Error, Tensor, View, ViewMut, cblas, explain, shape, tensor_expr, try_tensor_expr};

// The program chooses its BLAS. A crate such as `blas-src` would do the same.
#[link(name = "openblas")]
unsafe extern "C" {}

fn main() -> Result<(), Error> {
    multiply_with_blas()?;
    call_back_into_rust();
    Ok(())
}

fn multiply_with_blas() -> Result<(), Error> {
    let (n, l, m, bias) = (1024, 128, 235, 10);
    let a = Tensor::from_fn([n, l], |[i, k]| ((i * 31 + k * 17) % 101) as f32 / 101.0);
    let b = Tensor::from_fn([l, m], |[k, j]| ((k * 13 + j * 29) % 103) as f32 / 103.0);

    // The stage declares the type and extents of its output, and is then an operand like any other.
    let d = try_tensor_expr!(extern(cblas::matmul, a, b) -> f32[n, m] + bias)?;
    println!("{}", explain!(extern(cblas::matmul, a, b) -> f32[n, m] + bias));

    let error = tensor_expr!(let want = a @ b + bias; max(abs(d - want) / want)).item();
    println!("{n} by {l} by {m} through BLAS differs from `a @ b + {bias}` by a relative {error:.1e}");
    assert!(error <= 1e-5);

    // A stage can fail. This one checks the extents before BLAS sees them.
    let refused = try_tensor_expr!(extern(cblas::matmul, b, a) -> f32[n, m]).unwrap_err();
    println!("with the operands swapped: {refused}");
    Ok(())
}

/// A stage gets its inputs and then its outputs, all contiguous.
fn add_one(x: View<'_, f32, shape![_]>, mut out: ViewMut<'_, f32, shape![_]>) {
    let (x, out) = (x.as_slice().expect("contiguous"), out.as_mut_slice().expect("contiguous"));
    for (out, x) in out.iter_mut().zip(x) {
        *out = x + 1.0;
    }
}

fn call_back_into_rust() {
    let a = vec![1.0_f32, 2.0, 3.0];
    let y = tensor_expr!(extern(add_one, a * 2) -> f32[shape(a)[0]]);
    println!("add_one(a * 2) = {y}");
    assert_eq!(y.to_vec(), [3.0, 5.0, 7.0]);
}

#[test]
fn stages_agree_with_the_language() -> Result<(), Error> {
    main()
}
