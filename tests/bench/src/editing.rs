//! What an editor waits for while a document of studio is typed in.

use scenebake_analysis::editor::Editor;

use crate::measure::{Target, ratio, time};
use crate::{Size, workloads};

pub fn run(size: &Size) {
    let studio = workloads::studio(size.scenes, size.placings);
    let config = workloads::config(studio.path());
    let best = |once: &mut dyn FnMut() -> f64| {
        (0..size.rounds * 3)
            .map(|_| once())
            .fold(f64::INFINITY, f64::min)
    };
    let bake = best(&mut || time((), |()| config.bake(), |(), baked| assert!(baked.is_ok())));
    let mut editor = Editor::new(config.clone());
    assert!(editor.diagnostics().is_empty());

    // A scene is the largest kind of document, and a reference the slowest thing to complete.
    let file = studio.path().join("s0.scene.ron");
    let text = std::fs::read_to_string(&file).unwrap();
    let (before, after) = text.split_at(text.find("objects: [").unwrap() + "objects: [".len());
    for (what, typed, rest) in [
        ("a prefab", "(prefab: \"", "\"),"),
        (
            "a reference",
            "(components: [Link(to: Nearest(\"",
            "\"))]),",
        ),
    ] {
        let edited = format!("{before}{typed}{rest}{after}");
        let completion = best(&mut || {
            let complete = |editor: &mut &mut Editor| {
                editor.edit(&file, Some(&edited));
                editor.complete(&file, before.len() + typed.len())
            };
            time(&mut editor, complete, |_, found| assert!(!found.is_empty()))
        });
        let what = format!("Completing {what} in a scene of studio / a clean bake");
        ratio(&what, completion, bake, Target::AtMost(0.02));
    }
    let edited = format!("{before}(nmae: \"a\"),{after}");
    let diagnostics = best(&mut || {
        let check = |editor: &mut &mut Editor| {
            editor.edit(&file, Some(&edited));
            editor.diagnostics_of(&file)
        };
        time(&mut editor, check, |_, found| {
            assert_eq!(found.unwrap().len(), 1);
        })
    });
    ratio(
        "The edited scene's diagnostics / a clean bake",
        diagnostics,
        bake,
        Target::AtMost(0.05),
    );
}
