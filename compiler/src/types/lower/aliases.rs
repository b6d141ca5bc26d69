//! `type` items that name an instantiation of a generic component, or a reflected one.

use scenebake_core::TypeIndex;
use scenebake_core::sorting;

use super::{Lowered, Lowering, type_arguments};
use crate::diagnostics::{Code, Diagnostic};
use crate::types::modules::ItemKind;
use crate::types::resolve::{Meaning, segments};
use crate::types::{Component, Instantiation, Precedence};
use scenebake_core::schema::{Names, Type};
use scenebake_shape::Derive;

impl Lowering<'_> {
    /// Adds a component for each such item, and then one for each generic component's own name. Those are in order.
    pub(super) fn add_aliases(&mut self, generic: &[usize]) {
        if generic.is_empty() && !self.exported.has_reflected_components() {
            return;
        }
        let mut named = vec![Vec::new(); generic.len()];
        for (item, source) in self.modules.items.iter().enumerate() {
            if source.kind != ItemKind::Alias || source.is_conditional {
                continue;
            }
            let Ok(alias) = syn::parse_str::<syn::ItemType>(self.modules.text(item)) else {
                continue;
            };
            let syn::Type::Path(target) = &*alias.ty else {
                continue;
            };
            if !alias.generics.params.is_empty() {
                continue;
            }
            match self.meaning(item, &segments(&target.path)) {
                Meaning::Item(target) if let Ok(place) = generic.binary_search(&target) => {
                    named[place].push(item);
                }
                Meaning::Item(target)
                    if self
                        .derived
                        .get(&target)
                        .is_some_and(|found| found.derive == Derive::Component) => {}
                meaning => self.add_reflected_alias(item, &target.path, &meaning),
            }
        }

        for (&target, mut aliases) in generic.iter().zip(named) {
            // The first of several names for one type is its name in packs and saves.
            sorting::by_key(&mut aliases, |&item| &self.modules.items[item].name);
            self.add_instantiations(target, &aliases);
        }
    }

    fn add_reflected_alias(&mut self, item: usize, target: &syn::Path, meaning: &Meaning) {
        let path = match meaning {
            Meaning::External(path) => path.clone(),
            Meaning::Item(target) => vec![self.modules.items[*target].name.clone()],
            Meaning::Module(_) | Meaning::Undecided => return,
        };
        let ident = path.last().expect("a path has a segment");
        let short_path = format!("{ident}{}", self.short_arguments(item, target));
        let name = &self.modules.items[item].name;
        if short_path.contains('<') {
            self.types.maybe_reflected.push(self.paths_to(item));
        }
        if let Some(component) = self
            .exported
            .reflected_component(&short_path, &path, self.types)
        {
            self.types.components.push(Component {
                name: name.clone(),
                precedence: Precedence::Alias,
                ..component
            });
        }
    }

    /// A path's type arguments as Bevy's short paths have them, such as `<StandardMaterial>`.
    pub(super) fn short_arguments(&self, item: usize, path: &syn::Path) -> String {
        let mut spelled = Vec::new();
        for argument in type_arguments(path) {
            spelled.push(self.short_path(item, argument));
        }
        if spelled.is_empty() {
            String::new()
        } else {
            format!("<{}>", spelled.join(", "))
        }
    }

    /// A type as Bevy's short paths have it. Empty unless it is a path.
    pub(super) fn short_path(&self, item: usize, ty: &syn::Type) -> String {
        let syn::Type::Path(ty) = ty else {
            return String::new();
        };
        let ident = match self.meaning(item, &segments(&ty.path)) {
            Meaning::Item(found) => self.modules.items[found].name.clone(),
            Meaning::External(mut path) => path.pop().unwrap_or_default(),
            Meaning::Module(_) | Meaning::Undecided => String::new(),
        };
        ident + &self.short_arguments(item, &ty.path)
    }

    /// `aliases` are sorted by name.
    fn add_instantiations(&mut self, generic: usize, aliases: &[usize]) {
        let own_name = self.names_of(generic).name;
        let mut parameters = self.derived[&generic].generics.type_params();
        if aliases.is_empty() && parameters.all(|parameter| parameter.default.is_some()) {
            let ty = self.derived_type(generic, Vec::new());
            let ty = ty.and_then(|ty| self.register(generic, &own_name, ty));
            self.push_component(generic, Names::new(&own_name, &[]), ty);
            return;
        }
        let mut distinct = Vec::new();
        for &item in aliases {
            let name = self.modules.items[item].name.clone();
            let ty = self.alias(item, Vec::new());
            let ty = ty.and_then(|ty| self.register(item, &name, ty));
            if let Ok(ty) = ty
                && !distinct.contains(&ty)
                && let Type::Named(definition) = &mut self.types.schema.types[ty.0 as usize]
            {
                definition.names = Names::new(&name, &[]);
                distinct.push(ty);
            }
            self.push_component(generic, Names::new(&name, &[]), ty);
        }

        let ty = match distinct[..] {
            [only] => Ok(only),
            _ => {
                let message = format!(
                    "`{own_name}` is generic, and {} of its instantiations have a name",
                    distinct.len()
                );
                let hint = format!(
                    "name the one you mean in Rust, as in `pub type Mine = {own_name}<…>;`, and use that name"
                );
                let location = self.derived[&generic].location.clone();
                Err(Diagnostic::new(Code::AmbiguousComponent, message)
                    .at(location)
                    .hint(hint)
                    .into())
            }
        };
        self.push_component(generic, Names::new(&own_name, &[]), ty);
    }

    /// Has generated code register the instantiation that an item stands for.
    fn register(&mut self, item: usize, name: &str, ty: TypeIndex) -> Lowered<TypeIndex> {
        let paths = self.paths_to(item);
        let krate = self.modules.krate(item);
        // Generated code cannot name a loose file's items, so the game registers those itself.
        if paths[0].is_none()
            && self
                .modules
                .crate_path(&self.types.homes[0], krate)
                .is_some()
        {
            return Err(self.hidden_alias(item));
        }
        let name = name.to_owned();
        self.types
            .instantiations
            .push(Instantiation { name, paths });
        Ok(ty)
    }

    fn hidden_alias(&self, item: usize) -> Box<Diagnostic> {
        let message = format!(
            "the generated code cannot see `{}`, which it has to register",
            self.modules.items[item].name
        );
        let alias = syn::parse_str::<syn::ItemType>(self.modules.text(item));
        let location = alias
            .ok()
            .map(|alias| self.modules.locate(item, alias.ident.span()))
            .or_else(|| self.derived.get(&item)?.location.clone());
        Diagnostic::new(Code::PrivateType, message)
            .at(location)
            .hint("make it and its modules `pub(crate)`, or `pub` in another crate")
            .into()
    }
}
