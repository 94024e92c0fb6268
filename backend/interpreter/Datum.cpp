#include "backend/interpreter/Datum.h"

namespace talus::interpret {

const Datum Datum::nothing;
const Data Datum::noItems;

Datum Datum::ofText(std::string_view text) { return {0, new Object{.text = std::string(text)}}; }

Datum Datum::ofItems(Data items, int64_t bits) {
  return {bits, items.empty() ? nullptr : new Object{.items = std::move(items)}};
}

Datum Datum::ofSeries(uint64_t tag, Data coefficients) {
  if (coefficients.size() == 1) return std::move(coefficients[0]);
  int64_t value = coefficients[0].bits;
  return {value, new Object{.tag = tag, .items = std::move(coefficients)}};
}

Datum Datum::asLength(Datum factor, Datum squares) const {
  if (tag() == 0) return *this;
  return {bits, new Object{.tag = tag(), .items = items(), .lengthParts = {std::move(factor), std::move(squares)}}};
}

std::string_view Datum::text() const { return object ? object->text : std::string_view(); }

Data& Datum::ownItems() {
  if (!object || object->references > 1) *this = Datum(bits, new Object{.items = items()});
  return object->items;
}

void Datum::release() {
  if (--object->references == 0) delete object;
}

} // namespace talus::interpret
