//! The code of a prefab with parameters: a `Prefab` whose `args` takes the required ones, and an
//! `Args` with a setter for each of the others.

use scenebake_core::schema::Type;

use super::View;
use super::identifiers::{quoted, snake};
use super::namespace::Namespace;
use super::spelling::{OPTION, Unspellable, spell};
use crate::diagnostics::{Code, Diagnostic};
use crate::passes::record::DeclaredParameter;

/// What stands in for a type that generated code cannot write.
const VALUE: &str = "::scenebake::Value";

/// The same for a reflected type.
const REFLECTED: &str = "::scenebake::internal::ReflectedArgument";

/// `Prefab` and `Args`, each with its impls. `objects` is the type that a spawn returns.
pub(super) fn generate(
    parameters: &[DeclaredParameter],
    view: View<'_>,
    objects: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> [String; 2] {
    let mut pieces = Pieces::default();
    let mut namespace = Namespace::default();
    for parameter in parameters {
        let declared = &parameter.declared;
        if let Some(field) = namespace.claim(snake(&declared.name), declared, diagnostics) {
            let stored = stored_type(parameter, view, diagnostics);
            pieces.add(parameter, &field, &stored, view);
        }
    }
    [pieces.prefab(objects), pieces.args(objects)]
}

/// The type that `Args` keeps an argument as.
fn stored_type(
    parameter: &DeclaredParameter,
    view: View<'_>,
    diagnostics: &mut Vec<Diagnostic>,
) -> String {
    match spell(view, parameter.ty) {
        Ok(spelled) => spelled,
        Err(Unspellable::Unnamed) => VALUE.to_owned(),
        Err(Unspellable::Reflected) => REFLECTED.to_owned(),
        Err(Unspellable::Private(private)) => {
            let message = format!(
                "the generated code cannot see `{}`, the type of the parameter `{}`",
                view.types.name(private),
                parameter.declared.name
            );
            let hint = "make it and its modules `pub(crate)`, or `pub` in another crate; \
                for a loose file, give its `module` in `components`";
            let location = Some(parameter.declared.location.clone());
            diagnostics.push(
                Diagnostic::new(Code::PrivateType, message)
                    .at(location)
                    .hint(hint),
            );
            VALUE.to_owned()
        }
    }
}

/// The stretches of code that grow with each parameter.
#[derive(Default)]
struct Pieces {
    /// The fields of `Args`.
    fields: String,
    /// The parameters of `Prefab::args`, each after a comma.
    required: String,
    /// The values that `Prefab::args` gives the fields.
    initial: String,
    /// The methods of `Args`.
    setters: String,
    /// The statements that hand the fields to a spawn.
    writes: String,
}

impl Pieces {
    fn add(&mut self, parameter: &DeclaredParameter, field: &str, stored: &str, view: View<'_>) {
        let name = &parameter.declared.name;
        // So that a caller can give a `&str` for a `String`, or a value for an `Option`.
        let converts = stored == VALUE
            || stored == REFLECTED
            || matches!(
                view.types.schema[parameter.ty],
                Type::String | Type::Object(_) | Type::Option(_)
            );
        let taken = if converts {
            format!("impl ::core::convert::Into<{stored}>")
        } else {
            stored.to_owned()
        };
        let into = if converts { ".into()" } else { "" };

        self.fields += &format!("    {field}: {OPTION}<{stored}>,\n");
        let given = if stored == REFLECTED {
            format!("self.{field}.as_ref().map({REFLECTED}::to_value).transpose()?")
        } else {
            format!("self.{field}")
        };
        self.writes += &format!("        arguments.set_if_given({name:?}, &{given})?;\n");
        if parameter.is_required {
            self.required += &format!(", {field}: {taken}");
            self.initial += &format!("            {field}: {OPTION}::Some({field}{into}),\n");
            return;
        }
        self.initial += &format!("            {field}: {OPTION}::None,\n");
        let name = quoted(name);
        self.setters += &format!(
            "
    /// Gives the parameter {name} a value.
    pub fn {field}(mut self, value: {taken}) -> Self {{
        self.{field} = {OPTION}::Some(value{into});
        self
    }}
"
        );
    }

    fn prefab(&self, objects: &str) -> String {
        let Self {
            required, initial, ..
        } = self;
        let mut code = format!(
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
}}"
        );
        // Otherwise a spawn without arguments must not compile.
        if required.is_empty() {
            code += "\n\n";
            code += &spawnable("Prefab", objects, "");
        }
        code
    }

    fn args(&self, objects: &str) -> String {
        let Self {
            fields,
            setters,
            writes,
            ..
        } = self;
        let method = format!(
            "
    fn arguments(&self, arguments: &mut ::scenebake::internal::Arguments<'_>) -> ::core::result::Result<(), ::scenebake::Error> {{
{writes}        ::core::result::Result::Ok(())
    }}
"
        );
        let spawnable = spawnable("Args", objects, &method);
        format!(
            "/// The prefab with arguments. Those that are not given keep their defaults.
#[must_use]
pub struct Args {{
{fields}}}

impl Args {{{setters}}}

{spawnable}"
        )
    }
}

fn spawnable(ty: &str, objects: &str, more_methods: &str) -> String {
    format!(
        "impl ::scenebake::Spawnable for {ty} {{
    type Objects = {objects};

    fn asset(&self) -> ::scenebake::internal::AssetId<'_> {{
        ::scenebake::Spawnable::asset(&ASSET)
    }}

    fn into_owned(self) -> impl ::scenebake::Spawnable<Objects = Self::Objects> + Send + 'static {{
        self
    }}
{more_methods}}}"
    )
}
