//! The folder's table. Only the rows in view are laid out, so its length costs nothing.

use eframe::egui::{
    Align, Button, Key, Label, Modifiers, ProgressBar, Rect, Response, RichText, Role, ScrollArea, Sense, Shape, Sides,
    TextEdit, TextStyle, Ui, WidgetInfo, pos2, vec2,
};

use super::{Commands, Workspace};
use crate::gui::command::{Action, Command};
use crate::gui::format;
use crate::gui::survey::{Column, Entry, Folder, Order, Table, drawn_outlines};
use crate::gui::theme::Palette;
use crate::gui::widgets::cell;
use crate::gui::work::Task;
use crate::stats::Statistics;

const ROW_HEIGHT: f32 = 24.0;

const NUMBERS: [(Column, &str); 3] = [(Column::Mean, "Mean"), (Column::Min, "Min"), (Column::Max, "Max")];
const NUMBER_WIDTH: f32 = 66.0;
const OUTLINE_WIDTH: f32 = 110.0;

#[derive(Default)]
pub struct FolderView {
    /// The chosen entry's name.
    chosen: Option<std::sync::Arc<str>>,
}

/// The name, the small histogram, the three numbers and the flags. A narrow table has only the first number.
fn columns(row: Rect) -> [Rect; 6] {
    let extreme = if row.width() < 600.0 { 0.0 } else { NUMBER_WIDTH };
    let spare = (row.width() - OUTLINE_WIDTH - NUMBER_WIDTH - 2.0 * extreme).max(60.0);
    let mut left = row.left();
    [spare * 0.45, OUTLINE_WIDTH, NUMBER_WIDTH, extreme, extreme, spare * 0.55].map(|width| {
        left += width;
        Rect::from_x_y_ranges(left - width + 7.0..=left - 7.0, row.y_range())
    })
}

/// As much of the end of `name` as fits, since that is where the paths of one folder differ.
fn name_end(ui: &Ui, name: &str, width: f32) -> String {
    let font = TextStyle::Body.resolve(ui.style());
    let galley = ui.painter().layout_no_wrap(name.into(), font.clone(), ui.visuals().text_color());
    let excess = galley.size().x - width;
    if excess <= 0.0 {
        return name.into();
    }
    let hidden = galley.cursor_from_pos(vec2(excess + 1.6 * font.size, 0.0)).index;
    ['…'].into_iter().chain(name.chars().skip(hidden.into())).collect()
}

impl FolderView {
    pub fn ui(&mut self, ui: &mut Ui, folder: &mut Folder, commands: &mut Commands<'_>) {
        let order = &mut folder.order;
        let filters = |ui: &mut Ui| {
            ui.add(TextEdit::singleline(&mut order.filter).hint_text("Filter by name or flag").desired_width(150.0))
                .accessible_name("Filter");
            ui.checkbox(&mut order.flagged_only, "Flagged only");
        };
        Sides::new().show(ui, filters, |ui| commands.button(ui, Command::ExportFolder));
        ui.horizontal(|ui| summary(ui, folder));
        header(ui, &mut folder.order);
        let Some(table) = folder.table.answer() else { return ui.take_available_space() };

        let step = |key| !ui.text_edit_focused() && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        // Sorting or filtering may have moved the chosen row, or hidden it.
        let stepped = match &self.chosen {
            None => (0..table.len()).find(|&line| table.get(line).is_some_and(|entry| entry.row.is_ok())),
            Some(name) if step(Key::ArrowDown) => Some(table.find(name).map_or(0, |line| line + 1)),
            Some(name) if step(Key::ArrowUp) => table.find(name).unwrap_or(1).checked_sub(1),
            _ => None,
        };
        let mut chosen = stepped;
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, table.len(), |ui, lines| {
            if let Some(line) = stepped {
                let top = ui.cursor().top() + (line as f32 - lines.start as f32) * ROW_HEIGHT;
                ui.scroll_to_rect(
                    Rect::from_x_y_ranges(ui.max_rect().x_range(), top - ROW_HEIGHT..=top + 2.0 * ROW_HEIGHT),
                    None,
                );
            }
            for line in lines {
                let response = self.row(ui, table, line);
                chosen = response.clicked().then_some(line).or(chosen);
                if response.double_clicked() {
                    commands.actions.push(Action::Run(Command::Workspace(Workspace::Image)));
                }
            }
        });
        if let Some(entry) = chosen.and_then(|line| table.get(line)) {
            self.chosen = Some(entry.name.clone());
            let page = entry.row.as_ref().ok().and_then(|row| row.origin.page);
            commands.actions.push(Action::OpenRow(entry.path.to_path_buf(), page.unwrap_or(0)));
        }
    }

    fn row(&self, ui: &mut Ui, table: &Table, line: usize) -> Response {
        let (palette, (rect, response)) =
            (Palette::of(ui), ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK));
        let Some(entry) = table.get(line) else { return response };
        let is_chosen = self.chosen.as_ref() == Some(&entry.name);
        response.widget_info(|| WidgetInfo::selected(Role::Row, true, is_chosen, format!("Row {}", entry.name)));
        if is_chosen || response.contains_pointer() || line % 2 == 1 {
            let visuals = ui.visuals();
            let fill = if is_chosen {
                visuals.selection.bg_fill
            } else if response.contains_pointer() {
                palette.control
            } else {
                visuals.faint_bg_color
            };
            ui.painter().rect_filled(rect, 2.0, fill);
        }
        let [name, outline, mean, min, max, flags] = columns(rect);
        cell(ui, name, Align::Min, name_end(ui, &entry.name, name.width()));
        paint_outline(ui, outline.shrink2(vec2(0.0, 3.0)), entry, table);
        for ((column, _), rect) in NUMBERS.into_iter().zip([mean, min, max]).filter(|(_, rect)| rect.is_positive()) {
            cell(ui, rect, Align::Max, column.value(entry).map(|value| format::rounded(value, 4)).unwrap_or_default());
        }
        let colour = if entry.row.is_ok() { palette.warning } else { palette.error };
        cell(ui, flags, Align::Min, RichText::new(&entry.flags).color(colour));
        response
    }
}

