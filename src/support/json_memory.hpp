#pragma once

#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>

#include <cstddef>
#include <new>

namespace opvet {

/// RapidJSON writes through whatever its allocator returns, so running out of memory has to throw.
struct JsonAllocator : rapidjson::CrtAllocator {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): that is how RapidJSON finds it.
  void* Realloc(void* old, std::size_t old_size, std::size_t size) {
    void* const memory = CrtAllocator::Realloc(old, old_size, size);
    if (memory == nullptr && size > 0) throw std::bad_alloc();
    return memory;
  }
};

using JsonBuffer = rapidjson::GenericStringBuffer<rapidjson::UTF8<>, JsonAllocator>;
using JsonReader = rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, JsonAllocator>;

}  // namespace opvet
