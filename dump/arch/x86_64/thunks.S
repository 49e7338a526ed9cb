// Entry points for functions whose signature is unknown. See Registers in processor.h for the offsets.
#include "dump/attach/thunk_limits.h"

  .text
  .balign 16
  .globl cudump_thunks
  .hidden cudump_thunks
  .type cudump_thunks, @function
cudump_thunks:
  .cfi_startproc
  .set index, 0
  .rept CUDUMP_THUNK_COUNT
  endbr64
  mov $index, %r11d
  jmp save_registers
  .balign 16
  .set index, index + 1
  .endr
  .cfi_endproc
  .size cudump_thunks, . - cudump_thunks

  .section .text.hot, "ax", @progbits
  .balign 16
  .type save_registers, @function
save_registers:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  sub $208, %rsp
  and $-16, %rsp
  mov %rdi, 0(%rsp)
  mov %rsi, 8(%rsp)
  mov %rdx, 16(%rsp)
  mov %rcx, 24(%rsp)
  mov %r8, 32(%rsp)
  mov %r9, 40(%rsp)
  mov %rax, 48(%rsp)
  lea 16(%rbp), %rax
  mov %rax, 56(%rsp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\n, 64 + 16 * \n(%rsp)
  .endr
  mov %rsp, %rdi
  mov %r11d, %esi
  call cudump_enter_thunk
  mov 48(%rsp), %rax
  mov 192(%rsp), %rdx
  movups 64(%rsp), %xmm0
  movups 80(%rsp), %xmm1
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size save_registers, . - save_registers

// cudump_forward(Registers*, target, const uint64_t stack[CUDUMP_STACK_WORDS])
  .globl cudump_forward
  .hidden cudump_forward
  .type cudump_forward, @function
cudump_forward:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  push %rbx
  .cfi_offset %rbx, -24
  sub $8 + 8 * CUDUMP_STACK_WORDS, %rsp
  mov %rdi, %rbx
  mov %rsi, %r11
  .set offset, 0
  .rept CUDUMP_STACK_WORDS / 2
  movups offset(%rdx), %xmm0
  movups %xmm0, offset(%rsp)
  .set offset, offset + 16
  .endr
  mov 0(%rbx), %rdi
  mov 8(%rbx), %rsi
  mov 16(%rbx), %rdx
  mov 24(%rbx), %rcx
  mov 32(%rbx), %r8
  mov 40(%rbx), %r9
  mov 48(%rbx), %rax
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups 64 + 16 * \n(%rbx), %xmm\n
  .endr
  call *%r11
  mov %rax, 48(%rbx)
  mov %rdx, 192(%rbx)
  movups %xmm0, 64(%rbx)
  movups %xmm1, 80(%rbx)
  mov -8(%rbp), %rbx
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size cudump_forward, . - cudump_forward

  .section .note.GNU-stack, "", @progbits
