//! Reads crates into a tree of modules and their items, following `mod` as rustc does.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use syn::parse::{ParseStream, Parser};

use super::outline;
use super::resolve::Import;
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic};
use crate::input::config::Config;
use crate::input::crates::CrateRoot;
use crate::input::files::{Files, identity};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visibility {
    Private,
    Super,
    Crate,
    Public,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ItemKind {
    /// A struct or an enum.
    Type,
    Alias,
    Const,
    Module(usize),
    Use,
}

pub(super) struct Item {
    pub kind: ItemKind,
    pub name: String,
    pub module: usize,
    pub file: usize,
    pub range: Range<usize>,
    pub visibility: Visibility,
    /// Whether it, or a module around it, is under `cfg`.
    pub is_conditional: bool,
}

#[derive(Default)]
pub(super) struct Module {
    pub parent: Option<usize>,
    pub krate: usize,
    pub items: HashMap<String, Vec<usize>>,
    /// Its `use` items, which are parsed when first needed.
    pub uses: Vec<usize>,
    pub imports: OnceCell<Vec<Import>>,
    /// Its `mod` items, in source order.
    pub children: Vec<usize>,
}

pub(super) struct Crate {
    pub root: usize,
    pub description: CrateRoot,
    /// Whether it has the `include_assets!`.
    pub includes_assets: bool,
}

#[derive(Default)]
pub(super) struct Modules {
    pub files: Vec<SourceText>,
    pub modules: Vec<Module>,
    pub items: Vec<Item>,
    pub crates: Vec<Crate>,
    pub inputs: Vec<PathBuf>,
}

/// Where a module's text is, and where the files of its modules are.
struct Place {
    file: usize,
    range: Range<usize>,
    /// For `mod name;`.
    folder: PathBuf,
    /// For `#[path = "…"] mod name;`.
    base: PathBuf,
    is_conditional: bool,
    depth: usize,
}

struct Loader<'a> {
    modules: Modules,
    read: HashSet<PathBuf>,
    config: &'a Config,
    files: &'a Files,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Modules {
    pub fn load(config: &Config, files: &Files, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let (roots, inputs) = crate::input::crates::roots(config, files, diagnostics);
        let mut loader = Loader {
            modules: Self {
                inputs,
                ..Self::default()
            },
            read: HashSet::default(),
            config,
            files,
            diagnostics,
        };
        for description in roots {
            let (root, krate, file) = (
                loader.modules.modules.len(),
                loader.modules.crates.len(),
                description.file.clone(),
            );
            if !loader.read.contains(&identity(&file)) {
                loader.modules.modules.push(Module {
                    krate,
                    ..Module::default()
                });
                loader.modules.crates.push(Crate {
                    root,
                    description,
                    includes_assets: false,
                });
                loader.load_file(root, &file, &folder_of(&file), false, 0);
            }
        }
        loader.modules
    }

    pub fn text(&self, item: usize) -> &str {
        &self.files[self.items[item].file].text[self.items[item].range.clone()]
    }

    /// A fault at a span of an item's text.
    pub fn error(
        &self,
        item: usize,
        span: proc_macro2::Span,
        message: impl Into<String>,
    ) -> Diagnostic {
        let (Item { file, range, .. }, within) = (&self.items[item], span.byte_range());
        self.files[*file].diagnostic(
            Code::UnreadableType,
            range.start + within.start..range.start + within.end,
            message,
        )
    }
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).to_owned()
}

/// What an item's attributes say of where it is, and whether it is there.
#[derive(Default)]
struct Attributes {
    is_conditional: bool,
    is_test: bool,
    path: Option<String>,
}

impl Attributes {
    fn read(text: &str) -> Self {
        let parse = |input: ParseStream<'_>| {
            Ok([
                syn::Attribute::parse_inner(input)?,
                syn::Attribute::parse_outer(input)?,
            ]
            .concat())
        };
        let all = (text.contains("cfg") || text.contains("path"))
            .then(|| parse.parse_str(text).ok())
            .flatten();
        let mut found = Self::default();
        for attribute in all.unwrap_or_default() {
            match attribute.meta {
                syn::Meta::List(list) if list.path.is_ident("cfg") => {
                    let condition = list.tokens.to_string().replace(' ', "");
                    found.is_test |= condition == "test";
                    found.is_conditional |= condition != "not(test)";
                }
                syn::Meta::NameValue(pair) if pair.path.is_ident("path") => {
                    if let syn::Expr::Lit(syn::ExprLit {
                        lit: syn::Lit::Str(path),
                        ..
                    }) = &pair.value
                    {
                        found.path = Some(path.value());
                    }
                }
                _ => {}
            }
        }
        found
    }
}

