//! Handles to Bevy's assets: a path with its label, or the asset written out.

use scenebake_core::assets::{IMAGE_PATH, split_label};
use scenebake_core::{AssetPath, Guid, TypeIndex};

use super::{Checker, Surroundings};
use crate::diagnostics::Code;
use crate::model::lookups::Label;
use crate::model::value::Splice;
use crate::syntax::Node;

/// The numbers of a handle's variants, each with the mask of its fields.
const PATH: [u8; 2] = [0, 0b1];
const UUID: [u8; 2] = [1, 0b1];
const INLINE: [u8; 2] = [2, 0b11];

impl<'a> Checker<'a> {
    /// A handle to an `asset`, which may be written out as one of the `inline` types.
    pub(super) fn handle(
        &mut self,
        node: Node<'a>,
        asset: &'a str,
        inline: &[TypeIndex],
        inside: Surroundings<'a>,
    ) -> Option<()> {
        let types = self.context.types;
        if node.string().is_some() {
            let path = self.asset_path(node, asset)?;
            self.bytes.extend(PATH);
            self.splice(Splice::Text(path));
            return Some(());
        }
        if let Some(text) = node.argument_of("Uuid") {
            let Some(uuid) = Guid::parse(self.string(text)?) else {
                return self.mismatch(text, "a UUID");
            };
            self.bytes.extend(UUID);
            self.bytes.extend(uuid.to_bytes());
            return Some(());
        }

        let Some(&ty) = inline.iter().find(|&&ty| types.answers_to(ty, node.name())) else {
            return self.report_no_asset(node, asset, inline);
        };
        let path = types
            .schema
            .reflected_path(ty)
            .expect("only a reflected type is an inline asset");
        self.check_polygon(node, path);
        if path == IMAGE_PATH {
            self.check_image(node);
        }
        self.bytes.extend(INLINE);
        self.splice(Splice::Text(path));
        self.splice(Splice::Type(ty));
        let inside = self.deeper(node, inside)?;
        self.encode(node, ty, inside.holding(None))
    }

    /// Bevy panics at a polygon that has no area.
    pub(super) fn check_polygon(&mut self, shape: Node<'a>, path: &str) {
        if !path.starts_with("bevy_shape::") || !path.ends_with("Polygon") {
            return;
        }
        for (field, value) in shape.pairs() {
            let value = self.context.catalog.constants.end_of(value);
            let corners = match (field.name(), value.number()) {
                ("sides", Some(sides)) => sides.to_floats().1 as usize,
                ("vertices", _) if value.is_sequence() => value.items().count(),
                _ => continue,
            };
            if corners < 3 {
                self.problems.add(
                    Code::OutOfRange,
                    value.span(),
                    "a polygon has at least three corners",
                );
            }
        }
    }

    fn report_no_asset(&mut self, node: Node<'a>, asset: &str, inline: &[TypeIndex]) -> Option<()> {
        if inline.is_empty() {
            let problem = crate::syntax::reading::expected(
                &mut self.problems,
                node,
                &format!("a path for this `Handle<{asset}>`"),
            )?;
            if node.name() == asset {
                problem.hint("to be written out, it needs `Reflect` and `#[reflect(Asset)]`, or a form; then export the schema again");
            }
            return None;
        }
        let names = inline.iter().map(|&ty| self.context.types.name(ty));
        let hint =
            self.problems
                .suggest_or_list(node.name(), "types that can be written out", names);
        let what = format!("a path for this `Handle<{asset}>`, or the asset written out");
        crate::syntax::reading::expected(&mut self.problems, node, &what)?.maybe_hint(hint);
        None
    }

    /// A handle's path. One into another source than the asset root cannot be checked.
    fn asset_path(&mut self, node: Node<'a>, asset: &'a str) -> Option<&'a str> {
        let text = self.string(node)?;
        if let Some((source, rest)) = text.split_once("://") {
            if source.is_empty() || rest.is_empty() || !AssetPath::stays_inside(rest) {
                return self.mismatch(
                    node,
                    "a path such as `source://file`, which stays inside its source",
                );
            }
            return Some(text);
        }

