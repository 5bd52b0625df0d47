//! Counting through the library. Each test has one body, which runs on every device and strategy.
//!
//! The GPU tests are ignored by default, and fail when they are asked for and the device is missing:
//! `cargo test -- --ignored cuda`, or `wgpu`.

mod filters;
mod large;
mod matrix;
mod operations;
mod oracle;
mod picture;
mod properties;
mod rig;
mod statistics;

use histoscope::{Device, GpuLimits};
use rig::Rig;

/// A consumer card, with so little memory that all but the smallest images pass in chunks.
const SMALL_CARD: GpuLimits = GpuLimits { shared_bytes: 48 << 10, multiprocessors: 6, memory_bytes: 600_000 };

macro_rules! on_every_device {
    ($($module:ident::$test:ident,)*) => {
        on_every_device!(@ cpu, Device::Cpu, None, {} $($module::$test)*);
        on_every_device!(@ cuda, Device::Cuda(0), None, { #[ignore = "needs an NVIDIA GPU"] } $($module::$test)*);
        on_every_device!(@ cuda_small, Device::Cuda(0), Some(SMALL_CARD), { #[ignore = "needs an NVIDIA GPU"] } $($module::$test)*);
        on_every_device!(@ wgpu, Device::Wgpu(0), None, { #[ignore = "needs an adapter"] } $($module::$test)*);
        on_every_device!(@ wgpu_small, Device::Wgpu(0), Some(SMALL_CARD), { #[ignore = "needs an adapter"] } $($module::$test)*);
    };
    (@ $name:ident, $device:expr, $limits:expr, $ignore:tt $($module:ident::$test:ident)*) => {
        mod $name {
            use super::*;
            $(on_every_device!(@test $ignore, $module::$test, Rig::new($device, $limits));)*
        }
    };
    (@test { $($ignore:tt)* }, $module:ident::$test:ident, $rig:expr) => {
        #[test]
        $($ignore)*
        fn $test() {
            $module::$test(&mut $rig);
        }
    };
}

on_every_device! {
    matrix::small_and_empty_images,
    matrix::full_hd_images,
    matrix::every_strategy_serves_a_photo_like_image,
    matrix::floats_on_and_beside_each_edge,
    matrix::singles_beside_a_million_edges,
    matrix::extreme_64_bit_ranges,
    matrix::many_channels,
    matrix::three_bytes_in_any_order,
    filters::regions_masks_nodata_and_transparency,
    filters::speckled_masks_over_any_number_of_channels,
    filters::derived_channels,
    filters::derived_channels_of_common_images,
    filters::every_hue_and_saturation_of_8_bits,
    filters::automatic_and_percentile_ranges,
    filters::stacks_of_small_pages,
    large::small_counters_overflow_into_the_totals,
    large::more_than_2_to_the_32_in_one_bin,
    large::millions_of_bins,
    large::a_failed_count_leaves_nothing_behind,
    operations::prefix_sums_of_any_length,
    operations::counting_sort_equals_a_comparison_sort,
    operations::equalisation_follows_the_cumulative_histogram,
    statistics::statistics_equal_those_of_a_sorted_copy,
}
