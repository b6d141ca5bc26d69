//! What the source says of what Bevy will do: its observers, its assets and its relationships.

use scenebake_core::TypeIndex;

use super::Lowering;
use crate::input::crates::Role;
use crate::types::modules::ItemKind;
use crate::types::resolve::{Meaning, segments};
use crate::types::{Description, Observer, outline};

impl Lowering<'_> {
    pub(super) fn add_observers(&mut self) {
        for (index, item) in self.modules.items.iter().enumerate() {
            if item.kind != ItemKind::Observer {
                continue;
            }
            let (text, source) = (
                self.modules.text(index),
                &self.modules.files[item.file].source,
            );
            let Some(function) = outline::items(text, 0..text.len()).pop() else {
                continue;
            };
            let start = item.range.start
                + function.after_keyword
                + text[function.after_keyword..].find(&item.name).unwrap_or(0);
            let docs = text
                .lines()
                .map_while(|line| line.trim_start().strip_prefix("///"))
                .map(str::trim);
            let role = self.modules.crate_of(item.module).description.role;
            self.types.observers.push(Observer {
                name: item.name.clone(),
                description: Description {
                    docs: docs.collect::<Vec<_>>().join("\n"),
                    default: None,
                    location: source.locate(start, start + item.name.len()),
                },
                program: matches!(role, Role::Binary | Role::Example | Role::ForTests)
                    .then(|| self.modules.krate(index)),
            });
        }
    }

    /// Has generated code register the game's reflected assets, so that documents can write them out.
    pub(super) fn add_assets(&mut self) {
        for (index, item) in self.modules.items.iter().enumerate() {
            let text = self.modules.text(index);
            if item.kind == ItemKind::Type
                && !item.is_conditional
                && text.contains("Asset")
                && text.contains("Reflect")
                && syn::parse_str::<syn::DeriveInput>(text)
                    .is_ok_and(|input| input.generics.params.is_empty())
            {
                self.types.maybe_reflected.push(self.paths_to(index));
            }
        }
    }

    /// Notes a derived component that is a relationship, if its target holds one entity and no list.
    pub(super) fn note_relationship(&mut self, item: usize, ty: TypeIndex) -> Option<()> {
        let attributes = &self.derived[&item].input.as_ref()?.attrs;
        let attribute = attributes
            .iter()
            .find(|it| it.path().is_ident("relationship"))?;
        let settings = attribute
            .parse_args_with(
                syn::punctuated::Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated,
            )
            .ok()?;
        let setting = settings
            .iter()
            .find(|it| it.path().is_ident("relationship_target"))?;
        let syn::Expr::Path(target) = &setting.require_name_value().ok()?.value else {
            return None;
        };
        let Meaning::Item(target) = self.meaning(item, &segments(&target.path)) else {
            return None;
        };
        let fields = syn::parse_str::<syn::ItemStruct>(self.modules.text(target))
            .ok()?
            .fields;
        let is_marked = |field: &&syn::Field| {
            field
                .attrs
                .iter()
                .any(|it| it.path().is_ident("relationship"))
        };
        let sources = fields.iter().find(is_marked).or(fields.iter().next())?;
        if self.short_path(target, &sources.ty) == "Entity" {
            self.types.exclusive.insert(ty);
        }
        Some(())
    }
}
