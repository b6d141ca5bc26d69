//! What a reference means in an entry, and why. The command line selects objects in the same way.

use scenebake_compiler::diagnostics::{Problems, Span};
use scenebake_compiler::model::explain::{self, Explanation};
use scenebake_compiler::model::value::Reference;
use scenebake_compiler::passes::bind::search::{self, Searcher};
use scenebake_compiler::passes::check::form;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error};
use scenebake_core::Guid;
use scenebake_core::index::Row;
use scenebake_core::rules::decide::{self, Absence, Decision};
use scenebake_core::rules::names::Selection;
use scenebake_core::rules::path::Path;
use scenebake_core::rules::{Scope, Search};
use scenebake_core::schema::NameRule;
use serde::Serialize;

use crate::analysis::{Analysis, Tree};
use crate::{Identity, analyse, diagnostics, unknown};

/// A reference, with what its field would add to it.
#[derive(Default)]
pub struct Question<'q> {
    pub text: &'q str,
    pub from: Option<&'q str>,
    /// The `T` of an `ObjectRef<T>`.
    pub having: Option<&'q str>,
    pub rule: NameRule,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Found,
    /// A path matches several at one depth, and the first is used.
    Tied,
    Ambiguous,
    /// It is left to the document that places the prefab, or to the spawn.
    Late,
    Missing,
}

#[derive(Serialize)]
pub struct Answer {
    pub outcome: Outcome,
    pub from: Option<Identity>,
    pub matches: Vec<Identity>,
    /// Why, in order.
    pub steps: Vec<String>,
    pub hint: Option<String>,
}

/// Answers as the bake would for a component on `from`, or as the game does without a holder.
pub fn find(
    session: &mut Session,
    entry: &str,
    question: &Question<'_>,
) -> Result<(Answer, Vec<Diagnostic>), Error> {
    let (answer, baked) = analyse(session, |analysis| {
        let (tree, types) = (analysis.entry(entry)?, analysis.types);
        let from = question
            .from
            .map(|from| analysis.select(tree, from))
            .transpose()?;
        let component = |name: &str| {
            let hint = || {
                Problems::default()
                    .suggest(name, types.components.iter().map(|it| it.name.as_str()))
            };
            let known = types.named(name).next().map(|it| it.name.as_str());
            known.ok_or_else(|| unknown(format!("no component is named `{name}`"), hint()))
        };
        let having = question.having.map(component).transpose()?;
        let mut search = Finder {
            analysis,
            tree,
            from,
            having,
            rule: question.rule,
            steps: Vec::new(),
            hint: None,
        };
        let (outcome, rows) = search.answer(question.text)?;
        let matches = rows.into_iter().map(|row| tree.identity(row)).collect();
        Ok(Answer {
            outcome,
            from: from.map(|row| tree.identity(row)),
            matches,
            steps: search.steps,
            hint: search.hint,
        })
    })?;
    Ok((answer, diagnostics(&baked).to_vec()))
}

impl<'a> Analysis<'a> {
    /// The one object that a reference, a GUID or `@index` means.
    pub(super) fn select(&self, tree: &Tree<'a>, text: &str) -> Result<Row, Error> {
        let mut search = Finder {
            analysis: self,
            tree,
            from: None,
            having: None,
            rule: NameRule::default(),
            steps: Vec::new(),
            hint: None,
        };
        match search.answer(text)? {
            (Outcome::Found, rows) if rows.len() == 1 => Ok(rows[0]),
            (_, rows) if rows.is_empty() => Err(unknown(
                format!("`{text}` is no object of `{}`", tree.name),
                search.hint,
            )),
            (_, rows) => {
                let some: Vec<_> = rows.iter().take(5).map(|&row| tree.describe(row)).collect();
                let hint = format!(
                    "lengthen the path, or write its `@` number. Among them are {}",
                    some.join(", ")
                );
                Err(unknown(
                    format!("`{text}` matches several objects of `{}`", tree.name),
                    Some(hint),
                ))
            }
        }
    }
}

