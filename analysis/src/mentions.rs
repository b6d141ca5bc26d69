//! Who refers to an object, or names a prefab or a scene.

use foldhash::HashSet;
use scenebake_compiler::diagnostics::Span;
use scenebake_compiler::model::document::{Field, Role};
use scenebake_compiler::model::fragment::{Attach, Fragment};
use scenebake_compiler::model::lookups::{Binding, Purpose};
use scenebake_compiler::model::value::{Fill, Target};
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error, Location};
use scenebake_core::index::Row;
use serde::Serialize;

use crate::analysis::{Analysis, Tree};
use crate::late::Late;
use crate::{Identity, analyse, diagnostics};

#[derive(Serialize)]
pub struct Mention {
    /// `reference`, `late`, `override` or `carrier` for an object; `instance`, `layer` or `value` for a document.
    pub kind: &'static str,
    /// The entry in which it has this meaning.
    pub entry: String,
    pub holder: Option<Identity>,
    /// As it is written.
    pub text: String,
    pub location: Location,
}

/// The mentions of one of an entry's objects, or of the entry itself.
pub fn mentions(
    session: &mut Session,
    entry: &str,
    object: Option<&str>,
) -> Result<(Vec<Mention>, Vec<Diagnostic>), Error> {
    let (mut mentions, baked) = analyse(session, |analysis| match object {
        Some(object) => analysis
            .entry(entry)
            .and_then(|tree| Ok(of_object(analysis, tree, analysis.select(tree, object)?))),
        None => {
            let wanted = analysis.document(entry)?;
            let named = analysis
                .trees()
                .flat_map(|tree| tree.meanings.documents.iter().map(move |it| (tree, it)));
            let kind = |is_scene: Option<bool>| {
                is_scene.map_or("value", |it| if it { "layer" } else { "instance" })
            };
            let named = named.filter(|(_, it)| it.document == wanted);
            Ok(named
                .map(|(tree, named)| {
                    mention(analysis, kind(named.is_scene), tree, None, named.span)
                })
                .collect())
        }
    })?;
    mentions.sort_by(|a, b| (&a.entry, &a.location).cmp(&(&b.entry, &b.location)));
    Ok((mentions, diagnostics(&baked).to_vec()))
}

fn mention(
    analysis: &Analysis<'_>,
    kind: &'static str,
    tree: &Tree<'_>,
    holder: Option<Row>,
    span: Span,
) -> Mention {
    let (text, location) = (
        analysis.node(span).text().to_owned(),
        analysis.sources.locate(span),
    );
    Mention {
        kind,
        entry: tree.name.to_owned(),
        holder: holder.map(|row| tree.identity(row)),
        text,
        location,
    }
}

fn of_object<'a>(analysis: &Analysis<'a>, tree: &Tree<'a>, row: Row) -> Vec<Mention> {
    let (fragment, mut found) = (tree.fragment, Vec::new());
    // In the entry itself, what is left after all patches.
    let mut seen = HashSet::default();
    for fill in live_fills(fragment) {
        if let Fill::Reference {
            reference,
            holder,
            target,
        } = fill
            && tree.targets(&target).binary_search(&row).is_ok()
            && seen.insert((reference.span, holder))
        {
            found.push(mention(
                analysis,
                "reference",
                tree,
                Some(holder),
                reference.span,
            ));
        }
    }
    let patches = analysis
        .statements(tree, row)
        .filter(|it| it.written.role == Role::Patch);
    found.extend(
        patches
            .filter_map(|it| it.get(Field::At))
            .map(|at| mention(analysis, "override", tree, None, at.span())),
    );
    let carried = fragment
        .instances
        .iter()
        .filter(|it| it.attach == Attach::CarriedBy(row));
    found
        .extend(carried.map(|it| mention(analysis, "carrier", tree, Some(it.row), it.attach_span)));

    // In other entries, what refers to a copy of it.
    let is_copy = |binding: &Binding<'a>| {
        let (other, is_it) = (&analysis[binding.tree], |(it, from): (&Tree<'a>, Row)| {
            std::ptr::eq(it, tree) && from == row
        });
        other
            .targets(&binding.target)
            .iter()
            .any(|&target| analysis.origins(other, target).any(is_it))
    };
    let mut lists = foldhash::HashMap::default();
    for other in analysis.trees().filter(|other| !std::ptr::eq(*other, tree)) {
        for binding in other.meanings.bindings.iter().filter(|it| match it.target {
            Target::List(list) => *lists.entry((it.tree, list)).or_insert_with(|| is_copy(it)),
            _ => is_copy(it),
        }) {
            let (kind, holder) = match binding.purpose {
                Purpose::Reference => ("reference", Some(binding.holder)),
                Purpose::Override => ("override", None),
                Purpose::Carrier => ("carrier", None),
            };
            found.push(mention(
                analysis,
                kind,
                other,
                holder,
                binding.reference.span,
            ));
        }
    }
    let late = Late::new(analysis);
    let late = late
        .bindings()
        .filter(|&it| late.foresee(it).iter().any(is_copy));
    found.extend(late.map(|it| {
        mention(
            analysis,
            "late",
            &analysis[it.tree],
            Some(it.holder),
            it.reference.span,
        )
    }));
    found
}

/// The fills of components and instance properties, with those of the arguments and defaults that they use.
fn live_fills<'a>(fragment: &Fragment<'a>) -> Vec<Fill<'a>> {
    let (mut fills, mut seen, mut next) = (fragment.fills.clone(), HashSet::default(), 0);
    while let Some(&fill) = fills.get(next) {
        if let Some(argument) = fragment.argument_of(fill).filter(|&it| seen.insert(it)) {
            fills.extend(fragment.fills_of(fragment.arguments[argument.place()]));
        }
        next += 1;
    }
    fills
}
