// Entry points for functions whose signature is unknown. See Registers in processor.h for the offsets.
#include "dump/attach/thunk_limits.h"

  .text
  .balign 16
  .globl cudump_thunks
  .hidden cudump_thunks
  .type cudump_thunks, %function
cudump_thunks:
  .cfi_startproc
  .set index, 0
  .rept CUDUMP_THUNK_COUNT
  hint 34  // bti c
  mov w17, #index
  b save_registers
  .balign 16
  .set index, index + 1
  .endr

save_registers:
  stp x29, x30, [sp, #-16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  sub sp, sp, #240
  stp x0, x1, [sp]
  stp x2, x3, [sp, #16]
  stp x4, x5, [sp, #32]
  stp x6, x7, [sp, #48]
  stp xzr, xzr, [sp, #64]
  add x16, x29, #16
  stp x8, x16, [sp, #80]
  stp q0, q1, [sp, #96]
  stp q2, q3, [sp, #128]
  stp q4, q5, [sp, #160]
  stp q6, q7, [sp, #192]
  str x30, [sp, #224]
  mov x0, sp
  mov w1, w17
  bl cudump_enter_thunk
  ldp x0, x1, [sp, #64]
  ldp q0, q1, [sp, #96]
  ldp q2, q3, [sp, #128]
  mov sp, x29
  ldp x29, x30, [sp], #16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
  ret
  .cfi_endproc
  .size cudump_thunks, . - cudump_thunks

// cudump_forward(Registers*, target, const uint64_t stack[CUDUMP_STACK_WORDS])
  .globl cudump_forward
  .hidden cudump_forward
  .type cudump_forward, %function
cudump_forward:
  .cfi_startproc
  stp x29, x30, [sp, #-32]!
  .cfi_def_cfa_offset 32
  .cfi_offset x29, -32
  .cfi_offset x30, -24
  mov x29, sp
  .cfi_def_cfa_register x29
  str x19, [sp, #16]
  .cfi_offset x19, -16
  sub sp, sp, #8 * CUDUMP_STACK_WORDS
  mov x19, x0
  mov x16, x1
  .set offset, 0
  .rept CUDUMP_STACK_WORDS / 4
  ldp q0, q1, [x2, #offset]
  stp q0, q1, [sp, #offset]
  .set offset, offset + 32
  .endr
  ldp x0, x1, [x19]
  ldp x2, x3, [x19, #16]
  ldp x4, x5, [x19, #32]
  ldp x6, x7, [x19, #48]
  ldr x8, [x19, #80]
  ldp q0, q1, [x19, #96]
  ldp q2, q3, [x19, #128]
  ldp q4, q5, [x19, #160]
  ldp q6, q7, [x19, #192]
  blr x16
  stp x0, x1, [x19, #64]
  stp q0, q1, [x19, #96]
  stp q2, q3, [x19, #128]
  ldr x19, [x29, #16]
  mov sp, x29
  ldp x29, x30, [sp], #32
  .cfi_def_cfa sp, 0
  .cfi_restore x19
  .cfi_restore x29
  .cfi_restore x30
  ret
  .cfi_endproc
  .size cudump_forward, . - cudump_forward

  .section .note.GNU-stack, "", %progbits
