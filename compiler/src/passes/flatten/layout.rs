//! Gives every object its row, its parent, its instance and the seed of its GUID.
//!
//! It leaves the ids, the placements and the opaque rows complete. A written object has a blank
//! header, a member has its prefab's, and none has fills yet.

use foldhash::HashMap;
use scenebake_core::Guid;
use scenebake_core::index::Row;
use scenebake_core::sorting;

use super::Flattener;
use super::overrides::removal_of;
use crate::diagnostics::{Code, DocumentId, Span};
use crate::import::DocumentKind;
use crate::model::document::{Field, Role, Statement};
use crate::model::fragment::{Attach, Fragment, Id, Ids, Instance, Object, Seed, Step, Term};
use crate::model::rows::Objects;
use crate::passes::schedule::Combination;
use crate::syntax::reading::list_items;
use crate::syntax::{Kind, Node, trimmed};
use crate::threads::list_with_room;

/// About how many bytes an object takes until its entry is written, apart from its values.
pub(super) const STORED_ROW: usize = 160;
/// The same for its place among the ids, or the keys.
const INDEXED: usize = 120;
/// A GUID that takes more `Member` steps is stored as it is. Else each variant of a chain would repeat all
/// that come before it.
const DEEPEST_TERM: u8 = 8;

/// How many siblings of each name have had their GUID from it so far.
pub(super) type Ranks<'a> = HashMap<&'a str, u32>;

/// What gives an object without an `id` its GUID.
pub(super) enum Unnamed<'r, 'a> {
    Ranked(&'r mut Ranks<'a>),
    /// The base and the seed of the member that it replaces.
    Replacing(Option<Row>, Seed<'a>),
    /// The seed of its place in a `Repeat`.
    Repeated(Seed<'a>),
}

impl<'a> Flattener<'_, 'a> {
    /// There will be about `size` objects. `None` if the budget runs out.
    pub(super) fn lay_out(&mut self, size: usize) -> Option<()> {
        let (mut ids, mut keys) = (0, 0);
        for statement in self.document.all() {
            ids += usize::from(statement.written.states(Field::Id));
            keys += usize::from(statement.written.states(Field::Key));
        }
        self.check
            .context
            .budget
            .spend(self.document.all().len() * STORED_ROW + (ids + keys) * INDEXED)
            .then_some(())?;
        self.out.ids = Ids::with_capacity(ids);
        self.has_keys = keys > 0;
        self.make_room(size);
        if !self.out.is_scene {
            self.out.instances.push(Instance {
                row: Row::FIRST,
                outer: None,
                prefab: self.out.document,
                first_fill: 0,
                site: None,
                placed: None,
                attach: Attach::Children,
                attach_span: Span::default(),
            });
        }
        if self.out.is_scene {
            self.lay_siblings(self.without_idle_holder(self.document.tops()), None);
        } else {
            self.lay_object(
                self.document.root(),
                None,
                Unnamed::Ranked(&mut Ranks::default()),
            );
        }
        self.check.is_within_budget().then_some(())?;
        sorting::ascending(&mut self.out.opaque);
        if !self.out.is_scene {
            let seeds = self.terms().into_iter().map(Seed::Member);
            self.out.member_seeds = self.check.arena.alloc_slice_fill_iter(seeds);
        }
        Some(())
    }

    /// A list that grows leaves its earlier copies behind, which the allocator seldom finds a use for.
    fn make_room(&mut self, size: usize) {
        let context = self.check.context;
        let (mut placements, mut instances) = (0, 1);
        for prefab in context.prefabs {
            let count = context.needs.documents[&prefab.document].placements as usize;
            placements += count;
            instances += count * prefab.instances.len();
        }
        let stored = if self.out.is_scene {
            self.document.all().len()
        } else {
            size
        };
        self.out.objects = Objects::with_capacity(size, stored);
        self.out.placements = list_with_room(placements);
        self.out.instances = list_with_room(instances);
        self.layout.pending = list_with_room(placements);
        self.layout.instance_map.reserve_exact(instances);
    }

    /// The objects at the top of a scene.
    fn without_idle_holder<I: ExactSizeIterator<Item = Statement<'a>>>(
        &self,
        tops: I,
    ) -> std::iter::Take<I> {
        let is_idle = self
            .document
            .tops()
            .last()
            .is_some_and(|last| self.is_idle_holder(last));
        tops.take(self.document.tops().len() - usize::from(is_idle))
    }

