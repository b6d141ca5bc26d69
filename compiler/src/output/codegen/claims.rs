//! The code that has rustc confirm the scanned types, and keeps their registrations linked.

use std::collections::BTreeSet;

use scenebake_shape::name_number;

use super::View;
use crate::passes::record::Record;

const WITNESS: &str = "::scenebake::internal::witness";

const ADVICE: &str = "Its definition may depend on a macro, on a crate that is not scanned, or on a \
    feature of a dependency that this package does not turn on itself. Name its fields' types by \
    their paths, or turn the feature on in this package's Cargo.toml";

/// The checks, and the statement that links the components.
pub(super) fn generate(view: View<'_>, records: &[&Record]) -> (String, String) {
    let types = view.types;
    let mut pending = Vec::new();
    for record in records {
        pending.extend(record.components.iter().chain(&record.types));
    }
    let mut used = BTreeSet::new();
    while let Some(ty) = pending.pop() {
        if used.insert(ty) {
            let mut definition = types.schema[ty].clone();
            definition.for_each_part(|part| pending.push(*part));
        }
    }

    let home = view.home();
    let mut links = BTreeSet::new();
    let mut checks = Vec::new();
    let mut kept = String::new();
    for ty in used {
        links.extend(types.crate_of(ty).and_then(|krate| home.link_to(krate)));
        let Some(claim) = types.claims.get(&ty) else {
            continue;
        };
        // Without its `include_assets!` in sight, any of the package's crates may have this code.
        if !home.includes_assets || !home.has(claim.krate) {
            continue;
        }
        let site = format!(
            "{WITNESS}::Site<{}, {}>, _",
            name_number(&claim.name),
            claim.site
        );
        let kinds: Vec<_> = types
            .kinds_of_fields(ty)
            .iter()
            .map(|kind| kind.0)
            .collect();
        let message = format!(
            "`{}` is not what scenebake has read from its source. {ADVICE}",
            claim.path
        );
        checks.push(format!(
            "const _: () = ::core::assert!({WITNESS}::confirms::<{site}>({}, &{kinds:?}), {message:?}); // {}\n",
            claim.outline, claim.path
        ));
        kept += &format!("    {WITNESS}::keep::<{site}>();\n");
    }

    let mut code = String::new();
    for path in links {
        code += &format!(
            "\n// A crate that nothing names is not linked, and then its components do not register.\n\
             #[allow(unused_imports)]\nuse {path} as _;\n"
        );
    }
    if !checks.is_empty() {
        code += "\n#[allow(clippy::all, clippy::pedantic)]\nconst _: () = {\n";
        code += &checks.concat();
        code += "};\n";
    }
    (code, kept)
}
