// Python with the sanitizers linked in, as a library that was built with them needs.
#include <Python.h>

// Python frees little at its exit.
const char* __asan_default_options(void) { return "detect_leaks=0"; }

int main(int count, char** arguments) { return Py_BytesMain(count, arguments); }
