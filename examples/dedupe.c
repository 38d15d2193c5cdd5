/* Usage: dedupe [WINDOW] <input >output
 * Copies lines, and leaves out those that came before: at any time, or among the last WINDOW lines.
 * About one new line in a billion is taken for a repeat. */
#include "example.h"

#include <errno.h>
#include <string.h>

static const double ERROR_RATE = 1e-9;

int main(int argc, char **argv) {
  struct bloom seen;
  if (argc > 2) fail("usage", "dedupe [WINDOW] <input >output");
  if (argc == 2) MUST(bloomx_init_window(&seen, parse_number(argv[1], 1, 1e12), ERROR_RATE));
  else MUST(bloomx_init_growing(&seen, 10000, ERROR_RATE));

  char *line = NULL;
  size_t room = 0;
  for (ssize_t len, number = 0; (len = getline(&line, &room, stdin)) > 0; number++) {
    /* A line's ending and a byte order mark are copied, but are no part of its key. */
    size_t start = number == 0 && strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0, end = len;
    if (number == 0 && (strncmp(line, "\xff\xfe", 2) == 0 || strncmp(line, "\xfe\xff", 2) == 0)) fail("input", "is UTF-16; save it as UTF-8");
    if (end > start && line[end - 1] == '\n') end--;
    if (end > start && line[end - 1] == '\r') end--;
    if (MUST(bloomx_add_many(&seen, line + start, end - start, 1, NULL)) == 0) fwrite(line, 1, len, stdout);
  }
  if (!feof(stdin)) fail("input", strerror(errno));
  if (fflush(stdout) || ferror(stdout)) fail("output", strerror(errno));
  free(line);
  bloom_free(&seen);
  return 0;
}
