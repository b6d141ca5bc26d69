//! Fills ranges of rows side by side, wherever they are nested, and joins the results in order.
//!
//! A piece sees the layout, but nothing that another piece makes. Where the text is cut does not depend
//! on the threads, and so neither does the output.

use bumpalo::Bump;
use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::index::{InstanceIndex, Row};

use super::own_fields::{Gaze, OwnFields};
use super::{Flattener, Layout};
use crate::diagnostics::{Problems, Span};
use crate::model::fragment::{Argument, Attach, Fragment, Instance};
use crate::model::header::Header;
use crate::model::value::{ArgumentIndex, Fill, ListIndex, ParameterIndex, Target, Value};
use crate::passes::check::Checker;
use crate::syntax::Node;
use crate::threads;

/// About how many bytes of a scene's text make a piece.
pub const PIECE: usize = 128 << 10;
/// So many of the rows that a `Repeat` makes are a piece.
pub const REPEATED_PIECE: usize = 8192;
/// So many pieces are joined at a time, so that little is held twice.
const WAVE: usize = 8;

/// The first pieces may be unlike the others, so no more items than this are expected of those.
const MOST_EXPECTED: usize = 1 << 21;

/// Where a piece starts: in the text, and in each list of the layout.
#[derive(Clone, Copy, Default)]
pub(super) struct Cut {
    byte: usize,
    row: usize,
    plain: usize,
    replacements: usize,
    placements: usize,
}

/// What a range of rows adds to the fragment. It numbers its fills, arguments and lists from 0.
#[derive(Default)]
pub(super) struct Piece<'a> {
    /// Each with its first fill.
    pub headers: Vec<(Row, &'a Header<'a>, u32)>,
    /// Each with its first fill, and its `attach` with where that is written.
    pub instances: Vec<(InstanceIndex, u32, Attach, Span)>,
    pub fills: Vec<Fill<'a>>,
    /// Those of its placements' members, for which the layout has kept room.
    pub member_fills: Vec<Fill<'a>>,
    pub arguments: Vec<Argument<'a>>,
    pub argument_fills: Vec<Fill<'a>>,
    pub lists: Vec<Vec<Row>>,
    pub gazes: Vec<Gaze>,
    pub has_removed_components: bool,
    pub has_open_headers: bool,
    /// How much of its arena it has used.
    arena_bytes: usize,
}

/// Makes a piece.
pub(super) struct Filler<'f, 'a> {
    pub check: &'f mut Checker<'a>,
    /// With its layout only.
    pub tree: &'f Fragment<'a>,
    pub layout: &'f Layout<'a>,
    pub out: Piece<'a>,
    /// By the row of a replacement that has no header yet: what it takes over.
    pub replaced: HashMap<Row, OwnFields<'a>>,
    /// The values of arguments that are only a hole: by its type and its depth, and by the value's depth.
    pub lone_holes: HashMap<(TypeIndex, u32, u32), &'a Value<'a>>,
}

impl<'f, 'a> Filler<'f, 'a> {
    /// Fills the rows from a cut to the next.
    fn run(
        check: &'f mut Checker<'a>,
        tree: &'f Fragment<'a>,
        layout: &'f Layout<'a>,
        number: usize,
    ) -> Self {
        let (from, to) = (layout.cuts[number], layout.cuts[number + 1]);
        let mut filler = Self {
            check,
            tree,
            layout,
            out: Piece::default(),
            replaced: HashMap::default(),
            lone_holes: HashMap::default(),
        };
        filler.fill_plain_objects(&layout.plain[from.plain..to.plain]);
        for number in from.placements..to.placements {
            if filler.check.is_within_budget() {
                filler.fill_instance(&tree.placements[number], &layout.pending[number]);
            }
        }
        filler.fill_plain_objects(&layout.replacements[from.replacements..to.replacements]);
        filler
    }
}

