//! The arithmetic of the networks: int8 for parsing, f32 for training.
//!
//! Each routine is written once, over the sixteen lanes of a [`Vector`](vector::Vector). Only that
//! trait's few operations differ by processor, and each is exact or rounded as IEEE 754 prescribes,
//! so every kernel gives the same bits.
#![allow(unsafe_code)]
// Register tiles read best with indices, and iterator closures would not inherit the CPU features.
#![allow(clippy::needless_range_loop)]

/// Defines a method of [`Kernel`] that runs `$generic::<Vector, ROWS>`, compiled for the processor.
/// `ROWS` is how many rows fit in its registers: of three vectors each, or of one if it is narrow.
macro_rules! dispatch {
    ($(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty),* $(,)?) $(-> $out:ty)? = $generic:ident) => {
        impl $crate::kernels::Kernel {
            $(#[$doc])*
            pub(crate) fn $name(self, $($arg: $type),*) $(-> $out)? {
                use $crate::kernels::{self, InstructionSet};
                #[cfg(target_arch = "x86_64")]
                #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni,fma")]
                fn avx512($($arg: $type),*) $(-> $out)? {
                    $generic::<kernels::avx512::Avx512, 8>($($arg),*)
                }
                #[cfg(target_arch = "x86_64")]
                #[target_feature(enable = "avx2,fma")]
                fn avx2($($arg: $type),*) $(-> $out)? {
                    $generic::<kernels::avx2::Avx2, 6>($($arg),*)
                }
                #[cfg(target_arch = "aarch64")]
                #[target_feature(enable = "dotprod")]
                fn neon($($arg: $type),*) $(-> $out)? {
                    $generic::<kernels::neon::Neon, 2>($($arg),*)
                }
                match self.0 {
                    // SAFETY: a `Kernel` is made only after its features were detected.
                    #[cfg(target_arch = "x86_64")]
                    InstructionSet::Avx512 => unsafe { avx512($($arg),*) },
                    // SAFETY: as above.
                    #[cfg(target_arch = "x86_64")]
                    InstructionSet::Avx2 => unsafe { avx2($($arg),*) },
                    // SAFETY: as above.
                    #[cfg(target_arch = "aarch64")]
                    InstructionSet::Neon => unsafe { neon($($arg),*) },
                    InstructionSet::Portable => $generic::<kernels::portable::Portable, 2>($($arg),*),
                }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod vector;

mod activations;
mod arcs;
mod bags;
mod dense;
mod float;
mod gates;
mod gru;
mod linear;
mod runs;
mod softmax;

pub(crate) use activations::{ACTIVATION_LIMIT, ACTIVATION_STEP, Activations, Clip};
pub(crate) use arcs::{ARC_SCALE, ArcScores, MAX_DISTANCE, distance_index};
pub(crate) use bags::Bags;
pub(crate) use dense::Rows;
pub(crate) use float::Strided;
pub(crate) use gru::{Inputs, STATE_STEP};
pub(crate) use linear::{Linear, MAX_WEIGHT};
pub(crate) use runs::MAX_RUN_WEIGHT;
pub(crate) use softmax::sum_lanes;
pub(crate) use vector::{Aligned, LANES};

use std::{fmt, str::FromStr};

/// Asks for the cache lines at the two ends of a value, without waiting for them.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    let first = std::ptr::from_ref(value).cast::<i8>();
    for _address in [first, first.wrapping_add(size_of::<T>() - 1)] {
        // SAFETY: a prefetch reads nothing that the program can see, and every x86-64 has it.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address)
        };
        // SAFETY: as above, for every AArch64.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags))
        };
    }
}

/// The instructions that the networks run on. All kernels give the same results.
///
/// Holding one proves that this processor supports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(InstructionSet);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum InstructionSet {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    Portable,
}

impl Kernel {
    /// The kernels that this processor can run, fastest first.
    pub fn available() -> Vec<Kernel> {
        let mut kernels = vec![Kernel(InstructionSet::Portable)];
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            kernels.insert(0, Kernel(InstructionSet::Avx2));
            if is_x86_feature_detected!("avx512f")
                && is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl")
                && is_x86_feature_detected!("avx512vnni")
            {
                kernels.insert(0, Kernel(InstructionSet::Avx512));
            }
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("dotprod") {
            kernels.insert(0, Kernel(InstructionSet::Neon));
        }
        kernels
    }
}

impl Default for Kernel {
    /// The fastest kernel for this processor.
    fn default() -> Self {
        Kernel::available()[0]
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => "avx2",
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => "neon",
            InstructionSet::Portable => "portable",
        })
    }
}

impl FromStr for Kernel {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let kernels = Kernel::available();
        let names: Vec<_> = kernels.iter().map(Kernel::to_string).collect();
        match names.iter().position(|known| known == name) {
            Some(index) => Ok(kernels[index]),
            None => Err(format!("this processor can run: {}", names.join(", "))),
        }
    }
}

#[cfg(test)]
mod tests;
