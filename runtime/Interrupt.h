// Ends a call from a host at the host's request, as on Ctrl-C.
//
// Generated code does not poll. The host sends a signal again and again, and its handler calls `pollInterrupt`, which
// jumps out once the signal lands in generated code. That holds no lock, and the heap knows all of its memory.
#pragma once

namespace talus::runtime {

struct Thread;
struct Usage;

/// Null outside Talus code.
Thread* runningThread();

/// While it lasts, the call that runs on `thread` may be interrupted.
class InterruptibleCall {
public:
  explicit InterruptibleCall(const Thread& thread);
  InterruptibleCall(const InterruptibleCall&) = delete;
  InterruptibleCall& operator=(const InterruptibleCall&) = delete;
  ~InterruptibleCall();

  /// Undoes `letCallFinish`, for the next call of a batch.
  void renew() const { mark = usage; }

private:
  const Usage*& mark;
  const Usage* usage;
  const Usage* outer;
};

/// The running call has begun to give blocks to the host, which a jump would leak.
void letCallFinish();

/// Has the signal passed on to the running thread, which works on a `parallel_map`.
void enlistWorker();

/// Says where a library has its generated code, out of which a call may jump.
void enlistCode(const void* begin, const void* end);

/// For a handler of `signal`, which arrived at `instruction`. `isCaller` is true on the thread whose call is to end.
void pollInterrupt(int signal, const void* instruction, bool isCaller);

/// For the runtime's long routines, between which generated code may run too briefly to be hit.
void stopIfInterrupted();

} // namespace talus::runtime
