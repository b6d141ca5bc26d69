//! Object paths: `[G:key] [P:name] [..]* [name]*`.

use std::cmp::Ordering;
use std::fmt;
use std::ops::ControlFlow;

use super::{Hierarchy, Scope};

/// The rule of the syntax that an object path breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathError {
    /// `G:` is not the first piece.
    KeyNotFirst,
    /// `P:` is neither first nor directly after `G:`.
    ParentNotFirst,
    /// `..` follows a name.
    UpAfterName,
    /// `.` is one piece of several.
    Dot,
    /// A piece is empty, or nothing follows its `G:` or `P:`.
    EmptyPiece,
}

impl fmt::Display for PathError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::KeyNotFirst => "`G:` must be the first piece of a path",
            Self::ParentNotFirst => {
                "`P:` must be the first piece of a path, or follow `G:` directly"
            }
            Self::UpAfterName => "`..` cannot follow a name in a path",
            Self::Dot => "`.` must be the whole path",
            Self::EmptyPiece => "a piece of the path is empty",
        })
    }
}

impl std::error::Error for PathError {}

/// A parsed path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path<'a> {
    /// What follows `G:`.
    pub key: Option<&'a str>,
    /// What follows `P:`.
    pub ancestor: Option<&'a str>,
    /// How many `..` there are.
    pub ups: usize,
    /// The names, joined by `/`.
    pub names: &'a str,
}

/// The piece at which a search found nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss<Id> {
    /// No object has the key.
    Key,
    /// No ancestor has the name.
    Ancestor,
    /// There are too few parents.
    Up,
    /// Nothing below this object has the names.
    Names(Option<Id>),
    /// The path leads to this object, which is not accepted.
    Rejected(Id),
}

/// What a search found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit<Id> {
    /// The shallowest match, and of those the first in scene order.
    pub target: Id,
    /// The next match at the same depth.
    pub tied: Option<Id>,
}

impl<'a> Path<'a> {
    /// Checks the syntax.
    pub fn parse(text: &'a str) -> Result<Self, PathError> {
        let mut path = Self::default();
        let text = text.trim();
        let body = text.strip_suffix('/').unwrap_or(text);
        if text.is_empty() || body == "." {
            return Ok(path);
        }

        let mut offset = 0;
        for raw in body.split('/') {
            let piece = trimmed(raw)?;
            let after_name = !path.names.is_empty();
            if let Some(key) = piece.strip_prefix("G:") {
                if offset > 0 {
                    return Err(PathError::KeyNotFirst);
                }
                path.key = Some(trimmed(key)?);
            } else if let Some(name) = piece.strip_prefix("P:") {
                if path.ancestor.is_some() || path.ups > 0 || after_name {
                    return Err(PathError::ParentNotFirst);
                }
                path.ancestor = Some(trimmed(name)?);
            } else if piece == ".." {
                if after_name {
                    return Err(PathError::UpAfterName);
                }
                path.ups += 1;
            } else if piece == "." {
                return Err(PathError::Dot);
            } else if !after_name {
                // The first name takes the rest of the text; later pieces are only checked.
                path.names = &body[offset..];
            }
            offset += raw.len() + 1;
        }
        Ok(path)
    }

    /// Searches from an object, or from above the top level. The last step sees only what `accept`
    /// lets through.
    pub fn search<H: Hierarchy>(
        &self,
        tree: &H,
        from: Option<H::Id>,
        accept: &dyn Fn(H::Id) -> bool,
    ) -> Result<Hit<H::Id>, Miss<H::Id>> {
        self.descend(tree, self.climb(tree, from, accept)?, accept)
    }

    /// The first half of a search: the object that the names are looked for under.
    pub fn climb<H: Hierarchy>(
        &self,
        tree: &H,
        from: Option<H::Id>,
        accept: &dyn Fn(H::Id) -> bool,
    ) -> Result<Option<H::Id>, Miss<H::Id>> {
        let mut at = from;
        if let Some(key) = self.key {
            at = Some(tree.by_key(key).ok_or(Miss::Key)?);
        }
        if let Some(name) = self.ancestor {
            let is_last = self.ups == 0 && self.names.is_empty();
            let found = at.and_then(|at| {
                tree.lineage(at)
                    .find(|&id| tree.is_named(id, name) && (!is_last || accept(id)))
            });
            at = Some(found.ok_or(Miss::Ancestor)?);
        }
        for _ in 0..self.ups {
            at = Some(at.and_then(|at| tree.parent(at)).ok_or(Miss::Up)?);
        }
        Ok(at)
    }

