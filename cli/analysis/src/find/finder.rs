//! Runs the bake's own search for a reference, and puts each step of it into words.

use scenebake_compiler::Error;
use scenebake_compiler::diagnostics::{Problems, Span};
use scenebake_compiler::model::explain::{self, Explanation};
use scenebake_compiler::model::value::Reference;
use scenebake_compiler::passes::bind::search::{Finding, Searcher};
use scenebake_compiler::passes::check::form;
use scenebake_compiler::syntax::string_in;
use scenebake_core::Guid;
use scenebake_core::index::Row;
use scenebake_core::rules::decide::{self, Absence, Decision};
use scenebake_core::rules::names::Selection;
use scenebake_core::rules::path::Path;
use scenebake_core::rules::{Scope, Search};
use scenebake_core::schema::NameRule;

use super::Resolution;
use crate::analysis::{Analysis, unknown};
use crate::tree::Tree;

/// Reads a reference as a document has it, or without the quotes that a shell eats. An `Id` is no
/// search.
fn parse(text: &str) -> (Option<Search>, String) {
    let text = text.trim();
    let (search, inner) = explicit_form(text).unwrap_or((Some(Search::Path), text));
    let unquoted = string_in(inner);
    let inner = unquoted.as_deref().unwrap_or(inner);
    (search, inner.trim().to_owned())
}

/// Takes `Form(inner)` apart.
fn explicit_form(text: &str) -> Option<(Option<Search>, &str)> {
    let (name, inner) = text.strip_suffix(')')?.split_once('(')?;
    Some((form(name)?, inner))
}

pub(crate) struct Finder<'s, 'a> {
    analysis: &'s Analysis<'a>,
    tree: &'s Tree<'a>,
    /// The holder.
    pub from: Option<Row>,
    pub having: Option<&'s str>,
    pub rule: NameRule,
    pub steps: Vec<String>,
    pub hint: Option<String>,
}

/// How a search ends, and with which matches.
type Verdict = (Resolution, Vec<Row>);

impl<'s, 'a> Finder<'s, 'a> {
    /// One that searches from the top, for any object.
    pub fn new(analysis: &'s Analysis<'a>, tree: &'s Tree<'a>) -> Self {
        Self {
            analysis,
            tree,
            from: None,
            having: None,
            rule: NameRule::default(),
            steps: Vec::new(),
            hint: None,
        }
    }

    pub fn answer(&mut self, text: &str) -> Result<Verdict, Error> {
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
            Finding::Decided(decision) => self.conclude(&reference, decision, candidates),
            Finding::LacksComponent(row) => {
                let how = if search.is_none() {
                    "has the id"
                } else {
                    "is there"
                };
                let why = format!("{} {how}, and lacks the component", self.tree.describe(row));
                Ok(self.missing(Explanation::new(why, None)))
            }
            Finding::NoSuchId(miss) => {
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
    ) -> Result<Verdict, Error> {
        Ok(match decision {
            Decision::Bound(row) => match self.why_bound(reference, candidates.len()) {
                Some(why) => self.found(row, &why),
                None => (Resolution::Found, vec![row]),
            },
            Decision::Tied { target, other } => {
                self.tell(&self.why_bound(reference, 0).unwrap_or_default(), target);
                let loser = self.tree.describe(other);
                self.steps
                    .push(format!("{loser} is as shallow, and comes later"));
                (Resolution::Tied, vec![target, other])
            }
            Decision::List(Some(_)) => (Resolution::Found, candidates),
            Decision::List(None) => {
                self.steps
                    .push(format!("no object answers to `{}`", reference.text));
                (Resolution::Found, Vec::new())
            }
            Decision::Ambiguous(_) => {
                self.hint = Some(explain::AMBIGUOUS.to_owned());
                (Resolution::Ambiguous, candidates)
            }
            Decision::Late => self.late(),
            Decision::Missing(absence) => {
                let problems = Problems::default();
                let fragment = self.tree.fragment;
                let why = explain::absence(&problems, fragment, reference, self.from, absence);
                // A text that is no reference is a wrong question, which has no answer.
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

    /// Adds a step whose last words are an object.
    fn tell(&mut self, what: &str, row: Row) {
        self.steps
            .push(format!("{what} {}", self.tree.describe(row)));
    }

    fn found(&mut self, row: Row, why: &str) -> Verdict {
        self.tell(why, row);
        (Resolution::Found, vec![row])
    }

    fn missing(&mut self, why: Explanation) -> Verdict {
        self.steps.push(why.message);
        self.hint = why.hint;
        (Resolution::Missing, Vec::new())
    }

    fn late(&mut self) -> Verdict {
        let why = if self.tree.is_scene {
            "the key is in `extern_keys`, so it is bound when the scene loads"
        } else {
            "the search leaves the prefab, so it is bound where that is placed or spawned"
        };
        self.steps.push(why.to_owned());
        (Resolution::Late, Vec::new())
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
            self.tell("the search starts at", row);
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
            let so_far = Path { names: "", ..path };
            self.tell_reached(path, so_far, &format!("{} up is", path.ups));
        }
    }

    fn tell_reached(&mut self, whole: Path<'_>, so_far: Path<'_>, what: &str) {
        // Only the last step of a path asks for the component.
        let accepts = |row| so_far != whole || self.accepts(row);
        if let Ok(Some(row)) = so_far.climb(self.tree.fragment, self.from, &accepts) {
            self.tell(what, row);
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
        let mut wider = *selection;
        wider.part = None;
        let in_scope = rows_of(wider).len();
        wider.scope = Scope::Everywhere;
        let anywhere = rows_of(wider).len();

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
