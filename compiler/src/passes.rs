//! Runs the passes over the documents that have no current record: parse, schedule, flatten, attach and emit.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use bumpalo::Bump;
use rayon::prelude::*;
use scenebake_core::codec::Bytes;

use crate::cache::{self, Record, Records};
use crate::codegen::Interface;
use crate::config::Config;
use crate::context::{Catalog, Context};
use crate::diagnostics::{Code, Diagnostic, Problems, Span};
use crate::document::Document;
use crate::emit::{Emitted, emit};
use crate::flatten::{Findings, flatten};
use crate::fragment::Fragment;
use crate::graph::{self, Needs};
use crate::sources::{DocumentId, Sources};
use crate::trail::{Observer, Trail};
use crate::types::Types;

/// The documents that are parsed, with the problems of each.
struct Parsed<'a> {
    sources: &'a Sources,
    nesting: u64,
    documents: Vec<Document<'a>>,
    problems: Vec<Option<Problems>>,
}

impl Parsed<'_> {
    fn parse(&mut self, is_wanted: impl Fn(usize) -> bool + Sync) {
        let all = self
            .documents
            .par_iter_mut()
            .zip(&mut self.problems)
            .enumerate();
        all.filter(|(index, (_, problems))| problems.is_none() && is_wanted(*index))
            .for_each(|(index, (document, problems))| {
                *document = Document::parse(
                    &self.sources.documents[index],
                    index as DocumentId,
                    self.nesting,
                    problems.insert(Problems::default()),
                )
                .unwrap_or_default();
            });
    }
}

/// Gives each of `wanted`, and what it needs, a record, unless it has an error. Returns the errors, with the warnings
/// of documents that got no record, and how many documents were baked.
pub(crate) fn run(
    config: &Config,
    sources: &Sources,
    types: &Types,
    wanted: &[DocumentId],
    records: &mut Records,
    observer: Observer<'_>,
) -> (Vec<Diagnostic>, usize) {
    let count = sources.documents.len();
    let mut parsed = Parsed {
        sources,
        nesting: config.limits.nesting,
        documents: Vec::new(),
        problems: Vec::new(),
    };
    parsed.documents.resize_with(count, Document::default);
    parsed.problems.resize_with(count, || None);
    parsed.parse(|index| records[index].is_none());
    let mut problems = Problems::default();
    let catalog = catalog(&parsed, records, &mut problems);
    // A record that is dropped here still tells what its unchanged text needs.
    let recorded = |record: &Record| {
        record
            .needs
            .iter()
            .filter_map(|(name, _)| sources.find(name))
            .collect::<Vec<_>>()
    };
    let mut edges: Vec<_> = records
        .iter()
        .map(|record| record.as_ref().map(recorded))
        .collect();
    cache::retain_current(records, &catalog);
    parsed.parse(|index| records[index].is_none());
    let needs_of = |parsed: &Parsed<'_>, index: usize| {
        Needs::of(
            &parsed.documents[index],
            sources.documents[index].is_scene,
            &catalog,
        )
    };
    let mut needs: Vec<_> = (0..count)
        .into_par_iter()
        .map(|index| needs_of(&parsed, index))
        .collect();
    (0..count)
        .filter(|&it| records[it].is_none())
        .for_each(|it| edges[it] = Some(needs[it].documents.keys().copied().collect()));
    let reach = |from: Vec<DocumentId>| {
        graph::depth_first(count, from, |it| {
            edges[it as usize].clone().unwrap_or_default()
        })
        .0
    };
    let stale: Vec<_> = reach(wanted.to_vec())
        .into_iter()
        .filter(|&it| records[it as usize].is_none())
        .collect();
    // What a stale document places is flattened again, though not emitted.
    let mut support: Vec<_> = reach(stale.clone())
        .into_iter()
        .filter(|&it| records[it as usize].is_some())
        .collect();
    support.sort_unstable();
    parsed.parse(|index| support.binary_search(&(index as DocumentId)).is_ok());
    support
        .iter()
        .for_each(|&it| needs[it as usize] = needs_of(&parsed, it as usize));
    let schedule = graph::schedule(&stale, &needs, sources, &config.limits, &mut problems);

    let Parsed {
        documents,
        problems: mut parse_problems,
        ..
    } = parsed;
    let mut arenas: Vec<_> = (0..count).map(|_| Bump::new()).collect();
    let fragments: Vec<_> = (0..count).map(|_| OnceLock::new()).collect();
    let context = &Context {
        config,
        sources,
        types,
        catalog: &catalog,
        documents: &documents,
        fragments: &fragments,
    };
    let (mut arenas, mut results): (Vec<_>, _) =
        (arenas.iter_mut().map(Some).collect(), Vec::new());
    let (done, total) = (
        AtomicUsize::new(0),
        schedule.levels.iter().map(Vec::len).sum(),
    );
    for level in &schedule.levels {
        let readable = level
            .iter()
            .filter(|&&it| documents[it as usize].is_readable);
        let jobs: Vec<_> = readable
            .filter_map(|&it| {
                Some((
                    it,
                    arenas[it as usize].take()?,
                    parse_problems[it as usize].take()?,
                ))
            })
            .collect();
        results.par_extend(
            jobs.into_par_iter()
                .with_max_len(1)
                .map(|(id, arena, problems)| {
                    let (fragment, mut findings) = flatten(
                        context,
                        id,
                        schedule.sizes[id as usize] as usize,
                        arena,
                        problems,
                    );
                    let fragment = context.fragments[id as usize].get_or_init(|| fragment);
                    let emitted = (records[id as usize].is_none() && !fragment.is_faulty)
                        .then(|| emit(context, fragment, &mut findings.problems));
                    config
                        .progress
                        .iter()
                        .for_each(|report| report(done.fetch_add(1, Ordering::Relaxed) + 1, total));
                    (id, findings, emitted.flatten())
                }),
        );
    }
    crate::layers::check(context, &mut results);
    if config.keeps_trail {
        let mut trails: Vec<_> = (0..count).map(|_| Trail::default()).collect();
        for (
            id,
            Findings {
                lookups, problems, ..
            },
            _,
        ) in &mut results
        {
            trails[*id as usize] = Trail {
                problems: problems.list.clone(),
                ..std::mem::take(&mut lookups.trail)
            };
        }
        observer(context, trails);
    }

    let mut diagnostics = Vec::new();
    let unflattened = stale
        .iter()
        .filter_map(|&it| parse_problems[it as usize].take());
    unflattened
        .chain([problems])
        .for_each(|problems| diagnostics.extend(diagnose(sources, problems)));
    for (id, mut findings, emitted) in results
        .into_iter()
        .filter(|(id, ..)| support.binary_search(id).is_err())
    {
        let (is_whole, found) = (
            !findings.problems.has_errors(),
            diagnose(sources, std::mem::take(&mut findings.problems)),
        );
        match (context.fragment(id), emitted.filter(|_| is_whole)) {
            (Some(tree), emitted) if emitted.is_some() || config.is_dry => {
                records[id as usize] = Some(Record {
                    size: schedule.sizes[id as usize],
                    warnings: found,
                    ..record(context, tree, &findings, emitted)
                });
            }
            _ => diagnostics.extend(found),
        }
    }
    // They are in order of need.
    for &id in &stale {
        let keys = needs[id as usize]
            .documents
            .keys()
            .map(|&it| {
                (
                    sources[it].name.clone(),
                    records[it as usize].as_ref().map_or(0, |it| it.key),
                )
            })
            .collect();
        if let Some(record) = &mut records[id as usize] {
            record.needs = keys;
            record.key = cache::key(record);
        }
    }
    (diagnostics, stale.len())
}

