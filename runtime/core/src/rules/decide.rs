//! The one decision on what a reference means.
//!
//! The bake, a spawn's late references and `scenebake find` all ask [`decide`]. They differ only
//! in their [`Seeker`], which says what lies beyond the tree and may remember or watch searches.

use glam::DVec3;

use super::names::{self, Asker, Selection};
use super::path::{Hit, Miss, Path, PathError};
use super::{Hierarchy, Search};
use crate::schema::NameRule;

/// A reference as it is written, with the attributes of its field.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    /// Its form.
    pub search: Search,
    /// The path or the name.
    pub text: &'a str,
    /// The attributes of its field.
    pub rule: NameRule,
}

/// What a reference means in a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision<'a, Id> {
    /// One object.
    Bound(Id),
    /// A path matches several objects at one depth, and the first in scene order is used.
    Tied {
        /// The one that is used.
        target: Id,
        /// The next.
        other: Id,
    },
    /// The objects of an `All` or an `Every`. `None` is the empty list.
    List(Option<Selection<'a, Id>>),
    /// A `Name` leaves these, which are several.
    Ambiguous(Selection<'a, Id>),
    /// The search leaves the tree, so whatever the tree goes into decides.
    Late,
    /// Nothing.
    Missing(Absence<Id>),
}

/// Why a reference finds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence<Id> {
    /// The text is no path.
    Syntax(PathError),
    /// A piece of the path matches nothing.
    Path(Miss<Id>),
    /// No object answers to the name.
    Name,
}

/// Who asks for a decision.
///
/// The provided methods search the tree afresh. A seeker may replace them with quicker ones that
/// give the same answers.
pub trait Seeker<'a, H: Hierarchy> {
    /// Whether the last step of a search may see an object.
    fn accepts(&self, id: H::Id) -> bool;

    /// Whether the tree is a prefab, which has yet to be placed or spawned among other objects.
    fn is_open(&self) -> bool {
        false
    }

    /// Whether a closed tree expects a key from outside.
    fn is_extern(&self, _key: &str) -> bool {
        false
    }

    /// Observes what the name rule has left, before an object is picked from it.
    fn observe(&mut self, _selection: &Selection<'a, H::Id>) {}

    /// Follows the names of a path down from `start`.
    fn descend(
        &mut self,
        tree: &H,
        path: Path<'a>,
        start: Option<H::Id>,
    ) -> Result<Hit<H::Id>, Miss<H::Id>> {
        path.descend(tree, start, &|id| self.accepts(id))
    }

    /// Whether a selection has an object.
    fn has_any(&mut self, tree: &H, selection: &Selection<'a, H::Id>) -> bool {
        selection.any(tree, &|id| self.accepts(id))
    }

    /// Whether a selection has more than one object.
    fn has_several(&mut self, tree: &H, selection: &Selection<'a, H::Id>) -> bool {
        selection.fold(tree, &|id| self.accepts(id), 0usize, |count, _| count + 1) > 1
    }

    /// A selection's nearest object to a point, if one is given, and of those the first.
    fn pick(
        &mut self,
        tree: &H,
        selection: &Selection<'a, H::Id>,
        near: Option<DVec3>,
    ) -> Option<H::Id> {
        selection.best(tree, &|id| self.accepts(id), near)
    }
}

impl Reference<'_> {
    /// Whether the nearest of several matches wins, by the form or by the field's attribute.
    pub fn takes_nearest(&self) -> bool {
        self.search == Search::Nearest || (self.search == Search::Name && self.rule.nearest)
    }
}

/// Decides what a reference of `holder` means. Without a holder, it is looked for from the top.
pub fn decide<'a, H: Hierarchy>(
    tree: &H,
    reference: Reference<'a>,
    holder: Option<H::Id>,
    seeker: &mut impl Seeker<'a, H>,
) -> Decision<'a, H::Id> {
    match reference.search {
        Search::Path => decide_path(tree, reference.text, holder, seeker),
        Search::Every => decide_every(reference, holder, seeker),
        Search::Name | Search::First | Search::Nearest | Search::All => {
            decide_name(tree, reference, holder, seeker)
        }
    }
}

fn decide_path<'a, H: Hierarchy>(
    tree: &H,
    text: &'a str,
    holder: Option<H::Id>,
    seeker: &mut impl Seeker<'a, H>,
) -> Decision<'a, H::Id> {
    let path = match Path::parse(text) {
        Ok(path) => path,
        Err(error) => return Decision::Missing(Absence::Syntax(error)),
    };
    let start = path.climb(tree, holder, &|id| seeker.accepts(id));
    match start.and_then(|start| seeker.descend(tree, path, start)) {
        Ok(Hit { target, tied: None }) => Decision::Bound(target),
        Ok(Hit {
            target,
            tied: Some(other),
        }) => Decision::Tied { target, other },
        Err(Miss::Key | Miss::Ancestor | Miss::Up) if seeker.is_open() => Decision::Late,
        Err(Miss::Key) if path.key.is_some_and(|key| seeker.is_extern(key)) => Decision::Late,
        Err(miss) => Decision::Missing(Absence::Path(miss)),
    }
}

/// `Every` ignores the name rule's scopes, and so `inside_only` as well.
fn decide_every<'a, H: Hierarchy>(
    reference: Reference<'a>,
    holder: Option<H::Id>,
    seeker: &mut impl Seeker<'a, H>,
) -> Decision<'a, H::Id> {
    if seeker.is_open() {
        return Decision::Late;
    }
    let selection = Selection {
        except: if reference.rule.skip_owner {
            holder
        } else {
            None
        },
        ..Selection::every(reference.text)
    };
    seeker.observe(&selection);
    Decision::List(Some(selection))
}

fn decide_name<'a, H: Hierarchy>(
    tree: &H,
    reference: Reference<'a>,
    holder: Option<H::Id>,
    seeker: &mut impl Seeker<'a, H>,
) -> Decision<'a, H::Id> {
    let rule = NameRule {
        nearest: reference.takes_nearest(),
        ..reference.rule
    };
    let asker = holder.map_or(Asker::Part(None), Asker::Holder);
    let mut has_any = |selection: &Selection<'a, H::Id>| seeker.has_any(tree, selection);
    let Some(selection) = names::select(tree, reference.text, asker, rule, &mut has_any) else {
        return if seeker.is_open() && !rule.inside_only {
            Decision::Late
        } else if reference.search.is_list() {
            Decision::List(None)
        } else {
            Decision::Missing(Absence::Name)
        };
    };
    seeker.observe(&selection);

    if reference.search.is_list() {
        return Decision::List(Some(selection));
    }
    let needs_exactly_one = reference.search == Search::Name && !rule.nearest;
    if needs_exactly_one && seeker.has_several(tree, &selection) {
        return Decision::Ambiguous(selection);
    }
    let near = match holder {
        Some(holder) if rule.nearest => Some(tree.position(holder)),
        _ => None,
    };
    let target = seeker.pick(tree, &selection, near);
    Decision::Bound(target.expect("the name rule selects only where there is a match"))
}
