//! Puts the explorer on the screen: a title, the tree, a pane and a line of hints.

use std::time::SystemTime;

use ansi_to_tui::IntoText;
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Style, Stylize},
    text::{Line, Span, Text},
};

use super::{
    explorer::{Explorer, Mode, Window},
    keys,
    pane::Pane,
    tree::Page,
};
use crate::{
    cli::empty,
    report::Sort,
    text::{
        escape, shorten,
        units::{count, counted},
        width, wrap, wrap_list,
    },
};

/// The cells that the sign of a fold takes, with its space.
const SIGN_CELLS: usize = 2;
/// On a lower screen, the pane shows only when it is zoomed.
const PANE_FROM_HEIGHT: u16 = 12;

pub(super) fn all(frame: &mut Frame, explorer: &mut Explorer, now: SystemTime) {
    let edges = [
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ];
    let [top, body, bottom] = Layout::vertical(edges).areas(frame.area());
    explorer.set_width(usize::from(body.width).saturating_sub(SIGN_CELLS).max(1));
    let page = &explorer.page();
    let summary = page
        .listing
        .summary
        .as_ref()
        .map(|it| wrap_list(it, body.width.into()));
    let summary = summary.unwrap_or_default();
    let parts = [
        Constraint::Length(summary.len() as u16),
        Constraint::Fill(1),
    ];
    let [under_title, body] = Layout::vertical(parts).areas(body);
    frame.render_widget(Text::from_iter(summary), under_title);
    frame.render_widget(title(explorer, page, now, top.width.into()), top);
    frame.render_widget(last_line(explorer, page, bottom.width.into()), bottom);
    match explorer.mode {
        Mode::Help => draw_text(frame, body, keys::HELP, &mut explorer.text_window),
        _ if page.listing.lines.is_empty() => {
            let lines = wrap(&escape(&why_empty(explorer, page)), body.width.into());
            frame.render_widget(Text::from_iter(lines), body);
        }
        Mode::Zoomed => draw_pane(frame, body, explorer, page),
        Mode::Tree | Mode::Typing(_) => {
            // By all lines, so that a fold does not move the pane.
            let wanted = u16::try_from(page.listing.lines.len() + 1).unwrap_or(u16::MAX);
            let height = match body.height {
                ..PANE_FROM_HEIGHT => body.height,
                all => wanted.min(all - all / 5 * 2),
            };
            let parts = [Constraint::Length(height), Constraint::Fill(1)];
            let [tree, pane] = Layout::vertical(parts).areas(body);
            draw_tree(frame, tree, explorer, page);
            draw_pane(frame, pane, explorer, page);
        }
    }
}

fn title(explorer: &Explorer, page: &Page, now: SystemTime, cells: usize) -> Line<'static> {
    let period = match explorer.shows_interval {
        true => "Last interval",
        false => "Whole run",
    };
    let mut facts = Vec::new();
    facts.extend(explorer.is_paused().then(|| "PAUSED".to_owned()));
    facts.extend((page.tree.run().total > 0).then(|| page.report.footer()));
    facts.push(match explorer.options.sort {
        None if page.is_of_service() => "by latency".to_owned(),
        _ => format!("sort={}", Sort::NAMED[explorer.sort()].0),
    });
    if let Some(saved) = &explorer.saves().latest {
        let seconds = now.duration_since(saved.at).map_or(0, |age| age.as_secs());
        facts.push(format!("saved {} ago", age(seconds)));
    }
    let facts = format!("  {}  ", facts.join("  "));
    let room = cells.saturating_sub(period.len() + width(&facts));
    let (file, ellipsis) = (escape(&explorer.file), explorer.options.medium().ellipsis());
    let file = format!("{:>room$}", shorten(&file, room, ellipsis));
    Line::from_iter([period.bold(), facts.into(), file.into()])
}

/// Coarser than a figure of the report, so that the screen is calm.
fn age(seconds: u64) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7_200 => format!("{} min", seconds / 60),
        7_200..172_800 => format!("{} h", seconds / 3_600),
        _ => format!("{} d", count(seconds / 86_400)),
    }
}

fn last_line(explorer: &Explorer, page: &Page, cells: usize) -> Line<'static> {
    let search = escape(&explorer.search);
    let matches = page.matches(&explorer.search).len() as u64;
    let found = format!("/{search}  {}", counted(matches, "match", "matches"));
    let hints: &[&str] = match (&explorer.mode, &explorer.saves().trouble) {
        (Mode::Help, _) => &["Esc back", "q quit"],
        (Mode::Typing(_), _) if search.is_empty() => &["/", "Type a part of a name", "Esc cancel"],
        (Mode::Typing(_), _) => &[&found, "Enter accept", "Esc cancel"],
        (_, Some(trouble)) if explorer.saves().latest.is_some() => {
            return format!("Showing the last good save: {}", escape(trouble))
                .reversed()
                .into();
        }
        (Mode::Zoomed, _) => &keys::HINTS_WHEN_ZOOMED,
        (Mode::Tree, _) if search.is_empty() => &keys::HINTS,
        (Mode::Tree, _) => &[&found, "n next", "N previous", "Esc end"],
    };
    let mut line = Line::default();
    for hint in hints {
        if line.width() == 0 || line.width() + width(hint) <= cells {
            let (key, meaning) = hint.split_at(hint.find(' ').unwrap_or(hint.len()));
            line.extend([key.to_owned().bold(), format!("{meaning}  ").into()]);
        }
    }
    line
}

