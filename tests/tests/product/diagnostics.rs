//! The cases in `tests/cases`. A blank line starts a case and `//- NAME` a file of it.
//!
//! `//~ CODE «text» words` says that a diagnostic underlines exactly that text in the line, and
//! shows those words. Where the line has the text twice, `«text»‹more›` says what follows it. `«»`
//! is a file as a whole, and `…` parts the words. An unmarked diagnostic fails the test.

use std::path::Path;

use scenebake_compiler::{Code, Diagnostic, Engine};
use scenebake_tests::Project;

const CASES: [&str; 7] = [
    include_str!("../../cases/data.ron"),
    include_str!("../../cases/composition.ron"),
    include_str!("../../cases/overrides.ron"),
    include_str!("../../cases/bevy.ron"),
    include_str!("../../cases/values.ron"),
    include_str!("../../cases/instances.ron"),
    include_str!("../../cases/references.ron"),
];

/// These are about whole files or come from the tools, and are tested with them.
const TESTED_ELSEWHERE: &[Code] = &[
    Code::UnknownKey,
    Code::Unread,
    Code::LeftOut,
    Code::Io,
    Code::Limit,
    Code::Settings,
    Code::Gltf,
    Code::Level,
    Code::StrayProperty,
    Code::Selection,
    Code::Rename,
    Code::RenameEffect,
    Code::Mod,
    Code::Amend,
    Code::BrokenInterface,
    Code::ModConflict,
    Code::DroppedOverride,
];

/// A diagnostic that a case expects.
#[derive(Debug)]
struct Expected<'a> {
    file: String,
    line_number: u32,
    line: &'a str,
    code: &'a str,
    underlined: &'a str,
    following: &'a str,
    words: &'a str,
}

impl<'a> Expected<'a> {
    fn all_in(path: &Path, text: &'a str) -> Vec<Self> {
        let mut all = Vec::new();
        for (line_number, line) in (1..).zip(text.lines()) {
            for comment in line.split("//~ ").skip(1) {
                let (code, rest) = comment.split_once(" «").unwrap();
                let (underlined, rest) = rest.split_once('»').unwrap();
                let (following, words) = match rest.strip_prefix('‹') {
                    Some(rest) => rest.split_once('›').unwrap(),
                    None => ("", rest),
                };
                all.push(Self {
                    file: path.display().to_string(),
                    line_number,
                    line,
                    code,
                    underlined,
                    following,
                    words,
                });
            }
        }
        all
    }

    fn is_met_by(&self, diagnostic: &Diagnostic) -> bool {
        let place = diagnostic.location.as_ref().unwrap();
        if diagnostic.code.to_string() != self.code
            || place.file != self.file
            || place.line != self.line_number
        {
            return false;
        }

        let shown = diagnostic.to_string();
        let from_start: String = self.line.chars().skip(place.column as usize - 1).collect();
        let starts_right = from_start.starts_with(&[self.underlined, self.following].concat());
        let ends_right = match self.underlined.chars().count() {
            // An empty span is drawn as one caret, if the file has a line to show.
            0 => place.column == 1 && underline_length(&shown) <= 1,
            length => underline_length(&shown) == length,
        };
        let mut words = self.words.split('…');
        starts_right && ends_right && words.all(|words| shown.contains(words.trim()))
    }
}

/// How many carets a rendered diagnostic has. Its notes are underlined with dashes.
fn underline_length(shown: &str) -> usize {
    let mut unnumbered = shown
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix('|'));
    let underline = unnumbered.find(|line| line.contains('^'));
    underline.map_or(0, |line| line.matches('^').count())
}

/// Asserts that a case gives just the diagnostics that it marks, and returns their codes.
fn check_case(case: &str) -> Vec<Code> {
    let project = Project::new(&[]);
    let mut config = project.config().engine(Engine::Bevy).generate_code(true);
    let mut all_expected = Vec::new();
    for file in case.split("//- ").skip(1) {
        let (name, text) = file.split_once('\n').unwrap();
        let path = project.write(name, text);
        all_expected.extend(Expected::all_in(&path, text));
        if name == "more.rs" {
            config = config.components_in(path, "crate::more");
        }
    }

    let mut found = match config.bake() {
        Ok(baked) => baked.warnings,
        Err(error) => error.diagnostics,
    };
    let mut codes = Vec::new();
    for expected in all_expected {
        let Some(index) = found.iter().position(|found| expected.is_met_by(found)) else {
            let shown: Vec<_> = found.iter().map(Diagnostic::to_string).collect();
            panic!("no {expected:#?} in\n{case}\nonly\n{}", shown.join("\n"));
        };
        codes.push(found.remove(index).code);
    }
    assert!(found.is_empty(), "unmarked in\n{case}\n{}", found[0]);
    codes
}

#[test]
fn each_case_gives_exactly_its_marked_diagnostics() {
    let mut seen = TESTED_ELSEWHERE.to_vec();
    for case in CASES.iter().flat_map(|cases| cases.split("\n\n")) {
        seen.extend(check_case(case));
    }
    for code in Code::ALL {
        assert!(seen.contains(code), "no case gives {code}");
    }
}

#[test]
fn a_mistake_in_a_prefab_placed_many_times_is_reported_once_with_its_chain() {
    let scene = format!(
        "Scene(objects: [\n{}])",
        "Object(prefab: \"outer\"),\n".repeat(10_000)
    );
    let inner = "Prefab(root: Object(components: [To(\"G:plaeyr\")]))";
    let project = Project::new(&[
        ("inner", inner),
        (
            "outer",
            "Prefab(root: Object(children: [Object(prefab: \"inner\")]))",
        ),
        ("main", &scene),
        ("other", &scene),
    ]);
    let [only] = &project.diagnostics()[..] else {
        panic!("not one")
    };
    let shown = only
        .to_string()
        .replace(project.root().to_str().unwrap(), "");
    assert!(
        shown.starts_with(
            "error[SB0502]: no object has the key `plaeyr`\n --> /inner.prefab.ron:1:37\n"
        ),
        "{shown}"
    );
    assert!(
        shown.contains(&format!("1 | {inner}\n  | {}^^^^^^^^^^\n", " ".repeat(36))),
        "{shown}"
    );
    assert_eq!(
        only.notes
            .iter()
            .map(|note| (note.location.line, note.location.column))
            .collect::<Vec<_>>(),
        [(1, 47), (2, 16), (2, 16)]
    );
}
