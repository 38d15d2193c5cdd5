/* Filters that unrelated processes share: in a file, or in memory. */
#include "sandbox.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { ENTRIES = 400000, WORKERS = 4 };
#define KILLS repeats(30, 200)

static struct bloomx_params params_of(uint32_t kind) { return (struct bloomx_params){.kind = kind, .entries = ENTRIES, .error = 0.01}; }

static void racing_creators_get_one_file(uint32_t kind) {
  struct bloomx_params params = params_of(kind);
  struct bloom filter;
  for (int round = 0; round < 10; round++) {
    for (int worker = 0; worker < WORKERS; worker++)
      if (in_child()) {
        CHECK(bloomx_open(&filter, "live", &params) == 0);
        add_range(&filter, worker * 1000, (worker + 1) * 1000);
        _exit(0);
      }
    for (int worker = 0; worker < WORKERS; worker++) wait_for_child();
    CHECK(file_holds("live", 0, WORKERS * 1000) && files_in(".") == 1 && unlink("live") == 0);
  }
}

static void a_kill_loses_no_finished_add(uint32_t kind) {
  struct bloomx_params params = params_of(kind);
  struct bloom ours, theirs;
  uint64_t random = 1, *finished = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(bloomx_open(&ours, "live", &params) == 0);
  for (int round = 0; round < KILLS; round++) {
    uint64_t first = __atomic_load_n(finished, __ATOMIC_ACQUIRE);
    pid_t writer = fork();
    if (writer == 0) {
      CHECK(bloomx_open(&theirs, "live", NULL) == 0);
      for (uint64_t key = first; key < first + 1500; key++) {
        add_range(&theirs, key, key + 1);
        __atomic_store_n(finished, key + 1, __ATOMIC_RELEASE);
      }
      /* Past its share it goes on writing, so that the kill still meets a write. */
      for (;;) bloom_add(&theirs, "again", 5), bloomx_remove(&theirs, "again", 5);
    }
    for (uint64_t until = first + next_random(&random) % 1000; __atomic_load_n(finished, __ATOMIC_ACQUIRE) < until;) sched_yield();
    add_range(&ours, 1000000 + round, 1000001 + round);
    CHECK(kill(writer, SIGKILL) == 0 && wait(NULL) == writer && holds_range(&ours, first, *finished));
  }
  CHECK(bloomx_sync(&ours) == 0 && holds_range(&ours, 1000000, 1000000 + KILLS));
  bloom_free(&ours);
  CHECK(file_holds("live", 0, *finished));
}

static void snapshots_and_refusals(uint32_t kind) {
  struct bloomx_params params = params_of(kind), others[] = {params, params, params, params_of(!kind)};
  struct bloom live, other;
  others[0].entries *= 2, others[1].seed = 1, others[2].error = 1e-6;
  CHECK(bloomx_open(&live, "live", NULL) == BLOOMX_ESYSTEM && errno == ENOENT && bloomx_open(&live, "live", &params) == 0);
  CHECK(status_of("live").st_blocks * 512 >= status_of("live").st_size);
  CHECK(bloomx_set_single_writer(&live, 1) == BLOOMX_EKIND);
  add_range(&live, 0, 1000);
  for (size_t i = 0; i < COUNT(others); i++) CHECK(bloomx_open(&other, "live", &others[i]) == BLOOMX_EMISMATCH);
  CHECK(bloomx_save(&live, "live") == BLOOMX_ESYSTEM && errno == EBUSY && bloom_save(&live, "snapshot") == 0);
  CHECK(link("live", "link") == 0 && bloom_save(&live, "link") == 1 && errno == EBUSY && unlink("link") == 0);
  CHECK(bloomx_map(&other, "live") == 0 && bloom_add(&live, "key", 3) == 0 && holds_range(&other, 0, 1000));
  /* With plain POSIX a view is a copy. */
  CHECK(bloom_check(&other, "key", 3) == has_linux_extras());
  CHECK(bloomx_sync(&other) == BLOOMX_EREADONLY);
  bloom_free(&other), bloom_free(&live);

  struct bytes file = read_file("snapshot");
  file.data[5000] ^= 1;
  write_file("damaged", file.data, file.len);
  CHECK(bloomx_open(&other, "damaged", NULL) == BLOOMX_EDAMAGED && bloomx_load(&other, "damaged") == BLOOMX_EDAMAGED);
  CHECK(bloomx_open(&other, "snapshot", &params) == 0);
  add_range(&other, 1000, 2000);
  CHECK(file_holds("snapshot", 0, 2000) && bloom_save(&other, "live") == 0);
}

