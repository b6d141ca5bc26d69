//! A level as either editor has it. Lengths are in pixels, y points down, and angles are clockwise in degrees.

use std::collections::BTreeMap;

use scenebake_core::Guid;
use scenebake_core::glam::{IVec2, Vec2, Vec4};

#[derive(Default)]
pub struct Level {
    pub name: String,
    /// Under the asset root.
    pub file: String,
    /// The scene's, if the editor has one.
    pub id: Option<Guid>,
    /// Of its top left corner, if it is laid out in a world.
    pub place: Option<Vec2>,
    /// Its least and greatest corner, from that.
    pub bounds: [Vec2; 2],
    pub background: Option<[u8; 4]>,
    /// Where a camera sees each layer unmoved.
    pub parallax_origin: Vec2,
    pub fields: Vec<Field>,
    /// The bottom one is first.
    pub layers: Vec<Layer>,
}

pub struct Layer {
    pub name: String,
    pub id: Option<Guid>,
    pub offset: Vec2,
    /// With its opacity and visibility. A group passes it on.
    pub tint: Vec4,
    pub parallax: Vec2,
    pub fields: Vec<Field>,
    pub lattice: Lattice,
    pub looks: Vec<Look>,
    /// In the order in which they are drawn, each with the number of its look.
    pub tiles: Vec<(IVec2, u32)>,
    /// Whether its one picture is to be repeated along x, and along y.
    pub repeats: [bool; 2],
    pub grid: Option<Grid>,
    /// What `cells` may place, by its name there.
    pub solids: BTreeMap<String, Vec<Outline>>,
    /// In the order in which they are drawn.
    pub objects: Vec<Object>,
    pub layers: Vec<Layer>,
}

impl Layer {
    pub fn new(name: &str, id: Option<Guid>) -> Self {
        Self {
            name: name.to_owned(),
            id,
            offset: Vec2::ZERO,
            tint: Vec4::ONE,
            parallax: Vec2::ONE,
            fields: Vec::new(),
            lattice: Lattice::default(),
            looks: Vec::new(),
            tiles: Vec::new(),
            repeats: [false; 2],
            grid: None,
            solids: BTreeMap::new(),
            objects: Vec::new(),
            layers: Vec::new(),
        }
    }

    pub fn add_solid(&mut self, name: &str, outline: Outline) {
        match self.solids.get_mut(name) {
            Some(known) => known.push(outline),
            None => _ = self.solids.insert(name.to_owned(), vec![outline]),
        }
    }
}

/// As the runtime's.
#[derive(Clone, Copy, Default)]
pub struct Lattice {
    pub origin: Vec2,
    pub across: Vec2,
    pub down: Vec2,
    pub odd_columns: Vec2,
    pub odd_rows: Vec2,
}

impl Lattice {
    pub fn square(cell: Vec2) -> Self {
        Self {
            origin: cell / 2.0,
            across: cell * Vec2::X,
            down: cell * Vec2::Y,
            ..Self::default()
        }
    }

    pub fn centre(&self, cell: IVec2) -> Vec2 {
        let (steps, odd) = (cell.as_vec2(), (cell & 1).as_vec2());
        self.origin
            + self.across * steps.x
            + self.down * steps.y
            + self.odd_columns * odd.x
            + self.odd_rows * odd.y
    }
}

#[derive(Clone, Default)]
pub struct Look {
    pub id: u32,
    pub frames: Vec<Frame>,
    pub size: Vec2,
    pub offset: Vec2,
    pub flips: [bool; 2],
    pub rotation: f32,
    /// One less its alpha.
    pub transparency: f32,
}

impl Look {
    /// A rectangle of an image, at its own size.
    pub fn of(image: &str, source: [u32; 4]) -> Self {
        Self {
            frames: vec![Frame {
                image: image.to_owned(),
                source,
                colour_key: None,
                milliseconds: 0,
            }],
            size: Vec2::new(source[2] as f32, source[3] as f32),
            ..Self::default()
        }
    }
}

#[derive(Clone)]
pub struct Frame {
    pub image: String,
    /// Left, top, width and height.
    pub source: [u32; 4],
    pub colour_key: Option<[u8; 4]>,
    pub milliseconds: u32,
}

pub struct Grid {
    pub columns: u32,
    pub values: Vec<u32>,
    pub names: BTreeMap<u32, String>,
}

pub struct Object {
    pub id: Guid,
    /// What a reference from another map may call it besides its name.
    pub number: Option<u32>,
    pub name: String,
    pub class: String,
    pub outline: Outline,
    /// What it shows, from its centre.
    pub sprite: Vec<Look>,
    pub opacity: f32,
    pub fields: Vec<Field>,
}

impl Object {
    /// What the scene calls it.
    pub fn title(&self) -> &str {
        if self.name.is_empty() {
            &self.class
        } else {
            &self.name
        }
    }
}

/// A shape in a layer.
#[derive(Clone)]
pub struct Outline {
    pub centre: Vec2,
    pub size: Vec2,
    pub rotation: f32,
    pub shape: Shape,
}

impl Outline {
    pub fn rectangle(centre: Vec2, size: Vec2) -> Self {
        Self {
            centre,
            size,
            rotation: 0.0,
            shape: Shape::Rectangle,
        }
    }
}

/// Points are from the centre, before the rotation.
#[derive(Clone, PartialEq)]
pub enum Shape {
    Point,
    Rectangle,
    Ellipse,
    Polygon(Vec<Vec2>),
    Polyline(Vec<Vec2>),
    Text(String),
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    /// That of a value with members.
    pub class: String,
    pub value: Value,
}

#[derive(Clone)]
pub enum Value {
    Null,
    Bool(bool),
    /// As JSON spells it.
    Number(String),
    Text(String),
    Colour([u8; 4]),
    /// From the centre of the object.
    Point(Vec2),
    Reference(Guid),
    List(Vec<Value>),
    Members(Vec<Field>),
}

/// Turns a vector, with the same result on every machine.
pub fn turned(vector: Vec2, degrees: f32) -> Vec2 {
    let (sine, cosine) = libm::sincosf(degrees.to_radians());
    let turn = Vec2::new(cosine, sine);
    (if degrees % 90.0 == 0.0 {
        turn.round()
    } else {
        turn
    })
    .rotate(vector)
}