impl<'a> Flattener<'_, 'a> {
    /// Starts another piece with the object at a byte, if the last is long enough. A prefab is one piece, as
    /// each use of a parameter may settle its type; and a replacement needs what it replaces.
    pub(super) fn cut_if_due(&mut self, byte: usize) {
        let Some(&last) = self
            .layout
            .cuts
            .last()
            .filter(|_| self.out.is_scene && self.replacing == 0)
        else {
            return;
        };
        if byte >= last.byte + PIECE
            || (self.repeating > 0 && self.out.objects.len() >= last.row + REPEATED_PIECE)
        {
            self.cut(byte.max(last.byte));
        }
    }

    fn cut(&mut self, byte: usize) {
        let layout = &mut self.layout;
        layout.cuts.push(Cut {
            byte,
            row: self.out.objects.len(),
            plain: layout.plain.len(),
            replacements: layout.replacements.len(),
            placements: layout.pending.len(),
        });
    }

    /// Returns the `LookAt`s that wait for positions, unless the budget runs out.
    pub(super) fn fill_pieces(
        &mut self,
        arenas: &'a mut [Bump],
        defaults: &[(ParameterIndex, Node<'a>)],
    ) -> Option<Vec<Gaze>> {
        let count = self.layout.cuts.len();
        self.cut(0);
        let layout = std::mem::take(&mut self.layout);
        let mut whole = Whole {
            piece: Piece::default(),
            instances: std::mem::take(&mut self.out.instances),
            joined_member_fills: 0,
        };
        let mut ready: Vec<Piece<'a>> = Vec::new();
        if count == 1 {
            let mut filler = Filler::run(self.check, &self.out, &layout, 0);
            // A default is checked last, as its type comes from the fields that its parameter reaches.
            filler.check_defaults(defaults);
            ready.push(filler.out);
            self.check.is_within_budget().then_some(())?;
            whole.piece.make_room(&ready, count, layout.member_fills);
        } else {
            for (wave, arenas) in arenas[..count].chunks_mut(WAVE).enumerate() {
                let least = ready.iter().map(|piece| piece.arena_bytes).min();
                let expected = least.unwrap_or(0) * 17 / 16;
                ready =
                    self.fill_wave(&layout, wave * WAVE, arenas, expected, || whole.join(ready))?;
                if wave == 0 {
                    whole.piece.make_room(&ready, count, layout.member_fills);
                }
            }
        }
        whole.join(ready);

        let (
            Whole {
                piece, instances, ..
            },
            out,
        ) = (whole, &mut self.out);
        (
            out.fills,
            out.arguments,
            out.argument_fills,
            out.lists,
            out.instances,
        ) = (
            piece.fills,
            piece.arguments,
            piece.argument_fills,
            piece.lists,
            instances,
        );
        for (row, header, first_fill) in piece.headers {
            let object = out.object_mut(row);
            (object.header, object.first_fill) = (header, first_fill);
        }
        out.has_open_headers |= piece.has_open_headers;
        self.has_removed_components |= piece.has_removed_components;
        Some(piece.gazes)
    }

    /// Makes a piece in each arena, from the `first` on, each with a checker of its own. Each is `expected` to
    /// take so many bytes.
    fn fill_wave(
        &mut self,
        layout: &Layout<'a>,
        first: usize,
        arenas: &'a mut [Bump],
        expected: usize,
        meanwhile: impl FnOnce() + Send,
    ) -> Option<Vec<Piece<'a>>> {
        let Checker {
            context,
            no_parameters,
            constant_bytes,
            ..
        } = *self.check;
        let (tree, elsewhere) = (&self.out, self.check.problems.list.len());
        let fill = |(place, arena): (usize, &'a mut Bump)| {
            // An arena that doubles leaves much of its last chunk unused.
            *arena = Bump::with_capacity(expected);
            let arena = &*arena;
            let mut check = Checker::new(context, arena, Problems::default());
            (
                check.no_parameters,
                check.constant_bytes,
                check.problems.elsewhere,
            ) = (no_parameters, constant_bytes, elsewhere);
            let mut piece = Filler::run(&mut check, tree, layout, first + place).out;
            piece.arena_bytes = arena.allocated_bytes() - arena.chunk_capacity();
            check.is_within_budget().then_some((
                piece,
                check.problems,
                check.lookups,
                check.constant_bytes,
            ))
        };
        let ((), results) = threads::join(meanwhile, || {
            threads::map(arenas.iter_mut().enumerate(), fill)
        });
        let mut pieces = Vec::new();
        for result in results {
            let (piece, problems, lookups, used) = result?;
            self.check.problems.absorb(problems);
            self.check.lookups.absorb(lookups);
            self.check.constant_bytes = self.check.constant_bytes.max(used);
            pieces.push(piece);
        }
        Some(pieces)
    }
}

impl Piece<'_> {
    /// Makes room for the fills of all members, and for `count` pieces that are like the `first` ones or a little larger.
    fn make_room(&mut self, first: &[Self], count: usize, member_fills: usize) {
        let expected = |length: fn(&Self) -> usize| {
            let so_far: usize = first.iter().map(length).sum();
            so_far + (so_far * (count - first.len()) * 9 / (8 * first.len())).min(MOST_EXPECTED)
        };
        self.headers
            .reserve_exact(expected(|piece| piece.headers.len()));
        self.fills
            .reserve_exact(member_fills + expected(|piece| piece.fills.len()));
        self.fills.resize(member_fills, Fill::Missing);
        self.arguments
            .reserve_exact(expected(|piece| piece.arguments.len()));
        self.argument_fills
            .reserve_exact(expected(|piece| piece.argument_fills.len()));
    }
}

/// The pieces so far, as one.
struct Whole<'a> {
    /// Its fills start with those of all members.
    piece: Piece<'a>,
    instances: Vec<Instance<'a>>,
    joined_member_fills: usize,
}

impl<'a> Whole<'a> {
    fn join(&mut self, pieces: Vec<Piece<'a>>) {
        let out = &mut self.piece;
        for piece in pieces {
            let [fills, arguments, argument_fills, lists] = [
                out.fills.len(),
                out.arguments.len(),
                out.argument_fills.len(),
                out.lists.len(),
            ]
            .map(|count| count as u32);
            let renumbered = |mut fill: Fill<'a>| {
                match &mut fill {
                    Fill::Argument(index) => *index = ArgumentIndex::new(arguments + index.get()),
                    Fill::Reference {
                        target: Target::List(index),
                        ..
                    } => *index = ListIndex::new(lists + index.get()),
                    _ => {}
                }
                fill
            };
            for fill in piece.member_fills {
                out.fills[self.joined_member_fills] = renumbered(fill);
                self.joined_member_fills += 1;
            }
            out.fills.extend(piece.fills.into_iter().map(renumbered));
            out.argument_fills
                .extend(piece.argument_fills.into_iter().map(renumbered));
            out.arguments
                .extend(piece.arguments.into_iter().map(|argument| Argument {
                    first_fill: argument_fills + argument.first_fill,
                    ..argument
                }));
            out.headers.extend(
                piece
                    .headers
                    .into_iter()
                    .map(|(row, header, first)| (row, header, fills + first)),
            );
            out.lists.extend(piece.lists);
            out.gazes.extend(piece.gazes);
            for (index, first_fill, attach, span) in piece.instances {
                let instance = &mut self.instances[index.place()];
                (instance.first_fill, instance.attach, instance.attach_span) =
                    (fills + first_fill, attach, span);
            }
            out.has_open_headers |= piece.has_open_headers;
            out.has_removed_components |= piece.has_removed_components;
        }
    }
}
