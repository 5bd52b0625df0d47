//! What holds for any image and request.

use histoscope::image::Rect;
use histoscope::{Engine, Request};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::filters::{filtered, random_picture};
use super::rig::{even, inner_range};

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_tally_adds_up_whatever_the_range(seed: u64, range in "auto|full|p1:p99", log: bool) {
        let mut random = fastrand::Rng::with_seed(seed);
        let picture = random_picture(seed, 4, &mut random);
        let request = Request { log: log && range == "auto", ranges: vec![range.parse().unwrap()], ..Request::default() };
        let request = filtered(request, &picture, &mut random);
        let counted = Engine::cpu().count(&picture.view(), &request).unwrap();
        for (position, channel) in counted.channels.iter().enumerate() {
            let name = position.to_string();
            let excluded = super::oracle::values(picture.view(), &request, &name).filter(Option::is_none).count();
            prop_assert_eq!((channel.pixels(), channel.excluded), (counted.shape.pixels, excluded as u64));
        }
    }

    #[test]
    fn any_split_merges_to_the_whole(seed: u64, bins in 1..3000usize, across in 0.0..=1.0, down in 0.0..=1.0) {
        let mut random = fastrand::Rng::with_seed(seed);
        let picture = random_picture(seed, 3, &mut random);
        let request = filtered(even(&["luma"], inner_range(picture.spec.sample_type), bins), &picture, &mut random);
        let count = |region| Engine::cpu().count(&picture.view(), &Request { region, ..request.clone() }).unwrap().channels.remove(0);
        let (width, height) = (picture.spec.width, picture.spec.height);
        let (x, y) = ((across * width as f64) as usize, (down * height as f64) as usize);
        let mut merged = count(Some(Rect::new(0, 0, x, height)));
        merged.merge(&count(Some(Rect::new(x, 0, width - x, y)))).unwrap();
        merged.merge(&count(Some(Rect::new(x, y, width - x, height - y)))).unwrap();
        prop_assert_eq!(merged, count(None));
    }
}
