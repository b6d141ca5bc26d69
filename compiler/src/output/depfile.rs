//! Depfiles that Make and Ninja read alike.

use std::path::{Path, PathBuf};

use crate::diagnostics::{display, without_verbatim_prefix};

/// The names by which the depfile at `path` lists some inputs. One that it cannot name is reached
/// through a link in a folder beside it.
pub fn names(path: &Path, inputs: &[PathBuf]) -> Vec<String> {
    let links = path.with_added_extension("links");
    // The links of an earlier bake; usually there are none.
    let _ = std::fs::remove_dir_all(&links);
    let mut names = Vec::new();
    for (number, input) in inputs.iter().enumerate() {
        let name = without_verbatim_prefix(&display(input));
        if fits(&name) {
            names.push(name);
            continue;
        }
        let link = links.join(number.to_string());
        // If the link cannot be made, it is a missing input, and the bake is run every time.
        let _ = std::fs::create_dir_all(&links)
            .and_then(|()| make_link(&std::path::absolute(input)?, &link));
        names.push(display(&link));
    }
    names
}

#[cfg(unix)]
use std::os::unix::fs::symlink as make_link;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as make_link;

/// Says that `target` depends on `inputs`. Each of those gets an empty rule, so that Make goes on
/// when one is deleted.
pub fn text(target: &str, inputs: &[String]) -> String {
    let listed: Vec<_> = inputs
        .iter()
        .map(|input| escape(&without_verbatim_prefix(input)))
        .collect();
    let mut text = format!("{}:", escape(&without_verbatim_prefix(target)));
    for input in &listed {
        text += &format!(" \\\n  {input}");
    }
    text.push('\n');
    for input in &listed {
        text += &format!("{input}:\n");
    }
    text
}

/// False if a path has a character that either program has no escape for.
fn fits(path: &str) -> bool {
    !path.contains(|c: char| c.is_control() || "\"'&*;<>?^`|\\%=[".contains(c))
}

fn escape(path: &str) -> String {
    // Both take the colon of a drive as it is.
    let has_drive =
        matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
    let (drive, rest) = path.split_at(if has_drive { 2 } else { 0 });
    let rest = rest.replace('$', "$$").replace(' ', "\\ ");
    format!("{drive}{}", rest.replace('#', "\\#").replace(':', "\\:"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_paths_lose_their_verbatim_prefix_and_keep_their_drive() {
        let inputs = ["//?/C:/my game/a.ron", "//?/UNC/host/share/b.ron"].map(str::to_owned);
        assert_eq!(
            super::text("//?/D:/out.pack", &inputs),
            "D:/out.pack: \\\n  C:/my\\ game/a.ron \\\n  //host/share/b.ron\nC:/my\\ game/a.ron:\n//host/share/b.ron:\n"
        );
    }
}
