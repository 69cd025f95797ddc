#include <layoutcheck/tensor.h>

int main() {
  const auto tensor = layoutcheck::zeros({2, 3});
  return tensor && (*tensor)->stride(0) == 3 && !layoutcheck::zeros({-1}) ? 0 : 1;
}
