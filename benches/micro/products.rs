//! The Transformer's matrix product, in each format and with each SIMD instruction set of this
//! processor. An element of throughput is one multiplication or addition, so Gelem/s is GFLOP/s.

use criterion::{Criterion, Throughput};
use hiero_neural::{Epilogue, Format, InstructionSet, Kernels};

/// Rows, inputs and outputs that stay in the cache, so that the figure is the kernel's peak.
const SIZES: [usize; 3] = [96, 512, 256];

pub fn bench(criterion: &mut Criterion) {
    let [rows, inputs, outputs] = SIZES;
    let values = |count: usize| (0..count).map(|at| (at as f32).sin()).collect::<Vec<_>>();
    let mut group = criterion.benchmark_group("product");
    group.throughput(Throughput::Elements((2 * rows * inputs * outputs) as u64));
    for instructions in InstructionSet::all().into_iter().skip(1) {
        for format in Format::ALL {
            let kernels = Kernels::new(instructions, format);
            let states = kernels.matrix_of(&values(rows * inputs), inputs);
            let weights = kernels.pack(&kernels.matrix_of(&values(inputs * outputs), outputs));
            group.bench_function(format!("{instructions}, {}", format.precision()), |bencher| {
                bencher.iter(|| kernels.product(&states, &weights, Epilogue::default()));
            });
        }
    }
    group.finish();
}
