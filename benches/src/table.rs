//! Markdown tables.

pub struct Table(String);

impl Table {
    pub fn new(heading: &str, columns: impl IntoIterator<Item = impl ToString>) -> Self {
        let columns: Vec<_> = columns.into_iter().map(|column| column.to_string()).collect();
        Self(format!("### {heading}\n\n| {} |\n|{}\n", columns.join(" | "), "---|".repeat(columns.len())))
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.0 += &format!("| {} |\n", cells.into_iter().collect::<Vec<_>>().join(" | "));
    }

    pub fn finish(self) -> String {
        self.0 + "\n"
    }
}

/// Two or three significant digits.
pub fn number(value: f64) -> String {
    let decimals = [100.0, 3.0].iter().filter(|&&limit| value < limit).count();
    format!("{value:.decimals$}")
}

/// The values that exist, as "a / b / c".
pub fn slashed(values: impl IntoIterator<Item = Option<f64>>) -> String {
    let values: Vec<_> = values.into_iter().flatten().map(number).collect();
    if values.is_empty() { "-".into() } else { values.join(" / ") }
}

pub fn case_name(entries: u64, error: f64) -> String {
    format!("{:e} at {error:e}", entries as f64)
}
