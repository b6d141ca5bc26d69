//! What a node needs to be drawn as Bevy's loader would draw it.
//!
//! Lights and cameras are written as Bevy's components, so that a patch can change them by field.
//! The rest is taken from the loader's own entities when the file arrives.

use std::f32::consts::PI;

use gltf::json::scene::Node;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use super::file::Root;
use crate::diagnostics::{Code, Diagnostic};
use crate::import::Import;

/// Reports the buffers and images that are not beside the file.
pub(super) fn check_companions(root: &Root, import: &mut Import<'_>) {
    for companion in root.buffers.iter().chain(&root.images) {
        let Some(uri) = companion.uri.as_str().filter(|uri| !uri.contains(':')) else {
            continue;
        };
        let file = percent_decode_str(uri).decode_utf8_lossy();
        if !import.finds(&import.path.with_file_name(&*file)) {
            let message = format!("this needs the file `{file}` beside it, which does not exist");
            import.report(Diagnostic::in_file(Code::MissingFile, import.path, message));
        }
    }
}

/// The component by which the game finds a node in what the loader makes, with a comma.
/// `model` is the path to the prefab's root, which a scene lacks.
pub(super) fn link(
    file: &str,
    scene: usize,
    name: &str,
    route: &[usize],
    model: Option<String>,
) -> String {
    let model = model.map_or("None".to_owned(), |path| format!("{path:?}"));
    format!(
        "GltfModelNode(file: {file:?}, scene: {scene}, name: {name:?}, route: {route:?}, model: {model}),"
    )
}

#[derive(Deserialize)]
struct Light {
    #[serde(rename = "type")]
    kind: LightKind,
    color: Option<[f32; 3]>,
    intensity: Option<f32>,
    range: Option<f32>,
    #[serde(default)]
    spot: Cone,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum LightKind {
    Directional,
    Point,
    Spot,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cone {
    inner_cone_angle: Option<f32>,
    outer_cone_angle: Option<f32>,
}

/// A node's light as a component with a comma, or nothing.
pub(super) fn light(root: &Root, node: &Node) -> Result<String, String> {
    let extensions = node.extensions.as_ref();
    let Some(used) = extensions.and_then(|extensions| extensions.khr_lights_punctual.as_ref())
    else {
        return Ok(String::new());
    };
    let lights = &root.extensions["KHR_lights_punctual"]["lights"];
    let light: Light = item(lights, used.light.value(), "light")?;

    let [red, green, blue] = light.color.unwrap_or([1.0; 3]);
    let color = format!("color: Srgba(red: {red:?}, green: {green:?}, blue: {blue:?}, alpha: 1)");
    let intensity = light.intensity.unwrap_or(1.0);
    // glTF has candela where Bevy has lumens.
    let lumens = intensity * PI * 4.0;
    let range = light.range.unwrap_or(20.0);
    let local = format!("{color}, intensity: {lumens:?}, range: {range:?}");
    Ok(match light.kind {
        LightKind::Directional => format!("DirectionalLight({color}, illuminance: {intensity:?}),"),
        LightKind::Point => format!("PointLight({local}),"),
        LightKind::Spot => {
            let radius = light.range.unwrap_or(0.0);
            let inner = light.spot.inner_cone_angle.unwrap_or(0.0);
            let outer = light.spot.outer_cone_angle.unwrap_or(PI / 4.0);
            format!(
                "SpotLight({local}, radius: {radius:?}, inner_angle: {inner:?}, outer_angle: {outer:?}),"
            )
        }
    })
}

/// A node's camera as components with commas, or nothing. Only a file's first is active.
pub(super) fn camera(root: &Root, node: &Node, is_first: bool) -> Result<String, String> {
    let Some(number) = node.camera else {
        return Ok(String::new());
    };
    let camera: gltf::json::Camera = item(&root.cameras, number.value(), "camera")?;
    let projection = match (camera.perspective, camera.orthographic) {
        (Some(lens), None) => {
            let mut fields = format!("fov: {:?}, near: {:?}", lens.yfov, lens.znear);
            for (name, value) in [("far", lens.zfar), ("aspect_ratio", lens.aspect_ratio)] {
                if let Some(value) = value {
                    fields += &format!(", {name}: {value:?}");
                }
            }
            format!("Perspective({fields})")
        }
        (None, Some(lens)) => format!(
            "Orthographic(near: {:?}, far: {:?}, scaling_mode: FixedHorizontal(viewport_width: {:?}), \
             viewport_origin: (0.5, 0.5), scale: 1, area: (min: (-1, -1), max: (1, 1)))",
            lens.znear, lens.zfar, lens.xmag
        ),
        _ => return Err(format!("the camera {number} needs one projection")),
    };
    Ok(format!(
        "Camera3d, Camera(is_active: {is_first}), Projection({projection}),"
    ))
}

fn item<T: serde::de::DeserializeOwned>(
    list: &Value,
    number: usize,
    noun: &str,
) -> Result<T, String> {
    let found = list
        .get(number)
        .ok_or(format!("a node has a {noun} that the file lacks"))?;
    // `gltf` keeps `extras` as raw JSON, which only text can give.
    serde_json::from_str(&found.to_string())
        .map_err(|cause| format!("the {noun} {number} is wrong: {cause}"))
}
