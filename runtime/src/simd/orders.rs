//! The shuffles that move eight lanes as a byte of flags says, for which AVX2 has no instruction.

/// For each byte and each of its bits, the number of lower ones that are set.
pub static RANKS: [[u8; 8]; 256] = {
    let (mut table, mut at) = ([[0; 8]; 256], 0);
    while at < 256 * 8 {
        table[at / 8][at % 8] = ((at / 8) & ((1 << (at % 8)) - 1)).count_ones() as u8;
        at += 1;
    }
    table
};

/// For each byte, the numbers of its set bits and then those of the others.
pub static SET_FIRST: [[u8; 8]; 256] = {
    let (mut table, mut at) = ([[0; 8]; 256], 0_usize);
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        let before = RANKS[byte][bit] as usize;
        let place = if byte >> bit & 1 == 1 { before } else { byte.count_ones() as usize + bit - before };
        table[byte][place] = bit as u8;
        at += 1;
    }
    table
};
