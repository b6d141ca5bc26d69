//! Finds the inherited key of a map, or item of a set, that a `Merge` names. A reference counts by
//! the member that it finds, however it is written.

use foldhash::{HashMap, HashSet};
use scenebake_core::TypeIndex;
use scenebake_core::index::Row;
use scenebake_core::rules::Search;
use scenebake_core::rules::decide::Decision;

use super::parts::Entries;
use super::{Filled, Joiner, Merger, PatchedFill};
use crate::diagnostics::DocumentId;
use crate::model::lookups::{Binding, Purpose};
use crate::model::value::{ArgumentIndex, Body, Fill, Reference, Splice, Target, hash_of_key};
use crate::passes::bind::search::{Finding, Searcher};
use crate::passes::check::Surroundings;
use crate::syntax::Node;

/// What two keys have in common if the bake can tell that they are equal.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Identity<'a> {
    bytes: &'a [u8],
    parts: Vec<Part<'a>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Part<'a> {
    Text(&'a str),
    Prefab(DocumentId),
    /// A row of the prefab.
    Member(Row),
    /// A reference that leaves the prefab.
    Search(Option<Search>, &'a str),
    /// With whether it is the prefab's, and not that of the document which places it.
    Parameter(usize, bool),
    Argument(ArgumentIndex),
    Type(TypeIndex),
    Block(Identity<'a>),
}

/// A key that a `Merge` names.
type StatedKey<'a> = (Node<'a>, Filled<'a>);

/// The keys of one inherited value, but for those in closed blocks.
pub(super) struct Keys<'a> {
    ty: TypeIndex,

    places: HashMap<Identity<'a>, usize>,
    /// Those that the `Merge` has added or edited so far.
    mentioned: HashSet<Identity<'a>>,
}

impl<'a> Keys<'a> {
    /// Returns whether this is the first time.
    pub fn mention(&mut self, merger: &Merger<'_, 'a>, key: &Filled<'a>) -> bool {
        merger
            .identity(key, self.ty)
            .is_none_or(|identity| self.mentioned.insert(identity))
    }
}

impl<'a> Merger<'_, 'a> {
    pub(super) fn stated_keys(
        &mut self,
        nodes: Vec<Node<'a>>,
        ty: TypeIndex,
        inside: Surroundings<'a>,
    ) -> Vec<StatedKey<'a>> {
        self.check.is_in_stated_key = true;
        let keys = nodes
            .into_iter()
            .map(|node| (node, self.check.whole(node, ty, inside)))
            .collect();
        self.check.is_in_stated_key = false;
        keys
    }

    /// Takes apart as much of a map or a set as may have the `stated` keys.
    pub(super) fn open_keys<'k>(
        &self,
        old: &Filled<'a>,
        ty: TypeIndex,
        value: Option<TypeIndex>,
        stated: impl Iterator<Item = &'k StatedKey<'a>>,
    ) -> Option<(Entries<'a>, Keys<'a>)>
    where
        'a: 'k,
    {
        let mut hashes = HashSet::default();
        for (_, key) in stated {
            if let Body::Encoded(bytes, splices) = key.value.body {
                hashes.insert(hash_of_key(bytes, splices));
            }
        }
        let mut splitter = self.check.splitter(old)?;
        let count = splitter.number()?;
        let entries = splitter.entries(count, ty, value, &|_, block| {
            block.keys.iter().any(|key| hashes.contains(key))
        })?;
        let places = entries
            .open
            .iter()
            .filter_map(|(&place, (key, _))| Some((self.identity(key, ty)?, place)))
            .collect();
        Some((
            entries,
            Keys {
                ty,
                places,
                mentioned: HashSet::default(),
            },
        ))
    }

    pub(super) fn remove_keys(
        &mut self,
        removed: &[StatedKey<'a>],
        keys: &Keys<'a>,
        entries: &mut Entries<'a>,
    ) -> Option<()> {
        for (node, key) in removed {
            self.identity(key, keys.ty)?;
            let Some(place) = self.find_key(keys, key) else {
                self.report(
                    *node,
                    "the inherited value lacks this, so it cannot be removed".to_owned(),
                );
                return None;
            };
            if entries.open.remove(&place).is_none() {
                return self.report_repeated(*node, "key");
            }
        }
        Some(())
    }

    /// The place of the inherited key that equals a stated one.
    pub(super) fn find_key(&mut self, keys: &Keys<'a>, key: &Filled<'a>) -> Option<usize> {
        let place = *keys.places.get(&self.identity(key, keys.ty)?)?;
        self.note_meanings(key);
        Some(place)
    }

    /// Tells the tools what the references mean in a value that is only compared.
    pub(super) fn note_meanings(&mut self, stated: &Filled<'a>) {
        for &fill in &stated.fills {
            if let PatchedFill::Stated(Fill::Reference { reference, .. }) = fill
                && let Some(binding) = self.binding_of(reference)
            {
                self.check
                    .record(|meanings| meanings.bindings.push(binding));
            }
        }
    }

    fn binding_of(&self, reference: &'a Reference<'a>) -> Option<Binding<'a>> {
        let placement = self.from.placement;
        let (purpose, member) = (Purpose::Override, self.member_found_by(reference));
        if reference.search.is_some() {
            return Some(Binding::in_placed(
                placement.prefab,
                reference,
                purpose,
                self.from.source,
                member,
            ));
        }
        let target = Target::Row(placement.map(member?)?);
        Some(Binding {
            reference,
            purpose,
            tree: self.from.tree.document,
            holder: Some(placement.row),
            target,
        })
    }

    /// The row of the prefab that a patch's reference means, as the prefab is before the overrides.
    fn member_found_by(&self, reference: &Reference<'a>) -> Option<Row> {
        let (tree, placement) = (self.from.tree, self.from.placement);
        let prefab = placement.prefab;
        if reference.search.is_some() {
            let mut searcher = Searcher::new(self.check.context.types, false, HashSet::default());
            return match searcher.find(prefab, reference, Some(self.from.source)) {
                Finding::Decided(Decision::Bound(target) | Decision::Tied { target, .. }) => {
                    Some(target)
                }
                _ => None,
            };
        }

        // An id is one of this document's, which leads into the prefab through its instantiator.
        let (first, rest) = reference
            .text
            .split_once('/')
            .unwrap_or((reference.text, ""));
        if tree.by_id(first).is_ok_and(|row| row == placement.row) {
            return if rest.is_empty() {
                Some(Row::FIRST)
            } else {
                prefab.by_id(rest).ok()
            };
        }
        prefab.by_id(reference.text).ok().filter(|_| self.is_base())
    }

    fn is_base(&self) -> bool {
        self.from.tree.is_variant && self.from.placement.row == Row::FIRST
    }

    /// `None` if the key is faulty.
    pub(super) fn identity(&self, key: &Filled<'a>, ty: TypeIndex) -> Option<Identity<'a>> {
        let mut joiner = Joiner::new(self.check);
        joiner.part(&self.opened(key.clone(), ty, Surroundings::default()));
        let key = joiner.finish(key.value.span);
        let Body::Encoded(bytes, splices) = key.value.body else {
            return None;
        };

        let mut parts = Vec::new();
        let mut fills = key.fills.iter();
        for &(_, splice) in splices {
            match splice {
                Splice::Text(text) => parts.push(Part::Text(text)),
                Splice::Prefab(document) => parts.push(Part::Prefab(document)),
                Splice::Hole(..) => parts.push(self.part_for(*fills.next()?)?),
                Splice::Type(ty) => parts.push(Part::Type(self.check.context.types.canonical(ty))),
                Splice::Blocks(item, blocks) => {
                    for block in blocks {
                        parts.push(Part::Block(
                            self.identity(&Filled::inherited(block.items, &[]), item)?,
                        ));
                    }
                }
                _ => {}
            }
        }
        Some(Identity { bytes, parts })
    }

    fn part_for(&self, fill: PatchedFill<'a>) -> Option<Part<'a>> {
        let (PatchedFill::Inherited(plain) | PatchedFill::Stated(plain)) = fill;
        let is_inherited = matches!(fill, PatchedFill::Inherited(_));
        Some(match plain {
            Fill::Reference {
                target: Target::Row(row),
                ..
            } => Part::Member(row),
            // An inherited one may have left its mixin, and find a member of another part.
            Fill::Reference { reference, .. }
                if let Some(row) = self.member_found_by(reference) =>
            {
                Part::Member(row)
            }
            Fill::Reference { reference, .. } => Part::Search(reference.search, reference.text),
            // A variant's first parameters are its base's.
            Fill::Parameter(index) => {
                Part::Parameter(index.place(), is_inherited || self.is_base())
            }
            Fill::Argument(index) => Part::Argument(index),
            Fill::Missing => return None,
        })
    }
}