static void other_kinds_do_not_live(void) {
  struct bloom filter = holding(BLOOMX_CLASSIC, 1000, 0, 0);
  for (uint32_t kind = BLOOMX_CLASSIC; kind <= BLOOMX_GROWING; kind++) {
    struct bloomx_params params = params_of(kind);
    CHECK(bloomx_open(&filter, "live", &params) == BLOOMX_EKIND && files_in(".") == 0);
  }
  CHECK(bloomx_sync(&filter) == BLOOMX_EKIND && bloom_save(&filter, "file") == 0 && bloomx_open(&filter, "file", NULL) == BLOOMX_EKIND);
}

#ifdef __linux__
static void creation_claims_the_space(int error) {
  struct bloomx_params params = params_of(BLOOMX_BLOCKED);
  struct bloom filter;
  bar(SYS_fallocate, error);
  if (error == ENOSPC) CHECK(bloomx_open(&filter, "live", &params) == BLOOMX_ESYSTEM && errno == ENOSPC && files_in(".") == 0);
  else CHECK(bloomx_open(&filter, "live", &params) == 0 && status_of("live").st_blocks * 512 >= status_of("live").st_size);
}
#endif

static void attaching_clears_nothing(uint32_t kind) {
  struct bloomx_params params = params_of(kind);
  struct bloom made, joined;
  size_t size = bloomx_memory_needed(&params);
  int file = open("memory", O_RDWR | O_CREAT, 0600);
  CHECK(ftruncate(file, size + 3) == 0);
  char *one = mmap(NULL, size + 3, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), *other = mmap(NULL, size + 3, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  CHECK(bloomx_attach(&joined, other + 3, size) == BLOOMX_ENOTFILTER && bloomx_init_in(&made, &params, one + 3, size) == 0);
  add_range(&made, 0, 1000);
  CHECK(bloomx_attach(&joined, other + 3, size - 1) == BLOOMX_ESPACE && bloomx_attach(&joined, other + 3, 10) == BLOOMX_ESPACE);
  CHECK(bloomx_attach(&joined, other + 3, size) == 0 && joined.bits == made.bits && joined.entries == ENTRIES);
  add_range(&joined, 1000, 2000);
  CHECK(holds_range(&made, 0, 2000) && holds_range(&joined, 0, 2000) && munmap(one, size + 3) == 0);
  bloom_free(&made);
}

int main(void) {
  for (uint32_t kind = BLOOMX_BLOCKED; kind <= BLOOMX_COUNTING; kind++) {
    ISOLATED(racing_creators_get_one_file(kind));
    ISOLATED(a_kill_loses_no_finished_add(kind));
    ISOLATED(snapshots_and_refusals(kind));
  }
  ISOLATED(racing_creators_get_one_file(BLOOMX_WINDOW));
  ISOLATED(a_kill_loses_no_finished_add(BLOOMX_WINDOW));
  ISOLATED(other_kinds_do_not_live());
#ifdef __linux__
  if (has_linux_extras()) ISOLATED(creation_claims_the_space(ENOSPC));
  ISOLATED(creation_claims_the_space(EOPNOTSUPP));
#endif
  EVERY_KIND(kind) if (kind != BLOOMX_GROWING) ISOLATED(attaching_clears_nothing(kind));
  return 0;
}
