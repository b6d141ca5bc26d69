//! The type that a path stands for: a scanned one, a built-in one, or one from a schema file.

use scenebake_core::TypeIndex;
use syn::spanned::Spanned;

use super::{Lowered, Lowering, Marker, Scope, builtin, type_arguments};
use crate::input::crates::Role;
use crate::types::Spelling;
use crate::types::modules::ItemKind;
use crate::types::resolve::{Meaning, Namespace, segments};

impl Lowering<'_> {
    pub(super) fn path(&mut self, path: &syn::Path, scope: &Scope) -> Lowered<TypeIndex> {
        let written = segments(path);
        if let Some(argument) = scope.argument(&written) {
            return match self.markers.iter().find(|marker| marker.ty == argument) {
                Some(marker) => Err(marker.why.clone()),
                None => Ok(argument),
            };
        }

        let found = match self.meaning(scope.item, &written) {
            Meaning::Item(item) => self.scanned(item, path, scope)?,
            Meaning::External(external) => self.external(&external, path, scope)?,
            Meaning::Module(_) => None,
            Meaning::Undecided => {
                let message = "which type this is depends on a `cfg` whose value is not known";
                return Err(self.unknown(scope, path.span(), message));
            }
        };
        found.ok_or_else(|| {
            let written = written.join("::");
            let message =
                format!("`{written}` is no type that the compiler knows to be a `SceneValue`");
            self.unbakeable(scope, path.span(), &message)
        })
    }

    /// The type of a scanned item. `None` unless it is derived, reflected, or an alias that is not
    /// under `cfg`.
    fn scanned(
        &mut self,
        item: usize,
        written: &syn::Path,
        scope: &Scope,
    ) -> Lowered<Option<TypeIndex>> {
        let source = &self.modules.items[item];
        let is_derived = self.derived.contains_key(&item);
        let is_alias = source.kind == ItemKind::Alias && !source.is_conditional;
        if !is_derived && !is_alias {
            let short_path = source.name.clone() + &self.short_arguments(scope.item, written);
            return Ok(self.exported.import_own_reflected(&short_path, self.types));
        }
        let mut arguments = Vec::new();
        for argument in type_arguments(written) {
            arguments.push(self.argument(argument, scope));
        }
        let lowered = if is_derived {
            self.derived_type(item, arguments)
        } else {
            self.alias(item, arguments)
        };
        // The schema file may have what the source does not show.
        lowered
            .or_else(|why| {
                let module = self.modules.modules[source.module].path.split("::");
                let path: Vec<_> = module.chain([&*source.name]).map(str::to_owned).collect();
                self.exported.import_derived(&path, self.types).ok_or(why)
            })
            .map(Some)
    }

    /// A type argument, or a marker for one that cannot be baked.
    pub(super) fn argument(&mut self, argument: &syn::Type, scope: &Scope) -> TypeIndex {
        if let syn::Type::Path(path) = argument
            && let Some(passed_on) = scope.argument(&segments(&path.path))
        {
            return passed_on;
        }
        let why = match self.ty(argument, scope) {
            Ok(ty) => return ty,
            Err(why) => why,
        };
        let short_path = self.short_path(scope.item, argument);
        if let Some(known) = self
            .markers
            .iter()
            .find(|marker| marker.short_path == short_path)
        {
            return known.ty;
        }
        let ty = self.types.declare(Spelling::Private);
        self.markers.push(Marker {
            short_path,
            ty,
            why,
        });
        ty
    }

    /// The type at a path that leads to no scanned crate: a built-in one, or a schema file's.
    fn external(
        &mut self,
        path: &[String],
        written: &syn::Path,
        scope: &Scope,
    ) -> Lowered<Option<TypeIndex>> {
        let name = path.last().expect("a path has a segment");
        let arguments = type_arguments(written);
        let module = self.modules.items[scope.item].module;
        let is_bevys = match path {
            [_] => self.modules.bevy_glob(module, name).is_some(),
            _ => path[0].starts_with("bevy"),
        };
        let builtin = self.builtin(name, is_bevys, &arguments, scope)?;
        if builtin.is_some() && (path.len() == 1 || builtin::is_known_crate(&path[0])) {
            return Ok(builtin);
        }
        if let (true, "Handle", [asset]) = (is_bevys, name.as_str(), &arguments[..]) {
            let asset = self.short_path(scope.item, asset);
            return Ok(Some(self.exported.handle(&asset, self.types)));
        }

        // scenebake has a `Transform` too, and no prelude of its own brings that.
        let is_ours = path[0].starts_with("scenebake");
        // Any other crate may have its own type of that name, or re-export the built-in one.
        if !(is_bevys && (name == "Transform" || path.len() > 1))
            && let Some(derived) = self.exported.import_derived(path, self.types)
        {
            return Ok(Some(derived));
        }
        if builtin.is_some() || is_ours || !(is_bevys || self.exported.has_reflected_components()) {
            return Ok(builtin);
        }
        let short_path = name.clone() + &self.short_arguments(scope.item, written);
        Ok(self
            .exported
            .import_reflected(&short_path, path, self.types))
    }

    pub(super) fn alias(&mut self, item: usize, arguments: Vec<TypeIndex>) -> Lowered<TypeIndex> {
        let alias: syn::ItemType = syn::parse_str(self.modules.text(item))
            .map_err(|cause| self.modules.error(item, cause.span(), cause.to_string()))?;
        let scope = self.scope(item, &alias.generics, &arguments);
        self.ty(&alias.ty, &scope)
    }

    /// What a path means when it is written in an item.
    pub(super) fn meaning(&self, item: usize, path: &[String]) -> Meaning {
        let module = self.modules.items[item].module;
        let meaning = self.modules.resolve(module, path, Namespace::Types);
        if let Meaning::External(unresolved) = &meaning
            && self.modules.crate_of(module).description.role == Role::Loose
            && let Some(other) = self.find_in_any_file(unresolved)
        {
            return Meaning::Item(other);
        }
        meaning
    }

    /// Loose files have no tree of modules around them, so a name that one cannot resolve may be
    /// any other's. Finds the only type or alias that has it.
    fn find_in_any_file(&self, path: &[String]) -> Option<usize> {
        let name = match path {
            [name] if !builtin::is_glam_type(name) => name,
            [first, .., name] if first == "crate" || first == "super" => name,
            _ => return None,
        };
        let items = &self.modules.items;
        let declarers = self.modules.declarers.get(name)?.iter();
        let mut named = declarers
            .filter_map(|&module| self.modules.modules[module].items.get(name))
            .flatten()
            .copied()
            .filter(|&item| {
                self.derived.contains_key(&item) || items[item].kind == ItemKind::Alias
            });
        let first = named.next()?;
        named.next().is_none().then_some(first)
    }
}
