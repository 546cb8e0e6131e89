//! Numbers as text.

use crate::text::push_short;

#[inline(always)]
pub fn write_number(number: u64, out: &mut String) {
    const PAIRS: &str = "00010203040506070809101112131415161718192021222324252627282930313233343536373839404142434445464748\
        495051525354555657585960616263646566676869707172737475767778798081828384858687888990919293949596979899 ";
    match number as usize {
        // Ids and heads have one digit or two at random, so there is no branch between those.
        small @ ..100 => push_short::<2>(out, (PAIRS, 2 * small + usize::from(small < 10)..2 * small + 2)),
        _ => out.push_str(itoa::Buffer::new().format(number)),
    }
}

pub fn write_probability(probability: f32, out: &mut String) {
    let thousandths = (probability * 1000.0).round() as u16;
    let digit = |place: u16| char::from(b'0' + (thousandths / place % 10) as u8);
    out.extend([digit(1000), '.', digit(100), digit(10), digit(1)]);
}
