//! The one parser of `#[bake(…)]`.

use proc_macro2::{Span, TokenTree};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Ident, LitStr, Token};

use crate::FieldDefault;

/// Every word that is allowed somewhere.
const ALL: &[&str] = &[
    "default",
    "name",
    "alias",
    "skip",
    "as",
    "into",
    "skip_owner",
    "inside_only",
    "nearest",
];

/// What an attribute stands on.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Struct,
    Enum,
    Variant,
    NamedField,
    TupleField,
}

impl Place {
    fn allowed(self) -> &'static [&'static str] {
        match self {
            Place::Struct => &["default", "name", "alias", "into"],
            Place::Enum => &["name", "alias", "into"],
            Place::Variant => &["name", "alias"],
            Place::NamedField => &[
                "default",
                "name",
                "alias",
                "skip",
                "as",
                "skip_owner",
                "inside_only",
                "nearest",
            ],
            Place::TupleField => &[
                "default",
                "skip",
                "as",
                "skip_owner",
                "inside_only",
                "nearest",
            ],
        }
    }

    /// The message for a word that is not allowed here.
    fn refusal(self, word: &str) -> String {
        let noun = self.noun();
        let allowed = self.allowed().join("`, `");
        if ALL.contains(&word) {
            format!("`{word}` cannot stand on {noun}, which takes `{allowed}`")
        } else {
            format!("unknown attribute `{word}`; {noun} takes `{allowed}`")
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Place::Struct => "a struct",
            Place::Enum => "an enum",
            Place::Variant => "a variant",
            Place::NamedField => "a field",
            Place::TupleField => "a tuple field",
        }
    }
}

/// What the `#[bake]` attributes of one item, variant or field say.
#[derive(Default)]
pub(crate) struct Attributes {
    /// Each word that was accepted, where it stands.
    pub words: Vec<(String, Span)>,
    pub default: Option<FieldDefault>,
    pub name: Option<LitStr>,
    pub aliases: Vec<LitStr>,
    pub stored_as: Option<syn::Type>,
    pub into: Option<syn::Type>,
}

impl Attributes {
    /// Reads every `#[bake]` in `attrs`, going on after each mistake.
    pub fn read(attrs: &[syn::Attribute], place: Place, errors: &mut Vec<Error>) -> Self {
        let mut found = Self::default();
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("bake")) {
            let parsed =
                attr.parse_args_with(|input: ParseStream| found.read_list(input, place, errors));
            if let Err(error) = parsed {
                errors.push(error);
            }
        }
        found
    }

    /// Where a word stands, if it is given.
    pub fn span_of(&self, word: &str) -> Option<Span> {
        self.words
            .iter()
            .find(|(seen, _)| seen == word)
            .map(|&(_, span)| span)
    }

    fn read_list(
        &mut self,
        input: ParseStream,
        place: Place,
        errors: &mut Vec<Error>,
    ) -> syn::Result<()> {
        while !input.is_empty() {
            if let Err(error) = self.read_word(input, place) {
                errors.push(error);
                // Skips to the next word, so that its mistakes are reported in the same build.
                while !input.is_empty() && !input.peek(Token![,]) {
                    input.parse::<TokenTree>()?;
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(())
    }

    fn read_word(&mut self, input: ParseStream, place: Place) -> syn::Result<()> {
        let ident = Ident::parse_any(input)?;
        let word = ident.to_string();
        let fail = |message: String| Err(Error::new(ident.span(), message));
        if !place.allowed().contains(&word.as_str()) {
            return fail(place.refusal(&word));
        }
        if word != "alias" && self.span_of(&word).is_some() {
            return fail(format!("`{word}` is given twice"));
        }
        let has_value = input.parse::<Option<Token![=]>>()?.is_some();
        match (word.as_str(), has_value) {
            ("default", true) if matches!(place, Place::Struct) => {
                return fail(
                    "on a struct, `default` takes no value: it uses the struct's `Default`".into(),
                );
            }
            ("default", true) => self.default = Some(FieldDefault::Expr(input.parse()?)),
            ("default", false) => self.default = Some(FieldDefault::Trait),
            ("name", true) => self.name = Some(read_name(input)?),
            ("alias", true) => self.aliases.push(read_name(input)?),
            ("as", true) => self.stored_as = Some(input.parse()?),
            ("into", true) => self.into = Some(input.parse()?),
            ("name" | "alias", false) => return fail(format!("expected `{word} = \"…\"`")),
            ("as" | "into", false) => return fail(format!("expected `{word} = Type`")),
            (_, true) => return fail(format!("`{word}` takes no value")),
            (_, false) => {}
        }
        self.words.push((word, ident.span()));
        Ok(())
    }
}

fn read_name(input: ParseStream) -> syn::Result<LitStr> {
    let name: LitStr = input.parse()?;
    let text = name.value();
    let is_identifier = text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_identifier {
        Ok(name)
    } else {
        Err(Error::new(
            name.span(),
            "documents write this name as an identifier, so it must be one",
        ))
    }
}
