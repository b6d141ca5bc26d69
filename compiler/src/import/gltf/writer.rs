//! Writes a glTF file's scene as RON text, noting which node each stretch of the text came from.

use std::path::Path;

use gltf::json::Index;
use gltf::json::scene::Node;
use scenebake_core::glam::{DAffine3, Mat4};
use scenebake_core::transform::Pose;
use scenebake_core::{Limits, Transform};
use serde_json::Value;

use super::drawn;
use super::file::Root;
use super::picks::Picks;
use super::plain::{Plain, has_components};
use super::properties::{Property, PropertyReader};
use crate::diagnostics::text::{Owner, Region, SourceText};
use crate::diagnostics::{Code, Diagnostic};
use crate::import::FileName;
use crate::syntax::fields::{FIELDS, Field, PREFAB_HEADER, SCENE_HEADER};

/// How a file is to be read.
#[derive(Clone, Copy)]
pub(super) struct Reading<'r> {
    pub name: FileName<'r>,
    pub path: &'r Path,
    pub limits: &'r Limits,
    /// A model's custom properties are not read, and its nodes are all under a root of its own.
    pub is_model: bool,
    pub is_drawn: bool,
}

/// The document's text, and the diagnostics. After an error there is no text.
pub(super) fn document(root: &Root, reading: Reading<'_>) -> (Option<SourceText>, Vec<Diagnostic>) {
    let mut writer = DocumentWriter {
        reading,
        root,
        picks: Picks::of(root),
        scene_components: None,
        text: String::new(),
        regions: Vec::new(),
        diagnostics: Vec::new(),
        route: Vec::new(),
        top_depth: None,
        has_camera: false,
    };
    let written = writer.scene(reading.name.is_scene);
    writer.warn_of_unread();
    let mut diagnostics = writer.diagnostics;
    if let Err(message) = written {
        diagnostics.push(Diagnostic::in_file(Code::Gltf, reading.path, message));
    }
    let is_whole = diagnostics
        .iter()
        .all(|diagnostic| diagnostic.code.is_warning());
    let text = is_whole.then(|| SourceText::generated(reading.path, writer.text, writer.regions));
    (text, diagnostics)
}