fn summary(ui: &mut Ui, folder: &mut Folder) {
    if folder.listing.running().is_some() {
        if ui.button("Stop").clicked() {
            folder.stop();
        }
        let listing = folder.listing.answer();
        let (done, files) = (folder.progress.files_done(), listing.map_or(0, |listing| listing.files.len()));
        ui.add(ProgressBar::new(done as f32 / files.max(1) as f32).desired_width(120.0).desired_height(8.0));
        let stage = if listing.is_some_and(|listing| listing.is_complete) { "Pooling" } else { "Reading" };
        ui.weak(format!("{stage} {} of {} files", format::count(done as u64), format::count(files as u64)));
        return;
    }
    let Some(table) = folder.table.answer() else {
        return folder.listing.error().into_iter().for_each(|why| _ = ui.weak(format!("No rows: {why}")));
    };
    let [shown, all, flagged] =
        [table.len(), table.listing.entries.len(), table.flagged].map(|count| format::count(count as u64));
    let mut text = format!("{shown} of {all} rows, {flagged} flagged");
    if let Some(why) = folder.listing.error() {
        text += &format!("; not finished: {why}");
    }
    if let Some(pooled) = &table.listing.pooled {
        let list = |value: fn(&Statistics) -> Option<f64>| {
            let values = pooled.described.channels.iter().take(8).filter_map(value);
            values.map(|value| format::rounded(value, 5)).collect::<Vec<_>>().join(" / ")
        };
        text += &format!("; pooled mean {}, std dev {}", list(|channel| channel.mean), list(|channel| channel.stddev));
        if pooled.left_out > 0 {
            text += &format!(", without {} unreadable or unlike the first", pooled.left_out);
        }
    }
    ui.add(Label::new(RichText::new(text).weak()).wrap());
}

fn header(ui: &mut Ui, order: &mut Order) {
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), 20.0), Sense::hover());
    let [name, _, mean, min, max, flags] = columns(row);
    let titles = [(Column::Name, "Name"), NUMBERS[0], NUMBERS[1], NUMBERS[2], (Column::Flags, "Flags")];
    for ((column, title), rect) in
        titles.into_iter().zip([name, mean, min, max, flags]).filter(|(_, rect)| rect.is_positive())
    {
        let (rect, is_sorted) = (rect.expand2(vec2(6.0, 0.0)), order.column == column);
        let (button, is_number) =
            (Button::selectable(is_sorted, "").min_size(rect.size()), NUMBERS.contains(&(column, title)));
        if ui.place(rect, button).accessible_name(format!("Sort by {}", title.to_lowercase())).clicked() {
            (order.descending, order.column) = (is_sorted && !order.descending, column);
        }
        let (text_rect, x) =
            (rect.shrink2(vec2(6.0, 0.0)), if is_number { rect.left() + 8.0 } else { rect.right() - 8.0 });
        cell(ui, text_rect, if is_number { Align::Max } else { Align::Min }, RichText::new(title).strong());
        if is_sorted {
            let (middle, down) = (pos2(x, rect.center().y), if order.descending { 2.5 } else { -2.5 });
            let corners = vec![middle + vec2(-3.0, -down), middle + vec2(3.0, -down), middle + vec2(0.0, down)];
            ui.painter().add(Shape::convex_polygon(corners, Palette::of(ui).text, (0.0, Palette::of(ui).text)));
        }
    }
}

fn paint_outline(ui: &Ui, rect: Rect, entry: &Entry, table: &Table) {
    let (palette, Ok(row)) = (Palette::of(ui), &entry.row) else { return };
    let Some(&[low, high]) = table.listing.outline_ranges.get(&row.described.shape.sample_type) else { return };
    ui.painter().rect_filled(rect, 2.0, palette.canvas);
    let (rect, length) = (rect.shrink2(vec2(2.0, 1.0)), (high / 2.0 - low / 2.0).max(f64::MIN_POSITIVE));
    for (position, outline) in drawn_outlines(row) {
        let [from, to] =
            outline.range.map(|value| rect.left() + ((value / 2.0 - low / 2.0) / length) as f32 * rect.width());
        let (tallest, width) =
            (outline.bars.iter().copied().fold(0.0, f32::max), (to - from) / outline.bars.len() as f32);
        let point = |(index, share): (usize, &f32)| {
            pos2(from + (index as f32 + 0.5) * width, rect.bottom() - (share / tallest).sqrt() * rect.height())
        };
        let bars = outline.bars.iter().enumerate().map(point);
        let points = [pos2(from - 0.5, rect.bottom())].into_iter().chain(bars).chain([pos2(to + 0.5, rect.bottom())]);
        ui.painter().line(points.collect(), (1.0, palette.stored(outline.role, position)));
    }
}
