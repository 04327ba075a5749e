//! Makes up the same source files on every run.

use std::fmt::Write;

use tracing::instrument;

pub struct File {
    pub name: &'static str,
    pub text: String,
}

#[instrument]
pub fn generate() -> Vec<File> {
    let mut random = Random(0x2545_f491_4f6c_dd1d);
    let file = |(name, functions)| {
        let mut text = String::new();
        for number in 0..functions {
            write!(text, "fn f{number} ").unwrap();
            write_block(&mut text, &mut random, 0, 0);
        }
        File { name, text }
    };
    let sizes = [
        ("main.toy", 40),
        ("syntax.toy", 260),
        ("types.toy", 120),
        ("util.toy", 20),
    ];
    sizes.into_iter().map(file).collect()
}

fn write_block(text: &mut String, random: &mut Random, depth: u64, mut variables: u64) {
    text.push_str("{\n");
    for _ in 0..20 + random.below(40) {
        if depth < 3 && random.below(60) == 0 {
            write_block(text, random, depth + 1, variables);
            continue;
        }
        write!(text, "let v{variables} = {}", random.below(100)).unwrap();
        for _ in 0..random.below(8) {
            let operator = ["+", "*"][random.below(2) as usize];
            match random.below(variables + 1).checked_sub(1) {
                Some(variable) => write!(text, " {operator} v{variable}").unwrap(),
                None => write!(text, " {operator} {}", random.below(100)).unwrap(),
            }
        }
        text.push_str(";\n");
        variables += 1;
    }
    text.push_str("}\n");
}

/// Xorshift.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0 % bound
    }
}
