//! A save replaces a file whole, or not at all.

use std::fs;

use half::bf16;
use tensor_expr::{ErrorKind, Savable, npy, safetensors, tensor};

use crate::support::assert_refused;

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (path, x, halves) = (&folder.path().join("old"), tensor![1_u8], tensor![bf16::ONE]);
    fs::write(path, "old").unwrap();
    for (saved, cause) in [
        (npy::save(path, &halves), "NumPy has no type for bf16"),
        (npy::save_npz(path, [("a", &x as &dyn Savable), ("b", &halves)]), "array \"b\""),
        (npy::save_npz(path, [("a", &x), ("a", &x)]), "two tensors are named \"a\""),
        (safetensors::save(path, [("a", &x), ("a", &x)]), "two tensors are named \"a\""),
        (safetensors::save(path, [("__metadata__", &x)]), "keeps the name"),
    ] {
        assert_refused(saved, ErrorKind::File, &[path.to_str().unwrap(), cause]);
    }
    assert_refused(npy::save(folder.path(), &x), ErrorKind::File, &["not a regular file"]);
    assert_refused(npy::save(folder.path().join("none/x"), &x), ErrorKind::File, &["none/x"]);
    assert_eq!((fs::read(path).unwrap(), fs::read_dir(&folder).unwrap().count()), (b"old".to_vec(), 1));
}

#[test]
fn a_full_stream_is_an_error() {
    assert_refused(npy::write(&mut [0; 130][..], &tensor![1_u64]), ErrorKind::File, &["write"]);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (path, link, x) = (folder.path().join("x"), folder.path().join("link"), tensor![1_u8]);
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&path, &link).unwrap();
    npy::save(&link, &x).unwrap();
    assert_eq!(npy::load(&path).unwrap(), x.clone().into());
    assert_eq!((link.is_symlink(), path.metadata().unwrap().permissions().mode() & 0o777), (true, 0o640));

    let (early, circle) = (folder.path().join("early"), folder.path().join("circle"));
    symlink("later", &early).and(symlink("circle", &circle)).unwrap();
    npy::save(&early, &&mut x.clone()).unwrap();
    assert!(early.is_symlink() && folder.path().join("later").is_file());
    assert_refused(npy::save(circle, &x), ErrorKind::File, &["go in a circle"]);

    for name in ["x/", "link/", "x/.", "new/"] {
        assert_refused(
            npy::save(folder.path().join(name), &tensor![2_u8]),
            ErrorKind::File,
            &["of a folder"],
        );
    }
    assert_eq!(npy::load(&link).unwrap(), x.clone().into());

    fs::set_permissions(&path, fs::Permissions::from_mode(0o440)).unwrap();
    assert_refused(npy::save(&path, &x), ErrorKind::File, &["read-only"]);
}
