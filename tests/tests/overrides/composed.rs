//! What the author of the random chains composes: mixins, repeats and placed scenes.

use crate::chains::{KIT, Object};
use crate::naive::{Author, Kind, Tree, join};

/// The name of all copies, which no override can tell apart.
pub const REPEATED: &str = "post";

impl Author {
    /// Writes a mixin, applies it to a root, and returns its name as a document lists it.
    pub fn mix_in(&mut self, root: &mut Object) -> String {
        // The mixin shares `n` with the prefab, but its `Merge`s cannot hold that.
        let (outer, shared) = (self.parameter.take(), root.parameters[0].2);
        let kit = if let Some(Tree::Fields(_, fields)) = &mut root.kit {
            format!("Kit({})", self.edit_fields(fields))
        } else {
            let kit = self.fields("Kit", &KIT);
            self.write(root.kit.insert(kit))
        };
        let mut position = String::new();
        if self.chance(3) {
            root.position = self.any(Kind::Vector);
            position = format!("position: {},", self.write(&root.position));
        }

        self.parameter = Some(shared);
        let (mut badge, _) = self.plain_object();
        badge.layer = Tree::Argument(shared);
        let (member, written) = self.placed_object(1, None);
        let children = join([self.spell_plain(&badge), format!("({written})")]);
        root.children.extend([badge, member]);
        self.parameter = outer;

        let name = format!("trait {}", self.fresh());
        let text = format!(
            r#"Prefab(mixin: true, params: {{"n": Required}}, root: (name: "unused", {position} components: [{kit}], children: [{children}]))"#
        );
        self.files.push((name.clone(), text));
        format!("{name:?}")
    }

    /// Writes a scene, gives an object its objects, and returns the field that places it.
    pub fn place_scene(&mut self, object: &mut Object) -> String {
        let (members, texts): (Vec<_>, Vec<_>) = (0..self.random.u8(..3))
            .map(|_| self.plain_object())
            .unzip();
        object.children = members;
        let name = format!("room {}", self.fresh());
        self.files
            .push((name.clone(), format!("Scene(objects: [{}])", join(texts))));
        format!("prefab: {name:?}, ")
    }

    /// Gives an object the copies of a grid, and returns their `Repeat`.
    pub fn repeat(&mut self, parent: &mut Object) -> String {
        let (original, written) = self.placed_object(0, Some(REPEATED));
        let (width, height) = (self.random.i32(0..3), self.random.i32(1..3));
        for y in 0..height {
            for x in 0..width {
                let mut copy = original.clone();
                if let Tree::Vector(axes) = &mut copy.position
                    && let [Tree::Number(along), Tree::Number(across), _] = &mut axes[..]
                {
                    (*along, *across) = (*along + 10 * x, *across - 20 * y);
                }
                parent.children.push(copy);
            }
        }
        format!("Repeat(count: ({width}, {height}), step: (10, -20, 0), of: [({written})])")
    }

    /// One that needs nothing outside its document, with its text.
    fn plain_object(&mut self) -> (Object, String) {
        let object = Object {
            name: format!("plain {}", self.fresh()),
            position: self.any(Kind::Vector),
            layer: Tree::Number(self.fresh()),
            kit: None,
            parameters: Vec::new(),
            children: Vec::new(),
        };
        let text = self.spell_plain(&object);
        (object, text)
    }

    fn spell_plain(&mut self, object: &Object) -> String {
        let [position, layer] = [&object.position, &object.layer].map(|value| self.write(value));
        format!(
            "(name: {:?}, position: {position}, layer: {layer})",
            object.name
        )
    }
}
