//! What can go wrong at run time.

use std::fmt;
use std::path::PathBuf;

use crate::{ObjectHandle, PathError, ReadError};

/// Why an operation failed. The world is then as it was before.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::sync::Arc<std::io::Error>,
    },
    /// The bytes are not a whole, valid pack, save or serialized object.
    Damaged(String),
    /// The running game could not bake its documents. This has the diagnostics.
    Bake(String),
    /// The file is from a later release.
    #[non_exhaustive]
    NewerFormat {
        /// Its format version.
        found: u32,
        /// The newest that this release reads.
        supported: u32,
    },
    /// One of the [`Limits`](crate::Limits), or a length that a format cannot hold, was passed.
    #[non_exhaustive]
    Limit {
        /// Which one.
        name: &'static str,
        /// The most that it allows.
        limit: u64,
    },
    /// The pack was baked for other definitions of a type.
    #[non_exhaustive]
    TypeMismatch {
        /// The component.
        component: String,
        /// What differs.
        difference: String,
    },
    /// No pack in the world has this prefab or scene.
    UnknownAsset(String),
    /// Several packs in the world have a prefab or scene of this name.
    AmbiguousAsset(String),
    /// The prefab or scene has no object with a label that generated code asks for.
    #[non_exhaustive]
    UnknownLabel {
        /// The prefab or scene.
        entry: String,
        /// The label.
        label: String,
    },
    /// An argument is unknown, missing or of the wrong type.
    #[non_exhaustive]
    Argument {
        /// The prefab.
        entry: String,
        /// The parameter.
        parameter: String,
        /// What is wrong.
        problem: String,
    },
    /// A late reference found nothing, or was ambiguous.
    #[non_exhaustive]
    Unresolved {
        /// The prefab or scene.
        entry: String,
        /// The name of the object that holds it.
        holder: String,
        /// The reference as written.
        reference: String,
        /// How many objects matched.
        matches: usize,
    },
    /// Another object has this global key.
    DuplicateKey(String),
    /// The scene is loaded already.
    AlreadyLoaded(String),
    /// The scene is not loaded any more.
    StaleScene,
    /// The instance is gone.
    StaleInstance,
    /// The handle's object is gone.
    StaleHandle(ObjectHandle),
    /// An object would become its own ancestor.
    Cycle,
    /// Only top-level objects can be persistent.
    PersistentChild,
    /// An object cannot keep its world pose under its new parent without shear.
    Shear,
    /// The engine cannot hold this component.
    #[non_exhaustive]
    Engine {
        /// The component.
        component: String,
        /// Why not.
        problem: String,
    },
    /// An object cannot be saved, cloned or serialized while a hook or an update holds this
    /// component of it.
    InUse(&'static str),
    /// A [`Value`](crate::Value) does not fit the type asked for.
    WrongType(String),
    /// A scene that was loaded under an object cannot be saved alone.
    NestedScene,
    /// The save is not one of `save_scene_changes`, which is all that can be remembered.
    NotASceneSave,
    /// This asset is a scene, where only a prefab will do.
    NotAPrefab(String),
    /// The game has cancelled the load, or its code has panicked in it.
    Cancelled,
    /// An object path breaks the syntax.
    Path(PathError),
}

/// For the runtime, which cannot name the fields of a `non_exhaustive` variant.
#[doc(hidden)]
impl Error {
    /// An [`Error::Limit`].
    pub fn limit(name: &'static str, limit: u64) -> Self {
        Self::Limit { name, limit }
    }

    /// An [`Error::TypeMismatch`].
    pub fn type_mismatch(component: String, difference: String) -> Self {
        Self::TypeMismatch {
            component,
            difference,
        }
    }

    /// An [`Error::UnknownLabel`].
    pub fn unknown_label(entry: String, label: String) -> Self {
        Self::UnknownLabel { entry, label }
    }

    /// An [`Error::Argument`].
    pub fn argument(entry: String, parameter: String, problem: String) -> Self {
        Self::Argument {
            entry,
            parameter,
            problem,
        }
    }

    /// An [`Error::Unresolved`].
    pub fn unresolved(entry: String, holder: String, reference: String, matches: usize) -> Self {
        Self::Unresolved {
            entry,
            holder,
            reference,
            matches,
        }
    }

