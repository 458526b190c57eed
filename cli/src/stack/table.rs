//! Lays text out in columns.
//!
//! No cell is ever cut short, none spans two lines, and no padding follows a row's last text.

use std::fmt::Display;

use anstyle::Style;

use crate::output::{FAINT, PLAIN, paint};

const COLUMN_GAP: &str = "  ";

/// Text for one column of one line.
pub struct Cell {
    style: Style,
    text: String,
}

impl Cell {
    /// Line breaks are spelled out, so that a handler's message cannot pass for an event of its own.
    pub fn new(style: Style, text: impl Display) -> Self {
        Self { style, text: text.to_string().replace('\n', "\\n") }
    }

    pub fn plain(text: impl Display) -> Self {
        Self::new(PLAIN, text)
    }

    /// A plain cell, which is empty for `None`.
    pub fn optional(text: &Option<String>) -> Self {
        Self::plain(text.as_deref().unwrap_or_default())
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    fn width(&self) -> usize {
        self.text.chars().count()
    }

    pub fn painted(&self) -> String {
        paint(self.style, &self.text)
    }
}

/// One line, with each cell padded to its entry in `widths`. A cell that has no entry is not padded.
pub fn row(cells: &[Cell], widths: &[usize]) -> String {
    let last = cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);

    let mut line = String::new();
    for (column, cell) in cells[..last].iter().enumerate() {
        let width = widths.get(column).copied().unwrap_or(0);
        line += &cell.painted();
        line += &" ".repeat(width.saturating_sub(cell.width()));
        line += COLUMN_GAP;
    }
    line + &cells[last].painted()
}

/// A line for each row, with every column as wide as its widest cell.
pub fn aligned<const N: usize>(rows: &[[Cell; N]]) -> Vec<String> {
    let mut widths = [0; N];
    for cells in rows {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.width().max(*width);
        }
    }
    rows.iter().map(|cells| row(cells, &widths)).collect()
}

/// A line of titles, and then a line for each row.
pub fn with_header<const N: usize>(titles: [&str; N], rows: impl Iterator<Item = [Cell; N]>) -> Vec<String> {
    let mut all = vec![titles.map(|title| Cell::new(FAINT, title))];
    all.extend(rows);
    aligned(&all)
}

/// A line for each label and its value. A label whose value is empty is left out.
pub fn labelled<'a>(fields: impl IntoIterator<Item = (&'a str, Cell)>) -> Vec<String> {
    let mut rows = Vec::new();
    for (label, value) in fields {
        if !value.is_empty() {
            rows.push([Cell::new(FAINT, label), value]);
        }
    }
    aligned(&rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_no_padding_follows_the_last_text() {
        let rows = [["größe", "", "a\nb"], ["id", "12", ""]].map(|texts| texts.map(Cell::plain));
        assert_eq!(aligned(&rows), ["größe      a\\nb", "id     12"]);
    }
}
