#include "fuzz/source/diagnosis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "fuzz/models/method_facts.h"
#include "fuzz/source/bisect.h"
#include "fuzz/source/provenance.h"
#include "layoutcheck/explain/loader.h"
#include "layoutcheck/formats/pte_reader.h"
#include "layoutcheck/formats/xnnpack_reader.h"

namespace layoutcheck {
namespace {

// Each round mends one more cause.
constexpr std::size_t kMostRounds = 5;

bool is_failure(ModelResult result) { return result > ModelResult::Unchecked; }

bool has_delegated(const Program& method, const auto& matches) {
  return std::ranges::any_of(method.instructions, [&](const Instruction& call) {
    const auto graph = read_xnnpack_graph(method, call);
    return graph && std::ranges::any_of(graph->nodes, matches);
  });
}

// A delegate holds the images of a convolution channels-last, whatever the program's tensors are.
bool has_other_orders(const Program& method) {
  return !std::ranges::all_of(method.tensors, [](const ModelTensor& t) {
    return is_row_major(&t);
  }) || has_delegated(method, &XnnpackNode::is_inserted);
}

// One variant, exported or compiled and then run.
struct Trial {
  ModelResult result = ModelResult::Unchecked;
  std::size_t calls = 0;
  bool is_mended = false;  // Every call ended, and nothing was found.
  std::string suspect{};
  std::optional<Program> method{};
  std::int64_t error = 0;
};

class Diagnosis {
 public:
  Diagnosis(const SourceBench& bench, const Program* method, InstructionResult& found)
      : bench_(bench),
        nodes_(bench.source.graph.instructions),
        cuts_(cuts_of(bench.source, bench.runner.varying())),
        method_(method),
        found_(found),
        own_(own_remedies()) {}

  void run(bool is_plain, const RunComparison& failure) {
    Trial plain{failure.result(), failure.calls, false, found_.suspect};
    plain.error = failure.end.error;
    if (method_ != nullptr) plain.method = *method_;
    if (!is_plain) {
      show_progress("exporting", 1);
      plain = try_whole(own_);
      check_provenance(plain, failure);
      if (!fails_alike(plain.result, failure.result())) return note_other_export(plain);
    }
    if (nodes_.empty()) return;
    const std::size_t cut = locate(own_, 0, plain);
    const Instruction& node = node_at(cut);
    found_.source = node.source;
    found_.sketch = sketch_around(bench_.source.graph, node);
    name_cause(node, plain);
    if (!bench_.tries_fixes) return;
    found_.fixes.clear();
    if (const auto mended = find_fix(cut)) {
      ModelFix& fix = found_.fixes.emplace_back(fix_of(bench_.source, mended->first, own_));
      fix.is_verified = mended->second == ModelResult::Right;
      if (!fix.is_verified) {
        found_.causes.emplace_back(
            "with the fix below no difference shows, but the model is then unchecked, so the fix "
            "is not verified");
      }
    } else {
      found_.causes.emplace_back("no remedy that was tried makes the model right");
    }
  }

 private:
  static bool fails_alike(ModelResult a, ModelResult b) {
    return is_failure(a) && (a == ModelResult::Wrong) == (b == ModelResult::Wrong);
  }

  // The user may have taken earlier advice, which the plain export must then follow too.
  Remedies own_remedies() const {
    Remedies own;
    if (method_ == nullptr) return own;
    const auto is_softmax = [](const auto& node) { return bare_name(node.name) == "softmax"; };
    if (bench_.backend == Backend::Xnnpack && !has_delegated(*method_, is_softmax) &&
        std::ranges::any_of(method_->instructions, is_softmax)) {
      own.left_out = {"SoftmaxConfig"};
    }
    const std::vector<ModelTensor> buffers = mutable_buffers(*method_);
    if (!buffers.empty() && std::ranges::all_of(buffers, &ModelTensor::has_data)) {
      own.saved_buffers = nonzero_buffers();
    }
    return own;
  }

  // By their names in the graph.
  std::set<std::string> nonzero_buffers() const {
    std::set<std::string> found;
    for (const auto& [value, name] : bench_.source.buffers) {
      if (bench_.runner.buffers().contains(name) &&
          bench_.adapter.loaded().nonzero_buffers.contains(name)) {
        found.insert(bench_.source.value_names[value]);
      }
    }
    return found;
  }

  void show_progress(std::string_view work, std::size_t expected) {
    trials_ = 0;
    bench_.adapter.on_wait([this, work, expected] {
      bench_.settings.on_progress(work, trials_, std::max(expected, trials_ + 1));
    });
  }

  std::optional<std::pair<std::filesystem::path, Program>> exported(const Variant& variant,
                                                                    Backend backend) const {
    const auto file = bench_.adapter.export_program(variant, backend);
    auto model = file ? read_program(*file) : std::unexpected("");
    if (!model || model->empty()) return std::nullopt;
    return std::pair(*file, std::move(model->front()));
  }

