//! Derives the GUIDs of an entry's objects, and says how far they can be trusted in another bake.

use foldhash::HashMap;
use twox_hash::XxHash3_64;

use super::v1::DerivationReader;
use super::{Entry, Kin, PackFile, Seed, Tables};
use crate::Guid;
use crate::index::{Row, StringIndex};

/// How one row's GUID is made.
struct Derivation {
    /// The row whose GUID the seed is joined to; `None` for the document's identity.
    base: Option<Row>,
    seed: Seed,
}

/// The GUID of each row.
pub(super) fn derive_guids(tables: &Tables, row_count: usize) -> Vec<Guid> {
    let mut underived = read_derivations(tables, row_count);
    let mut guids = vec![tables.identity; row_count];
    let text = |index: StringIndex| &*tables.strings[index.place()];
    // `attach` can put a row before its base, so the chain of bases is followed first. Each
    // derivation is taken once, which also ends a forged cycle.
    let mut waiting = Vec::new();
    for start in Row::all(row_count) {
        let mut next = Some(start);
        while let Some(row) = next
            && let Some(derivation) = underived[row.place()].take()
        {
            next = derivation.base;
            waiting.push((row, derivation));
        }
        while let Some((row, Derivation { base, seed })) = waiting.pop() {
            let base = base.map_or(tables.identity, |base| guids[base.place()]);
            guids[row.place()] = match seed {
                Seed::Fixed(guid) => guid,
                Seed::Member(guid) => base.join(guid),
                Seed::Label(label) => base.join(Guid::of_label(text(label))),
                Seed::Name(name, rank) => base.join(Guid::of_name(text(name), rank)),
            };
        }
    }
    guids
}

/// GUIDs are derived when first asked for, so damage here cannot fail the load: a row whose
/// derivation is damaged gets a GUID from its number.
fn read_derivations(tables: &Tables, row_count: usize) -> Vec<Option<Derivation>> {
    let mut reader = DerivationReader::new(&tables.derivations, row_count, tables.seeds.len());
    let mut derivations = Vec::with_capacity(row_count);
    for row in Row::all(row_count) {
        derivations.push(Some(match reader.read(row) {
            Some((base, seed)) => Derivation {
                base,
                seed: tables.seeds[seed],
            },
            None => Derivation {
                base: None,
                seed: Seed::Name(StringIndex::FIRST, row.get()),
            },
        }));
    }
    derivations
}

/// The siblings of an entry that share a name, whose GUIDs only their order tells apart.
pub(super) struct Families {
    /// By row.
    kin: Vec<Kin>,
    seeds: Vec<Seed>,
    /// How many have a parent, a name and a mark.
    marks: HashMap<(Option<Row>, StringIndex, u32), u32>,
    rows: HashMap<Guid, Row>,
}

impl Families {
    fn of(entry: &Entry) -> Self {
        let mut counts = HashMap::<_, u32>::default();
        let mut marks = HashMap::<_, u32>::default();
        let mut kin = Vec::with_capacity(entry.rows().len());
        for row in entry.rows() {
            let header = entry.baked_header(row);
            let transform = crate::codec::encode(&super::v1::Transform::from(header.transform));
            let mark = XxHash3_64::oneshot(&transform) as u32;
            *counts.entry((entry.parent(row), header.name)).or_default() += 1;
            *marks
                .entry((entry.parent(row), header.name, mark))
                .or_default() += 1;
            kin.push(Kin { namesakes: 0, mark });
        }
        for (row, kin) in entry.rows().zip(&mut kin) {
            kin.namesakes = counts[&(entry.parent(row), entry.header(row).name)];
        }
        let derivations = read_derivations(&entry.tables, entry.rows().len());
        Self {
            kin,
            seeds: derivations
                .into_iter()
                .flatten()
                .map(|derivation| derivation.seed)
                .collect(),
            marks,
            rows: entry.guids().iter().copied().zip(entry.rows()).collect(),
        }
    }
}

impl Entry {
    fn families(&self) -> &Families {
        self.families.get_or_init(|| Families::of(self))
    }

    /// How a row stands among its namesakes.
    pub fn kin(&self, row: Row) -> Kin {
        self.families().kin[row.place()]
    }

    /// Whether the object that had a row's GUID, and stood as `was`, may be one of its namesakes
    /// now. One that is the only one to stand where it stood is taken for the same.
    pub fn may_have_shifted(&self, pack: &PackFile, row: Row, was: Kin) -> bool {
        let now = self.kin(row);
        let family = (self.parent(row), self.header(row).name, was.mark);
        let in_its_place = self.families().marks.get(&family).copied().unwrap_or(0);
        let is_doubtful = if now.mark == was.mark {
            now.namesakes != was.namesakes && in_its_place > 1
        } else {
            now.namesakes != was.namesakes || in_its_place > 0
        };
        is_doubtful && self.is_unpinned(pack, row)
    }

    /// Whether a row's GUID comes from its name, for want of an `id`. The entry is one of `pack`.
    pub fn is_unpinned(&self, pack: &PackFile, mut row: Row) -> bool {
        let mut entry = self;
        // A forged prefab may hold itself.
        for _ in 0..pack.limits().instance_depth {
            let in_prefab = match entry.families().seeds[row.place()] {
                Seed::Name(..) => return true,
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
                && let Some(&row) = prefab.families().rows.get(&guid)
            {
                return Some((prefab, row));
            }
        }
        None
    }
}
