//! Components and arguments as Blender's own widgets, Skein and Blenvy write them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::properties::TELLING;
use crate::syntax::fields::FIELDS;

/// The scene's property by which the add-on marks a file as its own.
pub(super) const ADD_ON: &str = "scenebake_add_on";

/// A property, or several whose names go on with dots.
#[derive(Default)]
pub(super) struct Plain<'j> {
    /// With what messages call the property.
    pub value: Option<(String, &'j Value)>,
    pub below: BTreeMap<&'j str, Plain<'j>>,
}

/// What Blender and the add-ons that list components put on an object.
const OTHER_TOOLS: [&str; 6] = [
    "_RNA_UI",
    "cycles",
    "cycles_visibility",
    "skein",
    "bevy_components",
    "components_meta",
];

/// Dots beyond so many stay in the last name.
const MOST_DOTS: usize = 32;

impl<'j> Plain<'j> {
    /// The custom properties of a node, a scene, a mesh or the like.
    pub fn of(owner: &'j Value) -> Self {
        let mut all = Self::default();
        for (name, value) in owner["extras"].as_object().into_iter().flatten() {
            let mut plain = &mut all;
            for part in name.splitn(MOST_DOTS, '.') {
                plain = plain.below.entry(part).or_default();
            }
            plain.value = Some((name.clone(), value));
        }
        all
    }

    /// The name of the first of its properties.
    pub fn title(&self) -> &str {
        match (&self.value, self.below.values().next()) {
            (None, Some(first)) => first.title(),
            (value, _) => value.as_ref().map_or("", |(name, _)| name),
        }
    }

    /// Those that may be a placed prefab's parameters.
    pub fn arguments(&self) -> impl Iterator<Item = (&'j str, &Self)> {
        let is_free = |name: &str| {
            !FIELDS.contains(&name) && !TELLING.contains(&name) && !OTHER_TOOLS.contains(&name)
        };
        self.below
            .iter()
            .map(|(name, plain)| (*name, plain))
            .filter(move |(name, _)| is_free(name))
    }

    /// Those that are named like a type. `Components` is warned of as a misspelt field.
    pub fn components(&self) -> impl Iterator<Item = (&'j str, &Self)> {
        self.below
            .iter()
            .filter(|(name, _)| **name != "Components")
            .filter_map(|(name, plain)| Some((type_name(name)?, plain)))
    }
}

/// The name that documents have for a Rust path, if it looks like a type's.
fn type_name(path: &str) -> Option<&str> {
    let name = path.split('<').next()?.rsplit("::").next()?;
    let is_word = name.chars().all(unicode_ident::is_xid_continue);
    (is_word && name.starts_with(char::is_uppercase)).then_some(name)
}

/// A component that another add-on has listed.
pub(super) struct Listed {
    pub name: String,
    /// What messages call it.
    pub title: String,
    pub value: Value,
}

/// The components in Skein's extension or property, and in Blenvy's `bevy_components`.
pub(super) fn listed_components(owner: &Value) -> Vec<Listed> {
    let mut listed = Vec::new();
    let extras = &owner["extras"];
    for (place, list) in [
        (
            "BEVY_skein",
            &owner["extensions"]["BEVY_skein"]["components"],
        ),
        ("skein", &extras["skein"]),
        ("bevy_components", &extras["bevy_components"]),
    ] {
        let parsed = list
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok());
        let mut list: Value = parsed.unwrap_or_else(|| list.clone());
        list.sort_all_objects();
        let maps = match list {
            Value::Null => continue,
            Value::Array(maps) => maps,
            map => vec![map],
        };
        for map in maps {
            // What is no map of components gets a name that no component has.
            let members = map
                .as_object()
                .cloned()
                .unwrap_or_else(|| [(place.to_owned(), map)].into_iter().collect());
            for (path, value) in members {
                let name = type_name(&path).unwrap_or(&path).to_owned();
                listed.push(Listed {
                    title: format!("{place} › {name}"),
                    name,
                    value,
                });
            }
        }
    }
    listed
}

/// Whether something has what looks like authored components.
pub(super) fn has_components(owner: &Value) -> bool {
    let plain = Plain::of(owner);
    !listed_components(owner).is_empty()
        || plain.components().next().is_some()
        || plain.below.contains_key("components")
}
