//! The forms of Bevy's types that take Rust: stand-ins for what reflection cannot see into, and assets.

use bevy_asset::RenderAssetUsages;
use bevy_camera::{CameraMainTextureUsages, Exposure};
use bevy_image::TextureAtlasLayout;
use bevy_math::UVec2;
use bevy_reflect::Reflect;
use wgpu_types as wgpu;

use super::Forms;

#[derive(Reflect)]
struct Ev100 {
    ev100: f32,
}

#[derive(Reflect)]
struct Worlds {
    main_world: bool,
    render_world: bool,
}

#[derive(Reflect)]
struct TextureUsages {
    copy_src: bool,
    copy_dst: bool,
    texture_binding: bool,
    storage_binding: bool,
    render_attachment: bool,
}

impl TextureUsages {
    const FLAGS: [wgpu::TextureUsages; 5] = {
        use wgpu::TextureUsages as Flag;
        [
            Flag::COPY_SRC,
            Flag::COPY_DST,
            Flag::TEXTURE_BINDING,
            Flag::STORAGE_BINDING,
            Flag::RENDER_ATTACHMENT,
        ]
    };

    fn of(usages: wgpu::TextureUsages) -> Self {
        let [
            copy_src,
            copy_dst,
            texture_binding,
            storage_binding,
            render_attachment,
        ] = Self::FLAGS.map(|flag| usages.contains(flag));
        Self {
            copy_src,
            copy_dst,
            texture_binding,
            storage_binding,
            render_attachment,
        }
    }

    fn flags(self) -> wgpu::TextureUsages {
        let wanted = [
            self.copy_src,
            self.copy_dst,
            self.texture_binding,
            self.storage_binding,
            self.render_attachment,
        ];
        Self::FLAGS
            .into_iter()
            .zip(wanted)
            .filter_map(|(flag, is_wanted)| is_wanted.then_some(flag))
            .collect()
    }
}

/// Declares a reflected twin of one of wgpu's enums, with the conversions.
macro_rules! twin {
    ($name:ident: $($variant:ident),*) => {
        #[derive(Reflect, Clone, Copy)]
        pub(crate) enum $name { $($variant),* }

        impl From<$name> for wgpu::$name {
            fn from(value: $name) -> Self {
                match value { $($name::$variant => Self::$variant),* }
            }
        }

        impl From<wgpu::$name> for $name {
            fn from(value: wgpu::$name) -> Self {
                match value { $(wgpu::$name::$variant => Self::$variant),* }
            }
        }
    };
}

twin!(Face: Front, Back);
twin!(BlendOperation: Add, Subtract, ReverseSubtract, Min, Max);
twin!(BlendFactor: Zero, One, Src, OneMinusSrc, SrcAlpha, OneMinusSrcAlpha, Dst, OneMinusDst, DstAlpha, OneMinusDstAlpha,
    SrcAlphaSaturated, Constant, OneMinusConstant, Src1, OneMinusSrc1, Src1Alpha, OneMinusSrc1Alpha);

#[derive(Reflect)]
struct BlendComponent {
    src_factor: BlendFactor,
    dst_factor: BlendFactor,
    operation: BlendOperation,
}

impl BlendComponent {
    fn of(part: wgpu::BlendComponent) -> Self {
        Self {
            src_factor: part.src_factor.into(),
            dst_factor: part.dst_factor.into(),
            operation: part.operation.into(),
        }
    }

    fn to_wgpu(&self) -> wgpu::BlendComponent {
        wgpu::BlendComponent {
            src_factor: self.src_factor.into(),
            dst_factor: self.dst_factor.into(),
            operation: self.operation.into(),
        }
    }
}

#[derive(Reflect)]
struct Blend {
    color: BlendComponent,
    alpha: BlendComponent,
}

/// A sprite sheet whose pictures have one size.
#[derive(Reflect)]
struct Grid {
    cell: UVec2,
    columns: u32,
    rows: u32,
    padding: Option<UVec2>,
    offset: Option<UVec2>,
}

pub(super) fn add(forms: &mut Forms) {
    forms
        .stand_in(
            |Ev100 { ev100 }| Exposure { ev100 },
            |exposure| Ev100 {
                ev100: exposure.ev100,
            },
        )
        .stand_in(
            |usages: TextureUsages| CameraMainTextureUsages(usages.flags()),
            |usages| TextureUsages::of(usages.0),
        )
        .stand_in(
            |Blend { color, alpha }| wgpu::BlendState {
                color: color.to_wgpu(),
                alpha: alpha.to_wgpu(),
            },
            |state| Blend {
                color: BlendComponent::of(state.color),
                alpha: BlendComponent::of(state.alpha),
            },
        )
        .stand_in(asset_usages, |usages| Worlds {
            main_world: usages.contains(RenderAssetUsages::MAIN_WORLD),
            render_world: usages.contains(RenderAssetUsages::RENDER_WORLD),
        })
        .asset(|grid: Grid| {
            TextureAtlasLayout::from_grid(
                grid.cell,
                grid.columns,
                grid.rows,
                grid.padding,
                grid.offset,
            )
        });
    crate::images::add_forms(forms);
    crate::optional::add_cull_mode::<Face>(forms);
}

fn asset_usages(worlds: Worlds) -> RenderAssetUsages {
    let mut usages = RenderAssetUsages::empty();
    usages.set(RenderAssetUsages::MAIN_WORLD, worlds.main_world);
    usages.set(RenderAssetUsages::RENDER_WORLD, worlds.render_world);
    usages
}
