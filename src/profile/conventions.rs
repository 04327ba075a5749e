//! The rows and outcomes that come from the setting `conventions`.

use super::{Labels, Row, RowKey};

/// The label of a row for one route.
pub(crate) const ROUTE_LABEL: &str = "otel.name";
/// The field of an outcome that is an HTTP status. No span has a field of this name.
pub(crate) const STATUS_OUTCOME: &str = "HTTP status";
/// The targets of sqlx's events, and of the rows that are made of them.
pub(crate) const QUERY_TARGET: &str = "sqlx::query";
pub(crate) const ACQUIRE_TARGET: &str = "sqlx::pool::acquire";

impl RowKey {
    /// The route, or else the name with its labels.
    pub(crate) fn short_name(&self) -> String {
        match self
            .labels
            .values()
            .find(|(field, _)| *field == ROUTE_LABEL)
        {
            Some((_, route)) => route.to_owned(),
            None => format!("{}{}", self.name, self.labels),
        }
    }

    /// The key without a label for the route.
    pub(crate) fn unrouted(&self) -> Self {
        let mut key = self.clone();
        if let Labels::Values(values) = &mut key.labels {
            values.retain(|(field, _)| **field != *ROUTE_LABEL);
        }
        key
    }
}

impl<'a> Row<'a> {
    /// Such as `GET /users/{id}`.
    pub(crate) fn route(&self) -> Option<&'a str> {
        let mut labels = self.labels();
        Some(labels.find(|(field, _)| *field == ROUTE_LABEL)?.1)
    }

    /// Whether `name` is its route, or the display name that it has or would have under `conventions=off`.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        if name == self.display_name() || self.route() == Some(name) {
            return true;
        }
        let may_be_routed = self.route().is_some() || self.key().labels == Labels::Others;
        let Some(rest) = name.strip_prefix(self.name()).filter(|_| may_be_routed) else {
            return false;
        };
        let labels = match self.key().unrouted().labels {
            Labels::Others => String::new(),
            labels => labels.to_string(),
        };
        let target = rest.strip_prefix(&labels);
        target.is_some_and(|it| it.is_empty() || it.strip_prefix('@') == Some(self.target()))
    }

    /// Whether its calls are sqlx's: queries, or waits for a connection.
    pub(crate) fn is_query(&self) -> bool {
        [QUERY_TARGET, ACQUIRE_TARGET].contains(&self.target())
    }
}
