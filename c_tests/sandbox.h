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

/* From now on, system call `number` fails with `error`. The structs are those of <linux/filter.h>. */
static inline void bar(long number, int error) {
  struct { uint16_t code; uint8_t if_true, if_false; uint32_t value; } steps[] = {
      {0x20, 0, 0, 0}, {0x15, 0, 1, (uint32_t)number}, {0x06, 0, 0, 0x50000u | (uint32_t)error}, {0x06, 0, 0, 0x7fff0000}};
  struct { unsigned short count; void *steps; } program = {COUNT(steps), steps};
  if (getenv("UNDER_VALGRIND") || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &program, 0, 0))
    _exit(skipped("no seccomp here"));
}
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
