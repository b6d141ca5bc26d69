//! Documents with seeded random edits give located errors, or a pack that loads.

use scenebake_tests::components::AllTypes;
use scenebake_tests::untrusted::{SAMPLE, source};
use scenebake_tests::{Project, bake, world_of};

/// The sample as words, quoted strings, and single other characters.
fn tokens() -> Vec<&'static str> {
    let mut rest = SAMPLE;
    let next = || {
        let length = match rest.chars().next()? {
            '"' => rest[1..].find('"')? + 2,
            first => rest
                .find(|c: char| !c.is_alphanumeric() && c != '_')?
                .max(first.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn an_edited_sample_bakes_and_loads_or_says_where_it_is_wrong() {
    let (intact, mut random, mut baked) = (tokens(), fastrand::Rng::with_seed(7), 0);
    let class = |token: &str| {
        (
            token.starts_with('"'),
            token.starts_with(char::is_uppercase),
            token.len() > 1,
        )
    };
    assert!(source::bake(&intact.concat()));
    for round in 0..200 {
        let mut edited = intact.clone();
        let place = std::iter::repeat_with(|| random.usize(..intact.len()))
            .find(|&it| round % 4 == 0 || intact[it].len() > 1);
        let place = place.unwrap();
        let alike: Vec<_> = intact
            .iter()
            .filter(|it| class(it) == class(intact[place]))
            .collect();
        edited[place] = alike[random.usize(..alike.len())];
        scenebake_tests::untrusted::files(&edited.concat())
            .iter()
            .for_each(|(_, text)| _ = source::parse(text));
        baked += usize::from(source::bake(&edited.concat()));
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
            .map(|(_, it)| (it.letter, it.r#type))
            .next(),
        Some(('\'', 39))
    );
    assert_eq!(
        Project::new(&[("main", &prefab("type: 3..6"))]).diagnostics()[0].message,
        "this is not a number"
    );
}
