/* Files on Windows, which has no fork: the program starts itself again for each other process. */
#include "check.h"

#include <dirent.h>
#include <process.h>

enum { KILLS = 30, ENTRIES = 300000, WORKERS = 3 };

static const struct bloomx_params LIVE = {.entries = ENTRIES, .error = 0.01};
static const char *program;

static HANDLE start(const char *job, const char *argument) {
  intptr_t process = _spawnl(_P_NOWAIT, program, "program", job, argument, NULL);
  CHECK(process != -1);
  return (HANDLE)process;
}

static DWORD finish(HANDLE process) {
  DWORD code;
  CHECK(WaitForSingleObject(process, 120000) == WAIT_OBJECT_0 && GetExitCodeProcess(process, &code) && CloseHandle(process));
  return code;
}

static int drafts(void) {
  int count = 0;
  DIR *folder = opendir(".");
  for (struct dirent *entry; (entry = readdir(folder));) count += strncmp(entry->d_name, ".bloom-save-", 12) == 0;
  closedir(folder);
  return count;
}

static void names_are_utf8_and_bytes_stay_bytes(void) {
  struct bloom filter = holding(BLOOMX_CLASSIC, 1000, 0, 0), loaded;
  char *name = "b\xc3\xbc" "ch\xe2\x82\xac\xf0\x9f\x8c\xb8";
  /* Text mode would add a byte to each of the first, and stop at the second. */
  memset(filter.bf, '\n', filter.bytes), filter.bf[9] = 0x1a;
  CHECK(bloom_save(&filter, name) == 0 && bloom_save(&filter, name) == 0 && bloom_load(&loaded, name) == 0);
  CHECK(memcmp(loaded.bf, filter.bf, filter.bytes) == 0);
  CHECK(MoveFileW(L"b\u00fcch\u20ac\U0001f338", L"plain") && status_of("plain").st_size == ARRAY_AT + 1199);
  CHECK(bloom_save(&filter, "b\xfc" "ch") == 1 && errno == EILSEQ && bloom_save(&filter, "NUL") == 0);
  CHECK(CreateDirectoryA("folder", NULL) && bloom_save(&filter, "folder\\file") == 0 && bloom_save(&filter, "folder/file") == 0);
  CHECK(bloom_save(&filter, "folder") == 1 && errno == EACCES && drafts() == 0);
}

static void saves_beside_open_files(void) {
  struct bloom old = holding(BLOOMX_BLOCKED, 100000, 0, 1000), new = holding(BLOOMX_BLOCKED, 1000, 1000, 2000), view;
  CHECK(bloom_save(&old, "file") == 0 && bloomx_map(&view, "file") == 0);
  CHECK(bloom_save(&new, "file") == 1 && errno == EBUSY && holds_range(&view, 0, 1000));
  bloom_free(&view);
  /* The program's own handle bars a rename, so this one is written in place. */
  FILE *held = fopen("file", "rb");
  CHECK(held && bloom_save(&new, "file") == 0 && fclose(held) == 0 && file_holds("file", 1000, 2000) && drafts() == 0);
}

static void processes_share_a_live_file(void) {
  HANDLE workers[WORKERS];
  struct bloom ours;
  for (int worker = 0; worker < WORKERS; worker++) workers[worker] = start("add", (char[]){'0' + worker, 0});
  CHECK(bloomx_open(&ours, "live", &LIVE) == 0);
  for (int worker = 0; worker < WORKERS; worker++) CHECK(finish(workers[worker]) == 0);
  CHECK(holds_range(&ours, 0, WORKERS * 50000) && bloomx_sync(&ours) == 0 && file_holds("live", 0, WORKERS * 50000));
  CHECK(bloom_save(&ours, "live") == 1 && errno == EBUSY && bloom_save(&ours, "snapshot") == 0 && drafts() == 0);
  bloom_free(&ours);
  CHECK(bloomx_open(&ours, "snapshot", &LIVE) == 0 && holds_range(&ours, 0, 1000) && bloom_save(&ours, "live") == 0);
}

static void keep_saving(void) {
  struct bloom filters[2];
  CHECK(bloom_load(&filters[0], "first") == 0 && bloom_load(&filters[1], "second") == 0);
  write_file("started", "", 0);
  for (int turn = 0;; turn++) CHECK(bloom_save(&filters[turn % 2], "file") == 0);
}

static void a_kill_leaves_the_old_file_or_the_new(void) {
  struct bloom filters[2] = {holding(BLOOMX_CLASSIC, ENTRIES, 0, 20000), holding(BLOOMX_BLOCKED, ENTRIES / 2, 20000, 40000)};
  uint64_t random = 1;
  CHECK(bloom_save(&filters[0], "first") == 0 && bloom_save(&filters[1], "second") == 0 && bloom_save(&filters[0], "file") == 0);
  for (int round = 0; round < KILLS; round++) {
    HANDLE saver = start("save", NULL);
    while (!DeleteFileA("started")) CHECK(WaitForSingleObject(saver, 1) == WAIT_TIMEOUT);
    /* A load beside the saves gets one whole filter. */
    struct bloom loaded;
    CHECK(bloom_load(&loaded, "file") == 0 && (holds_range(&loaded, 0, 20000) || holds_range(&loaded, 20000, 40000)));
    bloom_free(&loaded);
    Sleep(next_random(&random) % 20);
    CHECK(TerminateProcess(saver, 9) && finish(saver) == 9);
    CHECK(same_files("file", "first") || same_files("file", "second"));
  }
}

int main(int argc, char **argv) {
  program = argv[0];
  if (argc == 2) keep_saving();
  if (argc == 3) {
    struct bloom theirs;
    CHECK(bloomx_open(&theirs, "live", &LIVE) == 0);
    add_range(&theirs, atoi(argv[2]) * 50000, (atoi(argv[2]) + 1) * 50000);
    return 0;
  }
  names_are_utf8_and_bytes_stay_bytes();
  saves_beside_open_files();
  processes_share_a_live_file();
  a_kill_leaves_the_old_file_or_the_new();
  return 0;
}
