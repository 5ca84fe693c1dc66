// VTA's driver interface. DRAM is memory shared with a davsim process, which is told of each allocation and each run.
// The build defines DAVSIM_COMMAND, the arguments that start that process.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define DRAM_BYTES (1ull << 32)
enum request { ALLOCATE, RELEASE, RUN };  // As in hosts/vta/driver.py
enum { SERVER_SOCKET = 3, SERVER_DRAM = 4 };

extern char** environ;
static char* dram;
static int server = -1;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static _Noreturn void fail(const char* what) {
  fprintf(stderr, "davsim's VTA driver: %s\n", what);
  exit(2);
}

static void start_server(void) {
  char* command[] = {DAVSIM_COMMAND, NULL};
  int ends[2];
  pid_t child;
  const int memory = memfd_create("vta-dram", MFD_CLOEXEC);
  if (memory < 0 || ftruncate(memory, DRAM_BYTES) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
    fail("cannot make its memory");
  dram = mmap(NULL, DRAM_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, memory, 0);
  // Copies above the two numbers that they are to take, so that neither overwrites the other.
  const int handed[] = {fcntl(ends[1], F_DUPFD_CLOEXEC, 10), fcntl(memory, F_DUPFD_CLOEXEC, 10)};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, handed[0], SERVER_SOCKET);
  posix_spawn_file_actions_adddup2(&actions, handed[1], SERVER_DRAM);
  if (dram == MAP_FAILED || posix_spawn(&child, command[0], &actions, NULL, command, environ))
    fail("cannot start the Python that built this library; build it again");
  posix_spawn_file_actions_destroy(&actions);
  close(handed[0]), close(handed[1]), close(ends[1]), close(memory);
  server = ends[0];
}

static int64_t ask(enum request request, int64_t first, int64_t second) {
  const int64_t message[] = {request, first, second};
  int64_t answer;
  pthread_mutex_lock(&turn);
  if (server < 0) start_server();
  if (send(server, message, sizeof message, MSG_NOSIGNAL) != sizeof message ||
      recv(server, &answer, sizeof answer, MSG_WAITALL) != sizeof answer)
    fail("the simulator has stopped");
  pthread_mutex_unlock(&turn);
  return answer;
}

// There is one device, and its buffers keep their contents between runs, which the runtime's micro-op cache relies on.
void* VTADeviceAlloc(void) { return &server; }
void VTADeviceFree(void* device) {}

int VTADeviceRun(void* device, uint32_t instructions, uint32_t count, uint32_t wait_cycles) {
  return ask(RUN, instructions, count);
}

void* VTAMemAlloc(size_t size, int cached) {
  const int64_t address = ask(ALLOCATE, size, 0);
  return address ? dram + address : NULL;
}

void VTAMemFree(void* buffer) {
  if (buffer) ask(RELEASE, (char*)buffer - dram, 0);
}

uint32_t VTAMemGetPhyAddr(void* buffer) { return (char*)buffer - dram; }
void VTAMemCopyFromHost(void* to, const void* from, size_t size) { memcpy(to, from, size); }
void VTAMemCopyToHost(void* to, const void* from, size_t size) { memcpy(to, from, size); }

// The memory is shared, so the simulator sees what the host does.
void VTAFlushCache(void* buffer, uint32_t address, int size) {}
void VTAInvalidateCache(void* buffer, uint32_t address, int size) {}