        let (file, label) = self.file(node)?;
        if is_gltf(file) {
            self.check_kind(node, label.unwrap_or_default(), asset)?;
        } else if label.is_none() {
            self.check_extension(node, file, asset)?;
        }
        if label.is_none() && split_label(file) != (file, None) {
            // The `#` at the end tells the runtime that the others are part of the file's name.
            return Some(self.arena.alloc_str(&format!("{file}#")));
        }
        Some(text)
    }

    /// Notes a label, which is looked for once the document is baked.
    pub(super) fn note_label(&mut self, node: Node<'a>, file: &'a str, label: &'a str) {
        if is_gltf(file) {
            self.lookups.labels.push(Label {
                span: node.span(),
                file,
                label,
                material_at: Vec::new(),
            });
        }
    }

    /// Bevy would load nothing from a file that holds another kind of asset.
    fn check_extension(&mut self, node: Node<'a>, file: &str, asset: &str) -> Option<()> {
        let extension = file.rsplit('.').next().unwrap_or(file).to_ascii_lowercase();
        let found = FILE_KINDS
            .iter()
            .find(|(_, _, extensions)| extensions.split(' ').any(|it| it == extension));
        // Any other type of asset may have a loader that takes such files.
        let is_bevys = FILE_KINDS.iter().any(|(kind, ..)| *kind == asset)
            || GLTF_LABELS.iter().any(|(_, kind)| *kind == asset);
        if let Some((kind, noun, _)) = found
            && is_bevys
            && *kind != asset
        {
            self.problems.add(
                Code::WrongType,
                node.span(),
                format!("`{file}` is {noun}, and this takes a `Handle<{asset}>`"),
            );
            return None;
        }
        Some(())
    }

    /// The file that `Image(path: …)` names must be one that Bevy's loader of images reads.
    fn check_image(&mut self, image: Node<'a>) -> Option<()> {
        let (_, path) = image.pairs().find(|(key, _)| key.name() == "path")?;
        let file = self.context.catalog.constants.end_of(path).string()?;
        if file.ends_with(".hdr") || file.ends_with(".exr") || is_gltf(split_label(&file).0) {
            self.problems
                .add(
                    Code::Ignored,
                    path.span(),
                    "Bevy's loader for this kind of file takes none of these settings",
                )
                .hint("write the path alone");
        }
        self.check_extension(path, &file, "Image")
    }

    /// Bevy would load nothing for a label of another kind than the handle's.
    fn check_kind(&mut self, node: Node<'a>, label: &str, asset: &str) -> Option<()> {
        let pattern: String = label.chars().filter(|c| !c.is_ascii_digit()).collect();
        let pattern = pattern.replace(" (inverted)", "");
        let kinds = GLTF_LABELS.iter();
        let found = kinds
            .clone()
            .find(|(known, _)| known.replace('0', "") == pattern);
        // A type that Bevy's loader does not make may have a loader of its own.
        let wanted = kinds.clone().find(|(_, kind)| *kind == asset);
        let (Some((_, found)), Some((example, _))) = (found, wanted) else {
            return Some(());
        };
        if *found == asset {
            return Some(());
        }
        let hint = if example.is_empty() {
            "leave the label out".to_owned()
        } else {
            format!("for `{asset}`, use a label such as `#{example}`")
        };
        let message = format!("this has the type `{found}`, not `{asset}`");
        self.problems
            .add(Code::WrongType, node.span(), message)
            .hint(hint);
        None
    }
}

fn is_gltf(file: &str) -> bool {
    file.ends_with(".glb") || file.ends_with(".gltf")
}

/// The assets that Bevy's own loaders make, each with the extensions of its files.
const FILE_KINDS: [(&str, &str, &str); 3] = [
    (
        "Image",
        "an image",
        "basis bmp dds exr gif hdr ico jpeg jpg ktx2 png qoi tga tif tiff webp",
    ),
    ("AudioSource", "a sound", "flac mp3 oga ogg spx wav"),
    ("Font", "a font", "otf ttf"),
];

/// The labels that Bevy's glTF loader gives, with the type of each.
const GLTF_LABELS: [(&str, &str); 13] = [
    ("", "Gltf"),
    ("Scene0", "WorldAsset"),
    ("Node0", "GltfNode"),
    ("Mesh0", "GltfMesh"),
    ("Mesh0/Primitive0", "Mesh"),
    ("Texture0", "Image"),
    ("Material0", "GltfMaterial"),
    ("Material0/std", "StandardMaterial"),
    ("DefaultMaterial", "GltfMaterial"),
    ("DefaultMaterial/std", "StandardMaterial"),
    ("Animation0", "AnimationClip"),
    ("Skin0", "GltfSkin"),
    ("Skin0/InverseBindMatrices", "SkinnedMeshInverseBindposes"),
];
