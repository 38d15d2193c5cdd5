/* What the harness asks of each contender. Each driver is a shared object of its own, so that it is
 * compiled and linked the way that its users would do it. benches/src/driver.rs mirrors this file. */
#ifndef DRIVER_H
#define DRIVER_H

#include <stddef.h>
#include <stdint.h>

#include "bloom_ext.h"

enum operation {
  ADD, CHECK, REMOVE,
  CHECK_THEN_ADD, /* add each key that checks absent */
  FILL, /* add, in the quickest way; not timed */
  RESET, INIT_AND_FREE, MERGE, INTERSECT, STATS, COPY,
  SAVE, LOAD, MAP, SERIALIZE, DESERIALIZE, VIEW, ADVANCE,
};

struct work {
  const uint8_t *packed;         /* the keys back to back, or NULL if their lengths differ */
  size_t key_len;
  const struct bloomx_key *list; /* the keys, if their lengths differ */
  const int32_t *offsets;        /* of the listed keys and their end, from the start of the first key of all */
  size_t count;
  size_t batch;                  /* keys in one call; 0 for single calls */
  uint8_t *answers;
  char *path;
};

#ifdef __cplusplus
extern "C" {
#endif

/* NULL if the variant does not apply. */
void *driver_new(const char *variant, uint64_t entries, double error);
uint64_t driver_bytes(void *filter);
/* The number of keys reported present; negative if the operation failed or does not exist. */
int64_t driver_run(void *filter, enum operation operation, const struct work *work);
void driver_free(void *filter);

#ifdef __cplusplus
}
#endif
#endif
