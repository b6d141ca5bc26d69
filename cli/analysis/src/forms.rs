//! Components and parameters as a form of plain properties, for an editor with widgets.

use std::collections::BTreeMap;

use scenebake_compiler::Error;
use scenebake_compiler::diagnostics::display;
use scenebake_compiler::import::DocumentKind;
use scenebake_compiler::import::FileName;
use scenebake_compiler::session::Session;
use scenebake_compiler::syntax::string_in;
use scenebake_compiler::types::{Form, Part};
use scenebake_core::TypeIndex;
use scenebake_core::schema::{Body, Fields, Type};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::analysis::{analyse, unknown};
use crate::editor::describe::{Describer, Foreign};

/// A value that nests deeper gets no widgets of its own.
const MOST_DEPTH: usize = 4;

/// What a project has to choose from.
#[derive(Serialize)]
pub struct Catalogue {
    pub assets: String,
    /// Each with the doc comment of the game's own.
    pub components: BTreeMap<String, String>,
    pub prefabs: Vec<String>,
    /// Those that are no documents.
    pub files: Vec<String>,
}

/// One plain property.
#[derive(Clone, Default, Serialize)]
pub struct FormField {
    pub property: String,
    pub r#type: String,
    /// `bool`, `integer`, `float`, `vector`, `color`, `text`, `file`, `prefab`, `object`, `choice` or `ron`.
    pub widget: &'static str,
    pub length: u32,
    pub choices: Vec<String>,
    pub docs: String,
    pub is_required: bool,
    /// As the property would have it, if the source states it plainly.
    pub default: Json,
    pub default_text: Option<String>,
    /// The properties of the enums around it, each with the variant that it needs.
    pub needs: BTreeMap<String, String>,
}

pub fn catalogue(session: &mut Session) -> Result<Catalogue, Error> {
    let analysed = analyse(session, |analysis| {
        let types = analysis.types;
        let mut components = BTreeMap::new();
        for component in types.components.iter().filter(|it| it.refusal.is_none()) {
            if let Ok(ty) = component.ty {
                let docs = types
                    .descriptions
                    .get(&Part::new(ty, "", ""))
                    .map(|it| it.docs.clone());
                components
                    .entry(component.name.clone())
                    .or_insert(docs.unwrap_or_default());
            }
        }
        let listing = &analysis.catalog.listing;
        let documents = analysis
            .sources
            .documents
            .iter()
            .filter(|it| matches!(it.kind, DocumentKind::Prefab | DocumentKind::Model));
        let mut files = listing.files.clone();
        files.retain(|file| {
            FileName::parse(file)
                .or(FileName::of_constant(file))
                .is_none()
        });
        Ok(Catalogue {
            assets: display(&analysis.sources.roots.assets),
            components,
            prefabs: documents
                .filter(|it| it.former_name.is_none())
                .map(|it| it.name.clone())
                .collect(),
            files,
        })
    })?;
    Ok(analysed.answer)
}

/// That of a component, or else of data.
fn type_named(analysis: &crate::analysis::Analysis<'_>, name: &str) -> Result<TypeIndex, Error> {
    let of_data = || analysis.types.value_types(name).first()?.ty.clone().ok();
    let hint = || {
        analysis
            .catalog
            .listing
            .named(name)
            .map(|_| format!("for a prefab, write `--prefab {name}`"))
    };
    let found = crate::editor::usual_component(analysis.types, name).or_else(of_data);
    found.ok_or_else(|| unknown(format!("no component is named `{name}`"), hint()))
}

/// The fields of a component, or the parameters of a prefab.
pub fn form_of(
    session: &mut Session,
    name: &str,
    is_prefab: bool,
) -> Result<Vec<FormField>, Error> {
    let analysed = analyse(session, |analysis| {
        let describer = Describer {
            session: analysis.session,
            foreign: &Foreign::default(),
        };
        let mut form = FormBuilder {
            describer,
            fields: Vec::new(),
        };
        let field = |name: &str| FormField {
            property: name.to_owned(),
            ..FormField::default()
        };
        if !is_prefab {
            let ty = type_named(analysis, name)?;
            let is_required = analysis
                .types
                .traits(ty)
                .is_none_or(|traits| traits.default.is_none());
            let docs = describer
                .describe(&Part::new(ty, "", ""))
                .map(|it| it.docs)
                .unwrap_or_default();
            form.add(
                FormField {
                    is_required,
                    docs,
                    ..field(name)
                },
                ty,
                0,
            );
            return Ok(form.fields);
        }
        let fragment = analysis.entry(name)?.fragment;
        for parameter in &fragment.parameters {
            let span = parameter
                .default
                .map(|default| fragment.arguments[default.place()].span);
            let default_text = span.map(|span| {
                analysis.sources[span.file].text.text[span.start as usize..span.end as usize]
                    .to_owned()
            });
            form.add(
                FormField {
                    is_required: span.is_none(),
                    default_text,
                    ..field(parameter.name)
                },
                parameter.ty,
                MOST_DEPTH - 1,
            );
        }
        Ok(form.fields)
    })?;
    Ok(analysed.answer)
}

struct FormBuilder<'f> {
    describer: Describer<'f>,
    fields: Vec<FormField>,
}

