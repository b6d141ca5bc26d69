//! The types that come from schema files: the one that the game exports, the runtime's own, and
//! Bevy's, which ships with the compiler.

mod import;
mod layout;
mod read;

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use layout::{Contents, Exported, ExportedShorthand};
use read::parse;
use scenebake_core::TypeIndex;
use scenebake_core::sorting;

use super::forms::{ident_of, unaliased};
use super::refused::refusal;
use super::{Component, Form, Precedence, Types};
use crate::diagnostics::Diagnostic;
use crate::diagnostics::text::SourceText;
use crate::input::config::{Config, Engine};
use crate::input::files::Files;

/// Made from Bevy's registry by a test in `tests/bevy`, which fails if it is stale.
const BEVY_SCHEMA: &str = include_str!("../bevy.schema.ron");

/// It is read only for a project that needs it.
static BEVYS: LazyLock<Contents> = LazyLock::new(|| parse_own(BEVY_SCHEMA));

fn parse_own(text: &str) -> Contents {
    parse(SourceText::new("scenebake".as_ref(), text.to_owned()))
        .expect("a built-in schema is valid")
}

/// Whether Bevy has a component of a name, which takes no parsing to tell.
pub fn is_bevy_component(name: &str) -> bool {
    let names = [format!("name: \"{name}\", "), format!("name: \"{name}<")];
    let mut components = BEVY_SCHEMA
        .lines()
        .filter(|line| line.contains("component: true"));
    components.any(|line| names.iter().any(|name| line.contains(name)))
}

/// The exported types. One is imported into [`Types`] when it is first needed.
pub(super) struct SchemaFile {
    /// The runtime's and the game's.
    types: Vec<Exported>,
    /// The game's.
    shorthands: Vec<ExportedShorthand>,
    /// The place of each of those types, by path.
    places: HashMap<String, usize>,
    /// The same for Bevy's.
    bevy_places: OnceCell<HashMap<&'static str, usize>>,
    /// Whether documents can name Bevy's components.
    targets_bevy: bool,
    /// By path.
    imported: RefCell<HashMap<String, TypeIndex>>,
    /// The paths of the types from `std` that are being imported, outermost first.
    under_way: RefCell<Vec<String>>,
}

impl SchemaFile {
    /// Reads the runtime's own types, and over them those of the file that the settings name.
    pub fn read(
        config: &Config,
        files: &Files,
        inputs: &mut Vec<PathBuf>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut types = parse_own(include_str!("../builtin.schema.ron")).types;
        let mut shorthands = Vec::new();
        if let Some(path) = &config.schema {
            inputs.push(path.clone());
            match files.read_text(path, &config.limits).and_then(parse) {
                Ok(exported) => {
                    types.retain(|own| exported.types.iter().all(|other| other.path != own.path));
                    types.extend(exported.types);
                    shorthands = exported.shorthands;
                }
                Err(diagnostic) => diagnostics.push(*diagnostic),
            }
        }
        // Of two with one path, the first counts.
        let places = types
            .iter()
            .enumerate()
            .rev()
            .map(|(place, ty)| (ty.path.clone(), place));
        Self {
            places: places.collect(),
            types,
            shorthands,
            bevy_places: OnceCell::new(),
            targets_bevy: config.engine == Some(Engine::Bevy),
            imported: RefCell::default(),
            under_way: RefCell::default(),
        }
    }

    /// The game's own export comes first, as it has Bevy's types with the game's features.
    fn find(&self, path: &str) -> Option<&Exported> {
        if let Some(&place) = self.places.get(path) {
            return Some(&self.types[place]);
        }
        Some(&BEVYS.types[*self.bevy_places().get(path)?])
    }

