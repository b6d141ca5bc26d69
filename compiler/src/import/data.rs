//! Finds the entries in a `NAME.data.ron`, and the rows of any `Table`.

use std::sync::Arc;

use foldhash::HashMap;

use super::source::Source;
use crate::diagnostics::{Code, Diagnostic, DocumentId, Problems};
use crate::input::unicode::composed;
use crate::syntax::reading::{expected, named_values};
use crate::syntax::{Kind, Node};

/// Which of the words of data files are names of the game's types, and so mean those.
#[derive(Clone, Copy, Default)]
pub struct OwnWords {
    pub table: bool,
    pub data: bool,
}

/// Where an entry of data is written.
#[derive(Clone)]
pub struct DataPart {
    /// The index of its node.
    pub node: u32,
    /// Whether that is `Data(…)`, and not the value itself.
    pub is_wrapped: bool,
    pub ty: WrittenType,
    /// That of the asset name of its file.
    table_length: usize,
}

/// What tells the type of data without a look at another document.
#[derive(Clone, Default, PartialEq)]
pub enum WrittenType {
    /// That is an error of its own.
    #[default]
    Unknown,
    Named(String),
    /// Its value is the constant with this name.
    Constant(String),
}

impl WrittenType {
    fn of(value: Option<Node<'_>>) -> Self {
        match value {
            Some(value) if let Some(name) = value.argument_of("Const").and_then(Node::string) => {
                Self::Constant(name.into())
            }
            Some(value) => Self::Named(value.name().to_owned()),
            None => Self::Unknown,
        }
    }
}

impl DataPart {
    pub fn is_row(&self) -> bool {
        self.node > 0
    }

    /// The asset name of its file. `source` is the entry's.
    pub fn file_of<'s>(&self, source: &'s Source) -> &'s str {
        &source.name[..self.table_length]
    }

    /// That of an `Amend` of this data, which writes a value.
    #[cfg(feature = "mods")]
    pub(super) fn amended_by(&self, value: Option<Node<'_>>) -> Self {
        Self {
            node: 0,
            is_wrapped: true,
            ty: WrittenType::of(value),
            ..*self
        }
    }

    fn at(table: &str, node: Node<'_>, words: OwnWords) -> Self {
        let is_wrapped = node.name() == "Data" && !words.data;
        let value = if is_wrapped {
            node.field("value")
        } else {
            Some(node)
        };
        let ty = WrittenType::of(value);
        Self {
            node: node.index,
            is_wrapped,
            ty,
            table_length: table.len(),
        }
    }
}

/// The entries of a file of data. The faults of a table that are in none of its rows are reported.
pub fn entries_in(
    file: &Arc<Source>,
    words: OwnWords,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Arc<Source>> {
    let Some(syntax) = file.syntax(DocumentId::FIRST) else {
        return vec![file.clone()];
    };
    let entry = |name: String, node: Node<'_>| {
        let part = DataPart::at(&file.name, node, words);
        let mut entry = Source::clone(file);
        // A kept warning has its place in the file.
        entry.hash = file
            .hash
            .wrapping_add(u128::from(part.node) << 1 | u128::from(part.is_wrapped));
        (entry.name, entry.data) = (name, Some(part));
        Arc::new(entry)
    };
    let whole = syntax.node(0);
    if whole.name() != "Table" || words.table {
        return vec![entry(file.name.clone(), whole)];
    }

    let mut problems = file.tree().problems_in(DocumentId::FIRST);
    let mut rows = Vec::new();
    match named_values(whole, "Table", &["rows"], &mut problems) {
        Some([Some(map)]) if map.kind() == Kind::Map => {
            rows = rows_of(&file.name, map, &mut problems);
        }
        Some([Some(other)]) => {
            _ = expected(
                &mut problems,
                other,
                "a map, such as `{\"name\": Value(…)}`",
            );
        }
        Some([None]) => {
            _ = problems.add(Code::MissingField, whole.head(), "a `Table` needs `rows`");
        }
        None => {}
    }
    for problem in problems.list {
        let started = rows.partition_point(|(_, row)| row.span().start <= problem.span.start);
        if rows[..started]
            .last()
            .is_none_or(|(_, row)| !row.span().contains(problem.span))
        {
            diagnostics.push(problem.diagnose(|span| file.locate(span)));
        }
    }
    rows.into_iter()
        .map(|(name, node)| entry(name, node))
        .collect()
}

/// The rows of the table with a name, each with its own whole name.
pub fn rows_of<'a>(table: &str, map: Node<'a>, problems: &mut Problems) -> Vec<(String, Node<'a>)> {
    let (mut rows, mut taken) = (Vec::new(), HashMap::default());
    for (key, value) in map.pairs() {
        let Some(row) = key.string() else {
            expected(problems, key, "the name of a row, in quotes");
            continue;
        };
        let name = composed(&format!("{table}/{row}")).into_owned();
        if row.split('/').any(str::is_empty) || row.contains('\\') {
            problems.add(
                Code::FileName,
                key.span(),
                "a row's name is like that of a file: not empty, and with `/` only between names",
            );
        } else if let Some(first) = taken.insert(name.clone(), key.span()) {
            problems
                .add(
                    Code::Repeated,
                    key.span(),
                    format!("`{row}` is given twice"),
                )
                .note(first, "first here");
        } else {
            rows.push((name, value));
        }
    }
    rows
}
