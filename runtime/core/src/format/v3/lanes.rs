//! A lane: one number for each row of a batch.

use super::block::Steps;
use crate::codec::put_varint;
use crate::{ReadError, Reader, SceneValue};

/// One number for each row of a batch. All sums wrap.
#[derive(Clone, PartialEq, Eq)]
pub enum Lane {
    /// Numbers at equal distances, or with a step of 0 a constant.
    Steps {
        /// That of the first row.
        first: u32,
        /// What each row adds.
        step: u32,
    },
    /// Any other numbers.
    Listed(Vec<u32>),
}

impl Lane {
    /// What [`push`](Self::push) starts from.
    pub(super) const EMPTY: Self = Self::Steps { first: 0, step: 0 };

    /// Adds the number of the next place. The lane stays as short as it can.
    #[inline(always)]
    pub(super) fn push(&mut self, place: usize, number: u32) {
        match self {
            Self::Listed(numbers) => numbers.push(number),
            Self::Steps { first, .. } if place == 0 => *first = number,
            Self::Steps { first, step } if place == 1 => *step = number.wrapping_sub(*first),
            Self::Steps { .. } => {
                if self.get(place) != number {
                    *self = Self::Listed(
                        (0..place)
                            .map(|earlier| self.get(earlier))
                            .chain([number])
                            .collect(),
                    );
                }
            }
        }
    }

    /// The number at a place in the batch.
    #[inline(always)]
    pub(crate) fn get(&self, place: usize) -> u32 {
        match self {
            Self::Steps { first, step } => first.wrapping_add(step.wrapping_mul(place as u32)),
            Self::Listed(numbers) => numbers[place],
        }
    }

    /// Whether its first `count` numbers are all below `end`.
    pub(super) fn is_below(&self, count: usize, end: usize) -> bool {
        match *self {
            Self::Steps { first, step } => {
                // A step of 2³¹ or more goes back.
                let last = i64::from(first) + i64::from(step as i32) * (count as i64 - 1);
                (first as usize) < end && (0..end as i64).contains(&last)
            }
            Self::Listed(ref numbers) => numbers.iter().all(|&number| (number as usize) < end),
        }
    }

    pub(super) fn put(&self, out: &mut Vec<u8>) {
        match self {
            Self::Steps { first, step } => {
                out.push(0);
                put_varint(out, *first);
                put_varint(out, *step);
            }
            Self::Listed(numbers) => {
                out.push(1);
                let mut steps = Steps::default();
                for &number in numbers {
                    steps.put(out, number);
                }
            }
        }
    }

    /// Reads the lane of a batch with so many rows.
    pub(super) fn read(reader: &mut Reader<'_>, count: usize) -> Result<Self, ReadError> {
        if !bool::read(reader)? {
            return Ok(Self::Steps {
                first: u32::read(reader)?,
                step: u32::read(reader)?,
            });
        }
        // A number takes a byte at least, so a forged count allocates little.
        let mut numbers = Vec::with_capacity(count.min(reader.rest.len()));
        let mut steps = Steps::default();
        for _ in 0..count {
            numbers.push(steps.read(reader)?);
        }
        Ok(Self::Listed(numbers))
    }
}