fn why_empty(explorer: &Explorer, page: &Page) -> String {
    let (saves, report) = (explorer.saves(), &page.report);
    if let (None, Some(trouble)) = (&saves.latest, &saves.trouble) {
        return format!("{}: {trouble}", explorer.file);
    }
    match report
        .nothing_in_focus()
        .filter(|_| !report.profile.is_empty())
    {
        Some(note) => note.text(),
        None if !explorer.shows_interval => {
            format!("{}: {}", explorer.file, empty::why(&report.profile))
        }
        None if saves.interval().is_some() => {
            "No span ran in the last interval; i shows the whole run.".to_owned()
        }
        None => {
            "An interval takes two saves of one recording, as the setting every=2s makes them. \
                 Waiting for the next; i shows the whole run."
                .to_owned()
        }
    }
}

fn draw_tree(frame: &mut Frame, area: Rect, explorer: &mut Explorer, page: &Page) {
    let (place, window) = (&explorer.place, &mut explorer.tree_window);
    let (visible, selected) = (place.visible(page), place.selected(page));
    let position = visible.partition_point(|&line| Some(line) < selected);
    // The lines that say more of the row come into view with it.
    let below = visible.iter().skip(position + 1);
    let last = position + below.take_while(|&&line| page.row(line).is_none()).count();
    window.height = area.height.saturating_sub(1).into();
    window.top = (window.top.max((last + 1).saturating_sub(window.height)))
        .min(position)
        .min(visible.len().saturating_sub(window.height));

    let signs = match explorer.options.ascii {
        true => ["+ ", "- "],
        false => ["▸ ", "▾ "],
    };
    let matches = page.matches(&explorer.search);
    let draw_line = |&line: &usize| {
        let sign = match page.can_fold(line) {
            true => signs[usize::from(!place.is_folded(page, line))],
            false => "  ",
        };
        let mut style = Style::new();
        if matches.binary_search(&line).is_ok() {
            style = style.underlined();
        }
        if Some(line) == selected {
            style = style.reversed();
        }
        with_sign(&page.listing.lines[line].text, sign, style)
    };
    let heading = with_sign(&page.listing.heading, "  ", Style::new().bold());
    let rows = visible.iter().skip(window.top).take(window.height);
    let lines = [heading].into_iter().chain(rows.map(draw_line));
    frame.render_widget(Text::from_iter(lines), area);
}

/// A line of the table, with `sign` between its indentation and its name.
fn with_sign(text: &str, sign: &str, style: Style) -> Line<'static> {
    let mut line = styled(text).lines.pop().unwrap_or_default();
    if let Some(first) = line.spans.first_mut() {
        let indent = first.content.len() - first.content.trim_start_matches(' ').len();
        first.content.to_mut().insert_str(indent, sign);
    }
    Line::from_iter(line.spans.into_iter().map(|span| span.patch_style(style)))
}

fn draw_pane(frame: &mut Frame, area: Rect, explorer: &mut Explorer, page: &Page) {
    let [top, body] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let medium = explorer.options.medium();
    let rule = if medium.ascii { "-" } else { "─" };
    let mut tabs = Line::default();
    for (number, pane) in (1..).zip(Pane::ALL) {
        let tab = Span::from(format!(" {number} {} ", pane.title()));
        let tab = if pane == explorer.pane {
            tab.reversed()
        } else {
            tab
        };
        tabs.extend([rule.dim(), tab]);
    }
    tabs.push_span(rule.repeat(area.width.into()).dim());
    frame.render_widget(tabs, top);

    let row = (explorer.place.selected(page)).and_then(|line| page.row(line));
    let mut text = explorer.pane.text(page, row);
    if let Some(row) = row.filter(|_| matches!(explorer.pane, Pane::Histogram | Pane::Slowest)) {
        let path = page.report.path(row);
        let title = shorten(&escape(&path), area.width.into(), medium.ellipsis()).into_owned();
        text = format!("{title}\n{text}");
    }
    draw_text(frame, body, &text, &mut explorer.text_window);
}

/// Its last line tells how much is out of sight.
fn draw_text(frame: &mut Frame, area: Rect, text: &str, window: &mut Window) {
    let lines: Vec<&str> = text.trim_end().lines().collect();
    window.height = area.height.into();
    window.top = window.top.min(lines.len().saturating_sub(window.height));
    let rest = &lines[window.top..];
    let is_cut = rest.len() > window.height && window.height > 1;
    window.height -= usize::from(is_cut);
    let mut shown = styled(&rest[..window.height.min(rest.len())].join("\n"));
    if is_cut {
        shown.lines.resize_with(window.height, Line::default);
        let more = counted(
            (rest.len() - window.height) as u64,
            "more line",
            "more lines",
        );
        shown.push_line(format!("({more})").dim());
    }
    frame.render_widget(shown, area);
}

/// The only escape sequences in a report are its own colours.
fn styled(text: &str) -> Text<'static> {
    text.into_text().unwrap_or_default()
}
