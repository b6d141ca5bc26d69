//! Derives the GUIDs of an entry's objects, and says how far they can be trusted in another bake.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use twox_hash::XxHash3_64;

use super::{Entry, Likeness, PackFile, Seed};
use crate::Guid;
use crate::index::{Row, StringIndex};

/// How one row's GUID is made.
#[derive(Clone, Copy)]
struct Derivation {
    /// The row whose GUID the seed is joined to; `None` for the document's identity.
    base: Option<Row>,
    seed: u32,
}

/// The GUIDs of an entry's rows. A game mostly needs a few of a large scene's, so those are derived
/// one by one until that has cost a part of what all do.
#[derive(Default)]
pub(super) struct RowGuids {
    all: OnceLock<Vec<Guid>>,
    /// By row.
    derivations: OnceLock<Vec<Derivation>>,
    /// How many seeds have been joined for single rows.
    steps: AtomicUsize,
}

/// The GUIDs of a scene's copy, which are those of the original joined to the copy's own.
pub(super) struct CopyGuids {
    own: Guid,
    all: OnceLock<Vec<Guid>>,
    rows: OnceLock<HashMap<Guid, Row>>,
}

/// What the name in the seed of an object that a `Repeat` has made starts with. Its rank is its place in the grid, and not
/// among its namesakes.
pub const REPEATED: char = '\0';

impl Entry {
    /// The copy of a scene that has a number.
    pub(super) fn copy(&self, number: u32) -> Self {
        let mut copy = self.sharing(Default::default());
        let own = Guid::of_name("copy", number);
        copy.copy = Some(
            CopyGuids {
                own,
                all: OnceLock::new(),
                rows: OnceLock::new(),
            }
            .into(),
        );
        copy
    }

    /// What a GUID of the original is in this entry.
    #[inline]
    fn copied(&self, guid: Guid) -> Guid {
        self.copy.as_ref().map_or(guid, |copy| copy.own.join(guid))
    }

    /// The GUID of each row.
    pub fn guids(&self) -> &[Guid] {
        match &self.copy {
            Some(copy) => copy.all.get_or_init(|| {
                self.original_guids()
                    .iter()
                    .map(|&guid| self.copied(guid))
                    .collect()
            }),
            None => self.original_guids(),
        }
    }

    fn original_guids(&self) -> &[Guid] {
        self.row_guids
            .all
            .get_or_init(|| derive_guids(self, self.tables.identity))
    }

    /// A row's GUID in a spawn whose root has the GUID `root`; scenes have none.
    #[inline]
    pub fn guid(&self, row: Row, root: Option<Guid>) -> Guid {
        match root {
            Some(root) if row == self.tables.root => root,
            Some(root) => root.join(self.own_guid(row)),
            None => self.copied(self.own_guid(row)),
        }
    }

    #[inline]
    fn own_guid(&self, row: Row) -> Guid {
        match self.row_guids.all.get() {
            Some(all) => all[row.place()],
            None => self
                .derive_one(row)
                .unwrap_or_else(|| self.original_guids()[row.place()]),
        }
    }

    /// `None` once deriving all is the better way, which also ends a forged cycle.
    fn derive_one(&self, row: Row) -> Option<Guid> {
        let (mut seeds, mut next) = (Vec::new(), Some(row));
        while let Some(row) = next {
            if self.row_guids.steps.fetch_add(1, Ordering::Relaxed) >= self.rows().len() / 8 {
                return None;
            }
            let derivation = self.derivations()[row.place()];
            seeds.push(derivation.seed);
            next = derivation.base;
        }
        let from_the_top = seeds.into_iter().rev();
        Some(from_the_top.fold(self.tables.identity, |base, seed| {
            self.join_seed(base, seed)
        }))
    }

    #[inline]
    fn join_seed(&self, base: Guid, seed: u32) -> Guid {
        let text = |index: StringIndex| &*self.tables.strings[index.place()];
        match self.tables.seeds[seed as usize] {
            Seed::Fixed(guid) => guid,
            Seed::Member(guid) => base.join(guid),
            Seed::Label(label) => base.join(Guid::of_label(text(label))),
            Seed::Name(name, rank) => base.join(Guid::of_name(text(name), rank)),
        }
    }

