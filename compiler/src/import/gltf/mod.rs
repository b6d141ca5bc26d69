//! Reads a glTF file as the RON document that it stands for, so that all later passes are those of any document.

mod edit;
mod properties;

use std::ops::Range;
use std::path::Path;

use gltf::json::scene::Node;
use gltf::json::{Asset, Extras, Index};
use scenebake_core::glam::{DAffine3, Mat4};
use scenebake_core::transform::Pose;
use scenebake_core::{Limits, Transform};

use super::{Edit, Import, Importer, Rewritten};
use crate::diagnostics::text::{Owner, Region, SourceText};
use crate::diagnostics::{Code, Diagnostic};
use crate::syntax::fields::{FIELDS, Field, PREFAB_HEADER, SCENE_HEADER};
use properties::{Properties, Property};

/// Where the JSON starts in a `.glb`: after the file's header and its own.
const GLB_JSON: usize = 20;

pub struct Gltf;

impl Importer for Gltf {
    fn extensions(&self) -> &'static [&'static str] {
        &["glb", "gltf"]
    }

    fn import(&self, import: &mut Import<'_>) {
        let name = import.name;
        let Some(bytes) = import.read(import.path) else {
            import.add(name.asset, name.is_scene, None);
            return;
        };
        let (text, diagnostics) =
            read(&bytes, import.path, name.file, name.is_scene, import.limits);
        for diagnostic in diagnostics {
            import.report(diagnostic);
        }
        import.add(name.asset, name.is_scene, text);
    }

    fn rewrite(&self, file: &[u8], text: &SourceText, edits: &[Edit<'_>]) -> Option<Rewritten> {
        let (bytes, shown) = edit::apply(file, text, edits)?;
        Some(Rewritten { bytes, shown })
    }

    fn exporter(&self) -> Option<&'static str> {
        Some("Blender")
    }

    fn has_companions(&self, file: &str) -> bool {
        file.ends_with(".gltf")
    }
}

/// The document's text, and the diagnostics. After an error there is no text.
fn read(
    bytes: &[u8],
    path: &Path,
    file: &str,
    is_scene: bool,
    limits: &Limits,
) -> (Option<SourceText>, Vec<Diagnostic>) {
    let failure = |message: String| Diagnostic::in_file(Code::Gltf, path, message);
    let root = match parse(bytes) {
        Ok(root) => root,
        Err(cause) => {
            return (
                None,
                vec![failure(format!("this is no glTF 2 file: {cause}"))],
            );
        }
    };
    let (text, regions, diagnostics) = Default::default();
    let mut writer = Writer {
        path,
        file,
        limits,
        root: &root,
        text,
        regions,
        diagnostics,
    };
    let written = writer.document(is_scene);
    let Writer {
        text,
        regions,
        mut diagnostics,
        ..
    } = writer;
    diagnostics.extend(written.err().map(failure));
    let is_whole = diagnostics.iter().all(|it| it.code.is_warning());
    (
        is_whole.then(|| SourceText::generated(path, text, regions)),
        diagnostics,
    )
}

/// What a document is made from. `gltf`'s own root refuses an empty scene, and some extensions of what is not read here.
#[derive(serde::Deserialize)]
struct Root {
    asset: Asset,
    #[serde(default)]
    scene: usize,
    #[serde(default)]
    scenes: Vec<SceneOrMesh>,
    #[serde(default)]
    nodes: Vec<Node>,
    #[serde(default)]
    meshes: Vec<SceneOrMesh>,
}

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct SceneOrMesh {
    name: Option<String>,
    extras: Extras,
    nodes: Vec<Index<Node>>,
}

/// Only the JSON matters, so meshes may be compressed in any way and buffers may be missing.
fn parse(bytes: &[u8]) -> Result<Root, String> {
    let root: Root =
        serde_json::from_slice(&bytes[json_range(bytes)?]).map_err(|cause| cause.to_string())?;
    if root.asset.version.starts_with("2.") {
        Ok(root)
    } else {
        Err(format!("its version is {}", root.asset.version))
    }
}

