//! The code blocks of the manual.

use std::fs;

use super::in_project;

pub struct Snippet {
    pub language: String,
    /// The word after the language, which names the file that the block belongs in.
    pub file: Option<String>,
    pub code: String,
}

pub fn snippets(page: &str) -> Vec<Snippet> {
    let text = fs::read_to_string(in_project(page)).unwrap();
    let snippet = |block: &str| {
        let (info, code) = block.split_once('\n').unwrap();
        let mut words = info.split_whitespace().map(String::from);
        Snippet { language: words.next().unwrap_or_default(), file: words.next(), code: code.to_owned() + "\n" }
    };
    text.split("\n```").skip(1).step_by(2).map(snippet).collect()
}

pub fn pages() -> Vec<String> {
    let docs =
        fs::read_dir(in_project("docs")).unwrap().map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    docs.filter(|page| page.ends_with(".md")).chain(["README.md".into()]).collect()
}
