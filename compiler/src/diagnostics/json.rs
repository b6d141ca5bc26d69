//! Diagnostics as the program prints them in JSON.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Diagnostic, Location, Note};

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("file", &self.file)?;
        map.serialize_entry("line", &self.line)?;
        map.serialize_entry("column", &self.column)?;
        if let Some(node) = &self.node {
            map.serialize_entry("node", node)?;
        }
        if let Some(property) = &self.property {
            map.serialize_entry("property", property)?;
        }
        map.end()
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("message", &self.message)?;
        map.serialize_entry("location", &self.location)?;
        map.end()
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let severity = if self.code.is_warning() {
            "warning"
        } else {
            "error"
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("severity", severity)?;
        map.serialize_entry("code", &self.code.to_string())?;
        map.serialize_entry("message", &self.message)?;
        map.serialize_entry("location", &self.location)?;
        map.serialize_entry("notes", &self.notes)?;
        map.serialize_entry("hints", &self.hints)?;
        map.serialize_entry("rendered", &self.to_string())?;
        map.end()
    }
}
