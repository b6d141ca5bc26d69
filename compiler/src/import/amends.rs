//! Puts each `Amend` in the place of the document that it patches, which stays as its base under another name.

use std::collections::BTreeMap;
use std::sync::Arc;

use scenebake_core::Guid;

use super::DocumentKind;
use super::source::{Amends, Source};
use super::sources::Sources;
use crate::diagnostics::{Code, Diagnostic, DocumentId, Location, Note, Problems, Span};
use crate::input::mods::Mod;
use crate::input::unicode::composed;
use crate::syntax::reading::{expected, list_items};
use crate::syntax::{Kind, Node};

/// An `Amend`, as far as it has to be read to find its place.
struct Heading {
    source: Source,
    owner: Arc<Mod>,
    /// The place of its mod among all.
    rank: usize,
    target: String,
    target_span: Span,
    when: Vec<String>,
}

impl Heading {
    fn read(source: &Source, mods: &[Arc<Mod>], problems: &mut Problems) -> Option<Self> {
        let syntax = source.syntax(DocumentId::FIRST)?;
        let whole = syntax.node(0);
        if whole.kind() != Kind::Struct || !matches!(whole.name(), "" | "Amend") {
            expected(problems, whole, "`Amend(of: \"name\", …)`");
            return None;
        }
        let Some(of) = whole.field("of") else {
            problems.add(Code::MissingField, whole.head(), "an `Amend` needs an `of`");
            return None;
        };
        let items = list_items(problems, whole.field("when"));
        let mut name_in = |node: Node<'_>| {
            if node.string().is_none() {
                expected(problems, node, "a name, in quotes");
            }
            Some(composed(&node.string()?).into_owned())
        };
        let owner = source.owner.clone()?;
        Some(Self {
            source: source.clone(),
            rank: mods.iter().position(|other| *other == owner)?,
            owner,
            target: name_in(of)?,
            target_span: of.span(),
            when: items.map(name_in).collect::<Option<_>>()?,
        })
    }

    fn fault(&self, code: Code, message: String) -> Diagnostic {
        Diagnostic::new(code, message).at(Some(self.source.locate(self.target_span)))
    }
}

impl Sources {
    /// It needs the documents in order of name, and leaves them so.
    pub(super) fn apply_amends(&mut self, amends: Vec<Arc<Source>>, mods: &[Arc<Mod>]) {
        let mut headings = Vec::new();
        for source in amends {
            let mut problems = source.tree().problems_in(DocumentId::FIRST);
            let heading = Heading::read(&source, mods, &mut problems);
            headings.extend(heading.filter(|_| !problems.has_errors()));
            let faults = problems.list.into_iter();
            self.diagnostics
                .extend(faults.map(|problem| problem.diagnose(|span| source.locate(span))));
        }
        headings.sort_by_key(|heading| (heading.rank, !heading.when.is_empty()));

        let (mut superseded, mut counts) = (Vec::new(), BTreeMap::<_, u32>::new());
        for mut heading in headings {
            // One that does not apply counts too, so that no GUID depends on which other mods are on.
            let count = counts
                .entry((heading.rank, heading.target.clone()))
                .or_default();
            *count += 1;
            let namespace = if *count == 1 {
                heading.owner.name.clone()
            } else {
                heading.source.name.clone()
            };
            if heading
                .when
                .iter()
                .all(|name| mods.iter().any(|it| it.name == *name))
            {
                // It is written for the mods that it waits for.
                let mut owner = Mod::clone(&heading.owner);
                owner.follows.extend_from_slice(&heading.when);
                heading.source.owner = Some(owner.into());
                self.apply_amend(heading, namespace, &mut superseded);
            }
        }
        self.documents.extend(superseded);
        self.documents.sort_by(|a, b| a.name.cmp(&b.name));
    }

