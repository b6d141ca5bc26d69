//! What a `NAME.levels.ron` says.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use scenebake_core::sorting;

use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, DocumentId, Problems};
use crate::import::{FileName, Import};
use crate::input::glob;
use crate::input::unicode::{composed, text_of};
use crate::syntax::reading::{expected, list_items, named_values};
use crate::syntax::{self, Kind, Node};

const EXTENSIONS: [&str; 5] = ["world", "ldtk", "tmx", "tmj", "json"];

pub struct Settings {
    /// The name that GUIDs are made from, if that is not the file's own.
    pub id: Option<String>,
    /// Under the asset root, worlds first.
    pub files: Vec<String>,
    /// By the editor's type. Each prefab is here under its own name too.
    pub prefabs: BTreeMap<String, String>,
    /// By the name of an IntGrid value, a tile's tag or its class.
    pub cells: BTreeMap<String, String>,
    pub ignore: HashSet<String>,
    pub pixels_per_unit: f32,
}

impl Settings {
    /// Its faults are reported.
    pub fn read(import: &mut Import<'_>) -> Option<Self> {
        let text = SourceText::decode(import.path, import.read(import.path)?);
        let text = text.map_err(|failure| import.report(*failure)).ok()?;
        let tree = syntax::parse(&text.text, import.config.limits.nesting);
        let mut problems = tree.problems_in(DocumentId::FIRST);
        let syntax = tree.syntax(&text.text, DocumentId::FIRST);
        let settings =
            syntax.and_then(|syntax| Self::of(syntax.node(0), import.listing(), &mut problems));
        let is_sound = problems.list.is_empty();
        for problem in problems.list {
            import.report(
                problem.diagnose(|span| text.locate(span.start as usize, span.end as usize)),
            );
        }
        settings.filter(|_| is_sound)
    }

    fn of(node: Node<'_>, listing: &[String], problems: &mut Problems) -> Option<Self> {
        let names = [
            "files",
            "prefabs",
            "cells",
            "ignore",
            "pixels_per_unit",
            "id",
        ];
        let [files, prefabs, cells, ignore, scale, id] =
            named_values(node, "Levels", &names, problems)?;
        if files.is_none() {
            problems.add(Code::MissingField, node.head(), "`Levels` needs `files`");
        }
        let documents = listing
            .iter()
            .filter_map(|file| FileName::parse(file).or_else(|| FileName::of_model(file)));
        let placeable = documents
            .filter(|it| it.kind != crate::import::DocumentKind::Data)
            .map(|it| (composed(it.asset).into_owned(), it.kind.is_scene()));
        let placeable: HashMap<_, _> = placeable.collect();

        let mut by_name = BTreeMap::new();
        for (name, _) in placeable.iter().filter(|(_, is_scene)| !**is_scene) {
            by_name.insert(name.clone(), name.clone());
        }
        by_name.extend(placed(prefabs, &placeable, problems));
        let mut settings = Self {
            id: id.and_then(|id| text_of(id, problems)),
            files: matching_files(files, listing, problems),
            prefabs: by_name,
            cells: placed(cells, &placeable, problems),
            ignore: list_items(problems, ignore)
                .filter_map(|name| text_of(name, problems))
                .collect(),
            pixels_per_unit: 1.0,
        };
        if let Some(scale) = scale {
            match scale.number().map(|number| number.to_floats().0) {
                Some(pixels) if pixels.is_normal() && pixels > 0.0 => {
                    settings.pixels_per_unit = pixels;
                }
                _ => _ = expected(problems, scale, "a number above zero"),
            }
        }
        Some(settings)
    }
}

fn matching_files(
    patterns: Option<Node<'_>>,
    listing: &[String],
    problems: &mut Problems,
) -> Vec<String> {
    let rank = |file: &str| {
        EXTENSIONS
            .iter()
            .position(|&known| file.rsplit('.').next() == Some(known))
    };
    let readable = || listing.iter().filter(|file| rank(file).is_some());
    let mut files = Vec::new();
    for node in list_items(problems, patterns) {
        let Some(pattern) = text_of(node, problems) else {
            continue;
        };
        let before = files.len();
        files.extend(
            readable()
                .filter(|file| glob::matches(&pattern, &composed(file)))
                .cloned(),
        );
        if files.len() == before {
            let hint = problems.suggest(&pattern, readable().map(String::as_str));
            let message =
                format!("no file of LDtk's or Tiled's under the asset root matches `{pattern}`");
            problems
                .add(Code::MissingFile, node.span(), message)
                .maybe_hint(hint);
        }
    }
    sorting::by_key(&mut files, |file| rank(file) != Some(0));
    let mut seen = HashSet::default();
    files.retain(|file| seen.insert(file.clone()));
    files
}

/// A map from the editor's names to prefabs.
fn placed(
    map: Option<Node<'_>>,
    placeable: &HashMap<String, bool>,
    problems: &mut Problems,
) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    if let Some(other) = map.filter(|map| map.kind() != Kind::Map) {
        expected(
            problems,
            other,
            "a map, such as `{\"Mob\": \"actors/mob\"}`",
        );
        return all;
    }
    for (key, value) in map.into_iter().flat_map(Node::pairs) {
        let (Some(name), Some(prefab)) = (text_of(key, problems), text_of(value, problems)) else {
            continue;
        };
        let file = crate::import::split_part(&prefab).map_or(&*prefab, |(file, _)| file);
        if !placeable.contains_key(file) {
            let hint = problems.suggest(&prefab, placeable.keys().map(String::as_str));
            problems
                .add(
                    Code::UnknownAsset,
                    value.span(),
                    format!("no prefab is named `{prefab}`"),
                )
                .maybe_hint(hint);
        }
        if all.insert(name.clone(), prefab).is_some() {
            problems.add(
                Code::Repeated,
                key.span(),
                format!("`{name}` is given twice"),
            );
        }
    }
    all
}
