//! Parses a long list one item at a time, so that no more of it is built than is wanted.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, SeqAccess, Visitor},
};

/// Gives each item to `take` until that returns false, and skips the rest. Returns the list's length.
pub(super) fn take_while<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    list: D,
    take: impl FnMut(T) -> bool,
) -> Result<usize, D::Error> {
    list.deserialize_seq(Items(take, PhantomData))
}

/// Stops once the items' sizes add up to more than `bound`, which is enough to refuse the file.
pub(super) fn up_to<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    list: D,
    bound: usize,
    size: fn(&T) -> usize,
) -> Result<Vec<T>, D::Error> {
    let (mut items, mut sum) = (Vec::new(), 0);
    take_while(list, |item| {
        sum += size(&item);
        items.push(item);
        sum <= bound
    })?;
    Ok(items)
}

struct Items<F, T>(F, PhantomData<T>);

impl<'de, F: FnMut(T) -> bool, T: Deserialize<'de>> Visitor<'de> for Items<F, T> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<usize, A::Error> {
        let mut length = 0;
        while let Some(item) = items.next_element()? {
            length += 1;
            if !(self.0)(item) {
                while let Some(IgnoredAny) = items.next_element()? {
                    length += 1;
                }
                break;
            }
        }
        Ok(length)
    }
}
