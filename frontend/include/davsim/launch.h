// What frontend/source/syntax.py turns `kernel<<<blocks, l2, stream>>>(arguments)` into.
#pragma once

namespace davsim {

struct Ignored {
  int64_t nothing = 0;
  Ignored() = default;
  template <class T> Ignored(const T&) {}
};

template <class T> T in_gm(T value) { return value; }
#ifdef DAVSIM_ADDRESS_SPACES
// The host's pointers have no address space, and the kernel's parameters mostly do.
template <class T> __gm__ T* in_gm(T* pointer) { return (__gm__ T*)(uint64_t)pointer; }
template <class T> __gm__ T* in_gm(__gm__ T* pointer) { return pointer; }
#endif

struct AnyPointer {
  uint64_t address;
  template <class T> operator T*() const { return (T*)address; }
};
template <class T> T in_any_space(T value) { return value; }
template <class T> AnyPointer in_any_space(T* pointer) { return {(uint64_t)pointer}; }

template <class Call, class... Arguments>
constexpr auto accepts(Call* call, Arguments... arguments) -> decltype((*call)(arguments...), char());
constexpr long accepts(...);

template <class Call> auto launcher(Call call) {
  return [call](auto... arguments) {
    if constexpr (sizeof accepts(&call, in_gm(arguments)...) == 1) call(in_gm(arguments)...);
    else if constexpr (sizeof accepts(&call, arguments...) == 1) call(arguments...);
    else call(in_any_space(arguments)...);
  };
}

}  // namespace davsim

// Holds the configuration for the call of a kernel that follows. Returns 0.
extern "C" int davsim_configure(int64_t blocks, davsim::Ignored l2 = {}, void* stream = nullptr);
