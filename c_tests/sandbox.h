/* Makes system calls fail, as a sandbox or an odd file system does. */
#ifndef SANDBOX_H
#define SANDBOX_H

#include "check.h"

#include <dirent.h>
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>

#ifdef __linux__
#include <sys/prctl.h>
#include <sys/syscall.h>

/* The headers of old systems lack it. */
#if !defined(SYS_renameat2) && defined(__x86_64__)
#define SYS_renameat2 316
#endif

#define ALLOW 0x7fff0000u
#define KILL_PROCESS 0x80000000u
#define FAIL_WITH(error) (0x50000u | (uint32_t)(error))

/* From now on, this thread's system calls get one of two actions. The structs are those of <linux/filter.h>. */
static inline void filter_calls(const long *listed, size_t count, uint32_t if_listed, uint32_t otherwise) {
  struct step { uint16_t code; uint8_t if_true, if_false; uint32_t value; } steps[64] = {{0x20, 0, 0, 0}};
  for (size_t i = 0; i < count; i++) steps[1 + i] = (struct step){0x15, count - i, 0, (uint32_t)listed[i]};
  steps[1 + count] = (struct step){0x06, 0, 0, otherwise}, steps[2 + count] = (struct step){0x06, 0, 0, if_listed};
  struct { unsigned short count; void *steps; } program = {3 + count, steps};
  if (getenv("UNDER_VALGRIND") || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &program, 0, 0))
    _exit(skipped("no seccomp here"));
}

static inline void bar(long number, int error) { filter_calls(&number, 1, FAIL_WITH(error), ALLOW); }

static inline void kill_on_any_call_but_exit(void) { filter_calls((long[]){SYS_exit, SYS_exit_group}, 2, ALLOW, KILL_PROCESS); }
#endif

static inline int files_in(const char *path) {
  int count = -2;
  DIR *folder = opendir(path);
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static inline void *do_nothing(void *unused) { return unused; }

/* Runs a thread to its end, on so many bytes or the fewest that the system allows. */
static inline void on_a_stack_of(long size, void *(*body)(void *)) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  CHECK(pthread_attr_setstacksize(&attributes, size < PTHREAD_STACK_MIN ? PTHREAD_STACK_MIN : size) == 0);
  CHECK(pthread_create(&thread, &attributes, body ? body : do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static inline void trap_float_errors(void) {
#ifdef __GLIBC__
  if (feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW) != -1) return;
#endif
  _exit(skipped("no floating-point traps here"));
}

/* Runs a statement in a child, in a new folder. A hang fails the test. */
#define ISOLATED(statement)                                            \
  do {                                                                 \
    if (in_child()) {                                                  \
      char folder[] = "caseXXXXXX";                                    \
      CHECK(mkdtemp(folder) && chdir(folder) == 0);                    \
      alarm(120);                                                      \
      statement;                                                       \
      _exit(0);                                                        \
    }                                                                  \
    wait_for_child();                                                  \
  } while (0)

#endif
