//! Names of prefabs, scenes and files. Each that is found is noted in the lookups.

use scenebake_core::assets::split_label;
use scenebake_core::{AssetPath, Guid};

use super::Checker;
use crate::diagnostics::{Code, DocumentId};
use crate::import::{DocumentKind, inline};
use crate::model::lookups::NamedDocument;
use crate::syntax::Node;
use crate::syntax::reading::list_items;

impl<'a> Checker<'a> {
    /// The document that a name or an `Id(…)` means. `wanted` is the kind that it must be, if
    /// only one will do.
    pub fn document(&mut self, node: Node<'a>, wanted: Option<DocumentKind>) -> Option<DocumentId> {
        let by_id = node.argument_of("Id");
        self.lookups.asks_by_id |= by_id.is_some();
        let text = self.string(by_id.unwrap_or(node))?;
        let Some(document) = self.context.catalog.find(node) else {
            self.report_unknown_document(node, text, wanted);
            return None;
        };

        let span = node.span();
        let (name, kind) = (
            &self.context.catalog[document].name,
            self.context.catalog.kind(document),
        );
        if kind == DocumentKind::Mixin && wanted.is_none_or(|wanted| wanted == DocumentKind::Prefab)
        {
            self.problems
                .add(Code::Mixin, span, format!("`{name}` can only be mixed in"))
                .hint("list it in `mixins`");
            return None;
        }
        let fits = match wanted {
            Some(wanted @ (DocumentKind::Scene | DocumentKind::Data)) => kind == wanted,
            Some(DocumentKind::Mixin) => kind != DocumentKind::Data && !kind.is_scene(),
            _ => kind != DocumentKind::Data,
        };
        if !fits {
            self.problems.add(
                Code::UnknownAsset,
                span,
                format!("`{name}` is a {}, not a {}", kind.noun(), noun_of(wanted)),
            );
            return None;
        }
        let id = match by_id {
            Some(_) => Guid::parse(text.trim()),
            None => None,
        };
        self.lookups.documents.insert((document, id));
        let named = NamedDocument {
            span,
            document,
            wanted,
        };
        self.record(|meanings| meanings.documents.push(named));
        Some(document)
    }

    /// The variant that a `With` is, which is checked when that is baked.
    pub(super) fn inline_variant(&mut self, node: Node<'a>) -> Option<DocumentId> {
        if !inline::is_with(node) {
            return self.mismatch(node, "`With(prefab: \"name\", args: {…})`");
        }
        let span = node.span();
        let Some(document) = self.context.catalog.listing.named(&inline::name_of(node)) else {
            let message = format!("`With` nests more than {} deep", inline::MOST_NESTED);
            self.problems.add(Code::Limit, node.head(), message);
            return None;
        };
        self.lookups.documents.insert((document, None));
        self.record(|meanings| {
            meanings.documents.push(NamedDocument {
                span,
                document,
                wanted: None,
            });
        });
        Some(document)
    }

    fn report_unknown_document(
        &mut self,
        node: Node<'a>,
        text: &str,
        wanted: Option<DocumentKind>,
    ) {
        let catalog = self.context.catalog;
        let kind = noun_of(wanted);
        if node.argument_of("Id").is_none() {
            let message = format!("no {kind} is named `{text}`");
            self.problems
                .add(Code::UnknownAsset, node.span(), message)
                .misspelt = Some(text.to_owned());
            return;
        }
        // The id may be that of a document that could not be read, which a whole bake reports.
        let is_explained = catalog.has_unreadable && self.context.config.only.is_empty();
        if !is_explained {
            let message = format!("no {kind} has the id `{text}`");
            self.problems.add(Code::UnknownAsset, node.span(), message);
        }
    }

    /// The layers that the document lists, if it is a scene.
    pub fn layers(&mut self) -> Vec<DocumentId> {
        let mut layers = Vec::new();
        if !self.context.has_scene_header {
            return layers;
        }
        for node in list_items(&mut self.problems, self.context.document.params_or_layers()) {
            let Some(layer) = self.document(node, Some(DocumentKind::Scene)) else {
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

    /// Those that the document lists, if it is a scene.
    pub fn extern_keys(&mut self) -> Vec<&'a str> {
        let list = self
            .context
            .document
            .properties_or_keys()
            .filter(|_| self.context.has_scene_header);
        let keys = list_items(&mut self.problems, list);
        keys.filter_map(|node| Some(self.string(node)?.trim()))
            .collect()
    }

    /// A file that is under the asset root, and the label that follows its path.
    pub(super) fn file(&mut self, node: Node<'a>) -> Option<(&'a str, Option<&'a str>)> {
        let listing = &self.context.catalog.listing;
        let file = self.string(node.argument_of("AssetPath").unwrap_or(node))?;
        let span = node.span();
        if file.contains('\\') {
            let message = "an asset path has `/`, never a backslash";
            self.problems.add(Code::MissingFile, span, message);
            return None;
        }
        if AssetPath::new(file).is_none() {
            let message = "an asset path cannot leave the asset root, or have a `:`";
            self.problems.add(Code::MissingFile, span, message);
            return None;
        }
        let (file, label) = if listing.file(file).is_some() {
            (file, None)
        } else {
            split_label(file)
        };
        let Some(file) = listing.file(file) else {
            let message = format!("there is no file `{file}` under the asset root");
            self.problems.add(Code::MissingFile, span, message).misspelt = Some(file.to_owned());
            return None;
        };
        self.lookups.files.insert(file);
        self.record(|meanings| meanings.files.push((span, file)));
        if let Some(label) = label {
            self.note_label(node, file, label);
        }
        Some((file, label))
    }
}

/// What messages call the documents that may stand where one of a kind is wanted.
fn noun_of(wanted: Option<DocumentKind>) -> &'static str {
    match wanted {
        None => "prefab or scene",
        Some(DocumentKind::Mixin) => "prefab",
        Some(kind) => kind.noun(),
    }
}
