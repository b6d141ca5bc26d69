//! Groups the tiles of a layer into meshes.

use std::hash::{BuildHasher, Hash, Hasher};

use bevy_asset::RenderAssetUsages;
use bevy_color::{ColorToComponents, LinearRgba, Srgba};
use bevy_math::{IVec2, Vec2};
use bevy_mesh::{Indices, Mesh, PrimitiveTopology};
use foldhash::HashMap;
use scenebake::level::{LevelTiles, TileLook};

use super::atlas::Slot;

/// A chunk is two to this power of cells wide and high.
const CHUNK_BITS: i32 = 6;
/// So many have indices of 16 bits.
const MOST_QUADS: usize = 1 << 14;
/// From one mesh to the next that may cover it. Layers are 1 apart.
const Z_STEP: f32 = 1.0 / 8192.0;

/// A look, ready to be copied into a mesh.
struct Quad {
    page: usize,
    corners: [Vec2; 4],
    uvs: [[f32; 2]; 4],
    colour: [f32; 4],
}

/// The cells from one to another, inclusive.
#[derive(Clone, Copy)]
pub struct Area(IVec2, IVec2);

impl Area {
    pub const ALL: Self = Self(IVec2::MIN, IVec2::MAX);

    /// The whole chunks that have to be drawn again after a change.
    pub fn of_change(old: &LevelTiles, new: &LevelTiles) -> Self {
        let Some(cells) = new
            .cells_unlike(old)
            .filter(|_| is_chunked(old) && is_chunked(new))
        else {
            return Self::ALL;
        };
        let within_chunk = (1 << CHUNK_BITS) - 1;
        let grown = |Self(min, max), cell: IVec2| {
            Self(min.min(cell & !within_chunk), max.max(cell | within_chunk))
        };
        cells.into_iter().fold(Self(IVec2::MAX, IVec2::MIN), grown)
    }

    pub fn has(self, cell: IVec2) -> bool {
        cell.cmpge(self.0).all() && cell.cmple(self.1).all()
    }
}

pub struct Batch {
    /// That of one of its tiles.
    pub cell: IVec2,
    pub page: usize,
    pub z: f32,
    /// Each one's centre and look.
    tiles: Vec<(Vec2, u32)>,
}

pub struct Plan {
    /// By look. One that cannot be seen has none.
    quads: Vec<Option<Quad>>,
    pub batches: Vec<Batch>,
}

impl Plan {
    /// Tiles that keep within their cells go by chunks, which the camera culls. Any others go in their order.
    pub fn of(tiles: &LevelTiles, slots: &[Option<Slot>], Area(min, max): Area) -> Self {
        let quads: Vec<_> = tiles
            .looks()
            .zip(slots)
            .map(|(look, slot)| Quad::of(look, slot.as_ref()?, tiles.tint))
            .collect();
        let is_chunked = is_chunked(tiles);
        let (mut batches, mut open) = (Vec::<Batch>::new(), HashMap::<_, usize>::default());
        let mut last = None;
        for tile in tiles.tiles_within(min, max) {
            let Some(Quad { page, .. }) = quads[tile.look_number] else {
                continue;
            };
            let key = if is_chunked {
                (tile.cell >> CHUNK_BITS, page)
            } else {
                (IVec2::ZERO, 0)
            };
            let known = match last {
                Some((last_key, number)) if last_key == key => Some(number),
                _ => open.get(&key).copied(),
            };
            let number = known
                .filter(|&number| {
                    batches[number].page == page && batches[number].tiles.len() < MOST_QUADS
                })
                .unwrap_or_else(|| {
                    let z = known.map_or(0.0, |below| batches[below].z + Z_STEP);
                    batches.push(Batch {
                        cell: tile.cell,
                        page,
                        z,
                        tiles: Vec::new(),
                    });
                    open.insert(key, batches.len() - 1);
                    batches.len() - 1
                });
            batches[number]
                .tiles
                .push((tile.centre, tile.look_number as u32));
            last = Some((key, number));
        }
        Self { quads, batches }
    }

    fn quads_of<'p>(&'p self, batch: &'p Batch) -> impl Iterator<Item = (Vec2, &'p Quad)> {
        batch
            .tiles
            .iter()
            .filter_map(|&(centre, look)| Some((centre, self.quads[look as usize].as_ref()?)))
    }

    /// Tells whether a mesh that was made before will do.
    pub fn hash(&self, batch: &Batch, material: impl Hash) -> u64 {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        (material, batch.z.to_bits()).hash(&mut hasher);
        for (centre, quad) in self.quads_of(batch) {
            let [first, second, third] =
                [0, 1, 2].map(|corner| (centre + quad.corners[corner]).to_array());
            for pairs in [
                [first, second],
                [third, quad.uvs[0]],
                [
                    [quad.colour[0], quad.colour[1]],
                    [quad.colour[2], quad.colour[3]],
                ],
            ] {
                hasher.write_u128(
                    pairs
                        .as_flattened()
                        .iter()
                        .fold(0, |bits, number| bits << 32 | u128::from(number.to_bits())),
                );
            }
        }
        hasher.finish()
    }

    pub fn mesh(&self, batch: &Batch) -> Mesh {
        let count = batch.tiles.len();
        let (mut positions, mut uvs) =
            (Vec::with_capacity(4 * count), Vec::with_capacity(4 * count));
        let mut is_tinted = false;
        for (centre, quad) in self.quads_of(batch) {
            positions.extend(
                quad.corners
                    .map(|corner| (centre + corner).extend(0.0).to_array()),
            );
            uvs.extend(quad.uvs);
            is_tinted |= quad.colour != [1.0; 4];
        }
        let indices: Vec<_> = (0..count as u16)
            .map(|quad| [0, 2, 1, 0, 3, 2].map(|corner| 4 * quad + corner))
            .collect();
        let mut mesh = Mesh::new(
            PrimitiveTopology::TriangleList,
            RenderAssetUsages::default(),
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_indices(Indices::U16(indices.into_flattened()));
        if is_tinted {
            mesh.insert_attribute(
                Mesh::ATTRIBUTE_COLOR,
                Vec::from_iter(self.quads_of(batch).flat_map(|(_, quad)| [quad.colour; 4])),
            );
        }
        mesh
    }
}

impl Quad {
    fn of(look: &TileLook, slot: &Slot, tint: [f32; 4]) -> Option<Self> {
        let mut colour = LinearRgba::from(Srgba::from_f32_array(tint));
        colour.alpha *= look.alpha;
        let [min, max] = slot.uvs;
        (colour.alpha > 0.0).then(|| Self {
            page: slot.page,
            corners: look.corners(),
            uvs: [
                [min.x, min.y],
                [max.x, min.y],
                [max.x, max.y],
                [min.x, max.y],
            ],
            colour: colour.to_f32_array(),
        })
    }
}

fn is_chunked(tiles: &LevelTiles) -> bool {
    tiles.looks().all(|look| keeps_within_cell(tiles, look))
}

fn keeps_within_cell(tiles: &LevelTiles, look: &TileLook) -> bool {
    let lattice = &tiles.lattice;
    let is_square = (
        lattice.across.y,
        lattice.down.x,
        lattice.odd_columns,
        lattice.odd_rows,
    ) == (0.0, 0.0, Vec2::ZERO, Vec2::ZERO);
    let half = (lattice.across + lattice.down).abs() / 2.0;
    is_square
        && look
            .corners()
            .iter()
            .all(|&corner| (look.offset + corner).abs().cmple(half).all())
}
