//! Runs the tutorial's programs, which its doctests only compile, and compares what they print with the page.

use std::cell::RefCell;
use std::process::Command;

use tensor_expr::{Error, npy, tensor};

use crate::readme::{has_code, in_an_empty_folder};

const PAGE: &str = include_str!("../../docs/tutorial.md");

type Main = fn() -> Result<(), Error>;

thread_local!(static PRINTED: RefCell<String> = RefCell::default());

/// Stands in for the standard macro in the programs below.
macro_rules! println {
    ($($format:tt)*) => {{
        let line = format!($($format)*) + "\n";
        super::PRINTED.with_borrow_mut(|printed| printed.push_str(&line));
    }};
}

mod expression {
    use tensor_expr::{Error, npy, shape, tensor_expr};

    fn main() -> Result<(), Error> {
        let x = npy::load("readings.npy")?.cast::<f64, shape![_, 3]>()?;
        let z = tensor_expr!((x - x.mean(axis = 0)) / x.std(axis = 0));
        println!("{z:.2}");
        Ok(())
    }

    pub const MAIN: super::Main = main;
}

mod function {
    use tensor_expr::{Error, npy, shape, tensor_expr, tensor_fn};

    tensor_fn! {
        /// How many deviations each element is from the mean of its column.
        fn standardise(x) {
            (x - x.mean(axis = 0)) / x.std(axis = 0)
        }
    }

    fn main() -> Result<(), Error> {
        let x = npy::load("readings.npy")?.cast::<f64, shape![_, 3]>()?;

        let distances = tensor_expr! { sqrt(sum(standardise!(x) ** 2, axis = 1)) };
        println!("row {} is the most unusual", tensor_expr!(argmax(distances)).item());
        println!("the first column: {:.2}", standardise!(x[:, 0] as f32));

        npy::save("distances.npy", &distances)
    }

    pub const MAIN: super::Main = main;
}

fn blocks(language: &str) -> Vec<&'static str> {
    PAGE.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[track_caller]
fn assert_shown(printed: &str) {
    assert!(blocks("text").contains(&printed), "the page does not show:\n{printed}");
}

fn run_each_program() {
    for main in [expression::MAIN, function::MAIN] {
        main().unwrap();
        assert_shown(&PRINTED.take());
    }
}

#[test]
fn the_programs_are_those_above_and_print_what_the_page_shows() {
    let [first, second] = blocks("rust,no_run").try_into().unwrap();
    assert!([first, second].iter().all(|code| has_code(include_str!("tutorial.rs"), code)));

    let readings = tensor![[21_i64, 40, 1012], [23, 44, 1010], [22, 42, 1014], [12, 90, 988], [22, 39, 1016]];
    in_an_empty_folder(|| {
        npy::save("readings.npy", &readings).unwrap();
        run_each_program();
        assert_eq!(npy::load("distances.npy").unwrap().shape(), [5]);
    });
}

#[test]
#[ignore = "needs Python's NumPy"]
fn numpy_writes_the_input_and_agrees_with_the_result() {
    let python = |code| {
        let output = Command::new("python3").args(["-c", code]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let [save, read_back] = blocks("python").try_into().unwrap();
    in_an_empty_folder(|| {
        python(save);
        run_each_program();
        assert_shown(&python(read_back));
    });
}
