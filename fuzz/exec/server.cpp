#include "fuzz/exec/server.h"

#include <string>

#include "fuzz/exec/channel.h"
#include "fuzz/exec/wire.h"
#include "fuzz/targets/footprint.h"
#include "layoutcheck/formats/case_reader.h"
#include "layoutcheck/formats/case_writer.h"

namespace layoutcheck {
namespace {

class Server {
 public:
  Server(Target& target, std::int64_t max_bytes) : target_(target), max_bytes_(max_bytes) {}

  void answer_line(std::string_view line, std::ostream& output) {
    const auto request = parse_request(line);
    if (request) {
      answer(request->test, request->data.value_or(DataUse::Digest));
    } else {
      outcome_ = {.verdict = Verdict::Unsupported, .message = request.error()};
    }
    output << dump(outcome_) << '\n';
  }

  void answer_window(Channel& channel) {
    Channel::Header& header = channel.header();
    WireReader requests(channel.requests());
    WireWriter answers(channel.answers());
    const std::uint32_t count = header.requests;
    for (std::uint32_t done = 0; done < count && answers.used() < Channel::kWindowBytes;) {
      DataUse data{};
      carry_all(requests, test_, data);
      answer(test_, data);
      carry(answers, std::as_const(outcome_));
      header.done.store(++done, std::memory_order_release);
    }
    header.is_idle = 1;
  }

 private:
  void answer(const AnyCase& test, DataUse data) {
    const auto* const sized = std::get_if<Case>(&test);
    const bool is_large = sized != nullptr && data_use_for(*sized, max_bytes_) == DataUse::None;
    const Job job = job_for(test, is_large ? DataUse::None : data, outcome_);
    target_.run({&job, 1});
  }

  Target& target_;
  std::int64_t max_bytes_;
  // These keep their memory from one case to the next.
  AnyCase test_;
  Outcome outcome_;
};

}  // namespace

void serve(Target& target, std::int64_t max_bytes, std::istream& input, std::ostream& output) {
  Server server(target, max_bytes);
  const auto channel = Channel::attach();
  const bool is_shared = channel && channel->header().is_open != 0;
  for (std::string line; output.flush() && std::getline(input, line);) {
    if (is_shared) {
      server.answer_window(*channel);
      output << '\n';
    } else if (line.find_first_not_of(" \t\r") != std::string::npos) {
      server.answer_line(line, output);
    }
  }
}

}  // namespace layoutcheck
