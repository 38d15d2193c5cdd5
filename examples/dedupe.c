/* Usage: dedupe [LINES | SECONDSs] [STATE] <input >output
 * Copies lines, and leaves out those that came before: at any time, among the last LINES lines, or within the last
 * SECONDS, as in "dedupe 60s". With a limit, the file STATE remembers lines from one run to the next.
 * About one new line in a billion is taken for a repeat. */
#include "example.h"

#include <errno.h>
#include <string.h>

static const double ERROR_RATE = 1e-9;
/* The rate holds if no span of a timed window brings more distinct lines than this. */
static const uint64_t LINES_PER_SPAN = 1000000;

/* The wall clock, since the state outlives a reboot. */
static uint64_t milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (uint64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv) {
  struct bloom seen;
  struct bloomx_params params = {.kind = argc > 1 ? BLOOMX_WINDOW : BLOOMX_GROWING, .entries = 10000, .error = ERROR_RATE};
  if (argc > 3) fail("usage", "dedupe [LINES | SECONDSs] [STATE] <input >output");
  if (argc > 1) {
    char *unit = strchr(argv[1], 's');
    if (unit && unit[1] == '\0') {
      *unit = '\0';
      params.entries = LINES_PER_SPAN, params.span = 1000 * parse_number(argv[1], 0.001, 1e9);
    } else {
      params.entries = parse_number(argv[1], 1, 1e12);
    }
  }
  if (argc == 3) MUST(bloomx_open(&seen, argv[2], &params));
  else MUST(bloomx_init(&seen, &params));

  char *line = NULL;
  size_t room = 0;
  for (ssize_t len, number = 0; (len = getline(&line, &room, stdin)) > 0; number++) {
    /* A line's ending and a byte order mark are copied, but are no part of its key. */
    size_t start = number == 0 && strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0, end = len;
    if (number == 0 && (strncmp(line, "\xff\xfe", 2) == 0 || strncmp(line, "\xfe\xff", 2) == 0)) fail("input", "is UTF-16; save it as UTF-8");
    if (end > start && line[end - 1] == '\n') end--;
    if (end > start && line[end - 1] == '\r') end--;
    if (params.span) MUST(bloomx_advance_to(&seen, milliseconds()));
    if (MUST(bloomx_add_many(&seen, line + start, end - start, 1, NULL)) == 0) fwrite(line, 1, len, stdout);
  }
  if (!feof(stdin)) fail("input", strerror(errno));
  if (fflush(stdout) || ferror(stdout)) fail("output", strerror(errno));
  free(line);
  bloom_free(&seen);
  return 0;
}
