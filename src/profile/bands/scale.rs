//! The bounds of the bands: 0, 1, 2, 5, 10, 20, 50 nanoseconds, and so on.

use std::ops::Range;

const BANDS: usize = 58;

const STARTS: [u64; BANDS] = {
    let mut starts = [0; BANDS];
    let mut index = 0;
    while index + 1 < BANDS {
        starts[index + 1] = [1, 2, 5][index % 3] * 10u64.pow(index as u32 / 3);
        index += 1;
    }
    starts
};

/// The band of each power of two, and its last value. No band is narrower than from one to the next.
const AT_POWERS_OF_TWO: [(u8, u64); 64] = {
    let mut all = [(BANDS as u8 - 1, u64::MAX); 64];
    let (mut power, mut band) = (0, 0);
    while band + 1 < BANDS {
        if 1 << power < STARTS[band + 1] {
            all[power] = (band as u8, STARTS[band + 1] - 1);
            power += 1;
        } else {
            band += 1;
        }
    }
    all
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BandIndex(u8);

impl BandIndex {
    #[inline]
    pub(crate) fn of(latency: u64) -> Self {
        let Some(power) = latency.checked_ilog2() else {
            return Self(0);
        };
        let (band, last) = AT_POWERS_OF_TWO[power as usize];
        Self(band + u8::from(latency > last))
    }

    #[inline]
    pub(crate) fn position(self) -> usize {
        self.0.into()
    }

    pub(crate) fn range(self) -> Range<u64> {
        let next = STARTS.get(self.position() + 1);
        STARTS[self.position()]..next.copied().unwrap_or(u64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_holds_its_start_and_not_its_end() {
        let cases = [
            (0, 0..1),
            (4, 2..5),
            (19_999_999, 10_000_000..20_000_000),
            (20_000_000, 20_000_000..50_000_000),
            (u64::MAX, 5_000_000_000_000_000_000..u64::MAX),
        ];
        for (latency, range) in cases {
            assert_eq!(BandIndex::of(latency).range(), range);
        }
        for (band, &start) in STARTS.iter().enumerate().skip(1) {
            let around = [start - 1, start].map(|it| BandIndex::of(it).position());
            assert_eq!(around, [band - 1, band]);
        }
    }
}
