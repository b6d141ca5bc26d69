//! Builds a document of a glTF file's scene, noting which node or property each part came from.

use std::path::Path;

use scenebake_core::Limits;
use serde_json::Value;

use super::drawn;
use super::file::{Node, Root};
use super::matrix::parts_of;
use super::parts::Part;
use super::picks::Picks;
use super::plain::{Plain, has_components};
use super::properties::{Property, PropertyReader, bracket_kind};
use crate::diagnostics::text::{Owner, Region, SourceText};
use crate::diagnostics::{Code, Diagnostic, DocumentId};
use crate::import::FileName;
use crate::syntax::fields::{FIELDS, Field, PREFAB_HEADER, SCENE_HEADER};
use crate::syntax::{Builder, Kind, Tree};

/// How a file is to be read.
#[derive(Clone, Copy)]
pub(super) struct Reading<'r> {
    pub name: FileName<'r>,
    pub path: &'r Path,
    pub limits: &'r Limits,
    /// A model's custom properties are not read, and its nodes are all under a root of its own.
    pub is_model: bool,
    pub is_drawn: bool,
    pub part: &'r Part,
}

/// The document, unless it has an error, and the diagnostics.
pub(super) fn document(
    root: &Root,
    reading: Reading<'_>,
) -> (Option<(SourceText, Tree)>, Vec<Diagnostic>) {
    let mut writer = DocumentWriter {
        reading,
        root,
        picks: Picks::of(root),
        scene_components: None,
        out: Builder::default(),
        regions: Vec::new(),
        diagnostics: Vec::new(),
        route: Vec::new(),
        top_depth: None,
        has_camera: false,
    };
    let written = writer.scene(reading.name.kind.is_scene());
    writer.warn_of_unread();
    let mut diagnostics = writer.diagnostics;
    if let Err(message) = written {
        diagnostics.push(Diagnostic::in_file(Code::Gltf, reading.path, message));
    }
    let is_whole = diagnostics
        .iter()
        .all(|diagnostic| diagnostic.code.is_warning());
    let built = is_whole.then(|| writer.out.finish());
    (
        built.map(|(text, tree)| {
            (
                SourceText::generated(reading.path, text, writer.regions),
                tree,
            )
        }),
        diagnostics,
    )
}

/// Its steps fail with a message about the file as a whole.
pub(super) struct DocumentWriter<'w> {
    pub reading: Reading<'w>,
    pub root: &'w Root,
    pub picks: Picks<'w>,
    pub out: Builder,
    pub regions: Vec<Region>,
    pub diagnostics: Vec<Diagnostic>,
    /// The scene, until its components are written on a prefab's root node.
    scene_components: Option<&'w Value>,
    /// For each node down to the present one, how many siblings follow it.
    route: Vec<usize>,
    /// How far below the prefab's root the top nodes are. `None` in a scene.
    top_depth: Option<usize>,
    has_camera: bool,
}

/// What is still to write of the tree of nodes.
enum Unwritten {
    Node {
        number: usize,
        later_siblings: usize,
        /// Whether its parent places a prefab.
        is_added: bool,
    },
    /// The end of an object, after its children.
    Close,
}

impl<'w> DocumentWriter<'w> {
    /// Writes the part, as a scene or as a prefab.
    fn scene(&mut self, is_scene: bool) -> Result<(), String> {
        let number = self.reading.part.scene;
        let scene = self
            .root
            .scenes
            .get(number)
            .ok_or("the file has no scene")?;
        let owner = Owner {
            name: scene.name.clone().unwrap_or("scene".to_owned()),
            is_scene: true,
            number,
        };
        let json = &self.root.json["scenes"][number];
        self.header(&owner, json, is_scene);

        self.start_region(&owner);
        let with_components =
            Some(json).filter(|json| !self.reading.is_model && has_components(json));
        let is_node_the_root = scene.nodes.len() == 1 && !self.reading.is_model;
        self.top_depth = (!is_scene).then_some(usize::from(!is_node_the_root));
        if is_scene {
            self.out.word("objects").open(Kind::List, "");
            self.trees(&scene.nodes)?;
            // A scene has no root, so its components get an object of their own.
            if let Some(json) = with_components {
                self.start_region(&owner);
                self.out
                    .open(Kind::Struct, "Object")
                    .word("name")
                    .string(&owner.name)
                    .word("components")
                    .open(Kind::List, "");
                self.plain_components(&owner, &[json]);
                self.out.close().close();
            }
            self.out.close();
        } else if let Some(node) = self.reading.part.node {
            self.top_depth = Some(0);
            self.out.word("root");
            self.trees(&[node])?;
        } else if is_node_the_root {
            self.scene_components = with_components;
            self.out.word("root");
            self.trees(&scene.nodes)?;
        } else {
            self.out
                .word("root")
                .open(Kind::Struct, "Object")
                .word("components")
                .open(Kind::List, "");
            if self.reading.is_drawn {
                self.link("");
            }
            self.plain_components(&owner, with_components.as_slice());
            self.out.close().word("children").open(Kind::List, "");
            self.trees(&scene.nodes)?;
            self.out.close().close();
        }
        self.out.close();
        Ok(())
    }

