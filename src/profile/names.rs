//! Display names: as short as they can be while siblings stay apart.

use std::collections::{HashMap, HashSet};

use super::RowKey;

/// A distinct name for each of `siblings`, in their order.
pub(crate) fn tell_apart(siblings: &[&RowKey]) -> Vec<String> {
    let mut names: Vec<String> = (siblings.iter())
        .map(|key| format!("{}{}", key.name, key.labels))
        .collect();
    if names.len() < 2 || lookalikes(&names).is_empty() {
        return names;
    }
    for group in lookalikes(&names) {
        let differ = |&other: &usize| siblings[other].target != siblings[group[0]].target;
        if group.iter().any(differ) {
            for index in group
                .into_iter()
                .filter(|&i| !siblings[i].target.is_empty())
            {
                names[index].extend(["@", &siblings[index].target]);
            }
        }
    }
    for index in lookalikes(&names).into_iter().flatten() {
        if let Some(line) = siblings[index].line {
            names[index].push_str(&format!(":{line}"));
        }
    }
    number_lookalikes(&mut names);
    names
}

/// The groups of indices whose names are equal.
fn lookalikes(names: &[String]) -> Vec<Vec<usize>> {
    let mut first_with_name = HashMap::with_capacity(names.len());
    let mut groups: HashMap<usize, Vec<usize>> = HashMap::new();
    for (index, name) in names.iter().enumerate() {
        let first = *first_with_name.entry(name).or_insert(index);
        if first != index {
            groups
                .entry(first)
                .or_insert_with(|| vec![first])
                .push(index);
        }
    }
    groups.into_values().collect()
}

/// For keys that read alike though they differ, such as a span named `a{x=1}` and a labelled `a`.
pub(crate) fn number_lookalikes(names: &mut [String]) {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    for group in lookalikes(names) {
        let name = names[group[0]].clone();
        let free = (2u64..)
            .map(|number| format!("{name}#{number}"))
            .filter(|numbered| taken.insert(numbered.clone()));
        for (&index, numbered) in group[1..].iter().zip(free) {
            names[index] = numbered;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::{Labels, RowKind};

    fn key(name: &str, target: &str, line: Option<u32>) -> RowKey {
        RowKey {
            line,
            ..RowKey::new(RowKind::Span, name, target)
        }
    }

    #[test]
    fn adds_only_what_tells_siblings_apart() {
        let keys = [
            key("load", "a", Some(1)),
            key("load", "b", Some(2)),
            key("load", "b", Some(3)),
            key("save", "a", Some(4)),
            key("save", "a", Some(5)),
            key("quit", "a", Some(6)),
        ];
        assert_eq!(
            tell_apart(&keys.each_ref()),
            ["load@a", "load@b:2", "load@b:3", "save:4", "save:5", "quit"]
        );
    }

    #[test]
    fn numbers_keys_that_still_read_alike() {
        let labelled = RowKey {
            labels: Labels::Values(vec![("x".into(), "1".into())]),
            ..key("a", "t", None)
        };
        let keys = [
            labelled,
            key("a{x=1}", "t", None),
            key("a{x=1}#2", "t", None),
        ];
        assert_eq!(
            tell_apart(&keys.each_ref()),
            ["a{x=1}", "a{x=1}#3", "a{x=1}#2"]
        );
    }
}
