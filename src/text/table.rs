//! The framed table that every tabular view is drawn in.

use std::{
    borrow::Cow,
    collections::HashMap,
    fmt::{self, Write},
};

use anstyle::Style;

use super::{
    apart::{Name, shorten_apart},
    display::{escape, shorten, width, wrap, wrap_list},
    medium::{CUSTOMARY_WIDTH, Medium},
};

/// Names are cut to this many cells, or more on a wide terminal, before a column is dropped.
const COMFORTABLE_NAME_WIDTH: usize = 24;
const NARROWEST_NAME_WIDTH: usize = 12;
/// Even where there is no width to fit, since every line is padded to the longest name.
const WIDEST_NAME_WIDTH: usize = 100_000;
const INDENT: usize = 4;
/// A lead is left out if it would leave its name less than this.
const LEAST_BESIDE_LEAD: usize = 4;

/// A column of figures.
#[derive(Debug)]
pub(crate) struct Column {
    pub(crate) heading: String,
    pub(crate) left_aligned: bool,
    /// A narrow terminal loses the lowest first. The highest always stays.
    pub(crate) importance: u8,
}

/// A line of the table's body. The name may be any text; the table escapes it.
#[derive(Debug, Default)]
pub(crate) struct Line {
    pub(crate) depth: usize,
    /// Our own text before the name, such as a rank.
    pub(crate) lead: String,
    pub(crate) name: String,
    /// So many cells at the end of the name are the last to be cut.
    pub(crate) kept_end: usize,
    /// Stands after the name, and survives when the name is cut.
    pub(crate) marks: String,
    pub(crate) cells: Vec<String>,
    pub(crate) style: Style,
    pub(crate) rule_above: bool,
    /// Any text, to stand across the table above the line, and indented below it.
    pub(crate) above: String,
    pub(crate) below: String,
    /// What the line stands for, to whoever made it.
    #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only `watch` asks"))]
    pub(crate) tag: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Table {
    pub(crate) title: String,
    /// Stands under the title.
    pub(crate) summary: Option<String>,
    pub(crate) name_heading: String,
    pub(crate) columns: Vec<Column>,
    /// The columns that go first, in this order. They also go where there is no width to fit, if the
    /// table would be uncommonly wide.
    pub(crate) spare: Vec<usize>,
    pub(crate) lines: Vec<Line>,
    pub(crate) footer: Vec<String>,
}

/// The columns and widths that fit the medium.
#[derive(Debug)]
pub(crate) struct Layout {
    medium: Medium,
    name_width: usize,
    indent: usize,
    /// The index and width of each column that is shown.
    shown: Vec<(usize, usize)>,
}

impl Layout {
    pub(crate) fn shows(&self, column: usize) -> bool {
        self.shown.iter().any(|&(index, _)| index == column)
    }

    /// They are cut only if they would leave next to nothing of the name.
    fn marks<'a>(&self, line: &'a Line) -> Cow<'a, str> {
        let name = line.name.chars().take(LEAST_BESIDE_LEAD).count();
        let cells = self.name_width.saturating_sub(name);
        shorten(&line.marks, cells, self.medium.ellipsis())
    }

    fn figures_width(&self) -> usize {
        2 + self.shown.iter().map(|(_, cells)| cells + 3).sum::<usize>()
    }
}

impl Table {
    pub(crate) fn layout(&self, medium: Medium) -> Layout {
        let mut layout = self.full_layout(medium);
        match medium.width {
            Some(available) => self.fit(&mut layout, available),
            None => self.drop_spare_columns(&mut layout, CUSTOMARY_WIDTH),
        }
        layout
    }

    fn full_layout(&self, medium: Medium) -> Layout {
        let column_width = |(index, column): (usize, &Column)| {
            let cells = self.lines.iter().filter_map(|line| line.cells.get(index));
            let widest = cells.chain([&column.heading]).map(|cell| width(cell)).max();
            (index, widest.unwrap_or(0))
        };
        Layout {
            medium,
            name_width: self.name_width(INDENT),
            indent: INDENT,
            shown: self.columns.iter().enumerate().map(column_width).collect(),
        }
    }

