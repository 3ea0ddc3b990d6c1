//! Ragged batches give what their samples give one by one.

use tensor_expr::{Batch, Tensor, tensor_expr};

use crate::support::{Array, Case, Slice, assert_same, for_each_shape_within};

/// Up to a few hundred samples, of up to twice `rows` rows each.
fn ragged(case: &mut Case, [count, rows, cols]: [usize; 3]) -> Vec<Array<i64>> {
    let heights: Vec<_> = (0..count.min(300)).map(|_| case.below(2 * rows + 1)).collect();
    heights.into_iter().map(|rows| case.array(&[rows, cols], -99..=99)).collect()
}

fn scalars(values: impl Iterator<Item = i64>) -> Batch<Tensor<i64, ()>> {
    values.map(Tensor::scalar).collect()
}

#[test]
fn each_sample_has_its_own_slice_and_gain_and_shares_the_rest() {
    for_each_shape_within::<3>(200_000, |case, shape| {
        let (samples, b) = (ragged(case, shape), case.array::<i64>(&shape[2..], -99..=99));
        let placed: Vec<_> = samples.iter().map(|a| a.placed::<2>(case)).collect();
        let slices: Vec<_> = samples.iter().map(|a| Slice::any(case, a.shape[0])).collect();
        let (x, bias): (Batch<_>, _) = (placed.iter().map(|x| x.view()).collect(), b.placed::<1>(case));
        let (start, stop) = (scalars(slices.iter().map(|s| s.start)), scalars(slices.iter().map(|s| s.stop)));
        let (step, gain) = (scalars(slices.iter().map(|s| s.step)), scalars(0..samples.len() as i64));
        let results = tensor_expr!(x[start:stop:step] * gain + (bias - sum(bias)));
        assert_eq!(results.len(), samples.len());
        let shared = b.data.iter().sum::<i64>();
        for (at, got) in results.into_iter().enumerate() {
            assert_same(
                got,
                &samples[at].take(0, &slices[at].positions).zip(&b, |x, b| x * at as i64 + b - shared),
            );
        }
    });
}

#[test]
fn a_batch_is_updated_from_its_own_samples() {
    for_each_shape_within::<3>(200_000, |case, shape| {
        let (samples, form) = (ragged(case, shape), case.below(3));
        let mut placed: Vec<_> = samples.iter().map(|a| a.placed::<2>(case)).collect();
        let mut x: Batch<_> = placed.iter_mut().map(|x| x.view_mut()).collect();
        match form {
            0 => tensor_expr!(x += x * x),
            1 => tensor_expr!(x += x[::-1]),
            _ => tensor_expr!(x += sum(x, axis = 1, keepdims = true)),
        }
        for (got, a) in placed.iter().zip(&samples) {
            let added = match form {
                0 => a.map(|x| x * x),
                1 => a.reversed(0),
                _ => a.reduce(&[1], |lane| lane.iter().sum()).unsqueeze(1),
            };
            got.assert_holds(&a.zip(&added, |a, b| a + b));
        }
    });
}

#[test]
fn ragged_indices_pool_a_shared_table_into_one_dense_buffer() {
    for_each_shape_within::<3>(200_000, |case, [count, len, width]| {
        let (count, a) = (count.min(300), case.array::<i64>(&[11, width], -99..=99));
        let lens: Vec<_> = (0..count).map(|_| case.below(2 * len + 1)).collect();
        let lists: Vec<_> = lens.into_iter().map(|len| case.indices(&[len], 11)).collect();
        let (table, ids): (_, Batch<_>) =
            (a.placed::<2>(case), lists.iter().map(Array::dense::<1>).collect());
        let mut out = case.array::<i64>(&[count, width], 0..=9).placed::<2>(case);
        let mut rows = Batch::from_outer_mut(&mut *out);
        tensor_expr!(rows = sum(table[ids], axis = 0));
        let pooled =
            lists.iter().flat_map(|ids| a.gather(0, ids).reduce(&[0], |lane| lane.iter().sum()).data);
        out.assert_holds(&Array::new(&[count, width], pooled.collect()));
    });
}

#[test]
fn each_sample_scatters_through_its_own_indices() {
    for_each_shape_within::<3>(150_000, |case, shape| {
        let samples = ragged(case, shape);
        let x: Batch<_> = samples.iter().map(Array::dense::<2>).collect();
        let mut counts: Batch<_> = samples.iter().map(|_| Tensor::<i64, _>::zeros([7])).collect();
        tensor_expr!(counts[wrapped(x)] += x);
        for (got, a) in counts.into_iter().zip(&samples) {
            let zeros = Array::new(&[7], vec![0; 7]);
            assert_same(got, &zeros.updated(&a.map(|x| x.rem_euclid(7) as usize), a, |old, new| old + new));
        }
    });
}
