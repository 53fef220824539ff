//! Atomics of every size and operator, on each kind of memory.

use gantry_ir::Type;
use gantry_softgpu::Shape;

use crate::Device;
use crate::operators::integer;

const OPERATORS: [&str; 11] = ["exchange", "add", "sub", "and", "nand", "or", "xor", "smin", "umin", "smax", "umax"];

/// The function gets a generic address, so it must find out for itself whether that is local.
#[test]
fn an_update_changes_only_its_own_bytes() {
    let types = [Type::I8, Type::I16, Type::I32, Type::I64];
    let cases: Vec<_> = types.into_iter().flat_map(|ty| OPERATORS.map(|op| (ty, op))).collect();
    let kernels = cases.iter().map(|(ty, op)| {
        let (offset, ty) = (8 - ty.bytes(), ty.scalar);
        format!(
            "internal function @update_{op}_{ty}(%word: ptr, %old: ptr) {{
               %address = offset %word, {offset}
               %0 = atomic_update {op} %address, {ty} 83 seq_cst
               store %old, %0
             }}
             function @{op}_{ty}(%memory: ptr) kernel {{
               %own = variable 8
               copy %own, %memory, 8 align(8)
               %first_old = offset %memory, 8
               %second = offset %memory, 16
               %second_old = offset %memory, 24
               call @update_{op}_{ty}(%memory, %first_old)
               call @update_{op}_{ty}(%own, %second_old)
               copy %second, %own, 8 align(8)
             }}\n"
        )
    });
    let device = Device::load(&format!("gir 1\n{}", kernels.collect::<String>()));
    for (ty, op) in cases {
        let (start, shift) = (0x9abc_def0_1234_5678u64, 64 - ty.bits());
        let old = start >> shift;
        let new = start ^ ((old ^ integer(op, ty, old, 83).unwrap()) << shift);
        let mut words = [start, 0, 0, 0];
        device.run(&format!("{op}_{}", ty.scalar), Shape::linear(1, 1), &mut words).unwrap();
        assert_eq!(words, [new, old, new, old], "{op} {ty:?}");
    }
}

#[test]
fn no_update_is_lost_among_threads() {
    let device = Device::load(
        "gir 1
         function @test(%memory: ptr) kernel {
           %thread = gpu thread_index()
           %low = and %thread, 3
           %byte: i64 = uextend %low
           %counter = offset %memory, %byte
           %0 = atomic_update add %counter, i8 1 relaxed
           %half = offset %memory, 6
           %1 = atomic_update sub %half, i16 3 acq_rel
           %floats = offset %memory, 8
           %2 = atomic_update fadd %floats, f32 0.5 relaxed
           %subnormal = offset %memory, 12
           %least: f32 = bitcast i32 1
           %3 = atomic_update fadd %subnormal, %least relaxed
           %double = offset %memory, 16
           %4 = atomic_update fadd %double, 0.25 release
           %claimed = offset %memory, 25
           %found = compare_exchange %claimed, i8 0, 9 acquire
           %won = eq %found, 0
           if %won {
             %winners = offset %memory, 28
             %5 = atomic_update add %winners, 1 relaxed
           }
         }",
    );
    let mut words = [0; 4];
    device.run("test", Shape::linear(3, 100), &mut words).unwrap();
    let half = u64::from(-900i16 as u16) << 48;
    assert_eq!(words, [half | 0x4b4b_4b4b, 300 << 32 | u64::from(150f32.to_bits()), 75f64.to_bits(), 1 << 32 | 9 << 8]);
}
