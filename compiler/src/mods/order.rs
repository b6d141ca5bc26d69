//! Decides which mods can be on together, and in which order they apply.

use std::collections::BTreeSet;
use std::sync::Arc;

use semver::Version;

use super::LeftOut;
use super::manifest::{GAME, Manifest};
use crate::diagnostics::{Code, Diagnostic, Location};
use crate::input::mods::Mod;

/// Each comes after those that it needs or follows, and otherwise as in the player's list. Those that cannot be on are
/// added to `left_out`, which has the ones that are off already.
pub fn arrange(
    listed: &[Manifest],
    game_version: &str,
    left_out: &mut Vec<LeftOut>,
) -> Vec<Arc<Mod>> {
    let is_off = |manifest: &&Manifest| left_out.iter().any(|off| off.folder == manifest.folder);
    let mut waiting: Vec<_> = listed.iter().filter(|manifest| !is_off(manifest)).collect();
    let game_version = Version::parse(game_version).unwrap_or(Version::new(0, 0, 0));
    let (mut on, mut mods) = (Vec::<&Manifest>::new(), Vec::<Arc<Mod>>::new());
    while !waiting.is_empty() {
        let awaited = |place: usize| {
            let is_awaited =
                |other: &&Manifest| waiting[place].earlier().any(|name| name == other.name);
            waiting.iter().position(is_awaited)
        };
        let ready = (0..waiting.len()).find(|&place| awaited(place).is_none());
        // If all wait, then so many steps lead into a circle.
        let in_circle =
            || std::iter::successors(Some(0), |&place| awaited(place)).nth(waiting.len());
        let next = waiting.remove(ready.or_else(in_circle).unwrap_or(0));
        let obstacle = match ready {
            Some(_) => obstacle(next, &on, &game_version, left_out),
            None => Some((
                "by `needs` and `after`, this mod would have to come after itself".to_owned(),
                &next.location,
            )),
        };
        if let Some((message, location)) = obstacle {
            let why = vec![Diagnostic::new(Code::Mod, message).at(Some(location.clone()))];
            left_out.push(LeftOut {
                name: next.name.clone(),
                folder: next.folder.clone(),
                why,
            });
        } else {
            mods.push(next.after_all_of(&mods).into());
            on.push(next);
        }
    }
    mods
}

/// Why a mod cannot join those that are on.
fn obstacle<'m>(
    new: &'m Manifest,
    on: &[&Manifest],
    game: &Version,
    left_out: &[LeftOut],
) -> Option<(String, &'m Location)> {
    for other in on {
        let message = if other.name.to_lowercase() == new.name.to_lowercase() {
            format!("the mod in `{}` has this name too", other.folder.display())
        } else if other.conflicts.contains(&new.name) || new.conflicts.contains(&other.name) {
            format!(
                "this mod conflicts with `{}`, which comes first",
                other.name
            )
        } else {
            continue;
        };
        return Some((message, &new.location));
    }
    for (name, wanted, location) in &new.needs {
        let found = on
            .iter()
            .find(|other| other.name == *name)
            .map(|other| &other.version);
        let why = match found.or((name == GAME).then_some(game)) {
            Some(version) if wanted.matches(version) => continue,
            Some(version) => format!("has the version {version}"),
            None if left_out.iter().any(|off| off.name == *name) => "is left out".to_owned(),
            None => "is not on".to_owned(),
        };
        return Some((
            format!("this mod needs `{name}` {wanted}, which {why}"),
            location,
        ));
    }
    None
}

impl Manifest {
    /// The mods that come before it, if they are on.
    fn earlier(&self) -> impl Iterator<Item = &str> {
        self.needed().chain(self.after.iter().map(String::as_str))
    }

    fn after_all_of(&self, on: &[Arc<Mod>]) -> Mod {
        let mut follows = BTreeSet::new();
        for other in on
            .iter()
            .filter(|other| self.earlier().any(|name| name == other.name))
        {
            follows.extend(other.follows.iter().chain([&other.name]).cloned());
        }
        Mod {
            name: self.name.clone(),
            version: self.version.to_string(),
            folder: self.folder.clone(),
            follows: follows.into_iter().collect(),
        }
    }
}