    /// Whether an object was made only to hold the components of a glTF scene, and none of those is the game's.
    fn is_idle_holder(&self, object: Statement<'a>) -> bool {
        let region = self
            .check
            .context
            .source
            .text
            .region_at(object.node().span().start as usize);
        let mut components = object
            .get(Field::Components)
            .into_iter()
            .flat_map(Node::items);
        region.is_some_and(|it| it.owner.is_scene)
            && components.all(|item| self.check.is_foreign(item))
    }

    /// By row.
    fn terms(&self) -> Vec<&'a Term<'a>> {
        let arena = self.check.arena;
        let name = self.check.context.source.entry_name();
        let guid = self.out.identity;
        let step = if guid == Guid::of_document(name) {
            Step::Document(name)
        } else {
            Step::Fixed
        };
        let identity = &*arena.alloc(Term {
            guid,
            depth: 0,
            step,
        });
        let mut terms: Vec<&Term<'_>> = Vec::with_capacity(self.out.objects.len());
        for (row, guid) in self.out.rows().zip(self.out.guids()) {
            let object = self.out.object(row);
            let mut depth = 0;
            let base = object.base.map_or(identity, |base| terms[base.place()]);
            let step = match *object.seed {
                Seed::Fixed(_) => Step::Fixed,
                Seed::Member(inner) if inner.depth == DEEPEST_TERM => Step::Fixed,
                Seed::Member(inner) => {
                    depth = inner.depth + 1;
                    Step::Member(base, inner)
                }
                Seed::Label(label) => Step::Label(base, label),
                Seed::Name(name, rank) => Step::Name(base, name, rank),
            };
            terms.push(arena.alloc(Term { guid, depth, step }));
        }
        terms
    }

    pub(super) fn lay_siblings(
        &mut self,
        siblings: impl Iterator<Item = Statement<'a>>,
        parent: Option<Row>,
    ) {
        let mut ranks = Ranks::default();
        for statement in siblings {
            self.lay_object(statement, parent, Unnamed::Ranked(&mut ranks));
        }
    }

    /// Lays a written object, and all that is below it.
    pub(super) fn lay_object(
        &mut self,
        statement: Statement<'a>,
        parent: Option<Row>,
        unnamed: Unnamed<'_, 'a>,
    ) {
        let unnamed = match unnamed {
            Unnamed::Ranked(ranks) if statement.written.role == Role::Repeat => {
                return self.lay_copies(statement, parent, ranks);
            }
            other => other,
        };
        let row = self.out.objects.next_row();
        self.cut_if_due(statement.node().bytes_in_text().start);
        let prefab = self.prefab_of(statement);
        let is_replacement = matches!(unnamed, Unnamed::Replacing(..));
        let (base, seed) = self.identify(statement, parent, prefab, unnamed);
        self.out.objects.push(Object {
            header: self.blank,
            seed: self.check.arena.alloc(seed),
            base,
            parent,
            end: Row::at(row.place() + 1),
            instance: if self.out.is_prefab_root(row) {
                None
            } else {
                self.surrounding
            },
            first_fill: 0,
        });

        let lacks_prefab = prefab.is_none() && statement.placed().is_some();
        if statement.written.is_flawed || lacks_prefab {
            self.out.opaque.push(row);
            // Patches may have added objects with ids, and a variant inherits its base's.
            self.out.lacks_ids |= statement.written.is_flawed
                || statement.overrides().next().is_some()
                || self.out.is_prefab_root(row);
        }
        if let Some(prefab) = prefab {
            self.lay_instance(statement, row, prefab);
        } else {
            let waiting = if is_replacement {
                &mut self.layout.replacements
            } else {
                &mut self.layout.plain
            };
            waiting.push((row, statement));
            if self.out.is_placed_scene && parent.is_none() {
                self.lay_siblings(self.without_idle_holder(statement.children()), Some(row));
            } else {
                self.lay_siblings(statement.children(), Some(row));
            }
        }
        self.out.object_mut(row).end = self.out.objects.next_row();
    }

