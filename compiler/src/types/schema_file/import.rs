//! Makes the compiler's types from exported ones.

use scenebake_core::TypeIndex;
use scenebake_core::assets::{AssetSource, HANDLE_PATH};
use scenebake_core::schema::reflected::Shorthand;
use scenebake_core::schema::{self, Definition, Names, Type};

use super::layout::{Body, Exported, Expression, Fields};
use super::{BEVYS, SchemaFile};
use crate::types::forms::{asset_of, bevy_spelling, ident_of};
use crate::types::{Form, Spelling, Types, literal};

impl SchemaFile {
    /// The type at a path. It is opaque if the file names it, but does not define it.
    pub(super) fn import(&self, path: &str, types: &mut Types) -> TypeIndex {
        if let Some(&known) = self.imported.borrow().get(path) {
            return known;
        }
        let exported = self.find(path);
        if let Some(exported) = exported
            && let Some(standard) = self.import_standard(exported, types)
        {
            self.imported.borrow_mut().insert(path.to_owned(), standard);
            return standard;
        }

        // Where the type really is, and how visible, is unknown, so generated code takes any value
        // that fits.
        let reflected_path = exported.and_then(Exported::reflected_path);
        let index = types.declare(match reflected_path.map(bevy_spelling) {
            Some(Some(path)) => Spelling::Path(path, Vec::new()),
            Some(None) => Spelling::Reflected,
            None if path.starts_with("scenebake::level::") => Spelling::Path(
                format!(
                    "::scenebake::level::{}",
                    path.rsplit("::").next().unwrap_or(path)
                ),
                Vec::new(),
            ),
            None => Spelling::Plain,
        });
        self.imported.borrow_mut().insert(path.to_owned(), index);
        let Some(exported) = exported else {
            return index;
        };
        let body = self.body(&exported.body, reflected_path.is_some(), types);
        types.define(
            index,
            Definition {
                names: exported.names.clone(),
                body,
            },
        );
        if let Some(path) = reflected_path {
            types.traits.insert(index, exported.traits.clone());
            let form = match asset_of(path) {
                Some(asset) => Some(self.handle_form(asset, types)),
                None => Form::of_bevys(path),
            };
            types.forms.extend(form.map(|form| (index, form)));
            self.import_shorthands(&exported.path, index, types);
        }
        index
    }

    /// The game's come first, and so hide Bevy's of the same name.
    fn import_shorthands(&self, path: &str, ty: TypeIndex, types: &mut Types) {
        // They are sorted by their types.
        let bevys =
            &BEVYS.shorthands[BEVYS.shorthands.partition_point(|it| it.of.as_str() < path)..];
        let own = self.shorthands.iter().filter(|it| it.of == path);
        for exported in own.chain(bevys.iter().take_while(|it| it.of == path)) {
            let takes = exported
                .takes
                .iter()
                .map(|taken| self.expression(taken, true, types));
            let shorthand = Shorthand {
                of: ty,
                name: exported.name.clone(),
                takes: takes.collect(),
                text: exported.text.clone(),
            };
            types.add_shorthand(shorthand);
        }
    }

    /// A type of `std` or glam, which must come out the same as when the scan meets it.
    fn import_standard(&self, exported: &Exported, types: &mut Types) -> Option<TypeIndex> {
        let form = Form::of_standard(&exported.path);
        let is_matrix = exported.path.starts_with("glam::") && exported.reflected_path().is_none();
        // A set may hold a type that holds the set, but only a damaged file has one hold itself.
        let rounds = self
            .under_way
            .borrow()
            .iter()
            .filter(|&path| *path == exported.path)
            .count();
        if (form.is_none() && !is_matrix) || rounds > 1 {
            return None;
        }
        self.under_way.borrow_mut().push(exported.path.clone());
        let definition = Definition {
            names: exported.names.clone(),
            body: self.body(&exported.body, false, types),
        };
        self.under_way.borrow_mut().pop();

        let spelling = match form {
            Some(Form::Seconds) => Spelling::Path("::core::time::Duration".to_owned(), Vec::new()),
            _ if self.has_reflected_components() => Spelling::Reflected,
            _ => Spelling::Plain,
        };
        Some(match form {
            Some(form) => types.standard(definition, form, spelling),
            None => types.intern(Type::Named(Box::new(definition)), spelling),
        })
    }

