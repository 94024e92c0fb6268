// What traces call.
#include "runtime/Thread.h"
#include "runtime/sparse/Reach.h"

namespace talus::runtime {
namespace {

Graph& graph() { return currentThread().graph; }

std::vector<Node> nodesOf(const Array<double>& numbers) {
  std::vector<Node> nodes(numbers.count);
  std::ranges::transform(numbers, nodes.begin(), nodeOf);
  return nodes;
}

void answer(std::vector<Node> nodes) {
  graph().answers = std::move(nodes);
  graph().answersTaken = 0;
  graph().given.clear();
}

/// A factor of a product, as the lines that are multiplied: the rows of the left one, or the columns of the right.
class Factor {
public:
  Factor(const Array<double>& numbers, int64_t lines, int64_t length, bool linesAreRows)
      : nodes(nodesOf(numbers)), length(length), lineStep(linesAreRows ? length : 1), step(linesAreRows ? 1 : lines),
        sums(lines) {
    for (int64_t line = 0; line < lines && !nodes.empty(); ++line)
      for (int64_t k = 0; k < length; ++k) sums[line] = graph().sum(sums[line], at(line, k));
  }

  /// The node of the dot product of two lines. Where one is constant, all such products share the other's sum.
  Node dot(int64_t line, const Factor& other, int64_t otherLine) const {
    if (!sums[line] || !other.sums[otherLine]) return sums[line] ? sums[line] : other.sums[otherLine];
    Node total = constantNode;
    for (int64_t k = 0; k < length; ++k)
      total = graph().sum(total, graph().product(at(line, k), other.at(otherLine, k)));
    return total;
  }

private:
  Node at(int64_t line, int64_t k) const { return nodes[(line * lineStep) + (k * step)]; }

  std::vector<Node> nodes;
  int64_t length;
  int64_t lineStep;
  int64_t step;
  std::vector<Node> sums;
};

} // namespace

void talus_trace_begin(const int64_t* count, Array<double>* inputs) {
  Node next = graph().open(*count).first;
  *inputs = makeArray<double>(*count);
  for (double& input : *inputs) input = numberOf(next++);
}

void talus_trace_end(const Array<double>* outputs, const bool* isHessian, Array<int64_t>* rowStarts,
                     Array<int64_t>* columnIndices, bool* hasGap, bool* hasFloats) {
  *hasGap = graph().hasGap;
  *hasFloats = graph().hasFloats;
  std::vector<Node> rows = nodesOf(*outputs);
  if (*hasGap) std::ranges::fill(rows, constantNode);
  if (*isHessian) rows = graph().sweep(graph().inputs(), rows, std::vector(rows.size(), constantNode));
  findReachedInputs(graph(), graph().inputs(), rows, *rowStarts, *columnIndices);
  graph().close();
}

void talus_trace_note_gap() { graph().hasGap = true; }
void talus_trace_note_float() { graph().hasFloats = true; }

void talus_trace_sum(const double* left, const double* right, double* node) {
  *node = numberOf(graph().sum(nodeOf(*left), nodeOf(*right)));
}

void talus_trace_product(const double* left, const double* right, double* node) {
  *node = numberOf(graph().product(nodeOf(*left), nodeOf(*right)));
}

void talus_trace_curve(const double* operand, double* node) { *node = numberOf(graph().curve(nodeOf(*operand))); }
void talus_trace_copy(const double* operand, double* node) { *node = numberOf(graph().copy(nodeOf(*operand))); }
void talus_trace_size(int64_t* size) { *size = graph().size(); }

void talus_trace_matrix_product(const Array<double>* sum, const Array<double>* left, const Array<double>* right,
                                const int64_t* rows, const int64_t* columns, const int64_t* inner,
                                const bool* transposesLeft, const bool* transposesRight, Array<double>* nodes) {
  const Factor leftRows(*left, *rows, *inner, !*transposesLeft);
  const Factor rightColumns(*right, *columns, *inner, *transposesRight);
  *nodes = makeArray<double>(sum->count);
  std::ranges::copy(*sum, nodes->begin());
  for (int64_t i = 0; i < *rows; ++i)
    for (int64_t j = 0; j < *columns; ++j) {
      double& element = (*nodes)[(i * *columns) + j];
      element = numberOf(graph().sum(nodeOf(element), leftRows.dot(i, rightColumns, j)));
    }
}

void talus_trace_give(const double* node, double* same) {
  graph().given.push_back(nodeOf(*node));
  *same = *node;
}

void talus_trace_take(const double* /*ignored*/, double* node) {
  const std::vector<Node>& answers = graph().answers;
  *node = numberOf(answers[std::min(graph().answersTaken++, answers.size() - 1)]);
}

void talus_trace_join() {
  Node all = constantNode;
  for (const Node node : graph().given) all = graph().sum(all, node);
  answer({graph().curve(all)});
}

void talus_trace_sweep(const int64_t* first, const int64_t* last) {
  const std::span<const Node> given = graph().given;
  const size_t count = given.size() / 2;
  answer(graph().sweep({static_cast<Node>(*first), static_cast<Node>(*last)}, given.first(count), given.last(count)));
}

} // namespace talus::runtime
