/* A static program loads the shared library with `dlopen`. The C library that comes with it is then
 * a second one, which has set up nothing for this thread. */
#include "check.h"

#include <dlfcn.h>

#define FIND(name) __typeof__(name) *found_##name = (__typeof__(name) *)dlsym(library, #name); CHECK(found_##name)

int main(int count, char **arguments) {
  void *library = dlopen(count > 1 ? arguments[1] : "", RTLD_NOW);
  CHECK(library);
  FIND(bloomx_init); FIND(bloom_add); FIND(bloomx_add_many); FIND(bloom_check); FIND(bloom_free);
#if defined(__x86_64__) && defined(__linux__)
  /* The thread's control block. Its second word leads to all thread-local storage. */
  uintptr_t *block, before[4];
  __asm__("mov %%fs:0, %0" : "=r"(block));
  memcpy(before, block, sizeof before);
#endif
  EVERY_KIND(kind) {
    struct bloom filter;
    uint64_t keys[500];
    for (size_t i = 0; i < COUNT(keys); i++) keys[i] = i;
    CHECK(found_bloomx_init(&filter, &(struct bloomx_params){.kind = kind, .entries = 1000, .error = 0.01}) == 0);
    CHECK(found_bloom_add(&filter, "key", 3) == 0 && found_bloomx_add_many(&filter, keys, sizeof *keys, COUNT(keys), NULL) >= 0);
    CHECK(found_bloom_check(&filter, "key", 3) == 1 && found_bloom_check(&filter, &keys[499], sizeof *keys) == 1);
#if defined(__x86_64__) && defined(__linux__)
    CHECK(memcmp(before, block, sizeof before) == 0);
#endif
    found_bloom_free(&filter);
  }
  return 0;
}
