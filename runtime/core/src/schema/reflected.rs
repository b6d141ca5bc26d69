//! What a schema says of a type that an engine knows by reflection.

use super::{Names, Schema, Type, TypeIndex};

impl Names {
    /// The names of a reflected type. Its full path is the last of them, which no derived type's
    /// can be mistaken for, as those are identifiers.
    pub fn reflected(short_path: &str, path: &str) -> Self {
        let mut names = Self::new(short_path, &[]);
        if let Some((identifier, _)) = short_path.split_once('<') {
            names.aliases.push(identifier.to_owned());
        }
        names.aliases.push(path.to_owned());
        names
    }

    /// The full path, if these are the names of a reflected type.
    pub fn reflected_path(&self) -> Option<&str> {
        let last = self.aliases.last()?;
        last.contains("::").then_some(last)
    }
}

impl Schema {
    /// The full path of a type, if it is reflected.
    pub fn reflected_path(&self, ty: TypeIndex) -> Option<&str> {
        match &self[ty] {
            Type::Named(definition) => definition.names.reflected_path(),
            _ => None,
        }
    }

    /// The reflected type with a path.
    pub fn find_reflected(&self, path: &str) -> Option<TypeIndex> {
        let mut all = (0..self.types.len() as u32).map(TypeIndex);
        all.find(|&ty| self.reflected_path(ty) == Some(path))
    }

    /// Whether any of the types is reflected.
    pub fn has_reflected(&self) -> bool {
        (0..self.types.len() as u32).any(|ty| self.reflected_path(TypeIndex(ty)).is_some())
    }

    /// Whether an asset's handle is among the types.
    pub fn has_assets(&self) -> bool {
        let is_handle = |path: &str| path.starts_with(crate::assets::HANDLE_PATH);
        (0..self.types.len() as u32)
            .any(|ty| self.reflected_path(TypeIndex(ty)).is_some_and(is_handle))
    }
}

/// What the compiler must know of a reflected type beyond its fields. Only schema files hold it.
#[derive(crate::SceneValue, Clone, Debug, Default)]
pub struct Traits {
    /// What its `Default` holds, if it has one.
    pub default: Option<Held>,
    /// Whether reflection cannot see into it or cannot make it, so that no document can write it.
    pub is_opaque: bool,
    /// Whether the engine keeps it up to date by itself, as one side of a relationship.
    pub is_computed: bool,
    /// Whether a document may write it out where a handle to it is wanted.
    pub is_asset: bool,
    /// The path of the asset that it is made into, if a document may write it where a handle to that is wanted.
    pub makes: Option<String>,
    /// Whether it is a relationship whose target takes only one source.
    pub is_exclusive: bool,
    /// Whether a world holds it as a resource.
    pub is_resource: bool,
    /// Whether it makes its entity a node of Bevy's UI.
    pub is_ui: bool,
}

/// Another way to write a type, which the bake replaces with the text that it stands for.
#[derive(crate::SceneValue, Clone, Debug)]
pub struct Shorthand {
    /// The type that it writes.
    pub of: TypeIndex,
    /// Empty if its one argument is written alone.
    pub name: String,
    /// The types of its arguments. A constant has none.
    pub takes: Vec<TypeIndex>,
    /// A value in RON, with `_0`, `_1` and so on for the arguments, and `_` for the shorthand as it is written.
    pub text: String,
}

impl Shorthand {
    /// Whether it only moves what is written into the field that one of the type's constructors has.
    pub fn is_constructor(&self) -> bool {
        self.text.ends_with(": _)")
    }
}

/// Which variants a default value holds. An omitted field can come from it only within those.
#[derive(crate::SceneValue, Clone, Debug, Default, PartialEq)]
pub struct Held {
    /// Empty unless the value is an enum or an `Option`.
    pub variant: String,
    /// The fields that hold a variant at any depth, by name or position.
    pub parts: Vec<(String, Held)>,
}

impl Held {
    /// That of a value with no enum in it.
    pub const PLAIN: &Held = &Held {
        variant: String::new(),
        parts: Vec::new(),
    };

    /// What a field holds.
    pub fn part(&self, field: &str) -> &Held {
        let found = self.parts.iter().find(|(name, _)| name == field);
        found.map_or(Self::PLAIN, |(_, part)| part)
    }
}

/// What Bevy's systems fill in, or put on entities of their own.
const COMPUTED: &str = "CalculatedClip Cascades CascadesFrusta CascadesVisibleEntities \
    ComputedNode ComputedStackIndex ComputedTextBlock ComputedUiRenderTargetInfo \
    ComputedUiTargetCamera ContentSize CubemapFrusta CubemapVisibleEntities DelayedCommandQueue \
    DenoiseCas DialogDragState ImageNodeTextureAtlasLayout Mesh2dWireframe Mesh3dWireframe PickingInteraction \
    PointerLocation PointerPressState PrimaryMonitor ScrollbarDragState SliderDragState \
    DynamicSkinnedMeshBounds Frustum Gamepad GlobalTransform ImageNodeSize InheritedVisibility IsResource \
    Monitor ObservedBy PointerInteraction RenderShadowMapVisibleEntities SceneComponentInfo TextLayoutInfo \
    TextNodeFlags TransformTreeChanged UiGlobalTransform ViewVisibility VisibilityClass \
    VisibleEntities VisibleMeshEntities";

/// Whether one of Bevy's components, by its bare name, is such a one.
pub fn is_computed_by_bevy(ident: &str) -> bool {
    COMPUTED.split(' ').any(|computed| computed == ident)
}
