//! The code of one entry: its constant, its arguments and its labelled objects.

use scenebake_core::TypeIndex;
use scenebake_core::schema::Type;

use super::Namespace;
use super::identifiers::{quoted, snake};
use crate::diagnostics::{Code, Diagnostic};
use crate::passes::record::{Declared, DeclaredParameter, Record};
use crate::types::{Spelling, Types};

const HANDLE: &str = "::scenebake::ObjectHandle";
const OPTION: &str = "::core::option::Option";

/// The constant, and the items of the entry's own module, which is `module`.
pub(super) fn generate(
    pack: &str,
    record: &Record,
    types: &Types,
    constant: &str,
    module: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> (String, Vec<String>) {
    let (name, mut items) = (&record.name, Vec::new());
    let (objects, is_own) = match &record.interface.labels {
        None => ("::scenebake::Labels", false),
        Some(labels) if labels.is_empty() => ("::scenebake::Spawned", false),
        Some(labels) => {
            items.push(objects(labels, diagnostics));
            ("Objects", true)
        }
    };
    let (about, asset) = (
        format!(
            "/// The {} {}.",
            if record.is_scene { "scene" } else { "prefab" },
            quoted(name)
        ),
        format!("::scenebake::Asset::new({pack:?}, {name:?})"),
    );
    if record.interface.parameters.is_empty() {
        let objects = if is_own {
            format!("{module}::{objects}")
        } else {
            objects.to_owned()
        };
        return (
            format!("{about}\npub const {constant}: ::scenebake::Asset<{objects}> = {asset};"),
            items,
        );
    }
    items.push(format!(
        "const ASSET: ::scenebake::Asset<{objects}> = {asset};"
    ));
    items.extend(arguments(record, types, objects, diagnostics));
    (
        format!("{about}\npub const {constant}: {module}::Prefab = {module}::Prefab;"),
        items,
    )
}

fn objects(labels: &[Declared], diagnostics: &mut Vec<Diagnostic>) -> String {
    let (mut namespace, mut fields, mut values) =
        (Namespace::default(), String::new(), String::new());
    for label in labels {
        let Some(field) = namespace.claim(snake(&label.name), label, diagnostics) else {
            continue;
        };
        fields += &format!(
            "    /// The object with the id {}.\n    pub {field}: {HANDLE},\n",
            quoted(&label.name)
        );
        values += &format!("            {field}: found.labelled({:?}),\n", label.name);
    }
    let names: Vec<_> = labels.iter().map(|label| &label.name).collect();
    format!(
        "/// What a spawn returns: its labelled objects. It dereferences to `Spawned`, which has the root and the scene.
#[derive(Clone, Copy, Debug)]
pub struct Objects {{
    __spawned: ::scenebake::Spawned,
{fields}}}

impl ::scenebake::Labelled for Objects {{
    const LABELS: &'static [&'static ::core::primitive::str] = &{names:?};

    fn collect(found: &::scenebake::internal::Found<'_>) -> Self {{
        Self {{
            __spawned: found.spawned(),
{values}        }}
    }}
}}

impl ::core::ops::Deref for Objects {{
    type Target = ::scenebake::Spawned;

    fn deref(&self) -> &Self::Target {{
        &self.__spawned
    }}
}}"
    )
}

