#pragma once

#include <memory>
#include <vector>

#include "fuzz/targets/target.h"
#include "layoutcheck/device/allocator.h"
#include "layoutcheck/tensor/tensor.h"

namespace layoutcheck {

/// Runs cases on the tensor library, in this process. Tests plant bugs by overriding its calls.
class CoreTarget : public LocalTarget {
 public:
  /// `to` steps use `device`, or with null a simulated one.
  explicit CoreTarget(StrideRule factory_strides = wrapped_strides,
                      std::shared_ptr<DeviceAllocator> device = nullptr);

  Outcome run_one(const Case& test, DataUse data);

  /// The tensor that a case ends with. It may borrow a buffer that lasts until the next case.
  Result<TensorPtr> final_tensor(const Case& test, DataUse data);

 protected:
  void answer_case(const Case& test, DataUse data, Outcome& outcome) override;
  virtual void validate(const Case& test, Outcome& outcome);
  virtual Result<TensorPtr> make(const Case& test, const Context& context);
  virtual Result<TensorPtr> apply(const TensorPtr& tensor, const Step& step);

 private:
  Result<TensorPtr> start(const Case& test, DataUse data);
  void run_chain(const Case& test, DataUse data, Outcome& outcome);

  StrideRule factory_strides_;
  std::shared_ptr<DeviceAllocator> device_;
  std::vector<std::uint8_t> borrowed_;
};

/// Says that a tensor was made, with this layout.
void report_layout(const Layout& layout, Outcome& outcome);

}  // namespace layoutcheck
