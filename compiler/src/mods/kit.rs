//! The file of a kit: a line with the version of scenebake and the pack's name, the settings, and a checksum.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use scenebake_core::codec::{decode, encode};
use twox_hash::XxHash3_128;

use crate::diagnostics::{Code, Diagnostic};
use crate::import::mod_files::{KIT, is_kit};
use crate::input::files::{identity, relative};
use crate::input::mods::Kit;
use crate::output::baked::{cannot_write, write_if_changed};
use crate::session::Session;
use crate::{Baked, Config, Error};

const START: &str = concat!("scenebake kit ", env!("CARGO_PKG_VERSION"), " ");

/// A kit whose settings are not read yet.
#[derive(Clone)]
pub struct KitFile {
    bytes: Cow<'static, [u8]>,
    /// `None` for one that is built into the game.
    folder: Option<PathBuf>,
}

impl KitFile {
    pub fn built_in(bytes: &'static [u8]) -> Self {
        Self {
            bytes: bytes.into(),
            folder: None,
        }
    }

    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(KIT);
        let bytes = std::fs::read(&path).map_err(|cause| {
            Diagnostic::in_file(Code::Io, &path, format!("there is no kit here: {cause}"))
        })?;
        Ok(Self {
            bytes: bytes.into(),
            folder: Some(folder.to_owned()),
        })
    }

    /// The pack's name, the settings and their checksum.
    fn parts(&self) -> Option<(&str, &[u8], u128)> {
        let (rest, checksum) = self
            .bytes
            .strip_prefix(START.as_bytes())?
            .split_last_chunk()?;
        let end = rest.iter().position(|&byte| byte == b'\n')?;
        Some((
            str::from_utf8(&rest[..end]).ok()?,
            &rest[end + 1..],
            u128::from_le_bytes(*checksum),
        ))
    }

    /// That of the game's pack.
    pub fn name(&self) -> &str {
        self.parts().map_or("", |(name, ..)| name)
    }

    /// What tells it from that of any other version of the game.
    pub(super) fn checksum(&self) -> u128 {
        self.parts().map_or(0, |(.., checksum)| checksum)
    }

    /// The settings of a bake without mods. `assets` takes the place of the usual asset root.
    pub(super) fn config(&self, assets: Option<&Path>) -> Result<Config, Error> {
        let sound = self
            .parts()
            .filter(|&(_, settings, checksum)| XxHash3_128::oneshot(settings) == checksum);
        let Some(mut config) = sound.and_then(|(_, settings, _)| decode::<Config>(settings).ok())
        else {
            let path = self.folder.clone().unwrap_or_default().join(KIT);
            let message = format!(
                "this kit is damaged, or its first line does not start with `{}`",
                START.trim()
            );
            let hint =
                "use the version of scenebake that the line names, or get the game's kit again";
            return Err(Diagnostic::in_file(Code::Settings, &path, message)
                .hint(hint)
                .into());
        };
        config.assets = match (assets, &self.folder) {
            (Some(assets), _) => assets.to_owned(),
            (None, Some(folder)) => folder.join("assets"),
            (None, None) => shipped_assets(&config.assets),
        };
        Ok(config)
    }
}

/// Where a running game finds its asset root, which is where Bevy would look. It is at `in_package` in the game's source.
fn shipped_assets(in_package: &Path) -> PathBuf {
    if let Some(package) =
        std::env::var_os("BEVY_ASSET_ROOT").or_else(|| std::env::var_os("CARGO_MANIFEST_DIR"))
    {
        return Path::new(&package).join(in_package);
    }
    let within: PathBuf = in_package
        .components()
        .skip_while(|part| part.as_os_str() == "..")
        .collect();
    std::env::current_exe()
        .unwrap_or_default()
        .with_file_name(within)
}

/// Of the game's settings it keeps only those that decide the pack, so it has no path of the machine that made it.
fn bytes_of(game: &Config, kit: Kit, assets: PathBuf) -> Vec<u8> {
    let settings = encode(&Config {
        assets,
        name: game.name.clone(),
        version: game.version.clone(),
        engine: game.engine,
        hides_gltf: game.hides_gltf,
        limits: game.limits,
        only: game.only.clone(),
        develops: game.develops,
        kit: Some(kit.into()),
        ..Config::default()
    });
    let checksum = XxHash3_128::oneshot(&settings).to_le_bytes();
    [
        START.as_bytes(),
        game.name.as_bytes(),
        b"\n",
        &settings,
        &checksum,
    ]
    .concat()
}

/// The kit that is built into a game. Its documents are those under the asset root that the game ships.
pub fn kit_for_build(session: &Session, baked: &Baked, package: &Path) -> Vec<u8> {
    let game = session.config();
    let assets = relative(&identity(&game.assets), &identity(package));
    bytes_of(game, session.kit(baked), assets.unwrap_or("assets".into()))
}

/// Bakes a game, and writes its kit with the files that the bake has read. Returns how many those are.
pub fn write_kit(config: Config, folder: &Path) -> Result<usize, Error> {
    let is_in_assets = identity(folder).starts_with(identity(&config.assets));
    let is_foreign = folder
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_some())
        && !is_kit(folder);
    if is_in_assets || is_foreign || identity(&config.assets).starts_with(identity(folder)) {
        let message = "a kit needs a folder of its own, outside the asset root: a new one, an empty one or an older kit";
        return Err(Diagnostic::new(Code::Settings, message).into());
    }
    let mut session = Session::for_tools(config);
    let baked = session.bake()?;
    let (sources, mut kit) = (session.sources(), session.kit(&baked));
    let read = sources.files_read();
    let (mut copies, copy_root) = (Vec::new(), folder.join("assets"));
    for file in &sources.files {
        // The labels of a model are checked in each bake.
        let is_model = crate::import::FileName::of_model(file).is_some();
        if is_model || read.contains(&sources.roots.path_of(file)) {
            copies.push(file);
        } else {
            kit.absent_files.push(file.clone());
        }
    }

    write_if_changed(
        &folder.join(KIT),
        &bytes_of(session.config(), kit, PathBuf::new()),
    )?;
    // An older kit may have documents that the game has dropped.
    if copy_root.exists() {
        std::fs::remove_dir_all(&copy_root).map_err(|cause| cannot_write(&copy_root, cause))?;
    }
    std::fs::create_dir(&copy_root).map_err(|cause| cannot_write(&copy_root, cause))?;
    for file in &copies {
        let bytes = std::fs::read(sources.roots.path_of(file));
        write_if_changed(
            &copy_root.join(file),
            &bytes.map_err(|cause| cannot_write(&copy_root.join(file), cause))?,
        )?;
    }
    Ok(copies.len())
}
