//! What a node needs to be drawn as Bevy's loader would draw it.
//!
//! Lights and cameras are written as Bevy's components, so that a patch can change them by field.
//! The rest is taken from the loader's own entities when the file arrives.

use std::f32::consts::PI;

use serde::Deserialize;
use serde_json::Value;

use super::file::item;
use crate::syntax::{Builder, Kind};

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

#[derive(Deserialize, PartialEq)]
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

#[derive(Deserialize)]
struct Camera {
    perspective: Option<Perspective>,
    orthographic: Option<Orthographic>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Perspective {
    yfov: f32,
    znear: f32,
    zfar: Option<f32>,
    aspect_ratio: Option<f32>,
}

#[derive(Deserialize)]
struct Orthographic {
    xmag: f32,
    znear: f32,
    zfar: f32,
}

fn fields(out: &mut Builder, fields: &[(&str, f32)]) {
    for (name, number) in fields {
        out.word(name).number(number);
    }
}

/// The number of a node's light.
pub(super) fn light_of(node: &Value) -> Option<usize> {
    Some(node["extensions"]["KHR_lights_punctual"]["light"].as_u64()? as usize)
}

/// Adds one of a file's lights as a component.
pub(super) fn light(out: &mut Builder, json: &Value, number: usize) -> Result<(), String> {
    let light: Light = item(
        &json["extensions"]["KHR_lights_punctual"]["lights"],
        number,
        "light",
    )?;
    let name = match light.kind {
        LightKind::Directional => "DirectionalLight",
        LightKind::Point => "PointLight",
        LightKind::Spot => "SpotLight",
    };
    let [red, green, blue] = light.color.unwrap_or([1.0; 3]);
    out.open(Kind::Struct, name)
        .word("color")
        .open(Kind::Struct, "Srgba");
    fields(
        out,
        &[
            ("red", red),
            ("green", green),
            ("blue", blue),
            ("alpha", 1.0),
        ],
    );
    out.close();
    let intensity = light.intensity.unwrap_or(1.0);
    if light.kind == LightKind::Directional {
        fields(out, &[("illuminance", intensity)]);
    } else {
        // glTF has candela where Bevy has lumens.
        fields(
            out,
            &[
                ("intensity", intensity * PI * 4.0),
                ("range", light.range.unwrap_or(20.0)),
            ],
        );
    }
    if light.kind == LightKind::Spot {
        let inner = light.spot.inner_cone_angle.unwrap_or(0.0);
        let outer = light.spot.outer_cone_angle.unwrap_or(PI / 4.0);
        fields(
            out,
            &[
                ("radius", light.range.unwrap_or(0.0)),
                ("inner_angle", inner),
                ("outer_angle", outer),
            ],
        );
    }
    out.close();
    Ok(())
}

/// Adds one of a file's cameras as components. Only the first that a node has is active.
pub(super) fn camera(
    out: &mut Builder,
    json: &Value,
    number: usize,
    is_first: bool,
) -> Result<(), String> {
    let camera: Camera = item(&json["cameras"], number, "camera")?;
    out.word("Camera3d")
        .open(Kind::Struct, "Camera")
        .word("is_active")
        .bool(is_first)
        .close();
    out.open(Kind::Tuple, "Projection");
    match (camera.perspective, camera.orthographic) {
        (Some(lens), None) => {
            fields(
                out.open(Kind::Struct, "Perspective"),
                &[("fov", lens.yfov), ("near", lens.znear)],
            );
            fields(out, lens.zfar.map(|far| ("far", far)).as_slice());
            fields(
                out,
                lens.aspect_ratio
                    .map(|ratio| ("aspect_ratio", ratio))
                    .as_slice(),
            );
        }
        (None, Some(lens)) => {
            fields(
                out.open(Kind::Struct, "Orthographic"),
                &[("near", lens.znear), ("far", lens.zfar), ("scale", 1.0)],
            );
            out.word("scaling_mode")
                .open(Kind::Struct, "FixedHorizontal")
                .word("viewport_width")
                .number(lens.xmag)
                .close();
            out.word("viewport_origin")
                .numbers(Kind::Tuple, "", &[0.5; 2]);
            out.word("area").open(Kind::Struct, "");
            out.word("min")
                .numbers(Kind::Tuple, "", &[-1; 2])
                .word("max")
                .numbers(Kind::Tuple, "", &[1; 2])
                .close();
        }
        _ => return Err(format!("the camera {number} needs one projection")),
    }
    out.close().close();
    Ok(())
}
