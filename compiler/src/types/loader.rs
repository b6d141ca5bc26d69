//! Reads crates into [`Modules`], following `mod` as rustc does.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::modules::{Crate, Item, ItemKind, Module, Modules, Use, Visibility};
use super::source_file::{Entry, EntryKind, MAX_DEPTH, SourceFiles, too_deep};
use crate::diagnostics::{Code, Diagnostic};
use crate::input::config::Config;
use crate::input::crates::{self, CrateRoot, Role};
use crate::input::files::{Files, identity};
use crate::input::target::Conditions;

/// A module whose items are being read.
struct OpenModule {
    module: usize,
    /// Where the file of a `mod name;` in it is.
    folder: PathBuf,
    /// What the path of a `#[path = "…"] mod name;` in it is relative to.
    base: PathBuf,
    /// Whether it, or a module around it, is under a `cfg` that cannot be decided.
    is_conditional: bool,
    depth: usize,
}

struct Loader<'a> {
    modules: Modules,
    /// For the identity of each file that was read, the last crate that has it.
    read: HashMap<PathBuf, usize>,
    sources: &'a mut SourceFiles,
    config: &'a Config,
    files: &'a Files,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Modules {
    /// Reads every crate that the settings lead to.
    pub fn load(
        config: &Config,
        files: &Files,
        sources: &mut SourceFiles,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let conditions = Conditions::new(config.target.or_of_build(config.package.as_deref()));
        if conditions.target.triple.is_some()
            && let Err(why) = conditions.options()
        {
            let message = format!("cannot tell what the target is like: {why}");
            diagnostics.push(Diagnostic::new(Code::Settings, message));
        }
        let (roots, inputs) = crates::roots(config, files, &conditions, diagnostics);
        let mut loader = Loader {
            modules: Self {
                conditions,
                files: Vec::new(),
                modules: Vec::new(),
                items: Vec::new(),
                associated: Vec::new(),
                crates: Vec::new(),
                crate_at: HashMap::default(),
                declarers: HashMap::default(),
                inputs,
            },
            read: HashMap::default(),
            sources,
            config,
            files,
            diagnostics,
        };
        for description in roots {
            loader.load_crate(description);
        }
        loader.sources.drop_unused();
        let mut modules = loader.modules;
        modules.index_names();
        modules.resolve_globs();
        modules
    }

    fn index_names(&mut self) {
        for (index, module) in self.modules.iter().enumerate() {
            let names: HashSet<_> = module.items.keys().chain(module.uses.keys()).collect();
            for name in names {
                self.declarers.entry(name.clone()).or_default().push(index);
            }
        }
    }

    /// How far something is visible that is written in a module.
    fn visibility(&self, written: Option<&[String]>, module: usize) -> Visibility {
        let Some(path) = written else {
            return Visibility::Within(module);
        };
        if path.is_empty() {
            return Visibility::Public;
        }
        // It can only name one of the modules around, so the depth tells which.
        let mut around: Vec<_> = self.ancestors(module).collect();
        around.reverse();
        let mut depth = around.len() - 1;
        for segment in path {
            depth = match segment.as_str() {
                "crate" => 0,
                "self" => depth,
                "super" => depth.saturating_sub(1),
                _ => depth + 1,
            };
        }
        Visibility::Within(around.get(depth).copied().unwrap_or(module))
    }

    fn add_item(&mut self, item: Item) -> usize {
        self.modules[item.module]
            .items
            .entry(item.name.clone())
            .or_default()
            .push(self.items.len());
        self.items.push(item);
        self.items.len() - 1
    }

    fn add_module(&mut self, parent: Option<usize>, krate: usize, path: String) -> usize {
        self.modules.push(Module {
            parent,
            krate,
            path,
            ..Module::default()
        });
        self.modules.len() - 1
    }
}

