// What a trace records: which numbers were computed from which, and whether linearly.
//
// Each number that depends on an input has a node. Copies and constant multiples share their node, so y = 2·x₀·sin(x₁)
// is Product(x₀, Curve(x₁)). A Jacobian's pattern says which inputs each output reaches. A Hessian is the Jacobian of a
// gradient, whose nodes come from a reverse sweep over the graph itself.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <memory>
#include <span>
#include <vector>

namespace talus::runtime {

/// The nodes are numbered in the order of their making.
using Node = uint32_t;
/// Stands for every number that depends on no input.
inline constexpr Node constantNode = 0;

class Graph {
public:
  enum class Kind : uint8_t {
    /// Linear in both operands.
    Sum,
    Product,
    /// Any function of its left operand.
    Curve,
  };

  struct Link {
    Node left : 31;
    bool isProduct : 1;
    Node right : 31;
    bool isCurve : 1;
  };

  /// The nodes first ..< last.
  struct Range {
    Node first;
    Node last;
  };

  Node size() const { return count; }
  Link operator[](Node node) const { return links[node]; }

  /// Starts a trace, which may stand inside another. Gives its inputs.
  Range open(int64_t inputCount);
  Range inputs() const { return openTraces.back(); }
  void close();
  bool isOpen() const { return !openTraces.empty(); }

  Node sum(Node left, Node right) {
    return !left || left == right ? right : right ? add(Kind::Sum, left, right) : left;
  }
  Node product(Node left, Node right) { return !left ? right : right ? add(Kind::Product, left, right) : left; }
  Node curve(Node operand) { return operand ? add(Kind::Curve, operand, constantNode) : operand; }
  Node copy(Node operand) { return add(Kind::Sum, operand, constantNode); }

  /// Adds the nodes of a reverse sweep from the results back to the point. Gives those of the point's adjoints.
  std::vector<Node> sweep(Range point, std::span<const Node> results, std::span<const Node> seeds);

  /// The operands of the next operation on many nodes, and what the last one gave.
  std::vector<Node> given;
  std::vector<Node> answers;
  size_t answersTaken = 0;

  /// See `talus_trace_note_gap` and `talus_trace_note_float`.
  bool hasGap = false;
  bool hasFloats = false;

private:
  Node add(Kind kind, Node left, Node right) {
    if (count == capacity) grow();
    links[count] = {left, kind == Kind::Product, right, kind == Kind::Curve};
    return count++;
  }

  void grow();

  struct Free {
    void operator()(Link* block) const { std::free(block); }
  };

  /// Unlike a vector, `realloc` grows a large block with no copy and no new page faults.
  std::unique_ptr<Link[], Free> links;
  Node count = 0;
  Node capacity = 0;
  std::vector<Range> openTraces;
};

inline constexpr auto leastNormalBits = std::bit_cast<uint32_t>(std::numeric_limits<float>::min());

/// A node as a positive, normal `Float`, or 0. So it survives a conversion between the two precisions.
inline double numberOf(Node node) { return node ? std::bit_cast<float>(node + leastNormalBits) : 0; }

inline Node nodeOf(double number) {
  return number == 0 ? constantNode : std::bit_cast<uint32_t>(static_cast<float>(number)) - leastNormalBits;
}

} // namespace talus::runtime
