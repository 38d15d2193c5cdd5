/* Drives the C interface: ours, or with -DLIBBLOOM that of libbloom 2.0. */
#include <stdlib.h>
#include <string.h>

#include "driver.h"

struct filter {
  struct bloom bloom, other;
  int (*init)(struct bloom *, uint64_t, double);
  void *stored;
  size_t stored_len;
};

static int init_classic(struct bloom *bloom, uint64_t entries, double error) {
  return bloom_init2(bloom, (unsigned)entries, error);
}

#define EACH_KEY(call)                                                                    \
  if (work->packed) {                                                                     \
    const uint8_t *key = work->packed;                                                    \
    for (size_t left = work->count, len = work->key_len; left; left--, key += len)        \
      present += call(bloom, key, len);                                                   \
  } else {                                                                                \
    for (const struct bloomx_key *key = work->list, *end = key + work->count; key < end; key++) \
      present += call(bloom, key->data, key->len);                                        \
  }

static int64_t run_libbloom(struct filter *filter, enum operation operation, const struct work *work) {
  struct bloom *bloom = &filter->bloom, made;
  int64_t present = 0;
  int failed;
  switch (operation) {
  case ADD:
  case FILL: EACH_KEY(bloom_add) return present;
  case CHECK: EACH_KEY(bloom_check) return present;
  case RESET: return -bloom_reset(bloom);
  case MERGE: return -abs(bloom_merge(&filter->other, bloom));
  case SAVE: return -bloom_save(bloom, work->path);
  case LOAD: failed = bloom_load(&made, work->path); break;
  case INIT_AND_FREE: failed = filter->init(&made, bloom->entries, bloom->error); break;
  default: return -1;
  }
  if (!failed) bloom_free(&made);
  return -abs(failed);
}

#ifdef LIBBLOOM
int64_t driver_run(void *filter, enum operation operation, const struct work *work) {
  return run_libbloom(filter, operation, work);
}
#else
static int init_one_round(struct bloom *bloom, uint64_t entries, double error) {
  return bloomx_init(bloom, &(struct bloomx_params){.entries = entries, .error = error, .hashes = 8});
}

static int64_t run_batches(struct bloom *bloom, int add, const struct work *work, size_t batch) {
  int64_t present = 0;
  for (size_t first = 0; first < work->count; first += batch) {
    size_t count = work->count - first < batch ? work->count - first : batch;
    uint8_t *answers = add ? NULL : work->answers;
    if (work->packed) {
      const uint8_t *keys = work->packed + first * work->key_len;
      present += add ? bloomx_add_many(bloom, keys, work->key_len, count, answers)
                     : bloomx_check_many(bloom, keys, work->key_len, count, answers);
    } else {
      present += add ? bloomx_add_keys(bloom, work->list + first, count, answers)
                     : bloomx_check_keys(bloom, work->list + first, count, answers);
    }
  }
  return present;
}

int64_t driver_run(void *opaque, enum operation operation, const struct work *work) {
  struct filter *filter = opaque;
  struct bloom *bloom = &filter->bloom, made;
  struct bloomx_stats stats;
  int64_t present = 0;
  int failed;
  if (operation == FILL) return run_batches(bloom, 1, work, work->count);
  if (operation <= CHECK && work->batch) return run_batches(bloom, operation == ADD, work, work->batch);
  switch (operation) {
  case REMOVE: EACH_KEY(bloomx_remove) return present;
  case INTERSECT: return bloomx_intersect(&filter->other, bloom);
  case STATS: return bloomx_stats(bloom, &stats);
  case SERIALIZE:
    filter->stored_len = bloomx_serialize(bloom, NULL, 0);
    if (!filter->stored) filter->stored = malloc(filter->stored_len);
    return bloomx_serialize(bloom, filter->stored, filter->stored_len) < 0 ? -1 : 0;
  case COPY: failed = bloomx_copy(&made, bloom); break;
  case MAP: failed = bloomx_map(&made, work->path); break;
  case DESERIALIZE: failed = bloomx_deserialize(&made, filter->stored, filter->stored_len); break;
  case VIEW: failed = bloomx_view(&made, filter->stored, filter->stored_len); break;
  default: return run_libbloom(filter, operation, work);
  }
  if (!failed) bloom_free(&made);
  return failed;
}
#endif

void *driver_new(const char *variant, uint64_t entries, double error) {
  struct filter *filter = calloc(1, sizeof *filter);
  if (!filter) return NULL;
  if (!strcmp(variant, "classic")) filter->init = init_classic;
#ifndef LIBBLOOM
  if (!strcmp(variant, "blocked")) filter->init = bloomx_init_blocked;
  if (!strcmp(variant, "one round")) filter->init = init_one_round;
  if (!strcmp(variant, "counting")) filter->init = bloomx_init_counting;
#endif
  if (filter->init && !filter->init(&filter->bloom, entries, error) && !filter->init(&filter->other, entries, error))
    return filter;
  driver_free(filter);
  return NULL;
}

uint64_t driver_bytes(void *filter) { return ((struct filter *)filter)->bloom.bytes; }

void driver_free(void *opaque) {
  struct filter *filter = opaque;
  bloom_free(&filter->bloom);
  bloom_free(&filter->other);
  free(filter->stored);
  free(filter);
}