fn json_range(bytes: &[u8]) -> Result<Range<usize>, String> {
    match bytes {
        _ if bytes.starts_with(b"version https://git-lfs") => {
            Err("it is a Git LFS pointer; run `git lfs pull`".to_owned())
        }
        // `gltf` subtracts the header's size from the length unchecked.
        [b'g', b'l', b'T', b'F', _, _, _, _, 0..12, 0, 0, 0, ..] => {
            Err("its length is wrong".to_owned())
        }
        [b'g', b'l', b'T', b'F', ..] => gltf::Glb::from_slice(bytes)
            .map(|glb| GLB_JSON..GLB_JSON + glb.json.len())
            .map_err(|cause| cause.to_string()),
        [0xef, 0xbb, 0xbf, ..] => Ok(3..bytes.len()),
        _ => Ok(0..bytes.len()),
    }
}

struct Writer<'w> {
    path: &'w Path,
    /// The file's name under the asset root.
    file: &'w str,
    limits: &'w Limits,
    root: &'w Root,
    text: String,
    regions: Vec<Region>,
    diagnostics: Vec<Diagnostic>,
}

impl Writer<'_> {
    fn document(&mut self, is_scene: bool) -> Result<(), String> {
        let number = self.root.scene;
        let scene = self
            .root
            .scenes
            .get(number)
            .ok_or("the file has no scene")?;
        let (kind, header) = if is_scene {
            ("Scene", SCENE_HEADER)
        } else {
            ("Prefab", PREFAB_HEADER)
        };
        self.text = format!("{kind}(\n");
        let owner = &Owner {
            name: scene.name.clone().unwrap_or("scene".to_owned()),
            is_scene: true,
            number,
        };
        self.properties(owner, &scene.extras, &header[..3])
            .into_iter()
            .for_each(|it| self.property(owner, it, ""));
        self.mark(owner, None);
        let (open, close) = match scene.nodes.len() {
            _ if is_scene => ("objects: [\n", "])"),
            1 => ("root:\n", ")"),
            _ => ("root: Object(children: [\n", "]))"),
        };
        self.text.push_str(open);
        // `None` closes an object.
        let mut pending: Vec<Option<Index<Node>>> =
            scene.nodes.iter().rev().copied().map(Some).collect();
        let mut is_written = vec![false; self.root.nodes.len()];
        while let Some(next) = pending.pop() {
            let Some(number) = next.map(|it| it.value()) else {
                self.text.push_str("]),\n");
                continue;
            };
            let node = self
                .root
                .nodes
                .get(number)
                .ok_or_else(|| format!("there is no node {number}"))?;
            let name = node.name.clone().unwrap_or_else(|| format!("#{number}"));
            if std::mem::replace(&mut is_written[number], true) {
                return Err(format!(
                    "the node `{name}` has several parents, or is its own ancestor"
                ));
            } else if self.object(
                node,
                &Owner {
                    name,
                    is_scene: false,
                    number,
                },
            )? {
                pending.push(None);
                pending.extend(node.children.iter().flatten().rev().copied().map(Some));
            }
        }
        self.text.push_str(close);
        Ok(())
    }

    /// Writes a node. Returns whether its children are to follow, as they do unless a property states others.
    fn object(&mut self, node: &Node, owner: &Owner) -> Result<bool, String> {
        let stated = self.properties(owner, &node.extras, &FIELDS);
        let mesh = self.mesh(node, owner)?;
        if node
            .extensions
            .as_ref()
            .is_some_and(|it| it.others.contains_key("EXT_mesh_gpu_instancing"))
        {
            return Err(format!(
                "the node `{}` stands for many, which cannot be read: export without GPU instances",
                owner.name
            ));
        }
        let mut own = transform(
            node,
            stated.iter().any(|it| it.name == Field::Prefab.name()),
        )
        .ok_or_else(|| {
            format!(
                "the matrix of the node `{}` has shear, or a scale of zero",
                owner.name
            )
        })?;
        own.extend(
            node.name
                .as_ref()
                .map(|name| (Field::Name, format!("{name:?}"))),
        );
        own.extend((!mesh.is_empty()).then(|| (Field::Components, format!("[{mesh}]"))));
        let states = |field: Field| stated.iter().any(|it| it.name == field.name());
        let has_children = !states(Field::Children);
        self.mark(owner, None);
        self.text.push_str("Object(\n");
        for (field, text) in own.into_iter().filter(|it| !states(it.0)) {
            self.text.push_str(&format!("{}: {text},\n", field.name()));
        }
        for property in stated {
            let first = if property.name == Field::Components.name() {
                &mesh
            } else {
                ""
            };
            self.property(owner, property, first);
        }
        self.mark(owner, None);
        self.text.push_str(if has_children {
            "children: [\n"
        } else {
            "),\n"
        });
        Ok(has_children)
    }

    /// A node's `GltfMesh` component with a comma, or nothing.
    fn mesh(&mut self, node: &Node, owner: &Owner) -> Result<String, String> {
        let Some(index) = node.mesh.map(|it| it.value()) else {
            return Ok(String::new());
        };
        let mesh =
            self.root.meshes.get(index).ok_or_else(|| {
                format!("the node `{}` has a mesh that the file lacks", owner.name)
            })?;
        Properties {
            path: self.path,
            owner,
            limits: self.limits,
            diagnostics: &mut self.diagnostics,
        }
        .warn_of_stray(&mesh.extras);
        Ok(format!(
            "GltfMesh(file: {:?}, index: {index}, name: {:?}),",
            self.file,
            mesh.name.as_deref().unwrap_or_default()
        ))
    }

    fn properties(
        &mut self,
        owner: &Owner,
        extras: &Extras,
        fields: &[&'static str],
    ) -> Vec<Property> {
        Properties {
            path: self.path,
            owner,
            limits: self.limits,
            diagnostics: &mut self.diagnostics,
        }
        .read(extras, fields)
    }

    /// The author's text gets lines of its own, so that a comment at its end hides nothing else.
    fn property(
        &mut self,
        owner: &Owner,
        Property {
            name,
            open,
            text,
            close,
        }: Property,
        first_item: &str,
    ) {
        self.mark(owner, Some(name));
        self.text.push_str(&format!("{name}: {open}{first_item}\n"));
        self.regions
            .last_mut()
            .into_iter()
            .for_each(|region| region.authored = self.text.len()..self.text.len() + text.len());
        self.text.push_str(&format!("{text}\n{close},\n"));
    }

    fn mark(&mut self, owner: &Owner, property: Option<&'static str>) {
        self.regions.push(Region {
            start: self.text.len(),
            owner: owner.clone(),
            property,
            authored: 0..0,
        });
    }
}

/// A file leaves out the parts that change nothing. Over a prefab's they must be stated all the same.
fn transform(node: &Node, places_prefab: bool) -> Option<Vec<(Field, String)>> {
    let mut position = node.translation.or(places_prefab.then_some([0.0; 3]));
    let mut rotation = node
        .rotation
        .or(places_prefab.then(Default::default))
        .map(|it| it.0);
    let mut scale = node.scale.or(places_prefab.then_some([1.0; 3]));
    if let Some(matrix) = node.matrix {
        let parts: Transform = Pose::from(DAffine3::from_mat4(
            Mat4::from_cols_array(&matrix).as_dmat4(),
        ))
        .exact()?;
        (position, rotation, scale) = (
            Some(parts.position.into()),
            Some(parts.rotation.into()),
            Some(parts.scale.into()),
        );
    }
    let all = [
        position.map(|[x, y, z]| (Field::Position, format!("{:?}", (x, y, z)))),
        rotation.map(|[x, y, z, w]| (Field::Rotation, format!("Quat{:?}", (x, y, z, w)))),
        scale.map(|[x, y, z]| (Field::Scale, format!("{:?}", (x, y, z)))),
    ];
    Some(all.into_iter().flatten().collect())
}
