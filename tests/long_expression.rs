//! An expression of several regions. `scripts/check_tiers.sh` reads its machine code.

use std::hint::black_box;

use tensor_expr::tensor_expr;

#[test]
fn forty_taps_give_what_a_loop_does() {
    let n = black_box(300_usize);
    // Bytes are converted, and so these loops have a copy for each tier.
    let x: Vec<_> = (0..n + 40).map(|at| (at % 7) as u8).collect();
    let filtered = tensor_expr! {
        x[0:n + 0] * 1.0 + x[1:n + 1] * 2.0 + x[2:n + 2] * 3.0 + x[3:n + 3] * 4.0
            + x[4:n + 4] * 5.0 + x[5:n + 5] * 6.0 + x[6:n + 6] * 7.0 + x[7:n + 7] * 8.0
            + x[8:n + 8] * 9.0 + x[9:n + 9] * 10.0 + x[10:n + 10] * 11.0 + x[11:n + 11] * 12.0
            + x[12:n + 12] * 13.0 + x[13:n + 13] * 14.0 + x[14:n + 14] * 15.0 + x[15:n + 15] * 16.0
            + x[16:n + 16] * 17.0 + x[17:n + 17] * 18.0 + x[18:n + 18] * 19.0 + x[19:n + 19] * 20.0
            + x[20:n + 20] * 21.0 + x[21:n + 21] * 22.0 + x[22:n + 22] * 23.0 + x[23:n + 23] * 24.0
            + x[24:n + 24] * 25.0 + x[25:n + 25] * 26.0 + x[26:n + 26] * 27.0 + x[27:n + 27] * 28.0
            + x[28:n + 28] * 29.0 + x[29:n + 29] * 30.0 + x[30:n + 30] * 31.0 + x[31:n + 31] * 32.0
            + x[32:n + 32] * 33.0 + x[33:n + 33] * 34.0 + x[34:n + 34] * 35.0 + x[35:n + 35] * 36.0
            + x[36:n + 36] * 37.0 + x[37:n + 37] * 38.0 + x[38:n + 38] * 39.0 + x[39:n + 39] * 40.0
    };
    let taps = |at: usize| (0..40).map(|k| f32::from(x[at + k]) * (k + 1) as f32).sum::<f32>();
    assert_eq!(filtered.to_vec(), (0..n).map(taps).collect::<Vec<_>>());
}
