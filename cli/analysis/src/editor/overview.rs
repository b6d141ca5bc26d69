//! What is shown of a whole document: its objects and its colours.

use std::ops::Range;

use scenebake_compiler::passes::check::parse_hex;
use scenebake_compiler::types::Form;
use scenebake_core::schema::{Body, Type};

use super::expect::{Around, Expect, Guide, MOST_WRAPPERS};
use super::sketch::Slot;

/// Deeper brackets are left out, as editors walk an outline by recursion.
const MOST_DEPTH: usize = 100;

/// An object, an override, a component, or the file of a level.
pub struct Symbol {
    pub name: String,
    pub detail: String,
    pub is_component: bool,
    pub range: Range<usize>,
    pub children: Vec<Symbol>,
}

#[derive(Default)]
pub struct Overview {
    pub symbols: Vec<Symbol>,
    /// Each string with its red, green, blue and alpha.
    pub colours: Vec<(Range<usize>, [f32; 4])>,
}

pub(super) fn overview(guide: &Guide<'_>) -> Overview {
    let mut walker = Walker {
        guide,
        colours: Vec::new(),
    };
    let mut symbols = Vec::new();
    for piece in guide.sketch.pieces[0]
        .items
        .iter()
        .filter_map(|item| item.value)
    {
        walker.visit(piece, &guide.whole, Around::default(), 0, &mut symbols);
    }
    Overview {
        symbols,
        colours: walker.colours,
    }
}

struct Walker<'w> {
    guide: &'w Guide<'w>,
    colours: Vec<(Range<usize>, [f32; 4])>,
}

impl Walker<'_> {
    fn visit(
        &mut self,
        piece: usize,
        expect: &Expect,
        mut around: Around,
        depth: usize,
        symbols: &mut Vec<Symbol>,
    ) {
        let sketch = self.guide.sketch;
        let range = sketch.pieces[piece].range.clone();
        if let Some(colour) = sketch
            .content(piece)
            .and_then(|content| parse_hex(&sketch.text[content]))
            && self.is_colour(expect)
        {
            self.colours.push((range.clone(), colour));
        }
        let mut children = Vec::new();
        if sketch.pieces[piece].opener.is_some() && depth < MOST_DEPTH {
            let interior = self.guide.interior(expect, piece, &mut around);
            for (position, item) in sketch.pieces[piece].items.iter().enumerate() {
                let slot = Slot {
                    bracket: piece,
                    position,
                    key: item.key,
                    piece: item.value,
                    is_key: false,
                };
                if let Some(value) = item.value {
                    self.visit(
                        value,
                        &interior.expect(sketch, slot),
                        around,
                        depth + 1,
                        &mut children,
                    );
                }
            }
        }

        let text = |field| {
            sketch
                .field(piece, field)
                .and_then(|value| sketch.string(value))
                .filter(|it| !it.trim().is_empty())
        };
        let word = Some(sketch.name(piece).to_owned()).filter(|name| !name.is_empty());
        let (name, detail) = match expect {
            Expect::LevelFile => (
                sketch.string(piece).filter(|it| !it.trim().is_empty()),
                None,
            ),
            Expect::Objects if sketch.name(piece) == "Repeat" => (word, None),
            Expect::Object | Expect::Objects => (
                text("name").or(text("id")).or(text("prefab")),
                text("prefab"),
            ),
            Expect::Override => (text("at").or(word.clone()), word),
            Expect::Component | Expect::Resource => (word, None),
            _ => return symbols.append(&mut children),
        };
        symbols.push(Symbol {
            name: name.unwrap_or_else(|| "(unnamed)".to_owned()),
            detail: detail.unwrap_or_default(),
            is_component: matches!(expect, Expect::Component | Expect::Resource),
            range,
            children,
        });
    }

    /// A constant has no type of its own, so there any text in the form counts.
    fn is_colour(&self, expect: &Expect) -> bool {
        let types = self.guide.session.types();
        let Expect::Value(mut ty, _) = *expect else {
            return matches!(self.guide.whole, Expect::Anything);
        };
        for _ in 0..MOST_WRAPPERS {
            ty = types.schema.without_options(ty).0;
            if matches!(
                types.form(ty),
                Some(Form::Color | Form::Srgba | Form::LinearRgba)
            ) {
                return true;
            }
            match &types.schema[ty] {
                Type::Named(definition)
                    if let Body::Struct(fields) = &definition.body
                        && let Some(only) = fields.newtype() =>
                {
                    ty = only.ty;
                }
                _ => break,
            }
        }
        false
    }
}
