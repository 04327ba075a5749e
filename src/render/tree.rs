//! `view=tree`: the default table.

use std::fmt;

use super::sheet::Sheet;
use crate::{
    profile::Profile,
    report::{
        Basis, Column, HeatMap, Notes, Report, Scale, Service, Sort, View, capturable, mark,
        outside,
        select::{Item, Selector},
        service,
    },
};

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    sheet(report, &report.tree(), notes).write(out)
}

/// `tree` is the report's.
pub(crate) fn sheet<'a>(report: &'a Report, tree: &'a Profile, notes: &'a mut Notes) -> Sheet<'a> {
    let (options, service) = (&report.options, Service::of(tree));
    let selector = Selector {
        requests: service.as_ref().map_or(&[], |service| &service.requests),
        ..report.selector(View::Tree)
    };
    let items = selector.tree(tree, &mut notes.left_out);
    let scale = report.scale(tree);
    // Whoever chooses the columns knows what to look for.
    let is_for_owner =
        service.is_some() && options.columns.is_none() && options.percent == Basis::Time;
    let columns = if is_for_owner {
        service_columns(report, &items, &scale)
    } else {
        report.columns(View::Tree, &items, &scale)
    };
    if options.columns.is_none() && !is_for_owner {
        let rows = (items.iter().filter_map(Item::row))
            .filter(|&row| capturable::has_calls_to_tell_apart(row, &scale));
        notes.extend(outside::note(tree, options.medium()));
        notes.extend(capturable::notes(rows, tree.run(), options.medium()));
    }
    let by_latency = columns.contains(&Column::OfLatency);
    let mut sheet = Sheet::new(report, notes, columns, scale);
    if by_latency {
        sheet.heat = HeatMap::with_latency(tree, &scale);
    }
    if let Some(service) = service {
        sheet.table.summary = Some(service.summary(options.medium()));
        if is_for_owner {
            sheet.lay_out_for(service);
        }
    }
    sheet.add_tree(&items, &mark::entries_within(tree), 0);
    sheet
}

fn service_columns(report: &Report, items: &[Item], scale: &Scale) -> Vec<Column> {
    let mut columns = report.columns_among(service::COLUMNS, items, scale);
    // Where calls simply nest, it still tells which route has most of the latency.
    if scale.measured.split && !columns.contains(&Column::OfLatency) {
        let time = columns.iter().position(|&column| column == Column::Time);
        columns.insert(time.unwrap_or(0), Column::OfLatency);
    }
    if let Some(Sort::By(column)) = report.options.sort
        && !columns.contains(&column)
    {
        columns.push(column);
    }
    columns
}
