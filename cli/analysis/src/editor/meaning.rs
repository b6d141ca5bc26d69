//! What the text at the cursor stands for: to show it, to go to it, and to find or rename it.

use std::ops::Range;

use scenebake_compiler::Location;
use scenebake_compiler::diagnostics::{DocumentId, Span};
use scenebake_compiler::model::lookups::Binding;
use scenebake_compiler::types::{Form, Part};
use scenebake_core::index::Row;
use scenebake_core::rules::Search;
use scenebake_core::schema::{Body, Type};

use super::expect::{Expect, Guide, MOST_WRAPPERS, Place};
use super::targets::Seeker;
use super::{Open, describe};
use crate::Subject;
use crate::analysis::Analysis;
use crate::tree::Tree;

pub(super) enum Meaning<'a> {
    /// A type, a variant or a field.
    Rust(Part),
    /// A field of an object or of a document, with what it is for.
    OwnField(&'static str),
    /// Where a parameter is declared.
    Parameter(Span),
    /// A prefab, a scene, a model or a constant.
    Document(DocumentId),
    File(String),
    /// An object's own `name`, `key` or `id`.
    Declaration(Row, Subject),
    Reference(Binding<'a>),
}

/// The word or the string at the cursor.
pub(super) struct Found<'a> {
    pub meaning: Meaning<'a>,
    pub range: Range<usize>,
    pub place: Place,
    /// The document, unless it cannot be flattened.
    pub tree: Option<&'a Tree<'a>>,
    /// The object that it is written on.
    pub row: Option<Row>,
}

pub(super) fn at<'a>(
    open: &Open<'_>,
    guide: &Guide<'_>,
    analysis: &'a Analysis<'a>,
    at: usize,
) -> Option<Found<'a>> {
    let sketch = guide.sketch;
    let place = guide.place(at);
    let index = place.slot.piece?;
    let piece = &sketch.pieces[index];
    let range = if piece.opener.is_some() {
        piece.name.clone()
    } else {
        piece.range.clone()
    };
    if at > range.end || range.is_empty() {
        return None;
    }
    let is_here = |tree: &&Tree<'_>| {
        // The data of a `Levels` file is generated, so its spans are not those of the open text.
        matches!(guide.whole, Expect::Data)
            && tree.is_data
            && tree
                .document
                .whole()
                .is_some_and(|whole| whole.bytes_in_text().contains(&at))
    };
    let entries = analysis
        .catalog
        .listing
        .named(open.name)
        .into_iter()
        .chain(analysis.entries_of_table(open.name));
    let data = || {
        entries
            .filter_map(|entry| analysis.tree(entry))
            .find(is_here)
    };
    let tree = open.id.and_then(|id| analysis.tree(id)).or_else(data);
    let start = place
        .around
        .statement
        .map(|statement| sketch.pieces[statement].range.start);
    let row = tree
        .zip(start)
        .and_then(|(tree, start)| open.row_at(tree.fragment, start));
    let meaning = tree
        .and_then(|tree| looked_up(tree, &range))
        .or_else(|| declaration(guide, &place, row?))
        .or_else(|| written(guide, &place, index))?;
    Some(Found {
        meaning,
        range,
        place,
        tree,
        row,
    })
}

/// What the bake has looked up for some bytes.
fn looked_up<'a>(tree: &Tree<'a>, range: &Range<usize>) -> Option<Meaning<'a>> {
    let file = tree.fragment.document;
    let inner = Span {
        file,
        start: range.start as u32,
        end: range.end as u32,
    };
    let meanings = tree.meanings;
    if let Some(binding) = meanings
        .bindings
        .iter()
        .find(|it| it.reference.span.contains(inner))
    {
        return Some(Meaning::Reference(*binding));
    }
    let documents = meanings
        .documents
        .iter()
        .map(|named| (named.span, named.document));
    let is_with = |span: Span| tree.document.node_at(span.start).name() == "With";
    let mut all = documents.chain(meanings.constants.iter().copied());
    if let Some((_, document)) = all.find(|&(span, _)| span.contains(inner) && !is_with(span)) {
        return Some(Meaning::Document(document));
    }
    let (_, file) = meanings
        .files
        .iter()
        .find(|(span, _)| span.contains(inner))?;
    Some(Meaning::File((*file).to_owned()))
}

