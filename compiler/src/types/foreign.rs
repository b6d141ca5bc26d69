//! Doc comments, defaults and places of reflected types, such as Bevy's. A schema file has none of
//! that, so the tools read it from the source that Cargo has fetched.

use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::spanned::Spanned;
use walkdir::WalkDir;

use super::forms::ident_of;
use super::notes::doc_comment;
use super::{Description, Part, outline};
use crate::diagnostics::text::SourceText;
use crate::input::config::Config;
use crate::input::lock::Lock;
use scenebake_core::TypeIndex;
use scenebake_core::sorting;

/// Describes the type at a path and its parts. There is nothing if its source is not on this machine.
pub fn describe_reflected(config: &Config, path: &str, ty: TypeIndex) -> Vec<(Part, Description)> {
    let plain = path.split('<').next().unwrap_or(path);
    let mut modules = plain.split("::");
    let lock = Lock::of_package(config.package.as_deref().unwrap_or(Path::new("")));
    let Some(folder) = modules.next().and_then(|krate| lock.folder_of(krate)) else {
        return Vec::new();
    };
    let modules: Vec<_> = modules.collect();
    let entries = WalkDir::new(folder.join("src"))
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let mut files: Vec<_> = entries.map(walkdir::DirEntry::into_path).collect();
    // Namesakes are told apart by their modules.
    sorting::by_key(&mut files, |file| {
        let names = file.with_extension("");
        std::cmp::Reverse(
            modules
                .iter()
                .filter(|module| names.iter().any(|name| name == **module))
                .count(),
        )
    });
    for file in files {
        if let Ok(text) = std::fs::read_to_string(&file)
            && text.contains(ident_of(path))
            && let Some(found) = describe_in(&SourceText::new(&file, text), ident_of(path), ty)
        {
            return found;
        }
    }
    Vec::new()
}

fn describe_in(
    source: &SourceText,
    ident: &str,
    ty: TypeIndex,
) -> Option<Vec<(Part, Description)>> {
    let text = &source.text;
    let items = outline::items(text, 0..text.len());
    let item = items
        .iter()
        .find(|it| matches!(it.keyword, "struct" | "enum") && it.name == ident)?;
    let range = outline::with_docs(text, item.range.clone());
    let input: syn::DeriveInput = syn::parse_str(&text[range.clone()]).ok()?;

    let defaults = stated_defaults(text, &items, ident);
    let mut described = Vec::new();
    let mut describe =
        |variant: &str, field: &str, attributes: &[syn::Attribute], span: proc_macro2::Span| {
            let within = span.byte_range();
            let default = defaults
                .iter()
                .find(|(name, _)| variant.is_empty() && name == field);
            let description = Description {
                docs: doc_comment(attributes),
                default: default.map(|(_, value)| value.clone()),
                location: source.locate(range.start + within.start, range.start + within.end),
            };
            described.push((Part::new(ty, variant, field), description));
        };
    describe("", "", &input.attrs, input.ident.span());
    let mut forms = Vec::new();
    match &input.data {
        syn::Data::Struct(data) => forms.push((String::new(), &data.fields)),
        syn::Data::Enum(data) => {
            for variant in &data.variants {
                describe(
                    &variant.ident.to_string(),
                    "",
                    &variant.attrs,
                    variant.ident.span(),
                );
                forms.push((variant.ident.to_string(), &variant.fields));
            }
        }
        syn::Data::Union(_) => {}
    }
    for (variant, fields) in forms {
        for (position, field) in fields.iter().enumerate() {
            match &field.ident {
                Some(name) => describe(&variant, &name.to_string(), &field.attrs, name.span()),
                None => describe(
                    &variant,
                    &position.to_string(),
                    &field.attrs,
                    field.ty.span(),
                ),
            }
        }
    }
    Some(described)
}

/// The fields of what `Default` builds, or of a constant that it returns, with their source.
fn stated_defaults(
    text: &str,
    items: &[outline::ItemOutline<'_>],
    ident: &str,
) -> Vec<(String, String)> {
    let mut defaults = Vec::new();
    for block in items.iter().filter(|it| it.keyword == "impl") {
        let head =
            &text[block.after_keyword..block.body.as_ref().map_or(block.range.end, |it| it.start)];
        let words: Vec<_> = outline::tokens(head, 0..head.len()).collect();
        if !words.contains(&ident) {
            continue;
        }
        for member in outline::items(text, block.body.clone().unwrap_or_default()) {
            let is_default = if words.contains(&"Default") {
                member.name == "default"
            } else {
                member.name == "DEFAULT"
            };
            if is_default && let Ok(tokens) = text[member.range].parse() {
                find_literal(tokens, ident, &mut defaults);
            }
        }
    }

    defaults
}

/// Adds the fields of each `Self { … }` among some tokens, with their source.
fn find_literal(tokens: TokenStream, ident: &str, fields: &mut Vec<(String, String)>) {
    let mut before = None;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            let is_named =
                matches!(&before, Some(TokenTree::Ident(name)) if name == "Self" || name == ident);
            let whole: TokenStream = before.iter().chain([&token]).cloned().collect();
            match (is_named && group.delimiter() == Delimiter::Brace)
                .then(|| syn::parse2::<syn::ExprStruct>(whole))
            {
                Some(Ok(literal)) => {
                    for field in literal.fields {
                        if let syn::Member::Named(name) = field.member {
                            fields.extend(
                                field
                                    .expr
                                    .span()
                                    .source_text()
                                    .map(|text| (name.to_string(), text)),
                            );
                        }
                    }
                }
                _ => find_literal(group.stream(), ident, fields),
            }
        }
        before = Some(token);
    }
}
