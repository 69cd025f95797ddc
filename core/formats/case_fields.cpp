#include "layoutcheck/formats/case_fields.h"

#include <algorithm>
#include <charconv>

#include "layoutcheck/formats/json_fields.h"

namespace layoutcheck {
namespace {

// clang-format off
enum class CaseKey : std::uint8_t {
  Sizes, Profile, Op, DimOrder, Strides, Dtype, BufferBytes, StorageOffset, Dynamism, Then, Expect,
  Name, Note, Source, Data, Value, SourceDtype, Count, Low, High, ByteStrides, MemoryFormat, Typestr,
  Version, Descr, Schema,
};
// clang-format on
constexpr auto names(CaseKey) {
  return word_list("sizes", "profile", "op", "dim_order", "strides", "dtype", "buffer_bytes",
                   "storage_offset", "dynamism", "then", "expect", "name", "note", "source", "data",
                   "value", "source_dtype", "count", "low", "high", "byte_strides", "memory_format",
                   "typestr", "version", "descr", "$schema");
}

enum class StepKey : std::uint8_t { Op, Sizes, DimOrder, Strides, Dtype, Device };
constexpr auto names(StepKey) {
  return word_list("op", "sizes", "dim_order", "strides", "dtype", "device");
}

// clang-format off
enum class OutcomeKey : std::uint8_t {
  Verdict, Step, Reason, Sizes, DimOrder, Strides, Numel, Nbytes, Dtype, Device, Digest,
  EarlierDigests, Range, Elements, Overflow,
};
// clang-format on
constexpr auto names(OutcomeKey) {
  return word_list("verdict", "step", "reason", "sizes", "dim_order", "strides", "numel", "nbytes",
                   "dtype", "device", "digest", "earlier_digests", "range", "elements", "overflow");
}

constexpr auto kAliases = std::to_array<KeyAlias>({
    {"shape", "sizes"},
    {"size", "sizes"},
    {"dims", "sizes"},
    {"stride", "strides"},
    {"stridebytes", "byte_strides"},
    {"stridesinbytes", "byte_strides"},
    {"dimordering", "dim_order"},
    {"order", "dim_order"},
    {"scalartype", "dtype"},
    {"datatype", "dtype"},
    {"type", "dtype"},
    {"offset", "storage_offset"},
    {"shapedynamism", "dynamism"},
    {"nbytes", "buffer_bytes"},
    {"buffersize", "buffer_bytes"},
    {"steps", "then"},
    {"expected", "expect"},
    {"fillvalue", "value"},
});

double json_real(const Json& value) {
  if (!value.is_number()) {
    throw InputError(fmt::format("expected a number, and found {}", value.type_name()));
  }
  return value.get<double>();
}

template <class Read>
auto each(Read read, std::size_t limit) {
  return [=](const Json& list) {
    if (!list.is_array()) {
      throw InputError(fmt::format("expected a list, and found {}", list.type_name()));
    }
    if (list.size() > limit) {
      throw InputError(fmt::format("the list has more than {} entries", limit));
    }
    std::vector<decltype(read(list))> items;
    items.reserve(list.size());
    for (const Json& item : list) items.push_back(read(item));
    return items;
  };
}

Digest json_digest(const Json& value) {
  const std::string& text = json_text(value);
  std::uint64_t bits = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bits, 16);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw InputError(fmt::format("{} is not a 64-bit hexadecimal number", quote(text)));
  }
  return Digest(bits);
}

// Everything but the reason, which a file and a target give differently.
Outcome read_outcome(const Fields<OutcomeKey>& fields) {
  Outcome outcome;
  outcome.verdict = fields.get(OutcomeKey::Verdict, [](const Json& value) {
    return static_cast<Verdict>(
        parse_word(json_text(value), std::span(kNames<Verdict>).first(3), "verdict"));
  });
  outcome.step = fields.get(OutcomeKey::Step, json_integer);
  outcome.sizes = fields.get(OutcomeKey::Sizes, json_list);
  outcome.dim_order = fields.get(OutcomeKey::DimOrder, json_list);
  outcome.strides = fields.get(OutcomeKey::Strides, json_list);
  outcome.numel = fields.get(OutcomeKey::Numel, json_integer);
  outcome.nbytes = fields.get(OutcomeKey::Nbytes, json_integer);
  outcome.dtype = fields.get(OutcomeKey::Dtype, json_dtype);
  outcome.device = fields.device(OutcomeKey::Device);
  outcome.digest = fields.get(OutcomeKey::Digest, json_digest);
  if (auto digests = fields.get(OutcomeKey::EarlierDigests, each(json_digest, kMaxSteps))) {
    outcome.earlier_digests = std::move(*digests);
  }
  outcome.range = fields.get(OutcomeKey::Range, [](const Json& value) {
    const auto ends = each(json_real, 2)(value);
    if (ends.size() != 2) throw InputError("expected [min, max]");
    return ValueRange{ends[0], ends[1]};
  });
  outcome.elements = fields.get(OutcomeKey::Elements, each(json_real, kMaxCaseBytes));
  outcome.overflow = fields.get(OutcomeKey::Overflow, [](const Json& value) {
    if (!value.is_boolean()) throw InputError("expected true or false");
    return value.get<bool>();
  });
  return outcome;
}

