//! Each `With(prefab: …, args: …)` is a variant of its own, which is baked if a `PrefabRef` names it.
//!
//! They are found by their looks, before any type is known. The name of one is its text, without
//! layout, so that equal ones are one entry.

use std::sync::Arc;

use foldhash::HashMap;
use scenebake_core::Guid;

use super::DocumentKind;
use super::source::Source;
use crate::syntax::{Kind, Node};

/// How many of them may be within each other. The name of each has those of all that are in it.
pub const MOST_NESTED: u32 = 8;

/// Where a `With` is written.
#[derive(Clone)]
pub struct Site {
    pub host: Arc<Source>,
    /// The index of its node there.
    pub node: u32,
    /// It comes from the objects and fields around it, so it outlives an edit of the `With`.
    pub id: Guid,
}

pub fn is_with(node: Node<'_>) -> bool {
    node.kind() == Kind::Struct && node.name() == "With"
}

/// The asset name of the variant that a `With` is.
pub fn name_of(node: Node<'_>) -> String {
    let mut name = String::new();
    spell(node, &mut name);
    name
}

fn spell(node: Node<'_>, out: &mut String) {
    let (open, close) = match node.kind() {
        Kind::Tuple | Kind::Struct => ('(', ')'),
        Kind::List => ('[', ']'),
        Kind::Map => ('{', '}'),
        // A line end in a string is read alike on every system.
        _ => return out.push_str(&node.text().replace("\r\n", "\n")),
    };
    let has_pairs = matches!(node.kind(), Kind::Struct | Kind::Map);
    out.push_str(node.name());
    out.push(open);
    for (place, item) in node.items().enumerate() {
        if place > 0 {
            out.push_str(if has_pairs && place % 2 == 1 {
                ": "
            } else {
                ", "
            });
        }
        spell(item, out);
    }
    out.push(close);
}

/// One for each `With` below a document's outermost node. `withs` has their indices, in order.
pub(super) fn variants_in(
    host: &Arc<Source>,
    outermost: Node<'_>,
    withs: &[u32],
) -> Vec<Arc<Source>> {
    let has_with = |node: Node<'_>| {
        let next = withs.get(withs.partition_point(|&with| with < node.index));
        next.is_some_and(|&with| with < node.after())
    };
    let mut variants = Vec::new();
    let mut ranks = HashMap::<Guid, u32>::default();
    // Each node with its place, and how many `With`s it is in.
    let mut pending = vec![(outermost, Guid::of_document(&host.name), 0)];
    while let Some((node, place, mut level)) = pending.pop() {
        if is_with(node) {
            level += 1;
            if level > MOST_NESTED {
                continue;
            }
            let rank = ranks.entry(place).or_default();
            *rank += 1;
            let id = place.join(Guid::of_name("With", *rank));
            let mut variant = Source::clone(host);
            variant.name = name_of(node);
            variant.kind = DocumentKind::With;
            // A kept warning has its place in the host.
            variant.hash =
                host.hash.wrapping_add(node.index.into()) ^ u128::from_le_bytes(id.to_bytes());
            variant.site = Some(Site {
                host: host.clone(),
                node: node.index,
                id,
            });
            variants.push(Arc::new(variant));
        }
        let first = pending.len();
        pending.extend(
            parts_of(node, place, &has_with)
                .into_iter()
                .map(|(part, place)| (part, place, level)),
        );
        pending[first..].reverse();
    }
    variants
}

/// The wanted nodes directly inside one, each with its place. A position in a list does not count.
fn parts_of<'a>(
    node: Node<'a>,
    mut place: Guid,
    is_wanted: &impl Fn(Node<'_>) -> bool,
) -> Vec<(Node<'a>, Guid)> {
    if !matches!(node.kind(), Kind::Struct | Kind::Map) {
        return node
            .items()
            .filter(|&item| is_wanted(item))
            .map(|item| (item, place))
            .collect();
    }

    let field = |name| node.field(name)?.string();
    if let Some(known_as) = field("id")
        .or_else(|| field("name"))
        .or_else(|| field("at"))
    {
        place = place.join(Guid::of_label(&known_as));
    }
    let mut parts = Vec::new();
    for (key, value) in node.pairs() {
        let within = place.join(Guid::of_name(key.text(), 0));
        parts.extend(
            [(key, place), (value, within)]
                .into_iter()
                .filter(|&(part, _)| is_wanted(part)),
        );
    }
    parts
}
