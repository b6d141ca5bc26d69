//! The cases in `tests/cases`. A blank line starts a case and `//- NAME` a file of it. `//~ CODE «text» words` says that
//! a diagnostic points at that text in the line, and shows those words. An unmarked diagnostic fails the test.

use scenebake_compiler::{Code, Engine};
use scenebake_tests::Project;

#[test]
fn each_case_gives_exactly_its_marked_diagnostics() {
    let mut seen = Vec::new();
    let cases = [
        include_str!("../../cases/values.ron"),
        include_str!("../../cases/instances.ron"),
        include_str!("../../cases/references.ron"),
    ];
    for case in cases.iter().flat_map(|cases| cases.split("\n\n")) {
        let project = Project::new(&[]);
        let files: Vec<_> = case
            .split("//- ")
            .skip(1)
            .map(|file| file.split_once('\n').unwrap())
            .map(|(name, text)| (project.write(name, text), text))
            .collect();
        let mut config = project.config().engine(Engine::Bevy).generate_code(true);
        config = files
            .iter()
            .filter(|(path, _)| path.ends_with("more.rs"))
            .fold(config, |config, (path, _)| {
                config.components_in(path, "crate::more")
            });
        let mut found = config
            .bake()
            .map_or_else(|error| error.diagnostics, |baked| baked.warnings);
        for (path, text) in &files {
            for (number, line) in (1..).zip(text.lines()) {
                for mark in line.split("//~ ").skip(1) {
                    let (code, (underlined, words)) = mark
                        .split_once(" «")
                        .map(|(code, rest)| (code, rest.split_once('»').unwrap()))
                        .unwrap();
                    let matching = found.iter().position(|it| {
                        let place = it.location.as_ref().unwrap();
                        let from: String = line.chars().skip(place.column as usize - 1).collect();
                        (it.code.to_string(), &place.file, place.line)
                            == (code.to_owned(), &path.display().to_string(), number)
                            && from.starts_with(underlined)
                            && words
                                .split('…')
                                .all(|words| it.to_string().contains(words.trim()))
                    });
                    let shown = found
                        .iter()
                        .map(ToString::to_string)
                        .collect::<Vec<_>>()
                        .join("\n");
                    seen.push(
                        found
                            .remove(
                                matching.unwrap_or_else(|| {
                                    panic!("no {mark} in\n{case}\nonly\n{shown}")
                                }),
                            )
                            .code,
                    );
                }
            }
        }
        assert!(found.is_empty(), "unmarked in\n{case}\n{}", found[0]);
    }
    // These are about whole files or come from the tools, and are tested with them.
    seen.extend([
        Code::Io,
        Code::Limit,
        Code::Settings,
        Code::Gltf,
        Code::StrayProperty,
    ]);
    seen.extend([Code::Selection, Code::Rename, Code::RenameEffect]);
    assert_eq!(
        Code::ALL
            .iter()
            .filter(|code| !seen.contains(code))
            .collect::<Vec<_>>(),
        [&Code::Encoding; 0]
    );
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