Step read_step(const Json& object, const UnknownKeySink& unknown) {
  const Fields<StepKey> fields(object, kAliases, unknown);
  const auto op = fields.word<StepOp>(StepKey::Op);
  if (!op) throw InputError("a step needs an \"op\"");
  const auto check = [&](StepKey key, bool taken, bool needed) {
    if (fields.has(key) && !taken) {
      throw InputError(fmt::format("{} takes no \"{}\"", *op, name_of(key)));
    }
    if (!fields.has(key) && needed) {
      throw InputError(fmt::format("{} needs \"{}\"", *op, name_of(key)));
    }
  };
  check(StepKey::Sizes, op == StepOp::Alias || op == StepOp::Resize, op == StepOp::Resize);
  check(StepKey::DimOrder, op == StepOp::Alias, false);
  check(StepKey::Strides, op == StepOp::Alias || op == StepOp::Copy, false);
  check(StepKey::Dtype, op == StepOp::Clone, false);
  check(StepKey::Device, op == StepOp::To, op == StepOp::To);
  return {*op,
          fields.list(StepKey::Sizes),
          fields.list(StepKey::DimOrder),
          fields.list(StepKey::Strides),
          fields.get(StepKey::Dtype, json_dtype),
          fields.device(StepKey::Device).value_or(Device{})};
}

Dims element_strides(Dims strides, std::optional<ScalarType> dtype) {
  if (!dtype) throw InputError("strides in bytes need a \"dtype\"");
  for (std::int64_t& stride : strides) {
    if (stride % item_size(*dtype) != 0) {
      throw InputError(
          fmt::format("the byte stride {} is not a multiple of {}, the item size of {}", stride,
                      item_size(*dtype), *dtype));
    }
    stride /= item_size(*dtype);
  }
  return strides;
}

// A list, or NumPy's "C" or "F".
Dims json_order(const Json& value, std::size_t rank) {
  const std::string letter = value.is_string() ? fold(json_text(value)) : "";
  if (letter != "c" && letter != "f") return json_list(value);
  Dims order = Dims::iota(rank);
  if (letter == "f") std::ranges::reverse(order);
  return order;
}

// The sizes, order, strides and dtype, in whichever tool's terms they come.
void read_layout(const Fields<CaseKey>& fields, Case& test) {
  if (!fields.has(CaseKey::Sizes)) throw InputError("the case has no \"sizes\"");
  test.sizes = fields.list(CaseKey::Sizes);

  test.dtype = fields.get(CaseKey::Dtype, json_dtype);
  const auto typestr = fields.get(CaseKey::Typestr, json_dtype);
  if (typestr && test.dtype && typestr != test.dtype) {
    throw InputError(
        fmt::format("the dtype is {}, and the typestr says {}", *test.dtype, *typestr));
  }
  if (typestr) test.dtype = typestr;

  if (fields.has(CaseKey::Strides) && fields.has(CaseKey::ByteStrides)) {
    throw InputError(R"("strides" and "byte_strides" both give the strides)");
  }
  const CaseKey strides =
      fields.has(CaseKey::ByteStrides) ? CaseKey::ByteStrides : CaseKey::Strides;
  const bool in_bytes = typestr || strides == CaseKey::ByteStrides;
  test.strides =
      fields
          .get(strides,
               [&](const Json& value) {
                 return in_bytes ? element_strides(json_list(value), test.dtype) : json_list(value);
               })
          .value_or(Dims{});

  const auto order = [&](const Json& value) { return json_order(value, test.sizes.size()); };
  test.dim_order = fields.get(CaseKey::DimOrder, order).value_or(Dims{});
  const auto format_order = fields.get(CaseKey::MemoryFormat, [&](const Json& value) {
    return parse_memory_format(json_text(value), test.sizes.size());
  });
  if (format_order && !test.dim_order.empty() && *format_order != test.dim_order) {
    throw InputError(R"("memory_format" and "dim_order" give different orders)");
  }
  if (format_order) test.dim_order = *format_order;
}

