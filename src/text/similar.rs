//! What a name that matches nothing may have been meant for.

use std::collections::BTreeSet;

/// The most names that one message offers.
pub(crate) const MOST_SUGGESTIONS: usize = 3;
/// The [`likeness`] from which a name is worth offering.
pub(crate) const ALIKE: f64 = 0.5;
/// Edit distance takes quadratic time, and a name can be of any length.
const COMPARED_CHARACTERS: usize = 100;
/// A shorter text is part of too many names to say anything about them.
const SHORTEST_PART: usize = 3;

/// The few distinct names of `seen` that are most like `wanted`, the closest first. Names that are
/// not like it are left out, so there may be none.
pub(crate) fn closest<'a>(wanted: &str, seen: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let distinct: BTreeSet<&str> = seen.collect();
    let mut alike: Vec<(f64, &str)> = (distinct.into_iter())
        .map(|name| (likeness(wanted, name), name))
        .filter(|&(likeness, _)| likeness >= ALIKE)
        .collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = alike.into_iter().take(MOST_SUGGESTIONS);
    best.map(|(_, name)| name).collect()
}

/// From 0 to 1, in any letter case. A name is [`ALIKE`] if it is a misspelling of `wanted`, or if
/// either is part of the other.
pub(crate) fn likeness(wanted: &str, name: &str) -> f64 {
    let (wanted, name) = (wanted.to_lowercase(), name.to_lowercase());
    let spelling = strsim::normalized_damerau_levenshtein(start(&wanted), start(&name));
    let holds = |whole: &str, part: &str| part.len() >= SHORTEST_PART && whole.contains(part);
    if holds(&name, &wanted) || holds(&wanted, &name) {
        ALIKE + spelling * (1.0 - ALIKE)
    } else {
        spelling
    }
}

fn start(name: &str) -> &str {
    let end = name.char_indices().nth(COMPARED_CHARACTERS);
    end.map_or(name, |(end, _)| &name[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offered(wanted: &str, seen: &'static str) -> Vec<&'static str> {
        closest(wanted, seen.split(' '))
    }

    #[test]
    fn offers_misspellings_and_parts_in_any_case() {
        assert_eq!(offered("rout", "id route method route"), ["route"]);
        assert_eq!(offered("warning", "error warn info"), ["warn"]);
        assert_eq!(offered("PRASE", "lex parse"), ["parse"]);
        assert_eq!(offered("db", "DB my_app::db::pool"), ["DB"]);
        assert_eq!(offered("pool", "my_app::db::pool"), ["my_app::db::pool"]);
        assert_eq!(offered("link", "parse emit"), [""; 0]);
    }

    #[test]
    fn offers_a_few_with_the_closest_first() {
        let seen = "parse_expression parse_item parser parse_a_whole_file";
        assert_eq!(
            offered("parse", seen),
            ["parser", "parse_item", "parse_expression"]
        );
    }
}
