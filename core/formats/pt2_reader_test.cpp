#include "layoutcheck/formats/pt2_reader.h"

#include "layoutcheck/formats/size_expression.h"
#include "layoutcheck/formats/stack_trace.h"
#include "layoutcheck/test_support.h"

namespace layoutcheck {
namespace {

constexpr std::string_view kSymbol = "Symbol('s7', positive=True, integer=True)";

TEST(SizeExpression, GivesTheFactorAndOffsetOfEachLinearForm) {
  const std::string symbol(kSymbol);
  for (const auto& [text, factor, offset] :
       {std::tuple(symbol, 1, 0), std::tuple("Mul(Integer(4), " + symbol + ")", 4, 0),
        std::tuple("Add(" + symbol + ", Integer(-1))", 1, -1),
        std::tuple("Add(Mul(Integer(2), " + symbol + "), Integer(3))", 2, 3)}) {
    const LinearSize size = parse_linear_size(text).value();
    EXPECT_EQ(std::tuple(size.symbol, size.factor, size.offset), std::tuple("s7", factor, offset));
    EXPECT_TRUE(is_plain_expression(text));
    for (std::size_t length = 0; length < text.size(); ++length) {
      EXPECT_FALSE(parse_linear_size(text.substr(0, length))) << text << length;
    }
  }
}

TEST(SizeExpression, ThatIsOtherPythonIsNotPlain) {
  for (const char* const text : {"open('s1')", "Symbol('s1').func", "S('exit()')", "__import__(1)",
                                 "Integer(\"1\")", "[1]", "exec==1", "Symbol('s1"}) {
    EXPECT_FALSE(is_plain_expression(text)) << text;
  }
  EXPECT_TRUE(is_plain_expression("FloorDiv(Float('1.5e-3', precision=53), Max(u0, -int_oo))"));
}

TEST(StackTrace, GivesTheInnermostFrameThatIsNotPyTorchs) {
  const std::string own = "File \"/a/torch/nn/modules/conv.py\", line 9, in forward\n  return y\n";
  EXPECT_EQ(users_frame("File \"a.py\", line 1, in forward\n  f(x)\n"
                        "  File \"my torch/b.py\", line 22, in forward\r\n  x = c(x)\r\n  ^^^\n" +
                        own),
            (SourceLine{"my torch/b.py", 22, "x = c(x)"}));
  EXPECT_EQ(users_frame(own).line, 9);
  EXPECT_EQ(users_frame(""), SourceLine());
}

TEST(ExportedProgram, WithCompiledCodeOrObjectsIsRefusedUnread) {
  const std::string graph(kGraphRecord);
  const auto refusal = [](const std::vector<std::string>& records, std::string_view constants) {
    return parse_exported_program(records, "{}", constants).error();
  };
  EXPECT_TRUE(refusal({graph, "data/aotinductor/model/a.so"}, "").contains("compiled code"));
  EXPECT_TRUE(refusal({graph, "models/other.json"}, "").contains("several"));
  EXPECT_TRUE(refusal({graph}, R"({"config": {"a": {"path_name": "opaque_obj_0"}}})")
                  .contains("more than tensors"));
  EXPECT_TRUE(refusal({graph}, "").contains("damaged"));
}

}  // namespace
}  // namespace layoutcheck
