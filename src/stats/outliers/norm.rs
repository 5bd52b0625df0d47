//! What is usual in a set of images. Medians and median deviations keep the outliers from setting it.

use std::collections::BTreeMap;

use super::{Flag, Kind, Levels, QUANTILES, Traits};
use crate::stats::Finding;

/// A larger set is judged by a sample of at most this many images.
const MOST_SAMPLED: usize = 1024;

/// Fewer images of a kind than this have no usual brightness or histogram.
const FEWEST_COMPARED: usize = 5;

/// The modified z-score past which Iglewicz and Hoaglin (1993) call a value an outlier.
const UNUSUAL: f64 = 3.5;

/// The same for shares and distances, whose own distributions have long tails.
const UNUSUAL_IN_A_TAIL: f64 = 6.0;

/// The least share at one end that counts as clipping.
const CLIPPED_SHARE: f64 = 0.01;

/// Collects a [`Norm`] from any number of images in bounded memory.
#[derive(Debug, Default)]
pub struct NormSample {
    seen: u64,
    /// By a scrambling of their positions, since every n-th image could all be from one channel of a plate.
    kept: BTreeMap<u64, Traits>,
}

impl NormSample {
    /// Adds the next image.
    pub fn add(&mut self, traits: &Traits) {
        self.seen += 1;
        let spread = self.seen.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let rank = (spread ^ spread >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        if self.kept.len() == MOST_SAMPLED {
            let Some(last) = self.kept.last_entry().filter(|last| rank < *last.key()) else { return };
            last.remove();
        }
        self.kept.insert(rank, traits.clone());
    }

    /// The norm of the images so far.
    pub fn norm(&self) -> Norm {
        let mut kinds = BTreeMap::<&Kind, Vec<&Traits>>::new();
        self.kept.values().for_each(|traits| kinds.entry(&traits.kind).or_default().push(traits));
        Norm {
            size: majority(self.kept.values().map(|traits| traits.size)).flatten(),
            depth: majority(self.kept.values().map(|traits| &traits.kind.depth)).cloned(),
            channels: majority(self.kept.values().map(|traits| &traits.kind.channels)).cloned(),
            kinds: kinds.into_iter().filter_map(|(kind, alike)| Some((kind.clone(), Usual::new(&alike)?))).collect(),
        }
    }
}

/// What is usual in a set. The default is that of no set, and flags only what is wrong in itself.
#[derive(Clone, Debug, Default)]
pub struct Norm {
    size: Option<[usize; 2]>,
    depth: Option<String>,
    channels: Option<String>,
    kinds: BTreeMap<Kind, Usual>,
}

impl Norm {
    /// The reasons for which an image stands out. Most images have none.
    pub fn flags(&self, image: &Traits) -> Vec<Flag> {
        let usual = self.kinds.get(&image.kind);
        let clipped = [Finding::AtMinimum, Finding::AtMaximum].into_iter().enumerate().filter_map(|(end, finding)| {
            let share = image.piled[end];
            let is_unusual = usual.is_none_or(|usual| usual.piled[end].score(share) > UNUSUAL_IN_A_TAIL);
            (share >= CLIPPED_SHARE && is_unusual).then(|| Flag::Clipped(finding(share)))
        });
        let other = |own: &String, usual: &Option<String>| {
            usual.clone().filter(|usual| usual != own).map(|usual| (own.clone(), usual))
        };
        let rest = [
            usual
                .zip(image.levels.as_ref())
                .filter(|_| !image.is_blank)
                .and_then(|(usual, levels)| usual.judge(levels)),
            (image.nan > 0).then_some(Flag::Nan(image.nan)),
            (image.infinite > 0).then_some(Flag::Infinite(image.infinite)),
            image.size.zip(self.size).filter(|(own, usual)| own != usual).map(|(own, usual)| Flag::Size { own, usual }),
            other(&image.kind.depth, &self.depth).map(|(own, usual)| Flag::Depth { own, usual }),
            other(&image.kind.channels, &self.channels).map(|(own, usual)| Flag::Channels { own, usual }),
        ];
        image.is_blank.then_some(Flag::Blank).into_iter().chain(clipped).chain(rest.into_iter().flatten()).collect()
    }
}

/// The usual values among images of one kind.
#[derive(Clone, Debug)]
struct Usual {
    piled: [Spread; 2],
    mean: Spread,
    /// Among varied photographs even a black one is within 3.5 deviations of the mean, but not of its logarithm.
    log_mean: Option<Spread>,
    quantiles: Vec<[f64; QUANTILES]>,
    distance: Spread,
}

impl Usual {
    fn new(alike: &[&Traits]) -> Option<Self> {
        let levels: Vec<_> =
            alike.iter().filter(|traits| !traits.is_blank).filter_map(|traits| traits.levels.as_ref()).collect();
        if levels.len() < FEWEST_COMPARED {
            return None;
        }
        let each = |value: &dyn Fn(&Levels) -> f64| levels.iter().map(|levels| value(levels)).collect::<Vec<_>>();
        // However alike the images are, a difference that is small beside their own contrast is no reason.
        let least = median(each(&|levels| levels.contrast)) / 16.0;
        let channels = levels.iter().map(|levels| levels.quantiles.len()).min()?;
        let quantile = |channel: usize, at: usize| median(each(&|levels| levels.quantiles[channel][at]));
        let quantiles: Vec<_> = (0..channels).map(|channel| std::array::from_fn(|at| quantile(channel, at))).collect();
        let are_intensities =
            levels.iter().all(|levels| levels.mean > 0.0 && levels.quantiles.iter().all(|values| values[0] >= 0.0));
        Some(Self {
            piled: [0, 1].map(|end| Spread::new(alike.iter().map(|traits| traits.piled[end]).collect(), 0.001)),
            mean: Spread::new(each(&|levels| levels.mean), least),
            log_mean: are_intensities.then(|| Spread::new(each(&|levels| levels.mean.ln()), 0.25)),
            distance: Spread::new(each(&|levels| levels.distance_to(&quantiles)), least / 2.0),
            quantiles,
        })
    }

    /// An image that is dark or bright is far from the rest as well, which would add nothing.
    fn judge(&self, levels: &Levels) -> Option<Flag> {
        let (own, usual, distance) = (levels.mean, self.mean.median, levels.distance_to(&self.quantiles));
        if self.mean.score(own) < -UNUSUAL || self.log_mean.is_some_and(|spread| spread.score(own.ln()) < -UNUSUAL) {
            Some(Flag::Dark { own, usual })
        } else if self.mean.score(own) > UNUSUAL {
            Some(Flag::Bright { own, usual })
        } else {
            (self.distance.score(distance) > UNUSUAL_IN_A_TAIL)
                .then_some(Flag::Far { own: distance, usual: self.distance.median })
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Spread {
    median: f64,
    deviation: f64,
}

impl Spread {
    fn new(values: Vec<f64>, least_deviation: f64) -> Self {
        // This makes the median deviation of a normal distribution its standard one.
        const TO_STANDARD: f64 = 1.4826;
        let middle = median(values.clone());
        let deviation = median(values.into_iter().map(|value| (value - middle).abs()).collect());
        Self { median: middle, deviation: least_deviation.max(deviation * TO_STANDARD) }
    }

    fn score(self, value: f64) -> f64 {
        (value - self.median) / self.deviation
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// The value that more than half have.
fn majority<T: Ord>(values: impl ExactSizeIterator<Item = T>) -> Option<T> {
    let (half, mut counts) = (values.len() / 2, BTreeMap::<T, usize>::new());
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().find(|&(_, count)| count > half).map(|(value, _)| value)
}
