use crate::record::row::Site;

const FIRST_SERVER_ERROR: u16 = 500;

/// What a span's fields say of its outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Status {
    /// The hundreds and the rest, or zeros. As bytes they need no alignment.
    http: [u8; 2],
    otel_has_failed: Option<bool>,
}

impl Status {
    /// A number that is no status says nothing.
    pub(crate) fn of_http(code: u64) -> Self {
        let mut status = Self::default();
        if (100..600).contains(&code) {
            status.http = [(code / 100) as u8, (code % 100) as u8];
        }
        status
    }

    pub(crate) fn of_otel(has_failed: bool) -> Self {
        Self {
            otel_has_failed: Some(has_failed),
            ..Self::default()
        }
    }

    pub(crate) fn update(&mut self, newer: Self) {
        if newer.http().is_some() {
            self.http = newer.http;
        }
        self.otel_has_failed = newer.otel_has_failed.or(self.otel_has_failed);
    }

    /// tracing-actix-web says OK of every response that was not made from an error, even of a 500.
    pub(super) fn doubt_ok(&mut self, site: Site) {
        let is_contrary =
            self.otel_has_failed == Some(false) && self.http() >= Some(FIRST_SERVER_ERROR);
        if is_contrary && site.fields().field("exception.details").is_some() {
            self.otel_has_failed = None;
        }
    }

    #[inline]
    pub(crate) fn http(self) -> Option<u16> {
        let [hundreds, rest] = self.http.map(u16::from);
        (hundreds > 0).then_some(100 * hundreds + rest)
    }

    /// OpenTelemetry's status goes before HTTP's.
    pub(super) fn has_failed(self) -> Option<bool> {
        let by_http = self.http().map(|code| code >= FIRST_SERVER_ERROR);
        self.otel_has_failed.or(by_http)
    }
}
