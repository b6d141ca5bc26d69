//! Finds the objects that references name, in whichever level they are.

use std::collections::BTreeSet;

use foldhash::HashMap;
use scenebake_core::Guid;

use super::level::{Field, Layer, Level, Object, Value};

#[derive(Default)]
pub struct Links<'l> {
    /// By object.
    homes: HashMap<Guid, &'l str>,
    /// By level.
    objects: HashMap<&'l str, Vec<&'l Object>>,
    /// By level: the objects of other levels that it refers to.
    foreign: HashMap<&'l str, BTreeSet<Guid>>,
    targets: BTreeSet<Guid>,
}

impl<'l> Links<'l> {
    pub fn of(levels: &'l [Level]) -> Self {
        let mut links = Self::default();
        let mut values: Vec<(&str, &Value)> = Vec::new();
        for level in levels {
            let (name, mut layers) = (level.name.as_str(), Vec::from_iter(&level.layers));
            let objects = links.objects.entry(name).or_default();
            let mut fields: Vec<&Field> = level.fields.iter().collect();
            while let Some(Layer {
                objects: own,
                layers: inner,
                fields: stated,
                ..
            }) = layers.pop()
            {
                layers.extend(inner);
                objects.extend(own);
                fields.extend(own.iter().flat_map(|object| &object.fields).chain(stated));
            }
            links
                .homes
                .extend(objects.iter().map(|object| (object.id, name)));
            values.extend(fields.into_iter().map(|field| (name, &field.value)));
        }
        while let Some((level, value)) = values.pop() {
            match (value, links.target_of(value)) {
                (_, Some(Ok(target))) if links.homes[&target] != level => {
                    links.foreign.entry(level).or_default().insert(target);
                    links.targets.insert(target);
                }
                (Value::List(items), _) => values.extend(items.iter().map(|item| (level, item))),
                (Value::Members(members), _) => {
                    values.extend(members.iter().map(|member| (level, &member.value)));
                }
                _ => {}
            }
        }
        links
    }

    /// The object that a value names, or why there is none. `None` if it is no reference.
    pub fn target_of(&self, value: &Value) -> Option<Result<Guid, String>> {
        let text = match value {
            Value::Reference(target) if self.homes.contains_key(target) => {
                return Some(Ok(*target));
            }
            Value::Reference(_) => return Some(Err("refers to an object that is gone".to_owned())),
            Value::Text(text) => text,
            _ => return None,
        };
        let (level, name) = text.strip_prefix('@')?.split_once('/')?;
        let Some(objects) = self.objects.get(level) else {
            return Some(Err(format!(
                "refers to `{text}`, but no level is named `{level}`"
            )));
        };
        let is_meant = |object: &&&Object| {
            object.title() == name
                || object
                    .number
                    .is_some_and(|number| name.parse() == Ok(number))
        };
        Some(match Vec::from_iter(objects.iter().filter(is_meant))[..] {
            [only] => Ok(only.id),
            ref found => Err(format!(
                "refers to `{text}`, but {} objects there have that name or id",
                found.len()
            )),
        })
    }

    pub fn foreign_to(&self, level: &str) -> impl Iterator<Item = Guid> {
        self.foreign.get(level).into_iter().flatten().copied()
    }

    pub fn is_in(&self, object: Guid, level: &str) -> bool {
        self.homes.get(&object) == Some(&level)
    }

    /// Whether another level refers to it.
    pub fn is_linked(&self, object: Guid) -> bool {
        self.targets.contains(&object)
    }
}