  // A whole program gets every check, as it will when the user checks it again.
  Trial try_variant(const Variant& variant, std::size_t calls) {
    Trial trial;
    RunComparison compared{{RunState::Lacking}};
    bool has_other_fault = false;
    if (method_ == nullptr) {
      compared = bench_.runner.compare_compiled(bench_.backend, variant, calls);
    } else if (auto made = exported(variant, bench_.backend)) {
      const Program& method = trial.method.emplace(std::move(made->second));
      const auto compare = [&](const WholeRun& run) {
        return compared = bench_.runner.compare(run, method, variant, calls);
      };
      if (calls != SourceRunner::kAllCalls) {
        compare(WholeRun(bench_.settings, made->first, method));
      } else {
        const MethodResult checked = check_method(bench_.settings, made->first, method, compare);
        const auto first = std::ranges::find_if(checked.results, &InstructionResult::fails);
        has_other_fault = first != checked.results.end();
        if (has_other_fault) trial.suspect = first->suspect;
      }
    }
    ++trials_;
    trial.result = compared.result();
    trial.calls = compared.calls;
    trial.error = compared.end.error;
    trial.is_mended =
        compared.end.state == RunState::Finished && !is_failure(trial.result) && !has_other_fault;
    return trial;
  }

  Trial try_whole(const Remedies& remedies) {
    return try_variant({remedies}, SourceRunner::kAllCalls);
  }

  // Other operators may also come from a pass of the user's own, so they count only if nothing else
  // explains wrong numbers.
  void check_provenance(const Trial& plain, const RunComparison& failure) const {
    if (!plain.method || method_ == nullptr) return;
    const bool of_weights = failure.result() != ModelResult::Wrong || found_.instruction != nullptr;
    Ingredients known;
    known.add(*plain.method);
    if (!find_foreign(*method_, known, of_weights)) return;
    // What a delegate left to the kernels is neither folded nor fused.
    if (bench_.backend == Backend::Xnnpack) {
      if (const auto portable = exported({}, Backend::ExecuTorch)) known.add(portable->second);
    }
    if (const auto foreign = find_foreign(*method_, known, of_weights)) throw InputError(*foreign);
  }

  static bool is_suspect(const Instruction& node, std::string_view suspect) {
    const std::string name = bare_name(node.name);
    return !suspect.empty() && !is_conversion(node) &&
           (name == suspect || (suspect.ends_with("convolution") && name.starts_with("conv")) ||
            (suspect == "softmax" && name == "scaled_dot_product_attention"));
  }

  void note_other_export(const Trial& plain) {
    found_.causes.push_back(fmt::format(
        "a plain export of the source {}, so any fix is untried. Look at the passes, the "
        "partitioner and the version that made this file",
        is_failure(plain.result)             ? "fails in another way"
        : plain.result == ModelResult::Right ? "is right"
                                             : "cannot be made and compared here"));
    const auto matches = [&](const Instruction& node) { return is_suspect(node, found_.suspect); };
    if (std::ranges::count_if(nodes_, matches) == 1) {
      found_.source = std::ranges::find_if(nodes_, matches)->source;
    }
  }

  // A cut adds several nodes if it ends a quantized operator, or follows work on constants.
  const Instruction& node_at(std::size_t cut) const {
    const std::size_t first = cut == 0 ? 0 : cuts_[cut - 1].node + 1;
    for (const Instruction& node : std::span(nodes_).first(cuts_[cut].node).subspan(first)) {
      const auto results = bench_.source.results_of(node);
      if (!is_conversion(node) && !results.empty() && bench_.runner.varying()[results[0]->index]) {
        return node;
      }
    }
    return nodes_[cuts_[cut].node];
  }

  std::size_t locate(const Remedies& remedies, std::size_t first, const Trial& whole) {
    std::vector<std::size_t> suspects;
    for (std::size_t cut = first; cut < cuts_.size(); ++cut) {
      if (is_suspect(node_at(cut), whole.suspect)) suspects.push_back(cut);
    }
    show_progress("locating",
                  std::bit_width(suspects.empty() ? cuts_.size() : 2 * suspects.size()));
    shows_other_orders_ = !whole.method || has_other_orders(*whole.method);
    return find_first_failing(first, cuts_.size() - 1, suspects, [&](std::size_t cut) {
      const Trial trial = try_variant({remedies, cuts_[cut]}, whole.calls);
      if (trial.is_mended) return CutResult::Right;
      if (!fails_alike(trial.result, whole.result) ||
          (whole.result != ModelResult::Wrong && trial.error != whole.error)) {
        return CutResult::Unclear;
      }
      if (trial.method) shows_other_orders_ = has_other_orders(*trial.method);
      return CutResult::Fails;
    });
  }

