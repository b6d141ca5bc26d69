//! The types that documents write in a form of their own, such as seconds or a colour in hex.

use scenebake_core::TypeIndex;
use scenebake_core::assets::HANDLE_PATH;
use scenebake_core::schema::standard::{
    DURATION_PATH, NON_ZERO_PATH, RANGE_INCLUSIVE_PATH, RANGE_PATH, SET_PATH,
};

/// How a named type may be written, beside by its fields.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "mods", derive(scenebake_core::SceneValue))]
pub enum Form {
    /// `1.5`
    Seconds,
    /// `1.5`, which is the time that has passed.
    Stopwatch,
    /// `Once(1.5)` or `Repeating(1.5)`
    Timer,
    /// `"#rgb"`, for the enum of all colour spaces.
    Color,
    /// `"#rgb"`
    Srgba,
    /// `"#rgb"`, which is in sRGB here too.
    LinearRgba,
    /// `1..3` or `1..=3`
    Range {
        is_inclusive: bool,
    },
    NonZero,
    /// A list without repeats.
    Set,
    /// A vector, which is normalised.
    Direction,
    /// `[1, 3]`, which are the numbers of the bits that are set.
    Layers,
    /// The name of a function with `#[scene_observer]`.
    Observer,
    /// A path, or a value of one of the `inline` types.
    Handle {
        asset: String,
        inline: Vec<TypeIndex>,
    },
}

impl Form {
    /// That of a type from `std`, which is known by its structure wherever it is met.
    pub(super) fn of_standard(path: &str) -> Option<Self> {
        Some(match path {
            DURATION_PATH => Self::Seconds,
            _ if path.starts_with(RANGE_PATH) => Self::Range {
                is_inclusive: false,
            },
            _ if path.starts_with(RANGE_INCLUSIVE_PATH) => Self::Range { is_inclusive: true },
            _ if path.starts_with(NON_ZERO_PATH) => Self::NonZero,
            _ if path.starts_with(SET_PATH) => Self::Set,
            _ => return None,
        })
    }

    /// That of one of Bevy's types, other than a handle.
    pub(super) fn of_bevys(path: &str) -> Option<Self> {
        let (home, _) = path.split_once("::")?;
        Some(match (home, ident_of(path)) {
            ("bevy_time", "Stopwatch") => Self::Stopwatch,
            ("bevy_time", "Timer") => Self::Timer,
            ("bevy_color", "Color") => Self::Color,
            ("bevy_color", "Srgba") => Self::Srgba,
            ("bevy_color", "LinearRgba") => Self::LinearRgba,
            ("bevy_math", "Dir2" | "Dir3" | "Dir3A" | "Dir4") => Self::Direction,
            ("bevy_camera", "RenderLayers") => Self::Layers,
            ("scenebake_bevy", "SceneObserver") => Self::Observer,
            _ => return None,
        })
    }
}

/// The short path of the type that one of Bevy's `type` items names, or else the same.
pub(super) fn unaliased(short_path: &str) -> &str {
    match short_path {
        "AnimationNodeIndex" => "NodeIndex",
        other => other,
    }
}

/// The last name of a path, without its type arguments.
pub(super) fn ident_of(path: &str) -> &str {
    let plain = path.split_once('<').map_or(path, |(plain, _)| plain);
    plain.rsplit("::").next().unwrap_or(plain)
}

/// The path of the asset's type, if a path is that of a handle.
pub(super) fn asset_of(path: &str) -> Option<&str> {
    path.strip_prefix(HANDLE_PATH)?.strip_suffix('>')
}

/// The path by which generated code names one of Bevy's types, if it has one.
pub(super) fn bevy_spelling(path: &str) -> Option<String> {
    let (home, _) = path.split_once("::")?;
    let ident = ident_of(path);
    let is_exported = match home {
        "bevy_color" => matches!(ident, "Color" | "LinearRgba" | "Srgba"),
        "bevy_math" => matches!(ident, "Dir2" | "Dir3" | "Rect" | "Rot2"),
        "bevy_time" => matches!(ident, "Stopwatch" | "Timer"),
        "bevy_transform" => ident == "Transform",
        _ => false,
    };
    is_exported.then(|| format!("::scenebake::internal::bevy::{ident}"))
}