    /// Opens the document, and writes its own fields.
    fn header(&mut self, owner: &Owner, json: &'w serde_json::Value, is_scene: bool) {
        self.out
            .open(Kind::Struct, if is_scene { "Scene" } else { "Prefab" });
        // The last field has the objects, which come from the nodes and not from a property.
        let [fields @ .., _] = if is_scene {
            SCENE_HEADER
        } else {
            PREFAB_HEADER
        };
        let plain = if self.reading.is_model {
            Plain::default()
        } else {
            Plain::of(json)
        };
        let declared = plain
            .below
            .get("params")
            .filter(|it| !is_scene && !it.below.is_empty());
        let properties = self.properties(owner, json, &fields);
        for name in fields {
            let declared = declared.filter(|_| name == "params");
            if self.open_field(owner, name, &properties, declared.is_some()) {
                if let Some(declared) = declared {
                    self.plain_parameters(owner, declared);
                }
                self.close_field(owner, name, &properties);
            }
        }
    }

    /// Writes some nodes with all that is under them.
    fn trees(&mut self, roots: &[usize]) -> Result<(), String> {
        let mut pending = Vec::new();
        push_nodes(&mut pending, roots, false);
        let mut is_written = vec![false; self.root.nodes.len()];
        while let Some(next) = pending.pop() {
            let Unwritten::Node {
                number,
                later_siblings,
                is_added,
            } = next
            else {
                self.out.close().close();
                self.route.pop();
                continue;
            };
            let Some(node) = self.root.nodes.get(number) else {
                return Err(format!("there is no node {number}"));
            };
            let name = node.name.clone().unwrap_or_else(|| format!("#{number}"));
            if is_written[number] {
                return Err(format!(
                    "the node `{name}` has several parents, or is its own ancestor"
                ));
            }
            is_written[number] = true;
            self.route.push(later_siblings);
            // Each level takes two brackets, and later passes walk the objects by recursion.
            let limit = self.reading.limits.nesting;
            if 2 * self.route.len() as u64 > limit {
                return Err(format!(
                    "its nodes are deeper than the `nesting` limit of {limit}"
                ));
            }

            let owner = Owner {
                name,
                is_scene: false,
                number,
            };
            // Elsewhere, a property with the name of a later field is another tool's.
            let last = if is_added { Field::Before } else { Field::At };
            let json = &self.root.json["nodes"][number];
            let properties = self.properties(&owner, json, &FIELDS[..=last as usize]);
            if self.object(node, &owner, &properties)? {
                pending.push(Unwritten::Close);
                push_nodes(
                    &mut pending,
                    node.children(),
                    states(&properties, Field::Prefab),
                );
            } else {
                self.route.pop();
            }
        }
        Ok(())
    }

