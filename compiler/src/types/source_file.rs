//! What the scan takes from one Rust file, whatever the target. It is kept until the file changes.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::outline::{self, ItemOutline};
use crate::Limits;
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic};
use crate::input::files::{Files, Stamp};

pub(super) const MAX_DEPTH: usize = 128;

pub(super) struct SourceFile {
    pub source: SourceText,
    pub entries: Vec<Entry>,
}

/// An item that can matter to a type.
pub(super) struct Entry {
    pub kind: EntryKind,
    pub name: String,
    pub range: Range<usize>,
    pub attributes: Range<usize>,
    /// `None` if it is private, and otherwise the path in `pub(…)`, which is empty for `pub`.
    pub visibility: Option<Vec<String>>,
}

pub(super) enum EntryKind {
    /// A struct, an enum or a union.
    Type,
    Alias,
    Const,
    /// A function with `#[scene_observer]`.
    Observer,
    /// With its items, if those are not in a file of their own.
    Module(Option<Vec<Entry>>),
    Use(Vec<Leaf>),
    /// With the path of its type, and its constants.
    Impl(Vec<String>, Vec<Entry>),
    InnerAttribute,
    IncludeAssets,
}

/// One leaf of a `use` item, or an `extern crate`.
#[derive(Clone)]
pub(super) struct Leaf {
    /// Empty for a glob.
    pub name: String,
    /// An empty first segment is a leading `::`.
    pub path: Vec<String>,
}

/// The files of the last scan.
#[derive(Default)]
pub struct SourceFiles {
    by_path: HashMap<PathBuf, (Stamp, Arc<SourceFile>)>,
}

impl SourceFiles {
    pub(super) fn read(
        &mut self,
        path: &Path,
        files: &Files,
        limits: &Limits,
    ) -> Result<Arc<SourceFile>, Box<Diagnostic>> {
        let stamp = files.stamp(path);
        if let Some((known, file)) = self.by_path.get(path)
            && *known == stamp
            && stamp != Stamp::Unsettled
        {
            return Ok(file.clone());
        }
        let source = files.read_text(path, limits)?;
        let entries = entries(&source, 0..source.text.len(), 0)?;
        let file = Arc::new(SourceFile { source, entries });
        self.by_path.insert(path.to_owned(), (stamp, file.clone()));
        Ok(file)
    }

    /// Forgets the files that no scan holds.
    pub(super) fn drop_unused(&mut self) {
        self.by_path
            .retain(|_, (_, file)| Arc::strong_count(file) > 1);
    }
}

pub(super) fn too_deep(source: &SourceText, range: Range<usize>) -> Diagnostic {
    let message = format!("modules nest deeper than the limit of {MAX_DEPTH}");
    source.diagnostic(Code::Limit, range, message)
}

/// The path of the type that an `impl` with these tokens is for.
fn implementing_type(header: &[&str]) -> Vec<String> {
    let ty = header
        .rsplit(|&token| token == "for")
        .next()
        .unwrap_or_default();
    ty.iter()
        .filter(|&&token| token != ":")
        .map(|token| unraw(token))
        .collect()
}

fn entries(
    source: &SourceText,
    range: Range<usize>,
    depth: usize,
) -> Result<Vec<Entry>, Box<Diagnostic>> {
    if depth > MAX_DEPTH {
        return Err(too_deep(source, range).into());
    }
    let text = &source.text;
    let mut found = Vec::new();
    for item in outline::items(text, range) {
        let kind = match item.keyword {
            "struct" | "enum" | "union" => EntryKind::Type,
            "type" => EntryKind::Alias,
            "const" => EntryKind::Const,
            "fn" if outline::tokens(text, item.attributes.clone())
                .any(|it| it == "scene_observer") =>
            {
                EntryKind::Observer
            }
            "use" => EntryKind::Use(leaves(text, &item, Vec::new())),
            "crate" => EntryKind::Use(leaves(text, &item, vec![String::new()])),
            "mod" => {
                let inner = item
                    .body
                    .clone()
                    .map(|body| entries(source, body, depth + 1));
                EntryKind::Module(inner.transpose()?)
            }
            "impl"
                if let Some(body) = item.body.clone()
                    && text[body.clone()].contains("const") =>
            {
                let mut constants = entries(source, body.clone(), depth + 1)?;
                constants.retain(|entry| matches!(entry.kind, EntryKind::Const));
                let header = outline::tokens(text, item.after_keyword..body.start - 1);
                EntryKind::Impl(implementing_type(&Vec::from_iter(header)), constants)
            }
            "#!" => EntryKind::InnerAttribute,
            "" if outline::tokens(text, item.range.clone()).any(|it| it == "include_assets") => {
                EntryKind::IncludeAssets
            }
            _ => continue,
        };
        found.push(Entry {
            kind,
            name: item.name.to_owned(),
            visibility: item.visibility.map(|range| {
                let words = outline::tokens(text, range).filter(|token| is_name(token));
                let path = words.filter(|word| !matches!(*word, "pub" | "in" | "extern"));
                path.map(unraw).collect()
            }),
            range: outline::with_docs(text, item.range),
            attributes: item.attributes,
        });
    }
    Ok(found)
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first == '_' || first.is_alphabetic())
}

fn unraw(name: &str) -> String {
    name.strip_prefix("r#").unwrap_or(name).to_owned()
}

/// The leaves of the tree that follows an item's keyword, each of which starts with `path`.
fn leaves(text: &str, item: &ItemOutline<'_>, mut path: Vec<String>) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    // How long the path was at each open brace.
    let mut groups = Vec::new();
    let mut name = None;
    let mut tokens = outline::tokens(text, item.after_keyword..item.range.end);
    while let Some(token) = tokens.next() {
        match token {
            ":" if path.is_empty() => path.push(String::new()),
            "{" => {
                groups.push(path.len());
                name = None;
            }
            "*" => name = Some(String::new()),
            "as" => name = tokens.next().map(unraw),
            "," | "}" | ";" => {
                if let Some(name) = name.take() {
                    let path = path.clone();
                    leaves.push(Leaf { name, path });
                }
                if token == "}" {
                    groups.pop();
                }
                path.truncate(groups.last().copied().unwrap_or(0));
            }
            // `a::{self}` is `a`.
            "self" if path.last().is_some_and(|last| !last.is_empty()) => {
                name = path.last().cloned();
            }
            _ if is_name(token) => {
                path.push(unraw(token));
                name = path.last().cloned();
            }
            _ => {}
        }
    }
    leaves
}
