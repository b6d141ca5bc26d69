//! The fields that `Amend`s set, to tell when two mods that know nothing of each other set the same.

use std::sync::Arc;

use scenebake_core::Guid;

use crate::diagnostics::{Code, Problems, Span};
use crate::input::mods::Mod;
use crate::syntax::{Kind, Node};

#[derive(Clone)]
pub struct Setting {
    object: Guid,
    /// The names down to the field, each with a dot after it. It is empty for the whole object.
    path: String,
    value: String,
    span: Span,
    owner: Arc<Mod>,
}

/// Collects those of one `Amend`.
pub struct Settings {
    owner: Arc<Mod>,
    /// The one that is being patched.
    pub object: Guid,
    own: Vec<Setting>,
}

impl Settings {
    pub fn of(owner: &Arc<Mod>) -> Self {
        Self {
            owner: owner.clone(),
            object: Guid::default(),
            own: Vec::new(),
        }
    }

    /// Notes a value that takes the place of the old one, unless it is a `Merge`.
    pub fn add(&mut self, path: String, value: Node<'_>) {
        let mut inner = value;
        while let Some(only) = inner.only_item() {
            inner = only;
        }
        if inner.name() != "Merge" || inner.kind() != Kind::Struct {
            return self.own.push(Setting {
                object: self.object,
                path,
                value: value.text().split_whitespace().collect(),
                span: value.span(),
                owner: self.owner.clone(),
            });
        }
        for (key, edit) in inner.pairs() {
            match key.name() {
                "at" if edit.kind() == Kind::Map => self.add_pairs(&path, edit),
                // What two mods add to a collection, or take from it, goes together.
                "prepend" | "append" | "remove" | "without" | "matching" => {}
                field => self.add(format!("{path}{field}."), edit),
            }
        }
    }

    /// Notes each field of a struct, or each entry of a map.
    pub fn add_pairs(&mut self, path: &str, pairs: Node<'_>) {
        for (key, value) in pairs.pairs() {
            self.add(format!("{path}{}.", key.text().trim_matches('"')), value);
        }
    }

    /// Notes a value whose fields are patched one by one, as those of a component are.
    pub fn add_patch(&mut self, value: Node<'_>) {
        let path = format!("{}.", value.name());
        match value.kind() {
            Kind::Struct => self.add_pairs(&path, value),
            // It says only that the object has one.
            _ if value.kind() == Kind::Word || value.is_empty_tuple() => {}
            _ => self.add(path, value),
        }
    }

    /// Warns of those that undo one of the `earlier` ones. Returns all that still count.
    pub fn over(self, earlier: &[Setting], problems: &mut Problems) -> Vec<Setting> {
        let mut by_object = foldhash::HashMap::<_, Vec<_>>::default();
        for new in &self.own {
            by_object.entry(new.object).or_default().push(new);
        }
        let mut all = Vec::new();
        for old in earlier {
            let overlaps = |new: &&&Setting| {
                new.path.starts_with(&old.path) || old.path.starts_with(&new.path)
            };
            let rival = by_object
                .get(&old.object)
                .and_then(|own| own.iter().find(overlaps));
            if let Some(new) =
                rival.filter(|new| new.value != old.value && !new.owner.is_related_to(&old.owner))
            {
                let what = match new.path.as_str().max(&old.path).trim_matches('.') {
                    "" => "this".to_owned(),
                    field => format!("`{field}`"),
                };
                let (first, second) = (&old.owner.name, &new.owner.name);
                problems
                    .add(
                        Code::ModConflict,
                        new.span,
                        format!("the mods `{first}` and `{second}` both change {what}"),
                    )
                    .note(
                        old.span,
                        format!("this gives way, as `{first}` comes first"),
                    );
            }
            all.extend(
                rival
                    .is_none_or(|new| !old.path.starts_with(&new.path))
                    .then(|| old.clone()),
            );
        }
        all.extend(self.own);
        all
    }
}
