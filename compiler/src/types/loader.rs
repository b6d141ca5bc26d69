//! Reads crates into [`Modules`], following `mod` as rustc does.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use syn::parse::{ParseStream, Parser};

use super::modules::{Crate, Item, ItemKind, Module, Modules, Visibility};
use super::outline::{self, ItemOutline};
use crate::diagnostics::{Code, Diagnostic};
use crate::input::config::Config;
use crate::input::crates::{self, CrateRoot};
use crate::input::files::{Files, identity};

const MAX_DEPTH: usize = 128;

/// A module whose items are being read.
struct OpenModule {
    module: usize,
    /// Where the file of a `mod name;` in it is.
    folder: PathBuf,
    /// What the path of a `#[path = "…"] mod name;` in it is relative to.
    base: PathBuf,
    /// Whether it, or a module around it, is under `cfg`.
    is_conditional: bool,
    depth: usize,
}

struct Loader<'a> {
    modules: Modules,
    /// The identities of the files that were read, so that none is read twice.
    read: HashSet<PathBuf>,
    config: &'a Config,
    files: &'a Files,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Modules {
    /// Reads every crate that the settings lead to.
    pub fn load(config: &Config, files: &Files, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let (roots, inputs) = crates::roots(config, files, diagnostics);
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
            loader.load_crate(description);
        }
        loader.modules
    }
}

impl Loader<'_> {
    fn load_crate(&mut self, description: CrateRoot) {
        let path = description.file.clone();
        // A loose file may have turned out to be a module of an earlier one.
        if self.read.contains(&identity(&path)) {
            return;
        }
        let root = self.modules.modules.len();
        let krate = self.modules.crates.len();
        self.modules.modules.push(Module {
            krate,
            ..Module::default()
        });
        self.modules.crates.push(Crate {
            root,
            description,
            includes_assets: false,
        });
        let open = OpenModule {
            module: root,
            folder: folder_of(&path),
            base: folder_of(&path),
            is_conditional: false,
            depth: 0,
        };
        self.load_file(open, &path);
    }

    fn load_file(&mut self, open: OpenModule, path: &Path) {
        if !self.read.insert(identity(path)) {
            return;
        }
        let source = match self.files.read_text(path, &self.config.limits) {
            Ok(source) => source,
            Err(diagnostic) => {
                self.diagnostics.push(*diagnostic);
                return;
            }
        };
        self.modules.inputs.push(path.to_owned());
        let file = self.modules.files.len();
        // A copy, because the list of files grows while the items are read.
        let text = source.text.clone();
        self.modules.files.push(source);
        self.load_items(open, file, &text, 0..text.len());
    }

    /// Reads the items of a module, which are in a range of a file's text.
    fn load_items(&mut self, mut open: OpenModule, file: usize, text: &str, range: Range<usize>) {
        if open.depth > MAX_DEPTH {
            let message = format!("modules nest deeper than the limit of {MAX_DEPTH}");
            let diagnostic = self.modules.files[file].diagnostic(Code::Limit, range, message);
            self.diagnostics.push(diagnostic);
            return;
        }
        let krate = self.modules.modules[open.module].krate;
        for item in outline::items(text, range) {
            let kind = match item.keyword {
                "struct" | "enum" | "union" => ItemKind::Type,
                "type" => ItemKind::Alias,
                "const" => ItemKind::Const,
                "use" | "crate" => ItemKind::Use,
                "mod" => ItemKind::Module(self.modules.modules.len()),
                "#!" => {
                    let attributes = Attributes::read(&text[item.range]);
                    if attributes.is_test {
                        return;
                    }
                    open.is_conditional |= attributes.is_conditional;
                    continue;
                }
                "" if text[item.range.clone()].contains("include_assets!") => {
                    self.modules.crates[krate].includes_assets = true;
                    continue;
                }
                _ => continue,
            };
            let attributes = Attributes::read(&text[item.attributes.clone()]);
            if attributes.is_test {
                continue;
            }
            let index = self.add_item(Item {
                kind,
                name: item.name.to_owned(),
                module: open.module,
                file,
                range: item.range.clone(),
                visibility: match item.visibility.clone() {
                    Some(range) => read_visibility(&text[range]),
                    None => Visibility::Private,
                },
                is_conditional: open.is_conditional || attributes.is_conditional,
            });
            if let ItemKind::Module(_) = kind {
                self.load_child(&open, index, item, attributes.path, text);
            }
        }
    }

    /// Adds an item to its module, and for a `mod` the empty module that it stands for.
    fn add_item(&mut self, item: Item) -> usize {
        let index = self.modules.items.len();
        let parent = &mut self.modules.modules[item.module];
        if item.kind == ItemKind::Use {
            parent.uses.push(index);
        } else {
            parent
                .items
                .entry(item.name.clone())
                .or_default()
                .push(index);
        }
        if let ItemKind::Module(_) = item.kind {
            parent.children.push(index);
            let child = Module {
                parent: Some(item.module),
                krate: parent.krate,
                ..Module::default()
            };
            self.modules.modules.push(child);
        }
        self.modules.items.push(item);
        index
    }

    /// Reads the module of a `mod` item: from its braces in `text`, or else from its own file.
    fn load_child(
        &mut self,
        parent: &OpenModule,
        item: usize,
        outline: ItemOutline<'_>,
        stated_path: Option<String>,
        text: &str,
    ) {
        let Item {
            kind: ItemKind::Module(module),
            file,
            is_conditional,
            ..
        } = self.modules.items[item]
        else {
            unreachable!("the item is a `mod`");
        };
        let open = |folder, base| OpenModule {
            module,
            folder,
            base,
            is_conditional,
            depth: parent.depth + 1,
        };
        let stated_path = stated_path.map(|path| parent.base.join(path));
        let mut folder = parent.folder.join(outline.name);
        if let Some(body) = outline.body {
            // On an inline module, `#[path]` names a folder.
            let folder = stated_path.unwrap_or(folder);
            self.load_items(open(folder.clone(), folder), file, text, body);
            return;
        }
        let beside = parent.folder.join(format!("{}.rs", outline.name));
        let path = match stated_path {
            Some(path) => {
                folder = folder_of(&path);
                path
            }
            None if self.files.is_file(&beside) => beside,
            None => folder.join("mod.rs"),
        };
        if self.files.is_file(&path) {
            self.load_file(open(folder, folder_of(&path)), &path);
        } else if let Some(nearest) = parent.folder.ancestors().find(|folder| folder.is_dir()) {
            // A missing file is rustc's to report. Its folder is watched until the file is there.
            self.modules.inputs.push(nearest.to_owned());
        }
    }
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).to_owned()
}

