//! The pages of the docs, as their blocks, code spans, links and anchors.

use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

use crate::support::repo;

/// Every Markdown file at the top and in `docs/`.
pub static PAGES: LazyLock<Vec<Page>> = LazyLock::new(|| {
    let files = ["", "docs"].into_iter().flat_map(|folder| repo(folder).read_dir().unwrap());
    let paths = files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "md"));
    paths.map(|path| Page::read(&path)).collect()
});

pub fn page(path: &str) -> &'static Page {
    PAGES.iter().find(|page| page.path == path).unwrap_or_else(|| panic!("there is no page {path}"))
}

#[derive(Default)]
pub struct Page {
    pub path: String,
    pub blocks: Vec<Block>,
    pub spans: Vec<Piece>,
    pub links: Vec<Piece>,
    pub anchors: Vec<String>,
}

pub struct Piece {
    /// `PATH:LINE`
    pub place: String,
    pub text: String,
}

pub struct Block {
    pub place: String,
    pub language: String,
    pub text: String,
}

impl Page {
    fn read(file: &Path) -> Self {
        let source = std::fs::read_to_string(file).unwrap();
        let path = file.strip_prefix(repo("")).unwrap().display().to_string();
        let mut page = Self { path, ..Self::default() };
        // The text since the start of the last heading or block.
        let mut text = String::new();
        let mut language = String::new();
        for (event, range) in
            TextMergeWithOffset::new(Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter())
        {
            let place = || format!("{}:{}", page.path, source[..range.start].matches('\n').count() + 1);
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = if let CodeBlockKind::Fenced(name) = kind { name.into_string() } else { String::new() };
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push(Block { place: place(), language: language.clone(), text: text.clone() })
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(Piece { place: place(), text: dest_url.into_string() })
                }
                Event::Code(code) => {
                    text.push_str(&code);
                    page.spans.push(Piece { place: place(), text: code.into_string() });
                }
                Event::Text(more) => text.push_str(&more),
                _ => {}
            }
        }
        page
    }
}

/// The name that GitHub and GitLab give a heading.
pub fn anchor(heading: &str) -> String {
    heading
        .to_lowercase()
        .replace(' ', "-")
        .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
}
