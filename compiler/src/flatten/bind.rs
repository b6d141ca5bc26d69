//! Binds the open references, by the rules that the running game uses. One that leaves a prefab stays open.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use scenebake_core::rules::names::{self, Origin, Selection};
use scenebake_core::rules::path::{Hit, Miss};
use scenebake_core::rules::{Hierarchy, Scope, Search};
use scenebake_core::schema::NameRule;

use super::matches::{FEW, Memory};
use super::validate::has;
use super::{Flattener, explain};
use crate::diagnostics::{Code, Problem};
use crate::document::list_items;
use crate::fragment::IdMiss;
use crate::trail::{Binding, Purpose};
use crate::value::{Link, Slot, Target};

/// Where the names of a path start, the names, and the component that is asked for.
type Descent<'a> = (Option<u32>, &'a str, Option<&'a str>);

#[derive(Default)]
struct Binder<'a> {
    extern_keys: HashSet<&'a str>,
    names: Memory<'a>,
    paths: HashMap<Descent<'a>, Result<Hit<u32>, Miss<u32>>>,
    /// Equal lists are stored once.
    lists: HashMap<Vec<u32>, u32>,
    listed_rows: u64,
}

impl<'a> Flattener<'a> {
    pub(super) fn bind(&mut self) {
        if !self.check.context.config.keeps_trail {
            self.bind_plain_ids();
        }
        let mut binder = Binder::default();
        for node in list_items(
            &mut self.check.problems,
            self.document.properties_or_keys().filter(|_| self.is_scene),
        ) {
            binder
                .extern_keys
                .extend(self.check.string(node).map(str::trim));
        }
        for index in 0..self.out.slots.len() + self.out.argument_slots.len() {
            let Slot::Reference {
                link,
                holder,
                target: Target::Open,
            } = *self.out.slot_mut(index)
            else {
                continue;
            };
            let target = match link.search {
                None => self.bind_id(link, holder),
                Some(Search::Path) => self.bind_path(link, holder, &mut binder),
                Some(search) => self.bind_name(link, search, holder, &mut binder),
            };
            self.check.record(|trail| match target {
                Some(target) => trail.bindings.push(Binding {
                    link,
                    purpose: Purpose::Reference,
                    tree: self.out.document,
                    holder,
                    target,
                }),
                None => trail.faults.push((link.span, holder)),
            });
            *self.out.slot_mut(index) = target.map_or(Slot::Missing, |target| Slot::Reference {
                link,
                holder,
                target,
            });
        }
    }

    /// Binds the ids that simply find their object, on all threads. The rest are left to be reported.
    fn bind_plain_ids(&mut self) {
        let mut all = [
            std::mem::take(&mut self.out.slots),
            std::mem::take(&mut self.out.argument_slots),
        ];
        let (tree, types) = (&self.out, self.check.context.types);
        for slots in all.iter_mut().filter(|slots| slots.len() > 4096) {
            slots.par_iter_mut().for_each(|slot| {
                if let Slot::Reference {
                    link,
                    target: target @ Target::Open,
                    ..
                } = slot
                    && link.search.is_none()
                    && let Some(row) = tree
                        .by_id(link.text)
                        .ok()
                        .filter(|&row| has(types, tree.fields(row), link.component))
                {
                    *target = Target::Row(row);
                }
            });
        }
        [self.out.slots, self.out.argument_slots] = all;
    }

    /// Reports a fault of a reference, once however often its prefab is placed.
    fn fault(
        &mut self,
        code: Code,
        link: &'a Link<'a>,
        holder: u32,
        message: String,
    ) -> Option<&mut Problem> {
        self.check
            .record(|trail| trail.faults.push((link.span, holder)));
        let problems = &mut self.check.problems;
        if !problems.is_first(code, link.span) {
            return None;
        }
        if code == Code::Unresolved {
            self.misses.push((problems.list.len(), link));
        }
        let wants_trace = problems.wants_hints() && link.span.file != self.out.document;
        let problem = problems.add(code, link.span, message);
        if wants_trace {
            self.out.trace(problem, holder, link.span.file);
        }
        Some(problem)
    }

    fn unresolved(
        &mut self,
        link: &'a Link<'a>,
        holder: u32,
        (message, hint): (String, Option<String>),
    ) -> Option<Target> {
        self.fault(Code::Unresolved, link, holder, message)?
            .maybe_hint(hint);
        None
    }

    fn bind_id(&mut self, link: &'a Link<'a>, holder: u32) -> Option<Target> {
        match self.out.by_id(link.text) {
            Ok(row)
                if has(
                    self.check.context.types,
                    self.out.fields(row),
                    link.component,
                ) =>
            {
                return Some(Target::Row(row));
            }
            Ok(row) => _ = self.lacks_component(link, row),
            Err(IdMiss::Opaque) => {}
            Err(IdMiss::Removed) => {
                _ = self.fault(
                    Code::RemovedTarget,
                    link,
                    holder,
                    "the object with this id is removed".to_owned(),
                )
            }
            Err(miss) => {
                _ = self.unresolved(link, holder, explain::id_miss(&self.check.problems, &miss))
            }
        }
        None
    }