fn visibility(text: Option<&str>) -> Visibility {
    match text.map(|text| {
        text.split_once('(')
            .map(|(_, scope)| scope.trim().trim_end_matches(')').trim())
    }) {
        None | Some(Some("self")) => Visibility::Private,
        Some(None) => Visibility::Public,
        Some(Some("crate" | "in crate")) => Visibility::Crate,
        Some(Some(_)) => Visibility::Super,
    }
}

impl Loader<'_> {
    fn load_file(
        &mut self,
        module: usize,
        path: &Path,
        folder: &Path,
        is_conditional: bool,
        depth: usize,
    ) {
        if !self.read.insert(identity(path)) {
            return;
        }
        let source = match self.files.read_text(path, &self.config.limits) {
            Ok(source) => source,
            Err(diagnostic) => return self.diagnostics.push(*diagnostic),
        };
        self.modules.inputs.push(path.to_owned());
        let (file, range, text) = (
            self.modules.files.len(),
            0..source.text.len(),
            source.text.clone(),
        );
        self.modules.files.push(source);
        self.load_items(
            module,
            &text,
            Place {
                file,
                range,
                folder: folder.to_owned(),
                base: folder_of(path),
                is_conditional,
                depth,
            },
        );
    }

    fn load_items(&mut self, module: usize, text: &str, mut place: Place) {
        if place.depth > 128 {
            let source = &self.modules.files[place.file];
            return self.diagnostics.push(source.diagnostic(
                Code::Limit,
                place.range,
                "modules nest deeper than the limit of 128",
            ));
        }
        let krate = self.modules.modules[module].krate;
        for item in outline::items(text, place.range.clone()) {
            let kind = match item.keyword {
                "struct" | "enum" | "union" => ItemKind::Type,
                "type" => ItemKind::Alias,
                "const" => ItemKind::Const,
                "use" | "crate" => ItemKind::Use,
                "mod" => ItemKind::Module(self.modules.modules.len()),
                "#!" => {
                    let attributes = Attributes::read(&text[item.range]);
                    place.is_conditional |= attributes.is_conditional;
                    if attributes.is_test { return } else { continue }
                }
                other => {
                    self.modules.crates[krate].includes_assets |=
                        other.is_empty() && text[item.range].contains("include_assets!");
                    continue;
                }
            };
            let attributes = Attributes::read(&text[item.attributes.clone()]);
            if attributes.is_test {
                continue;
            }
            let (index, is_conditional) = (
                self.modules.items.len(),
                place.is_conditional || attributes.is_conditional,
            );
            let (name, visibility) = (
                item.name.to_owned(),
                visibility(item.visibility.clone().map(|range| &text[range])),
            );
            let parent = &mut self.modules.modules[module];
            if kind == ItemKind::Use {
                &mut parent.uses
            } else {
                parent.items.entry(name.clone()).or_default()
            }
            .push(index);
            self.modules.items.push(Item {
                kind,
                name,
                module,
                file: place.file,
                range: item.range.clone(),
                visibility,
                is_conditional,
            });
            let ItemKind::Module(child) = kind else {
                continue;
            };
            parent.children.push(index);
            self.modules.modules.push(Module {
                parent: Some(module),
                krate,
                ..Module::default()
            });
            let (folder, path, depth) = (
                place.folder.join(item.name),
                attributes.path.map(|path| place.base.join(path)),
                place.depth + 1,
            );
            if let Some(range) = item.body {
                let folder = path.unwrap_or(folder);
                self.load_items(
                    child,
                    text,
                    Place {
                        file: place.file,
                        range,
                        base: folder.clone(),
                        folder,
                        is_conditional,
                        depth,
                    },
                );
                continue;
            }
            let (file, folder) = match (path, place.folder.join(format!("{}.rs", item.name))) {
                (Some(path), _) => (path.clone(), folder_of(&path)),
                (None, beside) if self.files.is_file(&beside) => (beside, folder),
                (None, _) => (folder.join("mod.rs"), folder),
            };
            // A module whose file is missing is rustc's to report. Its folder is watched until the file is there.
            if self.files.is_file(&file) {
                self.load_file(child, &file, &folder, is_conditional, depth);
            } else {
                self.modules.inputs.extend(
                    place
                        .folder
                        .ancestors()
                        .find(|folder| folder.is_dir())
                        .map(Path::to_owned),
                );
            }
        }
    }
}
