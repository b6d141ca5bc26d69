//! Random chains of variants and instances must come out as a naive evaluator has them, and as the
//! result does when it is written out.

use scenebake::glam::Vec3;
use scenebake::{ObjectHandle, Pack, Spawnable, Value, World};
use scenebake_core::inspect;
use scenebake_tests::{Project, world_of};

use crate::components::Kit;
use crate::composed::REPEATED;
use crate::naive::{ANCHORS, Author, Kind, Tree, join};

pub const KIT: [(&str, Kind); 8] = [
    ("size", Kind::Vector),
    ("shape", Kind::Shape),
    ("spare", Kind::Spare),
    ("items", Kind::Items),
    ("marks", Kind::Marks),
    ("slots", Kind::Slots),
    ("foes", Kind::Foes),
    ("minion", Kind::Minion),
];
const LAMP: &str = r#"Prefab(params: {"n": 1, "spot": (1, 2)}, root: (name: "lamp", position: (7, 7, 7), layer: Param("n"),
    children: [(name: "bulb", position: Param("spot"))]))"#;

#[derive(Clone)]
pub struct Object {
    pub name: String,
    pub position: Tree,
    pub layer: Tree,
    pub kit: Option<Tree>,
    /// Of an instantiator: each parameter's name, kind and argument.
    pub parameters: Vec<(&'static str, Kind, usize)>,
    pub children: Vec<Object>,
}

impl Object {
    fn has_anchor(&self) -> bool {
        ANCHORS.contains(&&*self.name) || self.children.iter().any(Self::has_anchor)
    }
}

impl Author {
    /// A new object, and the fields that write it but for its name and its position.
    fn object(&mut self, depth: u8) -> (Object, String) {
        let separator = if self.chance(4) { "/" } else { " " };
        let name = format!("part{separator}{}", self.fresh());
        let mut object = Object {
            name,
            position: self.any(Kind::Vector),
            layer: self.any(Kind::Number),
            kit: None,
            parameters: Vec::new(),
            children: Vec::new(),
        };
        if separator == " " && self.chance(3) {
            let spot = self.add_argument(Tree::Vector([1, 2, 0].map(Tree::Number).to_vec()));
            let power = self.add_argument(Tree::Number(1));
            object.parameters = vec![("n", Kind::Number, power), ("spot", Kind::Vector, spot)];
            let bulb = Object {
                name: "bulb".to_owned(),
                position: Tree::Argument(spot),
                layer: Tree::Number(0),
                kit: None,
                parameters: Vec::new(),
                children: Vec::new(),
            };
            (object.layer, object.children) = (Tree::Argument(power), vec![bulb]);
            let text = format!(
                r#"prefab: "lamp", args: {}"#,
                self.arguments_for(&object, None)
            );
            return (object, text);
        }

        let kit = self.fields("Kit", &KIT);
        let mut text = if self.chance(8) {
            self.place_scene(&mut object)
        } else {
            String::new()
        };
        text += &format!(
            "layer: {}, components: [{}], children: [",
            self.write(&object.layer),
            self.write(&kit)
        );
        object.kit = Some(kit);
        for _ in 0..self.random.u8(..=depth) {
            let (child, written) = self.placed_object(depth - 1, None);
            text += &format!("({written}), ");
            object.children.push(child);
        }
        if depth > 0 && self.chance(5) {
            text += &self.repeat(&mut object);
        }
        (object, text + "]")
    }

    pub fn placed_object(&mut self, depth: u8, name: Option<&str>) -> (Object, String) {
        let (mut object, text) = self.object(depth);
        object.name = name.map_or(object.name, str::to_owned);
        let text = format!(
            "name: {:?}, position: {}, {text}",
            object.name,
            self.write(&object.position)
        );
        (object, text)
    }

    /// Edits some arguments of an instance. `own` is that of a variant, which cannot default to itself.
    fn arguments_for(&mut self, instantiator: &Object, own: Option<usize>) -> String {
        let mut stated = Vec::new();
        let parameter = self.parameter;
        self.parameter = parameter.filter(|_| own.is_none());
        for &(name, kind, argument) in &instantiator.parameters {
            if self.chance(2) {
                let mut value = self.arguments[argument].clone();
                stated.push(format!("{name:?}: {}", self.edit(&mut value, kind)));
                self.arguments[argument] = value;
            }
        }
        self.parameter = parameter;
        format!("{{{}}}", join(stated))
    }