fn declaration<'a>(guide: &Guide<'_>, place: &Place, row: Row) -> Option<Meaning<'a>> {
    let subject = match guide.sketch.name(place.slot.key?) {
        _ if Some(place.slot.bracket) != place.around.statement => return None,
        "name" => Subject::Name,
        "key" => Subject::Key,
        "id" => Subject::Label,
        _ => return None,
    };
    Some(Meaning::Declaration(row, subject))
}

/// What can be told from the text and the types alone.
fn written<'a>(guide: &Guide<'_>, place: &Place, piece: usize) -> Option<Meaning<'a>> {
    let name = guide.sketch.key_name(piece);
    let own = guide.fragment.map(|fragment| &fragment.parameters[..]);
    let parameter = |list: Option<&[scenebake_compiler::model::fragment::Parameter<'_>]>| {
        Some(Meaning::Parameter(
            list?.iter().find(|it| it.name == name)?.span,
        ))
    };
    if place.slot.is_key && place.interior.has_quoted_keys {
        return parameter(if place.around.statement.is_some() {
            guide.parameters(place.around)
        } else {
            own
        });
    }
    if place.slot.is_key
        && let Some(choice) = place.interior.choice(&name)
    {
        return Some(match &choice.part {
            Some(part) => Meaning::Rust(part.clone()),
            None => Meaning::OwnField(describe::own_field(&guide.whole, &name)),
        });
    }
    let ty = match place.expect {
        Expect::Component
        | Expect::ComponentName
        | Expect::Data
        | Expect::Named
        | Expect::Resource => {
            return Some(Meaning::Rust(Part::new(
                guide.named_type(&place.expect, &name)?,
                "",
                "",
            )));
        }
        Expect::Parameter => return parameter(own),
        Expect::Prefab | Expect::Mixin | Expect::Layer | Expect::Base | Expect::Amended => {
            return guide
                .session
                .catalog()
                .listing
                .named(&name)
                .map(Meaning::Document);
        }
        Expect::LevelFile => {
            let file = guide.session.catalog().listing.file(&name)?;
            return Some(Meaning::File(file.to_owned()));
        }
        Expect::Value(ty, _) => ty,
        _ => return None,
    };
    part_named(guide, ty, &name)
}

/// What a word means where a value of a type is expected.
fn part_named<'a>(
    guide: &Guide<'_>,
    mut ty: scenebake_core::TypeIndex,
    name: &str,
) -> Option<Meaning<'a>> {
    let types = guide.session.types();
    for _ in 0..MOST_WRAPPERS {
        ty = types.schema.without_options(ty).0;
        let Type::Named(definition) = &types.schema[ty] else {
            break;
        };
        ty = match (&definition.body, types.form(ty)) {
            (_, Some(Form::Handle { inline, .. })) => {
                *inline.iter().find(|&&it| types.answers_to(it, name))?
            }
            (_, Some(Form::Observer)) => return Some(Meaning::Rust(Part::new(ty, name, ""))),
            (Body::Enum(variants), _)
                if let Some(variant) = variants.iter().find(|it| it.names.answers_to(name)) =>
            {
                return Some(Meaning::Rust(Part::new(ty, &variant.names.name, "")));
            }
            _ if definition.names.answers_to(name) => {
                return Some(Meaning::Rust(Part::new(ty, "", "")));
            }
            (Body::Struct(fields), _) => fields.newtype()?.ty,
            (Body::Enum(_), _) => break,
        };
    }
    None
}

