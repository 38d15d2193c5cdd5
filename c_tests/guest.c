/* What else a program may do to libbloom 2.0. `make test-differential` runs this on that library too. */
#define LIBBLOOM_ONLY
#include "sandbox.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

static struct bloom filter;

static void *use_all_of_bloom_h(void *unused) {
  struct bloom loaded;
  filter = holding(BLOOMX_CLASSIC, 1000, 0, 1000);
  CHECK(bloom_save(&filter, "file") == 0 && symlink("file", "link") == 0 && bloom_save(&filter, "link") == 0);
  CHECK(link("file", "name") == 0 && bloom_save(&filter, "name") == 0 && bloom_load(&loaded, "file") == 0);
  CHECK(bloom_merge(&filter, &loaded) == 0 && holds_range(&filter, 0, 1000) && bloom_reset(&filter) == 0);
  bloom_print(&filter), bloom_free(&filter), bloom_free(&loaded);
  return unused;
}

static void *keep_adding(void *unused) {
  for (uint64_t key = 0;; key++) {
    add_range(&filter, key, key + 1);
    if (key % 4096 == 0) sched_yield();
  }
  return unused;
}

static void a_present_key_writes_nothing(unsigned char hashes, int with_a_thread) {
  filter = holding(BLOOMX_CLASSIC, 1000, 0, 0);
  filter.hashes = hashes;
  if (with_a_thread) on_a_stack_of(1 << 20, NULL);
  add_range(&filter, 0, 100);
  /* The array is still the library's own. */
  size_t page = sysconf(_SC_PAGESIZE);
  struct bloom large = holding(BLOOMX_CLASSIC, 10000000, 0, 0);
  large.hashes = hashes;
  add_range(&large, 0, 1000);
  CHECK(mprotect(large.bf + page - (uintptr_t)large.bf % page, large.bytes - 2 * page, PROT_READ) == 0);
  add_range(&large, 0, 1000);

  unsigned char *copy = mmap(NULL, filter.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  filter.bf = memcpy(copy, filter.bf, filter.bytes);
  CHECK(mprotect(copy, filter.bytes, PROT_READ) == 0);
  add_range(&filter, 0, 100);
}

static void add_some(void) { add_range(&filter, 0, 10); }

/* Like _Fork. */
static pid_t fork_without_handlers(void) {
#ifdef __linux__
  return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
#endif
  return fork();
}

static void a_child_can_add_however_it_was_forked(void) {
  pthread_t thread;
  filter = holding(BLOOMX_CLASSIC, 1000000, 0, 0);
  CHECK(pthread_atfork(NULL, NULL, add_some) == 0 && pthread_create(&thread, NULL, keep_adding, NULL) == 0);
  for (int round = 0; round < repeats(10, 40); round++) {
    if ((round % 2 ? fork() : fork_without_handlers()) == 0) alarm(5), add_some(), _exit(0);
    wait_for_child();
  }
}

static sigjmp_buf landing;
static void jump(int number) { siglongjmp(landing, number); }
static void *add_once(void *unused) { return add_some(), unused; }

/* An add faults on these pages of the array and jumps away. Another thread's add must still finish. */
static void jump_out_and_add_again(void *pages, size_t len) {
  on_a_stack_of(1 << 20, NULL);
  CHECK(signal(SIGSEGV, jump) != SIG_ERR && signal(SIGBUS, jump) != SIG_ERR && mprotect(pages, len, PROT_READ) == 0);
  if (!sigsetjmp(landing, 1)) {
    add_some();
    CHECK(!"the add did not fault");
  }
  CHECK(mprotect(pages, len, PROT_READ | PROT_WRITE) == 0);
  on_a_stack_of(1 << 20, add_once);
  CHECK(holds_range(&filter, 0, 10));
}

static void a_jump_out_of_an_add_blocks_nothing(void) {
  filter = holding(BLOOMX_CLASSIC, 1000, 0, 0);
  filter.bf = mmap(NULL, filter.bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  jump_out_and_add_again(filter.bf, filter.bytes);
}

static void a_jump_out_of_an_add_to_our_own_array_blocks_nothing(void) {
  size_t page = sysconf(_SC_PAGESIZE);
  filter = holding(BLOOMX_CLASSIC, 10000000, 0, 0);
  jump_out_and_add_again(filter.bf + page - (uintptr_t)filter.bf % page, filter.bytes - 2 * page);
}

/* Counts the array alone: the size of the process would include an emulator's tables. */
static size_t resident_pages(void) {
  size_t page = sysconf(_SC_PAGESIZE), pages = filter.bytes / page, resident = 0;
  unsigned char *flags = malloc(pages);
  CHECK(flags && mincore(filter.bf - (uintptr_t)filter.bf % page, pages * page, (void *)flags) == 0);
  while (pages--) resident += flags[pages] & 1;
  return resident;
}

static void a_sparse_filter_stays_small(void) {
  if (getenv("UNDER_VALGRIND")) _exit(skipped("valgrind's calloc touches every page"));
  if (access("/sys/kernel/mm/transparent_hugepage", F_OK)) _exit(skipped("no huge pages here"));
  /* Whatever the system's default is, only advice then gets huge pages. */
  struct bytes policy = read_file("/sys/kernel/mm/transparent_hugepage/enabled");
  if (memmem(policy.data, policy.len, "[always]", 8)) _exit(skipped("every large block has huge pages here"));
  filter = holding(BLOOMX_CLASSIC, 1000000000, 0, 1000);
  CHECK(resident_pages() <= 8000);
}

static void any_ready_is_ready(void) {
  const unsigned char values[] = {2, 3, 64, 127, 160, 255};
  filter = holding(BLOOMX_CLASSIC, 1000, 0, 0);
  for (size_t i = 0; i < COUNT(values); i++) {
    filter.ready = values[i];
    CHECK(bloom_add(&filter, &i, sizeof i) == 0 && bloom_check(&filter, &i, sizeof i) == 1);
  }
}

int main(void) {
  ISOLATED(on_a_stack_of(16 << 10, use_all_of_bloom_h));
  for (int i = 0; i < 4; i++) ISOLATED(a_present_key_writes_nothing(i / 2 ? 7 : 20, i % 2));
  ISOLATED(a_child_can_add_however_it_was_forked());
  ISOLATED(a_jump_out_of_an_add_blocks_nothing());
  ISOLATED(a_jump_out_of_an_add_to_our_own_array_blocks_nothing());
  ISOLATED(a_sparse_filter_stays_small());
  ISOLATED(any_ready_is_ready());
  ISOLATED(trap_float_errors(); CHECK(bloom_init2(&filter, 1000, 0) == 1 && bloom_init2(&filter, 1000, -1) == 1));
  return 0;
}
