//! What a save, a hot reload or the wire could not carry over.

use std::fmt;

use crate::{Guid, ObjectHandle, Stage, View};

pub(crate) const OVERWRITTEN: &str = "the game had changed it, and so has the source, which wins";
pub(crate) const REMOVED: &str = "the game had changed it, and the source has removed it";

/// Everything that was left out. It displays as one line for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "it lists what was not carried over"]
pub struct Report {
    /// Empty if all was carried over.
    pub losses: Vec<Loss>,
}

/// One thing that was left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Loss {
    /// The object's GUID; `None` for something that belongs to no object.
    pub guid: Option<Guid>,
    /// The object's name.
    pub object: String,
    /// The component's name; empty for the object as a whole.
    pub component: String,
    /// The path to the field, such as `mode.count`; empty for the component as a whole.
    pub field: String,
    /// What happened.
    pub problem: String,
}

impl Report {
    /// Whether all was carried over.
    pub fn is_empty(&self) -> bool {
        self.losses.is_empty()
    }
}

/// A loss that concerns an object as a whole.
pub(crate) fn loss_of<H: View>(stage: &Stage<H>, object: ObjectHandle, problem: &str) -> Loss {
    Loss {
        guid: stage.guid(object),
        object: stage
            .name(object)
            .map_or(String::new(), |name| name.to_owned()),
        problem: problem.to_owned(),
        ..Loss::default()
    }
}

impl Loss {
    /// The same loss, of a component or of a field of that.
    pub(crate) fn of(self, component: &str, field: &str) -> Self {
        Self {
            component: component.to_owned(),
            field: field.to_owned(),
            ..self
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for loss in &self.losses {
            writeln!(f, "{loss}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.object)?;
        if let Some(guid) = self.guid {
            write!(f, " ({guid})")?;
        }
        for (noun, name) in [("component", &self.component), ("field", &self.field)] {
            if !name.is_empty() {
                write!(f, ", {noun} `{name}`")?;
            }
        }
        write!(f, ": {}", self.problem)
    }
}

/// What a report says of an object that may have been taken for one of its namesakes.
pub(crate) const SHIFTED: &str = "it has no `id`, and the objects of its name have changed, so its state may have gone to another";