fn arguments(
    record: &Record,
    types: &Types,
    objects: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> [String; 2] {
    let [
        mut fields,
        mut required,
        mut initial,
        mut setters,
        mut writes,
    ]: [String; 5] = Default::default();
    let mut namespace = Namespace::default();
    for DeclaredParameter {
        declared: parameter,
        ty,
        is_required,
    } in &record.interface.parameters
    {
        let Some(field) = namespace.claim(snake(&parameter.name), parameter, diagnostics) else {
            continue;
        };
        let stored = spell(types, *ty).unwrap_or_else(|private| {
            diagnostics.extend(private.map(|private| {
                let message = format!("the generated code cannot see `{}`, the type of the parameter `{}`", types.name(private), parameter.name);
                let hint = "make it and its modules `pub(crate)`, or `pub` in another crate; for a loose file, give its `module` in `components`";
                Diagnostic { location: Some(parameter.location.clone()), ..Diagnostic::new(Code::PrivateType, message).hint(hint) }
            }));
            "::scenebake::Value".to_owned()
        });
        let converts = matches!(
            types.schema[*ty],
            Type::String | Type::Object(_) | Type::Option(_)
        ) || stored == "::scenebake::Value";
        let (taken, into) = if converts {
            (format!("impl ::core::convert::Into<{stored}>"), ".into()")
        } else {
            (stored.clone(), "")
        };
        fields += &format!("    {field}: {OPTION}<{stored}>,\n");
        writes += &format!(
            "        arguments.set_if_given({:?}, &self.{field})?;\n",
            parameter.name
        );
        if *is_required {
            required += &format!(", {field}: {taken}");
            initial += &format!("            {field}: {OPTION}::Some({field}{into}),\n");
        } else {
            initial += &format!("            {field}: {OPTION}::None,\n");
            setters += &format!(
                "\n    /// Gives the parameter {} a value.\n    pub fn {field}(mut self, value: {taken}) -> Self {{\n",
                quoted(&parameter.name)
            );
            setters += &format!(
                "        self.{field} = {OPTION}::Some(value{into});\n        self\n    }}\n"
            );
        }
    }
    let spawnable = |ty: &str, rest: &str| {
        format!(
            "impl ::scenebake::Spawnable for {ty} {{
    type Objects = {objects};

    fn asset(&self) -> ::scenebake::internal::AssetId<'_> {{
        ::scenebake::Spawnable::asset(&ASSET)
    }}
{rest}}}"
        )
    };
    let write = format!(
        "
    fn arguments(&self, arguments: &mut ::scenebake::internal::Arguments<'_>) -> ::core::result::Result<(), ::scenebake::Error> {{
{writes}        ::core::result::Result::Ok(())
    }}
"
    );
    let (bare, with_arguments) = (
        if required.is_empty() {
            spawnable("Prefab", "")
        } else {
            String::new()
        },
        spawnable("Args", &write),
    );
    let prefab = format!(
        "/// A prefab with parameters.
#[derive(Clone, Copy, Debug)]
pub struct Prefab;

impl Prefab {{
    /// Its arguments: the required ones here, and the others by the methods of the result.
    pub fn args(self{required}) -> Args {{
        Args {{
{initial}        }}
    }}

    /// The prefab without its typed arguments, as `group` and `prefab_ref` take it.
    pub const fn untyped(self) -> ::scenebake::Asset<{objects}> {{
        ASSET
    }}
}}

{bare}"
    );
    let args = format!(
        "/// The prefab with arguments. Those that are not given keep their defaults.\n#[must_use]\npub struct Args {{\n{fields}}}\n\nimpl Args {{{setters}}}\n\n{with_arguments}"
    );
    [prefab.trim_end().to_owned(), args]
}

/// A type in Rust. If it has no spelling, the error has the private type that is why; any `Value` will do otherwise.
fn spell(types: &Types, ty: TypeIndex) -> Result<String, Option<TypeIndex>> {
    let all = |parts: &[TypeIndex]| {
        parts
            .iter()
            .map(|&part| spell(types, part))
            .collect::<Result<Vec<_>, _>>()
            .map(|parts| parts.join(", "))
    };
    Ok(match (&types.spellings[ty.0 as usize], &types.schema[ty]) {
        (Spelling::Private, _) => return Err(Some(ty)),
        (Spelling::Path(path, arguments), _) if arguments.is_empty() => path.clone(),
        (Spelling::Path(path, arguments), _) => format!("{path}<{}>", all(arguments)?),
        (_, Type::Any | Type::Named(_) | Type::Map(..)) => return Err(None),
        (_, Type::String) => "::std::string::String".to_owned(),
        (_, Type::Quat) => "::scenebake::glam::Quat".to_owned(),
        (_, Type::Object(_)) => HANDLE.to_owned(),
        (_, Type::Asset | Type::Prefab | Type::Opaque) => {
            format!("::scenebake::{}", types.schema.spell(ty))
        }
        (_, Type::Option(inner)) => format!("{OPTION}<{}>", spell(types, *inner)?),
        (_, Type::List(item)) => format!("::std::vec::Vec<{}>", spell(types, *item)?),
        (_, Type::Array(item, length)) => format!("[{}; {length}]", spell(types, *item)?),
        (_, Type::Tuple(items)) => format!(
            "({}{})",
            all(items)?,
            if items.len() == 1 { "," } else { "" }
        ),
        _ => types.schema.spell(ty),
    })
}
