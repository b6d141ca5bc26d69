//! The stable codes of diagnostics, each with its explanation.

use std::fmt;

use scenebake_core::SceneValue;

macro_rules! codes {
    ($($name:ident = $number:literal: $explanation:literal,)*) => {
        /// What kind of fault a diagnostic reports. It displays as a code such as `SB0502`, which
        /// never changes.
        #[derive(SceneValue, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $explanation] $name,)*
        }

        impl Code {
            /// Every code, in order.
            pub const ALL: &[Code] = &[$(Code::$name),*];

            fn number(self) -> u16 {
                match self {
                    $(Code::$name => $number,)*
                }
            }

            /// What the fault is, and how to mend it.
            pub fn explanation(self) -> &'static str {
                match self {
                    $(Code::$name => $explanation,)*
                }
            }
        }
    };
}

codes! {
    Io = 1: "A file or a folder cannot be read or written. An output that cannot be written is left as it was.",
    Encoding = 2: "A document is not UTF-8 text, or is empty. Save it as UTF-8; a byte-order mark and CRLF are fine.",
    Syntax = 3: "The text is not valid RON. Look for a missing comma or bracket, curly quotes, a decimal comma or \
        merge-conflict markers.",
    FileName = 4: "A document's file name must end in `.prefab.ron`, `.scene.ron` or `.data.ron`, in lower case, and its asset name \
        must differ from all others in more than letter case.",
    Limit = 5: "The input is over one of the limits. If it is meant to be that large, raise the limit under \
        `[package.metadata.scenebake.limits]` or with `--limit NAME=N`.",
    Settings = 6: "`Cargo.toml`, its `[package.metadata.scenebake]` table, the schema file or an option is wrong.",
    UnknownField = 101: "The type has no field of this name. If the field was renamed, change the document or give the \
        field `#[bake(alias = \"old\")]`.",
    MissingField = 102: "A field without a default is not given, by the object or by any prefab under it. Give it, or mark \
        it `#[bake(default)]`. A bare reference must always be given; make it an `Option` if it may be absent.",
    Repeated = 103: "A field, a map key or a layer is given twice. The last one does not win: remove one of them.",
    WrongType = 104: "The value is not of the kind that the field takes. An integer is accepted for a float, but not the \
        other way round.",
    OutOfRange = 105: "The number does not fit the field's type.",
    UnknownVariant = 106: "The enum has no variant of this name. If the variant was renamed, change the document or give \
        the variant `#[bake(alias = \"Old\")]`.",
    Transform = 107: "A position, a rotation or a scale is not finite, or a quaternion is zero.",
    Misplaced = 108: "The field has no meaning here: `args` without `prefab`, say, or `id` in a `Patch`.",
    Id = 109: "An object's `id` is a UUID or a label without `/`, and is unique in its document. A document's `id` is a \
        UUID that no other document has; give a copied file a new one.",
    DuplicateKey = 110: "Two objects of a scene and its layers have one global key. A prefab with a key can be placed \
        only once, unless its instantiators change the key or clear it with `key: \"\"`.",
    Persistent = 111: "Only a top-level object can survive a scene change. State `persistent: false` where a persistent \
        prefab is placed as a child.",
    UnknownComponent = 201: "No scanned type of this name derives `SceneComponent`. A type made by a macro \
        has to come from the schema file: build once with `SCENEBAKE_EXPORT=1`, call \
        `scenebake::export_schema(\"scenebake.schema.ron\")`, and commit that file. Bevy's own components need \
        `engine = \"bevy\"`, and other reflected ones a run of the game with `SCENEBAKE_EXPORT=1`.",
    AmbiguousComponent = 202: "Two components have the name that a document uses. Give one `#[bake(name = \"…\")]`.",
    UnreadableType = 203: "A document uses a component whose definition the compiler cannot follow. If the definition is \
        right, it has to come from the schema file, as SB0201 explains.",
    Unauthorable = 204: "A document cannot state this component or value of Bevy's. Either scenebake sets it from \
        an object's own fields, as `Transform` from `position`; or Bevy computes it; or Bevy's reflection cannot \
        see into it.",
    UnknownObserver = 205: "`Observers` names functions that have `#[scene_observer]`, each of which needs a name of its own. \
        The bake finds those that stand directly in a module of the scanned source.",
    UnknownAsset = 301: "No prefab, scene or data has this name or id, or it is of another kind. An asset's name is its path \
        under the asset root, with `/`, in its exact letter case, and without `.prefab.ron`, `.scene.ron` or `.data.ron`.",
    MissingFile = 302: "An `AssetPath` or a `Handle` must name a file under the asset root, with `/` and in its exact \
        letter case. A `#label` must be one that Bevy gives a part of that glTF file.",
    Cycle = 303: "Prefabs place each other, scenes list each other as layers, constants use each other, or parameters default to each other. To \
        name a prefab without placing it, use a `PrefabRef` field.",
    Constant = 304: "`Const(\"NAME\")` is the one value in `NAME.value.ron` under the asset root, or a row of a `Table` there. It means the same wherever it \
        is used, so it holds no reference and no `Param`.",
    Data = 305: "`NAME.data.ron` has one value with the name of its type, a `Data(id: …, base: …, value: …)`, or a \
        `Table(rows: {…})` of those. Data has the type of its base, and holds no reference to an object.",
    Resource = 306: "A scene's `resources` are values of derived types, or Bevy's reflected resources. They may refer to the \
        scene's own objects, but not to one of its `extern_keys`.",
    OverrideTarget = 401: "An override's `at` must find exactly one member of the prefab: by a downward path, a `Name` or an `Id`, \
        not the root, and not in a removed subtree. An `Id` keeps working when the member is renamed or moved. \
        `before` must find a child of the object that is patched.",
    OverrideConflict = 402: "Two overrides have one target. Merge them.",
    AbsentComponent = 403: "`remove_components` names a type that the object does not have.",
    UnknownParameter = 404: "The prefab declares no parameter of this name in `params`. Scenes have no parameters.",
    MissingArgument = 405: "The prefab has a `Required` parameter, so each instance must give it in `args`.",
    ParameterType = 406: "A parameter reaches fields of different types, or with different name-rule attributes. Use one \
        parameter for each.",
    Redeclared = 407: "A variant declares a parameter or an id that its base has. To change a parameter's default, give \
        it in the root's `args`.",
    Attach = 408: "`attach` cannot be carried out: `CarriedBy` must name one member, and a moved object must be able to \
        keep its world pose without shear, which a rotation under an uneven scale rules out.",
    UnusedArgument = 409: "A warning: patches replace or remove every field that the argument would reach, so it only \
        sets an instance property.",
    Merge = 410: "`Merge` edits a value that a patch inherits, so that value must be known and have the part. It cannot edit \
        `None`, an open `Param`, or what only Rust's default supplies: state the whole value there. A pattern in `without` or `matching` must match exactly one item.",
    ResetField = 411: "A warning: a patch replaces a value whole, and so resets a field that the prefab had stated. Write \
        `Merge(…)` to inherit the other fields, or state them.",
    AssumedDefault = 412: "A warning: a parameter stands for a key or a part of a transform, and the prefab's own reference, \
        `LookAt` or `attach` is worked out from its default. An argument would not change that. Refer by path or `Id`, or put the \
        parameter on another object.",
    Mixin = 413: "A prefab with `mixin: true` may leave fields out, so it can only be listed in `mixins`. A `Merge` on its root is \
        carried out where it is mixed in, and so holds no `Param` and no `Id`.",
    Unplaceable = 414: "A scene that is placed with `prefab` becomes a part of another. Only the one that is loaded can have \
        `layers` and `resources`.",
    Repeat = 415: "A `Repeat` makes copies of the objects in `of`, so those cannot have an `id`. It moves each copy at the bake, so \
        their positions cannot have a `Param`. With several counts, `step` has the distance along each of their axes.",
    PathSyntax = 501: "An object path is `[G:key] [P:name] [..]* [name]*`, joined by `/`, in that order.",
    Unresolved = 502: "A reference finds nothing. In a scene every reference must resolve, for an `Option` too, except a \
        `G:` key listed in `extern_keys`. Names, keys and ids are three separate things.",
    Ambiguous = 503: "`Name` needs one object, and the name rule leaves several. Rename one, or use `First`, `Nearest`, \
        a path or an `Id`.",
    LacksComponent = 504: "An `ObjectRef<T>` points at an object that has no `T`, perhaps because of `remove_components`.",
    RemovedTarget = 505: "A reference points into a subtree that an override removes. Patch the reference as well, or \
        keep the object.",
    CrossLayer = 506: "Layers load and unload one by one, so a reference cannot be bound across them. Give the target a \
        `key`, list the key in `extern_keys`, and refer to it as `G:key`.",
    Tie = 507: "A warning: a path matches several objects at the same depth, and the first in scene order is used. \
        Lengthen the path or use an `Id`.",
    UnknownKey = 508: "A warning: no scene or prefab has a key that `extern_keys` lists, so the scene loads only if the game \
        or another pack gives an object that key.",
    Engine = 601: "The project targets an engine, and an engine's entity holds one component of a type. Merge the two, \
        or put one on a child.",
    IdentifierClash = 602: "Two files, labels or parameters become one Rust identifier in the generated code. Rename one.",
    PrivateType = 603: "A parameter's type appears in the generated code, so it must be visible from there. Make the type \
        and its modules `pub(crate)`, or `pub` in another crate. For a loose source file, give its `module` in the \
        `components` setting.",
    LeftOut = 604: "A warning: a document uses a component that only an example, a test or another binary has. The game could \
        not load it, so its pack and its generated code lack that document and all that name it.",
    Ignored = 605: "Bevy would ignore or misread what this says, and would not say so: a transform on a UI node, an index past \
        an atlas, or two objects on one side of a one-to-one relationship, for example.",
    Gltf = 701: "A glTF document cannot be read, or its nodes are no tree. From `build.rs`, glTF documents need the \
        feature `gltf` of `scenebake-compiler`.",
    StrayProperty = 702: "A warning: a custom property in a glTF document is ignored, but looks as if it was meant for \
        scenebake. Its name is nearly that of a field, or it is on a mesh and not on the object.",
    Unread = 703: "A warning: an imported file has something that is left out. It is a property that names none of the game's \
        types or the prefab's parameters, and may be another tool's; components where no object can have them; or a required \
        extension. In a file from scenebake's add-on, a property that names nothing is an error. In a level, it is a type or \
        a field that reaches nothing, or a feature of the editor that is not drawn. In a mod, it is a \
        misnamed file that nothing uses.",
    Level = 704: "A file from LDtk or Tiled cannot be read, or names something that is not there. From `build.rs`, such files \
        need the feature `ldtk` or `tiled` of `scenebake-compiler`.",

    Selection = 801: "A tool was asked for an entry or an object that does not exist, or for one of several. \
        `scenebake tree ENTRY` lists the objects, each with an `@` number that selects it.",
    Rename = 802: "A rename was refused, and no file was changed. It needs a project without errors, and every \
        reference must find the same objects afterwards.",
    RenameEffect = 803: "A warning: a rename changes GUIDs, by which saves and hot reloads know objects; or it leaves a late \
        reference that may have meant the object; or it edits an exported file. An object with an `id` keeps its GUID \
        when its name changes.",

    Mod = 901: "A mod cannot be used. Its `mod.ron` is wrong, a mod that it needs is missing or has another version, it \
        conflicts with an earlier one, or it has a link that leads out of its folder.",
    Amend = 902: "An `Amend`, or a file under `replace/`, names nothing that it can change. Both belong in a mod's folder.",
    BrokenInterface = 903: "A mod takes away or changes what the game's code names: an entry, an id or a parameter.",
    ModConflict = 904: "A warning: two mods set one field or replace one file, or one replaces what the other amends. The later \
        one wins. If that is meant, name the earlier one in the `after` of the later.",
    DroppedOverride = 905: "A warning: a mod has removed or renamed the target of an override, which is therefore left out.",
}

impl Code {
    /// The code with this text, such as `SB0502`, in any letter case.
    pub fn parse(text: &str) -> Option<Code> {
        Self::ALL
            .iter()
            .copied()
            .find(|code| code.to_string().eq_ignore_ascii_case(text))
    }

    /// Whether a bake goes on in spite of it.
    pub fn is_warning(self) -> bool {
        matches!(
            self,
            Code::UnusedArgument
                | Code::ResetField
                | Code::AssumedDefault
                | Code::Tie
                | Code::UnknownKey
                | Code::LeftOut
                | Code::StrayProperty
                | Code::Unread
                | Code::RenameEffect
                | Code::ModConflict
                | Code::DroppedOverride
        )
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SB{:04}", self.number())
    }
}