    fn drop_spare_columns(&self, layout: &mut Layout, available: usize) {
        for &spare in &self.spare {
            if layout.name_width + layout.figures_width() > available {
                layout.shown.retain(|&(index, _)| index != spare);
            }
        }
    }

    fn name_width(&self, indent: usize) -> usize {
        (self.lines.iter())
            .map(|line| {
                line.depth * indent
                    + line.lead.len()
                    + width(&escape(&line.name))
                    + width(&line.marks)
            })
            .fold(width(&self.name_heading), usize::max)
            .min(WIDEST_NAME_WIDTH)
    }

    fn fit(&self, layout: &mut Layout, available: usize) {
        self.drop_spare_columns(layout, available);
        // Indentation is the next thing to give way.
        let compact = self.name_width(INDENT / 2);
        let wanted = compact.min(COMFORTABLE_NAME_WIDTH.max(available / 5 * 2));
        while layout.shown.len() > 1 && wanted + layout.figures_width() > available {
            let importance = |&position: &usize| self.columns[layout.shown[position].0].importance;
            let least = (0..layout.shown.len()).rev().min_by_key(importance);
            layout.shown.remove(least.unwrap_or(0));
        }
        let room = available.saturating_sub(layout.figures_width());
        if layout.name_width > room {
            layout.indent = INDENT / 2;
            layout.name_width = compact.min(room.max(NARROWEST_NAME_WIDTH));
        }
    }

    /// The headings of the columns that the layout had no room for, and the width that shows all.
    pub(crate) fn dropped_columns(&self, layout: &Layout) -> Option<(Vec<&str>, usize)> {
        let dropped: Vec<&str> = (self.columns.iter().enumerate())
            .filter(|&(index, _)| !layout.shows(index))
            .map(|(_, column)| column.heading.as_str())
            .collect();
        (!dropped.is_empty()).then(|| {
            let needed = self.full_layout(layout.medium);
            (dropped, needed.name_width + needed.figures_width())
        })
    }

    pub(crate) fn write(&self, out: &mut impl Write, layout: &Layout) -> fmt::Result {
        let medium = layout.medium;
        let full_width = layout.name_width + layout.figures_width();
        let rule = "-".repeat(full_width);
        let bold = medium.style(Style::new().bold());

        let title = escape(&self.title);
        let title = shorten(&title, medium.width.unwrap_or(usize::MAX), "...");
        let margin = " ".repeat(full_width.saturating_sub(width(&title) + 1) / 2);
        writeln!(out, "{}", "=".repeat(full_width))?;
        writeln!(out, "{margin}{bold}{title}{bold:#}")?;
        if let Some(summary) = &self.summary {
            let margin = " ".repeat(full_width.saturating_sub(width(summary) + 1) / 2);
            for line in wrap_list(&escape(summary), medium.width.unwrap_or(usize::MAX)) {
                writeln!(out, "{margin}{line}")?;
            }
        }
        writeln!(out, "{rule}")?;
        self.write_headings(out, layout)?;
        if !self.lines.is_empty() {
            writeln!(out, "{rule}")?;
        }
        self.write_body(out, layout)?;
        writeln!(out, "{rule}")?;
        if !self.footer.is_empty() {
            for line in &self.footer {
                let lines = wrap(&escape(line), medium.width.unwrap_or(usize::MAX));
                writeln!(out, "{}", lines.join("\n"))?;
            }
            writeln!(out, "{rule}")?;
        }
        Ok(())
    }

    pub(crate) fn write_headings(&self, out: &mut impl Write, layout: &Layout) -> fmt::Result {
        let headings = Line {
            cells: (self.columns.iter().map(|column| column.heading.clone())).collect(),
            style: Style::new().bold(),
            ..Line::default()
        };
        let heading = shorten(
            &self.name_heading,
            layout.name_width,
            layout.medium.ellipsis(),
        );
        self.write_line(out, layout, &headings, &heading)
    }

