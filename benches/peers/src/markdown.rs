//! Markdown tables that also line up as plain text.

use std::fmt;

/// A table whose first column holds names and whose others hold figures.
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl ToString>) -> Self {
        Self {
            header: header.into_iter().map(|cell| cell.to_string()).collect(),
            rows: Vec::new(),
        }
    }

    pub fn push(&mut self, name: impl ToString, figures: impl IntoIterator<Item = String>) {
        let row: Vec<_> = [name.to_string()].into_iter().chain(figures).collect();
        assert_eq!(row.len(), self.header.len(), "one cell for each column");
        self.rows.push(row);
    }

    fn width(&self, column: usize) -> usize {
        let rows = self.rows.iter().chain([&self.header]);
        rows.map(|row| row[column].chars().count())
            .fold(":--".len(), usize::max)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: Vec<_> = (0..self.header.len()).map(|at| self.width(at)).collect();
        let mut rule = vec!["-".repeat(widths[0])];
        rule.extend(widths[1..].iter().map(|width| format!("{:->width$}", ":")));

        for row in [&self.header, &rule].into_iter().chain(&self.rows) {
            write!(f, "| {:<1$} |", row[0], widths[0])?;
            for (cell, width) in row.iter().zip(&widths).skip(1) {
                write!(f, " {cell:>width$} |")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
