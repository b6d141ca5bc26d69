//! The constants and shorthands of Bevy's types, for the schema that ships with the compiler.

use bevy::audio::Volume;
use bevy::camera::{Camera3dDepthTextureUsage, Exposure, ImageRenderTarget, RenderTarget};
use bevy::color::palettes::css;
use bevy::post_process::bloom::Bloom;
use bevy::prelude::*;
use bevy::render::render_resource::{BlendState, TextureUsages};
use bevy::sprite::Anchor;
use bevy::text::{FontFeatureTag, FontVariationTag, GenericFontFamily, LetterSpacing, TextBounds};
use bevy::ui::CornerRadius;
use scenebake_bevy::Forms;

/// Adds the constants with these names that a type or a module has.
macro_rules! constants {
    ($forms:ident, $home:ident: $($name:ident)*) => { $($forms.constant(stringify!($name), $home::$name);)* };
}

pub fn of_bevy() -> Forms {
    let mut forms = Forms::default();
    colours(&mut forms);
    space_and_sound(&mut forms);
    pictures(&mut forms);
    text(&mut forms);
    lengths(&mut forms);
    grids(&mut forms);
    decoration(&mut forms);
    forms
}

fn colours(forms: &mut Forms) {
    constants!(forms, Color: WHITE BLACK NONE);
    constants!(forms, LinearRgba: WHITE BLACK NONE RED GREEN BLUE);
    constants!(forms, Srgba: NONE);
    constants!(forms, css:
        ALICE_BLUE ANTIQUE_WHITE AQUA AQUAMARINE AZURE BEIGE BISQUE BLACK BLANCHED_ALMOND BLUE BLUE_VIOLET
        BROWN BURLYWOOD CADET_BLUE CHARTREUSE CHOCOLATE CORAL CORNFLOWER_BLUE CORNSILK CRIMSON DARK_BLUE
        DARK_CYAN DARK_GOLDENROD DARK_GRAY DARK_GREEN DARK_GREY DARK_KHAKI DARK_MAGENTA DARK_OLIVEGREEN
        DARK_ORANGE DARK_ORCHID DARK_RED DARK_SALMON DARK_SEA_GREEN DARK_SLATE_BLUE DARK_SLATE_GRAY
        DARK_SLATE_GREY DARK_TURQUOISE DARK_VIOLET DEEP_PINK DEEP_SKY_BLUE DIM_GRAY DIM_GREY DODGER_BLUE
        FIRE_BRICK FLORAL_WHITE FOREST_GREEN FUCHSIA GAINSBORO GHOST_WHITE GOLD GOLDENROD GRAY GREEN
        GREEN_YELLOW GREY HONEYDEW HOT_PINK INDIAN_RED INDIGO IVORY KHAKI LAVENDER LAVENDER_BLUSH LAWN_GREEN
        LEMON_CHIFFON LIGHT_BLUE LIGHT_CORAL LIGHT_CYAN LIGHT_GOLDENROD_YELLOW LIGHT_GRAY LIGHT_GREEN
        LIGHT_GREY LIGHT_PINK LIGHT_SALMON LIGHT_SEA_GREEN LIGHT_SKY_BLUE LIGHT_SLATE_GRAY LIGHT_SLATE_GREY
        LIGHT_STEEL_BLUE LIGHT_YELLOW LIME LIMEGREEN LINEN MAGENTA MAROON MEDIUM_AQUAMARINE MEDIUM_BLUE
        MEDIUM_ORCHID MEDIUM_PURPLE MEDIUM_SEA_GREEN MEDIUM_SLATE_BLUE MEDIUM_SPRING_GREEN MEDIUM_TURQUOISE
        MEDIUM_VIOLET_RED MIDNIGHT_BLUE MINT_CREAM MISTY_ROSE MOCCASIN NAVAJO_WHITE NAVY OLD_LACE OLIVE
        OLIVE_DRAB ORANGE ORANGE_RED ORCHID PALE_GOLDENROD PALE_GREEN PALE_TURQUOISE PALE_VIOLETRED
        PAPAYA_WHIP PEACHPUFF PERU PINK PLUM POWDER_BLUE PURPLE REBECCA_PURPLE RED ROSY_BROWN ROYAL_BLUE
        SADDLE_BROWN SALMON SANDY_BROWN SEASHELL SEA_GREEN SIENNA SILVER SKY_BLUE SLATE_BLUE SLATE_GRAY
        SLATE_GREY SNOW SPRING_GREEN STEEL_BLUE TAN TEAL THISTLE TOMATO TURQUOISE VIOLET WHEAT WHITE
        WHITE_SMOKE YELLOW YELLOW_GREEN
    );
    forms
        .shorthand::<Color, (Srgba,)>("", "Srgba(_0)")
        .shorthand::<ClearColorConfig, (Color,)>("", "Custom(_0)");
}

