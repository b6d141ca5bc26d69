//! Stable sorts that share one copy of the algorithm.
//!
//! The standard library's is compiled anew for each call, which added up to seconds of every game's build. It is quicker
//! by a small factor, so a sort that takes much of a bake or a load calls it instead.

use std::cmp::Ordering;

/// Sorts items by their own order.
pub fn ascending<T: Ord>(items: &mut [T]) {
    by(items, T::cmp);
}

/// Sorts items by a key.
pub fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |a, b| key(a).cmp(&key(b)));
}

/// Sorts items by a comparison.
pub fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if items.len() > 1 {
        let order = order_of(items.len(), &|a, b| compare(&items[a], &items[b]));
        arrange(order, &mut |a, b| items.swap(a, b));
    }
}

/// The places of so many items, in the order that those should have.
fn order_of(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by(|&a, &b| compare(a, b));
    order
}

/// Brings each item to its place, along the cycles of the order.
fn arrange(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut order[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}
