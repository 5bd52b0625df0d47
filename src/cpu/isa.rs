//! Picks the instruction set at run time, so that one binary is fast on every processor.
#![allow(unsafe_code, reason = "code for an instruction set may run only where that set was detected")]

/// An instruction set that this processor has. Only detection makes one, so holding it is the proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Isa(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
enum Level {
    /// What the compiler may always use: SSE2, or NEON.
    Baseline,
    Avx2,
    Avx512,
}

impl Isa {
    pub fn widest() -> Self {
        #[cfg(target_arch = "x86_64")]
        if Self::portable().0 == Level::Avx2
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512bitalg")
            && is_x86_feature_detected!("gfni")
        {
            return Self(Level::Avx512);
        }
        Self::portable()
    }

    /// The best that needs no hand-written vector code.
    pub fn portable() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("popcnt") {
            return Self(Level::Avx2);
        }
        Self(Level::Baseline)
    }

    #[cfg(target_arch = "x86_64")]
    pub fn has_avx2(self) -> bool {
        self.0 != Level::Baseline
    }

    pub fn is_avx512(self) -> bool {
        self.0 == Level::Avx512
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Baseline => std::env::consts::ARCH,
            Level::Avx2 => "AVX2",
            Level::Avx512 => "AVX-512",
        }
    }

    /// Runs `work` compiled for this set. It and what it calls must be `#[inline(always)]` to gain.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        match self.0 {
            // SAFETY: `widest` detected every feature that the function enables.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { with_avx512(work) },
            // SAFETY: `portable` detected every feature that the function enables.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { with_avx2(work) },
            _ => work(),
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi2,popcnt")]
fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "bmi2,popcnt,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")]
fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Memory that will be read soon. Counting loops fetch it bit by bit, since they would otherwise leave
/// the memory bus idle.
#[derive(Clone, Copy)]
pub(super) struct Upcoming(*const u8);

impl Upcoming {
    pub fn at(bytes: &[u8], offset: usize) -> Self {
        Self(bytes.as_ptr().wrapping_add(offset))
    }

    #[inline(always)]
    pub fn fetch(self, offset: usize) {
        let address = self.0.wrapping_add(offset);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch is only a hint; it never faults, whatever the address.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
        }
        let _ = address;
    }
}
