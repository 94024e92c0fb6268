#pragma once

#include "driver/Options.h"

namespace talus::lsp {

/// `talus lsp`: serves an editor on standard input and output until it leaves, and gives the exit status.
int serve(const driver::Options& flags);

} // namespace talus::lsp
