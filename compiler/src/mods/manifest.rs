//! Reads a `mod.ron`.

use std::path::{Path, PathBuf};

use scenebake_core::Limits;
use semver::{Version, VersionReq};

use super::LeftOut;
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic, DocumentId, Location, Problems};
use crate::import::mod_files::stays_within;
use crate::input::files::Files;
use crate::input::mods::MANIFEST;
use crate::input::unicode::text_of;
use crate::syntax::reading::{expected, list_items, named_values};
use crate::syntax::{Kind, Node, parse};

/// What `needs` calls the game.
pub const GAME: &str = "game";

#[derive(Clone)]
pub struct Manifest {
    pub folder: PathBuf,
    pub name: String,
    /// That of its name.
    pub location: Location,
    pub version: Version,
    pub needs: Vec<(String, VersionReq, Location)>,
    pub after: Vec<String>,
    pub conflicts: Vec<String>,
}

impl Manifest {
    /// Those that can be read. The others are left out.
    pub fn read_all(folders: &[PathBuf], left_out: &mut Vec<LeftOut>) -> Vec<Self> {
        let mut manifests = Vec::new();
        for folder in folders {
            match Self::read(folder) {
                Ok(manifest) => manifests.push(manifest),
                Err(why) => left_out.push(LeftOut::in_folder(folder, why)),
            }
        }
        manifests
    }

    fn read(folder: &Path) -> Result<Self, Vec<Diagnostic>> {
        let (path, mut limits) = (folder.join(MANIFEST), Limits::default());
        (limits.file_size, limits.nesting) = (1 << 16, 16);
        // Reading a pipe would never end.
        if !path.is_file() || !stays_within(&path, folder) {
            return Err(vec![Diagnostic::in_file(
                Code::Mod,
                &path,
                "a mod needs this file, in its own folder",
            )]);
        }
        let text = Files::default()
            .read_text(&path, &limits)
            .map_err(|fault| vec![*fault])?;
        let tree = parse(&text.text, limits.nesting);
        let mut problems = tree.problems_in(DocumentId::FIRST);
        let syntax = tree.syntax(&text.text, DocumentId::FIRST);
        let manifest = syntax
            .as_ref()
            .and_then(|syntax| Self::of(syntax.node(0), folder, &text, &mut problems));
        match manifest.filter(|_| !problems.has_errors()) {
            Some(manifest) => Ok(manifest),
            None => {
                let locate = |span: crate::diagnostics::Span| {
                    text.locate(span.start as usize, span.end as usize)
                };
                Err(problems
                    .list
                    .into_iter()
                    .map(|problem| problem.diagnose(locate))
                    .collect())
            }
        }
    }

    fn of(
        whole: Node<'_>,
        folder: &Path,
        text: &SourceText,
        problems: &mut Problems,
    ) -> Option<Self> {
        let fields = ["name", "version", "needs", "after", "conflicts"];
        let [name, version, needs, after, conflicts] =
            named_values(whole, "Mod", &fields, problems)?;
        let locate =
            |node: Node<'_>| text.locate(node.bytes_in_text().start, node.bytes_in_text().end);
        let Some(name) = name else {
            problems.add(Code::MissingField, whole.head(), "a `Mod` needs a `name`");
            return None;
        };
        let [after, conflicts] = [after, conflicts].map(|list| {
            list_items(problems, list)
                .filter_map(|node| name_in(node, problems))
                .collect()
        });
        let mut needed = Vec::new();
        if let Some(map) = needs.filter(|map| map.kind() != Kind::Map) {
            expected(problems, map, "a map, such as `{\"game\": \"^1.4\"}`");
            return None;
        }
        for (key, value) in needs.into_iter().flat_map(Node::pairs) {
            needed.push((
                name_in(key, problems)?,
                version_in(value, problems)?,
                locate(key),
            ));
        }
        let manifest = Self {
            folder: folder.to_owned(),
            name: name_in(name, problems)?,
            location: locate(name),
            version: version.map_or(Some(Version::new(0, 0, 0)), |node| {
                version_in(node, problems)
            })?,
            needs: needed,
            after,
            conflicts,
        };
        if manifest.name == GAME {
            problems.add(
                Code::Mod,
                name.span(),
                "in `needs` this name means the game, so no mod can have it",
            );
        }
        Some(manifest)
    }

    /// The other mods that it needs.
    pub fn needed(&self) -> impl Iterator<Item = &str> {
        self.needs
            .iter()
            .map(|(name, ..)| name.as_str())
            .filter(|&name| name != GAME)
    }
}

fn name_in(node: Node<'_>, problems: &mut Problems) -> Option<String> {
    let name = text_of(node, problems)?;
    let is_allowed = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '-');
    if name.is_empty() || name.len() > 100 || !name.chars().all(is_allowed) {
        problems.add(
            Code::Mod,
            node.span(),
            "a mod's name is a short word of letters, digits, `_` and `-`",
        );
    }
    Some(name)
}

fn version_in<V: std::str::FromStr<Err = semver::Error>>(
    node: Node<'_>,
    problems: &mut Problems,
) -> Option<V> {
    let parsed = text_of(node, problems)?.parse();
    if let Err(cause) = &parsed {
        let message = format!("this is no version as Cargo writes them: {cause}");
        let hint = "a `version` has three numbers, as in `1.0.0`, and what a mod `needs` is like `^1.0` or `*`";
        problems.add(Code::Mod, node.span(), message).hint(hint);
    }
    parsed.ok()
}
