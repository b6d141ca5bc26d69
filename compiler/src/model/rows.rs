//! The objects of a fragment. In a scene, a member that nothing changes is not stored: it is worked out
//! from its prefab, so that an instance costs its edits.

use scenebake_core::index::{InstanceIndex, Row};

use super::fragment::{Fragment, Object, Placement};
use super::header::Header;
use crate::threads::list_with_room;

/// Marks the number of a placement among the places of objects.
const MEMBER: u32 = 1 << 31;

/// In scene order.
#[derive(Default)]
pub struct Objects<'a> {
    /// For each row: its place in `stored`, or its placement.
    places: Vec<u32>,
    /// A prefab has all its rows here, in order.
    stored: Vec<Object<'a>>,
}

impl<'a> Objects<'a> {
    /// With room for so many rows, of which so many are stored.
    pub fn with_capacity(rows: usize, stored: usize) -> Self {
        Self {
            places: list_with_room(rows),
            stored: list_with_room(stored),
        }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// How many of them are stored.
    pub fn stored_count(&self) -> usize {
        self.stored.len()
    }

    /// The row that is added next.
    pub fn next_row(&self) -> Row {
        Row::at(self.places.len())
    }

    pub fn push(&mut self, object: Object<'a>) {
        self.places.push(self.stored.len() as u32);
        self.stored.push(object);
    }

    /// Adds all members of a placement, as its prefab has them.
    pub fn push_members(&mut self, placement: usize, count: usize) {
        self.places
            .resize(self.places.len() + count, MEMBER | placement as u32);
    }
}

impl<'a> Placement<'a> {
    /// A member as it is if the rows and the instances of the prefab follow each other.
    #[inline(always)]
    pub fn member(&self, source: Row) -> Object<'a> {
        let member = &self.prefab.objects.stored[source.place()];
        let moved = |row: Row| Row::new(self.row.get() + row.get());
        Object {
            header: member.header,
            seed: &self.prefab.member_seeds[source.place()],
            base: Some(self.row),
            parent: member.parent.map(moved),
            end: moved(member.end),
            instance: member
                .instance
                .map(|instance| InstanceIndex::new(self.first_instance + instance.get())),
            first_fill: self.first_fill + self.prefab.member_fills[source.place()],
        }
    }
}

impl<'a> Fragment<'a> {
    #[inline(always)]
    pub fn object(&self, row: Row) -> Object<'a> {
        let place = self.objects.places[row.place()];
        if place < MEMBER {
            return self.objects.stored[place as usize];
        }
        let placement = &self.placements[(place - MEMBER) as usize];
        placement.member(Row::new(row.get() - placement.row.get()))
    }

    #[inline(always)]
    pub fn header(&self, row: Row) -> &'a Header<'a> {
        let place = self.objects.places[row.place()];
        if place < MEMBER {
            return self.objects.stored[place as usize].header;
        }
        let placement = &self.placements[(place - MEMBER) as usize];
        placement.prefab.objects.stored[row.place() - placement.row.place()].header
    }

    /// The prefab of the instantiator at a row, if all its members follow that and none is stored.
    #[inline]
    pub fn untouched_prefab(&self, row: Row) -> Option<&'a Fragment<'a>> {
        let later = &self.objects.places[row.place() + 1..];
        let place = *later.first().filter(|&&place| place >= MEMBER)?;
        let placement = &self.placements[(place - MEMBER) as usize];
        (placement.row == row
            && later[..placement.prefab.objects.len() - 1]
                .iter()
                .all(|&other| other == place))
        .then_some(placement.prefab)
    }

    /// An object that is about to change, and so is stored from now on.
    pub fn object_mut(&mut self, row: Row) -> &mut Object<'a> {
        if self.objects.places[row.place()] >= MEMBER {
            let object = self.object(row);
            self.objects.places[row.place()] = self.objects.stored.len() as u32;
            self.objects.stored.push(object);
        }
        &mut self.objects.stored[self.objects.places[row.place()] as usize]
    }

    /// The rows whose headers pass a test, in order. Members are passed over if `may_have` says no to
    /// their prefab.
    pub fn rows_with(
        &self,
        may_have: impl Fn(&Fragment<'a>) -> bool,
        test: impl Fn(&Header<'a>) -> bool,
    ) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut dull = None;
        for (row, &place) in self.objects.places.iter().enumerate() {
            if dull == Some(place) {
                continue;
            }
            if place >= MEMBER && !may_have(self.placements[(place - MEMBER) as usize].prefab) {
                dull = Some(place);
            } else if test(self.header(Row::at(row))) {
                rows.push(Row::at(row));
            }
        }
        rows
    }
}
