//! The short forms of times, colours, ranges, directions, sets, layers and observers.

use std::time::Duration;

use scenebake_core::TypeIndex;
use scenebake_core::codec::put_varint;
use scenebake_core::schema::{Body, Definition, Fields, Integer, Type};

use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Diagnostic, Note};
use crate::model::value::Splice;
use crate::syntax::{Kind, Node, Number};
use crate::types::{Form, Observer};

impl<'a> Checker<'a> {
    /// Whether a node is in its type's short form rather than written by its fields. Some types have
    /// no other form.
    pub(super) fn is_in_form(node: Node<'a>, form: &Form, definition: &Definition) -> bool {
        let is_own_form = definition.names.answers_to(node.name())
            || (node.name().is_empty() && node.kind() == Kind::Struct);
        match form {
            Form::Color | Form::Srgba | Form::LinearRgba => node.string().is_some(),
            Form::Seconds | Form::Stopwatch | Form::Timer | Form::Range { .. } => !is_own_form,
            Form::Layers => node.kind() != Kind::Word,
            Form::NonZero | Form::Set | Form::Direction | Form::Observer | Form::Handle { .. } => {
                true
            }
        }
    }

    /// `inside` has counted the type's level.
    pub(super) fn short_form(
        &mut self,
        node: Node<'a>,
        form: &'a Form,
        definition: &'a Definition,
        inside: Surroundings<'a>,
    ) -> Option<()> {
        let fields = match (form, &definition.body) {
            (Form::Handle { asset, inline }, _) => return self.handle(node, asset, inline, inside),
            (Form::Color, Body::Enum(variants)) => {
                let number = variants
                    .iter()
                    .position(|variant| variant.names.name == "Srgba");
                let number = self.expect_shape(node, number)?;
                put_varint(&mut self.bytes, number as u64);
                self.bytes.push(1);
                return self.hex_color(node, |channel| channel);
            }
            (_, Body::Struct(fields)) if !fields.list.is_empty() => fields,
            _ => return self.expect_shape(node, None),
        };
        let first = fields.list[0].ty;
        match form {
            Form::Seconds => self.seconds(node),
            Form::Stopwatch => {
                fields.put_mask(&mut self.bytes, [0].into_iter());
                self.encode(node, first, inside)
            }
            Form::Timer => self.timer(node, fields, inside),
            Form::Srgba => self.hex_color(node, |channel| channel),
            Form::LinearRgba => self.hex_color(node, to_linear),
            Form::Range { is_inclusive } => self.range(node, *is_inclusive, first),
            Form::NonZero => self.non_zero(node, first),
            Form::Set => self.set(node, first, inside),
            Form::Direction => self.direction(node, definition, first),
            Form::Layers => self.render_layers(node, definition),
            Form::Observer => self.observer(node),
            Form::Color | Form::Handle { .. } => self.expect_shape(node, None),
        }
    }

    /// A schema file that was edited may define a known type in another way.
    fn expect_shape<T>(&mut self, node: Node<'a>, found: Option<T>) -> Option<T> {
        if found.is_none() {
            let message =
                "the schema file defines the type of this in a way that scenebake does not know";
            self.problems
                .add(Code::Settings, node.span(), message)
                .hint("export the schema again");
        }
        found
    }

    fn seconds(&mut self, node: Node<'a>) -> Option<()> {
        let Some(number) = node.number() else {
            return self.mismatch(node, "a number of seconds");
        };
        let (_, seconds) = number.to_floats();
        let Ok(duration) = Duration::try_from_secs_f64(seconds) else {
            let message = "a duration is a number of seconds that is finite and not negative";
            self.problems.add(Code::OutOfRange, node.span(), message);
            return None;
        };
        self.bytes.push(0b11);
        for (bits, part) in [
            (64, duration.as_secs()),
            (32, duration.subsec_nanos().into()),
        ] {
            Integer {
                signed: false,
                bits,
            }
            .put(&mut self.bytes, false, part.into());
        }
        Some(())
    }

