//! What the game is built for, which decides each `cfg`.

use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use scenebake_core::SceneValue;
use scenebake_core::sorting;
use syn::punctuated::Punctuated;

use super::files::identity;

/// The options that only rustc and its tools set, so that one which is not listed is off. Any other
/// may come from a build script.
const RUSTCS_OPTIONS: &str = "clippy debug_assertions doc docsrs doctest miri overflow_checks panic \
    proc_macro rustfmt target_abi target_arch target_endian target_env target_family target_feature \
    target_has_atomic target_os target_pointer_width target_vendor unix windows";

/// A platform, and the features of the package that is baked.
#[derive(SceneValue, Clone, Default, PartialEq)]
pub struct Target {
    /// `None` is the host.
    pub triple: Option<String>,
    pub features: Vec<String>,
    pub lacks_default_features: bool,
    /// Each `cfg` option with one of its values, if Cargo has told them.
    pub options: Option<Vec<(String, String)>>,
}

impl Target {
    /// What Cargo is building for if this runs in the `build.rs` of `package`, and otherwise `self`.
    pub fn or_of_build(&self, package: Option<&Path>) -> Self {
        let variable = |name| std::env::var(name).ok();
        let (Some(triple), Some(features), Some(folder)) = (
            variable("TARGET"),
            variable("CARGO_CFG_FEATURE"),
            variable("CARGO_MANIFEST_DIR"),
        ) else {
            return self.clone();
        };
        let mut options = Vec::new();
        for (name, values) in std::env::vars_os() {
            if let Some(name) = name.to_string_lossy().strip_prefix("CARGO_CFG_") {
                for value in values.to_string_lossy().split(',') {
                    options.push((name.to_lowercase(), value.to_owned()));
                }
            }
        }
        sorting::ascending(&mut options);
        let mut target = Self {
            triple: Some(triple),
            options: Some(options),
            ..self.clone()
        };
        if package.is_none_or(|package| identity(package) == identity(folder.as_ref())) {
            target.features = features.split_terminator(',').map(str::to_owned).collect();
            target.lacks_default_features = true;
        }
        target
    }

    /// Whether Cargo is building, and so has fetched all that the build needs.
    pub fn is_of_build(&self) -> bool {
        self.options.is_some()
    }
}

/// Decides conditions for a target. `None` is the answer where that cannot be done.
pub struct Conditions {
    pub target: Target,
    /// What rustc says, which is asked only if a condition needs it.
    options: OnceLock<Result<Vec<(String, String)>, String>>,
}

impl Conditions {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            options: OnceLock::new(),
        }
    }

    pub fn options(&self) -> &Result<Vec<(String, String)>, String> {
        self.options.get_or_init(|| match &self.target.options {
            Some(options) => Ok(options.clone()),
            None => ask_rustc(self.target.triple.as_deref()),
        })
    }

    /// Whether the `X` of a manifest's `[target.X.dependencies]` holds.
    pub fn is_platform(&self, platform: &str) -> Option<bool> {
        match platform.strip_prefix("cfg") {
            Some(list) => self.holds(&syn::parse_str(&format!("all{list}")).ok()?, None),
            None => Some(self.target.triple.as_ref()? == platform),
        }
    }

    /// Whether a predicate holds in a crate with some features.
    pub fn holds(&self, predicate: &Predicate, features: Option<&[String]>) -> Option<bool> {
        match predicate {
            Predicate::Constant(value) => Some(*value),
            Predicate::Option(name, value) if name == "feature" => Some(features?.contains(value)),
            // Tests use the pack of the game.
            Predicate::Option(name, _) if name == "test" => Some(false),
            Predicate::Option(name, value) => {
                let options = self.options().as_ref().ok()?;
                if options.iter().any(|set| set.0 == *name && set.1 == *value) {
                    return Some(true);
                }
                let is_rustcs = RUSTCS_OPTIONS.split(' ').any(|known| known == name);
                is_rustcs.then_some(false)
            }
            Predicate::Not(inner) => self.holds(inner, features).map(|holds| !holds),
            Predicate::All(list) => self.decide(list, false, features),
            Predicate::Any(list) => self.decide(list, true, features),
        }
    }

    /// A list is `decisive` as soon as one of its predicates is.
    fn decide(
        &self,
        list: &[Predicate],
        decisive: bool,
        features: Option<&[String]>,
    ) -> Option<bool> {
        let mut outcome = Some(!decisive);
        for predicate in list {
            match self.holds(predicate, features) {
                Some(value) if value == decisive => return Some(decisive),
                Some(_) => {}
                None => outcome = None,
            }
        }
        outcome
    }
}

fn ask_rustc(triple: Option<&str>) -> Result<Vec<(String, String)>, String> {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.arg("--print=cfg");
    rustc.args(triple.map(|triple| format!("--target={triple}")));
    let output = rustc
        .output()
        .map_err(|cause| format!("cannot run rustc: {cause}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(said.lines().next().unwrap_or_default().to_owned());
    }
    let mut options = Vec::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let (name, value) = line.split_once('=').unwrap_or((line, ""));
        options.push((name.to_owned(), value.trim_matches('"').to_owned()));
    }
    Ok(options)
}

/// What stands in a `cfg(…)`.
pub enum Predicate {
    Constant(bool),
    /// A name and its value, which is empty for one such as `unix`.
    Option(String, String),
    Not(Box<Predicate>),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
}

impl syn::parse::Parse for Predicate {
    fn parse(input: syn::parse::ParseStream<'_>) -> syn::Result<Self> {
        if input.peek(syn::LitBool) {
            return Ok(Self::Constant(input.parse::<syn::LitBool>()?.value));
        }
        let name = input.parse::<syn::Ident>()?.to_string();
        if input.parse::<Option<syn::Token![=]>>()?.is_some() {
            return Ok(Self::Option(name, input.parse::<syn::LitStr>()?.value()));
        }
        if !input.peek(syn::token::Paren) {
            return Ok(Self::Option(name, String::new()));
        }
        let content;
        syn::parenthesized!(content in input);
        let list = Punctuated::<Self, syn::Token![,]>::parse_terminated(&content)?;
        let list = list.into_iter().collect();
        match name.as_str() {
            "all" => Ok(Self::All(list)),
            "any" => Ok(Self::Any(list)),
            "not" => Ok(Self::Not(Box::new(Self::All(list)))),
            _ => Err(input.error("no such predicate")),
        }
    }
}
