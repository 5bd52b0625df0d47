//! Every colour in the window.
//!
//! Channel colours follow Okabe and Ito's set for colour-blind readers, lightened for the dark theme.

use eframe::egui::{self, Color32, Context, CornerRadius, FontId, Stroke, TextStyle, Theme, vec2};

use super::model::ThemeChoice;
use crate::image::Role;
use crate::request::{Channel, Derived, Signal};

const fn rgb(hex: u32) -> Color32 {
    let [_, r, g, b] = hex.to_be_bytes();
    Color32::from_rgb(r, g, b)
}

#[derive(Clone, Copy, PartialEq)]
pub struct Palette {
    pub panel: Color32,
    /// Behind plots and text fields.
    pub canvas: Color32,
    /// Around the image.
    pub stage: Color32,
    pub control: Color32,
    pub line: Color32,
    pub grid: Color32,
    pub text: Color32,
    pub strong: Color32,
    pub weak: Color32,
    pub accent: Color32,
    pub good: Color32,
    pub warning: Color32,
    pub error: Color32,
    /// The selected bins.
    pub highlight: Color32,
    /// Vermilion, bluish green, blue, orange, reddish purple, sky blue and olive.
    series: [Color32; 7],
    /// The rest lie over the image, and so are the same in both themes.
    pub lit: Color32,
    pub clipped_low: Color32,
    pub clipped_high: Color32,
    pub ink: Color32,
    pub ink_shadow: Color32,
    pub checker: [Color32; 2],
}

impl Palette {
    pub const DARK: Self = Self {
        panel: rgb(0x1e2127),
        canvas: rgb(0x14161a),
        stage: rgb(0x0f1013),
        control: rgb(0x30353e),
        line: rgb(0x353a44),
        grid: rgb(0x24282f),
        text: rgb(0xdadee5),
        strong: rgb(0xffffff),
        weak: rgb(0x9ba3b0),
        accent: rgb(0x6cb8f0),
        good: rgb(0x45cfa0),
        warning: rgb(0xf0b84a),
        error: rgb(0xff8f70),
        highlight: rgb(0xf0e442),
        series: [
            rgb(0xf57a3d),
            rgb(0x1fc495),
            rgb(0x569ff5),
            rgb(0xf0b429),
            rgb(0xdd8fbb),
            rgb(0x9adcf5),
            rgb(0xbfc46a),
        ],
        lit: rgb(0xffee33),
        clipped_low: rgb(0x2f8cff),
        clipped_high: rgb(0xff3b1f),
        ink: rgb(0xffffff),
        ink_shadow: Color32::from_black_alpha(190),
        checker: [rgb(0x6a6a6a), rgb(0x8a8a8a)],
    };

    pub const LIGHT: Self = Self {
        panel: rgb(0xf4f5f7),
        canvas: rgb(0xffffff),
        stage: rgb(0xd9dbe0),
        control: rgb(0xe0e3e9),
        line: rgb(0xcdd1d9),
        grid: rgb(0xeaecf0),
        text: rgb(0x15181d),
        strong: rgb(0x000000),
        weak: rgb(0x525a67),
        accent: rgb(0x0063a0),
        good: rgb(0x00704f),
        warning: rgb(0x8a5a00),
        error: rgb(0xb23000),
        highlight: rgb(0xd9a400),
        series: [
            rgb(0xd55e00),
            rgb(0x009468),
            rgb(0x0068b8),
            rgb(0xb98000),
            rgb(0xb85c90),
            rgb(0x2f9fd0),
            rgb(0x737a1c),
        ],
        ..Self::DARK
    };

    pub fn of(ctx: &Context) -> Self {
        if ctx.theme() == Theme::Dark { Self::DARK } else { Self::LIGHT }
    }

    pub fn series(&self, index: usize) -> Color32 {
        self.series[index % self.series.len()]
    }

    /// For a strategy's place among those of its device, where `auto` is first.
    pub fn strategy(&self, place: usize) -> Color32 {
        let all = [self.strong].into_iter().chain(self.series).chain([self.highlight, self.weak]);
        all.cycle().nth(place).unwrap_or(self.weak)
    }

    pub fn channel(&self, channel: &Channel) -> Color32 {
        match channel.signal {
            Signal::Stored(position) => self.stored(channel.role, position),
            Signal::Derived(Derived::Luma, _) => self.text,
            Signal::Derived(derived, _) => self.series(2 + derived as usize),
        }
    }

