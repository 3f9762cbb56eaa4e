//! The forms of instructions that compilers emit most, with handlers of their own.
//!
//! A form is a row's own meaning with some bits of the word known, so that its tests of them fold away.
//! These handlers may use AVX2, BMI and FMA; on a host without them every row has its general handler.

use super::slots::{Handler, pair, single};
use crate::{
    Instruction, Op, Operand, Reg, decode,
    isa::{Meaning, spr, table::meanings},
    semantics::{Flow, Machine},
};
use std::marker::PhantomData;

/// A row, with the `MASK` of its word holding `BITS`. If it is `BASED`, `ra` is not register 0.
struct Form<R, const MASK: u32, const BITS: u32, const BASED: bool>(PhantomData<R>);

impl<R: Meaning, const MASK: u32, const BITS: u32, const BASED: bool> Meaning for Form<R, MASK, BITS, BASED> {
    #[inline(always)]
    fn execute<M: Machine>(m: &mut M, i: Instruction) -> Flow<M::Backend> {
        // SAFETY: `choose!` gives this form only to such words.
        unsafe { std::hint::assert_unchecked(!BASED || i.ra() != Reg::gpr(0)) };
        R::execute(m, Instruction(i.0 & !MASK | BITS))
    }
}

const PRIMARY: u32 = Operand::Unsigned(0, 6).mask();
const RC: u32 = Operand::Rc.mask();
const OE_RC: u32 = Operand::Oe.mask() | RC;
const RA: u32 = Operand::Base.mask();
const LONG: u32 = Operand::Unsigned(10, 1).mask();
const SPR: u32 = Operand::Spr.mask();
const LR: u32 = Operand::Spr.encode(spr::LR);
const CTR: u32 = Operand::Spr.encode(spr::CTR);
const LINK: u32 = Operand::Link.mask();
const RELATIVE: u32 = Operand::Absolute.mask() | LINK;
/// The bits of BO that turn the test of a condition off, and the test of the count.
const NO_TEST: u32 = Operand::Unsigned(6, 1).mask();
const NO_COUNT: u32 = Operand::Unsigned(8, 1).mask();
const ALWAYS: u32 = NO_TEST | NO_COUNT;
const ROTATE: u32 = Operand::Shift6.mask() | Operand::Mask6.mask() | RC;
const LOW_WORD: u32 = Operand::Mask6.encode(32);

/// Returns `$result`, with `$form` the first of the listed forms that fits the word.
macro_rules! choose {
    ($word:ident, |$form:ident| $result:expr; $($op:ident $mask:expr, $bits:expr, $based:expr;)*) => {
        match decode($word)? {
            $(Op::$op if $word & ($mask) == $bits && (!$based || $word & RA != 0) => {
                type $form = Form<meanings::$op, { $mask }, { $bits }, { $based }>;
                return $result;
            })*
            _ => {}
        }
    };
}

/// The forms that can start a pair and end one. Each two have a handler, so the list costs build time by its square.
macro_rules! choose_frequent {
    ($word:ident, |$form:ident| $result:expr) => {
        choose! { $word, |$form| $result;
            Bc ALWAYS | RELATIVE, NO_COUNT, false;
            Addi 0, 0, true;
            Addi RA, 0, false;
            Add OE_RC, 0, false;
            Or RC, 0, false;
            Extsw RC, 0, false;
            Rldicl ROTATE, LOW_WORD, false;
            Rldicl RC, 0, false;
            Rlwinm RC, 0, false;
            Cmpi 0, 0, false;
            Cmpl 0, 0, false;
            Cmp 0, 0, false;
            Lbz 0, 0, true;
            Lwz 0, 0, true;
            Ld 0, 0, true;
            Stw 0, 0, true;
            Std 0, 0, true;
        }
    };
}

/// Nothing runs straight on from these, so they can only end a pair.
macro_rules! choose_jump {
    ($word:ident, |$form:ident| $result:expr) => {
        choose! { $word, |$form| $result;
            B RELATIVE, 0, false;
            B RELATIVE, LINK, false;
            Bclr ALWAYS | LINK, ALWAYS, false;
        }
    };
}

/// A handler for a word, and perhaps for the one after it too.
#[allow(clippy::bad_bit_mask, clippy::erasing_op, reason = "a form may know no bits")]
pub fn handler(word: u32, following: Option<u32>) -> Option<Handler> {
    fn joined<First: Meaning>(word: u32) -> Option<Handler> {
        choose_frequent!(word, |Second| Some(pair::<First, Second>));
        choose_jump!(word, |Second| Some(pair::<First, Second>));
        None
    }

    #[cfg(target_arch = "x86_64")]
    {
        use std::is_x86_feature_detected as has;
        (has!("avx2") && has!("bmi1") && has!("bmi2") && has!("fma") && has!("lzcnt")).then_some(())?;
    }
    choose_frequent!(word, |First| following.and_then(joined::<First>).or(Some(single::<First>)));
    choose! { word, |First| following.and_then(joined::<First>).or(Some(single::<First>));
        Ori !PRIMARY, 0, false;
        Addis 0, 0, true;
        Subf OE_RC, 0, false;
        And RC, 0, false;
        Andi 0, 0, false;
        Xor RC, 0, false;
        Rldicr RC, 0, false;
        Rldic RC, 0, false;
        Cmpli LONG, 0, false;
        Mtspr SPR, LR, false;
        Lbzx 0, 0, true;
        Lhz 0, 0, true;
        Lhzx 0, 0, true;
        Stb 0, 0, true;
    }
    choose_jump!(word, |Only| Some(single::<Only>));
    choose! { word, |Only| Some(single::<Only>);
        Bc ALWAYS | RELATIVE, NO_TEST, false;
        Bcctr ALWAYS, ALWAYS, false;
        Mfspr SPR, LR, false;
        Mtspr SPR, CTR, false;
        Mullw OE_RC, 0, false;
        Lfs 0, 0, true;
        Stfs 0, 0, true;
        Fadds RC, 0, false;
        Fsubs RC, 0, false;
        Fmuls RC, 0, false;
        Fmadds RC, 0, false;
        Fmsubs RC, 0, false;
        Fnmadds RC, 0, false;
        Fnmsubs RC, 0, false;
        Fmadd RC, 0, false;
        Fmsub RC, 0, false;
        Fnmadd RC, 0, false;
        Fnmsub RC, 0, false;
        Vaddfp 0, 0, false;
        Vsubfp 0, 0, false;
        Vmaddfp 0, 0, false;
        Vnmsubfp 0, 0, false;
        Vperm 0, 0, false;
        Vslw 0, 0, false;
        Vsrw 0, 0, false;
    }
    None
}