    pub(crate) fn write_body(&self, out: &mut impl Write, layout: &Layout) -> fmt::Result {
        let (medium, full_width) = (layout.medium, layout.name_width + layout.figures_width());
        let bold = medium.style(Style::new().bold());
        for (position, (line, name)) in self.lines.iter().zip(self.names(layout)).enumerate() {
            if position > 0 && line.rule_above {
                writeln!(out, "{}", "-".repeat(full_width))?;
            }
            let across = |text: &str, indent| {
                let lines = (!text.is_empty()).then(|| medium.paragraph(text, indent, full_width));
                lines.unwrap_or_default()
            };
            for text in across(&line.above, 0) {
                writeln!(out, "{bold}{text}{bold:#}")?;
            }
            self.write_line(out, layout, line, &name)?;
            for text in across(
                &line.below,
                ((line.depth + 1) * layout.indent).min(layout.name_width),
            ) {
                writeln!(out, "{text}")?;
            }
        }
        Ok(())
    }

    /// Each line's name with its indentation and lead, cut so that it looks like no sibling's.
    fn names(&self, layout: &Layout) -> Vec<String> {
        let escaped: Vec<Cow<str>> = self.lines.iter().map(|line| escape(&line.name)).collect();
        let mut names = Vec::with_capacity(self.lines.len());
        let mut siblings: HashMap<Option<usize>, (Vec<usize>, Vec<Name>)> = HashMap::new();
        let mut ancestors: Vec<usize> = Vec::new();
        for (position, (line, text)) in self.lines.iter().zip(&escaped).enumerate() {
            let room = layout.name_width.saturating_sub(width(&layout.marks(line)));
            // However deep the row, some of its name must show.
            let whole = line.lead.len() + width(text);
            let least = whole.min(NARROWEST_NAME_WIDTH);
            let indent = (line.depth * layout.indent).min(room.saturating_sub(least));
            let cells = room - indent;
            let has_lead = cells >= whole.min(line.lead.len() + LEAST_BESIDE_LEAD);
            let lead = if has_lead { line.lead.as_str() } else { "" };
            names.push(" ".repeat(indent) + lead);

            ancestors
                .truncate(ancestors.partition_point(|&above| self.lines[above].depth < line.depth));
            let (positions, group) = siblings.entry(ancestors.last().copied()).or_default();
            positions.push(position);
            group.push(Name {
                text,
                cells,
                kept_end: line.kept_end,
                lead: lead.len(),
            });
            ancestors.push(position);
        }
        for (positions, group) in siblings.into_values() {
            let shortened = shorten_apart(&group, layout.medium.ellipsis());
            for (position, name) in positions.into_iter().zip(shortened) {
                names[position] += &name;
            }
        }
        names
    }

    fn write_line(
        &self,
        out: &mut impl Write,
        layout: &Layout,
        line: &Line,
        name: &str,
    ) -> fmt::Result {
        let style = layout.medium.style(line.style);
        let marks = layout.marks(line);
        write!(out, "{style}{name}{marks}")?;
        write_spaces(
            out,
            layout
                .name_width
                .saturating_sub(width(name) + width(&marks)),
        )?;
        for &(index, cells) in &layout.shown {
            let cell = line.cells.get(index).map_or("", String::as_str);
            let padding = cells - width(cell);
            let before = if self.columns[index].left_aligned {
                0
            } else {
                padding
            };
            out.write_str(" | ")?;
            write_spaces(out, before)?;
            out.write_str(cell)?;
            write_spaces(out, padding - before)?;
        }
        writeln!(out, " |{style:#}")
    }
}

/// `{:width$}` would panic past 65,535 cells, and a name can be longer than that.
pub(crate) fn write_spaces(out: &mut impl Write, count: usize) -> fmt::Result {
    const SPACES: &str = "                                ";
    (0..count / SPACES.len()).try_for_each(|_| out.write_str(SPACES))?;
    out.write_str(&SPACES[..count % SPACES.len()])
}
