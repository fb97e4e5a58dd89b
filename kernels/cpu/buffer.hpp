#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include "common/huge_pages.hpp"
#include "common/portable.hpp"

namespace gramian::backend::cpu {

// An uninitialised array, aligned for any vector. Its pages cost nothing until they are touched.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) { reserve(size); }

  // Growing loses the contents.
  T* reserve(Index size) {
    if (size > capacity_) {
      const std::size_t bytes = size * sizeof(T);
      const bool large = bytes >= huge_page;
      const auto alignment = static_cast<std::align_val_t>(large ? huge_page : 64);
      capacity_ = 0;
      data_.reset();
      data_ = {static_cast<T*>(::operator new(bytes, alignment)), Release{alignment}};
      capacity_ = size;
      advise_huge_pages(data_.get(), bytes);
    }
    return data();
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  T& operator[](Index i) const { return data()[i]; }

 private:
  struct Release {
    std::align_val_t alignment;
    void operator()(T* data) const { ::operator delete(data, alignment); }
  };
  std::unique_ptr<T, Release> data_;
  Index capacity_ = 0;
};

}  // namespace gramian::backend::cpu