    /// Adds the document whose place it takes to those that are `superseded`.
    fn apply_amend(
        &mut self,
        heading: Heading,
        namespace: String,
        superseded: &mut Vec<Arc<Source>>,
    ) {
        let Ok(place) = self.place_of(&heading.target) else {
            return self.amend_constant(heading);
        };
        let mut earlier = Source::clone(&self.documents[place]);
        earlier.name = format!("{} (before {})", heading.target, heading.source.name);
        let refusal = if earlier.kind.waits_to_be_named() {
            Some(
                "only a document can be amended; amend one that places this, or replace the file"
                    .to_owned(),
            )
        } else {
            self.place_of(&earlier.name)
                .is_ok()
                .then(|| format!("a document is named `{}`", earlier.name))
        };
        if let Some(message) = refusal {
            return self.diagnostics.push(heading.fault(Code::Amend, message));
        }
        let first = superseded
            .iter()
            .find(|it| it.entry_name() == heading.target);
        self.warn_of_replacement(&heading, first.map_or(&earlier, |first| first));
        earlier.former_name = Some(heading.target.clone());

        let mut amend = heading.source;
        let amends = Amends {
            earlier: earlier.name.clone(),
            namespace,
            ..earlier
                .amends
                .clone()
                .unwrap_or_else(|| header_of(&earlier))
        };
        amend.data = earlier.data.as_ref().map(|part| {
            let syntax = amend.syntax(DocumentId::FIRST);
            part.amended_by(
                syntax
                    .as_ref()
                    .and_then(|syntax| syntax.node(0).field("value")),
            )
        });
        amend.hash_also(&amends);
        (amend.name, amend.kind, amend.amends) = (heading.target, earlier.kind, Some(amends));
        self.documents[place] = amend.into();
        superseded.push(earlier.into());
    }

    fn place_of(&self, name: &str) -> Result<usize, usize> {
        self.documents
            .binary_search_by(|source| source.name.as_str().cmp(name))
    }

    /// It is carried out when the constants are read, as only then their rows are known.
    fn amend_constant(&mut self, heading: Heading) {
        let is_in = |file: &&Arc<Source>| {
            let rest = heading.target.strip_prefix(&file.name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let Some(file) = self.constants.iter().find(is_in).cloned() else {
            let all = self.documents.iter().chain(&self.constants);
            let hint = Problems::default()
                .suggest_path(&heading.target, all.map(|source| source.name.as_str()));
            let message = format!(
                "no prefab, scene, data or constant is named `{}`",
                heading.target
            );
            let mut fault = heading.fault(Code::Amend, message);
            fault.hints.extend(hint);
            return self.diagnostics.push(fault);
        };
        self.warn_of_replacement(&heading, &file);
        let mut amend = heading.source;
        amend.name += ".amend.ron";
        amend.amends = Some(Amends {
            earlier: heading.target,
            ..Amends::default()
        });
        self.constants.push(amend.into());
    }

    /// An `Amend` was written against the game's document, and another mod's may be quite different.
    fn warn_of_replacement(&mut self, heading: &Heading, amended: &Source) {
        let own = heading
            .source
            .owner
            .as_ref()
            .expect("an `Amend` comes with a mod");
        // A level is read from another file than the one that was imported.
        let file = self.roots.name_of(&amended.text.path);
        let Some(other) = file.and_then(|file| self.roots.owner_of(&file)) else {
            return;
        };
        let is_replaced = amended.text.path.starts_with(other.folder.join("replace"));
        if is_replaced && !own.is_related_to(other) {
            let message = format!(
                "the mod `{}` amends `{}`, which the mod `{}` replaces",
                own.name, heading.target, other.name
            );
            let mut warning = heading.fault(Code::ModConflict, message);
            warning.notes.push(Note {
                message: "it applies to this".to_owned(),
                location: Location::of_file(&amended.text.path),
            });
            self.diagnostics.push(warning);
        }
    }
}

/// What all that amend a document have to know of it. Its faults are reported when it is read.
fn header_of(source: &Source) -> Amends {
    let Some(syntax) = source.syntax(DocumentId::FIRST) else {
        return Amends::default();
    };
    let whole = match &source.data {
        Some(part) if !part.is_wrapped => return Amends::default(),
        Some(part) => syntax.node(part.node),
        None => syntax.node(0),
    };
    Amends {
        id: whole
            .field("id")
            .and_then(Node::string)
            .and_then(|text| Guid::parse(&text)),
        is_mixin: source.kind == DocumentKind::Prefab
            && whole.field("mixin").and_then(Node::bool) == Some(true),
        ..Amends::default()
    }
}
