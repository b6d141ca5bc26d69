//! The buffers and images that a glTF file names, and that Bevy's loader has to find.

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// Why each companion of a file under the asset root would not load. `exists` takes such a file too.
pub(super) fn missing(
    file: &str,
    json: &Value,
    mut exists: impl FnMut(&str) -> bool,
) -> Vec<String> {
    let mut faults = Vec::new();
    let listed = ["buffers", "images"]
        .into_iter()
        .filter_map(|list| json[list].as_array())
        .flatten();
    for name in listed.filter_map(file_of) {
        let name = percent_decode_str(name).decode_utf8_lossy();
        match beside(file, &name) {
            Some(companion) if exists(&companion) => {}
            Some(_) => faults.push(format!("`{file}` needs the file `{name}` beside it, which does not exist")),
            None => faults.push(format!("`{file}` needs `{name}`, which is outside the asset root, where the game cannot load it")),
        }
    }
    faults
}

/// The file of a buffer or an image, unless it is embedded.
pub(super) fn file_of(companion: &Value) -> Option<&str> {
    companion["uri"]
        .as_str()
        .filter(|uri| !uri.starts_with("data:"))
}

/// Where a path from a file's folder leads, unless that is outside the asset root.
fn beside(file: &str, path: &str) -> Option<String> {
    if path.contains(':') || path.starts_with(['/', '\\']) {
        return None;
    }
    let mut names: Vec<_> = file.split('/').collect();
    names.pop();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}
