//! How the image is shown: its stretch and its bands.

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{PopupCloseBehavior, ScrollArea, Slider, Ui};

use crate::gui::picture::{Display, Stretch};
use crate::gui::widgets::row;
use crate::image::ImageInfo;

pub fn display_menu(ui: &mut Ui, info: &ImageInfo, display: &mut Display) {
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::new(format!("Display: {}", display.stretch.name().to_lowercase())).config(config).ui(ui, |ui| {
        for stretch in Stretch::ALL {
            ui.radio_value(&mut display.stretch, stretch, stretch.name()).on_hover_text(stretch.meaning());
        }
        ui.separator();
        row(ui, "Gamma", |ui| ui.add(Slider::new(&mut display.gamma, 0.25..=4.0).logarithmic(true).max_decimals(2)));
        ui.checkbox(&mut display.invert, "Invert");
        if info.channels.len() > 1 {
            ui.separator();
            bands(ui, info, display);
        }
        ui.separator();
        ui.weak("The display never changes counts.");
    });
}

fn bands(ui: &mut Ui, info: &ImageInfo, display: &mut Display) {
    let bands = display.bands_of(info);
    let rows: [(&str, &[usize]); 4] = [("Red", &[0]), ("Green", &[1]), ("Blue", &[2]), ("Gray", &[0, 1, 2])];
    for (name, places) in rows {
        let current = Some(bands[places[0]]).filter(|&band| places.iter().all(|&place| bands[place] == band));
        let text = current.map_or("choose one band", |band| &info.channels[band].name);
        ui.menu_button(format!("{name}: {text}"), |ui| {
            ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
                for (band, channel) in info.channels.iter().enumerate() {
                    if ui.selectable_label(current == Some(band), format!("Band {}", channel.name)).clicked() {
                        display.bands =
                            Some(std::array::from_fn(
                                |place| if places.contains(&place) { band } else { bands[place] },
                            ));
                    }
                }
            });
        });
    }
    if ui.button("Usual bands").clicked() {
        display.bands = None;
    }
}
