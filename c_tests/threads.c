/* Threads and forked processes lose no key, and a save beside them gives a whole file. */
#include "check.h"

#include <pthread.h>
#include <sys/mman.h>

enum { KEYS = 2000, ROUNDS = 60 };

static struct bloom shared;
static pthread_barrier_t barrier;
static uint64_t added;
static int stop;

static void *add_second_half(void *unused) {
  pthread_barrier_wait(&barrier);
  struct bloom copy = shared;
  add_range(&copy, KEYS / 2, KEYS);
  return unused;
}

static void two_threads_add(uint32_t kind) {
  for (int round = 0; round < ROUNDS; round++) {
    pthread_t thread;
    shared = holding(kind, KEYS, 0, 0);
    CHECK(pthread_create(&thread, NULL, add_second_half, NULL) == 0);
    pthread_barrier_wait(&barrier);
    add_range(&shared, 0, KEYS / 2);
    CHECK(pthread_join(thread, NULL) == 0 && holds_range(&shared, 0, KEYS));
    bloom_free(&shared);
  }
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
    int child = in_child();
    __atomic_add_fetch(arrived, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(arrived, __ATOMIC_SEQ_CST) < 2) sched_yield();
    add_range(&shared, child * KEYS / 2, (child + 1) * KEYS / 2);
    if (child) _exit(0);
    wait_for_child();
    CHECK(holds_range(&shared, 0, KEYS));
  }
  munmap(arrived, size);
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
  CHECK(mkfifo("fifo", 0600) == 0 && pthread_create(&thread, NULL, keep_adding, NULL) == 0);
  for (int round = 0; round < 5; round++) {
    uint64_t end = __atomic_load_n(&added, __ATOMIC_ACQUIRE), first = end < 5000 ? 0 : end - 5000;
    CHECK(bloom_save(&shared, "file") == 0 && file_holds("file", first, end));
    if (in_child()) {
      /* The writer is not in the child, which must not wait for it. */
      add_range(&shared, 0, 10);
      _exit(!file_holds("fifo", first, end));
    }
    CHECK(bloom_save(&shared, "fifo") == 0);
    wait_for_child();
  }
  __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
  CHECK(pthread_join(thread, NULL) == 0 && unlink("fifo") == 0);
  bloom_free(&shared);
}

int main(void) {
  alarm(600);
  pthread_barrier_init(&barrier, NULL, 2);
  EACH_KIND(kind) two_processes_add(kind);
  EACH_KIND(kind) saves_and_forks_beside_a_writer(kind);
  EACH_KIND(kind) two_threads_add(kind);
  return 0;
}