impl Loader<'_> {
    fn load_crate(&mut self, description: CrateRoot) {
        let path = description.file.clone();
        let role = description.role;
        // A loose file may have turned out to be a module of an earlier one.
        if role == Role::Loose && self.read.contains_key(&identity(&path)) {
            return;
        }
        let krate = self.modules.crates.len();
        let root = self
            .modules
            .add_module(None, krate, description.name.clone());
        let mut module = root;
        // The private items of a file below the crate's root are not the root's.
        if description.module.as_ref().is_some_and(|it| it != "crate") {
            module = self.modules.add_module(Some(root), krate, String::new());
        }
        self.modules.crate_at.entry(path.clone()).or_insert(krate);
        self.modules.crates.push(Crate {
            root,
            top: module,
            description,
            includes_assets: false,
        });
        let open = OpenModule {
            module,
            folder: folder_of(&path),
            base: folder_of(&path),
            is_conditional: false,
            depth: 0,
        };
        let known_faults = self.diagnostics.len();
        self.load_file(open, &path);
        // The game does not need what the settings do not ask for.
        if matches!(role, Role::Example | Role::Unlisted | Role::ForTests) {
            self.diagnostics.truncate(known_faults);
        }
    }

    fn load_file(&mut self, open: OpenModule, path: &Path) {
        let krate = self.modules.modules[open.module].krate;
        let is_loose = self.modules.crates[krate].description.role == Role::Loose;
        match self.read.insert(identity(path), krate) {
            Some(reader) if reader == krate || is_loose => return,
            _ => {}
        }
        match self.sources.read(path, self.files, &self.config.limits) {
            Ok(source) if open.depth > MAX_DEPTH => {
                self.diagnostics.push(too_deep(&source.source, 0..0));
            }
            Ok(source) => {
                self.modules.inputs.push(path.to_owned());
                self.modules.files.push(source.clone());
                self.load_entries(open, self.modules.files.len() - 1, &source.entries);
            }
            Err(diagnostic) => self.diagnostics.push(*diagnostic),
        }
    }

    fn load_entries(&mut self, mut open: OpenModule, file: usize, entries: &[Entry]) {
        let module = open.module;
        let krate = self.modules.modules[module].krate;
        for entry in entries {
            let attributes = &self.modules.files[file].source.text[entry.attributes.clone()];
            let (is_present, stated_path) = self.modules.cfg(module).read(attributes);
            let is_conditional = open.is_conditional || is_present.is_none();
            let visibility = self.modules.visibility(entry.visibility.as_deref(), module);
            let kind = match &entry.kind {
                EntryKind::InnerAttribute if is_present == Some(false) => return,
                _ if is_present == Some(false) => continue,
                EntryKind::InnerAttribute => {
                    open.is_conditional = is_conditional;
                    continue;
                }
                EntryKind::IncludeAssets => {
                    self.modules.crates[krate].includes_assets |= !is_conditional;
                    continue;
                }
                EntryKind::Use(leaves) => {
                    for leaf in leaves.iter().cloned() {
                        let uses = self.modules.modules[module].uses.entry(leaf.name.clone());
                        uses.or_default().push(Use { leaf, visibility });
                    }
                    continue;
                }
                EntryKind::Impl(ty, constants) => {
                    self.load_associated(module, file, ty, constants, is_conditional);
                    continue;
                }
                EntryKind::Type => ItemKind::Type,
                EntryKind::Alias => ItemKind::Alias,
                EntryKind::Const => ItemKind::Const,
                EntryKind::Observer => ItemKind::Observer,
                EntryKind::Module(_) => {
                    let path = format!("{}::{}", self.modules.modules[module].path, entry.name);
                    ItemKind::Module(self.modules.add_module(Some(module), krate, path))
                }
            };
            let index = self.modules.add_item(Item {
                kind,
                name: entry.name.clone(),
                module,
                file,
                range: entry.range.clone(),
                visibility,
                is_conditional,
            });
            if let EntryKind::Module(body) = &entry.kind {
                self.modules.modules[module].children.push(index);
                self.load_child(&open, index, body.as_deref(), stated_path);
            }
        }
    }

    /// Reads the constants of an `impl` for the type at a path.
    fn load_associated(
        &mut self,
        module: usize,
        file: usize,
        ty: &[String],
        constants: &[Entry],
        is_conditional: bool,
    ) {
        for entry in constants {
            let attributes = &self.modules.files[file].source.text[entry.attributes.clone()];
            let (is_present, _) = self.modules.cfg(module).read(attributes);
            if is_present != Some(false) {
                self.modules
                    .associated
                    .push((ty.to_vec(), self.modules.items.len()));
                self.modules.items.push(Item {
                    kind: ItemKind::Const,
                    name: entry.name.clone(),
                    module,
                    file,
                    range: entry.range.clone(),
                    visibility: Visibility::Public,
                    is_conditional: is_conditional || is_present.is_none(),
                });
            }
        }
    }

    /// Reads the module of a `mod` item: from its `body`, or else from its own file.
    fn load_child(
        &mut self,
        parent: &OpenModule,
        item: usize,
        body: Option<&[Entry]>,
        stated_path: Option<String>,
    ) {
        let Item {
            kind: ItemKind::Module(module),
            file,
            is_conditional,
            ref name,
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
        let mut folder = parent.folder.join(name);
        if let Some(body) = body {
            // On an inline module, `#[path]` names a folder.
            let folder = stated_path.unwrap_or(folder);
            self.load_entries(open(folder.clone(), folder), file, body);
            return;
        }
        let beside = parent.folder.join(format!("{name}.rs"));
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
