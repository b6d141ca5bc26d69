//! Merges into vectors, tuples, lists, sets and maps.

use std::collections::BTreeMap;

use scenebake_core::TypeIndex;
use scenebake_core::schema::Type;

use super::{Edit, Filled, Joiner, Merger};
use crate::diagnostics::Code;
use crate::model::document::{list_items, named_values};
use crate::model::value::Splice;
use crate::passes::check::{Checker, Surroundings};
use crate::syntax::{Kind, Node};

const AXES: [&str; 4] = ["x", "y", "z", "w"];

impl<'a> Merger<'_, 'a> {
    /// A tuple or an array.
    pub(super) fn merge_tuple(
        &mut self,
        node: Node<'a>,
        types: &[TypeIndex],
        old: &Filled<'a>,
        inside: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let mut stated = self.positions(node, types.len())?;
        let mut splitter = self.check.splitter(old)?;
        let mut joiner = Joiner::new(self.check);
        for (position, &ty) in types.iter().enumerate() {
            let mut item = splitter.part(ty)?;
            if let Some(node) = stated.remove(&position) {
                item = self.patch_item(node, ty, item, inside.at(&position.to_string()));
            }
            joiner.part(&item);
        }
        Some(joiner.finish(node.span()))
    }

    /// What a `Merge` states for some of so many items, with `at` or by their axes.
    pub(super) fn positions(
        &mut self,
        node: Node<'a>,
        count: usize,
    ) -> Option<BTreeMap<usize, Node<'a>>> {
        if count > AXES.len() || node.pairs().any(|(key, _)| key.is_word("at")) {
            let [at] = named_values(node, "Merge", &["at"], &mut self.check.problems)?;
            return self.by_index(at, count);
        }

        let axes = named_values(node, "Merge", &AXES, &mut self.check.problems)?;
        let mut stated = BTreeMap::new();
        for (position, value) in axes.into_iter().enumerate() {
            let Some(value) = value else { continue };
            if position >= count {
                self.report(
                    value,
                    format!(
                        "the inherited value has {count} items, and so no `{}`",
                        AXES[position]
                    ),
                );
                return None;
            }
            stated.insert(position, value);
        }
        Some(stated)
    }

    pub(super) fn merge_list(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        old: &Filled<'a>,
        inside: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let [prepend, append, remove, at] = named_values(
            node,
            "Merge",
            &["prepend", "append", "remove", "at"],
            &mut self.check.problems,
        )?;
        let inherited = self.check.splitter(old)?.items(ty)?;
        let mut edited = self.by_index(at, inherited.len())?;
        let mut is_removed = vec![false; inherited.len()];
        for index_node in self.listed(remove)? {
            let index = self.index(index_node, inherited.len())?;
            if std::mem::replace(&mut is_removed[index], true) || edited.contains_key(&index) {
                return self.report_repeated(index_node, "item");
            }
        }

        let mut items = self.new_items(prepend, ty, inside)?;
        for (index, item) in inherited.into_iter().enumerate() {
            match edited.remove(&index) {
                Some(node) => items.push(self.patch_item(node, ty, item, inside)),
                None if is_removed[index] => {}
                None => items.push(item),
            }
        }
        items.extend(self.new_items(append, ty, inside)?);

        let mut joiner = Joiner::new(self.check);
        joiner.number(items.len());
        for item in &items {
            joiner.part(item);
        }
        Some(joiner.finish(node.span()))
    }

    /// A set holds a `list` of its items.
    pub(super) fn merge_set(
        &mut self,
        edit: &Edit<'a>,
        list: TypeIndex,
        old: Filled<'a>,
        around: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let Type::List(ty) = self.check.context.types.schema[list] else {
            return self.report_no_parts(edit, "this set");
        };
        let [prepend, append, remove] = named_values(
            edit.node,
            "Merge",
            &["prepend", "append", "remove"],
            &mut self.check.problems,
        )?;
        let old = self.known(edit, old, list, around)?;
        let inside = self.check.deeper(edit.node, around)?.holding(None);
        let inherited = self.check.splitter(&old)?.items(ty)?;
        let mut keys = self.keys_of(inherited.iter(), ty);
        let is_removed = self.remove_keys(remove, &keys, inside)?;

        let mut ends = [Vec::new(), Vec::new()];
        for (end, stated) in ends.iter_mut().zip([prepend, append]) {
            for node in self.listed(stated)? {
                let item = self.new_item(node, ty, inside);
                if self
                    .find_key(&keys, &item)
                    .is_some_and(|place| !is_removed[place])
                    || !keys.mention(self, &item)
                {
                    self.check.problems.add(
                        Code::Repeated,
                        node.span(),
                        "the set has this item already",
                    );
                }
                end.push(item);
            }
        }

        let [mut items, last] = ends;
        items.extend(
            inherited
                .into_iter()
                .zip(is_removed)
                .filter_map(|(item, is_removed)| (!is_removed).then_some(item)),
        );
        items.extend(last);
        Some(self.join_keyed(
            edit.node,
            items.into_iter().map(|item| (item, None)).collect(),
        ))
    }

    pub(super) fn merge_map(
        &mut self,
        node: Node<'a>,
        [key_type, ty]: [TypeIndex; 2],
        old: &Filled<'a>,
        inside: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let [at, remove] =
            named_values(node, "Merge", &["at", "remove"], &mut self.check.problems)?;
        let inherited = self.check.splitter(old)?.pairs(key_type, ty)?;
        let mut keys = self.keys_of(inherited.iter().map(|[key, _]| key), key_type);
        let is_removed = self.remove_keys(remove, &keys, inside)?;

        let mut pairs: Vec<_> = inherited
            .into_iter()
            .map(|[key, value]| (key, Some(value)))
            .collect();
        for (key_node, node) in self.mapped(at)? {
            let key = self.new_item(key_node, key_type, inside);
            let found = self.find_key(&keys, &key);
            if !keys.mention(self, &key) || found.is_some_and(|place| is_removed[place]) {
                return self.report_repeated(key_node, "key");
            }
            match found {
                Some(place) => {
                    let old = pairs[place].1.take()?;
                    pairs[place].1 = Some(self.patch_item(node, ty, old, inside));
                }
                None if self.check.is_merge(node, ty) => {
                    self.report(
                        key_node,
                        "the inherited map lacks this key, so there is no value to edit".to_owned(),
                    );
                    return None;
                }
                None => pairs.push((key, Some(self.new_item(node, ty, inside)))),
            }
        }

        let mut is_removed = is_removed.into_iter();
        pairs.retain(|_| is_removed.next() != Some(true));
        Some(self.join_keyed(node, pairs))
    }

    /// A map, or with no values the list of a set.
    fn join_keyed(
        &self,
        node: Node<'a>,
        entries: Vec<(Filled<'a>, Option<Filled<'a>>)>,
    ) -> Filled<'a> {
        let mut joiner = Joiner::new(self.check);
        joiner.number(entries.len());
        joiner.splice(Splice::MapStart);
        for (key, value) in &entries {
            joiner.key(key);
            if let Some(value) = value {
                joiner.part(value);
            }
        }
        joiner.splice(Splice::MapEnd);
        joiner.finish(node.span())
    }

    fn new_items(
        &mut self,
        list: Option<Node<'a>>,
        ty: TypeIndex,
        inside: Surroundings<'a>,
    ) -> Option<Vec<Filled<'a>>> {
        let nodes = self.listed(list)?;
        Some(
            nodes
                .into_iter()
                .map(|node| self.new_item(node, ty, inside))
                .collect(),
        )
    }

    /// The items of a list that may be omitted.
    pub(super) fn listed(&mut self, list: Option<Node<'a>>) -> Option<Vec<Node<'a>>> {
        let Some(list) = list else {
            return Some(Vec::new());
        };
        self.check.plainly(list, |check, list| {
            Some(list_items(&mut check.problems, Some(list)).collect())
        })
    }

    /// The pairs of a map that may be omitted.
    fn mapped(&mut self, map: Option<Node<'a>>) -> Option<Vec<(Node<'a>, Node<'a>)>> {
        let Some(map) = map else {
            return Some(Vec::new());
        };
        self.check.plainly(map, |check, map| match map.kind() {
            Kind::Map => Some(map.pairs().collect()),
            _ => check.mismatch(map, "a map, such as `{0: 1}`"),
        })
    }

    /// The pairs of an `at` whose keys are indices below `count`.
    fn by_index(
        &mut self,
        at: Option<Node<'a>>,
        count: usize,
    ) -> Option<BTreeMap<usize, Node<'a>>> {
        let mut stated = BTreeMap::new();
        for (key, value) in self.mapped(at)? {
            if stated.insert(self.index(key, count)?, value).is_some() {
                return self.report_repeated(key, "item");
            }
        }
        Some(stated)
    }

    fn index(&mut self, node: Node<'a>, count: usize) -> Option<usize> {
        let number = self.check.plainly(node, Checker::i32)?;
        let index = usize::try_from(number).ok().filter(|&index| index < count);
        if index.is_none() {
            let items = if count == 1 { "item" } else { "items" };
            self.report(
                node,
                format!("the inherited value has {count} {items}, and so no index {number}"),
            )
            .hint("indices start at 0");
        }
        index
    }

    pub(super) fn report_repeated<T>(&mut self, node: Node<'a>, noun: &str) -> Option<T> {
        self.check.problems.add(
            Code::Repeated,
            node.span(),
            format!("the `Merge` names this {noun} twice"),
        );
        None
    }
}
