/* Several processes each build a filter from a share of the keys, and send it through a pipe.
 * Merged, the shards hold every key. */
#include "example.h"

#include <sys/wait.h>
#include <unistd.h>

enum { KEYS = 1000000, SHARDS = 4 };

static struct bloom build(uint32_t kind, uint64_t first, uint64_t step) {
  struct bloom filter;
  MUST(bloomx_init(&filter, &(struct bloomx_params){.kind = kind, .entries = KEYS, .error = 0.01}));
  for (uint64_t key = first; key < KEYS; key += step) bloom_add(&filter, &key, sizeof key);
  return filter;
}

/* Returns the pipe on which the shard will arrive. */
static FILE *start_worker(uint32_t kind, int shard, char *buffer, size_t len) {
  int ends[2];
  pid_t worker;
  if (pipe(ends) || (worker = fork()) < 0) fail("worker", "cannot start");
  if (worker == 0) {
    struct bloom filter = build(kind, shard, SHARDS);
    MUST(bloomx_serialize(&filter, buffer, len));
    FILE *pipe = fdopen(ends[1], "w");
    _exit(!pipe || fwrite(buffer, 1, len, pipe) != len || fclose(pipe));
  }
  close(ends[1]);
  return fdopen(ends[0], "r");
}

int main(void) {
  const char *names[] = {[BLOOMX_BLOCKED] = "blocked", [BLOOMX_COUNTING] = "counting", [BLOOMX_CLASSIC] = "classic"};
  for (uint32_t kind = 0; kind < 3; kind++) {
    struct bloom merged = build(kind, KEYS, 1), shard;
    size_t len = MUST(bloomx_serialize(&merged, NULL, 0));
    char *buffer = resize(NULL, len);

    FILE *pipes[SHARDS];
    for (int i = 0; i < SHARDS; i++) pipes[i] = start_worker(kind, i, buffer, len);
    for (int i = 0; i < SHARDS; i++) {
      /* A shard that is cut short or damaged is refused here. */
      MUST(bloomx_view(&shard, buffer, pipes[i] ? fread(buffer, 1, len, pipes[i]) : 0));
      if (bloom_merge(&merged, &shard)) fail(names[kind], "a shard does not match");
      bloom_free(&shard);
      fclose(pipes[i]);
      wait(NULL);
    }

    for (uint64_t key = 0; key < KEYS; key++)
      if (bloom_check(&merged, &key, sizeof key) != 1) fail(names[kind], "a key is missing");
    printf("%s: %d shards of %zu bytes merge into a filter with every key\n", names[kind], SHARDS, len);
    bloom_free(&merged);
    free(buffer);
  }
  return 0;
}