impl FormBuilder<'_> {
    fn add(&mut self, mut field: FormField, whole: TypeIndex, depth: usize) {
        let types = self.describer.session.types();
        let (ty, options) = types.schema.without_options(whole);
        field.is_required &= options == 0;
        field.r#type = types.schema.spell(whole);
        field.widget = match (&types.schema[ty], types.form(ty)) {
            (_, Some(Form::Color | Form::Srgba | Form::LinearRgba)) => "color",
            (Type::F32 | Type::F64, _) | (_, Some(Form::Seconds | Form::Stopwatch)) => "float",
            (Type::Integer(_), _) | (_, Some(Form::NonZero)) => "integer",
            (Type::Asset, _) | (_, Some(Form::Handle { .. })) => "file",
            (Type::Bool, _) => "bool",
            (Type::String | Type::Char | Type::Data(_), _) => "text",
            (Type::Prefab, _) => "prefab",
            (Type::Object(_), _) => "object",
            (Type::Any, _) => match field.default_text.as_deref().map(serde_json::from_str) {
                Some(Ok(Json::Bool(_))) => "bool",
                Some(Ok(Json::Number(number))) if number.is_f64() => "float",
                Some(Ok(Json::Number(_))) => "integer",
                _ => "text",
            },
            (Type::Array(item, length @ 2..=4), _)
                if matches!(types.schema[*item], Type::F32 | Type::F64) =>
            {
                field.length = *length;
                if field.property.to_lowercase().contains("color") && *length > 2 {
                    "color"
                } else {
                    "vector"
                }
            }
            (Type::Named(definition), None) if depth < MOST_DEPTH => {
                return self.add_named(field, ty, &definition.body, depth);
            }
            _ => "ron",
        };
        self.finish(field);
    }

    fn finish(&mut self, mut field: FormField) {
        if field.widget == "color" && field.length == 0 {
            field.length = 4;
        }
        field.default = field
            .default_text
            .as_deref()
            .and_then(|text| plain_default(&field, text))
            .unwrap_or_default();
        self.fields.push(field);
    }

    fn add_named(&mut self, mut field: FormField, ty: TypeIndex, body: &Body, depth: usize) {
        let variants = match body {
            Body::Struct(fields) => {
                return self.add_fields(&field, &Part::new(ty, "", ""), fields, depth);
            }
            Body::Enum(variants) => variants,
        };
        field.widget = "choice";
        field.choices = variants
            .iter()
            .map(|variant| variant.names.name.clone())
            .collect();
        let held = self
            .describer
            .session
            .types()
            .traits(ty)
            .and_then(|traits| traits.default.as_ref());
        field.default_text = field
            .default_text
            .or(held.filter(|_| depth == 0).map(|held| held.variant.clone()));
        self.finish(field.clone());
        for variant in variants {
            let name = &variant.names.name;
            let mut inner = FormField {
                property: format!("{}.{name}", field.property),
                is_required: true,
                needs: field.needs.clone(),
                ..FormField::default()
            };
            inner.needs.insert(field.property.clone(), name.clone());
            self.add_fields(&inner, &Part::new(ty, name, ""), &variant.fields, depth);
        }
    }

    fn add_fields(&mut self, outer: &FormField, owner: &Part, fields: &Fields, depth: usize) {
        if let Some(only) = fields.newtype() {
            let is_required = outer.is_required && !only.has_default;
            return self.add(
                FormField {
                    is_required,
                    ..outer.clone()
                },
                only.ty,
                depth + 1,
            );
        }
        for own in &fields.list {
            let part = Part::new(owner.ty, &owner.variant, &own.names.name);
            let is_reflected = self.describer.session.types().traits(owner.ty).is_some();
            let field = FormField {
                property: format!("{}.{}", outer.property, own.names.name),
                docs: self
                    .describer
                    .describe(&part)
                    .map(|it| it.docs)
                    .unwrap_or_default(),
                is_required: outer.is_required && (is_reflected || !own.has_default),
                default_text: self.describer.default(&part),
                needs: outer.needs.clone(),
                ..FormField::default()
            };
            self.add(field, own.ty, depth + 1);
        }
    }
}

/// A default in Rust or in RON, if it is a literal that the field's widget can show.
fn plain_default(field: &FormField, text: &str) -> Option<Json> {
    let number = |text: &str| {
        text.trim()
            .replace('_', "")
            .trim_end_matches("f32")
            .parse::<f64>()
            .ok()
    };
    match field.widget {
        "bool" => Some(json!(matches!(text, "true" | "1")))
            .filter(|_| matches!(text, "true" | "false" | "0" | "1")),
        "integer" => {
            let exact = text
                .trim()
                .replace('_', "")
                .parse::<serde_json::Number>()
                .ok()
                .filter(|it| !it.is_f64());
            exact
                .map(Json::Number)
                .or_else(|| Some(json!(number(text)? as i64)))
        }
        "float" => Some(json!(number(text)?)),
        "color" if text.ends_with("WHITE") => Some(json!(vec![1.0; field.length as usize])),
        "vector" | "color" => {
            let (_, list) = text.strip_suffix([')', ']'])?.split_once(['(', '['])?;
            let parts: Vec<_> = list.split(',').map(number).collect::<Option<_>>()?;
            (parts.len() == field.length as usize).then(|| json!(parts))
        }
        "choice" => {
            let name = text.rsplit("::").next()?.trim_matches('"');
            field
                .choices
                .iter()
                .any(|choice| choice == name)
                .then(|| json!(name))
        }
        "text" | "file" | "prefab" => Some(Json::String(string_in(text)?)),
        _ => None,
    }
}
