//! Boxes and text.

use bevy::color::palettes::css::*;
use bevy::prelude::*;
use bevy::sprite::Anchor;

use super::{Exhibit, exhibit};

#[expect(clippy::too_many_lines, reason = "it is a table of cases")]
pub(super) fn boxes() -> Vec<Exhibit> {
    vec![
        exhibit!(
            "borders",
            r#"(components: [Camera2d]),
            (components: [
                Node(width: 100, height: 60, margin: Axes(20, Percent(15)), border: All(5), border_radius: All(12)),
                BackgroundColor(TEAL), BorderColor(GOLD), Outline(3, 2, WHITE),
            ])"#,
            |world, _| {
                world.spawn(Camera2d);
                let node = Node {
                    width: px(100),
                    height: px(60),
                    margin: UiRect::axes(px(20), percent(15)),
                    border: UiRect::all(px(5)),
                    border_radius: BorderRadius::all(px(12)),
                    ..default()
                };
                world.spawn((
                    node,
                    BackgroundColor(TEAL.into()),
                    BorderColor::all(GOLD),
                    Outline::new(px(3), px(2), Color::WHITE),
                ));
            }
        ),
        exhibit!(
            "grid",
            r#"(components: [Camera2d]),
            (components: [Node(display: Grid, width: 150, height: 90, row_gap: 4, grid_template_columns: [Repeat(3, Flex(1))])], children: [
                (components: [Node(grid_column: Span(2)), BackgroundColor(RED)]),
                (components: [Node(grid_column: Start(2)), BackgroundColor(BLUE)]),
            ])"#,
            |world, _| {
                world.spawn(Camera2d);
                world
                    .spawn(Node {
                        display: Display::Grid,
                        width: px(150),
                        height: px(90),
                        row_gap: px(4),
                        grid_template_columns: RepeatedGridTrack::flex(3, 1.0),
                        ..default()
                    })
                    .with_child((
                        Node {
                            grid_column: GridPlacement::span(2),
                            ..default()
                        },
                        BackgroundColor(RED.into()),
                    ))
                    .with_child((
                        Node {
                            grid_column: GridPlacement::start(2),
                            ..default()
                        },
                        BackgroundColor(BLUE.into()),
                    ));
            }
        ),
        exhibit!(
            "gradient",
            r#"(components: [Camera2d]),
            (components: [
                Node(width: 80, height: 80, margin: 40), UiTransform(rotation: Degrees(20)),
                BackgroundGradient([Angled(1, [RED, BLUE])]), BoxShadow([(color: GOLD, blur_radius: 4)]),
            ])"#,
            |world, _| {
                world.spawn(Camera2d);
                world.spawn((
                    Node {
                        width: px(80),
                        height: px(80),
                        margin: UiRect::all(px(40)),
                        ..default()
                    },
                    UiTransform::from_rotation(Rot2::degrees(20.0)),
                    BackgroundGradient::from(LinearGradient::new(
                        1.0,
                        vec![RED.into(), BLUE.into()],
                    )),
                    BoxShadow(vec![ShadowStyle {
                        color: GOLD.into(),
                        blur_radius: px(4),
                        ..default()
                    }]),
                ));
            }
        ),
        exhibit!(
            "clipped",
            r#"(components: [Camera2d]),
            (components: [Node(width: 70, height: 40, overflow: CLIP)], children: [(components: [ImageNode("sheet.png"), Node(min_width: 128)])])"#,
            |world, server| {
                world.spawn(Camera2d);
                let frame = Node {
                    width: px(70),
                    height: px(40),
                    overflow: Overflow::clip(),
                    ..default()
                };
                world.spawn(frame).with_child((
                    ImageNode::new(server.load("sheet.png")),
                    Node {
                        min_width: px(128),
                        ..default()
                    },
                ));
            }
        ),
    ]
}

#[expect(clippy::too_many_lines, reason = "it is a table of cases")]
pub(super) fn texts() -> Vec<Exhibit> {
    vec![
        exhibit!(
            "button",
            r#"(components: [Camera2d]),
            (components: [Button, Node(padding: Axes(20, 8)), BackgroundColor(PURPLE)], children: [
                (components: [Text("Play"), TextFont(font: "mono.ttf", font_size: 30), TextShadow, Pickable(IGNORE)]),
            ])"#,
            |world, server| {
                world.spawn(Camera2d);
                let font = TextFont {
                    font: server.load("mono.ttf").into(),
                    font_size: 30.0.into(),
                    ..default()
                };
                world
                    .spawn((
                        bevy::ui_widgets::Button,
                        Node {
                            padding: UiRect::axes(px(20), px(8)),
                            ..default()
                        },
                        BackgroundColor(PURPLE.into()),
                    ))
                    .with_child((
                        Text::new("Play"),
                        font,
                        TextShadow::default(),
                        Pickable::IGNORE,
                    ));
            }
        ),
        exhibit!(
            "spans",
            r#"(components: [Camera2d]),
            (components: [Text("Score\n"), TextLayout(Center), Node(width: 160)], children: [
                (components: [TextSpan("1200"), TextColor(GOLD), TextFont(font_size: 40)]),
            ])"#,
            |world, _| {
                world.spawn(Camera2d);
                world
                    .spawn((
                        Text::new("Score\n"),
                        TextLayout::justify(Justify::Center),
                        Node {
                            width: px(160),
                            ..default()
                        },
                    ))
                    .with_child((
                        TextSpan::new("1200"),
                        TextColor(GOLD.into()),
                        TextFont::from_font_size(40.0),
                    ));
            }
        ),
        exhibit!(
            "label",
            r#"(components: [Camera2d]),
            (rotation: Euler(0, 0, 30), components: [Text2d("Hello"), TextFont(font_size: 28), Anchor(CENTER_RIGHT)])"#,
            |world, _| {
                world.spawn(Camera2d);
                let turned = Transform::from_rotation(Quat::from_rotation_z(30_f32.to_radians()));
                world.spawn((
                    Text2d::new("Hello"),
                    TextFont::from_font_size(28.0),
                    Anchor::CENTER_RIGHT,
                    turned,
                ));
            }
        ),
    ]
}
