//! The places of a `Repeat`, and what chance does at each. That is a part of the format: a seed gives the same in every release.

use scenebake_core::glam::Vec3;
use twox_hash::XxHash3_64;

use crate::syntax::{Node, Number};

/// A copy's number along each axis.
pub type Place = [u32; 3];

/// The `count` and the `seed` of a `Repeat`.
pub struct Grid {
    counts: Place,
    /// How many counts are written, or 0 for a plain number, whose copies follow the whole `step`.
    pub axes: usize,
    seed: u64,
}

impl Grid {
    /// `value_of` gives what a node that may be a `Const` stands for. It fails with the node that is no whole number.
    pub fn read<'a>(
        repeat: Node<'a>,
        value_of: &mut dyn FnMut(Node<'a>) -> Node<'a>,
    ) -> Result<Self, Node<'a>> {
        let mut grid = Self {
            counts: [1; 3],
            axes: 0,
            seed: 0,
        };
        if let Some(seed) = repeat.field("seed") {
            grid.seed = whole_number(value_of(seed))?;
        }
        let count = value_of(repeat.field("count").ok_or(repeat)?);
        if count.is_sequence() && (1..=3).contains(&count.items().count()) {
            for item in count.items() {
                grid.counts[grid.axes] = whole_number(value_of(item))?;
                grid.axes += 1;
            }
        } else {
            grid.counts[0] = whole_number(count)?;
        }
        Ok(grid)
    }

    /// How many copies there are.
    pub fn size(&self) -> u64 {
        self.counts
            .iter()
            .fold(1, |size, &count| size.saturating_mul(count.into()))
    }

    /// In scene order, which runs along x first.
    pub fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let [width, height, _] = self.counts.map(u64::from);
        (0..self.size()).map(move |number| {
            [
                number % width,
                number / width % height,
                number / width / height,
            ]
            .map(|it| it as u32)
        })
    }

    /// Which of so many objects stands at a place.
    pub fn pick(&self, place: Place, choices: usize) -> usize {
        if choices == 1 {
            0
        } else {
            (self.chance(place, 3) % choices as u64) as usize
        }
    }

    /// How far the copy at a place is moved.
    pub fn offset(&self, place: Place, step: Vec3, jitter: Vec3) -> Vec3 {
        let steps = if self.axes == 0 { [place[0]; 3] } else { place };
        let mut offset = step * Vec3::from_array(steps.map(|count| count as f32));
        if jitter != Vec3::ZERO {
            // 24 bits, which an `f32` holds exactly, from -1 to 1.
            let within_one =
                |axis| (self.chance(place, axis) >> 40) as f32 / (1 << 23) as f32 - 1.0;
            offset += jitter * Vec3::from_array([0, 1, 2].map(within_one));
        }
        offset
    }

    fn chance(&self, [x, y, z]: Place, purpose: u32) -> u64 {
        XxHash3_64::oneshot_with_seed(
            self.seed,
            [x, y, z, purpose].map(u32::to_le_bytes).as_flattened(),
        )
    }
}

fn whole_number<T: TryFrom<u128>>(node: Node<'_>) -> Result<T, Node<'_>> {
    match node.number() {
        Some(Number::Integer {
            negative: false,
            magnitude,
        }) => magnitude.try_into().map_err(|_| node),
        _ => Err(node),
    }
}
