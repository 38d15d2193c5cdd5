/* A firewall blocks ten million IPv4 addresses, and may wrongly block 1% of the rest. This sizes its
 * filter, fills it, unblocks a tenth, and carries on from a saved copy. */
#include "example.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { BLOCKED = 10000000, MISTAKES = BLOCKED / 10, BATCH = 1000 };

/* Distinct numbers give distinct addresses, since the factor is odd. */
static uint32_t address(uint32_t number) { return number * 2654435761u; }

/* Returns how many of these requests the firewall refuses. */
static long serve(struct bloom *firewall, uint32_t first, uint32_t end) {
  long refused = 0;
  for (uint32_t number = first; number < end; number++) {
    uint32_t source = address(number);
    refused += bloom_check(firewall, &source, sizeof source);
  }
  return refused;
}

static void report(const char *when, struct bloom *firewall) {
  struct bloomx_stats stats;
  MUST(bloomx_stats(firewall, &stats));
  double start = nanoseconds();
  long refused = serve(firewall, BLOCKED, 2 * BLOCKED);
  printf("%s: about %.0f addresses%s, %.3f%% of others refused (expected %.3f%%), %.1f ns a request\n", when, stats.keys,
         stats.overfull ? " (OVERFULL)" : "", 100.0 * refused / BLOCKED, 100 * stats.error, (nanoseconds() - start) / BLOCKED);
}

int main(void) {
  struct bloomx_params plan = {.kind = BLOOMX_COUNTING, .entries = BLOCKED, .error = 0.01};
  MUST(bloomx_plan(&plan));
  printf("plan: %.1f MB, %.1f bits an address\n", plan.bits / 8e6, (double)plan.bits / BLOCKED);

  struct bloom firewall;
  MUST(bloomx_init(&firewall, &plan));
  for (uint32_t first = 0, list[BATCH]; first < BLOCKED; first += BATCH) {
    for (uint32_t i = 0; i < BATCH; i++) list[i] = address(first + i);
    MUST(bloomx_add_many(&firewall, list, sizeof *list, BATCH, NULL));
  }
  report("blocked", &firewall);

  /* Only addresses that are known to be on the list may be removed. */
  for (uint32_t number = 0; number < MISTAKES; number++) {
    uint32_t mistake = address(number);
    if (MUST(bloomx_remove(&firewall, &mistake, sizeof mistake)) != 1) fail("unblocking", "an address was not blocked");
  }

  char path[] = "/tmp/firewall-XXXXXX";
  int reserved = mkstemp(path);
  if (reserved < 0 || close(reserved) || bloom_save(&firewall, path)) fail(path, strerror(errno));
  bloom_free(&firewall);
  int failed = bloom_load(&firewall, path);
  unlink(path);
  if (failed) fail(path, "does not load");
  report("reloaded", &firewall);

  printf("%.3f%% of the unblocked addresses are still refused\n", 100.0 * serve(&firewall, 0, MISTAKES) / MISTAKES);
  if (serve(&firewall, MISTAKES, BLOCKED) != BLOCKED - MISTAKES) fail("firewall", "a blocked address got through");
  puts("no blocked address got through");
  bloom_free(&firewall);
  return 0;
}