    fn handle_form(&self, asset: &str, types: &mut Types) -> Form {
        let mut inline = Vec::new();
        // A game's export may have one of Bevy's types without saying what that makes.
        for source in self
            .types
            .iter()
            .chain(&BEVYS.types)
            .filter(|ty| ty.traits.makes.as_deref() == Some(asset))
        {
            inline.push(self.import(&source.path, types));
        }
        if asset != "bevy_mesh::mesh::Mesh"
            && self.find(asset).is_some_and(|ty| {
                ty.traits.is_asset && !ty.traits.is_opaque && ty.reflected_path().is_some()
            })
        {
            inline.push(self.import(asset, types));
        }
        Form::Handle {
            asset: ident_of(asset).to_owned(),
            inline,
        }
    }

    /// `Handle<A>`, by the short path of `A`. Only a path can be written for an `A` that no file has.
    pub fn handle(&self, asset: &str, types: &mut Types) -> TypeIndex {
        let name = format!("Handle<{asset}>");
        if let Some(known) = self.with_bevys().find(|ty| ty.names.name == name) {
            return self.import(&known.path, types);
        }
        let known = self
            .with_bevys()
            .find(|ty| ty.names.name == asset && ty.traits.is_asset);
        let asset = known.and_then(Exported::reflected_path).unwrap_or(asset);
        let path = format!("{HANDLE_PATH}{asset}>");
        let guid = types.intern(Type::Opaque, Spelling::Plain);
        let definition = Definition {
            names: Names::reflected(&name, &path),
            ..AssetSource::definition_with("", literal::STRING, guid, literal::ANY)
        };
        let form = self.handle_form(asset, types);
        types.standard(definition, form, Spelling::Reflected)
    }

    fn body(&self, body: &Body, is_reflected: bool, types: &mut Types) -> schema::Body {
        match body {
            Body::Struct(fields) => schema::Body::Struct(self.fields(fields, is_reflected, types)),
            Body::Enum(variants) => {
                let variants = variants.iter().map(|(names, fields)| schema::Variant {
                    names: names.clone(),
                    fields: self.fields(fields, is_reflected, types),
                });
                schema::Body::Enum(variants.collect())
            }
        }
    }

    fn fields(
        &self,
        (style, exported): &Fields,
        is_reflected: bool,
        types: &mut Types,
    ) -> schema::Fields {
        let mut list = Vec::with_capacity(exported.len());
        for field in exported {
            list.push(schema::Field {
                names: field.names.clone(),
                ty: self.expression(&field.ty, is_reflected, types),
                has_default: field.has_default,
                rule: field.rule,
            });
        }
        schema::Fields {
            style: *style,
            list,
        }
    }

    fn expression(
        &self,
        expression: &Expression,
        is_reflected: bool,
        types: &mut Types,
    ) -> TypeIndex {
        let mut part = |part: &Expression| self.expression(part, is_reflected, types);
        let ty = match expression {
            Expression::Plain(ty) => ty.clone(),
            Expression::Option(inner) => Type::Option(part(inner)),
            Expression::List(item) => Type::List(part(item)),
            Expression::Array(item, length) => Type::Array(part(item), *length),
            Expression::Tuple(items) => Type::Tuple(items.iter().map(part).collect()),
            Expression::Map(key, value) => Type::Map(part(key), part(value)),
            Expression::Named(path) => return self.import(path, types),
        };
        // It may be one of glam's vectors, which the file does not tell from an array. Nor has it the path of data's type.
        let may_be_vector = is_reflected && matches!(ty, Type::Array(..) | Type::Data(_));
        types.intern(
            ty,
            if may_be_vector {
                Spelling::Reflected
            } else {
                Spelling::Plain
            },
        )
    }
}
