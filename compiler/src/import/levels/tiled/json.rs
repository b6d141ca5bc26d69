//! Reads Tiled's files, whose numbers and flags are strings if they come from XML.

use scenebake_core::glam::Vec2;
use serde_json::Value as Json;

use crate::import::levels::reading::Reading;

pub fn open(reading: &mut Reading<'_, '_>, file: &str) -> Result<Json, String> {
    let text = reading.text(file)?;
    let parsed = match file.rsplit('.').next() {
        Some("tmx" | "tsx" | "tx" | "xml") => super::xml::parse(&text),
        _ => serde_json::from_str(&text).map_err(|cause| cause.to_string()),
    };
    parsed.map_err(|cause| format!("`{file}` is not as Tiled writes it: {cause}"))
}

pub trait Members {
    fn member(&self, name: &str) -> &Json;

    fn text(&self, name: &str) -> &str {
        self.member(name).as_str().unwrap_or_default()
    }

    fn list(&self, name: &str) -> &[Json] {
        self.member(name).as_array().map_or(&[], Vec::as_slice)
    }

    fn number_or(&self, name: &str, default: f32) -> f32 {
        number(self.member(name))
            .map(|number| number as f32)
            .filter(|number| number.is_finite())
            .unwrap_or(default)
    }

    fn count(&self, name: &str) -> u32 {
        number(self.member(name)).unwrap_or_default() as u32
    }

    fn vector(&self, x: &str, y: &str) -> Vec2 {
        Vec2::new(self.number_or(x, 0.0), self.number_or(y, 0.0))
    }

    fn flag_or(&self, name: &str, default: bool) -> bool {
        flag(self.member(name)).unwrap_or(default)
    }

    /// Tiled 1.9 alone calls it `class`.
    fn class(&self) -> &str {
        Some(self.text("type"))
            .filter(|class| !class.is_empty())
            .unwrap_or(self.text("class"))
    }
}

impl Members for Json {
    fn member(&self, name: &str) -> &Json {
        &self[name]
    }
}

pub fn number(json: &Json) -> Option<f64> {
    json.as_f64().or_else(|| json.as_str()?.trim().parse().ok())
}

pub fn flag(json: &Json) -> Option<bool> {
    json.as_bool()
        .or_else(|| Some(matches!(json.as_str()?, "1" | "true")))
}
