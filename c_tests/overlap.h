/* Forces two calls to overlap at every possible point. The CPU's trap flag stops the first call after each
 * instruction. There the process forks, and the child runs the second call in the signal handler, as another
 * thread might. The child then finishes the first call and is judged, while the parent steps on. */
#ifndef OVERLAP_H
#define OVERLAP_H

#include "check.h"

/* `verdict` is a condition that must hold wherever `second` has interrupted `first`. */
#define OVERLAP(first, second, verdict)      \
  do {                                       \
    if (overlap(first, second)) {            \
      CHECK(verdict);                        \
      _exit(0);                              \
    }                                        \
  } while (0)

/* If this is set, each child steps on in the same way, and its children run this call too. */
static void (*volatile later_interruption)(void);

#if defined(__x86_64__) && defined(__linux__)
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100 };
static volatile long steps, stride, is_child;
static void (*volatile interruption)(void);

/* The bare system call leaves the C library believing that a thread was once started. qemu 7 enters a
 * signal handler with a misaligned stack. */
__attribute__((force_align_arg_pointer)) static void on_step(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  long step = steps++;
  /* The pairs of points are many, so both must lie early in the call. */
  if ((later_interruption || is_child) && step > 200) return;
  if (step % (stride + step / 2000 * (step / 2000) * stride) != 0) return;
  if (syscall(SYS_fork) != 0) return wait_for_child();
  if (!later_interruption) ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
  is_child = 1;
  interruption();
  interruption = later_interruption, later_interruption = NULL;
}

static inline int can_overlap(void) { return !getenv("UNDER_VALGRIND") || skipped("valgrind has no trap flag"); }

/* Returns 1 in each child, and at last 0 in the parent, where `second` has never run. Only a long run stops at
 * every one of the first 2,000 instructions. */
__attribute__((noinline)) static int overlap(void (*first)(void), void (*second)(void)) {
  struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_NODEFER};
  CHECK(sigaction(SIGTRAP, &action, NULL) == 0);
  steps = 0, stride = repeats(4, 1), is_child = 0, interruption = second;
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
  first();
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
  CHECK(is_child || steps > 30);
  later_interruption = NULL;
  return is_child;
}
#else
static inline int can_overlap(void) { return skipped("only x86-64 Linux has the trap flag"); }
static inline int overlap(void (*first)(void), void (*second)(void)) { return (void)first, (void)second, 0; }
#endif

#endif
