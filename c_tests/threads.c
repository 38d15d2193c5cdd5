/* Threads and forked processes lose no key, and a save beside them gives a whole file. */
#include "check.h"

#include <pthread.h>
#include <sched.h>
#ifndef _WIN32
#include <sys/mman.h>
#endif

enum { KEYS = 2000, ROUNDS = 60 };

static struct bloom shared;
static uint64_t added;
static int stop;

static int threads_arrived;

static void *add_second_half(void *unused) {
  meet(&threads_arrived);
  struct bloom copy = shared;
  add_range(&copy, KEYS / 2, KEYS);
  return unused;
}

static void two_threads_add(uint32_t kind) {
  for (int round = 0; round < ROUNDS; round++) {
    pthread_t thread;
    shared = holding(kind, KEYS, 0, 0);
    CHECK(pthread_create(&thread, NULL, add_second_half, NULL) == 0);
    meet(&threads_arrived);
    add_range(&shared, 0, KEYS / 2);
    CHECK(pthread_join(thread, NULL) == 0 && holds_range(&shared, 0, KEYS));
    bloom_free(&shared);
  }
}

#ifndef _WIN32
static void add_in_two_processes(int *arrived) {
  int child = in_child();
  meet(arrived);
  add_range(&shared, child * KEYS / 2, (child + 1) * KEYS / 2);
  if (child) _exit(0);
  wait_for_child();
  CHECK(holds_range(&shared, 0, KEYS));
}

/* Runs while the process still has one thread, when other filters skip the atomics. */
static void two_processes_add(uint32_t kind) {
  struct bloomx_params params = {.kind = kind, .entries = KEYS, .error = 0.01};
  size_t size = sizeof(int) + bloomx_memory_needed(&params);
  int *arrived = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(arrived != MAP_FAILED);
  for (int round = 0; round < ROUNDS / 3; round++) {
    CHECK(bloomx_init_in(&shared, &params, arrived + 1, size - sizeof(int)) == 0);
    *arrived = 0;
    add_in_two_processes(arrived);
  }
  munmap(arrived, size);
}

/* libbloom loses keys here too, and cannot be asked to share an array in any other way. */
static void two_processes_share_an_array_set_by_hand(void) {
  int *arrived = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  shared = holding(BLOOMX_CLASSIC, KEYS, 0, 0);
  free(shared.bf);
  shared.bf = (unsigned char *)arrived + 16;
  for (int round = 0; round < ROUNDS; round++) {
    memset(arrived, 0, 4096);
    add_in_two_processes(arrived);
  }
}
#endif

static void add_batches(uint64_t first, uint64_t end) {
  uint64_t keys[500];
  for (; first < end; first += COUNT(keys)) {
    for (size_t i = 0; i < COUNT(keys); i++) keys[i] = first + i;
    CHECK(bloomx_add_many(&shared, keys, sizeof *keys, COUNT(keys), NULL) >= 0);
  }
}

static void *add_in_batches(void *unused) {
  __atomic_store_n(&added, 1, __ATOMIC_RELEASE);
  add_batches(0, 20 * KEYS);
  return unused;
}

static void batches_cost_a_second_writer_no_key(void) {
  for (int round = 0; round < ROUNDS / 3; round++) {
    pthread_t thread;
    shared = holding(BLOOMX_BLOCKED, 30 * KEYS, 0, 0);
    added = 0;
    CHECK(pthread_create(&thread, NULL, add_in_batches, NULL) == 0);
    for (int spins = 0; !__atomic_load_n(&added, __ATOMIC_ACQUIRE) || !holds_range(&shared, 0, 1); spins++)
      if (spins > 10000) sched_yield();
    add_range(&shared, 20 * KEYS, 22 * KEYS);
    CHECK(pthread_join(thread, NULL) == 0 && holds_range(&shared, 0, 22 * KEYS));
    bloom_free(&shared);
  }
}

static void *add_under_the_promise(void *unused) {
  for (uint64_t key = KEYS; key < 20 * KEYS; key += 1000) add_batches(key, key + 500), add_range(&shared, key + 500, key + 1000);
  __atomic_store_n(&stop, 1, __ATOMIC_RELEASE);
  return unused;
}

