//! Products whose right operand is at most 8 by 4, and so stays in registers while the rows stream past.
//!
//! That is both one small matrix of a batch and a transform of millions of points. The first is bound by
//! call overhead and the second by memory, so these kernels skip the tier dispatch.

use super::lanes::Number;
use super::operand::Product;

/// A kernel for one pair of `k` and `n`. It needs a valid product with those extents.
type Kernel<T> = unsafe fn(&Product<T>);

/// The kernel for a right operand of `k` by `n`, if there is one.
#[inline(always)]
pub fn kernel<T: Number>(k: usize, n: usize) -> Option<Kernel<T>> {
    // Integers are rare here, and not worth the build time.
    if const { T::GEMM.is_none() } { None } else { float_kernel(k, n) }
}

#[inline(always)]
fn float_kernel<T: Number>(k: usize, n: usize) -> Option<Kernel<T>> {
    const fn of_depth<T: Number, const K: usize>() -> [Kernel<T>; 4] {
        [multiply::<T, K, 1>, multiply::<T, K, 2>, multiply::<T, K, 3>, multiply::<T, K, 4>]
    }
    let table = const {
        &[
            of_depth::<T, 1>(),
            of_depth::<T, 2>(),
            of_depth::<T, 3>(),
            of_depth::<T, 4>(),
            of_depth::<T, 5>(),
            of_depth::<T, 6>(),
            of_depth::<T, 7>(),
            of_depth::<T, 8>(),
        ]
    };
    table.get(k.wrapping_sub(1))?.get(n.wrapping_sub(1)).copied()
}

/// # Safety
///
/// `product` is valid, its `k` is `K` and its `n` is `N`.
unsafe fn multiply<T: Number, const K: usize, const N: usize>(product: &Product<T>) {
    let Product { m, a, b, out, .. } = *product;
    let mut right = [[T::ZERO; N]; K];
    // SAFETY: `i < m`, `p < K` and `j < N` stay within the valid product. Scalars need no CPU feature.
    unsafe {
        for (p, row) in right.iter_mut().enumerate() {
            for (j, element) in row.iter_mut().enumerate() {
                *element = *b.at(p, j);
            }
        }
        for i in 0..m {
            let mut sums = [T::ZERO; N];
            for (p, row) in right.iter().enumerate() {
                let left = *a.at(i, p);
                for j in 0..N {
                    sums[j] = sums[j].plus_product(left, row[j]);
                }
            }
            out.cast::<[T; N]>().add(i).write(sums);
        }
    }
}
