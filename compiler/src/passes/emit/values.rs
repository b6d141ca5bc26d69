//! Writes values into streams, with their holes filled as far as the bake can.

use scenebake_core::TypeIndex;
use scenebake_core::codec::{StoredObject, StoredPrefab, put_shared_string, put_varint};
use scenebake_core::format::v1::{self, Hole, Late, Stream};
use scenebake_core::index::Row;
use scenebake_core::limits::VALUE_DEPTH;
use scenebake_core::rules::Search;
use scenebake_core::schema::{self, Type};

use super::Emitter;
use crate::diagnostics::Code;
use crate::model::value::{Body, Fill, Reference, Splice, Target, Value};
use crate::types::literal;

impl<'a> Emitter<'_, 'a> {
    /// Writes a value that stands `depth` deep, and takes its fills from the front of `fills`.
    pub(super) fn value(
        &mut self,
        value: &Value<'a>,
        depth: u32,
        fills: &mut &[Fill<'a>],
        out: &mut Stream,
    ) {
        match value.body {
            Body::Fields(ty, given) => {
                if let Type::Named(definition) = &self.context.types.schema[ty]
                    && let schema::Body::Struct(fields) = &definition.body
                {
                    fields.put_mask(&mut out.bytes.0, given.iter().map(|field| field.0));
                }
                given
                    .iter()
                    .for_each(|(_, field)| self.value(field, depth + 1, fills, out));
            }
            Body::Encoded(bytes, splices) => {
                let mut from = 0;
                for &(offset, splice) in splices {
                    out.bytes.0.extend_from_slice(&bytes[from..offset as usize]);
                    from = offset as usize;
                    self.splice(splice, depth, value.holes > 0, fills, out);
                }
                out.bytes.0.extend_from_slice(&bytes[from..]);
            }
            Body::Flawed => {}
        }
    }

    fn splice(
        &mut self,
        splice: Splice<'a>,
        depth: u32,
        has_holes: bool,
        fills: &mut &[Fill<'a>],
        out: &mut Stream,
    ) {
        match splice {
            Splice::Text(text) => {
                let recent = &mut self.recent_strings[text.as_ptr().addr() % 64];
                if !std::ptr::eq(recent.0, text) {
                    *recent = (text, self.strings.of(text));
                }
                put_shared_string(&mut out.bytes.0, recent.1);
            }
            Splice::Prefab(document) => {
                StoredPrefab::Listed(self.prefabs.of(document)).put(&mut out.bytes.0)
            }
            Splice::Type(ty) => put_varint(&mut out.bytes.0, self.ty(ty) + 1),
            Splice::Hole(ty, within) => self.fill_hole(
                ty,
                depth + within,
                fills.split_off_first().copied().unwrap_or(Fill::Missing),
                out,
            ),
            _ if !has_holes => {}
            Splice::MapStart => self.maps.push(Default::default()),
            Splice::MapEnd => drop(self.maps.pop()),
            Splice::KeyStart => self
                .maps
                .last_mut()
                .into_iter()
                .for_each(|(_, start)| *start = out.bytes.0.len()),
            Splice::KeyEnd(span) => {
                let Some((keys, start)) = self.maps.last_mut() else {
                    return;
                };
                let is_known = out
                    .holes
                    .last()
                    .is_none_or(|hole| (hole.offset as usize) < *start);
                if is_known
                    && !keys.insert(out.bytes.0[*start..].to_vec())
                    && self.problems.is_first(Code::Repeated, span)
                {
                    self.problems.add(
                        Code::Repeated,
                        span,
                        "this key comes out equal to an earlier one",
                    );
                }
            }
        }
    }

    /// Writes what fills a hole of type `ty`.
    pub(super) fn fill_hole(
        &mut self,
        ty: TypeIndex,
        depth: u32,
        fill: Fill<'a>,
        out: &mut Stream,
    ) {
        let tree = self.tree;
        match fill {
            Fill::Parameter(index) => {
                let filler = tree.parameters[index.place()].ty;
                self.widen(filler, ty, out);
                self.hole(
                    filler,
                    v1::Fill::Parameter(self.parameters[index.place()]),
                    out,
                );
            }
            Fill::Argument(index) => {
                let argument = tree.arguments[index.place()];
                let (depth, span) = (
                    depth + self.widen(argument.ty, ty, out),
                    argument.value.span,
                );
                if depth + argument.value.depth <= VALUE_DEPTH {
                    self.value(argument.value, depth, &mut tree.fills_of(argument), out);
                } else if self.problems.is_first(Code::Limit, span) {
                    self.problems.add(
                        Code::Limit,
                        span,
                        format!("where it is used, this nests deeper than the `value depth` limit of {VALUE_DEPTH}"),
                    );
                }
            }
            Fill::Reference {
                reference,
                holder,
                target,
            } => {
                let optional = matches!(self.context.types.schema[ty], Type::Option(_));
                match target {
                    Target::Row(row) => {
                        let row = self.arrangement.entry_row(row).get();
                        out.bytes.0.extend(optional.then_some(1));
                        self.holder
                            .map_or(StoredObject::Row(row), |from| {
                                StoredObject::Relative(i64::from(row) - i64::from(from))
                            })
                            .put(&mut out.bytes.0);
                    }
                    Target::List(list) => {
                        let list = self.lists.of(list);
                        self.hole(ty, v1::Fill::List(list), out);
                    }
                    Target::Open => {
                        let late = self.late(reference, holder, optional);
                        self.hole(ty, v1::Fill::Late(late), out);
                    }
                }
            }
            Fill::Missing => {}
        }
    }

    /// Writes what makes a `filler` a `ty`: its type, or some `Some`s. Returns how many levels that adds.
    fn widen(&mut self, filler: TypeIndex, ty: TypeIndex, out: &mut Stream) -> u32 {
        if filler == ty {
            return 0;
        } else if ty == literal::ANY {
            put_varint(&mut out.bytes.0, self.ty(filler) + 1);
            return 1;
        }
        let schema = &self.context.types.schema;
        let options = schema
            .without_options(ty)
            .1
            .saturating_sub(schema.without_options(filler).1);
        out.bytes.0.extend((0..options).map(|_| 1));
        options
    }

    fn hole(&mut self, ty: TypeIndex, fill: v1::Fill, out: &mut Stream) {
        out.holes.push(Hole {
            offset: out.bytes.0.len() as u32,
            ty: self.ty(ty),
            fill,
        });
        out.bytes.0.push(0);
    }

    fn late(&mut self, reference: &Reference<'a>, holder: Row, optional: bool) -> u32 {
        let (search, text) = (
            reference.search.unwrap_or(Search::Path),
            self.strings.of(reference.text),
        );
        let (component, default_of) = (
            self.strings.of(reference.component.unwrap_or_default()),
            self.default_of,
        );
        let mut late = Late {
            holder: self.arrangement.entry_row(holder).get(),
            search: search.into(),
            text,
            rule: reference.rule.into(),
            component,
            optional,
            default_of,
        };
        // A key means the same to every holder, so it is looked up once.
        if search == Search::Path && reference.text.starts_with("G:") {
            late.holder = *self.key_holders.entry(text).or_insert(late.holder);
        }
        self.lates.of(late)
    }
}