fn space_and_sound(forms: &mut Forms) {
    constants!(forms, Dir2: X Y NEG_X NEG_Y);
    constants!(forms, Dir3: X Y Z NEG_X NEG_Y NEG_Z);
    constants!(forms, Rot2: IDENTITY PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8);
    constants!(forms, PlaybackSettings: ONCE LOOP DESPAWN REMOVE);
    constants!(forms, Volume: SILENT);
    constants!(forms, Pickable: IGNORE);
    forms.shorthand::<Volume, (f32,)>("", "Linear(_0)");
}

fn pictures(forms: &mut Forms) {
    constants!(forms, Anchor: BOTTOM_LEFT BOTTOM_CENTER BOTTOM_RIGHT CENTER_LEFT CENTER CENTER_RIGHT TOP_LEFT TOP_CENTER TOP_RIGHT);
    constants!(forms, Exposure: SUNLIGHT OVERCAST INDOOR BLENDER);
    constants!(forms, Bloom: NATURAL ANAMORPHIC OLD_SCHOOL SCREEN_BLUR);
    constants!(forms, BlendState: REPLACE ALPHA_BLENDING PREMULTIPLIED_ALPHA_BLENDING);
    constants!(forms, BorderRect: ZERO);
    let depth = |usages| Camera3dDepthTextureUsage::from(TextureUsages::RENDER_ATTACHMENT | usages);
    forms
        .constant("RENDER_ATTACHMENT", depth(TextureUsages::empty()))
        .constant("TEXTURE_BINDING", depth(TextureUsages::TEXTURE_BINDING))
        .constant(
            "Orthographic2d",
            Projection::from(OrthographicProjection::default_2d()),
        )
        .constant(
            "Orthographic3d",
            Projection::from(OrthographicProjection::default_3d()),
        )
        .shorthand::<Sprite, (Handle<Image>,)>("", "(image: _0)")
        .shorthand::<ImageNode, (Handle<Image>,)>("", "(image: _0)")
        .shorthand::<ImageRenderTarget, (Handle<Image>,)>("", "(handle: _0, scale_factor: 1)")
        .shorthand::<RenderTarget, (Handle<Image>,)>("", "Image(handle: _0, scale_factor: 1)")
        .shorthand::<BorderRect, (f32,)>("", "All(_0)")
        .shorthand::<BorderRect, (f32,)>("All", "Axes(_0, _0)")
        .shorthand::<BorderRect, (f32, f32)>("Axes", "(min_inset: (_0, _1), max_inset: (_0, _1))");
}

fn text(forms: &mut Forms) {
    constants!(forms, FontWeight: THIN EXTRA_LIGHT LIGHT NORMAL MEDIUM SEMIBOLD BOLD EXTRA_BOLD BLACK EXTRA_BLACK);
    constants!(forms, FontWidth:
        ULTRA_CONDENSED EXTRA_CONDENSED CONDENSED SEMI_CONDENSED NORMAL SEMI_EXPANDED EXPANDED EXTRA_EXPANDED ULTRA_EXPANDED
    );
    constants!(forms, FontFeatureTag:
        STANDARD_LIGATURES CONTEXTUAL_LIGATURES DISCRETIONARY_LIGATURES CONTEXTUAL_ALTERNATES STYLISTIC_ALTERNATES
        SMALL_CAPS CAPS_TO_SMALL_CAPS SWASH TITLING_ALTERNATES FRACTIONS ORDINALS SLASHED_ZERO SUPERSCRIPT SUBSCRIPT
        OLDSTYLE_FIGURES LINING_FIGURES PROPORTIONAL_FIGURES TABULAR_FIGURES
    );
    constants!(forms, FontVariationTag: WEIGHT WIDTH SLANT OPTICAL_SIZE);
    constants!(forms, TextBounds: UNBOUNDED);
    forms
        .shorthand::<FontSource, (Handle<Font>,)>("", "Handle(_0)")
        .shorthand::<FontSource, (GenericFontFamily,)>("", "Generic(_0)")
        .shorthand::<FontSize, (f32,)>("", "Px(_0)")
        .shorthand::<LetterSpacing, (f32,)>("", "Px(_0)")
        .shorthand::<TextLayout, (Justify,)>("", "(justify: _0)")
        .shorthand::<TextBounds, (f32, f32)>("", "(width: _0, height: _1)");
}