    fn timer(
        &mut self,
        node: Node<'a>,
        fields: &'a Fields,
        inside: Surroundings<'a>,
    ) -> Option<()> {
        let Some(length) = node
            .argument_of("Once")
            .or_else(|| node.argument_of("Repeating"))
        else {
            return self.mismatch(node, "`Once(seconds)` or `Repeating(seconds)`");
        };
        let number_of = |name| {
            fields
                .list
                .iter()
                .position(|field| field.names.name == name)
        };
        let numbers = number_of("duration")
            .zip(number_of("mode"))
            .filter(|(duration, mode)| duration < mode);
        let (duration, mode) = self.expect_shape(node, numbers)?;
        fields.put_mask(&mut self.bytes, [duration, mode].into_iter());
        self.encode(length, fields.list[duration].ty, inside)?;
        // The variants of `TimerMode`.
        self.bytes.push(node.is_named("Repeating").into());
        Some(())
    }

    /// The four channels of a colour, after their mask. `convert` is for all but the alpha.
    fn hex_color(&mut self, node: Node<'a>, convert: fn(f32) -> f32) -> Option<()> {
        let text = self.string(node)?;
        let Some([red, green, blue, alpha]) = parse_hex(text) else {
            let message = format!("`{text}` is no colour");
            self.problems
                .add(Code::WrongType, node.span(), message)
                .hint("write `#rgb`, `#rgba`, `#rrggbb` or `#rrggbbaa`");
            return None;
        };
        self.bytes.push(0b1111);
        for channel in [convert(red), convert(green), convert(blue), alpha] {
            self.bytes.extend(channel.to_le_bytes());
        }
        Some(())
    }

    fn range(&mut self, node: Node<'a>, is_inclusive: bool, bound: TypeIndex) -> Option<()> {
        let Some(range) = node
            .range()
            .filter(|range| range.is_inclusive == is_inclusive)
        else {
            let example = if is_inclusive { "1..=3" } else { "1..3" };
            return self.mismatch(node, &format!("a range such as `{example}`"));
        };
        self.bytes.push(0b11);
        self.number(node, Some(range.start), bound)?;
        self.number(node, Some(range.end), bound)
    }

    fn non_zero(&mut self, node: Node<'a>, integer: TypeIndex) -> Option<()> {
        if matches!(node.number(), Some(Number::Integer { magnitude: 0, .. })) {
            self.problems
                .add(Code::OutOfRange, node.span(), "a `NonZero` cannot be zero");
        }
        self.bytes.push(1);
        self.number(node, node.number(), integer)
    }

    /// Bevy keeps a mask, in blocks of 64 layers.
    fn render_layers(&mut self, node: Node<'a>, definition: &Definition) -> Option<()> {
        const MOST_LAYERS: i32 = 1 << 16;
        let content = node.only_item().filter(|_| self.is_named(node, definition));
        let mut blocks = vec![0_u64];
        self.plainly(content.unwrap_or(node), |check, layers| {
            let listed = match layers.kind() {
                Kind::Number => vec![layers],
                _ if layers.is_sequence() => layers.items().collect(),
                _ => return check.mismatch(layers, "the numbers of some layers, such as `[1, 3]`"),
            };
            for node in listed {
                let layer = check.plainly(node, Self::i32)?;
                if !(0..MOST_LAYERS).contains(&layer) {
                    check.problems.add(
                        Code::OutOfRange,
                        node.span(),
                        format!("a layer is a number from 0 to {}", MOST_LAYERS - 1),
                    );
                    return None;
                }
                let block = layer as usize / 64;
                blocks.resize(blocks.len().max(block + 1), 0);
                blocks[block] |= 1 << (layer % 64);
            }
            Some(())
        })?;
        self.bytes.push(1);
        put_varint(&mut self.bytes, blocks.len() as u64);
        for block in blocks {
            put_varint(&mut self.bytes, block);
        }
        Some(())
    }