/// Reads `pub` or `pub(…)`.
fn read_visibility(text: &str) -> Visibility {
    let Some((_, scope)) = text.split_once('(') else {
        return Visibility::Public;
    };
    match scope.trim().trim_end_matches(')').trim() {
        "self" => Visibility::Private,
        "crate" | "in crate" => Visibility::Crate,
        _ => Visibility::Super,
    }
}

/// What an item's attributes say of where it is, and whether it is there.
#[derive(Default)]
struct Attributes {
    is_conditional: bool,
    is_test: bool,
    path: Option<String>,
}

impl Attributes {
    /// Attributes that do not parse say nothing: they are rustc's to report.
    fn read(text: &str) -> Self {
        let mut found = Self::default();
        // Most are docs and derives, which are not worth syn's time.
        if !text.contains("cfg") && !text.contains("path") {
            return found;
        }
        for attribute in parse_attributes.parse_str(text).unwrap_or_default() {
            match attribute.meta {
                syn::Meta::List(list) if list.path.is_ident("cfg") => {
                    let condition = list.tokens.to_string().replace(' ', "");
                    found.is_test |= condition == "test";
                    found.is_conditional |= condition != "not(test)";
                }
                syn::Meta::NameValue(pair) if pair.path.is_ident("path") => {
                    if let syn::Expr::Lit(literal) = &pair.value
                        && let syn::Lit::Str(path) = &literal.lit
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

fn parse_attributes(input: ParseStream<'_>) -> syn::Result<Vec<syn::Attribute>> {
    let mut attributes = syn::Attribute::parse_inner(input)?;
    attributes.extend(syn::Attribute::parse_outer(input)?);
    Ok(attributes)
}
