//! Iterators, and the Rust methods that build a tensor from others.

use tensor_expr::{ErrorKind, Fixed, Tensor, View, shape, tensor, tensor_expr};

use crate::support::{assert_error, grid};

#[test]
fn references_iterate_in_row_major_order() {
    let mut x = grid(2, 3);
    for element in &mut x {
        *element += 1;
    }
    let mut turned = tensor_expr!(&mut x.T[::-1]);
    turned.iter_mut().zip(0..).for_each(|(element, at)| *element += 100 * at);
    assert_eq!(Vec::from_iter(&turned), [&3, &113, &202, &312, &401, &511]);
    assert_eq!(Vec::from_iter(&x), [&401, &202, &3, &511, &312, &113]);
    assert_eq!(Tensor::scalar(7).view().iter().sum::<i32>(), 7);
}

#[test]
fn an_iterator_outlives_the_variable_of_its_view() {
    fn firsts<'a>(x: View<'a, i32, shape![_, _]>) -> impl Iterator<Item = &'a i32> + Clone + Send {
        x.outer_iter().filter_map(|row| row.iter().next())
    }
    assert!(firsts(grid(3, 2).view()).eq(&[0, 10, 20]));
}

#[test]
fn rows_keep_their_static_extents_and_names() {
    let mut x = grid(3, 2).with_shape::<shape![_, 2]>().unwrap().with_layout("NC").unwrap();
    let last: View<'_, i32, shape![2]> = x.outer_iter().next_back().unwrap();
    assert_eq!((last.to_vec(), last.layout()), (vec![20, 21], "C"));
    assert_eq!(last.outer_iter().nth(1).unwrap(), Tensor::scalar(21));
    std::thread::scope(|scope| {
        for (mut row, k) in x.outer_iter_mut().zip(1..) {
            scope.spawn(move || tensor_expr!(row *= k));
        }
    });
    assert_eq!(x, tensor![[0, 1], [20, 22], [60, 63]]);
    assert_eq!(grid(4, 0).outer_iter().map(|row| row.len()).collect::<Vec<_>>(), [0; 4]);
    assert_eq!(grid(0, 4).outer_iter().len(), 0);
}

#[test]
fn vectors_are_collected_and_reshaped_in_place() {
    let x: Tensor<i32, shape![_]> = (0..60).collect();
    assert_eq!(x, Tensor::from(Vec::from_iter(0..60)));
    let first = x.as_slice().as_ptr();
    let x: Tensor<i32, shape![_, 10]> = x.with_layout("T").unwrap().reshape((6, Fixed::<10>)).unwrap();
    assert_eq!((x.as_slice().as_ptr(), x.layout()), (first, ""));
    assert_eq!(x, grid(6, 10));
    assert_error(x.reshape([7, 9]), ErrorKind::Shape, &["[7, 9]", "63", "60"]);
}

#[test]
fn the_default_is_zeros_with_nothing_on_each_dynamic_axis() {
    assert_eq!(Tensor::<f32, shape![_, 3]>::default().shape(), [0, 3]);
    assert_eq!(Tensor::<u8, shape![1, 2]>::default(), tensor![[0, 0]]);
    assert!(!Tensor::<bool, ()>::default().item());
}

#[test]
fn any_number_of_parts_are_joined() {
    let (a, b) = (tensor![[1, 2]].with_layout("NC").unwrap(), tensor![[3, 4]]);
    let joined: Tensor<i32, shape![_, _]> = Tensor::concat(&[&a, &b], -1).unwrap();
    assert_eq!((joined.layout(), &joined), ("NC", &tensor![[1, 2, 3, 4]].into_dyn()));
    let x = grid(300, 2);
    assert_eq!(Tensor::concat(&Vec::from_iter(x.outer_iter()), 0_usize).unwrap().to_vec(), x.to_vec());

    assert_error(Tensor::concat(&[&a; 0], 0), ErrorKind::Empty, &["no parts"]);
    assert_error(Tensor::concat(&[&a], 2), ErrorKind::Shape, &["[1, 2] has no axis 2"]);
    assert_error(Tensor::concat(&[&a], usize::MAX), ErrorKind::Shape, &["has no axis"]);
    assert_error(Tensor::concat(&[grid(1, 2), grid(2, 3)], 0), ErrorKind::Shape, &["[1, 2] and [2, 3]"]);
    assert_error(Tensor::concat(&[a, b.with_layout("HW").unwrap()], 0), ErrorKind::Layout, &["NC", "HW"]);
    let huge = Tensor::<u8, _>::zeros([0, isize::MAX as usize]);
    assert_error(Tensor::concat(&[&huge; 3], 1), ErrorKind::TooLarge, &["overflows"]);
}
