// Looking into the emulator from a test.
#pragma once

#include <dlfcn.h>

#include "emulator/counts.hpp"
#include "support/devices.hpp"

namespace gramian::test {

template <class T>
T& from_emulator(const char* function) {
  void* module = dlopen((root() / "lib/libgramian_emulator.so").c_str(), RTLD_NOW);
  return *reinterpret_cast<T* (*)()>(dlsym(module, function))();
}

inline emulator::Counts& emulator_counts() { return from_emulator<emulator::Counts>("gramian_emulator_counts"); }
inline emulator::Machine& emulator_machine() { return from_emulator<emulator::Machine>("gramian_emulator_machine"); }

// A test that may change the emulated machine. It is put back afterwards.
class OnEmulator : public OnDevice {
 protected:
  void TearDown() override {
    if (!IsSkipped()) emulator_machine() = {};
  }
};

}  // namespace gramian::test