fn lengths(forms: &mut Forms) {
    constants!(forms, Val: ZERO MAX);
    constants!(forms, UiRect: ZERO AUTO);
    constants!(forms, BorderRadius: ZERO MAX);
    constants!(forms, UiPosition: TOP_LEFT LEFT BOTTOM_LEFT TOP CENTER BOTTOM TOP_RIGHT RIGHT BOTTOM_RIGHT);
    forms
        .shorthand::<Val, (f32,)>("", "Px(_0)")
        .shorthand::<Val2, (Val, Val)>("", "(x: _0, y: _1)")
        .shorthand::<UiRect, (Val,)>("", "All(_0)")
        .shorthand::<UiRect, (Val,)>("All", "Axes(_0, _0)")
        .shorthand::<UiRect, (Val,)>("Horizontal", "Axes(_0, 0)")
        .shorthand::<UiRect, (Val,)>("Vertical", "Axes(0, _0)")
        .shorthand::<UiRect, (Val, Val)>("Axes", "(left: _0, right: _0, top: _1, bottom: _1)")
        .shorthand::<CornerRadius, (Val,)>("", "(x: _0, y: Auto)")
        .shorthand::<BorderRadius, (CornerRadius,)>("", "All(_0)")
        .shorthand::<BorderRadius, (CornerRadius,)>(
            "All",
            "(top_left: _0, top_right: _0, bottom_right: _0, bottom_left: _0)",
        )
        .constant("CLIP", Overflow::clip())
        .constant("HIDDEN", Overflow::hidden())
        .constant("SCROLL", Overflow::scroll())
        .constant("SCROLL_X", Overflow::scroll_x())
        .constant("SCROLL_Y", Overflow::scroll_y());
}

fn grids(forms: &mut Forms) {
    let track = |least: &str, most: &str| {
        format!("(min_sizing_function: {least}, max_sizing_function: {most})")
    };
    let sized = [
        ("Px", "Px(_0)", "Px(_0)"),
        ("Percent", "Percent(_0)", "Percent(_0)"),
        ("Fr", "Auto", "Fraction(_0)"),
        ("Flex", "Px(0)", "Fraction(_0)"),
    ];
    for (name, least, most) in sized {
        forms.shorthand::<GridTrack, (f32,)>(name, track(least, most));
    }
    forms
        .constant("Auto", GridTrack::auto::<GridTrack>())
        .constant("MinContent", GridTrack::min_content::<GridTrack>())
        .constant("MaxContent", GridTrack::max_content::<GridTrack>())
        .shorthand::<GridTrack, (f32,)>("", "Px(_0)")
        .shorthand::<GridTrackRepetition, (u16,)>("", "Count(_0)")
        .shorthand::<RepeatedGridTrack, (GridTrack,)>("", "Repeat(1, _0)")
        .shorthand::<RepeatedGridTrack, (GridTrackRepetition, GridTrack)>(
            "Repeat",
            "(repetition: _0, tracks: [_1])",
        )
        .shorthand::<GridPlacement, (u16,)>("Span", "(start: None, span: _0, end: None)")
        .shorthand::<GridPlacement, (i16,)>("Start", "(start: _0, span: 1, end: None)");
}

fn decoration(forms: &mut Forms) {
    forms
        .shorthand::<BorderColor, (Color,)>("", "All(_0)")
        .shorthand::<BorderColor, (Color,)>("All", "(top: _0, right: _0, bottom: _0, left: _0)")
        .shorthand::<Outline, (Val, Val, Color)>("", "(width: _0, offset: _1, color: _2)")
        .shorthand::<ColorStop, (Color,)>("", "(color: _0)")
        .shorthand::<ColorStop, (Color, Val)>("", "(color: _0, point: _1)")
        .shorthand::<AngularColorStop, (Color,)>("", "(color: _0)")
        .shorthand::<Gradient, (f32, Vec<ColorStop>)>(
            "Angled",
            "Linear(color_space: Oklaba, angle: _0, stops: _1)",
        );
}