    fn bind_path(
        &mut self,
        link: &'a Link<'a>,
        holder: u32,
        binder: &mut Binder<'a>,
    ) -> Option<Target> {
        let (path, tree, types) = (link.path()?, &self.out, self.check.context.types);
        let accept = &|row| has(types, tree.fields(row), link.component);
        let found = path.climb(tree, Some(holder), accept).and_then(|start| {
            let last = path.names.rsplit('/').next().unwrap_or_default().trim();
            if last.is_empty()
                || tree
                    .named(last, start.map_or(Scope::Everywhere, Scope::Subtree))
                    .len()
                    <= FEW
            {
                return path.descend(tree, start, accept);
            }
            *binder
                .paths
                .entry((start, path.names, link.component))
                .or_insert_with(|| path.descend(tree, start, accept))
        });
        match found {
            Ok(Hit { target, tied }) => {
                let places = tied.map(|other| [target, other].map(|row| tree.fields(row).span));
                if let Some([first, other]) = places
                    && let Some(problem) = self.fault(
                        Code::Tie,
                        link,
                        holder,
                        format!("`{}` matches several objects at the same depth", link.text),
                    )
                {
                    problem
                        .note(first, "this one is used")
                        .note(other, "this one matches too")
                        .hint("lengthen the path, or use an `Id`");
                }
                Some(Target::Row(target))
            }
            Err(Miss::Key | Miss::Ancestor | Miss::Up) if !self.is_scene => Some(Target::Open),
            Err(Miss::Key) if path.key.is_some_and(|key| binder.extern_keys.contains(key)) => {
                Some(Target::Open)
            }
            Err(Miss::Rejected(row)) => {
                self.lacks_component(link, row);
                None
            }
            Err(Miss::Key | Miss::Ancestor) if tree.hides_objects(None) => None,
            Err(Miss::Names(start)) if tree.hides_objects(start) => None,
            Err(miss) => match path.search(tree, Some(holder), &|_| true) {
                Ok(hit) => {
                    self.lacks_component(link, hit.target);
                    None
                }
                Err(_) => self.unresolved(
                    link,
                    holder,
                    explain::path_miss(&self.check.problems, tree, link.text, path, miss),
                ),
            },
        }
    }

    fn bind_name(
        &mut self,
        link: &'a Link<'a>,
        search: Search,
        holder: u32,
        binder: &mut Binder<'a>,
    ) -> Option<Target> {
        let (tree, types) = (&self.out, self.check.context.types);
        let accept = &|row| has(types, tree.fields(row), link.component);
        let nearest = search == Search::Nearest || (search == Search::Name && link.rule.nearest);
        let selection = match search {
            Search::Every if !self.is_scene => return Some(Target::Open),
            Search::Every => Some(Selection {
                except: Some(holder).filter(|_| link.rule.skip_owner),
                ..Selection::every(link.text)
            }),
            _ => names::select(
                tree,
                link.text,
                Origin::Holder(holder),
                NameRule {
                    nearest,
                    ..link.rule
                },
                &mut |it| {
                    !it.local
                        && binder
                            .names
                            .get(tree, it, link.component, accept)
                            .without(it.except)
                            .next()
                            .is_some()
                },
            ),
        };
        let Some(selection) = selection else {
            return self.name_miss(link, holder, binder);
        };
        let (matches, except) = (
            binder.names.get(tree, &selection, link.component, accept),
            selection.except,
        );
        if search.is_list() {
            let is_whole = except.is_none_or(|holder| matches.rows.binary_search(&holder).is_err());
            if let Some(list) = matches.list.filter(|_| is_whole) {
                return Some(Target::List(list));
            }
            let rows = if binder.listed_rows == u64::MAX {
                Vec::new()
            } else {
                matches.without(except).collect()
            };
            let list = store_list(
                &mut self.out.lists,
                &mut binder.lists,
                &mut binder.listed_rows,
                rows,
            );
            matches.list = matches.list.or(is_whole.then_some(list));
            let limit = self.check.context.config.limits.objects;
            if binder.listed_rows > limit
                && std::mem::replace(&mut binder.listed_rows, u64::MAX) != u64::MAX
            {
                self.fault(
                    Code::Limit,
                    link,
                    holder,
                    format!("lists like this one hold more than the `objects` limit of {limit}"),
                );
            }
            return Some(Target::List(list));
        }
        if nearest {
            return matches
                .nearest(tree, tree.position(holder), except)
                .map(Target::Row);
        }
        let candidates: Vec<_> = matches
            .without(except)
            .take(if search == Search::First { 1 } else { 5 })
            .collect();
        if let [only] = candidates[..] {
            return Some(Target::Row(only));
        }
        let notes: Vec<_> = candidates
            .iter()
            .map(|&row| {
                (
                    tree.fields(row).span,
                    format!("it could be `{}`", tree.path_of(row)),
                )
            })
            .collect();
        let problem = self.fault(
            Code::Ambiguous,
            link,
            holder,
            format!("several objects answer to `{}`", link.text),
        )?;
        problem.hint(explain::AMBIGUOUS).notes.extend(notes);
        None
    }

    fn name_miss(
        &mut self,
        link: &'a Link<'a>,
        holder: u32,
        binder: &mut Binder<'a>,
    ) -> Option<Target> {
        let (tree, name, inside_only) = (&self.out, link.text, link.rule.inside_only);
        if !self.is_scene && !inside_only {
            return Some(Target::Open);
        } else if link.search.is_some_and(Search::is_list) {
            return Some(Target::List(store_list(
                &mut self.out.lists,
                &mut binder.lists,
                &mut binder.listed_rows,
                Vec::new(),
            )));
        } else if tree.hides_objects(inside_only.then_some(holder)) {
            return None;
        }
        self.unresolved(
            link,
            holder,
            explain::name_miss(
                &self.check.problems,
                tree,
                name,
                Some(holder),
                link.rule,
                link.component,
            ),
        )
    }
}

fn store_list(
    lists: &mut Vec<Vec<u32>>,
    known: &mut HashMap<Vec<u32>, u32>,
    total: &mut u64,
    rows: Vec<u32>,
) -> u32 {
    *known.entry(rows).or_insert_with_key(|rows| {
        *total = total.saturating_add(rows.len() as u64);
        lists.push(rows.clone());
        lists.len() as u32 - 1
    })
}