fn diagnose(sources: &Sources, problems: Problems) -> Vec<Diagnostic> {
    problems
        .list
        .into_iter()
        .map(|problem| sources.diagnose(problem))
        .chain(problems.located)
        .collect()
}

fn catalog<'a>(parsed: &Parsed<'a>, records: &Records, problems: &mut Problems) -> Catalog<'a> {
    let mut catalog = Catalog {
        sources: parsed.sources,
        ids: Default::default(),
        has_unreadable: false,
    };
    let span = |file: DocumentId| {
        parsed.documents[file as usize].id_node().map_or(
            Span {
                file,
                start: 0,
                end: 0,
            },
            |node| node.span(),
        )
    };
    for ((number, document), record) in (0..).zip(&parsed.documents).zip(records) {
        catalog.has_unreadable |= record.is_none() && !document.is_readable;
        let Some(id) = record.as_ref().map_or(document.id, |record| record.id) else {
            continue;
        };
        let first = *catalog.ids.entry(id).or_insert(number);
        if first != number {
            let message = format!(
                "`{}` and `{}` have the same id",
                parsed.sources[first].name, parsed.sources[number].name
            );
            problems
                .add(Code::Id, span(number), message)
                .note(span(first), "the other is here")
                .hint("give a copied document a new UUID, or none");
        }
    }
    catalog
}

fn record(
    context: &Context<'_>,
    tree: &Fragment<'_>,
    findings: &Findings<'_>,
    emitted: Option<Emitted>,
) -> Record {
    let (sources, source) = (context.sources, &context.sources[tree.document]);
    let names = |documents: &[DocumentId]| {
        documents
            .iter()
            .map(|&it| sources[it].name.clone())
            .collect()
    };
    let id_of = |document: DocumentId| {
        context
            .catalog
            .ids
            .iter()
            .find(|(_, it)| **it == document)
            .map(|(id, _)| *id)
    };
    let named = findings.lookups.documents.iter().map(|&(it, by_id)| {
        (
            sources[it].name.clone(),
            sources[it].is_scene,
            by_id.then(|| id_of(it)).flatten(),
        )
    });
    let (mut named, mut files): (Vec<_>, Vec<_>) = (
        named.collect(),
        findings
            .lookups
            .files
            .iter()
            .map(|&file| file.to_owned())
            .collect(),
    );
    named.sort();
    files.sort();
    let Emitted {
        block,
        types,
        components,
        prefabs,
    } = emitted.unwrap_or_default();
    Record {
        name: source.name.clone(),
        is_scene: source.is_scene,
        text_hash: source.hash,
        id: context.documents[tree.document as usize].id,
        named,
        files,
        objects: tree.objects.len() as u64,
        block: Bytes(block),
        types,
        components,
        prefabs: names(&prefabs),
        layers: names(&findings.layers),
        interface: if context.config.generates_code {
            Interface::of(sources, tree)
        } else {
            Interface::default()
        },
        ..Record::default()
    }
}