    /// An [`Error::Engine`].
    pub fn engine(component: String, problem: String) -> Self {
        Self::Engine { component, problem }
    }

    /// An [`Error::Io`].
    pub fn io(path: &std::path::Path, cause: std::io::Error) -> Self {
        Self::Io {
            path: path.to_owned(),
            cause: cause.into(),
        }
    }

    /// An [`Error::Damaged`].
    pub fn damaged(why: impl fmt::Display) -> Self {
        Self::Damaged(why.to_string())
    }

    /// Says where in a pack or a save the damage is.
    pub fn within(self, place: fmt::Arguments<'_>) -> Self {
        match self {
            Self::Damaged(why) => Self::Damaged(format!("{place}: {why}")),
            Self::WrongType(why) => Self::WrongType(format!("{place}: {why}")),
            other => other,
        }
    }
}

impl fmt::Display for Error {
    #[expect(clippy::too_many_lines, reason = "one message for each variant")]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io { path, cause } => write!(f, "{}: {cause}", path.display()),
            Self::Damaged(why) => write!(f, "damaged data: {why}"),
            Self::Bake(diagnostics) => f.write_str(diagnostics),
            Self::NewerFormat { found, supported } => write!(
                f,
                "the file has format version {found}, and this program reads up to {supported}: \
                 update scenebake, or bake again with this version"
            ),
            Self::Limit { name, limit } => write!(f, "over the `{name}` limit of {limit}"),
            // Only a reflected type goes by its path, and baking again does not change what the world has registered.
            Self::TypeMismatch {
                component,
                difference,
            } if component.contains("::") => {
                write!(f, "the game cannot load `{component}`: {difference}")
            }
            Self::TypeMismatch {
                component,
                difference,
            } => {
                write!(
                    f,
                    "the pack was baked for another definition of `{component}`: {difference}; bake it again"
                )
            }
            Self::NotAPrefab(name) => write!(f, "`{name}` is a scene, which has no root to give"),
            Self::UnknownAsset(name) => write!(f, "no pack in this world has {name}"),
            Self::AmbiguousAsset(name) => write!(
                f,
                "several packs have `{name}`: choose one with `Pack::find`"
            ),
            Self::UnknownLabel { entry, label } => {
                write!(
                    f,
                    "`{entry}` has no object labelled `{label}`: the pack and the generated code differ"
                )
            }
            Self::Argument {
                entry,
                parameter,
                problem,
            } => write!(f, "argument `{parameter}` of `{entry}`: {problem}"),
            Self::Unresolved {
                entry,
                holder,
                reference,
                matches,
            } => {
                write!(
                    f,
                    "in `{entry}`, the reference `{reference}` of the object `{holder}` "
                )?;
                match matches {
                    0 => f.write_str("finds nothing"),
                    _ => write!(f, "has {matches} matches"),
                }
            }
            Self::DuplicateKey(key) => write!(f, "another object has the global key `{key}`"),
            Self::AlreadyLoaded(name) => write!(f, "the scene `{name}` is loaded already"),
            Self::StaleScene => f.write_str("the scene is not loaded any more"),
            Self::Cancelled => f.write_str("the load was cancelled"),
            Self::StaleInstance => f.write_str("the instance is gone"),
            Self::StaleHandle(handle) => write!(f, "the object {handle:?} does not exist"),
            Self::Cycle => {
                f.write_str("an object cannot go under itself or one of its descendants")
            }
            Self::PersistentChild => f.write_str("only a top-level object can be persistent"),
            Self::NestedScene => f.write_str(
                "a scene that was loaded under an object is saved with the scene of that object",
            ),
            Self::NotASceneSave => {
                f.write_str("only a save that `save_scene_changes` made can be remembered")
            }
            Self::Shear => f.write_str("the object cannot keep its world pose there without shear"),
            Self::Engine { component, problem } => {
                write!(f, "the engine cannot hold `{component}`: {problem}")
            }
            Self::InUse(component) => {
                write!(
                    f,
                    "a hook or an update holds the object's `{component}`: try after it returns"
                )
            }
            Self::WrongType(why) => f.write_str(why),
            Self::Path(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<PathError> for Error {
    fn from(error: PathError) -> Self {
        Self::Path(error)
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        *error.0
    }
}
