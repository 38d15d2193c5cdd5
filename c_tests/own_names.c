/* bloom.h declares nothing new, and a program's own murmurhash2 and libm stay its own. */
#include <bloom.h>

int bloom_count, BLOOMX_BLOCKED;
/* Before any header of the system, which may declare these. */
#if defined(SIZE_MAX) || defined(offsetof)
#error "bloom.h includes other headers"
#endif

#include <errno.h>
#include <math.h>

unsigned int murmurhash2(const void *key, int len, unsigned int seed) { return key && len ? seed : 0; }

int main(void) {
  struct bloom filter = NULL_BLOOM_FILTER;
  ENTRIES_T entries = 1000;
  volatile double minus_one = -1, zero = 0;
  if (bloom_init2(&filter, entries, 0.01) || bloom_add(&filter, "key", 3) || murmurhash2("key", 3, 7) != 7) return 1;
  bloom_free(&filter);
  /* Rust's stand-ins for these two do not set errno. Nor does every C library. */
#ifndef __GLIBC__
  return 0;
#endif
  errno = 0;
  if (!isnan(sqrt(minus_one)) || errno != EDOM) return 2;
  errno = 0;
  return !isnan(fmod(minus_one, zero)) || errno != EDOM ? 3 : 0;
}
