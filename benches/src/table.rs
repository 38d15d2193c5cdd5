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
        // A heading, a blank line and the two lines of the columns.
        if self.0.lines().count() > 4 { self.0 + "\n" } else { String::new() }
    }
}

/// Two or three significant digits.
pub fn number(value: f64) -> String {
    let decimals = [100.0, 3.0].iter().filter(|&&limit| value < limit).count();
    format!("{value:.decimals$}")
}
