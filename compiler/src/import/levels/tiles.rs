//! Writes a layer's `LevelTiles` and `LevelGrid`.

use scenebake_core::glam::{IVec2, Vec2, Vec4};

use super::level::{Grid, Lattice, Look};
use super::writer::Writer;
use crate::syntax::Kind;

/// What a group passes on to all that is in it.
#[derive(Clone, Copy)]
pub struct Appearance {
    pub tint: Vec4,
    pub parallax: Vec2,
}

impl Writer<'_, '_, '_> {
    pub fn tiles(
        &mut self,
        lattice: Lattice,
        looks: &[Look],
        tiles: &[(IVec2, u32)],
        appearance: Appearance,
    ) {
        // The game may paint an empty tile layer.
        if tiles.is_empty() && lattice.across == Vec2::ZERO {
            return;
        }
        self.out.open(Kind::Struct, "LevelTiles");
        self.lattice(lattice);
        if appearance.tint != Vec4::ONE {
            self.out
                .word("tint")
                .numbers(Kind::List, "", &appearance.tint.to_array());
        }
        if appearance.parallax != Vec2::ONE {
            self.out
                .word("parallax")
                .numbers(Kind::Tuple, "", &appearance.parallax.to_array())
                .word("parallax_origin");
            self.point(self.level.place.unwrap_or_default() + self.level.parallax_origin);
        }
        self.out.word("looks").open(Kind::List, "");
        for look in looks {
            self.look(look);
        }
        self.out.close().word("runs").open(Kind::List, "");
        for run in tiles.chunk_by(|(cell, _), (next, _)| cell.wrapping_add(IVec2::X) == *next) {
            self.out
                .open(Kind::Tuple, "")
                .numbers(Kind::Tuple, "", &run[0].0.to_array())
                .open(Kind::List, "");
            for (_, look) in run {
                self.out.number(look);
            }
            self.out.close().close();
        }
        self.out.close().close();
    }

    fn lattice(&mut self, lattice: Lattice) {
        let Lattice {
            origin,
            across,
            down,
            odd_columns,
            odd_rows,
        } = lattice;
        self.out.word("lattice").open(Kind::Struct, "Lattice");
        for (name, vector) in [
            ("origin", origin),
            ("across", across),
            ("down", down),
            ("odd_columns", odd_columns),
            ("odd_rows", odd_rows),
        ] {
            if vector != Vec2::ZERO {
                self.out.word(name);
                self.point(vector);
            }
        }
        self.out.close();
    }

    fn look(&mut self, look: &Look) {
        self.out
            .open(Kind::Struct, "")
            .word("id")
            .number(look.id)
            .word("size");
        self.size(look.size);
        if look.offset != Vec2::ZERO {
            self.out.word("offset");
            self.point(look.offset);
        }
        for (name, _) in ["flip_x", "flip_y"]
            .into_iter()
            .zip(look.flips)
            .filter(|(_, is_flipped)| *is_flipped)
        {
            self.out.word(name).bool(true);
        }
        if look.rotation != 0.0 {
            self.out.word("rotation").number(-look.rotation);
        }
        if look.transparency != 0.0 {
            self.out.word("alpha").number(1.0 - look.transparency);
        }
        self.out.word("frames").open(Kind::List, "");
        for frame in &look.frames {
            self.out
                .open(Kind::Struct, "")
                .word("image")
                .string(&frame.image)
                .word("source")
                .numbers(Kind::List, "", &frame.source);
            if let Some(key) = frame.colour_key {
                self.out
                    .word("colour_key")
                    .numbers(Kind::List, "", &key[..3]);
            }
            if frame.milliseconds > 0 {
                self.out.word("milliseconds").number(frame.milliseconds);
            }
            self.out.close();
        }
        self.out.close().close();
    }

    pub fn grid(&mut self, lattice: Lattice, grid: &Grid) {
        self.out.open(Kind::Struct, "LevelGrid");
        self.lattice(lattice);
        self.out
            .word("columns")
            .number(grid.columns)
            .word("painted")
            .numbers(Kind::List, "", &grid.values);
        self.out.word("names").open(Kind::Map, "");
        for (value, name) in &grid.names {
            self.out.number(value).string(name);
        }
        self.out.close().close();
    }
}
