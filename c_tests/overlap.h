/* Forces two calls to overlap at every possible point. The CPU's trap flag stops the first call after
 * some number of instructions, and the second runs in the signal handler, as another thread might. */
#ifndef OVERLAP_H
#define OVERLAP_H

#include "check.h"

#if defined(__x86_64__) && defined(__linux__)
#include <signal.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100 };
static volatile long steps_left;
static void (*volatile interruption)(void);

/* qemu 7 enters a signal handler with a misaligned stack. */
__attribute__((force_align_arg_pointer)) static void on_step(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  if (steps_left-- != 0) return;
  ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
  interruption();
}

static inline int can_overlap(void) { return !getenv("UNDER_VALGRIND") || skipped("valgrind has no trap flag"); }

/* Portable calls are some three times as long, and the time grows with the square of that. */
static inline int stride(void) {
  const char *isa = getenv("BLOOM_ISA");
  return __builtin_cpu_supports("avx2") && !(isa && !strcmp(isa, "portable")) ? 1 : 3;
}

/* Returns 0 if `first` ended within `steps`, and `second` never ran. */
__attribute__((noinline)) static int overlap(long steps, void (*first)(void), void (*second)(void)) {
  struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_NODEFER};
  CHECK(sigaction(SIGTRAP, &action, NULL) == 0);
  steps_left = steps * stride(), interruption = second;
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
  first();
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
  return steps_left < 0;
}
#else
static inline int can_overlap(void) { return skipped("only x86-64 Linux has the trap flag"); }
static inline int overlap(long steps, void (*first)(void), void (*second)(void)) { return (void)steps, (void)first, (void)second, 0; }
#endif

#endif
