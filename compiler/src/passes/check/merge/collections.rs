//! Merges into vectors, tuples, lists, sets and maps.

use std::collections::BTreeMap;

use scenebake_core::TypeIndex;
use scenebake_core::schema::Type;

use super::parts::{Entries, Entry};
use super::{Edit, Filled, Joiner, Merger};
use crate::diagnostics::Code;
use crate::model::value::Block;
use crate::passes::check::{Checker, Surroundings};
use crate::syntax::reading::{list_items, named_values};
use crate::syntax::{Kind, Node};

const AXES: [&str; 4] = ["x", "y", "z", "w"];

impl<'a> Merger<'_, 'a> {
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

    pub(super) fn merge_array(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        length: usize,
        old: &Filled<'a>,
        inside: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let stated = self.positions(node, length)?;
        let is_edited =
            |first, block: &Block<'_>| stated.range(first..first + block.count).next().is_some();
        let mut entries = self
            .check
            .splitter(old)?
            .entries(length, ty, None, &is_edited)?;
        for (position, node) in stated {
            let (item, _) = entries.open.get_mut(&position)?;
            *item = self.patch_item(node, ty, item.clone(), inside.at(&position.to_string()));
        }
        let mut joiner = Joiner::new(self.check);
        joiner.entries(&[], &entries, &[], false);
        Some(joiner.finish(node.span()))
    }

    /// What a `Merge` states for some of so many items, with `at` or by their axes.
    pub(super) fn positions(
        &mut self,
        node: Node<'a>,
        count: usize,
    ) -> Option<BTreeMap<usize, Node<'a>>> {
        // It is the `(x, y)` of a position.
        if !node.is_named("Merge") {
            let mut stated = BTreeMap::new();
            stated.extend(node.items().enumerate());
            return Some(stated);
        }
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
        let [prepend, append, remove, at, without, matching] = named_values(
            node,
            "Merge",
            &["prepend", "append", "remove", "at", "without", "matching"],
            &mut self.check.problems,
        )?;
        let mut splitter = self.check.splitter(old)?;
        let count = splitter.number()?;
        // A removed item has no node.
        let mut edits = BTreeMap::new();
        for (index, node) in self.by_index(at, count)? {
            edits.insert(index, Some(node));
        }
        for index_node in self.listed(remove)? {
            if edits.insert(self.index(index_node, count)?, None).is_some() {
                return self.report_repeated(index_node, "item");
            }
        }

        for (pattern, index, node) in self.edits_by_value([without, matching], ty, old, inside)? {
            if edits.insert(index, node).is_some() {
                return self.report_repeated(pattern, "item");
            }
        }

        let is_edited =
            |first, block: &Block<'_>| edits.range(first..first + block.count).next().is_some();
        let mut entries = splitter.entries(count, ty, None, &is_edited)?;
        let first = self.new_items(prepend, ty, inside)?;
        for (index, node) in edits {
            let (item, _) = entries.open.remove(&index)?;
            entries
                .open
                .extend(node.map(|node| (index, (self.patch_item(node, ty, item, inside), None))));
        }
        let last = self.new_items(append, ty, inside)?;
        Some(self.join(node, &first, &entries, &last))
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
        let mut stated = Vec::new();
        for list in [prepend, append, remove] {
            let nodes = self.listed(list)?;
            stated.push(self.stated_keys(nodes, ty, inside));
        }
        let (mut entries, mut keys) = self.open_keys(&old, ty, None, stated.iter().flatten())?;
        self.remove_keys(&stated[2], &keys, &mut entries)?;

        let mut ends = [Vec::new(), Vec::new()];
        for (end, stated) in ends.iter_mut().zip(stated) {
            for (node, item) in stated {
                if self
                    .find_key(&keys, &item)
                    .is_some_and(|place| entries.open.contains_key(&place))
                    || !keys.mention(self, &item)
                {
                    self.check.problems.add(
                        Code::Repeated,
                        node.span(),
                        "the set has this item already",
                    );
                }
                end.push((item, None));
            }
        }
        Some(self.join(edit.node, &ends[0], &entries, &ends[1]))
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
        let removed = self.listed(remove)?;
        let removed = self.stated_keys(removed, key_type, inside);
        let (key_nodes, nodes): (Vec<_>, Vec<_>) = self.mapped(at)?.into_iter().unzip();
        let stated = self.stated_keys(key_nodes, key_type, inside);
        let (mut entries, mut keys) =
            self.open_keys(old, key_type, Some(ty), removed.iter().chain(&stated))?;
        self.remove_keys(&removed, &keys, &mut entries)?;

        let mut added = Vec::new();
        for ((key_node, key), node) in stated.into_iter().zip(nodes) {
            let found = self
                .find_key(&keys, &key)
                .map(|place| entries.open.get_mut(&place));
            if !keys.mention(self, &key) || matches!(found, Some(None)) {
                return self.report_repeated(key_node, "key");
            }
            match found.flatten() {
                Some((_, value)) => *value = Some(self.patch_item(node, ty, value.take()?, inside)),
                None if self.check.is_merge(node, ty) => {
                    self.report(
                        key_node,
                        "the inherited map lacks this key, so there is no value to edit".to_owned(),
                    );
                    return None;
                }
                None => added.push((key, Some(self.check.whole(node, ty, inside)))),
            }
        }
        Some(self.join(node, &[], &entries, &added))
    }

    fn join(
        &self,
        node: Node<'a>,
        before: &[Entry<'a>],
        inherited: &Entries<'a>,
        after: &[Entry<'a>],
    ) -> Filled<'a> {
        let mut joiner = Joiner::new(self.check);
        joiner.entries(before, inherited, after, true);
        joiner.finish(node.span())
    }

    fn new_items(
        &mut self,
        list: Option<Node<'a>>,
        ty: TypeIndex,
        inside: Surroundings<'a>,
    ) -> Option<Vec<Entry<'a>>> {
        let nodes = self.listed(list)?;
        Some(
            nodes
                .into_iter()
                .map(|node| (self.check.whole(node, ty, inside), None))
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