    pub fn stored(&self, role: Role, position: usize) -> Color32 {
        match role {
            Role::Red => self.series(0),
            Role::Green => self.series(1),
            Role::Blue => self.series(2),
            Role::Gray => self.accent,
            Role::Alpha => self.weak,
            _ => self.series([1, 4, 2, 3, 0, 5, 6][position % 7]),
        }
    }

    /// Over several channels, a pin is a paler or darker shade of each.
    pub fn pin(&self, index: usize, channel: Option<Color32>) -> Color32 {
        let own = [self.strong, self.series(3), self.series(4), self.series(6)][index % 4];
        channel.map_or(own, |channel| channel.lerp_to_gamma(own, 0.6))
    }

    pub fn backdrop(&self) -> Color32 {
        self.weak.gamma_multiply(0.25)
    }

    /// The colour of a joint histogram's cell, from empty at 0 to full at 1.
    pub fn density(&self, strength: f32) -> Color32 {
        let stops = [self.canvas, self.series(2), self.series(3), self.strong];
        let place = strength.clamp(0.0, 1.0) * 2.999;
        stops[place as usize].lerp_to_gamma(stops[place as usize + 1], place.fract())
    }

    /// Traces add up like light on a dark ground, and like ink on a light one.
    pub fn blend_traces(&self, traces: impl Iterator<Item = (Color32, f32)>) -> Color32 {
        let ground = self.canvas.to_array().map(f32::from);
        let mixed = traces.fold(ground, |mixed, (colour, strength)| {
            std::array::from_fn(|part| mixed[part] + (f32::from(colour[part]) - ground[part]) * strength)
        });
        Color32::from_rgb(mixed[0] as u8, mixed[1] as u8, mixed[2] as u8)
    }

    fn style(&self, style: &mut egui::Style) {
        let sizes =
            [(TextStyle::Body, 13.0), (TextStyle::Button, 13.0), (TextStyle::Small, 11.5), (TextStyle::Heading, 16.0)];
        style.text_styles.extend(sizes.map(|(text, size)| (text, FontId::proportional(size))));
        style.interaction.selectable_labels = false;
        let spacing = &mut style.spacing;
        (spacing.item_spacing, spacing.button_padding, spacing.interact_size) =
            (vec2(6.0, 5.0), vec2(7.0, 2.5), vec2(24.0, 20.0));
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (self.panel, self.panel, self.canvas);
        (visuals.warn_fg_color, visuals.error_fg_color, visuals.weak_text_color) =
            (self.warning, self.error, Some(self.weak));
        (visuals.faint_bg_color, visuals.hyperlink_color) = (self.panel.lerp_to_gamma(self.control, 0.4), self.accent);
        visuals.window_stroke = Stroke::new(1.0, self.line);
        visuals.indent_has_left_vline = false;
        visuals.selection.bg_fill = self.panel.lerp_to_gamma(self.accent, 0.3);
        visuals.selection.stroke = Stroke::new(1.0, self.strong);
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke.color = self.line;
        (widgets.noninteractive.fg_stroke.color, widgets.inactive.fg_stroke.color) = (self.text, self.text);
        (widgets.inactive.bg_fill, widgets.inactive.weak_bg_fill) = (self.control, self.control);
        for state in [&mut widgets.hovered, &mut widgets.active, &mut widgets.open] {
            state.weak_bg_fill = self.control.lerp_to_gamma(self.accent, 0.18);
            (state.bg_fill, state.fg_stroke.color) = (state.weak_bg_fill, self.strong);
        }
        for state in [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active, &mut widgets.open] {
            state.corner_radius = CornerRadius::same(4);
        }
    }
}

pub fn install(ctx: &Context) {
    ctx.style_mut_of(Theme::Dark, |style| Palette::DARK.style(style));
    ctx.style_mut_of(Theme::Light, |style| Palette::LIGHT.style(style));
}

impl From<ThemeChoice> for egui::ThemePreference {
    fn from(choice: ThemeChoice) -> Self {
        match choice {
            ThemeChoice::System => Self::System,
            ThemeChoice::Light => Self::Light,
            ThemeChoice::Dark => Self::Dark,
        }
    }
}