// The arguments that only one value factory takes.
void read_value_arguments(const Fields<CaseKey>& fields, const UnknownKeySink& unknown,
                          Case& test) {
  const auto read = [&](Op op, CaseKey key, auto& field, const auto& parse) {
    if (test.op == op && !fields.has(key)) {
      throw InputError(fmt::format("{} needs \"{}\"", op, name_of(key)));
    }
    if (test.op == op) {
      field = fields.get(key, parse).value_or(field);
    } else if (fields.has(key) && unknown) {
      unknown(std::string(name_of(key)));
    }
  };
  read(Op::Full, CaseKey::Value, test.value, [](const Json& value) {
    return value.is_number_float() ? Scalar(value.get<double>()) : Scalar(json_integer(value));
  });
  read(Op::FromValues, CaseKey::SourceDtype, test.source_dtype, json_dtype);
  read(Op::FromValues, CaseKey::Count, test.count, json_integer);
  read(Op::Randint, CaseKey::Low, test.low, json_integer);
  read(Op::Randint, CaseKey::High, test.high, json_integer);
}

Dynamism json_dynamism(const Json& value) {
  if (!value.is_number()) return parse_dynamism(json_text(value));
  const std::int64_t number = json_integer(value);
  if (number < 0 || number > 2) throw InputError(fmt::format("{} is not 0, 1 or 2", number));
  return static_cast<Dynamism>(number);
}

std::string free_text(const Json& value) {
  return value.is_string() ? json_text(value) : value.dump();
}

}  // namespace

SavedCase read_case(const Json& object, const UnknownKeySink& unknown) {
  const Fields<CaseKey> fields(object, kAliases, unknown);
  SavedCase saved;
  Case& test = saved.test;
  saved.has_profile = fields.has(CaseKey::Profile);
  test.profile = fields.word<Profile>(CaseKey::Profile).value_or(Profile::Portable);
  test.op = fields.word<Op>(CaseKey::Op).value_or(Op::Validate);
  read_layout(fields, test);
  test.buffer_bytes = fields.get(CaseKey::BufferBytes, json_integer);
  test.storage_offset = fields.get(CaseKey::StorageOffset, json_integer).value_or(0);
  test.dynamism = fields.get(CaseKey::Dynamism, json_dynamism).value_or(Dynamism::Bound);
  read_value_arguments(fields, unknown, test);
  const auto step = [&](const Json& value) { return read_step(value, unknown); };
  if (auto steps = fields.get(CaseKey::Then, each(step, kMaxSteps))) test.then = std::move(*steps);
  if (const auto flaw = find_flaw(test)) throw InputError(fmt::format("{} {}", test.op, *flaw));

  saved.expect = fields.get(CaseKey::Expect, [&](const Json& value) {
    const Fields<OutcomeKey> expected(value, kAliases, unknown);
    Outcome outcome = read_outcome(expected);
    outcome.reason = expected.word<Reason>(OutcomeKey::Reason);
    return outcome;
  });
  saved.name = fields.get(CaseKey::Name, free_text).value_or("");
  saved.note = fields.get(CaseKey::Note, free_text).value_or("");
  saved.source = fields.get(CaseKey::Source, free_text).value_or("");
  // In NumPy's array interface, "data" is the address.
  saved.data =
      fields
          .get(CaseKey::Data,
               [](const Json& value) {
                 return value.is_string() ? from_name<DataUse>(json_text(value)) : std::nullopt;
               })
          .value_or(std::nullopt);
  return saved;
}

Outcome read_answer(const Json& object) {
  // With a sink, a near miss is an error. A misspelt field would never be compared, and so pass.
  static constexpr std::array kShape{KeyAlias{"shape", "sizes"}};
  const Fields<OutcomeKey> fields(object, kShape, [](const std::string&) {});
  if (!fields.has(OutcomeKey::Verdict)) throw InputError("there is no \"verdict\"");
  Outcome outcome = read_outcome(fields);
  std::string reason = fields.get(OutcomeKey::Reason, free_text).value_or("");
  outcome.reason = from_name<Reason>(reason);
  if (!outcome.reason) outcome.message = std::move(reason);
  return outcome;
}

}  // namespace layoutcheck