    fn bevy_places(&self) -> &HashMap<&'static str, usize> {
        self.bevy_places.get_or_init(|| {
            BEVYS
                .types
                .iter()
                .enumerate()
                .map(|(place, ty)| (ty.path.as_str(), place))
                .collect()
        })
    }

    /// All types, each once.
    fn with_bevys(&self) -> impl Iterator<Item = &Exported> + Clone {
        self.types.iter().chain(
            BEVYS
                .types
                .iter()
                .filter(|ty| !self.places.contains_key(&ty.path)),
        )
    }

    fn derived(&self) -> impl Iterator<Item = &Exported> {
        self.types.iter().filter(|ty| ty.reflected_path().is_none())
    }

    /// Whether it has a derived component that documents, or Rust source, call by a name.
    pub fn has_component(&self, name: &str) -> bool {
        self.derived()
            .any(|ty| ty.component && (ty.names.name == name || ty.ident() == name))
    }

    /// The same for a derived type that is no component.
    pub fn has_value(&self, name: &str) -> bool {
        self.derived()
            .any(|ty| !ty.component && ty.names.name == name)
    }

    pub fn has_reflected_components(&self) -> bool {
        self.targets_bevy
            || self
                .types
                .iter()
                .any(|ty| ty.component && ty.reflected_path().is_some())
    }

    /// What documents call the derived type with a Rust name.
    pub fn current_name(&self, ident: &str) -> String {
        match self.derived().find(|ty| ty.ident() == ident) {
            Some(exported) => exported.names.name.clone(),
            None => ident.to_owned(),
        }
    }

    /// The exported type that is not reflected, and that Rust source reaches as `written`.
    pub fn import_derived(&self, written: &[String], types: &mut Types) -> Option<TypeIndex> {
        let ident = written.last()?;
        let named = self.derived().filter(|ty| ty.ident() == ident);
        Some(self.import(&closest(named, written)?.path, types))
    }

    /// The reflected type that the game itself defines under a short path.
    pub fn import_own_reflected(&self, short_path: &str, types: &mut Types) -> Option<TypeIndex> {
        let is_own = |ty: &&Exported| {
            ty.reflected_path().is_some()
                && !BEVY_SCHEMA.contains(&format!("(path: {:?},", ty.path))
        };
        let found = closest(
            self.types
                .iter()
                .filter(|ty| ty.names.name == short_path)
                .filter(is_own),
            &[],
        )?;
        Some(self.import(&found.path, types))
    }

    /// The reflected type with a short path, which Rust source reaches as `written`.
    pub fn import_reflected(
        &self,
        short_path: &str,
        written: &[String],
        types: &mut Types,
    ) -> Option<TypeIndex> {
        let short_path = unaliased(short_path);
        let named = self
            .with_bevys()
            .filter(|ty| ty.names.name == short_path && ty.reflected_path().is_some());
        Some(self.import(&closest(named, written)?.path, types))
    }

    /// Like [`import_reflected`](Self::import_reflected), for a component.
    pub fn reflected_component(
        &self,
        short_path: &str,
        written: &[String],
        types: &mut Types,
    ) -> Option<Component> {
        let named = self
            .reflected_components()
            .filter(|(ty, _)| ty.names.name == short_path);
        let found = closest(named.clone().map(|(ty, _)| ty), written)?;
        let (_, precedence) = named.into_iter().find(|(ty, _)| ty.path == found.path)?;
        Some(self.component(found, precedence, types))
    }

    fn reflected_components(&self) -> impl Iterator<Item = (&Exported, Precedence)> + Clone {
        let bevys: &[Exported] = if self.targets_bevy { &BEVYS.types } else { &[] };
        let exported = self.types.iter().map(|ty| (ty, Precedence::Exported));
        let all = exported.chain(bevys.iter().map(|ty| (ty, Precedence::Bevy)));
        all.filter(|(ty, _)| ty.component && ty.reflected_path().is_some())
    }

    fn component(
        &self,
        exported: &Exported,
        precedence: Precedence,
        types: &mut Types,
    ) -> Component {
        Component {
            name: exported.names.name.clone(),
            aliases: Vec::new(),
            ty: Ok(self.import(&exported.path, types)),
            defined_at: None,
            programs: Vec::new(),
            precedence,
            refusal: refusal(
                &exported.path,
                precedence == Precedence::Bevy,
                exported.traits.is_computed,
            ),
        }
    }

    /// Adds the components that scanning did not find.
    pub fn add_missing_components(&self, types: &mut Types) {
        let mut scanned = HashMap::default();
        for (index, known) in types.components.iter().enumerate() {
            for name in known.aliases.iter().chain([&known.name]) {
                scanned.entry(name.clone()).or_insert(index);
            }
        }
        for exported in self.derived().filter(|ty| ty.component) {
            if let Some(&index) = scanned.get(&exported.names.name) {
                // The game has exported it, so it is the game's.
                let precedence = &mut types.components[index].precedence;
                if *precedence == Precedence::Unlisted {
                    *precedence = Precedence::Derived;
                }
            } else {
                let component = self.component(exported, Precedence::Derived, types);
                types.components.push(Component {
                    aliases: exported.names.aliases.clone(),
                    ..component
                });
            }
        }
        for (exported, precedence) in self.reflected_components() {
            let component = self.component(exported, precedence, types);
            types.components.push(Component {
                name: ident_of(&exported.names.name).to_owned(),
                ..component
            });
        }
    }

    /// Adds the types that are no components, and that scanning did not find: the game's, and Bevy's resources. Any other of
    /// Bevy's is added if one of these, or a component, holds it.
    pub fn add_missing_values(&self, types: &mut Types) {
        let scanned: HashSet<_> = types
            .values
            .iter()
            .map(|value| value.name.clone())
            .collect();
        let is_value = |ty: &&Exported| !ty.component && !ty.names.name.contains('<');
        for exported in self
            .derived()
            .filter(is_value)
            .filter(|ty| Form::of_standard(&ty.path).is_none() && !ty.path.starts_with("glam::"))
        {
            if !scanned.contains(&exported.names.name) {
                let value = self.component(exported, Precedence::Derived, types);
                types.values.push(Component {
                    aliases: exported.names.aliases.clone(),
                    ..value
                });
            }
        }
        if !self.has_reflected_components() {
            return;
        }
        let is_known = |ty: &&Exported| {
            ty.traits.is_resource
                || self.places.contains_key(&ty.path)
                || self.imported.borrow().contains_key(&ty.path)
        };
        for exported in self
            .with_bevys()
            .filter(is_value)
            .filter(|ty| ty.reflected_path().is_some())
            .filter(is_known)
        {
            let is_bevys = self.bevy_places().contains_key(&*exported.path);
            let value = self.component(
                exported,
                if is_bevys {
                    Precedence::Bevy
                } else {
                    Precedence::Exported
                },
                types,
            );
            types.values.push(value);
        }
    }
}

/// Of several types with one name, the one whose path has most in common with how it is `written`.
/// `None` if that is no single one.
fn closest<'t>(
    named: impl Iterator<Item = &'t Exported>,
    written: &[String],
) -> Option<&'t Exported> {
    let likeness = |ty: &Exported| {
        let is_written = |part: &&str| {
            written.iter().any(|segment| {
                segment == part || Some(segment.as_str()) == part.strip_prefix("bevy_")
            })
        };
        // Of Bevy's namesakes, its prelude has the shapes.
        let is_from_bevy =
            written.len() == 1 || written.first().is_some_and(|first| first == "bevy");
        (
            ty.path.split("::").filter(is_written).count(),
            is_from_bevy && ty.path.starts_with("bevy_shape::"),
        )
    };
    let mut named: Vec<_> = named.collect();
    sorting::by_key(&mut named, |ty| likeness(ty));
    let best = named.pop()?;
    named
        .last()
        .is_none_or(|next| likeness(next) < likeness(best))
        .then_some(best)
}
