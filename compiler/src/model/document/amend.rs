//! Reads an `Amend` as the root of a variant, whose base is the document as it was before.

use super::reader::StatementReader;
use super::{Document, Field, Role, Values, Written};
use crate::diagnostics::{Code, Problems};
use crate::import::DocumentKind;
use crate::import::source::{Amends, Source};
use crate::syntax::Syntax;
use crate::syntax::fields::{PREFAB_AMEND, SCENE_AMEND, VALUE_AMEND};
use crate::syntax::reading::read_fields;

impl<'a> Document<'a> {
    pub(super) fn of_amend(
        syntax: Syntax<'a>,
        source: &Source,
        amends: &Amends,
        problems: &mut Problems,
    ) -> Option<Self> {
        let mut document = Self {
            syntax,
            is_readable: true,
            id: amends.id,
            is_mixin: amends.is_mixin,
            tops: 1,
            ..Self::default()
        };
        let first = problems.list.len();
        let read = document.read_amend(source.kind, problems);
        for problem in &mut problems.list[first..] {
            problem.hint(format!(
                "`{}` is a {}",
                source.entry_name(),
                source.kind.noun()
            ));
        }
        let (values, has_unknown) = read?;
        let mut reader = StatementReader {
            statements: Vec::new(),
            values: Vec::new(),
            most: source.limits.objects,
            problems,
        };
        let mut root = Written::of(Role::Object, syntax.node(0), &[], 0);
        root.is_flawed = has_unknown;
        reader.keep_fields(&mut root, &values, &syntax, false);
        reader.statements.push(root);
        (document.statements, document.values) = reader.descend(&syntax)?;
        Some(document)
    }

    /// Keeps what it adds to a scene's header. Returns what it says of the root, and whether it has an unknown field.
    fn read_amend(
        &mut self,
        kind: DocumentKind,
        problems: &mut Problems,
    ) -> Option<(Values, bool)> {
        let (whole, mut root) = (self.syntax.node(0), Values::default());
        let has_unknown = match kind {
            DocumentKind::Scene => {
                let stated = read_fields(whole, "Amend", &SCENE_AMEND, problems)?;
                let [of, _, layers, keys, resources, objects, overrides] = stated.values;
                (
                    self.params_or_layers,
                    self.properties_or_keys,
                    self.resources,
                ) = (layers, keys, resources);
                root[Field::Prefab as usize] = of;
                root[Field::Children as usize] = objects;
                root[Field::Overrides as usize] = overrides;
                stated.has_unknown
            }
            DocumentKind::Data => {
                let stated = read_fields(whole, "Amend", &VALUE_AMEND, problems)
                    .filter(|it| !it.has_unknown)?;
                let [of, _, value @ Some(_)] = stated.values else {
                    problems.add(
                        Code::MissingField,
                        whole.head(),
                        "the `Amend` of data needs a `value`",
                    );
                    return None;
                };
                (
                    root[Field::Prefab as usize],
                    root[Field::Components as usize],
                ) = (of, value);
                false
            }
            _ => {
                let stated = read_fields(whole, "Amend", &PREFAB_AMEND, problems)?;
                root[..Field::At as usize].copy_from_slice(&stated.values[..Field::At as usize]);
                stated.has_unknown
            }
        };
        root[Field::Prefab as usize].map(|_| (root, has_unknown))
    }
}
