/* The rules between threads hold wherever one call interrupts another. */
#include "overlap.h"

#include <pthread.h>

enum { CROWD = 24 };
static struct bloom filter, other;
static const uint64_t key = 1000, keys[40] = {1000, 1001, 1002};

static void add_key(void) { CHECK(bloom_add(&filter, &key, sizeof key) >= 0); }
static void add_batch(void) { CHECK(bloomx_add_many(&filter, keys, sizeof *keys, COUNT(keys), NULL) >= 0); }
static void merge_other(void) { CHECK(bloom_merge(&filter, &other) == 0); }
static void add_crowd(void) { add_range(&filter, 0, CROWD); }

/* So small that the crowd writes to every byte or block that the first call does. */
static struct bloom tiny(uint32_t kind, uint32_t hashes) {
  struct bloom made;
  CHECK(bloomx_init(&made, &(struct bloomx_params){.kind = kind, .bits = 1024, .hashes = hashes}) == 0);
  return made;
}

static void no_key_is_lost(uint32_t kind, uint32_t hashes, void (*write)(void)) {
  filter = tiny(kind, hashes), other = tiny(kind, hashes);
  /* A promise that was taken back must leave no trace. */
  CHECK(bloomx_set_single_writer(&filter, 1) == 0 && bloomx_set_single_writer(&filter, 0) == 0);
  add_range(&other, key, key + 1);
  OVERLAP(write, add_crowd, holds_range(&filter, 0, CROWD) && holds_range(&filter, key, key + 1));
  bloom_free(&filter), bloom_free(&other);
}

static int answers[2];
static void remove_first(void) { answers[0] = bloomx_remove(&filter, &key, sizeof key); }
static void remove_second(void) { answers[1] = bloomx_remove(&filter, &key, sizeof key); }

static void one_of_two_removals_succeeds(uint32_t hashes) {
  filter = tiny(BLOOMX_COUNTING, hashes);
  add_range(&filter, 0, 3);
  add_key();
  OVERLAP(remove_first, remove_second, answers[0] + answers[1] == 1 && holds_range(&filter, 0, 3) && bloom_check(&filter, &key, sizeof key) == 0);
  bloom_free(&filter);
}

static void add_first(void) { answers[0] = bloom_add(&filter, &key, sizeof key); }
static void add_second(void) { answers[1] = bloom_add(&filter, &key, sizeof key); }

static void one_of_two_adds_is_new(uint32_t kind, uint32_t hashes) {
  filter = tiny(kind, hashes);
  add_range(&filter, 0, 8);
  OVERLAP(add_first, add_second, answers[0] + answers[1] == 1);
  bloom_free(&filter);
}

static void add_then_second(void) { add_range(&filter, 5000, 5003), add_second(); }

/* The second call starts a new generation before it adds the key. */
static void one_of_two_adds_is_new_across_generations(void) {
  struct bloom start;
  CHECK(bloomx_init(&start, &(struct bloomx_params){.kind = BLOOMX_GROWING, .entries = 1, .error = 1e-6}) == 0);
  for (uint64_t next = 2000, len = bloomx_serialize(&start, NULL, 0);; next++, add_range(&start, next - 1, next)) {
    CHECK(bloomx_copy(&filter, &start) == 0);
    add_range(&filter, 5000, 5003);
    int grows = (uint64_t)bloomx_serialize(&filter, NULL, 0) > len;
    bloom_free(&filter);
    if (grows) break;
  }
  filter = start;
  OVERLAP(add_first, add_then_second, answers[0] + answers[1] == 1 && holds_range(&filter, key, key + 1) && holds_range(&filter, 5000, 5003));
  bloom_free(&filter);
}

static void writers_lose_no_key(uint32_t kind) {
  for (uint32_t hashes = 8; hashes <= 16; hashes += 8) no_key_is_lost(kind, hashes, add_key);
  no_key_is_lost(kind, 8, merge_other), no_key_is_lost(kind, 8, add_batch);
}

static void check_crowd(void) { CHECK(holds_range(&filter, 0, CROWD)); }

static void a_handler_may_check_during_a_write(uint32_t kind) {
  filter = holding(kind, 1000, 0, 0);
  add_crowd();
  OVERLAP(add_key, check_crowd, holds_range(&filter, key, key + 1));
  bloom_free(&filter);
}

static void *idle(void *unused) { return unused; }

int main(void) {
  pthread_t thread;
  if (!can_overlap()) return 0;
  /* With one thread the stores are plain, and the second call is a real signal handler. */
  writers_lose_no_key(BLOOMX_CLASSIC);
  EVERY_KIND(kind) a_handler_may_check_during_a_write(kind);

  /* From here on, the second call stands for another thread. */
  CHECK(pthread_create(&thread, NULL, idle, NULL) == 0 && pthread_join(thread, NULL) == 0);
  EACH_KIND(kind) writers_lose_no_key(kind);
  for (uint32_t hashes = 16; hashes <= 128; hashes *= 2) one_of_two_removals_succeeds(hashes);
  one_of_two_adds_is_new_across_generations();
  for (uint32_t hashes = 8; hashes <= 24; hashes += 16) one_of_two_adds_is_new(BLOOMX_CLASSIC, hashes), one_of_two_adds_is_new(BLOOMX_BLOCKED, hashes);
  return 0;
}
