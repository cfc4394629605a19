//! Writes results as JSON or as text.

use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

pub struct Output {
    json: bool,
    /// Whoever read stdout has left, as `head` does. That is no error.
    pub is_closed: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, is_closed: false }
    }

    /// Prints `value` as one line of JSON, or else what `text` writes.
    pub fn print(
        &mut self,
        value: &impl Serialize,
        text: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut buffer = Vec::new();
        let written = if self.json {
            serde_json::to_writer(&mut buffer, value)?;
            buffer.push(b'\n');
            io::stdout().write_all(&buffer)
        } else {
            text(&mut buffer)?;
            anstream::stdout().write_all(&buffer)
        };
        self.is_closed =
            written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if self.is_closed { Ok(()) } else { written }
    }
}

pub fn warn(message: impl Display) {
    let _ = writeln!(io::stderr(), "tfreap: {message}");
}

/// Cells must be safe text already. A heading that ends in `>` aligns its column to the right.
pub fn table<const N: usize>(
    out: &mut impl Write,
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(headings.map(|heading| heading.trim_end_matches('>')));
    table.add_rows(rows);
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 2));
        if heading.ends_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    writeln!(out, "{}", table.trim_fmt())
}
