//! The types as a kit has them. That is all that the passes ask, and nothing of where the game's Rust is.

use std::collections::{BTreeMap, BTreeSet};

use scenebake_core::codec::{decode, encode};
use scenebake_core::schema::Schema;
use scenebake_core::schema::reflected::{Shorthand, Traits};
use scenebake_core::{SceneValue, TypeIndex};

use super::{
    Component, Description, Form, Home, Instantiation, KnownDefault, Observer, Part, Precedence,
    Refusal, Types,
};
use crate::diagnostics::{Code, Diagnostic, Location};
use crate::input::mods::Kit;

#[derive(SceneValue)]
struct Stored {
    schema: Schema,
    canonical: Vec<TypeIndex>,
    forms: BTreeMap<TypeIndex, Form>,
    traits: BTreeMap<TypeIndex, Traits>,
    exclusive: BTreeSet<TypeIndex>,
    shorthands: Vec<Vec<Shorthand>>,
    components: Vec<Named>,
    values: Vec<Named>,
    instantiations: Vec<String>,
    /// Each with its docs.
    observers: Vec<(String, String)>,
    defaults: Vec<(Part, KnownDefault)>,
    /// Each with its docs and its default.
    descriptions: Vec<(Part, String, Option<String>)>,
}

#[derive(SceneValue)]
struct Named {
    name: String,
    aliases: Vec<String>,
    ty: Option<TypeIndex>,
    /// Whether only an example or a test of the game's has it.
    is_elsewhere: bool,
    precedence: Precedence,
    refusal: Option<Refusal>,
}

impl Named {
    fn of(component: &Component, game: &Home) -> Self {
        let is_in_game = component.programs.iter().any(|&program| game.has(program));
        Self {
            name: component.name.clone(),
            aliases: component.aliases.clone(),
            ty: component.ty.as_ref().ok().copied(),
            is_elsewhere: !component.programs.is_empty()
                && !is_in_game
                && game.includes_assets
                && !game.is_library,
            precedence: component.precedence,
            refusal: component.refusal.clone(),
        }
    }

    fn into_component(self) -> Component {
        let unknown = || {
            Diagnostic::new(
                Code::UnreadableType,
                format!("the game does not say what a `{}` is", self.name),
            )
        };
        Component {
            ty: self.ty.ok_or_else(|| unknown().into()),
            name: self.name,
            aliases: self.aliases,
            defined_at: None,
            programs: vec![0; self.is_elsewhere.into()],
            precedence: self.precedence,
            refusal: self.refusal,
        }
    }
}

impl Types {
    pub fn to_bytes(&self) -> Vec<u8> {
        let game = &self.homes[0];
        let observers = self
            .observers
            .iter()
            .filter(|it| it.program.is_none_or(|program| game.has(program)));
        encode(&Stored {
            schema: self.schema.clone(),
            canonical: self.canonical.clone(),
            forms: self.forms.clone().into_iter().collect(),
            traits: self.traits.clone().into_iter().collect(),
            exclusive: self.exclusive.iter().copied().collect(),
            shorthands: self.shorthands.clone(),
            components: self
                .components
                .iter()
                .map(|it| Named::of(it, game))
                .collect(),
            values: self.values.iter().map(|it| Named::of(it, game)).collect(),
            instantiations: self
                .instantiations
                .iter()
                .map(|it| it.name.clone())
                .collect(),
            observers: observers
                .map(|it| (it.name.clone(), it.description.docs.clone()))
                .collect(),
            defaults: self.defaults.clone().into_iter().collect(),
            descriptions: self
                .descriptions
                .iter()
                .map(|(part, it)| (part.clone(), it.docs.clone(), it.default.clone()))
                .collect(),
        })
    }

    pub(super) fn of_kit(kit: &Kit) -> Self {
        let stored: Stored =
            decode(&kit.types.0).expect("the kit's version and checksum were compared");
        let described = |docs, default| Description {
            docs,
            default,
            location: Location::default(),
        };
        let observer = |(name, docs)| Observer {
            name,
            description: described(docs, None),
            program: None,
        };

        let mut types = Self {
            spellings: vec![super::Spelling::Plain; stored.canonical.len()],
            schema: stored.schema,
            canonical: stored.canonical,
            forms: stored.forms.into_iter().collect(),
            traits: stored.traits.into_iter().collect(),
            exclusive: stored.exclusive.into_iter().collect(),
            shorthands: stored.shorthands,
            components: stored
                .components
                .into_iter()
                .map(Named::into_component)
                .collect(),
            values: stored
                .values
                .into_iter()
                .map(Named::into_component)
                .collect(),
            instantiations: stored
                .instantiations
                .into_iter()
                .map(|name| Instantiation {
                    name,
                    paths: Vec::new(),
                })
                .collect(),
            observers: stored.observers.into_iter().map(observer).collect(),
            defaults: stored.defaults.into_iter().collect(),
            descriptions: stored
                .descriptions
                .into_iter()
                .map(|(part, docs, default)| (part, described(docs, default)))
                .collect(),
            homes: vec![Home {
                includes_assets: true,
                ..Home::default()
            }],
            inputs: kit.inputs.clone(),
            ..Self::default()
        };
        types.index_components();
        types.index_values();
        types
    }
}
