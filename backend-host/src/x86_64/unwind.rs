//! Tells an unwinder how our frames are laid out.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::unwind::UnwindInst;
use gimli::X86_64 as dwarf;
use gimli::write::{CallFrameInstruction, CommonInformationEntry};
use gimli::{Encoding, Format, Register};

/// The return address and the saved frame pointer lie between the frame pointer and the caller's stack pointer.
pub(crate) const FRAME_LINK_BYTES: i32 = 16;
/// `mov %rbp, %rsp; pop %rbp; ret`
const EPILOGUE: [u8; 5] = [0x48, 0x89, 0xec, 0x5d, 0xc3];
/// DWARF's number for each register, in the processor's order.
const REGISTERS: [u16; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];

/// The state just after a call.
pub(crate) fn frame_at_entry() -> CommonInformationEntry {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
    let mut entry = CommonInformationEntry::new(encoding, 1, -8, dwarf::RA);
    // An absolute address would need relocating, which a position-independent executable does not allow here.
    entry.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    entry.add_instruction(CallFrameInstruction::Cfa(dwarf::RSP, 8));
    entry.add_instruction(CallFrameInstruction::Offset(dwarf::RA, -8));
    entry
}

pub(crate) fn unwinding(compiled: &CompiledCode) -> Vec<(u32, CallFrameInstruction)> {
    use CallFrameInstruction::{Cfa, CfaOffset, CfaRegister, Offset, RememberState, RestoreState};
    let (mut steps, mut saved_registers) = (Vec::new(), 0);
    for (at, step) in &compiled.buffer.unwind_info {
        match *step {
            UnwindInst::PushFrameRegs { .. } => {
                steps.extend([(*at, CfaOffset(FRAME_LINK_BYTES)), (*at, Offset(dwarf::RBP, -FRAME_LINK_BYTES))]);
                // The move to the frame pointer follows at once, before any probes of the stack.
                steps.push((*at + 3, CfaRegister(dwarf::RBP)));
            }
            UnwindInst::DefineNewFrame { offset_downward_to_clobbers, .. } => {
                saved_registers = -FRAME_LINK_BYTES - offset_downward_to_clobbers as i32;
            }
            UnwindInst::SaveReg { clobber_offset, reg } => {
                let register = Register(REGISTERS[usize::from(reg.hw_enc())]);
                steps.push((*at, Offset(register, saved_registers + clobber_offset as i32)));
            }
            _ => {}
        }
    }
    // Cranelift says nothing of epilogues, but a profiler may stop at a `ret`. Each one ends a range of the source.
    for end in compiled.buffer.get_srclocs_sorted().iter().map(|range| range.end) {
        if compiled.code_buffer()[..end as usize].ends_with(&EPILOGUE) {
            steps.extend([(end - 1, RememberState), (end - 1, Cfa(dwarf::RSP, 8)), (end, RestoreState)]);
        }
    }
    steps
}