    /// Writes a node. Returns whether its children are to follow, as they do unless a property
    /// states others.
    fn object(
        &mut self,
        node: &Node,
        owner: &Owner,
        properties: &[Property],
    ) -> Result<bool, String> {
        let places_prefab = states(properties, Field::Prefab);
        let mut sources = Vec::new();
        let mut plain = Plain::default();
        if !self.reading.is_model {
            sources = self.with_data(owner.number);
            plain = Plain::of(sources[0]);
            sources.extend(self.scene_components.take());
            sources.retain(|source| has_components(source));
        }
        self.start_region(owner);
        self.out.open(Kind::Struct, "Object");
        self.own_fields(node, owner, properties)?;
        let has_mesh = node.mesh.is_some();
        let has_components = has_mesh || self.reading.is_drawn || !sources.is_empty();
        let has_arguments = places_prefab && plain.arguments().next().is_some();
        for name in FIELDS {
            // These two join what a property states, where any other property replaces its field.
            let has_own =
                (name == "components" && has_components) || (name == "args" && has_arguments);
            if !self.open_field(owner, name, properties, has_own) {
                continue;
            }
            if has_own && name == "components" {
                self.own_components(node, owner, places_prefab)?;
                self.plain_components(owner, &sources);
            } else if has_own {
                self.plain_arguments(owner, &plain);
            }
            self.close_field(owner, name, properties);
        }
        self.start_region(owner);
        let children_follow = !states(properties, Field::Children);
        if children_follow {
            self.out.word("children").open(Kind::List, "");
        } else {
            self.out.close();
        }
        Ok(children_follow)
    }

    /// Adds the name and the transform that a node has, but for what its properties state.
    fn own_fields(
        &mut self,
        node: &Node,
        owner: &Owner,
        properties: &[Property],
    ) -> Result<(), String> {
        let shown = &owner.name;
        if self.root.json["nodes"][owner.number]["extensions"]
            .get("EXT_mesh_gpu_instancing")
            .is_some()
        {
            return Err(format!(
                "the node `{shown}` stands for many, which cannot be read: export without GPU instances"
            ));
        }
        let (mut position, mut rotation, mut scale) = (node.translation, node.rotation, node.scale);
        if node.matrix.is_some() {
            let parts = parts_of(node.as_matrix())
                .ok_or(format!("the matrix of the node `{shown}` has shear"))?;
            (position, rotation, scale) = (
                Some(parts.position.into()),
                Some(parts.rotation.into()),
                Some(parts.scale.into()),
            );
        }
        // Where a piece lies in its kit says nothing of where it is wanted.
        if self.reading.part.node == Some(owner.number) {
            position = None;
        }
        // A file leaves out the parts that change nothing. Over a prefab's they must be stated all the same.
        if states(properties, Field::Prefab) {
            position.get_or_insert([0.0; 3]);
            rotation.get_or_insert([0.0, 0.0, 0.0, 1.0]);
            scale.get_or_insert([1.0; 3]);
        }
        for (field, name, numbers) in [
            (Field::Position, "", position.as_slice().as_flattened()),
            (Field::Rotation, "Quat", rotation.as_slice().as_flattened()),
            (Field::Scale, "", scale.as_slice().as_flattened()),
        ] {
            if !numbers.is_empty() && !states(properties, field) {
                self.out
                    .word(field.name())
                    .numbers(Kind::Tuple, name, numbers);
            }
        }
        if (node.name.is_some() || self.reading.is_model) && !states(properties, Field::Name) {
            self.out.word("name").string(&loaders_name(node, owner));
        }
        Ok(())
    }

    /// Adds a node's mesh, and the components that have it drawn.
    fn own_components(
        &mut self,
        node: &Node,
        owner: &Owner,
        places_prefab: bool,
    ) -> Result<(), String> {
        let (
            json,
            Reading {
                is_model, is_drawn, ..
            },
        ) = (&self.root.json, self.reading);
        if let Some(index) = node.mesh {
            let Some(mesh) = self.root.meshes.get(index) else {
                return Err(format!(
                    "the node `{}` has a mesh that the file lacks",
                    owner.name
                ));
            };
            if !is_model {
                self.reader(owner).warn_of_stray(&json["meshes"][index]);
            }
            // A game that draws each `GltfMesh` by itself would draw the model twice.
            if !(is_model && is_drawn) {
                self.out
                    .open(Kind::Struct, "GltfMesh")
                    .word("file")
                    .string(self.reading.name.file)
                    .word("index")
                    .number(index);
                self.out
                    .word("name")
                    .string(mesh.name.as_deref().unwrap_or_default())
                    .close();
            }
        }
        if !is_drawn {
            return Ok(());
        }
        if let Some(light) = drawn::light_of(&json["nodes"][owner.number]) {
            drawn::light(&mut self.out, json, light)?;
        }
        if let Some(camera) = node.camera {
            drawn::camera(
                &mut self.out,
                json,
                camera,
                !std::mem::replace(&mut self.has_camera, true),
            )?;
        }
        // An empty must not take the place of its prefab's own root node.
        if !places_prefab || node.mesh.is_some() {
            self.link(&loaders_name(node, owner));
        }
        Ok(())
    }

