#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "layoutcheck/model/program.h"

namespace layoutcheck {

/// The part of a graph that a report draws.
struct Sketch {
  struct Node {
    std::string label;
    bool is_wrong = false;
  };
  struct Edge {
    std::size_t from;
    std::size_t to;
    std::string label;  ///< The tensor and its layout.
  };

  std::vector<Node> nodes{};
  std::vector<Edge> edges{};
};

/// A wrong node, the two levels of nodes that feed it, and those that read its results.
Sketch sketch_around(const Program& graph, const Instruction& wrong);

}  // namespace layoutcheck
