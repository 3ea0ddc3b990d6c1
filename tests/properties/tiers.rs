//! Every instruction tier, at every tail length, against both guard pages.

use std::process::Command;

use tensor_expr::{SimdLevel, View, ViewMut, simd_level, tensor_expr};

use crate::support::{Case, Edge, Pages};

/// Past two unrolled iterations of the widest loop on bytes.
const LONGEST: usize = 2 * 128 + 3;

fn for_each_tail(test: impl Fn(&mut Case, usize, Edge)) {
    for (len, edge) in (0..=LONGEST).flat_map(|len| [(len, Edge::Start), (len, Edge::End)]) {
        let mut case = Case::new(len as u64);
        case.note(format!("length {len}, against the page at its {edge:?}"));
        test(&mut case, len, edge);
    }
}

/// The tier is chosen once in a process, so each of the others takes a run of this binary.
#[test]
fn lower_tiers_keep_the_same_promises() {
    let filters = ["tail_", "elementwise::", "float_sums", "first_extreme", "byte_image", "products::i32"];
    for tier in [SimdLevel::Baseline, SimdLevel::Avx2].into_iter().filter(|&tier| tier < simd_level()) {
        let mut run = Command::new(std::env::current_exe().unwrap());
        let output = run.args(filters).env("TENSOR_EXPR_SIMD", tier.to_string()).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "on {tier}, {}:\n{report}", output.status);
        assert!(report.contains("tail_tests_run_within_the_requested_tier ... ok"), "{report}");
    }
}

#[test]
fn tail_tests_run_within_the_requested_tier() {
    let cap = match std::env::var("TENSOR_EXPR_SIMD").as_deref() {
        Ok("baseline") => SimdLevel::Baseline,
        Ok("avx2") => SimdLevel::Avx2,
        _ => SimdLevel::Avx512,
    };
    assert!(simd_level() <= cap, "{} is above {cap}", simd_level());
}

#[test]
fn tail_elements_of_float_operations_have_the_bits_of_scalar_rust() {
    for_each_tail(|case, len, edge| {
        let [a, b] = [(); 2].map(|()| Pages::new(&case.reals(&[len]).data, edge));
        let mut out = Pages::new(&vec![0.0_f32; len], edge);
        let want = |f: fn(f32, f32) -> f32| a.iter().zip(&*b).map(|(&a, &b)| f(a, b)).collect::<Vec<_>>();
        tensor_expr!(out = a * b + sqrt(abs(a)) / (b + 5));
        assert_eq!(*out, want(|a, b| a * b + a.abs().sqrt() / (b + 5.0)));
        tensor_expr!(out = mul_add(a, b, a) + floor(a) * ceil(b) - round(a * 9) * trunc(b));
        assert_eq!(*out, want(|a, b| a.mul_add(b, a) + a.floor() * b.ceil() - (a * 9.0).round() * b.trunc()));
        tensor_expr!(out = saturate::<u8>(a * 99) + (b * 99) as i8 + max(a, b));
        assert_eq!(
            *out,
            want(|a, b| ((a * 99.0).round() as u8 as i16 + (b * 99.0) as i8 as i16) as f32 + a.max(b))
        );
    });
}

#[test]
fn tail_elements_of_math_stages_do_not_depend_on_their_position() {
    let all = Case::new(0).reals(&[LONGEST]).data;
    let (singles, doubles) = tensor_expr!((exp(all), sin(all as f64)));
    for_each_tail(|_, len, edge| {
        let (x, skipped) = (Pages::new(&all[LONGEST - len..], edge), LONGEST - len);
        let mut out = Pages::new(&x, edge);
        tensor_expr!(out = exp(x));
        assert_eq!(*out, singles.as_slice()[skipped..]);
        assert_eq!(tensor_expr!(sin(x as f64)).as_slice(), &doubles.as_slice()[skipped..]);
    });
}

macro_rules! stepped {
    ($($name:ident: $t:ty;)*) => {$(
        #[test]
        fn $name() {
            for_each_tail(|case, len, edge| {
                for step in [1_isize, -1, 2, 3, -3, 4] {
                    let span = len.saturating_sub(1) * step.unsigned_abs();
                    let old = case.array::<$t>(&[span + 1], 0..=99).data;
                    let (mut memory, first) = (Pages::new(&old, edge), if step < 0 { span } else { 0 });
                    let position = |at: usize| first.wrapping_add_signed(at as isize * step);
                    let x = View::from_strided([len], [step], first, &memory).unwrap();
                    let doubled = tensor_expr!(x + x);
                    assert!((0..len).all(|at| doubled[[at]] == 2 * old[position(at)]), "step {step}");

                    let mut target = ViewMut::from_strided([len], [step], first, &mut memory).unwrap();
                    tensor_expr!(target = doubled);
                    let mut want = old;
                    (0..len).for_each(|at| want[position(at)] *= 2);
                    assert_eq!(*memory, want, "step {step}");
                }
            });
        }
    )*};
}

stepped! {
    tail_elements_of_stepped_bytes_are_read_and_written: u8;
    tail_elements_of_stepped_shorts_are_read_and_written: i16;
    tail_elements_of_stepped_words_are_read_and_written: u32;
    tail_elements_of_stepped_longs_are_read_and_written: i64;
}

#[test]
fn tail_pixels_are_mirrored_and_separated() {
    for_each_tail(|case, len, edge| {
        let channels = 2 + len % 3;
        let a = case.array::<u8>(&[len, channels], 0..=255);
        let (memory, mut out) = (Pages::new(&a.data, edge), Pages::new(&a.data, edge));
        let pixels = View::from_slice([len, channels], &memory).unwrap();
        assert_eq!(tensor_expr!(pixels[::-1]).into_vec(), a.reversed(0).data);
        let mut planes = ViewMut::from_slice([channels, len], &mut out).unwrap();
        tensor_expr!(planes = pixels.T);
        assert_eq!(planes.to_vec(), a.permute(&[1, 0]).data);
        assert_eq!(tensor_expr!(planes.T).into_vec(), a.data);
    });
}

#[test]
fn tail_elements_count_in_reductions_and_lookups() {
    let table: Vec<u8> = (0..=255).rev().collect();
    for_each_tail(|case, len, edge| {
        let bytes = Pages::new(&case.array::<u8>(&[len], 0..=255).data, edge);
        let floats = Pages::new(&bytes.iter().map(|&x| x as f32).collect::<Vec<_>>(), edge);
        let total: u64 = bytes.iter().map(|&x| x as u64).sum();
        assert_eq!(tensor_expr!(sum(bytes)).item(), total);
        assert_eq!(tensor_expr!(sum(floats)).item(), total as f32);
        assert_eq!(tensor_expr!(any(bytes == 7)).item(), bytes.contains(&7));
        let lut = Pages::new(&table, edge);
        assert_eq!(tensor_expr!(lut[bytes]).into_vec(), bytes.iter().map(|x| 255 - x).collect::<Vec<_>>());
        if let Some(&most) = bytes.iter().max() {
            assert_eq!(
                (tensor_expr!(max(bytes)).item(), tensor_expr!(max(floats)).item()),
                (most, most as f32)
            );
        }
    });
}
