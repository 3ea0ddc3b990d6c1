//! Turns padded sentences into one vector each: the mean embedding of the tokens that are not padding.

mod support;

use support::assert_close;
use tensor_expr::{Batch, Tensor, shape, tensor_expr};

const PADDING: u32 = 0;

type Matrix<T> = Tensor<T, shape![_, _]>;

/// `ids` has a row for each sentence, and `table` a row for each word. An empty sentence gives zeros.
fn pool(table: &Matrix<f32>, ids: &Matrix<u32>) -> Matrix<f32> {
    tensor_expr! {
        let mask = (ids != PADDING)[..., None];
        // Unlike a product with the mask, `where` also keeps out a NaN in the padding's embedding.
        sum(where(mask, table[ids], 0), axis = 1) / max(sum(mask, axis = 1), 1)
    }
}

fn main() {
    let mut table = tensor_expr!(random_normal::<f32>(1, [50, 6])).into_dyn();
    tensor_expr!(table[PADDING] = f32::NAN);
    let sentences = [vec![7, 21, 3, 49], vec![12], vec![], vec![5, 5, 30]];
    let sentences: Batch<_> =
        sentences.into_iter().map(|ids| Tensor::from_vec([ids.len()], ids).unwrap()).collect();

    let pooled = pool(&table, &sentences.pad_stack(PADDING).unwrap());
    println!("{pooled:.3}");

    // A batch needs no padding, and so no mask. Its mean of no tokens is NaN.
    let means = tensor_expr!(mean(table[sentences], axis = 0)).stack().unwrap();
    assert_close(&pooled, &tensor_expr!(where(is_nan(means), 0, means)), 1e-6);
    assert_eq!(tensor_expr!(pooled[1]), tensor_expr!(table[12]));
}

#[test]
fn ignores_the_padding() {
    main();
}
