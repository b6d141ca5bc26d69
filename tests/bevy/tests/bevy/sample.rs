//! Makes up a value of any reflected type, from Bevy's type information alone: its text in a
//! document, and what a spawned one must be.

use std::num::NonZero;
use std::time::Duration;

use bevy::asset::{ReflectAsset, ReflectHandle};
use bevy::camera::visibility::RenderLayers;
use bevy::picking::hover::{DirectlyHovered, Hovered};
use bevy::prelude::*;
use bevy::reflect::enums::VariantInfo;
use bevy::reflect::{NamedField, ReflectRef, TypeInfo, TypeRegistry, UnnamedField};

use crate::support::show;

/// A document cannot state the fields with these names.
const SET_BY_BEVY: [&str; 4] = ["aspect_ratio", "computed", "cursor_over", "normalized"];

pub struct Sample {
    pub text: String,
    expected: Expected,
}

enum Expected {
    /// As [`show`] has it.
    Shown(String),
    /// The variant, if it is one, and the stated parts by position.
    Parts(Option<&'static str>, Vec<(usize, Expected)>),
    Items(Vec<Expected>),
    Pair(Box<[Expected; 2]>),
}

pub struct Sampler<'a> {
    pub world: &'a World,
    pub registry: &'a TypeRegistry,
    /// Chooses the variants and the flags, so that over some rounds none keeps its default.
    pub round: usize,
    pub image: &'static str,
}

impl Sampler<'_> {
    /// `None` if reflection cannot see into the type.
    pub fn of(&self, info: &'static TypeInfo) -> Option<Sample> {
        if info.is::<Hovered>() || info.is::<DirectlyHovered>() {
            return None;
        }
        if info.is::<RenderLayers>() {
            let expected = Expected::Shown(show(self.world, &RenderLayers::from_layers(&[1, 70])));
            return Some(Sample {
                text: "RenderLayers([1, 70])".to_owned(),
                expected,
            });
        }
        if let Some(leaf) = self.leaf(info) {
            return Some(leaf);
        }
        match info {
            TypeInfo::Struct(fields)
                if info.type_path().starts_with("glam::") && fields.field("x").is_some() =>
            {
                self.by_position(None, fields.iter().map(NamedField::type_info))
            }
            TypeInfo::Struct(fields) => Some(self.by_name(None, fields.iter())),
            TypeInfo::TupleStruct(fields) => self
                .by_position(None, fields.iter().map(UnnamedField::type_info))
                .map(|sample| {
                    let name = info.type_path_table().ident().unwrap();
                    Sample {
                        text: format!("{name}{}", sample.text),
                        ..sample
                    }
                }),
            TypeInfo::Tuple(fields) => {
                self.by_position(None, fields.iter().map(UnnamedField::type_info))
            }
            TypeInfo::Array(array) => self.by_position(
                None,
                std::iter::repeat_n(array.item_info(), array.capacity()),
            ),
            TypeInfo::List(list) => self.one_item(list.item_info()?),
            TypeInfo::Set(set) => self.one_item(self.registry.get_type_info(set.value_ty().id())?),
            TypeInfo::Map(map) => {
                let (key, value) = (self.of(map.key_info()?)?, self.of(map.value_info()?)?);
                Some(Sample {
                    text: format!("{{{}: {}}}", key.text, value.text),
                    expected: Expected::Pair([key.expected, value.expected].into()),
                })
            }
            TypeInfo::Enum(all) => {
                let in_turn = all.iter().cycle().skip(self.round).take(all.variant_len());
                // An enum may hold itself, so what is inside it has the next variant.
                let inner = Sampler {
                    round: self.round + 1,
                    ..*self
                };
                in_turn
                    .into_iter()
                    .find_map(|variant| inner.variant(variant))
            }
            TypeInfo::Opaque(_) => None,
        }
    }

    fn one_item(&self, info: &'static TypeInfo) -> Option<Sample> {
        let item = self.of(info)?;
        Some(Sample {
            text: format!("[{}]", item.text),
            expected: Expected::Items(vec![item.expected]),
        })
    }

    fn variant(&self, variant: &'static VariantInfo) -> Option<Sample> {
        let name = Some(variant.name());
        match variant {
            VariantInfo::Struct(fields) => Some(self.by_name(name, fields.iter())),
            VariantInfo::Tuple(fields) => {
                self.by_position(name, fields.iter().map(UnnamedField::type_info))
            }
            VariantInfo::Unit(_) => Some(Sample {
                text: variant.name().to_owned(),
                expected: Expected::Parts(name, Vec::new()),
            }),
        }
    }

    fn by_name<'f>(
        &self,
        variant: Option<&'static str>,
        fields: impl Iterator<Item = &'f NamedField>,
    ) -> Sample {
        let mut texts = Vec::new();
        let mut parts = Vec::new();
        for (position, field) in fields.enumerate() {
            if SET_BY_BEVY.contains(&field.name())
                && !(field.name() == "aspect_ratio" && field.is::<Option<f32>>())
            {
                continue;
            }
            // A file that is also used for colours would get a made-up path.
            let is_data =
                ["normal_map_texture", "metallic_roughness_texture"].contains(&field.name());
            let sampler = Sampler {
                image: if is_data {
                    "textures/coin.png"
                } else {
                    self.image
                },
                ..*self
            };
            if let Some(sample) = field.type_info().and_then(|info| sampler.of(info)) {
                texts.push(format!("{}: {}", field.name(), sample.text));
                parts.push((position, sample.expected));
            }
        }
        Sample {
            text: format!("{}({})", variant.unwrap_or_default(), texts.join(", ")),
            expected: Expected::Parts(variant, parts),
        }
    }

    fn by_position(
        &self,
        variant: Option<&'static str>,
        fields: impl Iterator<Item = Option<&'static TypeInfo>>,
    ) -> Option<Sample> {
        let mut texts = Vec::new();
        let mut parts = Vec::new();
        for (position, info) in fields.enumerate() {
            let sample = self.of(info?)?;
            texts.push(sample.text);
            parts.push((position, sample.expected));
        }
        Some(Sample {
            text: format!("{}({})", variant.unwrap_or_default(), texts.join(", ")),
            expected: Expected::Parts(variant, parts),
        })
    }

    fn leaf(&self, info: &TypeInfo) -> Option<Sample> {
        let shown = |text: &str, shown: &str| {
            Some(Sample {
                text: text.to_owned(),
                expected: Expected::Shown(shown.to_owned()),
            })
        };
        let uuid = "01234567-89ab-cdef-0123-456789abcdef";
        if let Some(handles) = self.registry.get_type_data::<ReflectHandle>(info.type_id()) {
            // Some assets can be loaded only with a plugin that is not among the default ones.
            let is_set_up = self
                .registry
                .get_type_data::<ReflectAsset>(handles.asset_type_id())
                .is_some();
            let file = if info.is::<Handle<Image>>() {
                self.image
            } else {
                "any.asset"
            };
            return if is_set_up {
                shown(&format!("{file:?}"), file)
            } else {
                shown(&format!("Uuid({uuid:?})"), uuid)
            };
        }
        if info.is::<Entity>() {
            return shown("Name(\"other\")", "Some(\"other\")");
        }
        let flag = self.round.is_multiple_of(2);
        macro_rules! leaves {
            ($($text:expr => $($value:expr),*;)*) => {$($(
                let value = $value;
                if info.type_id() == std::any::Any::type_id(&value) {
                    return shown($text, &show(self.world, &value));
                }
            )*)*};
        }
        leaves! {
            &flag.to_string() => flag;
            "3" => 3u8, 3u16, 3u32, 3u64, 3u128, 3usize, 3i8, 3i16, 3i32, 3i64, 3isize, NonZero::<i16>::new(3).unwrap(), NonZero::<u16>::new(3).unwrap(), NonZero::<u32>::new(3).unwrap();
            "0.625" => 0.625f32, 0.625f64, Duration::from_millis(625);
            "'x'" => 'x';
            "\"text\"" => String::from("text"), "text", std::borrow::Cow::from("text"), smol_str::SmolStr::new("text");
            "0.25..0.75" => 0.25f32..0.75;
            "0.25..=0.75" => 0.25f32..=0.75;
            "Quat(0.5, 0.5, 0.5, 0.5)" => Quat::from_xyzw(0.5, 0.5, 0.5, 0.5);
            "(3, 4)" => Dir2::from_xy(3.0, 4.0).unwrap();
            "(3, 0, 4)" => Dir3::from_xyz(3.0, 0.0, 4.0).unwrap();
            &format!("{uuid:?}") => uuid.parse::<bevy::asset::uuid::Uuid>().unwrap();
        }
        None
    }
}