/* The filter comes from a file, as that of a program that has no init line to change. */
static void checks_run_beside_a_promised_writer(uint32_t kind) {
  pthread_t thread;
  struct bloom made = holding(kind, 20 * KEYS, 0, KEYS);
  CHECK(bloom_save(&made, "file") == 0 && bloom_load(&shared, "file") == 0 && bloomx_set_single_writer(&shared, 1) == 0);
  stop = 0;
  CHECK(pthread_create(&thread, NULL, add_under_the_promise, NULL) == 0);
  for (; !__atomic_load_n(&stop, __ATOMIC_ACQUIRE); sched_yield()) CHECK(holds_range(&shared, 0, KEYS));
  CHECK(pthread_join(thread, NULL) == 0 && holds_range(&shared, 0, 20 * KEYS));
  CHECK(bloomx_set_single_writer(&shared, 0) == 0 && shared.ready == made.ready);
  bloom_free(&shared), bloom_free(&made);
}

static int told_new;

static void *add_all_keys(void *unused) {
  /* The two meet again at every few keys. */
  for (uint64_t key = 0; key < KEYS; key++) {
    if (key % 20 == 0) meet(&threads_arrived);
    if (bloom_add(&shared, &key, sizeof key) == 0) __atomic_add_fetch(&told_new, 1, __ATOMIC_RELAXED);
  }
  return unused;
}

static void one_thread_is_told_new(uint32_t kind) {
  for (int round = 0; round < 10; round++) {
    pthread_t thread;
    told_new = 0;
    /* A growing filter starts a new generation on the way. */
    CHECK(bloomx_init(&shared, &(struct bloomx_params){.kind = kind, .entries = kind == BLOOMX_GROWING ? 1 : 200 * KEYS, .error = kind == BLOOMX_GROWING ? 1e-12 : 0.01}) == 0);
    CHECK(pthread_create(&thread, NULL, add_all_keys, NULL) == 0);
    add_all_keys(NULL);
    CHECK(pthread_join(thread, NULL) == 0 && told_new == KEYS);
    bloom_free(&shared);
  }
}

static void *keep_adding(void *unused) {
  for (uint64_t key = 0; !__atomic_load_n(&stop, __ATOMIC_RELAXED); key++) {
    add_range(&shared, key, key + 1);
    __atomic_store_n(&added, key + 1, __ATOMIC_RELEASE);
    if (key % 64 == 0) sched_yield();
  }
  return unused;
}

static void saves_and_forks_beside_a_writer(uint32_t kind) {
  pthread_t thread;
  shared = holding(kind, 400000, 0, 0);
  added = stop = 0;
  CHECK(pthread_create(&thread, NULL, keep_adding, NULL) == 0);
  for (int round = 0; round < 5; round++) {
    uint64_t end = __atomic_load_n(&added, __ATOMIC_ACQUIRE), first = end < 5000 ? 0 : end - 5000;
    CHECK(bloom_save(&shared, "file") == 0 && file_holds("file", first, end));
#ifndef _WIN32
    CHECK(mkfifo("fifo", 0600) == 0);
    if (in_child()) {
      /* The writer is not in the child, which must not wait for it. */
      add_range(&shared, 0, 10);
      _exit(!file_holds("fifo", first, end));
    }
    CHECK(bloom_save(&shared, "fifo") == 0);
    wait_for_child();
    CHECK(unlink("fifo") == 0);
#endif
  }
  __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
  CHECK(pthread_join(thread, NULL) == 0);
  bloom_free(&shared);
}

int main(void) {
#ifndef _WIN32
  alarm(600);
  EACH_KIND(kind) two_processes_add(kind);
  two_processes_share_an_array_set_by_hand();
#endif
  EVERY_KIND(kind) if (kind != BLOOMX_COUNTING) one_thread_is_told_new(kind);
  EACH_KIND(kind) saves_and_forks_beside_a_writer(kind);
  EVERY_KIND(kind) two_threads_add(kind), checks_run_beside_a_promised_writer(kind);
  batches_cost_a_second_writer_no_key();
  return 0;
}
