//! Values that stand alone, as data or as a scene's resources, and references to data.

use scenebake_core::TypeIndex;

use super::{Checker, Filled, Inheritance, PatchedFill, Surroundings};
use crate::diagnostics::{Code, DocumentId};
use crate::import::DocumentKind;
use crate::model::value::Component;
use crate::syntax::Node;
use crate::syntax::reading::list_items;

impl<'a> Checker<'a> {
    /// The entry that a `DataRef` to a type names.
    pub(super) fn data_entry(&mut self, node: Node<'a>, wanted: &str) -> Option<DocumentId> {
        let entry = self.document(node, Some(DocumentKind::Data))?;
        let (catalog, types) = (self.context.catalog, self.context.types);
        // Its value may be a constant.
        self.lookups.asks_for_constant = true;
        // If its type is unknown, the entry has an error of its own.
        if let [found] = types.value_types(catalog.data_type(entry))[..]
            && let Ok(ty) = found.ty
            && types.name(ty) != wanted
        {
            let message = format!(
                "`{}` has the type `{}`, not `{wanted}`",
                catalog[entry].name,
                types.name(ty)
            );
            self.problems.add(Code::WrongType, node.span(), message);
            return None;
        }
        Some(entry)
    }

    /// The resources that the document sets, if it is a scene, over those that it inherits. The references that it states
    /// are open.
    pub fn resources(
        &mut self,
        from: Option<Inheritance<'_, 'a>>,
    ) -> Vec<(Component<'a>, Vec<PatchedFill<'a>>)> {
        let inherited = from
            .iter()
            .flat_map(|from| &from.placement.prefab.resources);
        let mut all: Vec<_> = inherited
            .map(|(old, fills)| (old.ty, Filled::inherited(old.value, fills)))
            .collect();
        let list = self
            .context
            .document
            .resources()
            .filter(|_| self.context.has_scene_header);
        for node in list_items(&mut self.problems, list) {
            let Some((ty, content)) = self.named_value(node, Self::resource_type) else {
                continue;
            };
            let place = all.iter().position(|(other, _)| *other == ty);
            let old = place.map(|place| all.remove(place).1);
            let mut filled = match (old, from) {
                (Some(old), _) if old.value.span.file == self.context.id => {
                    let message = format!("`{}` is given twice", self.context.types.name(ty));
                    self.problems
                        .add(Code::Repeated, node.head(), message)
                        .note(old.value.span, "first here");
                    self.finished(content, ty)
                }
                (Some(old), Some(from)) => {
                    self.patched(content, ty, old, from, Surroundings::default())
                }
                _ if self.context.is_scene => self.finished(content, ty),
                _ => self.filled(content, ty, Surroundings::default()),
            };
            self.require_complete(&filled.value);
            filled.value.span = node.head();
            all.insert(place.unwrap_or(all.len()), (ty, filled));
        }
        let component = |(ty, Filled { value, fills })| (Component { ty, value }, fills);
        all.into_iter().map(component).collect()
    }

    fn resource_type(&mut self, name: &str, node: Node<'a>) -> Option<TypeIndex> {
        let ty = self.value_type(name, node)?;
        if self
            .context
            .types
            .traits(ty)
            .is_some_and(|traits| !traits.is_resource)
        {
            self.problems.add(Code::Resource, node.head(), format!("`{name}` is no resource"))
                .hint("a component belongs on an object; a reflected resource of the game's has `#[reflect(Resource)]`");
            return None;
        }
        Some(ty)
    }

    /// The type of data or of a resource that `node` names as `name`.
    pub fn value_type(&mut self, name: &str, node: Node<'a>) -> Option<TypeIndex> {
        let types = self.context.types;
        match types.value_types(name)[..] {
            [only] => match &only.ty {
                Ok(ty) => return Some(*ty),
                Err(fault) => self.report_faulty_component(name, node.head(), fault),
            },
            // It may be in Rust source that could not be read, which is reported.
            [] if types.is_incomplete => {}
            [] => {
                let names = types
                    .values
                    .iter()
                    .chain(&types.components)
                    .map(|known| known.name.as_str());
                let hint = self.problems.suggest(name, names).unwrap_or_else(|| {
                    format!(
                        "it derives `SceneValue` or `SceneComponent`, and is not generic; {}",
                        self.export_hint()
                    )
                });
                self.problems
                    .add(
                        Code::UnknownComponent,
                        node.head(),
                        format!("no type is named `{name}`"),
                    )
                    .hint(hint);
            }
            ref several => self.report_ambiguous(name, node.head(), "types", several),
        }
        None
    }
}