    /// Patches an object and overrides some that are below it. Returns the fields of its own patch.
    fn patch(&mut self, object: &mut Object, overrides: &mut Vec<String>) -> String {
        let mut text = String::new();
        // What a parameter stands for is edited through its argument.
        if let Tree::Vector(axes) = &mut object.position
            && self.chance(8)
        {
            let [x, y] = [self.fresh(), self.fresh()];
            axes.splice(..2, [x, y].map(Tree::Number));
            text += &format!("position: ({x}, {y}), ");
        } else if matches!(object.position, Tree::Vector(_)) && self.chance(3) {
            text += &format!(
                "position: {}, ",
                self.edit(&mut object.position, Kind::Vector)
            );
        }
        if self.chance(6) {
            text += &format!("layer: {}, ", self.edit(&mut object.layer, Kind::Number));
        }
        if let Some(Tree::Fields(_, fields)) = &mut object.kit
            && self.chance(2)
        {
            text += &format!("components: [Kit({})], ", self.edit_fields(fields));
        }

        let mut added = Vec::new();
        for mut child in std::mem::take(&mut object.children) {
            let at = match &*child.name {
                "bulb" => format!("{:?}", format!("{}/bulb", object.name)),
                name if name.contains('/') => format!("Name({name:?})"),
                name => format!("{name:?}"),
            };
            // A path starts below the root, and cannot spell a name with a `/`.
            if child.name == REPEATED
                || child.name == "bulb" && (object.name.contains('/') || overrides.is_empty())
            {
                object.children.push(child);
                continue;
            }
            if !child.has_anchor() && self.chance(12) {
                overrides.push(format!("Remove(at: {at})"));
                continue;
            }
            if self.chance(8) {
                let (new, written) = self.placed_object(1, None);
                added.push(format!("(before: {at}, {written})"));
                object.children.push(new);
            }
            self.override_member(&mut child, &at, overrides);
            object.children.push(child);
        }
        if self.chance(8) {
            let (new, written) = self.placed_object(0, None);
            added.insert(0, format!("({written})"));
            object.children.push(new);
        }
        text + &format!("children: [{}]", join(added))
    }

    fn override_member(&mut self, member: &mut Object, at: &str, overrides: &mut Vec<String>) {
        if member.name != "bulb"
            && !member.children.iter().any(Object::has_anchor)
            && self.chance(8)
        {
            let (new, mut written) = self.object(1);
            *member = Object {
                name: member.name.clone(),
                position: member.position.clone(),
                ..new
            };
            if self.chance(2) {
                written += &format!(
                    ", position: {}",
                    self.edit(&mut member.position, Kind::Vector)
                );
            }
            return overrides.push(format!("Replace(at: {at}, with: ({written}))"));
        }

        let place = overrides.len();
        overrides.push(String::new());
        let mut fields = self.patch(member, overrides);
        if !member.parameters.is_empty() {
            fields += &format!(", args: {}", self.arguments_for(member, None));
        }
        overrides[place] = format!("Patch(at: {at}, {fields})");
    }

    fn first_prefab(&mut self) -> (Object, String) {
        let mut root = self.new_root();
        let mut children = Vec::new();
        for name in ANCHORS {
            let (child, written) = self.placed_object(2, Some(name));
            root.children.push(child);
            children.push(format!("({written})"));
        }
        let text = self.spell_root(&root, &join(children));
        (root, text)
    }

    fn new_root(&mut self) -> Object {
        let argument = self.add_argument(Tree::Number(0));
        self.parameter = Some(argument);
        let name = format!("root {}", self.fresh());
        Object {
            name,
            position: self.any(Kind::Vector),
            layer: Tree::Argument(argument),
            kit: None,
            parameters: vec![("n", Kind::Number, argument)],
            children: Vec::new(),
        }
    }

    fn spell_root(&mut self, root: &Object, children: &str) -> String {
        let position = self.write(&root.position);
        format!(
            r#"Prefab(params: {{"n": 0}}, root: (name: {:?}, position: {position}, layer: Param("n"), children: [{children}]))"#,
            root.name
        )
    }

    /// A variant of the prefab before, or a prefab that places it.
    fn next_prefab(&mut self, base: &str, root: &mut Object) -> String {
        let own = self.parameter;
        let mixins = join((0..self.random.u8(..3)).map(|_| self.mix_in(root)));
        let wrapper = self.chance(2).then(|| self.new_root());
        let mut overrides = Vec::new();
        let fields = self.patch(root, &mut overrides);
        let arguments = self.arguments_for(root, own.filter(|_| wrapper.is_none()));
        self.random.shuffle(&mut overrides);
        let instance = format!(
            "(prefab: {base:?}, mixins: [{mixins}], args: {arguments}, {fields}, overrides: [\n{}])",
            overrides.join(",\n")
        );

        let Some(wrapper) = wrapper else {
            return format!("Prefab(root: {instance})");
        };
        let inner = std::mem::replace(root, wrapper);
        root.children.push(inner);
        self.spell_root(root, &instance)
    }

    fn evaluated(&self, value: &Tree) -> String {
        value.spell(&|argument| self.evaluated(&self.arguments[argument]))
    }

