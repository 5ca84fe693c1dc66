// Linked into every host program. It hands each acl call and each launch to Python, and until that returns does as it
// is told with the program's memory. process.py is the other end.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "acl/acl.h"
#include "acl/acl_rt_compile.h"
#include "aclnn/aclnn_base.h"
#include "runtime/rt.h"

enum command { RETURN, READ, WRITE, MAP, RETIRE, FLUSH };

static int channel = -1, fault_channel = -1;
static pthread_mutex_t one_call = PTHREAD_MUTEX_INITIALIZER;
static __thread const char* site = "";
static __thread struct { const char* site; int64_t blocks, stream; } configured;

static void die_at(int number, const void* address) {
  if (fault_channel >= 0) (void)write(fault_channel, &address, sizeof address);
  signal(number, SIG_DFL);
  raise(number);
}

static void on_fault(int number, siginfo_t* info, void* unused) { die_at(number, info->si_addr); }

static void disconnect(void) {
  close(channel), close(fault_channel);
  channel = fault_channel = -1;
}

__attribute__((constructor(101))) static void connect_channels(void) {
  const char* numbers = getenv("DAVSIM_CHANNELS");
  if (!numbers || sscanf(numbers, "%d,%d", &channel, &fault_channel) != 2) return;
  unsetenv("DAVSIM_CHANNELS");
  fcntl(channel, F_SETFD, FD_CLOEXEC), fcntl(fault_channel, F_SETFD, FD_CLOEXEC);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pthread_atfork(NULL, NULL, disconnect);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
}

static void transfer(int sends, const void* data, int64_t size) {
  while (size > 0) {
    const int64_t done = sends ? send(channel, data, size, MSG_NOSIGNAL) : recv(channel, (void*)data, size, 0);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0 && errno == EFAULT) die_at(SIGSEGV, data);
    if (done <= 0) {
      fputs("davsim: only the process that `davsim exec` started can use the device\n", stderr);
      _exit(2);
    }
    data = (const char*)data + done, size -= done;
  }
}

int64_t davsim_call(const char* name, int64_t count, const int64_t* words) {
  pthread_mutex_lock(&one_call);
  const int64_t sizes[] = {strlen(name), strlen(site), 8 * count};
  transfer(1, sizes, sizeof sizes);
  transfer(1, name, sizes[0]), transfer(1, site, sizes[1]), transfer(1, words, sizes[2]);
  site = "";
  struct { int64_t command; char* address; int64_t size; } order;
  while (transfer(0, &order, sizeof order), order.command != RETURN) {
    int64_t answer = 0;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (order.command == READ || order.command == WRITE) transfer(order.command == READ, order.address, order.size);
    if (order.command == MAP) answer = (int64_t)mmap(NULL, order.size, PROT_READ | PROT_WRITE, flags, -1, 0);
    // The addresses are kept out of use, so that a later use of them can be told from that of a newer allocation.
    if (order.command == RETIRE) mmap(order.address, order.size, PROT_NONE, flags | MAP_FIXED, -1, 0);
    if (order.command == FLUSH) fflush(stdout);
    transfer(1, &answer, sizeof answer);
  }
  pthread_mutex_unlock(&one_call);
  return (int64_t)order.address;
}

// stubs.py plants the calls of these two.

void davsim_at(const char* file_and_line) { site = file_and_line; }

void davsim_kernel(int64_t unit, int64_t kernel, int64_t count, ...) {
  int64_t words[4 + count];
  words[0] = unit, words[1] = kernel, words[2] = configured.blocks, words[3] = configured.stream;
  va_list addresses;
  va_start(addresses, count);
  for (int64_t i = 0; i < count; ++i) words[4 + i] = (int64_t)va_arg(addresses, void*);
  va_end(addresses);
  const char* name = configured.site ? "launch" : "plain_call";
  site = configured.site ? configured.site : "";
  configured.site = NULL;
  davsim_call(name, 4 + count, words);
}

int davsim_configure(int64_t blocks, int64_t l2, void* stream) {
  configured.site = site, configured.blocks = blocks, configured.stream = (int64_t)stream;
  return 0;
}

float aclFloat16ToFloat(aclFloat16 value) { return (union { aclFloat16 bits; _Float16 half; }){value}.half; }
aclFloat16 aclFloatToFloat16(float value) { return (union { _Float16 half; aclFloat16 bits; }){value}.bits; }

// calls.py writes the bodies of the other calls that the headers declare.
