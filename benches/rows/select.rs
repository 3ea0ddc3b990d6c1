//! Reading and writing through index tensors and masks.

use harness::{Bench, Outcome, Row, Vector, hand};
use ndarray::Zip;
use tensor_expr::{Tensor, tensor_expr};

use crate::arrays::{array, array_mut, for_each};
use crate::images::full_hd;

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("lookup", 1.5, lookup).label("`table[img]`, a `[u8; 256]`"),
        Row::new("embedding", 1.2, embedding).label("`table[ids]`, 8192 rows of `[50257, 384]`"),
        Row::new("histogram", 1.0, histogram).label("`hist[img] += 1`"),
        Row::new("scatter_add", 1.1, scatter_add).label("`out[ids] += rows`, 32768 rows of 128"),
        Row::new("mask_fill", 1.2, mask_fill).label("`out[mask] = 0`, 4M"),
    ]
}

fn lookup(mut bench: Bench) -> Outcome {
    let img = full_hd(&mut bench);
    let table: [u8; 256] = std::array::from_fn(|_| bench.draw(0.0..256.0));
    let look_up = |x: u8| table[usize::from(x)];
    bench
        .contest(img.clone())
        .ours(|out| tensor_expr!(out = table[img]))
        .hand(|out, cores| cores.map(out.as_mut_slice(), img.as_slice(), look_up))
        .ndarray(|out, cores| {
            for_each!(cores, Zip::from(array_mut(out)).and(array(&img)), |out, &x| *out = look_up(x))
        })
        .run()
}

fn embedding(mut bench: Bench) -> Outcome {
    let table = bench.floats([50257, 384]);
    let ids: Vector<u32> = bench.uniform([8192], 0.0..50257.0);
    let width = table.shape()[1];
    bench
        .contest(Tensor::<f32, _>::zeros([ids.len(), width]))
        .ours(|out| tensor_expr!(out = table[ids]))
        .hand(|out, cores| {
            let (table, ids) = (table.as_slice(), ids.as_slice());
            cores.rows(out.as_mut_slice(), width, |i, out| {
                out.copy_from_slice(&table[ids[i] as usize * width..][..width])
            });
        })
        .ndarray(|out, cores| {
            let (mut out, table) = (array_mut(out), array(&table));
            for_each!(cores, Zip::from(out.rows_mut()).and(array(&ids)), |mut out, &id| out
                .assign(&table.row(id as usize)));
        })
        .run()
}

fn histogram(mut bench: Bench) -> Outcome {
    let img = full_hd(&mut bench);
    let count = |bytes: &[u8]| {
        let mut counts = [0_u32; 256];
        bytes.iter().for_each(|&x| counts[usize::from(x)] += 1);
        counts
    };
    let merge = |a: [u32; 256], b: [u32; 256]| std::array::from_fn(|bin| a[bin].wrapping_add(b[bin]));
    bench
        .contest([0_u32; 256])
        .ours(|hist| tensor_expr!(hist[img] += 1))
        .hand(|hist, cores| *hist = merge(*hist, cores.reduce(img.as_slice(), 1, count, merge)))
        .ndarray(|hist, _| {
            array(&img).for_each(|&x| hist[usize::from(x)] = hist[usize::from(x)].wrapping_add(1))
        })
        .run()
}

fn scatter_add(mut bench: Bench) -> Outcome {
    let rows = bench.floats([32768, 128]);
    let ids: Vector<u32> = bench.uniform([32768], 0.0..4096.0);
    let width = rows.shape()[1];
    bench
        .contest(Tensor::<f32, _>::zeros([4096, width]))
        .ours(|out| tensor_expr!(out[ids] += rows))
        .hand(|out, cores| {
            // Each part takes the rows that land in it, so none are shared and their order is kept.
            cores.parts(out.as_mut_slice(), width, |first, part| {
                let owned = first..first + part.len() / width;
                for (&id, row) in ids.as_slice().iter().zip(rows.as_slice().chunks_exact(width)) {
                    if owned.contains(&(id as usize)) {
                        hand::add_to(&mut part[(id as usize - first) * width..][..width], row);
                    }
                }
            });
        })
        .ndarray(|out, _| {
            let mut out = array_mut(out);
            Zip::from(array(&ids)).and(array(&rows).rows()).for_each(|&id, row| {
                Zip::from(out.row_mut(id as usize)).and(row).for_each(|out, x| *out += x);
            });
        })
        .run()
}

fn mask_fill(mut bench: Bench) -> Outcome {
    let start = bench.floats([1 << 22]);
    let mask: Vector<bool> = bench.uniform(start.shape(), 0.0..2.0);
    // Written with `if`, this may become a store behind a branch that is mispredicted half the time.
    let clear =
        |out: &mut f32, hit: bool| *out = f32::from_bits(out.to_bits() & u32::from(hit).wrapping_sub(1));
    bench
        .contest(start)
        .ours(|out| tensor_expr!(out[mask] = 0))
        .hand(|out, cores| cores.update(out.as_mut_slice(), mask.as_slice(), clear))
        .ndarray(|out, cores| {
            for_each!(cores, Zip::from(array_mut(out)).and(array(&mask)), |out, &hit| clear(out, hit))
        })
        .run()
}