    /// Adds the component by which the game finds the present node in what the loader makes.
    fn link(&mut self, name: &str) {
        let above = &self.reading.part.route;
        let route = [above, &self.route[usize::from(!above.is_empty())..]].concat();
        let out = self.out.open(Kind::Struct, "GltfModelNode");
        out.word("file")
            .string(self.reading.name.file)
            .word("scene")
            .number(self.reading.part.scene);
        out.word("name")
            .string(name)
            .word("route")
            .numbers(Kind::List, "", &route)
            .word("model");
        match self.top_depth {
            Some(depth) => out.string(&vec![".."; self.route.len() + depth - 1].join("/")),
            None => out.word("None"),
        };
        out.close();
    }

    fn properties(
        &mut self,
        owner: &Owner,
        json: &Value,
        fields: &[&'static str],
    ) -> Vec<Property> {
        if self.reading.is_model {
            return Vec::new();
        }
        self.reader(owner).read(json, fields)
    }

    fn reader<'r>(&'r mut self, owner: &'r Owner) -> PropertyReader<'r> {
        PropertyReader {
            path: self.reading.path,
            owner,
            limits: self.reading.limits,
            picks: &self.picks,
            diagnostics: &mut self.diagnostics,
        }
    }

    /// Starts a field if a property states it, or if the importer has items for it. Returns whether it did.
    fn open_field(
        &mut self,
        owner: &Owner,
        name: &str,
        properties: &[Property],
        has_own: bool,
    ) -> bool {
        if !has_own && properties.iter().all(|property| property.name != name) {
            return false;
        }
        self.start_region(owner);
        self.out.word(name);
        if let Some(kind) = bracket_kind(name) {
            self.out.open(kind, "");
        }
        true
    }

    /// Adds what the author has written for the field that is open, and ends it.
    fn close_field(&mut self, owner: &Owner, name: &str, properties: &[Property]) {
        let has_brackets = bracket_kind(name).is_some();
        if let Some(property) = properties.iter().find(|property| property.name == name) {
            let syntax = property
                .tree
                .syntax(&property.wrapped, DocumentId::FIRST)
                .expect("it has no fault");
            let (_, value) = syntax
                .node(0)
                .pairs()
                .next()
                .expect("it is the value of a field");
            let nodes: Vec<_> = if has_brackets {
                value.items().collect()
            } else {
                vec![value]
            };
            // With none of the importer's own items in it, the whole field stands for the property.
            let whole = self
                .regions
                .pop_if(|last| last.property.is_none() && (!has_brackets || self.out.items() == 0));
            let start = whole.map_or(self.out.position(), |whole| whole.start);
            let authored = self.out.graft(
                &property.wrapped,
                property.authored.clone(),
                nodes.into_iter(),
            );
            self.regions.push(Region {
                start,
                owner: owner.clone(),
                property: Some(name.to_owned()),
                authored,
            });
        }
        if has_brackets {
            self.out.close();
        }
    }

    /// Notes that what is written next comes from a node or the scene, and from no property.
    fn start_region(&mut self, owner: &Owner) {
        self.regions.push(Region {
            start: self.out.position(),
            owner: owner.clone(),
            property: None,
            authored: 0..0,
        });
    }
}

/// Adds siblings so that the first is written next.
fn push_nodes(pending: &mut Vec<Unwritten>, siblings: &[usize], is_added: bool) {
    for (later_siblings, node) in siblings.iter().rev().enumerate() {
        pending.push(Unwritten::Node {
            number: *node,
            later_siblings,
            is_added,
        });
    }
}

/// What Bevy's loader calls a node.
fn loaders_name(node: &Node, owner: &Owner) -> String {
    let made_up = || format!("GltfNode{}", owner.number);
    node.name.clone().unwrap_or_else(made_up)
}

fn states(properties: &[Property], field: Field) -> bool {
    properties
        .iter()
        .any(|property| property.name == field.name())
}
