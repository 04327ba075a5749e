/// What a span's fields say of its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Unknown,
    Http { has_failed: bool },
    Otel { has_failed: bool },
}

impl Status {
    /// OpenTelemetry's status goes before HTTP's, and a later value before an earlier one.
    pub(crate) fn update(&mut self, newer: Self) {
        match (*self, newer) {
            (_, Self::Unknown) | (Self::Otel { .. }, Self::Http { .. }) => {}
            _ => *self = newer,
        }
    }

    pub(super) fn has_failed(self) -> Option<bool> {
        match self {
            Self::Unknown => None,
            Self::Http { has_failed } | Self::Otel { has_failed } => Some(has_failed),
        }
    }
}