    /// The second half. Candidates come from the name index and are matched against their
    /// ancestors, so nothing backtracks.
    pub fn descend<H: Hierarchy>(
        &self,
        tree: &H,
        start: Option<H::Id>,
        accept: &dyn Fn(H::Id) -> bool,
    ) -> Result<Hit<H::Id>, Miss<H::Id>> {
        let mut upward = self.names.rsplit('/').map(str::trim);
        let Some(last) = upward.next().filter(|last| !last.is_empty()) else {
            let target = start.ok_or(Miss::Names(None))?;
            return if accept(target) {
                Ok(Hit { target, tied: None })
            } else {
                Err(Miss::Rejected(target))
            };
        };
        let matches_ancestors = |id: H::Id| {
            let mut between = tree.lineage(id).skip(1).take_while(|&id| Some(id) != start);
            upward
                .clone()
                .all(|name| between.any(|id| tree.is_named(id, name)))
        };
        let mut best = Best {
            depth: usize::MAX,
            hit: None,
        };
        for scope in self.narrow(tree, start).into_iter().flatten() {
            let _ = tree.each_named(last, scope, &mut |id| {
                let depth = tree.depth(id);
                if depth <= best.depth && Some(id) != start && accept(id) && matches_ancestors(id) {
                    best.add(tree, id, depth);
                }
                ControlFlow::Continue(())
            });
        }
        best.hit.ok_or(Miss::Names(start))
    }

    /// Steps down the leading names that have few matches, so that `street/house7/door` looks at
    /// few doors. The scopes do not overlap.
    fn narrow<H: Hierarchy>(&self, tree: &H, start: Option<H::Id>) -> Scopes<H::Id> {
        let mut scopes = Scopes::default();
        scopes[0] = Some(start.map_or(Scope::Everywhere, Scope::Subtree));
        let Some((leading, _)) = self.names.rsplit_once('/') else {
            return scopes;
        };
        let mut has_skipped = false;
        for name in leading.split('/') {
            match step_down(tree, &scopes, name.trim()) {
                Some(narrower) => scopes = narrower,
                // A name with many matches may be followed by a rare one. After two, trying costs
                // more than it saves.
                None if has_skipped => break,
                None => has_skipped = true,
            }
        }
        scopes
    }
}

/// A piece of a path without the space around it.
fn trimmed(piece: &str) -> Result<&str, PathError> {
    match piece.trim() {
        "" => Err(PathError::EmptyPiece),
        piece => Ok(piece),
    }
}

/// The shallowest matches so far.
struct Best<Id> {
    depth: usize,
    hit: Option<Hit<Id>>,
}

impl<Id: Copy> Best<Id> {
    /// Takes in a match that is no deeper than those so far.
    fn add<H: Hierarchy<Id = Id>>(&mut self, tree: &H, id: Id, depth: usize) {
        let precedes = |other| tree.scene_order(id, other) == Ordering::Less;
        match &mut self.hit {
            Some(hit) if depth == self.depth => {
                if precedes(hit.target) {
                    hit.tied = Some(hit.target);
                    hit.target = id;
                } else if hit.tied.is_none_or(precedes) {
                    hit.tied = Some(id);
                }
            }
            _ => {
                self.depth = depth;
                self.hit = Some(Hit {
                    target: id,
                    tied: None,
                });
            }
        }
    }
}

const FEW_SCOPES: usize = 8;
type Scopes<Id> = [Option<Scope<Id>>; FEW_SCOPES];

/// The subtrees of the objects with a name below the roots of `scopes`; `None` if there are more
/// than a few.
fn step_down<H: Hierarchy>(tree: &H, scopes: &Scopes<H::Id>, name: &str) -> Option<Scopes<H::Id>> {
    let mut matches = [None; FEW_SCOPES];
    let mut count = 0;
    for &scope in scopes.iter().flatten() {
        let flow = tree.each_named(name, scope, &mut |id| {
            if scope == Scope::Subtree(id) {
                return ControlFlow::Continue(());
            }
            if count == FEW_SCOPES {
                return ControlFlow::Break(());
            }
            matches[count] = Some(id);
            count += 1;
            ControlFlow::Continue(())
        });
        if flow.is_break() {
            return None;
        }
    }
    // A match below another is in that one's subtree already.
    let is_outermost = |&id: &H::Id| {
        count == 1
            || !tree
                .lineage(id)
                .skip(1)
                .any(|ancestor| matches.contains(&Some(ancestor)))
    };
    Some(matches.map(|id| id.filter(is_outermost).map(Scope::Subtree)))
}

/// The key of an object that another level links to. A reference to it waits until the object is there.
pub fn link_key(target: crate::Guid) -> String {
    format!("link-{target}")
}

/// The object that a path means, if that is just such a key.
pub fn linked_by(path: &str) -> Option<crate::Guid> {
    crate::Guid::parse(path.strip_prefix("G:link-")?)
}