    fn written_out(&self, object: &Object) -> String {
        let [position, layer] =
            [&object.position, &object.layer].map(|value| self.evaluated(value));
        let kit = object
            .kit
            .as_ref()
            .map_or(String::new(), |kit| self.evaluated(kit));
        let children = join(object.children.iter().map(|child| self.written_out(child)));
        format!(
            "(name: {:?}, position: {position}, layer: {layer}, components: [{kit}], children: [{children}])",
            object.name
        )
    }

    fn as_value(&self, tree: &Tree, world: &World) -> Value {
        let value = |tree| self.as_value(tree, world);
        match tree {
            Tree::Number(number) => (*number).into(),
            Tree::Text(text) => text.as_str().into(),
            Tree::Nothing => Value::None,
            Tree::Reference(name) => world.named(name).resolve().unwrap().into(),
            Tree::Minion(_) => world.prefab_ref(&*self.evaluated(tree)).unwrap().into(),
            Tree::Argument(argument) => value(&self.arguments[*argument]),
            Tree::Vector(items) | Tree::List(items) => {
                Value::List(items.iter().map(value).collect())
            }
            Tree::Map(pairs) => Value::Map(
                pairs
                    .iter()
                    .map(|(key, item)| (value(key), value(item)))
                    .collect(),
            ),
            Tree::Fields(name, fields) => {
                let fields = Value::Struct(
                    fields
                        .iter()
                        .map(|(name, _, field)| (name.to_string(), value(field)))
                        .collect(),
                );
                if ["", "Kit"].contains(name) {
                    fields
                } else {
                    Value::Variant(name.to_string(), fields.into())
                }
            }
        }
    }

    fn compare(&self, expected: &Object, world: &World, object: ObjectHandle) {
        assert_eq!(world.name(object), Some(&*expected.name));
        let position: Vec3 = self.as_value(&expected.position, world).to().unwrap();
        assert_eq!(
            world.transform(object).unwrap().position,
            position,
            "{}",
            expected.name
        );
        assert_eq!(
            world.layer(object),
            self.as_value(&expected.layer, world).to().ok(),
            "{}",
            expected.name
        );
        let kit = expected
            .kit
            .as_ref()
            .map(|kit| self.as_value(kit, world).to::<Kit>().unwrap());
        assert_eq!(world.get::<Kit>(object), kit.as_ref(), "{}", expected.name);

        let children = world.children(object);
        assert_eq!(children.len(), expected.children.len(), "{}", expected.name);
        for (expected, child) in expected.children.iter().zip(children) {
            self.compare(expected, world, child);
        }
    }
}

/// What a dump shows of an entry, but for GUIDs and instances.
fn dump(pack: &Pack, entry: &str) -> Vec<String> {
    let contents = inspect::entry(pack.file(), pack.find(entry).unwrap()).unwrap();
    let show = |object: &inspect::Object| {
        format!(
            "{:?}",
            (
                &object.name,
                object.parent,
                object.layer,
                object.transform,
                &object.components
            )
        )
    };
    contents.objects.iter().map(show).collect()
}

#[test]
fn chains_flatten_as_a_naive_evaluator_and_the_written_out_result_do() {
    let count = std::env::var("SCENEBAKE_CHAINS").map_or(100, |count| count.parse().unwrap());
    let mut all_text = String::new();
    for seed in 0..count {
        let mut author = Author::new(seed);
        let (mut root, mut text) = author.first_prefab();
        for level in 0..author.random.u8(1..6) {
            author.files.push((format!("level{level}"), text));
            text = author.next_prefab(&format!("level{level}"), &mut root);
        }
        let written_out = format!("Prefab(root: {})", author.written_out(&root));
        let project = Project::new(&[("lamp", LAMP), ("last", &text), ("written", &written_out)]);
        for (name, text) in &author.files {
            project.write(name, text);
        }
        all_text += &text;
        all_text.extend(author.files.iter().map(|(_, text)| &**text));

        println!("seed {seed}");
        let baked = crate::config(&project)
            .deny_warnings(true)
            .allow(scenebake_compiler::Code::UnusedArgument)
            .bake();
        let pack = Pack::from_bytes(baked.unwrap().pack).unwrap();
        assert_eq!(dump(&pack, "last"), dump(&pack, "written"));

        let mut world = world_of(&pack);
        author.arguments[author.parameter.unwrap()] = Tree::Number(-1);
        let spawned = world.spawn("last".with("n", -1)).unwrap().root();
        author.compare(&root, &world, spawned);
    }

    for form in [
        "Merge(append",
        "Merge(at",
        "Merge(y",
        "before",
        "Replace",
        "at: Name",
        "\"spot\": Merge",
        "Const",
        "With",
        "First",
        "without",
        "matching",
        "mixin: true",
        "Repeat",
        "prefab: \"room",
    ] {
        assert!(all_text.contains(form), "no chain has {form}");
    }
}
