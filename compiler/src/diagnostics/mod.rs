//! Diagnostics are data. Passes collect [`Problem`]s with spans, and the driver turns those into
//! [`Diagnostic`]s.

mod codes;
mod error;
#[cfg(feature = "serde")]
mod json;
pub mod levels;
pub mod render;
pub mod text;

pub use codes::Code;
pub use error::{Error, screenful, summary};
use foldhash::HashSet;
use scenebake_core::SceneValue;
use scenebake_core::sorting;

/// With this many notes, a diagnostic gets none for further repeats.
const MAX_NOTES: usize = 12;
/// A document keeps so many warnings, and errors up to twice that. More would only take memory.
const MOST_PROBLEMS: usize = 10_000;
/// How many candidates a hint lists.
const MAX_LISTED: usize = 20;

/// An error or a warning. It displays as rustc's do.
#[derive(SceneValue, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What kind of fault it is.
    pub code: Code,
    /// The fault, in one line.
    pub message: String,
    /// Where it is; `None` if it is in no file.
    pub location: Option<Location>,
    /// Other places that matter, such as the chain of instances that led here, innermost first.
    pub notes: Vec<Note>,
    /// How to mend it.
    pub hints: Vec<String>,
}

/// Another place that a diagnostic speaks of.
#[derive(SceneValue, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// What is there.
    pub message: String,
    /// Where.
    pub location: Location,
}

/// A place in a file.
#[derive(SceneValue, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The file's path, as the bake was given it.
    pub file: String,
    /// In a glTF file, the node's name. In a level, the names of the level, the layer and the object.
    pub node: Option<String>,
    /// In a glTF file, the custom property. The line and the column count within it.
    pub property: Option<String>,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    /// The source line, or a part of a long one.
    pub(crate) excerpt: String,
    /// The bytes of the excerpt to underline.
    pub(crate) underline: (usize, usize),
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.title(), self.line, self.column)
    }
}

impl Location {
    /// How many bytes of its line it covers.
    #[doc(hidden)]
    pub fn length(&self) -> usize {
        self.underline.1 - self.underline.0
    }

    /// A file as a whole.
    #[doc(hidden)]
    pub fn of_file(file: &std::path::Path) -> Self {
        Self {
            file: display(file),
            line: 1,
            column: 1,
            ..Self::default()
        }
    }

    /// The file, with the node and the property.
    fn title(&self) -> String {
        let mut title = self.file.clone();
        if let Some(node) = &self.node {
            title += &format!(", node `{node}`");
        }
        if let Some(property) = &self.property {
            title += &format!(", property `{property}`");
        }
        title
    }
}

impl Diagnostic {
    #[doc(hidden)]
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            location: None,
            notes: Vec::new(),
            hints: Vec::new(),
        }
    }

    /// One about a file as a whole.
    #[doc(hidden)]
    pub fn in_file(code: Code, file: &std::path::Path, message: impl Into<String>) -> Self {
        Self {
            location: Some(Location::of_file(file)),
            ..Self::new(code, message)
        }
    }

    #[doc(hidden)]
    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    #[doc(hidden)]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// What diagnostics are ordered by. Two with the same key report one fault.
    fn key(&self) -> impl Ord {
        (&self.location, self.code, &self.message)
    }

    /// Notes where another report of this fault came from, if that is a new file. Each document
    /// that leads to the fault may need its own mending.
    fn note_repeat(&mut self, repeat: &Diagnostic) {
        let Some(outermost) = repeat.notes.last() else {
            return;
        };
        let file = &outermost.location.file;
        if self.notes.len() < MAX_NOTES && self.notes.iter().all(|note| note.location.file != *file)
        {
            self.notes.push(Note {
                message: "the same happens here".to_owned(),
                location: outermost.location.clone(),
            });
        }
    }
}

/// Orders diagnostics by place, and keeps one of those that report the same fault from several
/// documents.
pub fn settle(diagnostics: &mut Vec<Diagnostic>) {
    sorting::by(diagnostics, |a, b| a.key().cmp(&b.key()));
    diagnostics.dedup_by(|later, kept| {
        let is_repeat = later.key() == kept.key();
        if is_repeat {
            kept.note_repeat(later);
        }
        is_repeat
    });
}

