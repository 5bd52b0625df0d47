//! Prefix sums, and what stands on them.

use histoscope::image::{Image, ImageInfo, Number, Sample, SampleType};

use super::rig::Rig;

pub fn prefix_sums_of_any_length(rig: &mut Rig) {
    let mut random = fastrand::Rng::with_seed(1);
    for length in [0, 1, 2, 31, 33, 2047, 2048, 2049, 100_003, 2048 * 2048 + 1] {
        let mut values: Vec<u64> = (0..length).map(|_| random.u64(..) >> random.u32(..64)).collect();
        let mut total = 0u64;
        let running = |value: &u64| {
            total = total.wrapping_add(*value);
            total
        };
        let expected: Vec<_> = values.iter().map(running).collect();
        rig.engine.prefix_sum(&mut values).unwrap();
        assert!(values == expected, "{length} values");
    }
}

pub fn counting_sort_equals_a_comparison_sort(rig: &mut Rig) {
    fn check<T: Sample + Ord>(rig: &mut Rig) {
        let mut random = fastrand::Rng::with_seed(1);
        for (length, bits) in [(0, 0), (1, 0xffff), (1000, 0xffff), (600_001, 0xffff), (600_001, 0x8081)] {
            let mut samples: Vec<T> = (0..length).map(|_| T::from_raw(random.u64(..) & bits)).collect();
            let mut expected = samples.clone();
            expected.sort_unstable();
            rig.engine.counting_sort(&mut samples).unwrap();
            assert!(samples == expected, "{length} of {}", T::TYPE);
        }
    }
    check::<u8>(rig);
    check::<i8>(rig);
    check::<u16>(rig);
    check::<i16>(rig);
    assert!(rig.engine.counting_sort(&mut [1.0f32]).unwrap_err().to_string().contains("8- or 16-bit"));
}

pub fn equalisation_follows_the_cumulative_histogram(rig: &mut Rig) {
    let mut equalized = |image: Image| rig.engine.equalize(&image).unwrap();
    let gray =
        |samples: Vec<u8>| Image::interleaved(ImageInfo::new(samples.len(), 1, SampleType::U8, 1), samples).unwrap();
    // (sum − 2) × 255 / 6, with halves going to the even side, as OpenCV has them.
    assert_eq!(
        equalized(gray(vec![9, 9, 10, 50, 50, 51, 51, 200])).view().samples::<u8>(),
        [0, 0, 42, 128, 128, 212, 212, 255]
    );
    assert_eq!(equalized(gray(vec![77; 5])).view().samples::<u8>(), [77; 5]);

    let rgba = ImageInfo::new(2, 1, SampleType::U16, 4);
    let image = Image::interleaved(rgba, vec![5u16, 9, 7, 1000, 6, 8, 7, 2000]).unwrap();
    assert_eq!(equalized(image).view().samples::<u16>(), [0, 65_535, 7, 1000, 65_535, 0, 7, 2000]);

    let with_nodata = ImageInfo { nodata: Some(Number::Int(0)), ..ImageInfo::new(4, 1, SampleType::U8, 1) };
    let image = Image::interleaved(with_nodata, vec![0u8, 3, 4, 5]).unwrap();
    assert_eq!(equalized(image).view().samples::<u8>(), [0, 1, 128, 255]);
}
