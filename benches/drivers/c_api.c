/* Drives the C interface: ours, or with -DLIBBLOOM that of libbloom 2.0. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

enum { MANY = 1000 };

struct filter {
  struct bloom bloom, other;
  int (*init)(struct bloom *, uint64_t, double);
  void *stored;
  size_t stored_len;
  int rotates, wants_answers, takes_columns;
  uint64_t in_current, now; /* a timed window's clock counts keys */
  int is_timed;
  struct bloom *many; /* MANY filters, or NULL */
  const struct bloom *list[MANY];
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

static inline int check_then_add(struct bloom *bloom, const void *key, int len) { return bloom_check(bloom, key, len) || bloom_add(bloom, key, len); }

/* A window by hand: the older filter is emptied whenever the newer is full. */
static int check_then_rotate(struct bloom *bloom, const void *key, int len) {
  struct filter *filter = (struct filter *)bloom;
  if (bloom_check(bloom, key, len) || bloom_check(&filter->other, key, len)) return 1;
  if (++filter->in_current > bloom->entries) {
    struct bloom older = filter->other;
    filter->other = *bloom, *bloom = older, filter->in_current = 1;
    bloom_reset(bloom);
  }
  return bloom_add(bloom, key, len);
}

static int64_t run_libbloom(struct filter *filter, enum operation operation, const struct work *work) {
  struct bloom *bloom = &filter->bloom, made;
  int64_t present = 0;
  int failed;
  switch (operation) {
  case ADD:
  case FILL: EACH_KEY(bloom_add) return present;
  case CHECK: EACH_KEY(bloom_check) return present;
  case CHECK_THEN_ADD:
    if (filter->rotates) { EACH_KEY(check_then_rotate) } else { EACH_KEY(check_then_add) }
    return present;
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
static int init_live(struct bloom *bloom, uint64_t entries, double error) {
  char path[64];
  snprintf(path, sizeof path, "/dev/shm/bloom-bench-%d", getpid());
  return bloomx_open(bloom, path, &(struct bloomx_params){.entries = entries, .error = error}) || unlink(path);
}

static int init_timed(struct bloom *bloom, uint64_t entries, double error) { return bloomx_init_timed(bloom, entries, error, entries); }

static inline int check_then_add_at_a_time(struct bloom *bloom, const void *key, int len) {
  return bloomx_advance_to(bloom, ((struct filter *)bloom)->now++) || check_then_add(bloom, key, len);
}

static int64_t check_each(struct bloom *bloom, const void *key, int len) {
  uint8_t answers[MANY];
  return bloomx_check_each(((struct filter *)bloom)->list, MANY, key, len, answers);
}

static int64_t check_each_by_loop(struct bloom *bloom, const void *key, int len) {
  struct bloom *many = ((struct filter *)bloom)->many;
  int64_t present = 0;
  for (int i = 0; i < MANY; i++) present += bloom_check(&many[i], key, len);
  return present;
}

static int64_t run_batches(struct bloom *bloom, int add, const struct work *work, size_t batch) {
  int64_t present = 0;
  for (size_t first = 0; first < work->count; first += batch) {
    size_t count = work->count - first < batch ? work->count - first : batch;
    uint8_t *answers = add && !((struct filter *)bloom)->wants_answers ? NULL : work->answers;
    if (work->packed) {
      const uint8_t *keys = work->packed + first * work->key_len;
      present += add ? bloomx_add_many(bloom, keys, work->key_len, count, answers)
                     : bloomx_check_many(bloom, keys, work->key_len, count, answers);
    } else if (((struct filter *)bloom)->takes_columns) {
      struct bloomx_column column = {.data = (const char *)work->list[0].data - work->offsets[0], .size = work->offsets[work->count],
                                     .count = count, .offsets = work->offsets + first, .offset_len = sizeof *work->offsets};
      present += add ? bloomx_add_column(bloom, &column, answers) : bloomx_check_column(bloom, &column, answers);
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
  if (filter->many && work->batch) { EACH_KEY(check_each) return present; }
  if (filter->many) { EACH_KEY(check_each_by_loop) return present; }
  if (filter->is_timed && operation == CHECK_THEN_ADD) { EACH_KEY(check_then_add_at_a_time) return present; }
  if (operation == FILL) return run_batches(bloom, 1, work, filter->wants_answers ? 1000 : work->count);
  if (operation <= CHECK && work->batch) return run_batches(bloom, operation == ADD, work, work->batch);
  if (operation == REMOVE && work->batch)
    return work->packed ? bloomx_remove_many(bloom, work->packed, work->key_len, work->count, NULL) : bloomx_remove_keys(bloom, work->list, work->count, NULL);
  switch (operation) {
  case REMOVE: EACH_KEY(bloomx_remove) return present;
  case ADVANCE: return bloomx_advance_to(bloom, filter->now += bloom->entries);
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

/* A variant is a kind, perhaps followed by a comma and an option. */
void *driver_new(const char *whole_variant, uint64_t entries, double error) {
  char variant[32] = "", option[32] = "";
  sscanf(whole_variant, "%31[^,],%31s", variant, option);
  struct filter *filter = calloc(1, sizeof *filter);
  if (!filter) return NULL;
  if (!strcmp(variant, "classic")) filter->init = init_classic;
  if ((filter->rotates = !strcmp(variant, "rotating"))) filter->init = init_classic;
#ifndef LIBBLOOM
  if (!strcmp(variant, "blocked")) filter->init = bloomx_init_blocked;
  if (!strcmp(variant, "growing")) filter->init = bloomx_init_growing;
  if (!strcmp(variant, "window")) filter->init = bloomx_init_window;
  if ((filter->is_timed = !strcmp(variant, "timed"))) filter->init = init_timed;
  if (!strcmp(variant, "live")) filter->init = init_live;
  if (!strcmp(variant, "many") && (filter->many = calloc(MANY, sizeof *filter->many))) {
    filter->init = bloomx_init_blocked;
    for (uint64_t i = 0; i < MANY; filter->list[i] = &filter->many[i], i++)
      for (uint64_t key[2] = {i, bloomx_init_blocked(&filter->many[i], entries, error)}; key[1] < entries; key[1]++) bloom_add(&filter->many[i], key, sizeof key);
  }
  if (!strcmp(variant, "counting")) filter->init = bloomx_init_counting;
#endif
  filter->takes_columns = !strcmp(option, "column");
  filter->wants_answers = !strcmp(option, "answers");
  if (filter->init && !filter->init(&filter->bloom, entries, error) && !filter->init(&filter->other, entries, error)) {
#ifndef LIBBLOOM
    if (!strcmp(option, "promised")) bloomx_set_single_writer(&filter->bloom, 1);
#endif
    return filter;
  }
  driver_free(filter);
  return NULL;
}

uint64_t driver_bytes(void *filter) { return ((struct filter *)filter)->bloom.bytes; }

void driver_free(void *opaque) {
  struct filter *filter = opaque;
  bloom_free(&filter->bloom);
  bloom_free(&filter->other);
  for (int i = 0; filter->many && i < MANY; i++) bloom_free(&filter->many[i]);
  free(filter->many);
  free(filter->stored);
  free(filter);
}
