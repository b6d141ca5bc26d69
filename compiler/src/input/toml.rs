//! Looks things up in Cargo's files. Serde could, but would be a tenth of a new game's build.

use std::ops::Range;

use scenebake_core::sorting;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

/// A value that may be absent. What is of another type than asked for counts as absent too, and is Cargo's to report.
#[derive(Clone, Copy)]
pub struct Toml<'t>(Option<&'t Spanned<DeValue<'t>>>);

/// What is wrong, and at which bytes.
pub type Fault = (Range<usize>, String);

/// Parses a text, of which `take` keeps what it needs.
pub fn read<T>(text: &str, take: impl FnOnce(Toml<'_>) -> Result<T, Fault>) -> Result<T, Fault> {
    let table = DeTable::parse(text)
        .map_err(|error| (error.span().unwrap_or(0..0), error.message().to_owned()))?;
    take(Toml(Some(&Spanned::new(
        table.span(),
        DeValue::Table(table.into_inner()),
    ))))
}

impl<'t> Toml<'t> {
    fn value(self) -> Option<&'t DeValue<'t>> {
        self.0.map(Spanned::get_ref)
    }

    pub fn get(self, key: &str) -> Self {
        Self(self.value().and_then(|table| table.get(key)))
    }

    /// The same for a key that Cargo also takes with `_` in place of `-`.
    pub fn get_either(self, key: &str) -> Self {
        Self(self.get(key).0.or(self.get(&key.replace('-', "_")).0))
    }

    pub fn is_present(self) -> bool {
        self.0.is_some()
    }

    pub fn is_table(self) -> bool {
        self.value().is_some_and(DeValue::is_table)
    }

    pub fn is_array(self) -> bool {
        self.value().is_some_and(DeValue::is_array)
    }

    pub fn text(self) -> Option<String> {
        Some(self.value()?.as_str()?.to_owned())
    }

    pub fn flag(self) -> Option<bool> {
        self.value()?.as_bool()
    }

    pub fn number(self) -> Option<u64> {
        let integer = self.value()?.as_integer()?;
        u64::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = self
            .value()
            .and_then(DeValue::as_array)
            .map_or(&[][..], |array| array);
        items.iter().map(|item| Self(Some(item)))
    }

    /// The strings among its items.
    pub fn texts(self) -> Vec<String> {
        self.items().filter_map(Self::text).collect()
    }

    /// The entries of a table, in order of key.
    pub fn entries(self) -> Vec<(&'t Spanned<DeString<'t>>, Self)> {
        let mut entries = Vec::new();
        if let Some(DeValue::Table(table)) = self.value() {
            for (key, value) in table {
                entries.push((key, Self(Some(value))));
            }
        }
        // With the feature `preserve_order`, which any crate of a build can turn on, they are as written.
        sorting::by_key(&mut entries, |&(key, _)| key.get_ref());
        entries
    }

    /// A fault of this value.
    pub fn fault(self, message: impl Into<String>) -> Fault {
        (self.0.map_or(0..0, Spanned::span), message.into())
    }
}
