use tensor_expr::{tensor, tensor_fn};

tensor_fn! {
    fn frames(x, N) { windows(x, Fixed::<N>) }
}

fn main() {
    const N: usize = 2;
    let x = tensor![1, 2, 3, 4];
    frames!(x, N + 1);
}
