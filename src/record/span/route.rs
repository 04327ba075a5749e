use std::mem;

/// What a span's fields say of its route. A part that is not known is empty.
#[derive(Clone, Default)]
pub(crate) struct Route {
    /// It goes before the other two.
    pub(crate) name: String,
    pub(crate) method: String,
    pub(crate) pattern: String,
}

impl Route {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.name.is_empty() && self.method.is_empty() && self.pattern.is_empty()
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.parts().into_iter().for_each(String::clear);
    }

    /// Takes the parts that `newer` has.
    pub(crate) fn update(&mut self, newer: &mut Self) {
        for (ours, theirs) in self.parts().into_iter().zip(newer.parts()) {
            if !theirs.is_empty() {
                mem::swap(ours, theirs);
            }
        }
    }

    /// The row's label, in pieces.
    pub(crate) fn label(&self) -> Option<[&str; 3]> {
        if !self.name.is_empty() {
            Some([&self.name, "", ""])
        } else if self.pattern.is_empty() {
            None
        } else if self.method.is_empty() {
            Some([&self.pattern, "", ""])
        } else {
            Some([&self.method, " ", &self.pattern])
        }
    }

    #[inline]
    fn parts(&mut self) -> [&mut String; 3] {
        [&mut self.name, &mut self.method, &mut self.pattern]
    }
}
