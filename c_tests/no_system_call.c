/* Adds and checks make no system call and wait for nobody, so sandboxes and signals cannot hurt them. */
#include "sandbox.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

enum { KEYS = 200000, BATCH = 1000 };
static struct bloom filter;

static void add_batch(uint64_t first) {
  uint64_t keys[BATCH];
  for (size_t i = 0; i < BATCH; i++) keys[i] = first + i;
  CHECK(bloomx_add_many(&filter, keys, sizeof *keys, BATCH, NULL) >= 0 && bloomx_check_many(&filter, keys, sizeof *keys, BATCH, NULL) == BATCH);
}

#ifdef __linux__
static int finished;

/* The last thread to finish checks all keys and ends the process. The others have no call left to wait in. */
static void *write_in_a_sandbox(void *number) {
  uint64_t first = (uintptr_t)number * KEYS / 4;
  kill_on_any_call_but_exit();
  for (uint64_t key = first; key < first + KEYS / 4; key += 2 * BATCH) add_batch(key), add_range(&filter, key + BATCH, key + 2 * BATCH);
  if (__atomic_add_fetch(&finished, 1, __ATOMIC_SEQ_CST) == 4) _exit(!holds_range(&filter, 0, KEYS));
  for (;;) syscall(SYS_exit, 0);
}

static void writers_make_no_system_call(uint32_t kind) {
  pthread_t thread;
  filter = holding(kind, KEYS, 0, 0);
  for (uintptr_t number = 0; number < 4; number++) CHECK(pthread_create(&thread, NULL, write_in_a_sandbox, (void *)number) == 0);
  pause();
}
#endif

static sigjmp_buf landing;
static void jump(int number) { siglongjmp(landing, number); }
static void *add_some(void *unused) { return add_range(&filter, 0, BATCH), unused; }

/* Makes the middle of the array read-only, or writable again. */
static void protect(int protection) {
  size_t page = sysconf(_SC_PAGESIZE);
  CHECK(mprotect(filter.bf + page - (uintptr_t)filter.bf % page, filter.bytes / page * page - 2 * page, protection) == 0);
}

/* A batch faults, and its handler jumps away without restoring the signal mask. */
static void *fault_in_a_batch(void *unused) {
  sigset_t blocked;
  struct sigaction action = {.sa_handler = jump};
  CHECK(sigaction(SIGSEGV, &action, NULL) == 0 && sigaction(SIGBUS, &action, NULL) == 0);
  protect(PROT_READ);
  if (!sigsetjmp(landing, 0)) {
    add_batch(0);
    CHECK(!"the batch did not fault");
  }
  protect(PROT_READ | PROT_WRITE);
  CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGTERM));
  return unused;
}

static void a_jump_out_of_a_batch_blocks_no_signal_and_no_writer(uint32_t kind) {
  filter = holding(kind, 10 * KEYS, 0, 0);
  on_a_stack_of(1 << 20, fault_in_a_batch);
  add_some(NULL), on_a_stack_of(1 << 20, add_some);
  CHECK(holds_range(&filter, 0, BATCH));
}

static void a_present_key_writes_nothing(uint32_t kind, int with_a_thread) {
  filter = holding(kind, 10 * KEYS, 0, BATCH);
  if (with_a_thread) on_a_stack_of(1 << 20, NULL);
  protect(PROT_READ);
  add_some(NULL), add_batch(0);
}

int main(void) {
  /* A counting filter counts the add, and a window renews the key. */
  EVERY_KIND(kind) if (kind != BLOOMX_COUNTING && kind != BLOOMX_WINDOW) for (int i = 0; i < 2; i++) ISOLATED(a_present_key_writes_nothing(kind, i));
  EVERY_KIND(kind) if (kind != BLOOMX_GROWING) {
#ifdef __linux__
    for (int round = 0; round < repeats(3, 30); round++) ISOLATED(writers_make_no_system_call(kind));
#endif
    ISOLATED(a_jump_out_of_a_batch_blocks_no_signal_and_no_writer(kind));
  }
  return 0;
}
