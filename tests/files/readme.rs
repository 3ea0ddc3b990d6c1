//! The README's example of files, which is no doctest because it needs a feature and a folder.

use tensor_expr::{Error, tensor};

fn example() -> Result<(), Error> {
    use tensor_expr::{npy, shape, tensor_expr};

    let x = npy::load("features.npy")?.cast::<f32, shape![_, _]>()?;
    let scaled = tensor_expr!((x - mean(x, axis = 0)) / std(x, axis = 0));
    npy::save("scaled.npy", &scaled)?;
    Ok(())
}

#[test]
fn it_is_the_code_above_and_scales_each_column() {
    let (_, rest) = include_str!("../../README.md").split_once("```rust,ignore").unwrap();
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(words(include_str!("readme.rs")).contains(&words(rest.split_once("```").unwrap().0)));

    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&folder).unwrap();
    tensor_expr::npy::save("features.npy", &tensor![[1_i64, 50], [3, 10]]).unwrap();
    example().unwrap();
    assert_eq!(tensor_expr::npy::load("scaled.npy").unwrap(), tensor![[-1.0_f32, 1.0], [1.0, -1.0]].into());
    std::env::set_current_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
}