    fn derivations(&self) -> &[Derivation] {
        self.row_guids
            .derivations
            .get_or_init(|| read_derivations(self).collect())
    }
}

/// The GUID of each row, in a document with this identity.
fn derive_guids(entry: &Entry, identity: Guid) -> Vec<Guid> {
    let row_count = entry.rows().len();
    let mut guids = vec![identity; row_count];
    let derive = |guids: &[Guid], Derivation { base, seed }| {
        entry.join_seed(base.map_or(identity, |base: Row| guids[base.place()]), seed)
    };

    // `attach` can put a row before its base. Such a row waits, and so do those that need it.
    let mut underived = HashMap::default();
    let mut late = Vec::new();
    for (row, derivation) in Row::all(row_count).zip(read_derivations(entry)) {
        if derivation
            .base
            .is_some_and(|base| base > row || underived.contains_key(&base))
        {
            underived.insert(row, derivation);
            late.push(row);
        } else {
            guids[row.place()] = derive(&guids, derivation);
        }
    }
    // The chain of bases is followed first. Each derivation is taken once, which also ends a forged
    // cycle.
    let mut waiting = Vec::new();
    for start in late {
        let mut next = Some(start);
        while let Some(row) = next
            && let Some(derivation) = underived.remove(&row)
        {
            next = derivation.base;
            waiting.push((row, derivation));
        }
        while let Some((row, derivation)) = waiting.pop() {
            guids[row.place()] = derive(&guids, derivation);
        }
    }
    guids
}

/// By row.
fn read_derivations(entry: &Entry) -> impl Iterator<Item = Derivation> {
    let all = entry.derivations.by_row(entry.stored_order()).into_iter();
    all.map(|(base, seed)| Derivation { base, seed })
}

/// The siblings of an entry that share a name, whose GUIDs only their order tells apart. Each part is
/// worked out when it is first needed.
#[derive(Default)]
pub(super) struct Families {
    /// By row.
    namesakes: OnceLock<Vec<u32>>,
    /// How many have a parent, a name and a mark.
    marks: OnceLock<HashMap<(Family, u32), u32>>,
    rows: OnceLock<HashMap<Guid, Row>>,
}

/// A parent and a name.
type Family = (Option<Row>, StringIndex);

impl Entry {
    fn count_namesakes(&self) -> Vec<u32> {
        let names: Vec<_> = self.rows().map(|row| self.baked_header(row).name).collect();
        let mut counts = vec![0; self.tables.strings.len()];
        let mut namesakes = vec![1; names.len()];
        let tops: Vec<_> = self.tops().collect();
        let children = self.children();
        let families = self
            .rows()
            .map(|parent| children.of(parent))
            .chain([&tops[..]]);
        for family in families.filter(|family| family.len() > 1) {
            for row in family {
                counts[names[row.place()].place()] += 1;
            }
            for row in family {
                namesakes[row.place()] = counts[names[row.place()].place()];
            }
            for row in family {
                counts[names[row.place()].place()] = 0;
            }
        }
        namesakes
    }

    /// The GUID that each row had while its document had another identity.
    pub fn guids_under(&self, identity: Guid) -> Vec<Guid> {
        derive_guids(self, identity)
            .into_iter()
            .map(|guid| self.copied(guid))
            .collect()
    }

    /// How a row stands among its namesakes.
    pub fn likeness(&self, row: Row) -> Likeness {
        Likeness {
            namesakes: self.namesakes(row),
            mark: self.mark(row),
        }
    }

    /// How many children of a row's parent have its name.
    #[inline]
    pub fn namesakes(&self, row: Row) -> u32 {
        self.families
            .namesakes
            .get_or_init(|| self.count_namesakes())[row.place()]
    }

    /// A hash of a row's transform.
    pub(super) fn mark(&self, row: Row) -> u32 {
        let transform = super::v1::Transform::from(self.baked_header(row).transform);
        XxHash3_64::oneshot(&crate::codec::encode(&transform)) as u32
    }

