//! Documents with seeded random edits give located errors, or a pack that loads.

use scenebake_tests::components::AllTypes;
use scenebake_tests::untrusted::{SAMPLE, files, source};
use scenebake_tests::{Project, bake, world_of};

/// The sample as words, quoted strings, and single other characters.
fn tokens() -> Vec<&'static str> {
    let mut tokens = Vec::new();
    let mut rest = SAMPLE;
    while let Some(first) = rest.chars().next() {
        let length = if first == '"' {
            rest[1..].find('"').unwrap() + 2
        } else {
            let word_end = rest.find(|c: char| !c.is_alphanumeric() && c != '_');
            word_end.unwrap().max(first.len_utf8())
        };
        let (token, after) = rest.split_at(length);
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// Whether one token could stand for the other, so that an edit often gets past the parser.
fn are_alike(one: &str, other: &str) -> bool {
    one.starts_with('"') == other.starts_with('"')
        && one.starts_with(char::is_uppercase) == other.starts_with(char::is_uppercase)
        && (one.len() > 1) == (other.len() > 1)
}

#[test]
fn an_edited_sample_bakes_and_loads_or_says_where_it_is_wrong() {
    let intact = tokens();
    let mut random = fastrand::Rng::with_seed(7);
    let mut baked = 0;

    assert!(source::bake(&intact.concat()));
    for round in 0..200 {
        let mut edited = intact.clone();
        // Three rounds in four leave the punctuation alone.
        let mut place = random.usize(..intact.len());
        while round % 4 != 0 && intact[place].len() == 1 {
            place = random.usize(..intact.len());
        }
        let mut alike = intact.clone();
        alike.retain(|token| are_alike(token, intact[place]));
        edited[place] = alike[random.usize(..alike.len())];

        let edited = edited.concat();
        for (_, text) in files(&edited) {
            source::parse(text);
        }
        baked += usize::from(source::bake(&edited));
    }
    assert!((10..190).contains(&baked), "{baked}");
}

#[test]
fn an_apostrophe_needs_no_escape_and_a_range_is_no_number() {
    let prefab = |fields: &str| format!("Prefab(root: Object(components: [Everything({fields})]))");
    let world = world_of(&bake(&[("main", &prefab("letter: ''', type: b'''"))]));
    assert_eq!(
        world
            .iter::<AllTypes>()
            .map(|(_, all)| (all.letter, all.r#type))
            .next(),
        Some(('\'', 39))
    );
    assert_eq!(
        Project::new(&[("main", &prefab("type: 3..6"))]).diagnostics()[0].message,
        "expected `u8`, found a range"
    );
}