    fn observer(&mut self, node: Node<'a>) -> Option<()> {
        let name = match node.kind() {
            Kind::Word => node.name(),
            Kind::PlainString => self.string(node)?,
            _ => return self.mismatch(node, "the name of a function with `#[scene_observer]`"),
        };
        let all = &self.context.types.observers;
        let named: Vec<_> = all
            .iter()
            .filter(|observer| observer.name == name)
            .collect();
        if named.is_empty() {
            let hint = self
                .problems
                .suggest(name, all.iter().map(|observer| observer.name.as_str()));
            self.problems
                .add(
                    Code::UnknownObserver,
                    node.span(),
                    format!("no observer is named `{name}`"),
                )
                .hint(
                    hint.unwrap_or(
                        "give the function `#[scene_observer]`, and put it directly in a module"
                            .to_owned(),
                    ),
                );
            return None;
        }
        for (place, first) in named.iter().enumerate() {
            let is_in_same_program =
                |other: &&&Observer| first.program.zip(other.program).is_none_or(|(a, b)| a == b);
            // A file may be a module of several programs.
            let mut others = named[place + 1..]
                .iter()
                .filter(|other| other.description.location != first.description.location);
            if let Some(second) = others.find(is_in_same_program) {
                let mut diagnostic = Diagnostic::new(
                    Code::UnknownObserver,
                    format!("two observers are named `{name}`"),
                )
                .at(Some(self.locate(node.span())))
                .hint("rename one of the functions");
                for observer in [first, second] {
                    diagnostic.notes.push(Note {
                        message: "one is defined here".to_owned(),
                        location: observer.description.location.clone(),
                    });
                }
                self.problems.add_located(diagnostic);
                return None;
            }
        }
        self.bytes.push(1);
        self.splice(Splice::Text(name));
        Some(())
    }

    fn direction(
        &mut self,
        node: Node<'a>,
        definition: &Definition,
        vector: TypeIndex,
    ) -> Option<()> {
        let length = match self.context.types.schema[vector] {
            Type::Array(_, length @ 2..=4) => Some(length as usize),
            _ => None,
        };
        let length = self.expect_shape(node, length)?;
        let node = node.argument_of(&definition.names.name).unwrap_or(node);
        let is_vector = node.is_sequence()
            || (node.kind() == Kind::Tuple
                && (node.name().contains("Vec") || definition.names.answers_to(node.name())));
        if !is_vector || node.items().count() != length {
            return self.mismatch(node, &format!("a direction of {length} numbers"));
        }

        let parts = self.finite_items::<4>(node, 0.0)?.map(|part| part.double);
        let Some(unit) = scenebake_core::glam::DVec4::from_array(parts).try_normalize() else {
            self.problems
                .add(Code::OutOfRange, node.span(), "a direction cannot be zero");
            return None;
        };
        self.bytes.push(1);
        for part in &unit.as_vec4().to_array()[..length] {
            self.bytes.extend(part.to_le_bytes());
        }
        Some(())
    }
}

/// The channels of `#rgb` to `#rrggbbaa`, from 0 to 1.
pub fn parse_hex(text: &str) -> Option<[f32; 4]> {
    let digits: Option<Vec<_>> = text
        .strip_prefix('#')?
        .chars()
        .map(|digit| digit.to_digit(16))
        .collect();
    let digits = digits?;
    let width = match digits.len() {
        3 | 4 => 1,
        6 | 8 => 2,
        _ => return None,
    };
    let mut channels = [1.0; 4];
    for (channel, digits) in channels.iter_mut().zip(digits.chunks(width)) {
        // One digit stands for itself twice.
        *channel = (digits[0] * 16 + digits[width - 1]) as f32 / 255.0;
    }
    Some(channels)
}

/// sRGB's transfer function. The system's `powf` differs between machines.
fn to_linear(channel: f32) -> f32 {
    if channel <= 0.04045 {
        channel / 12.92
    } else {
        libm::powf((channel + 0.055) / 1.055, 2.4)
    }
}
