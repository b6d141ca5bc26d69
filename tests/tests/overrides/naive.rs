//! Values as plain trees, and a random author who edits them and writes down each edit.

use fastrand::Rng;

/// The objects that references find. They may be replaced, and are never removed.
pub const ANCHORS: [&str; 3] = ["north", "south", "west"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    Owner,
    Minion,
    Vector,
    Shape,
    Item,
    Spare,
    Items,
    Marks,
    Slots,
    Foes,
}

#[derive(Clone, PartialEq)]
pub enum Tree {
    Number(i32),
    Text(String),
    Nothing,
    Reference(&'static str),
    /// A `With` of a lamp that has this power.
    Minion(i32),
    /// What a parameter stands for: one of the model's arguments.
    Argument(usize),
    Vector(Vec<Tree>),
    /// With the name of its variant, if it is one.
    Fields(&'static str, Vec<(&'static str, Kind, Tree)>),
    List(Vec<Tree>),
    Map(Vec<(Tree, Tree)>),
}

pub struct Author {
    pub random: Rng,
    /// By number. Each parameter of each instance has one.
    pub arguments: Vec<Tree>,
    /// The argument that `Param("n")` stands for in the document at hand, if it has that parameter.
    pub parameter: Option<usize>,
    /// The names and texts of the files so far.
    pub files: Vec<(String, String)>,
    serial: i32,
}

impl Tree {
    /// What matches just this item of a list, if its count is a number of its own.
    fn pattern(&self) -> Option<String> {
        match self {
            Self::Fields(_, fields) if let Self::Number(count) = fields[0].2 => {
                Some(format!("(count: {count})"))
            }
            _ => None,
        }
    }

    /// As RON, with the text that `argument` gives for each parameter.
    pub fn spell(&self, argument: &dyn Fn(usize) -> String) -> String {
        let all = |items: &[Tree]| join(items.iter().map(|item| item.spell(argument)));
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => format!("{text:?}"),
            Self::Nothing => "None".to_owned(),
            Self::Reference(name) => format!("Name({name:?})"),
            Self::Minion(power) => format!(r#"With(prefab: "lamp", args: {{"n": {power}}})"#),
            Self::Argument(number) => argument(*number),
            Self::Vector(items) => format!("({})", all(items)),
            Self::List(items) => format!("[{}]", all(items)),
            Self::Fields(name, fields) => {
                format!(
                    "{name}({})",
                    join(
                        fields
                            .iter()
                            .map(|(name, _, value)| format!("{name}: {}", value.spell(argument)))
                    )
                )
            }
            Self::Map(pairs) => {
                format!(
                    "{{{}}}",
                    join(pairs.iter().map(|(key, value)| format!(
                        "{}: {}",
                        key.spell(argument),
                        value.spell(argument)
                    )))
                )
            }
        }
    }
}

pub fn join(texts: impl IntoIterator<Item = String>) -> String {
    texts.into_iter().collect::<Vec<_>>().join(", ")
}