    /// The base and the seed of the GUID of an object that is about to get the next row.
    fn identify(
        &mut self,
        statement: Statement<'a>,
        parent: Option<Row>,
        prefab: Option<&Fragment<'a>>,
        unnamed: Unnamed<'_, 'a>,
    ) -> (Option<Row>, Seed<'a>) {
        // With the id that the old object had, it is that object still.
        let has_inherited_id =
            matches!(unnamed, Unnamed::Replacing(..)) && self.states_inherited_id(statement);
        let id = self
            .declare_id(statement, self.out.objects.next_row())
            .filter(|_| !has_inherited_id);
        // The objects of a scene have the same GUIDs in it, whether it is placed or loaded.
        let parent = parent.filter(|&parent| !(self.out.is_placed_scene && parent == Row::FIRST));
        match (id, unnamed) {
            _ if let Some(earlier) =
                prefab.filter(|_| self.is_amended_root(self.out.objects.next_row())) =>
            {
                (None, *earlier.object(Row::FIRST).seed)
            }
            (Some(Id::Uuid(guid)), _) => (None, Seed::Fixed(guid)),
            (Some(Id::Label(label)), _) => (None, Seed::Label(self.label_of_added(label))),
            (None, Unnamed::Replacing(base, seed)) => (base, seed),
            (None, Unnamed::Repeated(seed)) => (parent, seed),
            (None, Unnamed::Ranked(ranks)) => {
                let name = self.seed_name(statement, prefab);
                let count = ranks.entry(name).or_default();
                *count += 1;
                (parent, Seed::Name(self.name_of_added(name), *count - 1))
            }
        }
    }

    /// What an object places, if all that it names could be flattened.
    fn prefab_of(&mut self, statement: Statement<'a>) -> Option<&'a Fragment<'a>> {
        let (context, node) = (self.check.context, statement.placed()?);
        let mixins = statement.get(Field::Mixins);
        // Neighbours often place the same prefab. The tools want a note of each.
        if let Some((text, prefab)) = self.last_prefab
            && text == node.text()
            && mixins.is_none()
            && !context.config.keeps_meanings
        {
            return Some(prefab);
        }
        let kind = if context.source.data.is_some() {
            DocumentKind::Data
        } else {
            DocumentKind::Prefab
        };
        let earlier = context
            .catalog
            .earlier(context.id)
            .filter(|_| self.out.objects.is_empty());
        let prefab = match earlier {
            Some(earlier) => {
                self.check.lookups.documents.insert((earlier, None));
                Some(Some(earlier))
            }
            None => statement
                .get(Field::Prefab)
                .map(|node| self.check.document(node, Some(kind))),
        };
        let placed = match mixins {
            Some(list) => {
                let mixins = self.mixins_in(list)?;
                context.composites.get(&Combination {
                    prefab: prefab.map_or(Some(None), |prefab| prefab.map(Some))?,
                    mixins,
                })?
            }
            None => context.fragment(prefab??)?,
        };
        if !placed.obstacles.is_empty() {
            self.report_obstacles(placed, mixins.unwrap_or(node));
            return None;
        }
        if mixins.is_none() && earlier.is_none() {
            self.last_prefab = Some((node.text(), placed));
        }
        Some(placed)
    }

