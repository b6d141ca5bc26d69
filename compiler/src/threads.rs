//! Work that runs side by side, on the threads of the bake.
//!
//! All of it goes through one call of `rayon_core`, as each call is compiled anew for its closures, in every game's build.

use std::mem::MaybeUninit;

pub use rayon_core::current_num_threads as count;

fn both(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    rayon_core::join(first, second);
}

/// Runs two steps.
pub fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    let (mut steps, mut results) = ((Some(first), Some(second)), (None, None));
    both(
        &mut || results.0 = steps.0.take().map(|step| step()),
        &mut || results.1 = steps.1.take().map(|step| step()),
    );
    results.0.zip(results.1).expect("both have run")
}

/// Works on each item. Any thread that is idle takes over a part of them.
pub fn for_each<T: Send>(items: &mut [T], work: &(dyn Fn(&mut T) + Sync)) {
    match items {
        [] => {}
        [only] => work(only),
        _ => {
            let (front, back) = items.split_at_mut(items.len() / 2);
            both(&mut || for_each(front, work), &mut || for_each(back, work));
        }
    }
}

/// What `work` makes of each item, in order.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let mut jobs = Vec::new();
    for item in items {
        jobs.push((Some(item), None));
    }
    for_each(&mut jobs, &|(item, result)| {
        *result = item.take().map(&work);
    });
    let mut results = Vec::with_capacity(jobs.len());
    for (_, result) in jobs {
        results.push(result.expect("each has run"));
    }
    results
}

/// An empty list with room for so many items, which one thread is about to fill.
///
/// The system hands out memory page by page as that is first written, which takes about as long as the filling does.
/// So all threads write to the pages first.
pub fn list_with_room<T: Send>(count: usize) -> Vec<T> {
    const PAGE: usize = 4 << 10;
    const SHARE: usize = 256 << 10;
    /// The bake may yet be refused before it uses more.
    const MOST: usize = 64 << 20;
    let mut list = Vec::with_capacity(count);
    if count * size_of::<T>() > SHARE {
        let shares = list.spare_capacity_mut().chunks_mut(SHARE / size_of::<T>());
        map(shares.take(MOST / SHARE), |share| {
            for item in share.iter_mut().step_by(PAGE / size_of::<T>()) {
                *item = MaybeUninit::zeroed();
            }
        });
    }
    list
}