/// A reference as a document has it, or without the quotes that a shell eats.
fn parse(text: &str) -> (Option<Search>, String) {
    let text = text.trim();
    let explicit = text
        .strip_suffix(')')
        .and_then(|it| it.split_once('('))
        .and_then(|(name, inner)| Some((form(name)?, inner)));
    let (search, inner) = explicit.unwrap_or((Some(Search::Path), text));
    (
        search,
        ron::from_str::<String>(inner)
            .as_deref()
            .unwrap_or(inner)
            .trim()
            .to_owned(),
    )
}

struct Finder<'s, 'a> {
    analysis: &'s Analysis<'a>,
    tree: &'s Tree<'a>,
    from: Option<Row>,
    having: Option<&'s str>,
    rule: NameRule,
    steps: Vec<String>,
    hint: Option<String>,
}

type Finding = (Outcome, Vec<Row>);

impl Finder<'_, '_> {
    fn answer(&mut self, text: &str) -> Result<Finding, Error> {
        if let Some(row) = self.by_number_or_guid(text) {
            return Ok(self.found(row, "that is"));
        }
        if let Some(name) = self.having {
            self.steps
                .push(format!("the last step sees only objects with a `{name}`"));
        }
        let (search, text) = parse(text);
        let reference = Reference {
            span: Span::default(),
            search,
            text: &text,
            rule: self.rule,
            component: self.having,
        };
        if let Some(path) = reference.path() {
            self.tell_climb(path);
        }

        let extern_keys: Vec<_> = self
            .tree
            .extern_keys()
            .filter_map(|node| node.string())
            .collect();
        let extern_keys = extern_keys.iter().map(|key| key.trim()).collect();
        let mut searcher = Searcher::new(self.analysis.types, self.tree.is_scene, extern_keys);
        let finding = searcher.find(self.tree.fragment, &reference, self.from);
        let candidates = match &searcher.last_selection {
            Some(selection) => self.tell_selection(&reference, selection),
            None => Vec::new(),
        };
        match finding {
            search::Finding::Decided(decision) => self.conclude(&reference, decision, candidates),
            search::Finding::LacksComponent(row) => {
                let how = if search.is_none() {
                    "has the id"
                } else {
                    "is there"
                };
                let why = format!("{} {how}, and lacks the component", self.tree.describe(row));
                Ok(self.missing(Explanation::new(why, None)))
            }
            search::Finding::NoSuchId(miss) => {
                Ok(self.missing(explain::id_miss(&Problems::default(), &miss)))
            }
        }
    }

    fn by_number_or_guid(&self, text: &str) -> Option<Row> {
        if let Some(number) = text.strip_prefix('@') {
            return self.tree.rows().nth(number.parse().ok()?);
        }
        let guid = Guid::parse(text)?;
        self.tree
            .guids()
            .iter()
            .position(|other| *other == guid)
            .map(Row::at)
    }

    /// Puts a decision into words. `candidates` are what the name rule left.
    fn conclude(
        &mut self,
        reference: &Reference<'_>,
        decision: Decision<'_, Row>,
        candidates: Vec<Row>,
    ) -> Result<Finding, Error> {
        Ok(match decision {
            Decision::Bound(row) => match self.why_bound(reference, candidates.len()) {
                Some(why) => self.found(row, &why),
                None => (Outcome::Found, vec![row]),
            },
            Decision::Tied { target, other } => {
                self.found(target, &self.why_bound(reference, 0).unwrap_or_default());
                self.steps.push(format!(
                    "{} is as shallow, and comes later",
                    self.tree.describe(other)
                ));
                (Outcome::Tied, vec![target, other])
            }
            Decision::List(Some(_)) => (Outcome::Found, candidates),
            Decision::List(None) => {
                self.steps
                    .push(format!("no object answers to `{}`", reference.text));
                (Outcome::Found, Vec::new())
            }
            Decision::Ambiguous(_) => {
                self.hint = Some(explain::AMBIGUOUS.to_owned());
                (Outcome::Ambiguous, candidates)
            }
            Decision::Late => self.late(),
            Decision::Missing(absence) => {
                let why = explain::absence(
                    &Problems::default(),
                    self.tree.fragment,
                    reference,
                    self.from,
                    absence,
                );
                if let Absence::Syntax(_) = absence {
                    return Err(unknown(why.message, why.hint));
                }
                self.missing(why)
            }
        })
    }

