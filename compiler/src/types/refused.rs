//! Bevy's components that a document cannot state, each with what to do instead.

use scenebake_core::schema::reflected::is_computed_by_bevy;

use super::forms::ident_of;

/// Why a component is refused, and what to write instead.
#[derive(Clone)]
#[cfg_attr(feature = "mods", derive(scenebake_core::SceneValue))]
pub struct Refusal {
    pub reason: String,
    pub hint: String,
}

/// `None` if the component with a path can be stated.
pub(super) fn refusal(path: &str, is_bevys: bool, is_relationship_target: bool) -> Option<Refusal> {
    let managed = |hint: &str| Refusal {
        reason: "scenebake sets it from the object's own fields".to_owned(),
        hint: hint.to_owned(),
    };
    let ident = if is_bevys { ident_of(path) } else { "" };
    Some(match ident {
        "Transform" => managed("use `position`, `rotation` and `scale`"),
        "Name" => managed("use `name`"),
        "ChildOf" | "Children" => managed("use `children`"),
        "Disabled" => managed("use `active: false`"),
        _ if is_relationship_target => Refusal {
            reason: "Bevy keeps it up to date as the far side of a relationship".to_owned(),
            hint: "state the relationship's other side, on the objects that it would list"
                .to_owned(),
        },
        _ if is_computed_by_bevy(ident) => Refusal {
            reason: "only Bevy computes it".to_owned(),
            hint: "leave it out: Bevy adds it where it is needed".to_owned(),
        },
        _ => return None,
    })
}
