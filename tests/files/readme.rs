//! The README's example of files, which is no doctest because it needs a feature and a folder.

use std::sync::{Mutex, PoisonError};

use tensor_expr::{Error, tensor};

/// Whether `source` has that code, however each is indented.
pub fn has_code(source: &str, code: &str) -> bool {
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    words(source).contains(&words(code))
}

/// The current folder is the whole process's, so tests take turns.
pub fn in_an_empty_folder(work: impl FnOnce()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&folder).unwrap();
    work();
    std::env::set_current_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
}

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
    assert!(has_code(include_str!("readme.rs"), rest.split_once("```").unwrap().0));

    in_an_empty_folder(|| {
        tensor_expr::npy::save("features.npy", &tensor![[1_i64, 50], [3, 10]]).unwrap();
        example().unwrap();
        let scaled = tensor_expr::npy::load("scaled.npy").unwrap();
        assert_eq!(scaled, tensor![[-1.0_f32, 1.0], [1.0, -1.0]].into());
    });
}
