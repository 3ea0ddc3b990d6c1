//! Feeds the macro seeded programs, mutations of them and token soup. Whatever it is given, it must end
//! soon, without a panic, and give either an error or Rust that parses.
//!
//! For a long run, set the number of cases, and the first seed to try others or to repeat a failure:
//! `TENSOR_EXPR_FUZZ_CASES=50000 TENSOR_EXPR_FUZZ_SEED=7 cargo test -p tensor-expr-macros`.

mod grammar;
mod mutation;

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::parse::Parser;

use crate::expand;

/// Far more than any case takes, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);
/// What rustc gives the thread that expands macros.
const STACK: usize = 8 << 20;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) % limit as u64) as usize
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// One of the words in `list`.
    fn word(&mut self, list: &'static str) -> &'static str {
        self.pick(&list.split_whitespace().collect::<Vec<_>>())
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

fn tokens(text: &str) -> TokenStream {
    text.parse().expect(text)
}

/// What rustc answers about the names of a program that no other macro has written.
fn by_spelling(program: &TokenStream) -> Vec<Literal> {
    let mut program = crate::syntax::program.parse2(program.clone()).expect("it has been parsed");
    let (names, _) = program.names();
    let first = |spelling: &str| names.iter().take_while(|name| name.spelling != spelling).count();
    names.iter().map(|name| Literal::usize_unsuffixed(first(&name.spelling))).collect()
}

/// The message of the error that `program` gives, if any. Otherwise the expansion must parse, unless the
/// program may hold broken Rust, which is passed on for rustc to report.
fn refusal(mode: &str, program: &TokenStream, may_hold_broken_rust: bool) -> Option<String> {
    let mode = tokens(mode);
    let expansion = expand(quote!(runtime #mode #program), None);
    let expansion = match expansion.to_string().starts_with("{ macro_rules") {
        true => {
            let answers = by_spelling(program);
            expand(quote!(runtime [#(#answers)*] #mode { #program }), None)
        }
        false => expansion,
    };
    let text = expansion.to_string();
    assert!(text.parse::<TokenStream>().is_ok(), "the expansion does not tokenise: {text}");
    let is_refused = text.starts_with(":: core :: compile_error");
    if is_refused || !may_hold_broken_rust {
        syn::parse2::<syn::Expr>(expansion).unwrap_or_else(|error| panic!("{error}: {text}"));
    }
    let mentions = crate::editor::block(Vec::new(), program.clone(), is_refused);
    if !is_refused && !may_hold_broken_rust {
        syn::parse2::<syn::Block>(mentions.clone()).unwrap_or_else(|error| panic!("{error}: {mentions}"));
    }
    is_refused.then_some(text)
}

/// Runs `work` on a stack like rustc's. It reports each case before it starts on it, to be named if it fails.
fn supervise(work: impl FnOnce(&dyn Fn(String)) + Send + 'static) {
    let (sender, receiver) = channel();
    let report = move |case| sender.send(case).expect("the supervisor waits");
    let worker =
        std::thread::Builder::new().stack_size(STACK).spawn(move || work(&report)).expect("a thread");
    let mut case = String::new();
    loop {
        match receiver.recv_timeout(PATIENCE) {
            Ok(next) => case = next,
            Err(RecvTimeoutError::Timeout) => panic!("hangs on {case}"),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    assert!(worker.join().is_ok(), "fails on {case}");
}

/// Checks a program for each seed, and that at least `percent` of them get as far as an expansion.
fn fuzz(percent: u64, make: fn(&mut Random) -> TokenStream, may_hold_broken_rust: fn(&TokenStream) -> bool) {
    let (first, cases) = (setting("TENSOR_EXPR_FUZZ_SEED", 0), setting("TENSOR_EXPR_FUZZ_CASES", 500));
    supervise(move |report| {
        let mut accepted = 0;
        for seed in first..first + cases {
            let random = &mut Random(seed);
            let (mode, program) = (random.word("panic result explain"), make(random));
            report(format!("seed {seed}: {program}"));
            accepted += u64::from(refusal(mode, &program, may_hold_broken_rust(&program)).is_none());
        }
        report(format!("the share of programs that expand: {accepted} of {cases}"));
        assert!(accepted >= cases / 100 * percent);
    });
}

#[test]
fn generated_programs_expand_to_valid_rust() {
    fuzz(60, |random| tokens(&grammar::program(random)), |_| false);
}

#[test]
fn mutated_programs_expand_or_are_refused() {
    let mutated = |random: &mut Random| {
        let program = tokens(&grammar::program(random));
        (0..=random.below(3)).fold(program, |program, _| mutation::mutate(random, program))
    };
    fuzz(3, mutated, mutation::may_hold_rust);
}

#[test]
fn token_soup_expands_or_is_refused() {
    fuzz(1, |random| mutation::soup(random, 3), mutation::may_hold_rust);
}

#[test]
fn each_limit_admits_its_value_and_refuses_the_next() {
    type ProgramOfSize = fn(usize) -> String;
    let limits: [(usize, ProgramOfSize); 9] = [
        (6, |rank| format!("x[{}]", "0, ".repeat(rank))),
        (6, |rank| format!("zeros::<u8>([{}])", "1, ".repeat(rank))),
        (64, |depth| format!("{}x{}", "(".repeat(depth), ")".repeat(depth))),
        (64, |depth| format!("{}x{}", "x[".repeat(depth), "]".repeat(depth))),
        (64, |depth| format!("{}x", "- ".repeat(depth))),
        (64, |depth| format!("x{}", " ** x".repeat(depth))),
        (500, |length| format!("x{}", " + x".repeat(length))),
        (64, |length| format!("x{}", ".pad([1, 1])".repeat(length))),
        (1500, |count| format!("[{}]", "x, ".repeat(count - 1))),
    ];
    supervise(move |report| {
        for (limit, program) in limits {
            report(program(3));
            assert_eq!(refusal("panic", &tokens(&program(limit)), false), None);
            for size in [limit + 1, limit * 5] {
                let message = refusal("panic", &tokens(&program(size)), false).expect("a refusal");
                assert!(message.contains(&format!(" {limit}")), "{message}");
            }
        }
    });
}
