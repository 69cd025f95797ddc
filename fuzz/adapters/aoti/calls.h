#pragma once

#include "fuzz/adapters/aoti/library.h"
#include "fuzz/targets/target.h"

namespace layoutcheck::aoti {

/// Makes each case's calls through the C interface, with every tensor on one device.
class AotiTarget final : public LocalTarget {
 public:
  /// Throws `CannotRun` if the library cannot put a tensor on the device.
  AotiTarget(const std::string& file, Device device);

 protected:
  void answer_case(const Case& test, DataUse data, Outcome& outcome) override;

 private:
  class Chain;

  Library library_;
  Device device_;
  bool takes_negative_strides_ = false;
};

}  // namespace layoutcheck::aoti
