//! Files that hold no tensor, or are damaged, give an error under a cap on memory.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::path::Path;
use std::{fs, io};

use tensor_expr::{AnyTensor, Error, ErrorKind, npy, safetensors};

use crate::support::{Random, assert_refused, capped, npy_bytes, safetensors_bytes};

const CAP: usize = 1 << 20;

type Load = fn(&Path) -> Result<Vec<AnyTensor>, Error>;
const NPY: Load = |path| npy::load(path).map(|x| vec![x]);
const STREAM: Load = |path| npy::read(fs::File::open(path).unwrap()).map(|x| vec![x]);
const NPZ: Load = |path| npy::load_npz(path).map(|all| all.into_values().collect());
const SAFETENSORS: Load = |path| safetensors::load(path).map(|all| all.into_values().collect());

#[track_caller]
fn assert_fault(load: Load, bytes: &[u8], cause: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    assert_refused(
        capped(CAP, || load(file.path())),
        ErrorKind::File,
        &[file.path().to_str().unwrap(), cause],
    );
}

#[test]
fn an_npy_file_without_a_tensor_says_why() {
    let nested = format!("{}1,{}", "(".repeat(2000), ")".repeat(2000));
    for (descr, shape, cause) in [
        ("'<U3'", "(2,)", "strings of type '<U3'"),
        ("'|O'", "(2,)", "Python objects"),
        ("[('a', '<f4'), ('b', '<i4')]", "(2,)", "records"),
        (if cfg!(feature = "complex") { "'<c32'" } else { "'<c8'" }, "(2,)", "complex numbers"),
        ("'<M8[ns]'", "(2,)", "dates or times"),
        ("'<f16'", "(1,)", "'<f16'"),
        ("'<f4'", "(1, 1, 1, 1, 1, 1, 1)", "more than 6 axes"),
        ("'<f4'", "(5,)", "needs 20 bytes, but there are 16"),
        ("'<f4'", "(1000000, 1000000)", "needs 4000000000000 bytes, but there are 16"),
        ("'<f4'", "(4611686018427387904,)", "overflows"),
        ("'<f4'", "(4294967296, 4294967296, 0)", "overflows"),
        ("'<f4'", "(-1,)", "shape"),
        ("'<f4'", &nested, "damaged"),
    ] {
        let bytes = npy_bytes(descr, "False", shape, &[0; 16]);
        assert_fault(NPY, &bytes, cause);
        assert_refused(capped(CAP, || npy::read(&bytes[..])), ErrorKind::File, &[cause]);
    }
    assert_fault(NPY, b"", "truncated");
    assert_fault(NPY, b"1.0,2.0\n3.0,4.0\n", "does not start as a .npy file");
    assert_fault(NPY, b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}", "claims 4294967295 bytes");
    assert_fault(NPY, b"PK\x03\x04 and so on", "load_npz");
    assert_fault(NPZ, &npy_bytes("'<f4'", "False", "()", &[0; 4]), "not a whole .npz archive");
}

#[test]
fn a_safetensors_file_without_a_tensor_says_why() {
    for (dtype, shape, claimed, cause) in [
        ("F8_E4M3", "[4]", 4, "tensor \"x\": there is no element type for F8_E4M3"),
        ("U8", "[1,1,1,1,1,1,4]", 4, "more than 6 axes"),
        ("U8", "[5]", 4, "damaged"),
        ("U8", "[2]", 2, "claims 2 bytes, but there are 4"),
        ("U8", "[4000000000000]", 4_000_000_000_000, "claims 4000000000000 bytes, but there are 4"),
        ("U8", "[4294967296,4294967296]", 4, "overflow"),
    ] {
        assert_fault(SAFETENSORS, &safetensors_bytes(dtype, shape, claimed, 0, &[0; 4]), cause);
    }
    assert_fault(SAFETENSORS, b"", "truncated");
    assert_fault(SAFETENSORS, &99_000_000_u64.to_le_bytes(), "claims 99000000 of at most 0 bytes");
}

#[test]
fn a_changed_name_loses_no_array() {
    let (file, x) = (tempfile::NamedTempFile::new().unwrap(), tensor_expr::tensor![1_u8]);
    npy::save_npz(&file, [("arr_0", &x), ("arr_1", &x)]).unwrap();
    let mut bytes = fs::read(&file).unwrap();
    let last = bytes.windows(5).rposition(|name| name == b"arr_1").unwrap() + 4;
    for digit in *b"02" {
        bytes[last] = digit;
        assert_fault(NPZ, &bytes, "name");
    }
}

#[test]
fn two_members_of_one_name_are_refused() {
    let (file, x) = (tempfile::NamedTempFile::new().unwrap(), tensor_expr::tensor![1_u8]);
    npy::save_npz(&file, [("first", &x), ("b", &x)]).unwrap();
    let mut bytes = fs::read(&file).unwrap();
    while let Some(at) = bytes.windows(5).position(|name| name == b"b.npy") {
        bytes[at..at + 5].copy_from_slice(b"first");
    }
    assert_fault(NPZ, &bytes, "two arrays named \"first\"");
}

#[test]
fn a_missing_file_keeps_the_error_of_the_system() {
    for load in [NPY, NPZ, SAFETENSORS] {
        let error = load(Path::new("no/such/file")).unwrap_err();
        assert_eq!(
            error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(),
            io::ErrorKind::NotFound
        );
        assert_refused(Err::<(), _>(error), ErrorKind::File, &["no/such/file"]);
    }
}

#[test]
fn a_cut_file_is_refused_and_a_changed_one_does_no_harm() {
    let (mut random, folder) = (Random::new(3), tempfile::tempdir().unwrap());
    let path = &folder.path().join("x");
    for round in 0..80 {
        let tensors = BTreeMap::from([("a", random.tensor()), ("b", random.tensor())]);
        let (load, saved) = match round % 4 {
            0 => (NPY, npy::save(path, &tensors["a"])),
            1 => (STREAM, npy::save(path, &tensors["a"])),
            2 => (NPZ, npy::save_npz(path, &tensors)),
            _ => (SAFETENSORS, safetensors::save(path, &tensors)),
        };
        let whole = saved.map(|()| fs::read(path).unwrap()).unwrap();
        for _ in 0..25 {
            fs::write(path, &whole[..random.below(whole.len())]).unwrap();
            assert!(capped(CAP, || load(path)).is_err(), "round {round}");

            // The headers are at the start, and an archive's directory is at the end.
            let (mut changed, near) = (whole.clone(), random.below(whole.len().min(200)));
            let at = [near, whole.len() - 1 - near][random.below(2)];
            changed[at] = [random.below(256) as u8, b'9', 0xff][random.below(3)];
            fs::write(path, changed).unwrap();
            // Only an archive has checksums.
            if let (Ok(loaded), 2) = (capped(CAP, || load(path)), round % 4) {
                assert!(
                    loaded.iter().all(|x| tensors.values().any(|saved| saved == x)),
                    "round {round}, byte {at}"
                );
            }
        }
    }
}