    /// `None` if the steps so far have led to the object.
    fn why_bound(&self, reference: &Reference<'_>, candidates: usize) -> Option<String> {
        let Some(search) = reference.search else {
            return Some(format!("the id `{}` is that of", reference.text));
        };
        if let Some(path) = reference.path() {
            let has_names = !path.names.is_empty();
            return has_names
                .then(|| format!("below that, the shallowest match of `{}` is", path.names));
        }
        let asked = decide::Reference {
            search,
            text: reference.text,
            rule: reference.rule,
        };
        if candidates <= 1 {
            None
        } else if asked.takes_nearest() && self.from.is_some() {
            Some("the nearest is".to_owned())
        } else {
            Some("the first in scene order is".to_owned())
        }
    }

    fn accepts(&self, row: Row) -> bool {
        self.tree
            .fragment
            .header(row)
            .has(self.analysis.types, self.having)
    }

    fn found(&mut self, row: Row, why: &str) -> Finding {
        self.steps
            .push(format!("{why} {}", self.tree.describe(row)));
        (Outcome::Found, vec![row])
    }

    fn missing(&mut self, why: Explanation) -> Finding {
        self.steps.push(why.message);
        self.hint = why.hint;
        (Outcome::Missing, Vec::new())
    }

    fn late(&mut self) -> Finding {
        let why = if self.tree.is_scene {
            "the key is in `extern_keys`, so it is bound when the scene loads"
        } else {
            "the search leaves the prefab, so it is bound where that is placed or spawned"
        };
        self.steps.push(why.to_owned());
        (Outcome::Late, Vec::new())
    }

    /// Tells where a path's `G:`, `P:` and `..` lead.
    fn tell_climb(&mut self, path: Path<'_>) {
        if let Some(key) = path.key {
            let so_far = Path {
                key: path.key,
                ..Path::default()
            };
            self.tell_reached(path, so_far, &format!("the key `{key}` is that of"));
        } else if let Some(row) = self.from {
            self.steps
                .push(format!("the search starts at {}", self.tree.describe(row)));
        } else {
            self.steps
                .push("the search starts above the top level".to_owned());
        }
        if let Some(name) = path.ancestor {
            let so_far = Path {
                ups: 0,
                names: "",
                ..path
            };
            self.tell_reached(path, so_far, &format!("the nearest `{name}` upward is"));
        }
        if path.ups > 0 {
            self.tell_reached(
                path,
                Path { names: "", ..path },
                &format!("{} up is", path.ups),
            );
        }
    }

    fn tell_reached(&mut self, whole: Path<'_>, so_far: Path<'_>, what: &str) {
        let accepts = |row| so_far != whole || self.accepts(row);
        if let Ok(Some(row)) = so_far.climb(self.tree.fragment, self.from, &accepts) {
            self.steps
                .push(format!("{what} {}", self.tree.describe(row)));
        }
    }

    /// Tells how the name rule narrowed the objects down, and returns those that it left.
    fn tell_selection(
        &mut self,
        reference: &Reference<'_>,
        selection: &Selection<'_, Row>,
    ) -> Vec<Row> {
        let rows_of = |selection: Selection<'_, Row>| {
            selection.all(self.tree.fragment, &|row| self.accepts(row))
        };
        let left = rows_of(*selection);
        let in_scope = rows_of(Selection {
            part: None,
            ..*selection
        })
        .len();
        let anywhere = rows_of(Selection {
            part: None,
            scope: Scope::Everywhere,
            ..*selection
        })
        .len();

        self.steps.push(format!(
            "objects that answer to `{}`: {anywhere}",
            reference.text
        ));
        if reference.search != Some(Search::Every) {
            let scope = match selection.scope {
                Scope::Subtree(row) if Some(row) == self.from => "the holder's subtree".to_owned(),
                Scope::Subtree(row) => format!("the part {}", self.tree.describe(row)),
                Scope::Instance(row) => format!("the instance {}", self.tree.describe(row)),
                Scope::Everywhere => "the whole entry".to_owned(),
            };
            self.steps.push(format!(
                "the first scope with a match is {scope}, which has {in_scope}"
            ));
        }
        if left.len() < in_scope {
            let hidden = in_scope - left.len();
            self.steps.push(format!(
                "{hidden} in other parts than the holder's are hidden"
            ));
        }
        left
    }
}
