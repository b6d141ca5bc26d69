//! What sets an `Amend` apart from a variant: the objects of its base keep their GUIDs, those that it adds take theirs from its
//! mod, and it is compared with the `Amend`s before it.

use scenebake_core::Guid;
use scenebake_core::index::Row;

use super::Flattener;
use super::overrides::Override;
use crate::diagnostics::{Code, Span};
use crate::model::document::{Field, Role};
use crate::model::fragment::{Fragment, Placement, Seed, Step, Term};
use crate::model::settings::Settings;
use crate::model::value::{Fill, Target};
use crate::passes::check::{Inheritance, PatchedFill};
use crate::syntax::{Kind, Node};

impl<'a> Flattener<'_, 'a> {
    pub(super) fn is_amended_root(&self, row: Row) -> bool {
        row == Row::FIRST && self.check.context.source.amends.is_some()
    }

    /// The document as it was before, if this one is an `Amend`.
    fn earlier(&self) -> Option<Placement<'a>> {
        (self.is_amended_root(Row::FIRST) && self.out.is_variant).then(|| self.out.placements[0])
    }

    /// The base and the seed that a row of the earlier document, or of a mixin that is joined to it, has from now on.
    pub(super) fn seed_in_place(
        &self,
        earlier: &'a Fragment<'a>,
        source: Row,
    ) -> (Option<Row>, &'a Seed<'a>) {
        let is_mixed_in = earlier
            .parts
            .first()
            .is_some_and(|own| source.place() >= own.prefab.objects.len());
        let (object, arena) = (earlier.object(source), self.check.arena);
        let (true, Seed::Member(inner)) = (is_mixed_in, earlier.member_seeds[source.place()])
        else {
            return (object.base, object.seed);
        };
        let guid = Guid::of_label(self.name_of_added("")).join(inner.guid);
        let term = arena.alloc(Term {
            guid,
            depth: 0,
            step: Step::Fixed,
        });
        (None, arena.alloc(Seed::Member(term)))
    }

    /// What stands for an object's name in its GUID.
    pub(super) fn name_of_added(&self, name: &'a str) -> &'a str {
        match &self.check.context.source.amends {
            Some(amends) => self
                .check
                .arena
                .alloc_str(&format!("{}/ {name}", amends.namespace)),
            None => name,
        }
    }

    /// The same for its id, which has no `/` of its own.
    pub(super) fn label_of_added(&self, label: &'a str) -> &'a str {
        let source = self.check.context.source;
        match source.owner.as_ref().filter(|_| source.amends.is_some()) {
            Some(owner) => self
                .check
                .arena
                .alloc_str(&format!("{}/{label}", owner.name)),
            None => label,
        }
    }

    /// Whether an id was added by the `Amend` of another mod. This one cannot know of that, and may use the id too.
    pub(super) fn is_of_another_mod(&self, id: Span) -> bool {
        let context = self.check.context;
        let owner = |span| context.catalog.owner_of(span).map(|owner| &owner.name);
        self.is_amended_root(Row::FIRST)
            && context.catalog.earlier(id.file).is_some()
            && owner(id) != context.source.owner.as_ref().map(|owner| &owner.name)
    }

    /// It needs the layout.
    pub(super) fn note_what_is_amended(&mut self) {
        let (Some(Placement { prefab, .. }), Some(owner)) =
            (self.earlier(), &self.check.context.source.owner)
        else {
            return;
        };
        let pending = self.layout.pending[0];
        let mut settings = Settings::of(owner);
        for edit in pending
            .all_patches()
            .chain(pending.overrides.removals.iter().copied())
        {
            if let Seed::Member(term) = prefab.member_seeds[edit.row.place()] {
                settings.object = term.guid;
            }
            self.note_edit(edit, &mut settings);
        }
        settings.object = Guid::default();
        for resource in self.document.resources().into_iter().flat_map(Node::items) {
            settings.add_patch(resource);
        }
        let own = prefab.parts.first().map_or(prefab, |part| part.prefab);
        self.out.amended.settings = settings.over(&own.amended.settings, &mut self.check.problems);
    }

    fn note_edit(&mut self, Override { statement, .. }: Override<'a>, settings: &mut Settings) {
        let is_removal = matches!(statement.written.role, Role::Remove | Role::Replace);
        if is_removal || statement.written.states(Field::Name) {
            self.out.amended.add_losses(&[statement.node().head()]);
        }
        if is_removal {
            return settings.add(String::new(), statement.node());
        }
        for field in Field::PLAIN {
            if let Some(value) = statement.get(field) {
                settings.add(format!("{}.", field.name()), value);
            }
        }
        if let Some(arguments) = statement
            .get(Field::Args)
            .filter(|map| map.kind() == Kind::Map)
        {
            settings.add_pairs("args.", arguments);
        }
        for name in statement
            .get(Field::RemoveComponents)
            .into_iter()
            .flat_map(Node::items)
        {
            settings.add(format!("{}.", name.string().unwrap_or_default()), name);
        }
        match statement.get(Field::Components) {
            Some(value) if self.check.context.source.data.is_some() => settings.add_patch(value),
            list => {
                for component in list.into_iter().flat_map(Node::items) {
                    settings.add_patch(component);
                }
            }
        }
    }

    /// Gives a scene its resources. An `Amend` patches those of its base, and adds to its other lists.
    pub(super) fn finish_scene_header(&mut self) {
        let Some(placement) = self.earlier() else {
            for (resource, fills) in self.check.resources(None) {
                self.out.resources.push((
                    resource,
                    fills.into_iter().map(PatchedFill::stated).collect(),
                ));
            }
            return;
        };
        let earlier = placement.prefab;
        self.out
            .layers
            .retain(|layer| !earlier.layers.contains(layer));
        self.out.layers.splice(..0, earlier.layers.iter().copied());
        self.out.extern_keys.extend_from_slice(&earlier.extern_keys);
        let from = Inheritance {
            tree: &self.out,
            arguments: &[],
            argument_fills: &[],
            placement,
            source: Row::FIRST,
            given: None,
        };
        for (resource, fills) in self.check.resources(Some(from)) {
            let fills = fills
                .into_iter()
                .map(|fill| self.relocated_in_resource(fill, placement))
                .collect();
            self.out.resources.push((resource, fills));
        }
    }

    fn relocated_in_resource(&mut self, fill: PatchedFill<'a>, earlier: Placement<'a>) -> Fill<'a> {
        match fill {
            PatchedFill::Inherited(Fill::Reference {
                reference,
                holder,
                target: Target::Row(row),
            }) => {
                if let Some(row) = earlier.map(row) {
                    return Fill::Reference {
                        reference,
                        holder,
                        target: Target::Row(row),
                    };
                }
                let message = "this removes an object that a resource refers to";
                let span = self.document.root().node().head();
                self.check
                    .problems
                    .add(Code::RemovedTarget, span, message)
                    .note(reference.span, "the reference is here");
                Fill::Missing
            }
            PatchedFill::Inherited(fill) | PatchedFill::Stated(fill) => fill,
        }
    }
}