/// A path for messages, with `/` on every system.
pub fn display(path: &std::path::Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// A Windows path as it is usually written, from one with `/` that may start with `//?/`.
pub fn without_verbatim_prefix(path: &str) -> String {
    match path.strip_prefix("//?/UNC/") {
        Some(share) => format!("//{share}"),
        None => path.strip_prefix("//?/").unwrap_or(path).to_owned(),
    }
}

scenebake_core::index_type! {
    /// A document's place among all, in order of name.
    pub struct DocumentId;
}

impl Default for DocumentId {
    fn default() -> Self {
        Self::FIRST
    }
}

/// Bytes of a document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: DocumentId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Whether `inner` is in the same document, and within these bytes.
    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

/// A diagnostic whose places are still spans in documents.
#[derive(Clone)]
pub struct Problem {
    pub code: Code,
    pub span: Span,
    pub message: String,
    pub notes: Vec<(Span, String)>,
    /// The name of a document or a file that does not exist, for which the bake may find a hint.
    pub misspelt: Option<String>,
    pub hints: Vec<String>,
}

impl Problem {
    /// The same with its spans as lines and columns.
    pub fn diagnose(self, locate: impl Fn(Span) -> Location) -> Diagnostic {
        let mut notes = Vec::new();
        for (span, message) in self.notes {
            let location = locate(span);
            notes.push(Note { message, location });
        }
        Diagnostic {
            code: self.code,
            message: self.message,
            location: Some(locate(self.span)),
            notes,
            hints: self.hints,
        }
    }

    /// Adds another place that matters.
    pub fn note(&mut self, span: Span, message: impl Into<String>) -> &mut Self {
        self.notes.push((span, message.into()));
        self
    }

    /// Adds a way to mend it.
    pub fn hint(&mut self, hint: impl Into<String>) -> &mut Self {
        self.maybe_hint(Some(hint.into()))
    }

    /// Adds a hint if there is one.
    pub fn maybe_hint(&mut self, hint: Option<String>) -> &mut Self {
        self.hints.extend(hint);
        self
    }
}

/// The problems of one document.
#[derive(Clone, Default)]
pub struct Problems {
    pub list: Vec<Problem>,
    /// Those whose place is not in a document.
    pub located: Vec<Diagnostic>,
    /// What [`is_first`](Self::is_first) was asked.
    reported: HashSet<(Code, Span)>,
    /// How many the earlier pieces of the document have.
    pub elsewhere: usize,
    /// The last one that there was no room for.
    surplus: Option<Problem>,
}

impl Problems {
    /// Reports a problem, and returns it for notes and hints.
    pub fn add(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Problem {
        let problem = Problem {
            code,
            span,
            misspelt: None,
            message: message.into(),
            notes: Vec::new(),
            hints: Vec::new(),
        };
        self.keep(problem)
    }

    fn keep(&mut self, problem: Problem) -> &mut Problem {
        // Warnings leave room for errors, and for a first one of each code, which may be denied.
        let has_room = match self.list.len() {
            ..MOST_PROBLEMS => true,
            _ if problem.code.is_warning() => self.reported.insert((problem.code, Span::default())),
            count => count < 2 * MOST_PROBLEMS,
        };
        if has_room {
            self.list.push_mut(problem)
        } else {
            self.surplus.insert(problem)
        }
    }

    /// Makes warnings of the problems from the `first` on, which are about something that may be another tool's.
    pub fn leave_out(&mut self, first: usize) {
        for problem in self.list.split_off(first) {
            self.keep(Problem {
                code: Code::Unread,
                message: format!("this is left out: {}", problem.message),
                ..problem
            });
        }
    }

    /// Adds those of another piece of the document.
    pub fn absorb(&mut self, other: Problems) {
        for problem in other.list {
            self.keep(problem);
        }
        for diagnostic in other.located {
            self.add_located(diagnostic);
        }
        self.reported.extend(other.reported);
    }

    /// Reports a fault that has no place in the document, once.
    pub fn add_located(&mut self, diagnostic: Diagnostic) {
        if self
            .located
            .iter()
            .all(|known| known.location != diagnostic.location)
        {
            self.located.push(diagnostic);
        }
    }

    /// False if this was asked before, so that a fault in a prefab is reported for its first
    /// instance only.
    pub fn is_first(&mut self, code: Code, span: Span) -> bool {
        self.list.len() < 2 * MOST_PROBLEMS && self.reported.insert((code, span))
    }

    /// Whether there is more than warnings.
    pub fn has_errors(&self) -> bool {
        !self.located.is_empty() || self.list.iter().any(|problem| !problem.code.is_warning())
    }

    /// Whether a hint may still cost a search. A file with thousands of errors must not take
    /// quadratic time.
    pub fn wants_hints(&self) -> bool {
        self.list.len() + self.elsewhere < 100
    }

    /// "Did you mean" the candidate nearest in spelling, if one is near.
    pub fn suggest<'a>(
        &self,
        wrong: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Option<String> {
        let length = wrong.chars().count();
        if !self.wants_hints() || length >= 200 {
            return None;
        }
        let lower = wrong.to_lowercase();
        let limit = (length / 3).max(1);
        // Lengths rule most out, and cost less than distances.
        let (distance, best) = candidates
            .into_iter()
            .filter(|&name| !name.is_empty() && name != wrong)
            .filter(|name| name.len().abs_diff(wrong.len()) <= limit * 2)
            .map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name))
            .min()?;
        (distance <= limit).then(|| format!("did you mean `{best}`?"))
    }

    /// Like [`suggest`](Self::suggest), or else one that is in another folder.
    pub fn suggest_path<'a>(
        &self,
        wrong: &str,
        mut paths: impl Iterator<Item = &'a str> + Clone,
    ) -> Option<String> {
        self.suggest(wrong, paths.clone()).or_else(|| {
            let elsewhere =
                paths.find(|path| path.rsplit('/').next() == wrong.rsplit('/').next())?;
            Some(format!("did you mean `{elsewhere}`?"))
        })
    }

    /// Like [`suggest`](Self::suggest), or else a list of the candidates.
    pub fn suggest_or_list<'a>(
        &self,
        wrong: &str,
        what: &str,
        mut candidates: impl Iterator<Item = &'a str> + Clone,
    ) -> Option<String> {
        if let Some(suggestion) = self.suggest(wrong, candidates.clone()) {
            return Some(suggestion);
        }
        let listed = candidates.by_ref().take(MAX_LISTED);
        let shown: Vec<_> = listed.map(|name| format!("`{name}`")).collect();
        if shown.is_empty() {
            return None;
        }
        let has_more = shown.len() == MAX_LISTED && candidates.next().is_some();
        let more = if has_more { ", …" } else { "" };
        Some(format!("the {what} are {}{more}", shown.join(", ")))
    }
}
