//! Walks a graph without recursion.

/// The nodes that `starts` reach, each after those it leads to; and each cycle, whose last node leads to its first.
pub fn depth_first(
    count: usize,
    starts: impl IntoIterator<Item = u32>,
    mut edges: impl FnMut(u32) -> Vec<u32>,
) -> (Vec<u32>, Vec<Vec<u32>>) {
    const UNSEEN: usize = usize::MAX;
    const DONE: usize = usize::MAX - 1;
    // For a node that is open, its place in `path`.
    let mut places = vec![UNSEEN; count];
    let (mut order, mut cycles, mut path) = (
        Vec::new(),
        Vec::new(),
        Vec::<(u32, std::vec::IntoIter<u32>)>::new(),
    );
    let mut starts = starts.into_iter();
    loop {
        match path
            .last_mut()
            .map_or_else(|| starts.next(), |(_, rest)| rest.next())
            .map(|next| (next, places[next as usize]))
        {
            Some((next, UNSEEN)) => {
                places[next as usize] = path.len();
                path.push((next, edges(next).into_iter()));
            }
            Some((_, DONE)) => {}
            Some((_, place)) => cycles.push(path[place..].iter().map(|(node, _)| *node).collect()),
            None => {
                let Some((node, _)) = path.pop() else {
                    return (order, cycles);
                };
                places[node as usize] = DONE;
                order.push(node);
            }
        }
    }
}
