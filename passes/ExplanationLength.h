#pragma once

namespace talus {

/// `--explain` keeps to a page, and so leaves out the loops that matter least. The language server shows one loop at a
/// time, so the process that works for it sets this.
inline bool explainsEveryLoop = false;

} // namespace talus
