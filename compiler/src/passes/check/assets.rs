//! Names of prefabs, scenes, files and component types.

use scenebake_core::{AssetPath, Guid, TypeIndex};

use super::Checker;
use crate::diagnostics::DocumentId;
use crate::diagnostics::{Code, Diagnostic, Note};
use crate::model::document::list_items;
use crate::model::lookups::NamedDocument;
use crate::syntax::Node;
use crate::types::SCHEMA_HINT;

impl<'a> Checker<'a> {
    /// The document that a name or an `Id(…)` means. `is_scene` is the kind that it must be, if only one will do.
    pub fn document(&mut self, node: Node<'a>, is_scene: Option<bool>) -> Option<DocumentId> {
        let catalog = self.context.catalog;
        let by_id = node.argument_of("Id");
        self.lookups.asks_by_id |= by_id.is_some();
        let text = self.string(by_id.unwrap_or(node))?;
        let noun = |is_scene: bool| if is_scene { "scene" } else { "prefab" };
        match self.context.catalog.find(node) {
            Some(found) if is_scene.is_none_or(|is_scene| catalog[found].is_scene == is_scene) => {
                self.lookups
                    .documents
                    .insert((found, by_id.and_then(|_| Guid::parse(text.trim()))));
                self.record(|meanings| {
                    meanings.documents.push(NamedDocument {
                        span: node.span(),
                        document: found,
                        is_scene,
                    })
                });
                return Some(found);
            }
            Some(found) => {
                let (name, is_scene) = (&catalog[found].name, catalog[found].is_scene);
                self.problems.add(
                    Code::UnknownAsset,
                    node.span(),
                    format!(
                        "`{name}` is a {}, not a {}",
                        noun(is_scene),
                        noun(!is_scene)
                    ),
                );
            }
            // The id may be that of a document that could not be read, which a whole bake reports.
            None if by_id.is_some()
                && self.context.catalog.has_unreadable
                && self.context.config.only.is_empty() => {}
            None => {
                let hint = catalog
                    .listing
                    .suggest(&self.problems, text)
                    .filter(|_| by_id.is_none());
                let (kind, how) = (
                    is_scene.map_or("prefab or scene", noun),
                    if by_id.is_some() {
                        "has the id"
                    } else {
                        "is named"
                    },
                );
                self.problems
                    .add(
                        Code::UnknownAsset,
                        node.span(),
                        format!("no {kind} {how} `{text}`"),
                    )
                    .maybe_hint(hint);
            }
        }
        None
    }

    /// The layers that the document lists, if it is a scene.
    pub fn layers(&mut self) -> Vec<DocumentId> {
        let mut layers = Vec::new();
        if !self.context.source.is_scene {
            return layers;
        }
        for node in list_items(&mut self.problems, self.context.document.params_or_layers()) {
            let Some(layer) = self.document(node, Some(true)) else {
                continue;
            };
            if layers.contains(&layer) {
                self.problems
                    .add(Code::Repeated, node.span(), "this layer is listed twice");
            } else {
                layers.push(layer);
            }
        }
        layers
    }

    pub(super) fn file(&mut self, node: Node<'a>) -> Option<&'a str> {
        let (listing, file) = (
            &self.context.catalog.listing,
            self.string(node.argument_of("AssetPath").unwrap_or(node))?,
        );
        let (message, hint) = if file.contains('\\') {
            ("an asset path has `/`, never a backslash".to_owned(), None)
        } else if AssetPath::new(file).is_none() {
            (
                "an asset path cannot leave the asset root, or have a `:`".to_owned(),
                None,
            )
        } else if !listing.has_file(file) {
            (
                format!("there is no file `{file}` under the asset root"),
                self.problems
                    .suggest(file, listing.files.iter().map(String::as_str)),
            )
        } else {
            self.lookups.files.insert(file);
            self.record(|meanings| meanings.files.push((node.span(), file)));
            return Some(file);
        };
        self.problems
            .add(Code::MissingFile, node.span(), message)
            .maybe_hint(hint);
        None
    }

    /// The type of the component that `node` names as `name`.
    pub fn component_type(&mut self, name: &str, node: Node<'a>) -> Option<TypeIndex> {
        let (types, span) = (&self.context.types, node.head());
        let mut candidates = types.named(name);
        let locate = || {
            self.context
                .source
                .text
                .locate(span.start as usize, span.end as usize)
        };
        match (candidates.len(), candidates.next().map(|first| &first.ty)) {
            (1, Some(Ok(ty))) => return Some(*ty),
            (1, Some(Err(fault))) => {
                if self
                    .problems
                    .located
                    .iter()
                    .all(|known| known.location != fault.location)
                {
                    let used = Note {
                        message: format!("`{name}` is used here"),
                        location: locate(),
                    };
                    self.problems.located.push(Diagnostic {
                        notes: vec![used],
                        ..(**fault).clone()
                    });
                }
            }
            (0, _) if types.is_incomplete => {}
            (0, _) => {
                let hint = match types.value_names.iter().any(|value| value == name) {
                    true => Some(format!(
                        "`{name}` derives `SceneValue`; a component derives `SceneComponent`"
                    )),
                    false => self
                        .problems
                        .suggest(name, types.components.iter().map(|it| it.name.as_str())),
                };
                self.problems
                    .add(
                        Code::UnknownComponent,
                        span,
                        format!("no component is named `{name}`"),
                    )
                    .hint(hint.unwrap_or(SCHEMA_HINT.to_owned()));
            }
            (count, _) => {
                let places = types.named(name).filter_map(|it| it.defined_at.clone());
                let notes = places
                    .map(|location| Note {
                        message: "one is defined here".to_owned(),
                        location,
                    })
                    .collect();
                let diagnostic = Diagnostic::new(
                    Code::AmbiguousComponent,
                    format!("{count} components are named `{name}`"),
                );
                self.problems.located.push(Diagnostic {
                    location: Some(locate()),
                    notes,
                    ..diagnostic.hint("give one `#[bake(name = \"…\")]`")
                });
            }
        }
        None
    }
}
