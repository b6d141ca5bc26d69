//! Files as the protocol names them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use scenebake_analysis::display;
use scenebake_compiler::diagnostics::without_verbatim_prefix;
use scenebake_compiler::input::files::identity;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// The path of a `file:` URI, in any of the spellings of RFC 8089.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let (scheme, rest) = uri.split_once(':')?;
    if !scheme.eq_ignore_ascii_case("file") {
        return None;
    }
    let decoded = percent_decode_str(rest).decode_utf8().ok()?;
    let mut path = &*decoded;
    if let Some(from_host) = path.strip_prefix("//") {
        let (host, local) = from_host.split_at(from_host.find('/')?);
        if host.is_empty() || host.eq_ignore_ascii_case("localhost") {
            path = local;
        }
    }
    Some(match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => path[1..].into(),
        _ => path.into(),
    })
}

/// `path` is absolute.
fn uri_of(path: &Path) -> String {
    let path = without_verbatim_prefix(&display(path));
    let rooted = match path.strip_prefix("//") {
        Some(with_host) => with_host.to_owned(),
        None => format!("/{}", path.trim_start_matches('/')),
    };
    format!("file://{}", utf8_percent_encode(&rooted, ESCAPED))
}

/// The paths by which the client knows folders, which may lead through links. A client takes two
/// paths to one file for two files, so the server has to use the client's.
#[derive(Default)]
pub struct ClientFolders {
    by_identity: HashMap<PathBuf, PathBuf>,
}

impl ClientFolders {
    /// Takes note of a path that the client has used, and of the folders above it.
    pub fn learn(&mut self, path: &Path) {
        for folder in path.ancestors() {
            let known = self.by_identity.entry(identity(folder));
            known.or_insert_with(|| folder.to_owned());
        }
    }

    /// The URI that the client would use for a file, which is given by its identity.
    pub fn uri_of(&self, file: &Path) -> String {
        for folder in file.ancestors().skip(1) {
            if let Some(spelled) = self.by_identity.get(folder)
                && let Ok(inside) = file.strip_prefix(folder)
            {
                return uri_of(&spelled.join(inside));
            }
        }
        uri_of(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_paths_and_their_uris_lead_to_each_other() {
        for (path, uri) in [
            ("C:/my game/ü.ron", "file:///C%3A/my%20game/%C3%BC.ron"),
            ("//host/share/a.ron", "file://host/share/a.ron"),
        ] {
            assert_eq!(uri_of(path.as_ref()), uri);
            assert_eq!(path_of(uri), Some(path.into()));
        }
        assert_eq!(uri_of("//?/C:/a.ron".as_ref()), "file:///C%3A/a.ron");
    }

    #[test]
    fn every_spelling_of_a_file_uri_has_its_path() {
        for (uri, path) in [
            ("file:/a/b", "/a/b"),
            ("FILE:///a/b", "/a/b"),
            ("file://LocalHost/a/b", "/a/b"),
            ("file:/c:/a", "c:/a"),
            ("file:c:/a", "c:/a"),
            ("file:////host/share", "//host/share"),
        ] {
            assert_eq!(path_of(uri), Some(path.into()), "{uri}");
        }
        assert_eq!(path_of("untitled:Untitled-1"), None);
    }
}
