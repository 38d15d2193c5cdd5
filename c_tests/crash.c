/* A process is killed at random moments while it saves two filters in turn. */
#include "check.h"

#include <signal.h>

enum { ENTRIES = 300000 };
#define KILLS repeats(24, 200)

static void kill_while_saving(struct bloom filters[2], uint64_t *random) {
  int started[2];
  char byte;
  CHECK(pipe(started) == 0);
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    CHECK(write(started[1], "", 1) == 1);
    for (int turn = 0;; turn++) CHECK(bloom_save(&filters[turn % 2], "file") == 0);
  }
  CHECK(read(started[0], &byte, 1) == 1);
  usleep(next_random(random) % 4000);
  int status;
  CHECK(kill(child, SIGKILL) == 0 && wait(&status) == child && WIFSIGNALED(status));
  close(started[0]), close(started[1]);
}

int main(void) {
  uint64_t random = 1;
  EACH_KIND(kind) {
    struct bloom filters[2] = {holding(kind, ENTRIES, 0, 20000), holding(kind, ENTRIES / 2, 20000, 40000)}, loaded;
    CHECK(bloom_save(&filters[0], "first") == 0 && bloom_save(&filters[1], "second") == 0 && bloom_save(&filters[0], "file") == 0);
    for (int round = 0; round < KILLS; round++) {
      kill_while_saving(filters, &random);
      CHECK(same_files("file", "first") || same_files("file", "second"));
    }

    /* A second name forces writes in place. A torn file must then be refused. */
    CHECK(link("file", "link") == 0);
    for (int round = 0; round < KILLS / 4; round++) {
      kill_while_saving(filters, &random);
      if (bloom_load(&loaded, "file") == 0) CHECK(holds_range(&loaded, 0, 20000) || holds_range(&loaded, 20000, 40000));
      bloom_free(&loaded);
    }
    CHECK(unlink("link") == 0);
    bloom_free(&filters[0]), bloom_free(&filters[1]);
  }
  return 0;
}
