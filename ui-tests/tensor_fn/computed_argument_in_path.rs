use tensor_expr::{tensor, tensor_fn};

struct Scale<const N: usize>;

impl<const N: usize> Scale<N> {
    const FACTOR: usize = N;
}

tensor_fn! {
    fn scaled(x, N) { x * crate::Scale::<N>::FACTOR }
}

fn main() {
    const N: usize = 2;
    let x = tensor![1, 2, 3, 4];
    scaled!(x, N + 1);
}