/// Its steps fail with a message about the file as a whole.
pub(super) struct DocumentWriter<'w> {
    pub reading: Reading<'w>,
    pub root: &'w Root,
    pub picks: Picks<'w>,
    pub text: String,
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
    /// Writes the file's default scene, as a scene or as a prefab.
    fn scene(&mut self, is_scene: bool) -> Result<(), String> {
        let number = self.root.scene;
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
            self.text.push_str("objects: [\n");
            self.trees(&scene.nodes)?;
            // A scene has no root, so its components get an object of their own.
            if let Some(json) = with_components {
                self.start_region(&owner);
                self.text += &format!("Object(name: {:?}, components: [", owner.name);
                self.plain_components(&owner, &[json]);
                self.text.push_str("])");
            }
            self.text.push_str("])");
        } else if is_node_the_root {
            self.scene_components = with_components;
            self.text.push_str("root:\n");
            self.trees(&scene.nodes)?;
            self.text.push(')');
        } else {
            let link = if self.reading.is_drawn {
                self.link("")
            } else {
                String::new()
            };
            self.text += &format!("root: Object(components: [{link}");
            self.plain_components(&owner, with_components.as_slice());
            self.text.push_str("], children: [\n");
            self.trees(&scene.nodes)?;
            self.text.push_str("]))");
        }
        Ok(())
    }

    /// Opens the document, and writes its own fields.
    fn header(&mut self, owner: &Owner, json: &'w serde_json::Value, is_scene: bool) {
        self.text
            .push_str(if is_scene { "Scene(\n" } else { "Prefab(\n" });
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
        let mut properties = self.properties(owner, json, &fields);
        Property::ensure(&mut properties, "params", declared.is_some());
        for property in properties {
            self.property(owner, &property, |writer| {
                if let (Some(declared), "params") = (declared, property.name) {
                    writer.plain_parameters(owner, declared);
                }
            });
        }
    }

    /// Writes some nodes with all that is under them.
    fn trees(&mut self, roots: &[Index<Node>]) -> Result<(), String> {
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
                self.text.push_str("]),\n");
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
            // Each drawn node spells its whole route, so this cannot wait for the parser.
            let limit = self.reading.limits.nesting;
            if self.reading.is_drawn && self.route.len() as u64 > limit {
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
            let mut properties = self.properties(&owner, json, &FIELDS[..=last as usize]);
            if self.object(node, &owner, &mut properties)? {
                pending.push(Unwritten::Close);
                let children = node.children.as_deref().unwrap_or_default();
                push_nodes(&mut pending, children, states(&properties, Field::Prefab));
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
        properties: &mut Vec<Property>,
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
        Property::ensure(properties, "components", !sources.is_empty());
        Property::ensure(
            properties,
            "args",
            places_prefab && plain.arguments().next().is_some(),
        );
        let is_stated = |field| states(properties, field);
        let mut components = self.mesh(node, owner)?;
        if self.reading.is_drawn {
            components += &self.drawn(node, owner, places_prefab)?;
        }
        let mut own = own_fields(node, &owner.name, &components, places_prefab)?;
        if self.reading.is_model && node.name.is_none() {
            own.push((Field::Name, format!("{:?}", loaders_name(node, owner))));
        }

        self.start_region(owner);
        self.text.push_str("Object(\n");
        for (field, text) in own {
            if !is_stated(field) {
                self.text.push_str(&format!("{}: {text},\n", field.name()));
            }
        }
        for property in properties.iter() {
            // Stated components join the node's own, where any other property replaces its field.
            self.property(owner, property, |writer| match property.name {
                "components" => {
                    writer.text += &components;
                    writer.plain_components(owner, &sources);
                }
                "args" if places_prefab => writer.plain_arguments(owner, &plain),
                _ => {}
            });
        }
        self.start_region(owner);
        let children_follow = !is_stated(Field::Children);
        self.text.push_str(if children_follow {
            "children: [\n"
        } else {
            "),\n"
        });
        Ok(children_follow)
    }

    /// A node's `GltfMesh` component with a comma, or nothing.
    fn mesh(&mut self, node: &Node, owner: &Owner) -> Result<String, String> {
        let Some(index) = node.mesh.map(|index| index.value()) else {
            return Ok(String::new());
        };
        let Some(mesh) = self.root.meshes.get(index) else {
            let name = &owner.name;
            return Err(format!("the node `{name}` has a mesh that the file lacks"));
        };
        if !self.reading.is_model {
            let json = &self.root.json["meshes"][index];
            self.reader(owner).warn_of_stray(json);
        } else if self.reading.is_drawn {
            // A game that draws each `GltfMesh` by itself would draw the model twice.
            return Ok(String::new());
        }
        let file = self.reading.name.file;
        let name = mesh.name.as_deref().unwrap_or_default();
        Ok(format!(
            "GltfMesh(file: {file:?}, index: {index}, name: {name:?}),"
        ))
    }

    /// The components that have a node drawn, each with a comma.
    fn drawn(&mut self, node: &Node, owner: &Owner, places_prefab: bool) -> Result<String, String> {
        let mut components = drawn::light(self.root, node)?;
        components += &drawn::camera(self.root, node, !self.has_camera)?;
        self.has_camera |= node.camera.is_some();
        // An empty must not take the place of its prefab's own root node.
        if !places_prefab || node.mesh.is_some() {
            components += &self.link(&loaders_name(node, owner));
        }
        Ok(components)
    }

    fn link(&self, name: &str) -> String {
        let to_root = |top_depth| vec![".."; self.route.len() + top_depth - 1].join("/");
        let model = self.top_depth.map(to_root);
        drawn::link(
            self.reading.name.file,
            self.root.scene,
            name,
            &self.route,
            model,
        )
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

    /// The author's text gets lines of its own, so that a comment at its end hides nothing else.
    fn property(
        &mut self,
        owner: &Owner,
        property: &Property,
        first_items: impl FnOnce(&mut Self),
    ) {
        let Property {
            name,
            open,
            text,
            close,
        } = property;
        let mut start = self.text.len();
        self.text.push_str(&format!("{name}: {open}"));
        let regions = self.regions.len();
        first_items(self);
        self.text.push('\n');
        if self.regions.len() > regions {
            start = self.text.len();
        }
        self.regions.push(Region {
            start,
            owner: owner.clone(),
            property: Some((*name).to_owned()),
            authored: self.text.len()..self.text.len() + text.len(),
        });
        self.text.push_str(&format!("{text}\n{close},\n"));
    }

    /// Notes that what is written next comes from a node or the scene, and from no property.
    fn start_region(&mut self, owner: &Owner) {
        self.regions.push(Region {
            start: self.text.len(),
            owner: owner.clone(),
            property: None,
            authored: 0..0,
        });
    }
}

/// Adds siblings so that the first is written next.
fn push_nodes(pending: &mut Vec<Unwritten>, siblings: &[Index<Node>], is_added: bool) {
    for (later_siblings, node) in siblings.iter().rev().enumerate() {
        pending.push(Unwritten::Node {
            number: node.value(),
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

/// The fields that a node has without any property, each with its text. `shown` is what messages
/// call it.
fn own_fields(
    node: &Node,
    shown: &str,
    components: &str,
    places_prefab: bool,
) -> Result<Vec<(Field, String)>, String> {
    if let Some(extensions) = &node.extensions
        && extensions.others.contains_key("EXT_mesh_gpu_instancing")
    {
        return Err(format!(
            "the node `{shown}` stands for many, which cannot be read: export without GPU instances"
        ));
    }
    let Some(mut fields) = transform_fields(node, places_prefab) else {
        return Err(format!(
            "the matrix of the node `{shown}` has shear, or a scale of zero"
        ));
    };
    if let Some(name) = &node.name {
        fields.push((Field::Name, format!("{name:?}")));
    }
    if !components.is_empty() {
        fields.push((Field::Components, format!("[{components}]")));
    }
    Ok(fields)
}

/// `None` if the node has a matrix that is no position, rotation and scale.
fn transform_fields(node: &Node, places_prefab: bool) -> Option<Vec<(Field, String)>> {
    let mut position = node.translation;
    let mut rotation = node.rotation.map(|quaternion| quaternion.0);
    let mut scale = node.scale;
    if let Some(matrix) = node.matrix {
        let affine = DAffine3::from_mat4(Mat4::from_cols_array(&matrix).as_dmat4());
        let parts: Transform = Pose::from(affine).exact()?;
        position = Some(parts.position.into());
        rotation = Some(parts.rotation.into());
        scale = Some(parts.scale.into());
    }
    // A file leaves out the parts that change nothing. Over a prefab's they must be stated all the
    // same.
    if places_prefab {
        position.get_or_insert([0.0; 3]);
        rotation.get_or_insert([0.0, 0.0, 0.0, 1.0]);
        scale.get_or_insert([1.0; 3]);
    }
    let mut fields = Vec::new();
    if let Some([x, y, z]) = position {
        fields.push((Field::Position, format!("{:?}", (x, y, z))));
    }
    if let Some([x, y, z, w]) = rotation {
        fields.push((Field::Rotation, format!("Quat{:?}", (x, y, z, w))));
    }
    if let Some([x, y, z]) = scale {
        fields.push((Field::Scale, format!("{:?}", (x, y, z))));
    }
    Some(fields)
}
