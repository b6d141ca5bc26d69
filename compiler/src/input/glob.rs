//! The globs of `Config::only`.
//!
//! `globset` would bring a regular expression engine into every `build.rs`, and reads `[` and `{`,
//! which an asset name may have, as syntax.

/// Whether a name matches. `?` and `*` stay within a folder, and `**` does not.
pub fn matches(glob: &str, name: &str) -> bool {
    // It keeps the set of places in the glob that the name so far can have reached, so that nothing
    // backtracks.
    let glob: Vec<char> = glob.chars().collect();
    let mut reached = vec![false; glob.len() + 1];
    reached[0] = true;
    skip_stars(&glob, &mut reached);
    for letter in name.chars() {
        reached = step(&glob, &reached, letter);
        skip_stars(&glob, &mut reached);
    }
    reached[glob.len()]
}

/// A star may match nothing, and so may `**/` as a whole piece.
fn skip_stars(glob: &[char], reached: &mut [bool]) {
    for place in 0..glob.len() {
        if glob[place] != '*' || !reached[place] {
            continue;
        }
        reached[place + 1] = true;
        let starts_piece = place == 0 || glob[place - 1] == '/';
        if starts_piece && glob[place..].starts_with(&['*', '*', '/']) {
            reached[place + 3] = true;
        }
    }
}

fn step(glob: &[char], reached: &[bool], letter: char) -> Vec<bool> {
    let mut next = vec![false; reached.len()];
    for place in 0..glob.len() {
        if !reached[place] {
            continue;
        }
        match glob[place] {
            // Of several stars, the last does the matching.
            '*' if glob.get(place + 1) == Some(&'*') => {}
            '*' => next[place] |= letter != '/' || (place > 0 && glob[place - 1] == '*'),
            '?' => next[place + 1] |= letter != '/',
            literal => next[place + 1] |= literal == letter,
        }
    }
    next
}
