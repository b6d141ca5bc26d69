//! How large an entry is once all that it shares is written out.

use crate::model::fragment::Fragment;
use crate::model::value::{Fill, Target};

/// The most bytes that an object in a list takes.
const OBJECT_SIZE: u64 = 5;

/// At least what a spawn decodes for the holes: arguments, strings and lists count each time that they are used.
pub(super) fn of_fills(tree: &Fragment<'_>) -> u64 {
    // An argument holds only earlier ones.
    let mut argument_sizes = Vec::with_capacity(tree.arguments.len());
    for &argument in &tree.arguments {
        let mut size = argument.shared.size;
        for &fill in tree.fills_of(argument) {
            size = size.saturating_add(of_fill(tree, fill, &argument_sizes));
        }
        argument_sizes.push(size);
    }

    let mut total = 0u64;
    for &fill in tree
        .fills
        .iter()
        .chain(tree.resources.iter().flat_map(|(_, fills)| fills))
    {
        let size = match tree.argument_of(fill) {
            Some(argument) => argument_sizes[argument.place()],
            None => of_fill(tree, fill, &argument_sizes),
        };
        total = total.saturating_add(size);
    }

    total
}

fn of_fill(tree: &Fragment<'_>, fill: Fill<'_>, argument_sizes: &[u64]) -> u64 {
    match fill {
        Fill::Argument(argument) => argument_sizes[argument.place()],
        Fill::Reference {
            target: Target::List(list),
            ..
        } => OBJECT_SIZE * tree.list(list).len() as u64,
        _ => 0,
    }
}