  // The buffers that lose their initial value, if this node or an earlier one reads one.
  std::set<std::string> lost_buffers(const Instruction& node) const {
    std::set<std::string> lost = method_ != nullptr && own_.saved_buffers.empty()
                                     ? nonzero_buffers()
                                     : std::set<std::string>();
    for (const Instruction& earlier : std::span(nodes_).first(node.index + 1)) {
      for (const std::int64_t operand : operands_of(earlier)) {
        if (lost.contains(bench_.source.value_names[operand])) return lost;
      }
    }
    return {};
  }

  void name_cause(const Instruction& node, const Trial& plain) {
    std::vector<std::string> operands;
    for (const std::int64_t operand : operands_of(node)) {
      const ModelTensor* const tensor = bench_.source.graph.tensor_at(operand);
      if (bench_.runner.varying()[operand] || !is_row_major(tensor)) {
        operands.push_back(tensor_text(*tensor));
      }
    }
    std::string cause = fmt::format(
        "{} is the first node {}{}{}", node.name,
        plain.result == ModelResult::Wrong ? "whose result is wrong" : "with which the model fails",
        operands.empty() ? "" : ". In PyTorch it gets ", fmt::join(operands, " and "));
    const bool is_said = std::ranges::contains(found_.causes, kFixedSizes);
    if (const auto lost = lost_buffers(node); !lost.empty() && plain.result == ModelResult::Wrong) {
      cause +=
          ". The model writes a buffer that does not start as zeros, and the file lacks its "
          "initial value. The cause is not a layout";
    } else if (!is_said && !shows_other_orders_) {
      cause += ". Every tensor up to there is row-major, so the cause is not a layout";
    } else if (!is_said && plain.calls > 0 && bench_.runner.has_other_sizes(plain.calls - 1)) {
      cause += ". It is right at the example's sizes";
    }
    found_.causes.insert(found_.causes.begin(), std::move(cause));
  }

  // Each has one remedy more than `base`, in the order in which they are tried.
  std::vector<Remedies> remedies_for(const Instruction& node, const Remedies& base) const {
    const Program& graph = bench_.source.graph;
    std::vector<Remedies> choices;
    const auto add = [&](const auto& change) {
      Remedies choice = base;
      change(choice);
      if (choice != base) choices.push_back(std::move(choice));
    };
    add([&](Remedies& choice) { choice.saved_buffers.merge(lost_buffers(node)); });
    if (takes_other_orders(graph) || (method_ != nullptr && takes_other_orders(*method_))) {
      add([](Remedies& choice) { choice.row_major = true; });
    }
    // A clone would take a write that was meant for the operand.
    if (!node.name.contains("_.")) add([&](Remedies& choice) { choice.cloned.insert(&node); });
    if (bench_.backend == Backend::Xnnpack) {
      add([&](Remedies& choice) { choice.left_out.merge(bench_.adapter.configs_of(node)); });
    }
    return choices;
  }

  // If no one remedy mends the model, the first that mends this node is kept, and the next wrong
  // node is looked for. It also gives the result of the mended model.
  std::optional<std::pair<Remedies, ModelResult>> find_fix(std::size_t cut) {
    Remedies kept = own_;
    for (std::size_t round = 0; round < kMostRounds; ++round) {
      const std::vector<Remedies> choices = remedies_for(node_at(cut), kept);
      show_progress("fixing", choices.size());
      std::vector<Trial> trials;
      for (const Remedies& choice : choices) {
        const Trial& trial = trials.emplace_back(try_whole(choice));
        if (trial.is_mended) return std::pair(choice, trial.result);
      }
      std::size_t best = 0;
      while (best < choices.size() &&
             (!is_failure(trials[best].result) || cut + 1 == cuts_.size() ||
              !try_variant({choices[best], cuts_[cut]}, trials[best].calls).is_mended)) {
        ++best;
      }
      // Row-major tensors can leave the same node wrong by a second cause.
      const auto row_major = std::ranges::find(choices, !kept.row_major, &Remedies::row_major);
      if (best == choices.size() && !kept.row_major) best = row_major - choices.begin();
      if (best == choices.size() || !is_failure(trials[best].result)) return std::nullopt;
      kept = choices[best];
      cut = locate(kept, 0, trials[best]);
    }
    return std::nullopt;
  }

  const SourceBench& bench_;
  const std::vector<Instruction>& nodes_;
  std::vector<Cut> cuts_;
  const Program* method_;
  InstructionResult& found_;
  Remedies own_;
  std::size_t trials_ = 0;
  bool shows_other_orders_ = true;  // Of the shortest cut that fails.
};

}  // namespace

void diagnose(const SourceBench& bench, const Program* method, bool is_plain,
              const RunComparison& failure, InstructionResult& found) {
  try {
    Diagnosis(bench, method, found).run(is_plain, failure);
  } catch (const PythonError& error) {
    found.causes.push_back(
        fmt::format("the search for its line and its fix stopped: {}. To go on, {}", error.what(),
                    error.remedy));
  }
  bench.adapter.on_wait([] {});
}

}  // namespace layoutcheck
