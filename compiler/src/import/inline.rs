//! Each `With(prefab: …, args: …)` is a variant of its own, which is baked if a `PrefabRef` names it.
//!
//! They are found by their looks, before any type is known. The name of one is its text, without
//! layout, so that equal ones are one entry.

use std::sync::Arc;

use foldhash::HashMap;
use scenebake_core::Guid;
use scenebake_core::format::Listing;

use super::sources::Source;
use crate::diagnostics::Problems;
use crate::diagnostics::text::SourceText;
use crate::syntax::{self, Kind, Node};

/// How many of them may be within each other. Each has a copy of the text of those in it.
pub const MOST_NESTED: u32 = 8;

/// Where a `With` is written.
pub struct Site {
    pub host: Arc<Source>,
    /// Its first byte there.
    pub start: usize,
    /// It comes from the objects and fields around it, so it outlives an edit of the `With`.
    pub id: Guid,
    pub unwraps_variants: bool,
}

pub fn is_inline(name: &str) -> bool {
    Listing::is_inline(name)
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

/// One for each `With` in a document or a constant. Its faults are reported when it is parsed to be
/// baked.
pub(super) fn variants_in(host: &Arc<Source>, nesting: u64) -> Vec<Arc<Source>> {
    let text = &host.text.text;
    let mut variants = Vec::new();
    if !text.contains("With") {
        return variants;
    }
    let Some(syntax) = syntax::parse(text, 0, nesting, &mut Problems::default()) else {
        return variants;
    };

    let mut ranks = HashMap::<Guid, u32>::default();
    // Each node with its place, and how many `With`s it is in.
    let mut pending = vec![(syntax.node(0), Guid::of_document(&host.name), 0)];
    while let Some((node, place, mut level)) = pending.pop() {
        if is_with(node) {
            level += 1;
            if level > MOST_NESTED {
                continue;
            }
            let rank = ranks.entry(place).or_default();
            *rank += 1;
            let site = Site {
                host: host.clone(),
                start: node.span().start as usize,
                id: place.join(Guid::of_name("With", *rank)),
                unwraps_variants: syntax.unwraps_variants,
            };
            variants.push(Arc::new(Source {
                name: name_of(node),
                is_scene: false,
                text: SourceText::new(&host.text.path, node.text().to_owned()),
                is_readable: true,
                // A kept warning has its place in the host.
                hash: host.hash.wrapping_add(site.start as u128)
                    ^ u128::from_le_bytes(site.id.to_bytes()),
                importer: host.importer,
                site: Some(site),
            }));
        }

        let first = pending.len();
        pending.extend(
            parts_of(node, place)
                .into_iter()
                .map(|(part, place)| (part, place, level)),
        );
        pending[first..].reverse();
    }
    variants
}

/// The nodes directly inside one, each with its place. A position in a list does not count.
fn parts_of(node: Node<'_>, mut place: Guid) -> Vec<(Node<'_>, Guid)> {
    if !matches!(node.kind(), Kind::Struct | Kind::Map) {
        return node.items().map(|item| (item, place)).collect();
    }

    let field = |name| node.pairs().find(|(key, _)| key.is_word(name))?.1.string();
    if let Some(known_as) = field("id")
        .or_else(|| field("name"))
        .or_else(|| field("at"))
    {
        place = place.join(Guid::of_label(&known_as));
    }
    let mut parts = Vec::new();
    for (key, value) in node.pairs() {
        let within = place.join(Guid::of_name(key.text(), 0));
        parts.extend([(key, place), (value, within)]);
    }
    parts
}
