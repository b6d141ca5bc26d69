//! Adds plain properties as items of `components`, `args` and `params`.

use serde_json::Value;

use super::picks::Picks;
use super::plain::{ADD_ON, Plain, has_components, listed_components};
use super::writer::DocumentWriter;
use crate::diagnostics::text::{Owner, Region};
use crate::diagnostics::{Code, Diagnostic, Location};
use crate::syntax::plain::{LOOSE, MAYBE, PLAIN};
use crate::syntax::{Builder, Kind};

/// Those that change nothing about nodes, or are read, or are an error where they are used.
const HARMLESS_EXTENSIONS: [&str; 9] = [
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_draco_",
    "KHR_mesh_quantization",
    "_meshopt_compression",
    "KHR_lights_punctual",
    "EXT_mesh_gpu_instancing",
    "BEVY_skein",
];

impl<'w> DocumentWriter<'w> {
    /// A node, and its mesh, materials, light and camera, whose components count as the node's.
    pub(super) fn with_data(&self, node: usize) -> Vec<&'w Value> {
        let json = &self.root.json;
        let node = &json["nodes"][node];
        let item = |list: &'w Value, index: &Value| list.get(index.as_u64()? as usize);
        let mesh = item(&json["meshes"], &node["mesh"]);
        let mut owners = vec![node];
        owners.extend(mesh);
        for primitive in mesh
            .and_then(|mesh| mesh["primitives"].as_array())
            .into_iter()
            .flatten()
        {
            let material = item(&json["materials"], &primitive["material"]);
            owners.extend(
                material.filter(|new| owners.iter().all(|known| !std::ptr::eq(*known, *new))),
            );
        }
        let lights = &json["extensions"]["KHR_lights_punctual"]["lights"];
        owners.extend(item(
            lights,
            &node["extensions"]["KHR_lights_punctual"]["light"],
        ));
        owners.extend(item(&json["cameras"], &node["camera"]));
        owners
    }

    /// Only in the add-on's files is each property taken to be meant for the game.
    fn marker(&self) -> &'static str {
        let scene = &self.root.json["scenes"][self.root.scene];
        if scene["extras"].get(ADD_ON).is_some() {
            PLAIN
        } else {
            LOOSE
        }
    }

    /// Adds the components of some nodes, scenes or data.
    pub(super) fn plain_components(&mut self, owner: &Owner, sources: &[&Value]) {
        for source in sources {
            for (name, plain) in Plain::of(source).components() {
                self.out.open(Kind::Tuple, self.marker());
                self.piece(owner, plain.title(), |out, _| _ = out.string(name));
                self.plain(owner, plain);
                self.out.close();
            }
            for listed in listed_components(source) {
                self.out.open(Kind::Tuple, LOOSE);
                self.piece(owner, &listed.title, |out, picks| {
                    picks.build(out.string(&listed.name), &listed.value, owner.node());
                });
                self.out.close();
            }
        }
    }

    /// Adds what may be arguments.
    pub(super) fn plain_arguments(&mut self, owner: &Owner, properties: &Plain<'_>) {
        for (name, plain) in properties.arguments() {
            self.piece(owner, plain.title(), |out, _| {
                _ = out.open(Kind::Tuple, MAYBE).string(name).close();
            });
            self.out.open(Kind::Tuple, self.marker());
            self.plain(owner, plain);
            self.out.close();
        }
    }

    /// Adds the parameters that `params.NAME` declare.
    pub(super) fn plain_parameters(&mut self, owner: &Owner, declared: &Plain<'_>) {
        for (name, plain) in &declared.below {
            self.piece(owner, plain.title(), |out, _| _ = out.string(name));
            if plain
                .value
                .as_ref()
                .is_some_and(|(_, value)| *value == "Required")
            {
                self.out.word("Required");
            } else {
                self.out.open(Kind::Tuple, PLAIN);
                self.plain(owner, plain);
                self.out.close();
            }
        }
    }

    /// A property with others below it is a map, in which its own value has the empty name.
    fn plain(&mut self, owner: &Owner, plain: &Plain<'_>) {
        let has_members = !plain.below.is_empty();
        if has_members {
            self.piece(owner, plain.title(), |out, _| _ = out.open(Kind::Map, ""));
        }
        if let Some((name, value)) = &plain.value {
            if has_members {
                self.out.string("");
            }
            self.piece(owner, name, |out, picks| {
                picks.build(out, value, owner.node());
            });
        }
        for (name, inner) in &plain.below {
            self.out.string(name);
            self.plain(owner, inner);
        }
        if has_members {
            self.out.close();
        }
    }

    /// Adds nodes that stand for a property, on a line of their own.
    fn piece(&mut self, owner: &Owner, property: &str, add: impl FnOnce(&mut Builder, &Picks<'_>)) {
        let start = self.out.start_line();
        add(&mut self.out, &self.picks);
        self.regions.push(Region {
            start,
            owner: owner.clone(),
            property: Some(property.to_owned()),
            authored: start..self.out.position(),
        });
        self.out.end_line();
    }

    /// Warns of what the file means, and the document lacks.
    pub(super) fn warn_of_unread(&mut self) {
        let json = &self.root.json;
        let list = |name: &str| json[name].as_array().into_iter().flatten();
        for extension in list("extensionsRequired").filter_map(Value::as_str) {
            if !HARMLESS_EXTENSIONS
                .iter()
                .any(|known| extension.contains(known))
            {
                self.warn(
                    None,
                    format!("the file requires the extension `{extension}`, which is not read"),
                );
            }
        }
        let kinds = ["nodes", "scenes", "meshes", "materials", "cameras"];
        if self.reading.is_model {
            if kinds.into_iter().flat_map(list).any(|it| {
                !listed_components(it).is_empty() || it["extras"].get("components").is_some()
            }) {
                self.warn(
                    None,
                    "this has components, which are not read in a model: name it `NAME.prefab.glb`"
                        .to_owned(),
                );
            }
            return;
        }

        let mut read = foldhash::HashSet::default();
        read.insert(std::ptr::from_ref(&json["scenes"][self.root.scene]));
        for node in (0..self.root.nodes.len()).filter(|&node| self.picks.has(node)) {
            read.extend(self.with_data(node).into_iter().map(std::ptr::from_ref));
        }
        for kind in kinds
            .into_iter()
            .chain(["skins", "animations", "textures", "images"])
        {
            for (number, item) in list(kind).enumerate() {
                let name = item["name"]
                    .as_str()
                    .map_or(format!("#{number}"), str::to_owned);
                if !read.contains(&std::ptr::from_ref(item)) && has_components(item) {
                    self.warn(Some(name), format!("the components of this, one of the file's {kind}, are on no object of its default scene"));
                } else if matches!(kind, "materials" | "cameras")
                    && item["extras"].get("components").is_some()
                {
                    self.warn(Some(name), format!("the property `components` is on one of the file's {kind}, and is ignored: move it to the object"));
                }
            }
        }
    }

    fn warn(&mut self, node: Option<String>, message: String) {
        let location = Location {
            node,
            ..Location::of_file(self.reading.path)
        };
        self.diagnostics
            .push(Diagnostic::new(Code::Unread, message).at(Some(location)));
    }
}
