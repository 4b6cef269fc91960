//! Prints JSON objects as aligned columns.

use serde_json::Value;

use crate::failure::Result;
use crate::output::{self, safe};

/// One long value must not widen every row.
const MAX_WIDTH: usize = 40;

/// The `account` column is left out when no entry has an account.
pub fn table(columns: &[&str], entries: &[Value]) -> Result<()> {
    let has_accounts = entries.iter().any(|entry| !entry["account"].is_null());
    let columns = Vec::from_iter(columns.iter().filter(|&&it| it != "account" || has_accounts));
    let mut rows = vec![Vec::from_iter(columns.iter().map(|column| column.to_uppercase()))];
    rows.extend(entries.iter().map(|entry| columns.iter().map(|&it| cell(&entry[it])).collect()));
    let widths = Vec::from_iter((0..columns.len()).map(|column| {
        rows.iter().map(|row| row[column].chars().count().min(MAX_WIDTH)).max().unwrap_or(0)
    }));
    rows.iter().try_for_each(|row| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        output::line(cells.trim_end())
    })
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => safe(text),
        other => other.to_string(),
    }
}
