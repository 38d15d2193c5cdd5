/* The protocols between writers hold wherever one call interrupts another. */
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

static void no_key_is_lost(uint32_t kind, uint32_t hashes, void (*write)(void), long stride) {
  filter = tiny(kind, hashes), other = tiny(kind, hashes);
  add_range(&other, key, key + 1);
  long steps = 0;
  for (; bloom_reset(&filter) == 0 && overlap(steps, write, add_crowd); steps += stride)
    CHECK(holds_range(&filter, 0, CROWD) && holds_range(&filter, key, key + 1));
  CHECK(steps > 30);
  bloom_free(&filter), bloom_free(&other);
}

static void all_protocols(void) {
  EACH_KIND(kind) for (uint32_t hashes = 8; hashes <= 16; hashes += 8) {
    no_key_is_lost(kind, hashes, add_key, 1);
    if (hashes == 8) no_key_is_lost(kind, hashes, merge_other, 3), no_key_is_lost(kind, hashes, add_batch, 151);
  }
}

static void *idle(void *unused) { return unused; }

int main(void) {
  pthread_t thread;
  if (!can_overlap()) return 0;
  CHECK(pthread_create(&thread, NULL, idle, NULL) == 0 && pthread_join(thread, NULL) == 0);
  all_protocols();
  return 0;
}
