// The functions by which generated code uses its thread's `Journal`.
#include "runtime/PlainFunctions.h"
#include "runtime/Runtime.h"
#include "runtime/Thread.h"

#include <algorithm>
#include <bit>

namespace talus::runtime {
namespace {

Journal& journal() { return currentThread().journal; }

} // namespace

extern "C" {

void talus_begin_recording() { journal().beginRecording(); }
void talus_end_recording(Array<int64_t>* recording) { *recording = journal().endRecording().pack(); }

void talus_begin_rerun(const Array<int64_t>* recording) {
  static const Recording empty;
  // The empty one has no owner, which saves an allocation in each rerun of code that calls no C.
  journal().beginRerun(recording->count == 0 ? std::shared_ptr<const Recording>(std::shared_ptr<void>(), &empty)
                                             : std::make_shared<Recording>(Recording::unpack(*recording)));
}

void talus_end_rerun() { journal().endRerun(); }
void talus_begin_sweeps() { journal().beginSweeps(); }
void talus_end_sweeps() { journal().endSweeps(); }
void talus_begin_sweep() { journal().beginSweep(); }
void talus_end_sweep() { journal().endSweep(); }
void talus_begin_rule() { journal().beginRule(Place::Rule); }
void talus_begin_rule_closure() { journal().beginRule(Place::Closure); }
void talus_end_rule() { journal().endRule(); }
void talus_journal_is_open(bool* result) { *result = journal().isOpen(); }
void talus_journal_position(int64_t* position) { *position = journal().position(); }
void talus_journal_seek(const int64_t* position) { journal().seek(*position); }
void talus_journal_mix(const int64_t* key, const int64_t* word, int64_t* mixed) { *mixed = mixKey(*key, *word); }
void talus_journal_mix_real(const int64_t* key, const double* real, int64_t* mixed) { *mixed = mixReal(*key, *real); }

void talus_announce_call(const int64_t* kind, bool* isJournalOpen) {
  *isJournalOpen = journal().announce(static_cast<CallKind>(*kind));
}

void talus_begin_call(const String* name, const int64_t* kind, const int64_t* key, const int64_t* reals,
                      bool* mustRun) {
  *mustRun = journal().beginCall({view(*name), static_cast<CallKind>(*kind), *key, *reals});
}

void talus_end_call(const int64_t* fresh, int64_t* result) { *result = journal().endCall(*fresh); }
void talus_check_pointers() { journal().checkPointers(); }

int64_t talus_journal_mix_text(int64_t key, const char* text) {
  for (; *text != '\0'; ++text) key = mixKey(key, *text);
  return mixKey(key, 0);
}

void talus_end_call_with_outputs(double* reals, int64_t realCount, int64_t* integers, int64_t integerCount,
                                 int64_t addressCount, bool wasMade) {
  std::vector<int64_t> fresh(realCount + integerCount);
  std::copy_n(integers, integerCount,
              std::transform(reals, reals + realCount, fresh.begin(), std::bit_cast<int64_t, double>));
  const Words used = journal().endCall(fresh, addressCount);
  for (int64_t i = 0; i < realCount; ++i) reals[i] = std::bit_cast<double>(used[i]);
  // A call that was made has given the addresses that are valid now.
  std::copy_n(used.begin() + realCount, integerCount - (wasMade ? addressCount : 0), integers);
}

void talus_is_rerunning(bool* result) { *result = journal().isRerunning(); }
void talus_journal_record(const int64_t* /*key*/, const int64_t* result) { journal().endCall(*result); }

// That TIL marks no rules, whose calls are not in the recording. A formula is the kind that may then be made afresh.
void talus_journal_replay(const int64_t* key, bool* isFound, int64_t* result) {
  *isFound = !journal().beginCall({"a C function", CallKind::Formula, *key});
  *result = *isFound ? journal().endCall(0) : 0;
}

void talus_bits_of_double(const double* number, int64_t* bits) { *bits = std::bit_cast<int64_t>(*number); }
void talus_double_of_bits(const int64_t* bits, double* number) { *number = std::bit_cast<double>(*bits); }

} // extern "C"

} // namespace talus::runtime
