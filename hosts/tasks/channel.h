// A task runtime's end of the channel to davsim. channel.py is the other.
#pragma once
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace davsim {

inline int channel = -1;

// Sends a line of fields that tabs separate, and waits for the answer.
__attribute__((format(printf, 1, 2))) inline int64_t ask(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vdprintf(channel, format, arguments);
  va_end(arguments);
  int64_t answer = 0;
  if (write(channel, "\n", 1) != 1 || read(channel, &answer, sizeof answer) != sizeof answer) _exit(1);
  return answer;
}

// Maps the graph's memory where its kernels see it.
inline bool connect(int socket, int memory, int64_t base, int64_t size_bytes) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // It may be stopped, or in a loop, when davsim is killed.
  channel = socket;
  void* wanted = reinterpret_cast<void*>(base);
  return mmap(wanted, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, memory, 0) == wanted;
}

// Room in that memory for the arguments of tasks, in whole cache lines.
inline void* room(int64_t size_bytes) {
  constexpr int64_t chunk_bytes = 16 << 20;
  static int64_t next = 0, left = 0;
  size_bytes = (size_bytes / 64 + 1) * 64;
  if (size_bytes > left) {
    left = size_bytes > chunk_bytes ? size_bytes : chunk_bytes;
    next = ask("room\t%ld", left);
  }
  next += size_bytes, left -= size_bytes;
  return reinterpret_cast<void*>(next - size_bytes);
}

}  // namespace davsim
