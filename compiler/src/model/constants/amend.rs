//! Carries out the `Amend`s of constants.
//!
//! A constant has no type until it is used, so what is patched is its text: the fields of structs, by their names.

use std::sync::Arc;

use super::{Constant, Constants, SyntaxCell};
use crate::diagnostics::{Code, Problems, Span};
use crate::import::sources::Sources;
use crate::model::settings::Settings;
use crate::syntax::fields::VALUE_AMEND;
use crate::syntax::reading::named_values;
use crate::syntax::{Builder, Kind, Node};

impl Constants {
    pub(super) fn apply_amends(&mut self, sources: &Sources) {
        for place in 0..self.files {
            let mut problems = Problems::default();
            if let Some(amended) = self.amended_by(&self.all[place], &mut problems) {
                self.places.insert(amended.name.clone(), self.all.len());
                self.all.push(amended);
            }
            self.diagnostics.extend(
                problems
                    .list
                    .into_iter()
                    .map(|problem| sources.diagnose(problem)),
            );
        }
    }

    /// What a constant becomes, if `file` is its `Amend`.
    fn amended_by(&self, file: &Constant, problems: &mut Problems) -> Option<Constant> {
        let (source, whole) = (file.source(), file.value()?);
        let name = &source.amends.as_ref()?.earlier;
        let [Some(of), _, Some(patch)] = named_values(whole, "Amend", &VALUE_AMEND, problems)?
        else {
            problems.add(
                Code::MissingField,
                whole.head(),
                "the `Amend` of a constant needs a `value`",
            );
            return None;
        };
        let Some(old) = self.named(name) else {
            problems.add(
                Code::Amend,
                of.span(),
                format!("no constant is named `{name}`"),
            );
            return None;
        };
        let value = old.value()?;
        if value.table_rows().is_some() {
            problems.add(
                Code::Amend,
                of.span(),
                "a `Table` is amended row by row, as in `table/row`",
            );
            return None;
        }
        let mut settings = Settings::of(source.owner.as_ref()?);
        let mut patched = Patched {
            out: Builder::default(),
            origins: Vec::new(),
            problems,
        };
        if is_patch_of(patch, value) {
            settings.add_pairs("", patch);
            patched.add_fields(value, patch);
        } else {
            settings.add(String::new(), patch);
            patched.add(Some(value), patch);
        }

        let (text, mut tree) = patched.out.finish();
        tree.origins = patched.origins;
        let size = text.len() as u64;
        Some(Constant {
            name: name.clone(),
            id: file.id,
            cell: SyntaxCell::new(Arc::new(source.with_text(text, Some(tree))), |source| {
                source.syntax(file.id)
            })
            .into(),
            node: 0,
            faults: old.faults.clone(),
            size,
            settings: settings.over(&old.settings, problems),
        })
    }
}

/// Whether a value names some of the fields of the old one.
fn is_patch_of(patch: Node<'_>, old: Node<'_>) -> bool {
    let is_same_type = [patch.name(), old.name()].contains(&"") || patch.name() == old.name();
    patch.kind() == Kind::Struct
        && old.kind() == Kind::Struct
        && is_same_type
        && patch.name() != "Merge"
}

/// A value that is put together from the nodes of two files.
struct Patched<'p> {
    out: Builder,
    origins: Vec<(u32, Span)>,
    problems: &'p mut Problems,
}

impl Patched<'_> {
    fn add(&mut self, old: Option<Node<'_>>, new: Node<'_>) {
        if new.name() != "Merge" || new.kind() != Kind::Struct {
            return self.copy(new);
        }
        let only_adds = || {
            new.pairs().all(|(key, list)| {
                matches!(key.name(), "prepend" | "append") && list.kind() == Kind::List
            })
        };
        match old {
            Some(old) if old.kind() == Kind::Struct => self.add_fields(old, new),
            Some(old) if old.kind() == Kind::List && only_adds() => {
                self.open(old, new);
                let added = |name| new.field(name).into_iter().flat_map(Node::items);
                for item in added("prepend").chain(old.items()).chain(added("append")) {
                    self.copy(item);
                }
                self.out.close();
            }
            _ => {
                let message = "in a constant, a `Merge` can only set the fields of a struct, or `prepend` and `append` to a list";
                self.problems
                    .add(Code::Merge, new.head(), message)
                    .hint("write the whole value");
                self.copy(new);
            }
        }
    }

    fn add_fields(&mut self, old: Node<'_>, patch: Node<'_>) {
        self.open(old, patch);
        for (key, value) in old
            .pairs()
            .filter(|(key, _)| patch.field(key.name()).is_none())
        {
            self.copy(key);
            self.copy(value);
        }
        for (key, value) in patch.pairs() {
            self.copy(key);
            self.add(old.field(key.name()), value);
        }
        self.out.close();
    }

    /// Opens a bracket like the old one, whose faults are the patch's.
    fn open(&mut self, old: Node<'_>, patch: Node<'_>) {
        self.origins
            .push((self.out.position() as u32, patch.head()));
        self.out.open(old.kind(), old.name());
    }

    fn copy(&mut self, node: Node<'_>) {
        let start = self.out.copy(node);
        for inner in node.with_all_inside() {
            let offset = inner.bytes_in_text().start - node.bytes_in_text().start;
            self.origins.push(((start + offset) as u32, inner.span()));
        }
    }
}