    /// How many namesakes of a row have a mark.
    fn count_marked(&self, row: Row, mark: u32) -> u32 {
        let family = |row| (self.parent(row), self.baked_header(row).name);
        let marks = self.families.marks.get_or_init(|| {
            let mut marks = HashMap::<_, u32>::default();
            for row in self.rows() {
                *marks.entry((family(row), self.mark(row))).or_default() += 1;
            }
            marks
        });
        marks.get(&(family(row), mark)).copied().unwrap_or(0)
    }

    fn seed(&self, row: Row) -> Seed {
        self.tables.seeds[self.derivations()[row.place()].seed as usize]
    }

    /// Whether each row has the GUID that it has in another entry. After most edits they are derived
    /// alike, and need not be worked out. `is_same_text` compares one of its strings with one of the other's.
    pub fn has_guids_of(
        &self,
        other: &Entry,
        is_same_text: impl Fn(StringIndex, StringIndex) -> bool,
    ) -> bool {
        let (ours, theirs) = (&self.tables, &other.tables);
        let is_same = |(&ours, &theirs): (&Seed, &Seed)| match (ours, theirs) {
            (Seed::Fixed(a), Seed::Fixed(b)) | (Seed::Member(a), Seed::Member(b)) => a == b,
            (Seed::Label(a), Seed::Label(b)) => is_same_text(a, b),
            (Seed::Name(a, rank), Seed::Name(b, same)) => rank == same && is_same_text(a, b),
            _ => false,
        };
        let is_derived_alike = self.row_count() == other.row_count()
            && ours.identity == theirs.identity
            && self.derivations == other.derivations
            && self.stored_order() == other.stored_order()
            && ours.seeds.len() == theirs.seeds.len()
            && ours.seeds.iter().zip(&theirs.seeds).all(is_same);
        is_derived_alike || self.guids() == other.guids()
    }

    /// The row with a GUID, as a scene or a prefab by itself has it.
    pub fn with_guid(&self, guid: Guid) -> Option<Row> {
        let rows = self
            .copy
            .as_ref()
            .map_or(&self.families.rows, |copy| &copy.rows)
            .get_or_init(|| self.guids().iter().copied().zip(self.rows()).collect());
        rows.get(&guid).copied()
    }

    /// Whether the object that had a row's GUID, and stood as `was`, may be one of its namesakes
    /// now. One that is the only one to stand where it stood is taken for the same.
    pub fn may_have_shifted(&self, pack: &PackFile, row: Row, was: Likeness) -> bool {
        let now = self.likeness(row);
        let has_others = now.namesakes != was.namesakes;
        let is_doubtful = if now.mark == was.mark {
            has_others && self.count_marked(row, was.mark) > 1
        } else {
            has_others || self.count_marked(row, was.mark) > 0
        };
        is_doubtful && self.is_unpinned(pack, row)
    }

    /// Whether a row's GUID comes from its name, for want of an `id`. The entry is one of `pack`.
    pub fn is_unpinned(&self, pack: &PackFile, mut row: Row) -> bool {
        let mut entry = self;
        // A forged prefab may hold itself.
        for _ in 0..pack.limits().instance_depth {
            let in_prefab = match entry.seed(row) {
                Seed::Name(name, _) => return !entry.text(name).starts_with(REPEATED),
                Seed::Fixed(_) | Seed::Label(_) => return false,
                Seed::Member(guid) => guid,
            };
            let Some(inner) = entry.in_prefab(pack, row, in_prefab) else {
                return false;
            };
            (entry, row) = inner;
        }
        false
    }

    /// The prefab that a member has a GUID in, and its row there.
    fn in_prefab<'a>(
        &self,
        pack: &'a PackFile,
        member: Row,
        guid: Guid,
    ) -> Option<(&'a Self, Row)> {
        for instance in self.instances_from(self.member_of(member)) {
            let prefab = self.prefabs[self.group_of(instance).prefab as usize];
            let prefab = pack.entry(prefab.index).ok()?;
            // A prefab is an instance of itself.
            if !std::ptr::eq(&self.tables, &prefab.tables)
                && let Some(row) = prefab.with_guid(guid)
            {
                return Some((prefab, row));
            }
        }
        None
    }
}
