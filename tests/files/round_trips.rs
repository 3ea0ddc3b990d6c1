//! What is saved loads again, and takes its memory once.

use std::collections::BTreeMap;

use half::bf16;
use tensor_expr::{AnyTensor, ErrorKind, Savable, Tensor, npy, safetensors, shape, tensor, tensor_expr};

use crate::support::{Random, assert_refused, capped, npy_bytes, safetensors_bytes};

#[test]
fn any_type_and_rank_comes_back() {
    let (mut random, folder) = (Random::new(1), tempfile::tempdir().unwrap());
    let path = folder.path().join("données");
    for count in 0..25 {
        let tensors = BTreeMap::from_iter((0..count).map(|k| (format!("层/{k}.\"w\".npy"), random.tensor())));
        npy::save_npz(&path, &tensors).unwrap();
        assert_eq!(npy::load_npz(&path).unwrap(), tensors);
        safetensors::save(&path, &tensors).unwrap();
        assert_eq!(safetensors::load(&path).unwrap(), tensors);
        assert_eq!(safetensors::read(&std::fs::read(&path).unwrap()).unwrap(), tensors);

        let mut bytes = Vec::new();
        tensors.values().for_each(|x| npy::write(&mut bytes, x).unwrap());
        let mut stream = &bytes[..];
        tensors.values().for_each(|x| assert_eq!(&npy::read(&mut stream).unwrap(), x));
        assert!(stream.is_empty());
    }
}

#[test]
fn every_bit_of_a_float_is_kept() {
    let (bits, mut bytes) = ([0x7fc0_1234, 0xffa0_0001, 0x8000_0000, 1], Vec::new());
    npy::write(&mut bytes, &Tensor::from_iter(bits.map(f32::from_bits))).unwrap();
    let x: Tensor<f32, shape![4]> = npy::read(&bytes[..]).unwrap().into_typed().unwrap();
    assert!(x.iter().map(|x| x.to_bits()).eq(bits));
}

#[test]
fn large_data_in_any_order_takes_its_memory_once() {
    const ROOM: usize = 3 << 19;
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Random::new(2));
    let path = folder.path().join("x.npy");
    for sizes in [[3, 700_001, 1], [2, 3, 350_003], [100 + random.below(50), 131, 127]] {
        let x = Tensor::from_iter(0..sizes.iter().product::<usize>() as u32).reshape(sizes).unwrap();
        let (size, turned, want) = (4 * x.len(), tensor_expr!(&x.T), AnyTensor::from(tensor_expr!(x.T)));
        capped(ROOM, || npy::save(&path, &turned)).unwrap();
        assert_eq!(capped(size + ROOM / 16, || npy::load(&path)).unwrap(), want);

        let data = Vec::from_iter(x.iter().flat_map(|element| element.to_be_bytes()));
        let bytes = npy_bytes("'>u4'", "True", &format!("({}, {}, {})", sizes[2], sizes[1], sizes[0]), &data);
        assert_eq!(capped(size + size / 8 + ROOM, || npy::read(&bytes[..])).unwrap(), want);

        capped(ROOM, || npy::save_npz(&path, [("x", &turned)])).unwrap();
        assert_eq!(capped(size + ROOM / 8, || npy::load_npz(&path)).unwrap()["x"], want);
        capped(ROOM, || safetensors::save(&path, [("x", &turned)])).unwrap();
        assert_eq!(capped(size + ROOM / 16, || safetensors::load(&path)).unwrap()["x"], want);
    }
}

#[test]
fn old_and_odd_files_load_as_in_numpy() {
    let read = |descr, shape, data| npy::read(&npy_bytes(descr, "False", shape, data)[..]).unwrap();
    assert_eq!(read("'|b1'", "(3,)", &[0, 2, 255]), tensor![false, true, true].into());
    assert_eq!(read("'<u1'", "(1L, 2L)", &[4, 5, 6]), tensor![[4_u8, 5]].into());
}

#[test]
fn a_view_borrows_what_is_aligned() {
    let folder = tempfile::tempdir().unwrap();
    let (path, flags, halves) = (folder.path().join("x"), tensor![true], tensor![bf16::ONE; 3]);
    safetensors::save(&path, [("a", &flags as &dyn Savable), ("b", &halves), ("c", &tensor![[7_u64]])])
        .unwrap();
    let bytes = std::fs::read(&path).unwrap();
    let view = safetensors::view::<bf16, shape![3]>(&bytes, "b").unwrap();
    assert_eq!(view, halves);
    assert!(bytes.as_ptr_range().contains(&view.as_slice().unwrap().as_ptr().cast()));
    assert_eq!(safetensors::view::<u64, shape![_, _]>(&bytes, "c").unwrap(), tensor![[7]]);

    assert_refused(
        safetensors::view::<f32, shape![3]>(&bytes, "b"),
        ErrorKind::Type,
        &["\"b\"", "bf16", "f32"],
    );
    assert_refused(
        safetensors::view::<bf16, shape![4]>(&bytes, "b"),
        ErrorKind::Shape,
        &["[3]", "shape![4]"],
    );
    assert_refused(
        safetensors::view::<bf16, shape![3]>(&bytes, "d"),
        ErrorKind::File,
        &["no tensor named \"d\""],
    );

    let skewed = safetensors_bytes("I32", "[1]", 4, 1, &(-5_i32).to_le_bytes());
    assert_refused(
        safetensors::view::<i32, shape![1]>(&skewed, "x"),
        ErrorKind::File,
        &["not aligned to 4 bytes"],
    );
    assert_eq!(safetensors::read(&skewed).unwrap()["x"], tensor![-5_i32].into());
    let odd = safetensors_bytes("BOOL", "[2]", 2, 0, &[1, 2]);
    assert_refused(safetensors::view::<bool, shape![2]>(&odd, "x"), ErrorKind::File, &["neither 0 nor 1"]);
}
