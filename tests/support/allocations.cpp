#include "support/allocations.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

#ifdef __linux__
#include <malloc.h>
#endif

namespace {

std::atomic<bool> watching{false};
std::atomic<std::size_t> allocations{0};
std::atomic<std::ptrdiff_t> bytes_in_use{0};
std::atomic<std::ptrdiff_t> peak{0};

}  // namespace

namespace support {

AllocationCounter::AllocationCounter() {
  allocations = 0;
  bytes_in_use = 0;
  peak = 0;
  watching = true;
}

AllocationCounter::~AllocationCounter() { watching = false; }

std::size_t AllocationCounter::count() const { return allocations; }

std::size_t AllocationCounter::peak_bytes() const { return static_cast<std::size_t>(peak); }

}  // namespace support

#ifdef __linux__
namespace {

void* gained(void* block) {
  if (watching && block != nullptr) {
    ++allocations;
    const std::ptrdiff_t level = bytes_in_use +=
        static_cast<std::ptrdiff_t>(malloc_usable_size(block));
    for (std::ptrdiff_t seen = peak; seen < level && !peak.compare_exchange_weak(seen, level);) {
    }
  }
  return block;
}

void* lost(void* block) {
  if (watching) bytes_in_use -= static_cast<std::ptrdiff_t>(malloc_usable_size(block));
  return block;
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

}  // namespace

// The linker's --wrap=f sends calls of f to __wrap_f, and calls of __real_f to f.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
void* __real_malloc(std::size_t size);
void* __real_calloc(std::size_t count, std::size_t size);
void* __real_realloc(void* block, std::size_t size);
void* __real_aligned_alloc(std::size_t alignment, std::size_t size);
int __real_posix_memalign(void** block, std::size_t alignment, std::size_t size);
void __real_free(void* block);

void* __wrap_malloc(std::size_t size) { return gained(__real_malloc(size)); }
void* __wrap_calloc(std::size_t count, std::size_t size) {
  return gained(__real_calloc(count, size));
}
void* __wrap_realloc(void* block, std::size_t size) {
  return gained(__real_realloc(lost(block), size));
}
void* __wrap_aligned_alloc(std::size_t alignment, std::size_t size) {
  return gained(__real_aligned_alloc(alignment, size));
}
int __wrap_posix_memalign(void** block, std::size_t alignment, std::size_t size) {
  const int error = __real_posix_memalign(block, alignment, size);
  if (error == 0) gained(*block);
  return error;
}
void __wrap_free(void* block) { __real_free(lost(block)); }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

void* operator new(std::size_t size) { return or_throw(std::malloc(size)); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto unit = static_cast<std::size_t>(alignment);
  return or_throw(std::aligned_alloc(unit, (size + unit - 1) / unit * unit));
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}

// The standard library's array forms come down to those above, but a sanitizer's do not.
void* operator new[](std::size_t size) { return operator new(size); }
void* operator new[](std::size_t size, const std::nothrow_t& tag) noexcept {
  return operator new(size, tag);
}
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete[](void* block, std::size_t /*size*/) noexcept { std::free(block); }
#endif