impl Author {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            arguments: Vec::new(),
            parameter: None,
            files: Vec::new(),
            serial: 0,
        }
    }

    /// A number that is nowhere else.
    pub fn fresh(&mut self) -> i32 {
        self.serial += 1;
        self.serial
    }

    pub fn chance(&mut self, one_in: u8) -> bool {
        self.random.u8(..one_in) == 0
    }

    pub fn add_argument(&mut self, value: Tree) -> usize {
        self.arguments.push(value);
        self.arguments.len() - 1
    }

    /// A value that the document at hand states, sometimes by way of a constant.
    pub fn write(&mut self, value: &Tree) -> String {
        let text = value.spell(&|_| r#"Param("n")"#.to_owned());
        if text.contains("Param") || text.contains("Name") || !self.chance(5) {
            return text;
        }
        let name = format!("values/{}", self.fresh());
        self.files.push((format!("{name}.value.ron"), text));
        format!("Const({name:?})")
    }

    pub fn fields(&mut self, name: &'static str, fields: &[(&'static str, Kind)]) -> Tree {
        Tree::Fields(
            name,
            fields
                .iter()
                .map(|&(name, kind)| (name, kind, self.any(kind)))
                .collect(),
        )
    }

    pub fn any(&mut self, kind: Kind) -> Tree {
        let count = self.random.usize(..3);
        match kind {
            Kind::Number
                if count == 0
                    && let Some(argument) = self.parameter =>
            {
                Tree::Argument(argument)
            }
            Kind::Number => Tree::Number(self.fresh()),
            Kind::Owner | Kind::Minion | Kind::Spare if count == 0 => Tree::Nothing,
            Kind::Owner => Tree::Reference(ANCHORS[count]),
            Kind::Minion => Tree::Minion(count as i32),
            Kind::Vector => Tree::Vector((0..3).map(|_| Tree::Number(self.fresh())).collect()),
            Kind::Shape if count == 0 => {
                self.fields("Slab", &[("width", Kind::Number), ("height", Kind::Number)])
            }
            Kind::Shape => self.fields(
                "Ball",
                &[("radius", Kind::Number), ("center", Kind::Vector)],
            ),
            Kind::Item | Kind::Spare => {
                self.fields("", &[("count", Kind::Number), ("owner", Kind::Owner)])
            }
            Kind::Items | Kind::Marks => Tree::List((0..count).map(|_| self.item(kind)).collect()),
            Kind::Slots => Tree::Map(
                (0..count)
                    .map(|_| (self.key(kind), self.any(Kind::Item)))
                    .collect(),
            ),
            Kind::Foes => Tree::Map(
                ANCHORS[..count]
                    .iter()
                    .map(|name| (Tree::Reference(name), self.any(Kind::Number)))
                    .collect(),
            ),
        }
    }

    fn item(&mut self, list: Kind) -> Tree {
        if list == Kind::Marks {
            Tree::Number(self.fresh())
        } else {
            self.any(Kind::Item)
        }
    }

    fn key(&mut self, map: Kind) -> Tree {
        match map {
            Kind::Foes => Tree::Reference(ANCHORS[self.random.usize(..3)]),
            _ => Tree::Text(format!("slot {}", self.fresh())),
        }
    }

    /// Changes a value, and returns what a patch states for that.
    pub fn edit(&mut self, value: &mut Tree, kind: Kind) -> String {
        let parts = match value {
            _ if self.chance(6) => None,
            Tree::Vector(axes) => {
                let axis = self.random.usize(..3);
                axes[axis] = Tree::Number(self.fresh());
                Some(format!(
                    "{}: {}",
                    ["x", "y", "z"][axis],
                    self.write(&axes[axis])
                ))
            }
            Tree::Fields(_, fields) => Some(self.edit_fields(fields)),
            Tree::List(items) => Some(self.edit_list(items, kind)),
            Tree::Map(pairs) => Some(self.edit_map(pairs, kind)),
            _ => None,
        };
        parts
            .map(|parts| format!("Merge({parts})"))
            .unwrap_or_else(|| {
                *value = self.any(kind);
                self.write(value)
            })
    }

    pub fn edit_fields(&mut self, fields: &mut [(&'static str, Kind, Tree)]) -> String {
        let mut stated = Vec::new();
        for (name, kind, value) in fields {
            if self.chance(2) {
                stated.push(format!("{name}: {}", self.edit(value, *kind)));
            }
        }
        join(stated)
    }

    fn edit_list(&mut self, items: &mut Vec<Tree>, kind: Kind) -> String {
        let (mut at, mut remove) = (Vec::new(), Vec::new());
        let first = Tree::List((0..self.random.u8(..2)).map(|_| self.item(kind)).collect());
        let last = Tree::List((0..self.random.u8(..3)).map(|_| self.item(kind)).collect());
        let (mut kept, mut without, mut matching) = (Vec::new(), Vec::new(), Vec::new());
        for (index, mut item) in items.drain(..).enumerate() {
            if let Some(pattern) = item.pattern().filter(|_| self.chance(3)) {
                if self.chance(2) {
                    without.push(pattern);
                    continue;
                }
                matching.push(format!("({pattern}, {})", self.edit(&mut item, Kind::Item)));
            } else if self.chance(4) {
                remove.push(if kind == Kind::Marks {
                    self.write(&item)
                } else {
                    index.to_string()
                });
                continue;
            } else if kind == Kind::Items && self.chance(2) {
                at.push(format!("{index}: {}", self.edit(&mut item, Kind::Item)));
            }
            kept.push(item);
        }

        let mut rest = String::new();
        for (name, [open, close], edits) in [
            ("at", ['{', '}'], at),
            ("without", ['[', ']'], without),
            ("matching", ['[', ']'], matching),
        ] {
            if !edits.is_empty() {
                rest += &format!("{name}: {open}{}{close}, ", join(edits));
            }
        }
        let text = format!(
            "append: {}, remove: [{}], prepend: {}, {rest}",
            self.write(&last),
            join(remove),
            self.write(&first)
        );
        if let (Tree::List(first), Tree::List(last)) = (first, last) {
            *items = [first, kept, last].concat();
        }
        text
    }

    fn edit_map(&mut self, pairs: &mut Vec<(Tree, Tree)>, kind: Kind) -> String {
        let value_kind = if kind == Kind::Foes {
            Kind::Number
        } else {
            Kind::Item
        };
        let (mut at, mut remove) = (Vec::new(), Vec::new());
        let new_key = Some(self.key(kind)).filter(|new| pairs.iter().all(|(key, _)| key != new));
        pairs.retain_mut(|(key, value)| {
            // Another text for the same object.
            let key = self.write(key).replace("Name", "First");
            if self.chance(4) {
                remove.push(key);
                return false;
            } else if self.chance(2) {
                at.push(format!("{key}: {}", self.edit(value, value_kind)));
            }
            true
        });
        if let Some(key) = new_key {
            let value = self.any(value_kind);
            at.push(format!("{}: {}", self.write(&key), self.write(&value)));
            pairs.push((key, value));
        }
        format!("at: {{{}}}, remove: [{}]", join(at), join(remove))
    }
}
