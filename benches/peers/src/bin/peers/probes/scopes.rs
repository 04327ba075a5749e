//! The loads that need nothing but nested scopes.

/// Defines `in_root` and the passes `flat`, `deep` and `siblings`, given a macro
/// `$timed!(name, body)`.
///
/// A macro, because each name needs a static callsite of its own, as in a real program.
macro_rules! define_scope_passes {
    ($timed:ident) => {
        fn in_root(body: &mut dyn FnMut()) {
            $timed!("root", body());
        }

        fn flat() {
            for _ in 0..$crate::load::SPANS_PER_PASS {
                $timed!("leaf", ());
            }
        }

        fn deep() {
            use $crate::load::{DEPTH, SPANS_PER_PASS};

            static LEVELS: [fn(usize); DEPTH] = seq_macro::seq!(N in 0..20 {
                [#(|next| $timed!(concat!("level_", N), descend(next)),)*]
            });

            fn descend(depth: usize) {
                if let Some(level) = LEVELS.get(depth) {
                    level(depth + 1);
                }
            }

            for _ in 0..SPANS_PER_PASS / DEPTH as u64 {
                descend(0);
            }
        }

        fn siblings() {
            static CALLS: [fn(); $crate::load::SIBLINGS] = seq_macro::seq!(N in 0..1000 {
                [#(|| $timed!(concat!("sibling_", N), ()),)*]
            });

            CALLS.iter().for_each(|call| call());
        }
    };
}

pub(super) use define_scope_passes;
