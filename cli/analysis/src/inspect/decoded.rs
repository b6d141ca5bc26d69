//! A checked value as plain data. Unlike a pack, checked values exist also in a project with errors.

use scenebake_compiler::model::fragment::Fragment;
use scenebake_compiler::model::value::{Body, Fill, Splice, Value};
use scenebake_compiler::types::{Types, literal};
use scenebake_core::codec::{ReadLinks, encode_with, put_varint};
use scenebake_core::value::Dynamic;
use scenebake_core::{Reader, TypeIndex};
use serde_json::Value as Json;

use crate::dump::to_json;

/// How many arguments are followed for one value. Arguments can nest to exponentially many.
const MOST_ARGUMENTS: usize = 1000;

/// A value's bytes with its texts and its arguments in place. Equal values are equal here.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Encoded {
    bytes: Vec<u8>,
    /// The types that the bytes name by number.
    types: Vec<TypeIndex>,
}

impl Encoded {
    /// `None` if the value has a fault, a reference, a prefab or a parameter without a default.
    pub fn of<'a>(
        types: &Types,
        fragment: &Fragment<'a>,
        value: &Value<'a>,
        mut fills: &[Fill<'a>],
    ) -> Option<Self> {
        let mut encoder = Encoder {
            types,
            fragment,
            out: Self::default(),
            arguments_left: MOST_ARGUMENTS,
        };
        encoder.value(value, &mut fills)?;
        Some(encoder.out)
    }

    /// The value as a dump has it.
    pub fn to_json(&self, types: &Types, ty: TypeIndex) -> Option<Json> {
        let links = ReadLinks {
            types: &self.types,
            schema: Some(&types.schema),
            ..ReadLinks::NONE
        };
        let value = Dynamic::new(&types.schema).read(ty, &mut Reader::new(&self.bytes, links));
        Some(to_json(&value.ok()?))
    }
}

struct Encoder<'e, 'a> {
    types: &'e Types,
    fragment: &'e Fragment<'a>,
    out: Encoded,
    arguments_left: usize,
}

impl<'a> Encoder<'_, 'a> {
    fn value(&mut self, value: &Value<'a>, fills: &mut &[Fill<'a>]) -> Option<()> {
        match value.body {
            Body::Fields(ty, given) => {
                let present = given.iter().map(|&(number, _)| number);
                let fields = self.types.struct_fields(ty);
                fields.put_mask(&mut self.out.bytes, present);
                for (_, field) in given {
                    self.value(field, fills)?;
                }
            }
            Body::Encoded(bytes, splices) => {
                let mut from = 0;
                for &(offset, splice) in splices {
                    self.out.bytes.extend(&bytes[from..offset as usize]);
                    from = offset as usize;
                    self.splice(splice, fills)?;
                }
                self.out.bytes.extend(&bytes[from..]);
            }
            Body::Edits(_) | Body::Flawed => return None,
        }
        Some(())
    }

    fn splice(&mut self, splice: Splice<'a>, fills: &mut &[Fill<'a>]) -> Option<()> {
        match splice {
            Splice::Text(text) => {
                let inline = encode_with(|writer| writer.write_str(text));
                self.out.bytes.extend(inline);
            }
            Splice::Type(ty) => self.type_tag(ty),
            Splice::Hole(ty, _) => self.argument(ty, *fills.split_off_first()?)?,
            Splice::Blocks(_, blocks) => {
                for block in blocks {
                    self.value(&block.items, fills)?;
                }
            }
            Splice::Prefab(_) => return None,
            Splice::MapStart | Splice::KeyStart | Splice::KeyEnd(_) | Splice::MapEnd => {}
        }
        Some(())
    }

    fn type_tag(&mut self, ty: TypeIndex) {
        self.out.types.push(ty);
        put_varint(&mut self.out.bytes, self.out.types.len() as u64);
    }

    fn argument(&mut self, wanted: TypeIndex, fill: Fill<'a>) -> Option<()> {
        self.arguments_left = self.arguments_left.checked_sub(1)?;
        let fragment = self.fragment;
        let argument = fragment.arguments[fragment.argument_of(fill)?.place()];
        if wanted == literal::ANY && argument.ty != wanted {
            self.type_tag(argument.ty);
        } else {
            // Each `Option` that the argument lacks is a `Some`.
            let options = |ty| self.types.schema.without_options(ty).1;
            let lacking = options(wanted).saturating_sub(options(argument.ty));
            self.out
                .bytes
                .extend(std::iter::repeat_n(1, lacking as usize));
        }
        self.value(argument.shared, &mut fragment.fills_of(argument))
    }
}