impl<'a> Found<'a> {
    /// The object that it names, with what of it. In a path or an id, that is the piece at the cursor.
    pub fn object(
        &self,
        analysis: &'a Analysis<'a>,
        text: &str,
        at: usize,
    ) -> Option<(&'a Tree<'a>, Row, Subject)> {
        let binding = match self.meaning {
            Meaning::Declaration(row, subject) => return Some((self.tree?, row, subject)),
            Meaning::Reference(binding) => binding,
            _ => return None,
        };
        let tree = &analysis[binding.tree];
        let reference = binding.reference;
        let mut pieces: Vec<_> = reference.text.split('/').collect();
        let mut row = tree.targets(&binding.target).first().copied();
        let passed = text[self.range.start..at.max(self.range.start)]
            .matches('/')
            .count();
        if matches!(reference.search, None | Some(Search::Path)) && passed + 1 < pieces.len() {
            pieces.truncate(passed + 1);
            let seeker = Seeker {
                holder: binding.holder.unwrap_or(Row::FIRST),
                ..Seeker::of_member(analysis.types, tree.fragment, reference.search)
            };
            row = seeker.find(&pieces.join("/"));
        }
        let last = pieces.last()?.trim();
        let subject = match reference.search {
            None => Subject::Label,
            Some(Search::Path) if last.starts_with("G:") => Subject::Key,
            Some(_) => Subject::Name,
        };
        // A key that is bound later is some other document's.
        let mut keyed = analysis
            .trees()
            .filter_map(|other| Some((other, *other.fragment.keys.get(last.strip_prefix("G:")?)?)));
        let (tree, row) = row.map(|row| (tree, row)).or_else(|| keyed.next())?;
        Some((tree, row, subject))
    }

    /// Where it is defined.
    pub fn definitions(
        &self,
        open: &Open<'_>,
        analysis: &'a Analysis<'a>,
        at: usize,
    ) -> Vec<Location> {
        let sources = analysis.sources;
        let start_of = |file| {
            sources.locate(Span {
                file,
                start: 0,
                end: 0,
            })
        };
        let found = match &self.meaning {
            // A kit does not say where the game's Rust is.
            Meaning::Rust(part) => open
                .describer
                .describe(part)
                .map(|it| it.location)
                .filter(|it| !it.file.is_empty()),
            Meaning::OwnField(_) => None,
            Meaning::Parameter(span) => Some(sources.locate(*span)),
            Meaning::Document(document) => {
                let states = std::iter::successors(Some(*document), |&amend| {
                    analysis.catalog.earlier(amend)
                });
                let document = &states.last().unwrap_or(*document);
                let data = analysis.tree(*document).filter(|tree| tree.is_data);
                let row = data.and_then(|tree| tree.document.whole());
                Some(row.map_or_else(|| start_of(*document), |row| sources.locate(row.head())))
            }
            Meaning::File(file) => Some(Location::of_file(&sources.roots.path_of(file))),
            Meaning::Declaration(..) | Meaning::Reference(_) => {
                let Some((tree, row, _)) = self.object(analysis, open.text, at) else {
                    return Vec::new();
                };
                let rows = match &self.meaning {
                    Meaning::Reference(binding) if tree.targets(&binding.target).len() > 1 => {
                        tree.targets(&binding.target)
                    }
                    _ => &[row][..],
                };
                let mut locations: Vec<_> = rows
                    .iter()
                    .filter_map(|&row| written_at(analysis, tree, row))
                    .collect();
                locations.dedup();
                return locations;
            }
        };
        found.into_iter().collect()
    }
}

/// The statement that makes or places an object, rather than one that patches it.
fn written_at<'a>(analysis: &Analysis<'a>, tree: &Tree<'a>, row: Row) -> Option<Location> {
    use scenebake_compiler::model::document::Role;
    let mut statements = analysis.statements(tree, row);
    let statement = statements.find(|it| it.written.role == Role::Object)?;
    Some(analysis.sources.locate(statement.node().head()))
}