impl Sample {
    pub fn is(&self, world: &World, actual: &dyn PartialReflect) -> bool {
        self.expected.is(world, actual)
    }
}

impl Expected {
    fn is(&self, world: &World, actual: &dyn PartialReflect) -> bool {
        let all = |expected: &[Expected], items: Vec<&dyn PartialReflect>| {
            expected.len() == items.len()
                && expected
                    .iter()
                    .zip(items)
                    .all(|(expected, item)| expected.is(world, item))
        };
        match (self, actual.reflect_ref()) {
            (Expected::Shown(shown), _) => *shown == show(world, actual),
            (Expected::Items(expected), ReflectRef::List(items)) => {
                all(expected, items.iter().collect())
            }
            (Expected::Items(expected), ReflectRef::Set(items)) => {
                all(expected, items.iter().collect())
            }
            (Expected::Pair(pair), ReflectRef::Map(map)) => all(
                &**pair,
                map.iter().flat_map(|(key, value)| [key, value]).collect(),
            ),
            (Expected::Parts(variant, _), ReflectRef::Enum(actual))
                if *variant != Some(actual.variant_name()) =>
            {
                false
            }
            (Expected::Parts(_, parts), _) => parts.iter().all(|(position, expected)| {
                part(actual, *position).is_some_and(|part| expected.is(world, part))
            }),
            _ => false,
        }
    }
}

fn part(value: &dyn PartialReflect, position: usize) -> Option<&dyn PartialReflect> {
    match value.reflect_ref() {
        ReflectRef::Struct(fields) => fields.field_at(position),
        ReflectRef::TupleStruct(fields) => fields.field(position),
        ReflectRef::Tuple(fields) => fields.field(position),
        ReflectRef::Array(items) => items.get(position),
        ReflectRef::Enum(fields) => fields.field_at(position),
        _ => None,
    }
}
