//! Making, converting and comparing tensors and views.

use tensor_expr::{Dyn, ErrorKind, Fixed, Tensor, View, ViewMut, shape, tensor};

use crate::support::{assert_error, grid, panic_message};

#[test]
fn a_shape_argument_decides_which_axes_are_static() {
    let image: Tensor<u8, (Dyn, Dyn, Fixed<3>)> = Tensor::zeros((1, 2, Fixed::<3>));
    assert_eq!((image.shape(), image.len(), image.layout()), ([1, 2, 3], 6, ""));
    assert_eq!(image.as_slice(), [0; 6]);
    let flags: Tensor<bool, shape![_, _]> = Tensor::full([2, 1], true);
    assert_eq!(flags.to_vec(), [true, true]);
    let scalar: Tensor<f64, shape![]> = Tensor::scalar(2.5);
    assert_eq!((scalar.item(), scalar.len(), scalar[[]]), (2.5, 1, 2.5));
}

#[test]
fn the_tensor_macro_takes_rust_expressions_and_gives_a_static_shape() {
    let n = 4;
    let m: Tensor<i64, shape![2, 1, 2]> = tensor![[[1, n + 1]], [[n.min(3), -n]],];
    assert_eq!(m.to_vec(), [1, 5, 3, -4]);
}

#[test]
fn from_fn_visits_positions_in_row_major_order() {
    let mut visited = Vec::new();
    let counts = Tensor::from_fn([2, 1, 2], |index| {
        visited.push(index);
        visited.len()
    });
    assert_eq!(counts.to_vec(), [1, 2, 3, 4]);
    assert_eq!(visited, [[0, 0, 0], [0, 0, 1], [1, 0, 0], [1, 0, 1]]);
}

#[test]
fn a_vec_goes_in_and_out_without_a_copy() {
    let mut data = Vec::with_capacity(200);
    data.extend(0..100_u16);
    let address = data.as_ptr();
    let mut tensor =
        Tensor::from_vec([4, 25], data).unwrap().with_shape::<shape![4, _]>().unwrap().into_dyn();
    tensor.as_mut_slice()[26] = 7;
    assert_eq!(tensor[[1, 1]], 7);
    let data = tensor.into_vec();
    assert_eq!((data.as_ptr(), data.len()), (address, 100));
}

#[test]
fn small_and_large_tensors_survive_moves_and_clones() {
    for len in [0, 1, 16, 17, 1000] {
        let original = Box::new(Tensor::from_fn([len], |[i]| i as u32));
        let mut copy = (*original).clone();
        copy.as_mut_slice().reverse();
        assert_eq!(original.into_vec(), (0..len as u32).collect::<Vec<_>>());
        assert_eq!(copy.into_vec(), (0..len as u32).rev().collect::<Vec<_>>());
    }
}

#[test]
fn a_length_that_differs_from_the_shape_is_an_error_with_both() {
    assert_error(Tensor::from_vec([2, 3], vec![0; 5]), ErrorKind::Shape, &["[2, 3]", "5"]);
    assert_error(View::from_slice((Fixed::<2>,), &[0; 3]), ErrorKind::Shape, &["[2]", "3"]);
    assert_error(ViewMut::from_slice([0, 4], &mut [0]), ErrorKind::Shape, &["[0, 4]", "1"]);
    assert_error(grid(2, 3).with_shape::<shape![_, 4]>(), ErrorKind::Shape, &["[2, 3]", "4"]);
}

#[test]
fn strided_views_may_reverse_repeat_and_overlap() {
    let data = [0, 1, 2, 3, 4, 5];
    let view = |strides, offset| View::from_strided([2, 3], strides, offset, &data).unwrap();
    assert_eq!(view([-1, 2], 1).to_vec(), [1, 3, 5, 0, 2, 4]);
    assert_eq!(view([0, -1], 5).to_vec(), [5, 4, 3, 5, 4, 3]);
    assert_eq!(view([1, 1], 0).to_vec(), [0, 1, 2, 1, 2, 3]);
    assert_eq!(view([3, 1], 0).as_slice(), Some(&data[..]));
    assert_eq!(view([1, 2], 0).as_slice(), None);
}

#[test]
fn a_strided_view_never_reaches_outside_its_slice() {
    let data = [0_u8; 6];
    let refused = [
        ([3, 1], 1),
        ([-3, 1], 2),
        ([isize::MAX, isize::MIN], 0),
        ([isize::MIN, 1], 5),
        ([0, 0], usize::MAX),
    ];
    for (strides, offset) in refused {
        assert_error(View::from_strided([2, 3], strides, offset, &data), ErrorKind::Shape, &["6"]);
    }
}

#[test]
fn the_strides_of_empty_and_single_axes_do_not_matter() {
    let empty = View::from_strided([0, 3], [isize::MIN, isize::MAX], usize::MAX, &[1]).unwrap();
    assert_shape!({ empty[::-1, ::-1] + 1 } => i32[_, _], [0, 3]);
    let row = View::from_strided([1, 2], [isize::MIN, 1], 0, &[1, 2]).unwrap();
    assert_gives!({ row[::-1].T } => i32[_, _], [[1], [2]]);
}

#[test]
fn a_mutable_view_refuses_strides_that_reach_an_element_twice() {
    let mut data = [0; 12];
    for strides in [[0, 1], [1, 1], [2, 1], [2, -2]] {
        assert_error(ViewMut::from_strided([2, 3], strides, 4, &mut data), ErrorKind::Shape, &["twice"]);
    }
    let mut view = ViewMut::from_strided([2, 3], [-1, 4], 1, &mut data).unwrap();
    view[[1, 2]] = 7;
    assert_eq!(view.as_mut_slice(), None);
    assert_eq!(data[8], 7);
}

#[test]
fn equality_compares_extents_and_elements_only() {
    let x = tensor![[0, 1], [10, 11]];
    assert_eq!(x, grid(2, 2).with_layout("HW").unwrap());
    assert_eq!(View::from_strided([2, 2], [1, 2], 0, &[0, 10, 1, 11]).unwrap(), x);
    assert_ne!(x, Tensor::from_vec([1, 4], x.to_vec()).unwrap());
    assert_ne!(grid(0, 2), grid(2, 0));
    assert_ne!(tensor![f32::NAN], tensor![f32::NAN]);
}

#[test]
fn indexing_checks_each_axis() {
    assert_eq!(panic_message(|| grid(2, 3)[[0, 3]]), "index 3 is out of bounds for axis 1 with size 3");
}

#[test]
fn containers_and_errors_can_cross_threads() {
    fn sent<T: Send + Sync>(value: T) -> T {
        std::thread::scope(|scope| scope.spawn(|| value).join().unwrap())
    }
    let mut x = sent(grid(1, 2));
    sent(x.view_mut())[[0, 0]] = 5;
    assert_eq!(sent(x.view()).to_vec(), [5, 1]);
    assert_eq!(sent(x.with_layout("?")).unwrap_err().kind(), ErrorKind::Layout);
}
