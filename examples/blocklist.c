/* Usage: blocklist FILE
 * Loads a text file of keys, one a line, into a classic and a blocked filter, and measures both. */
#include "example.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

enum { QUERIES = 1000000, LIBBLOOM_LEAST_ENTRIES = 1000 };
static const double ERROR_RATE = 0.01;

static char *read_text(const char *path, size_t *len) {
  FILE *file = fopen(path, "rb");
  char *text = NULL;
  if (!file) fail(path, strerror(errno));
  for (size_t room = 1 << 16; !feof(file); room *= 2) {
    text = resize(text, room + 1);
    *len += fread(text + *len, 1, room - *len, file);
    if (ferror(file)) fail(path, strerror(errno));
  }
  fclose(file);
  if (memchr(text, 0, *len)) fail(path, "holds NUL bytes; if it is UTF-16, save it as UTF-8");
  text[*len] = 0;
  return text;
}

/* Any line ending serves. A byte order mark, blanks around a key and empty lines are left out. */
static struct bloomx_key *split_lines(char *text, size_t *count) {
  struct bloomx_key *keys = NULL;
  size_t room = 0;
  if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
  for (char *line = strtok(text, "\r\n"); line; line = strtok(NULL, "\r\n")) {
    line += strspn(line, " \t");
    size_t len = strlen(line);
    while (len && strchr(" \t", line[len - 1])) len--;
    if (*count == room) keys = resize(keys, (room = 2 * room + 1024) * sizeof *keys);
    if (len) keys[(*count)++] = (struct bloomx_key){line, len};
  }
  return keys;
}

static int compare_keys(const void *one, const void *other) {
  const struct bloomx_key *a = one, *b = other;
  return a->len != b->len ? (a->len > b->len) - (a->len < b->len) : memcmp(a->data, b->data, a->len);
}

/* A filter is sized for distinct keys. Returns how many there are, and moves them to the front. */
static size_t drop_repeats(struct bloomx_key *keys, size_t count) {
  size_t distinct = 1;
  qsort(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 1; i < count; i++)
    if (compare_keys(&keys[distinct - 1], &keys[i])) keys[distinct++] = keys[i];
  return distinct;
}

/* Back to back again, so that the times are not those of fetching the keys. */
static char *gather(struct bloomx_key *keys, size_t count, size_t most_bytes) {
  char *text = resize(NULL, most_bytes), *end = text;
  for (size_t i = 0; i < count; end += keys[i++].len) keys[i].data = memcpy(end, keys[i].data, keys[i].len);
  return text;
}

/* Nothing here depends on the kind of filter. */
static void measure(const char *name, struct bloom *filter, const struct bloomx_key *keys, size_t count) {
  double start = nanoseconds();
  for (size_t i = 0; i < count; i++) bloom_add(filter, keys[i].data, (int)keys[i].len);
  double added = nanoseconds();
  for (size_t i = 0; i < count; i++)
    if (bloom_check(filter, keys[i].data, (int)keys[i].len) != 1) fail(name, "lost a key");
  double checked = nanoseconds();
  if (MUST(bloomx_check_keys(filter, keys, count, NULL)) != (int64_t)count) fail(name, "lost a key");
  double batched = nanoseconds();

  /* No line holds a line break, so none of these was added. */
  long false_positives = 0;
  for (int i = 0; i < QUERIES; i++) {
    char absent[16];
    false_positives += bloom_check(filter, absent, snprintf(absent, sizeof absent, "\n%d", i));
  }
  printf("%-8s %10lu %15.3f%% %9.1f %9.1f %15.1f\n", name, filter->bytes, 100.0 * false_positives / QUERIES,
         (added - start) / count, (checked - added) / count, (batched - checked) / count);
  bloom_free(filter);
}

int main(int argc, char **argv) {
  if (argc != 2) fail("usage", "blocklist FILE");
  size_t len = 0, count = 0;
  char *text = read_text(argv[1], &len);
  if (len > INT_MAX) fail(argv[1], "is over 2 GiB");
  struct bloomx_key *keys = split_lines(text, &count);
  if (count == 0) fail(argv[1], "holds no key");

  size_t lines = count;
  count = drop_repeats(keys, count);
  char *gathered = gather(keys, count, len);
  printf("%zu distinct keys in %zu lines, at a requested error of %g%%\n", count, lines, 100 * ERROR_RATE);
  printf("%-8s %10s %16s %9s %9s %15s\n", "filter", "bytes", "false positives", "ns/add", "ns/check", "ns/batch check");
  struct bloom filter;
  if (bloom_init2(&filter, count < LIBBLOOM_LEAST_ENTRIES ? LIBBLOOM_LEAST_ENTRIES : count, ERROR_RATE)) fail("bloom_init2", "out of memory");
  measure("classic", &filter, keys, count);
  MUST(bloomx_init_blocked(&filter, count, ERROR_RATE));
  measure("blocked", &filter, keys, count);
  free(keys);
  free(text);
  free(gathered);
  return 0;
}
