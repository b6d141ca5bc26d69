//! Says in Markdown what the text at the cursor stands for.

use scenebake_compiler::diagnostics::{DocumentId, Span};

use scenebake_compiler::model::document::Field;
use scenebake_compiler::model::lookups::Binding;
use scenebake_compiler::model::value::Body;
use scenebake_compiler::types::Part;
use scenebake_core::TypeIndex;
use scenebake_core::schema::{self, Type};

use super::Open;
use super::expect::Expect;
use super::meaning::{Found, Meaning};
use crate::analysis::Analysis;
use crate::quoted;

/// How much of a value is shown.
const LONGEST_TEXT: usize = 300;

/// Text in a block that nothing in it can end.
fn code(language: &str, text: &str) -> String {
    let text: String = text.chars().take(LONGEST_TEXT).collect();
    let fence = "`".repeat(3 + text.matches('`').count());
    format!("{fence}{language}\n{text}\n{fence}")
}

pub(super) fn hover<'a>(open: &Open<'_>, analysis: &'a Analysis<'a>, found: &Found<'a>) -> String {
    let mut paragraphs = Vec::new();
    let name = found.place.fields.last().map_or("", String::as_str);
    let choice = found.place.interior.choice(name);
    let typed = match choice.map(|choice| &choice.expect) {
        Some(Expect::Value(ty, _)) => Some(declaration(analysis, name, *ty, "")),
        _ => None,
    };
    match &found.meaning {
        Meaning::Rust(part) => {
            let typed = typed.filter(|_| !part.field.is_empty());
            paragraphs.push(typed.unwrap_or_else(|| heading(analysis, part)));
            paragraphs.extend(open.describer.describe(part).map(|it| it.docs));
            if !part.field.is_empty() {
                let is_required = choice.is_some_and(|it| it.is_required);
                paragraphs.push(match open.describer.default(part) {
                    Some(default) => format!("Default:\n{}", code("rust", &default)),
                    None if is_required => "It has no default.".to_owned(),
                    None => "It may be left out, and then comes from `Default`.".to_owned(),
                });
            }
        }
        Meaning::OwnField(description) => {
            paragraphs.extend(typed);
            paragraphs.push((*description).to_owned());
        }
        Meaning::Parameter(span) => {
            paragraphs.extend(typed.filter(|_| found.place.slot.is_key));
            let name = analysis.node(*span);
            let default = name.syntax.node(name.index + 1).text();
            paragraphs.push(format!(
                "Declared at {}:\n{}",
                analysis.sources.locate(*span),
                code("ron", &format!("{}: {default}", name.text()))
            ));
        }
        Meaning::Document(document) => paragraphs.extend(summary(analysis, *document)),
        Meaning::File(file) => paragraphs.push(code("", file)),
        Meaning::Declaration(row, _) => paragraphs.extend(found.tree.map(|tree| {
            let it = tree.identity(*row);
            code("", &format!("{} @{}\n{}", it.path, it.index, it.guid))
        })),
        Meaning::Reference(binding) => paragraphs.push(explained(analysis, binding)),
    }
    if found.place.slot.is_key
        && let Some(span) = replaced(analysis, found)
    {
        let location = analysis.sources.locate(span);
        paragraphs.push(format!(
            "Replaces what is set at {location}:\n{}",
            code("ron", analysis.text(span))
        ));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n")
}

fn declaration(analysis: &Analysis<'_>, name: &str, ty: TypeIndex, remark: &str) -> String {
    let ty = analysis.types.schema.spell(ty);
    code("rust", &format!("{name}: {ty}{remark}"))
}

/// A prefab's or a scene's size and parameters, or a constant's text.
fn summary(analysis: &Analysis<'_>, document: DocumentId) -> Vec<String> {
    let Some(tree) = analysis.tree(document) else {
        return vec![code("ron", &analysis.sources[document].text.text)];
    };
    let mut paragraphs = vec![format!("{} objects", tree.fragment.objects.len())];
    for parameter in &tree.fragment.parameters {
        let need = if parameter.default.is_none() {
            " // required"
        } else {
            ""
        };
        paragraphs.push(declaration(analysis, parameter.name, parameter.ty, need));
    }
    paragraphs
}

fn heading(analysis: &Analysis<'_>, part: &Part) -> String {
    let schema = &analysis.types.schema;
    let mut text = schema
        .reflected_path(part.ty)
        .map_or_else(|| schema.spell(part.ty), str::to_owned);
    let mut fields = None;
    if let Type::Named(definition) = &schema[part.ty] {
        match &definition.body {
            schema::Body::Struct(own) => fields = Some(own),
            schema::Body::Enum(variants) => {
                for variant in variants.iter().filter(|it| it.names.name == part.variant) {
                    text += &format!("::{}", part.variant);
                    fields = Some(&variant.fields);
                }
            }
        }
    }
    for field in fields.iter().flat_map(|fields| &fields.list) {
        text += &format!("\n    {}: {}", field.names.name, schema.spell(field.ty));
    }
    code("rust", &text)
}

/// What a reference finds, and why.
fn explained<'a>(analysis: &'a Analysis<'a>, binding: &Binding<'a>) -> String {
    let tree = &analysis[binding.tree];
    let reference = binding.reference;
    let form = reference
        .search
        .map_or("Id".to_owned(), |search| format!("{search:?}"));
    let mut finder = crate::find::Finder::new(analysis, tree);
    (finder.from, finder.having, finder.rule) =
        (binding.holder, reference.component, reference.rule);
    // A text that is no reference has a diagnostic of its own.
    let rows = finder
        .answer(&format!("{form}({})", quoted(reference.text)))
        .map_or(Vec::new(), |(_, rows)| rows);
    let found: Vec<_> = rows
        .iter()
        .take(10)
        .map(|&row| tree.describe(row))
        .collect();
    let mut text = match rows.len() {
        0 => "Finds nothing here.".to_owned(),
        1..=10 => format!("Finds {}.", found.join(", ")),
        count => format!("Finds {count} objects: {}, …", found.join(", ")),
    };
    text.push('\n');
    for step in &finder.steps {
        text += &format!("\n- {step}");
    }
    text
}

/// The inherited value that the field at the cursor takes the place of.
fn replaced<'a>(analysis: &'a Analysis<'a>, found: &Found<'a>) -> Option<Span> {
    let (tree, row) = (found.tree?, found.row?);
    let Some(component) = found.place.around.component else {
        let [name] = &found.place.fields[..] else {
            return None;
        };
        let field = Field::PLAIN
            .into_iter()
            .find(|field| field.name() == name)?;
        let mut inner = analysis.statements_for(tree, row, field).skip(1);
        return inner
            .find_map(|statement| statement.get(field))
            .map(|node| node.span());
    };
    let original = tree.original(row)?;
    let mut components = original
        .placement
        .prefab
        .header(original.row)
        .components
        .iter();
    let mut value = &components.find(|it| it.ty == component)?.value;
    for name in &found.place.fields {
        // Any other value is replaced or merged into as a whole.
        let Body::Fields(ty, given) = value.body else {
            break;
        };
        let fields = &analysis.types.struct_fields(ty).list;
        value = &given
            .iter()
            .find(|(number, _)| fields[*number].names.answers_to(name))?
            .1;
    }
    Some(value.span)
}