    fn mixins_in(&mut self, list: Node<'a>) -> Option<Vec<DocumentId>> {
        let (mut mixins, mut is_sound) = (Vec::new(), list.kind() == Kind::List);
        for node in list_items(&mut self.check.problems, Some(list)) {
            let mixin = self.check.document(node, Some(DocumentKind::Mixin));
            let is_repeated = mixin.is_some_and(|mixin| mixins.contains(&mixin));
            if is_repeated {
                self.check
                    .problems
                    .add(Code::Repeated, node.span(), "this mixin is listed twice");
            }
            is_sound &= mixin.is_some() && !is_repeated;
            mixins.extend(mixin);
        }
        is_sound.then_some(mixins)
    }

    fn report_obstacles(&mut self, placed: &Fragment<'a>, site: Node<'a>) {
        for obstacle in &placed.obstacles {
            let problem =
                self.check
                    .problems
                    .add(obstacle.code, site.span(), obstacle.message.clone());
            problem
                .note(obstacle.span, "because of this")
                .notes
                .extend_from_slice(&obstacle.notes);
            problem.hints.clone_from(&obstacle.hints);
        }
    }

    /// The name that gives an object without an id its GUID.
    pub(super) fn seed_name(
        &mut self,
        statement: Statement<'a>,
        prefab: Option<&Fragment<'a>>,
    ) -> &'a str {
        // An imported object has its node's name. Copies that a property names alike still differ
        // in that, so their GUIDs do not go by rank.
        let start = statement.node().span().start as usize;
        if let Some(name) = self.check.context.source.text.imported_name_at(start) {
            return trimmed(name);
        }
        // A name that is no string is reported when the header is read.
        if let Some(node) = statement.get(Field::Name)
            && node.string().is_some()
            && let Some(name) = self.check.string(node)
        {
            return trimmed(name);
        }
        prefab.map_or("", |prefab| prefab.header(Row::FIRST).name)
    }

    fn states_inherited_id(&self, statement: Statement<'a>) -> bool {
        let Some(text) = statement.get(Field::Id).and_then(Node::string) else {
            return false;
        };
        self.out
            .ids
            .get(&text)
            .is_some_and(|(_, span)| span.file != self.out.document)
    }

    /// Whether a `Replace` drops a row of a variant's base, whose id is then free.
    fn is_replaced_in_base(&self, source: Row) -> bool {
        let removal = removal_of(
            self.layout.pending[0].overrides.removals,
            self.out.placements[0].prefab,
            source,
        );
        removal.is_some_and(|removal| removal.written.role == Role::Replace)
    }

    /// An object's id, if it states one that is valid and free.
    fn declare_id(&mut self, statement: Statement<'a>, row: Row) -> Option<Id<'a>> {
        let node = statement.get(Field::Id)?;
        let text = self.check.string(node)?;
        let span = node.span();
        if trimmed(text).is_empty() || text.as_bytes().contains(&b'/') {
            let message = "an `id` is a UUID, or a label that is not empty and has no `/`";
            self.check.problems.add(Code::Id, span, message);
            return None;
        }
        if self.repeating > 0 {
            self.check
                .problems
                .add(Code::Repeat, span, "each copy would have this id")
                .hint("refer to it by a path or a name, or make a prefab of what is repeated");
            self.out.lacks_ids = true;
            return None;
        }
        let id = Id::new(text);
        let earlier = self.out.ids.insert(id, (Some(row), span));
        if let Some((owner, first)) = earlier
            && !(first.file != span.file
                && (matches!(id, Id::Label(_)) && self.is_of_another_mod(first)
                    || owner.is_some_and(|owner| self.is_replaced_in_base(owner))))
        {
            self.out.ids.insert(id, (owner, first));
            let is_inherited = first.file != span.file;
            let code = if is_inherited {
                Code::Redeclared
            } else {
                Code::Id
            };
            let message = format!("the id `{text}` is taken");
            self.check
                .problems
                .add(code, span, message)
                .note(first, "by this object");
            return None;
        }
        Some(id)
    }
}
