#include "layoutcheck/tensor/validate.h"

#include <set>

#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

using enum Profile;

TEST(Validate, NoOrderOrStridesMeansRowMajor) {
  EXPECT_EQ(must(validate_tensor_layout({2, 3, 4})),
            (Layout{{2, 3, 4}, {0, 1, 2}, {12, 4, 1}, 24}));
}

TEST(Validate, RankZeroHasOneElement) { EXPECT_EQ(must(validate_tensor_layout({})).numel, 1); }

TEST(Validate, StridesGiveTheOrderAndTiesKeepIndexOrder) {
  EXPECT_EQ(must(validate_tensor_layout({8, 1, 3, 3}, {}, {9, 1, 3, 1})).dim_order,
            (Dims{0, 2, 1, 3}));
}

TEST(Validate, ASizeOfZeroCountsAsOneInStrides) {
  EXPECT_EQ(must(validate_tensor_layout({2, 0, 3})).strides, (Dims{3, 3, 1}));
}

TEST(Validate, TheStrideOfASizeOneDimIsReplaced) {
  EXPECT_EQ(must(validate_tensor_layout({1, 3}, {0, 1}, {-7, 1})).strides, (Dims{3, 1}));
}

TEST(Validate, AnErrorCarriesTheDimAndBothValues) {
  EXPECT_EQ(validate_tensor_layout({2, 3}, {}, {4, 1}).error(),
            (Error{Reason::StrideMismatch, 0, 4, 3}));
}

TEST(Validate, ListsOfAnotherLengthAreRefused) {
  EXPECT_EQ(verdict(validate_tensor_layout({2, 3}, {0})), "dim-order-length");
  EXPECT_EQ(verdict(validate_tensor_layout({2, 3}, {}, {1})), "strides-length");
}

TEST(Validate, TheRankLimitIsSixteen) {
  EXPECT_EQ(verdict(validate_tensor_layout(std::vector<std::int64_t>(16, 1))), "accepted");
  EXPECT_EQ(verdict(validate_tensor_layout(std::vector<std::int64_t>(17, 1))), "rank-limit");
}

TEST(Validate, TheOrderIsJudgedBeforeAnyNarrowing) {
  EXPECT_EQ(verdict(validate_tensor_layout({2, 3}, {256, 1})), "dim-order-invalid");
}

TEST(Validate, TheRunningProductMustFitEvenIfALaterSizeIsZero) {
  EXPECT_EQ(verdict(validate_tensor_layout({65536, 65536, 0}, {}, {}, Portable32)),
            "numel-overflow");
  EXPECT_EQ(verdict(validate_tensor_layout({65536, 0, 65536}, {}, {}, Portable32)), "accepted");
}

TEST(Validate, AStrideMustFitTheProfileOnASizeOneDimToo) {
  EXPECT_EQ(verdict(validate_tensor_layout({1, 65536, 32768}, {}, {}, Portable)),
            "stride-overflow");
  EXPECT_EQ(verdict(validate_tensor_layout({1, 65536, 32768}, {1, 2, 0}, {}, Portable)),
            "accepted");
  EXPECT_EQ(verdict(validate_tensor_layout({1, 65536, 32768}, {}, {}, Aten)), "accepted");
}

TEST(Validate, ASizeOutsideItsTypeCannotBePassed) {
  EXPECT_EQ(verdict(validate_tensor_layout({2147483648}, {}, {}, Portable)), "value-range");
}

TEST(ValidateTyped, ReturnsTheByteCountAndWantsExactlyThatBuffer) {
  EXPECT_EQ(validate_tensor_layout({2, 3}, {}, {}, ScalarType::Half, 12), 12);
  EXPECT_EQ(validate_tensor_layout({2, 3}, {}, {}, ScalarType::Half, 13).error(),
            (Error{Reason::BufferSize, Error::kNoDim, 13, 12}));
}

TEST(ValidateTyped, TheByteCountMustFitTheProfile) {
  EXPECT_EQ(verdict(validate_tensor_layout({1 << 30}, {}, {}, ScalarType::Float, {}, Portable32)),
            "nbytes-overflow");
}

TEST(ValidateTyped, AnInvalidDtypeNumberIsAnError) {
  for (const int number : {-1, 30, 127}) {
    EXPECT_EQ(verdict(validate_tensor_layout({2}, {}, {}, static_cast<ScalarType>(number))),
              "dtype-invalid");
  }
}

TEST(Error, EachReasonHasAMessageOfItsOwn) {
  std::set<std::string> messages;
  for (const Reason reason : kAll<Reason>) messages.insert(Error{reason, 1, 2, 3}.message());
  EXPECT_EQ(messages.size(), kCountOf<Reason>);
}

}  // namespace
}  // namespace layoutcheck
