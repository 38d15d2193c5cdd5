/* Every call that the header lets overlap runs beside every other. ThreadSanitizer is the judge. */
#include "check.h"

#include <pthread.h>

static struct bloom filter, other;

static void *call_everything(void *name) {
  uint64_t keys[64] = {1, 2, 3};
  struct bloomx_stats stats;
  struct bloom copy;
  int64_t len = 1 << 20;
  void *buffer = malloc(len);
  for (uint64_t round = 0; round < 30; round++) {
    add_range(&filter, 2000 * round, 2000 * round + 2000);
    bloomx_advance_to(&filter, round);
    CHECK(bloom_check(&filter, "key", 3) >= 0 && bloomx_stats(&filter, &stats) == 0);
    CHECK(bloomx_add_many(&filter, keys, 8, COUNT(keys), NULL) >= 0 && bloomx_check_many(&filter, keys, 8, COUNT(keys), NULL) >= 0);
    bloomx_remove(&filter, keys, 8), bloomx_count(&filter, keys, 8), bloomx_remove_many(&filter, keys, 8, COUNT(keys), NULL);
    CHECK(bloom_merge(&filter, &other) >= 0 && bloom_merge(&other, &filter) >= 0);
    bloomx_intersect(&filter, &other);
    CHECK(bloomx_copy(&copy, &filter) == 0 && bloomx_serialize(&filter, buffer, len) > 0 && bloom_save(&filter, name) == 0);
    CHECK(bloom_reset(&filter) == 0 && bloom_reset(&other) == 0);
    bloom_free(&copy);
  }
  free(buffer);
  return NULL;
}

int main(void) {
  for (uint32_t kind = 0; kind <= TIMED; kind++) {
    pthread_t thread;
    filter = holding(kind, 1000, 0, 0), other = holding(kind, 1000, 0, 100);
    CHECK(pthread_create(&thread, NULL, call_everything, "theirs") == 0);
    call_everything("ours");
    CHECK(pthread_join(thread, NULL) == 0);
    bloom_free(&filter), bloom_free(&other);
  }
  return 0;
}
