find_library(FFI_LIBRARY ffi REQUIRED)
talus_component(TalusInterpreter TalusIR ICU::uc ${FFI_LIBRARY} ${CMAKE_DL_LIBS})

# It finds the runtime's functions by name, so a tool holds and exports them all, but for the thread pool and the
# chain of calls, which it does not use.
add_dependencies(TalusInterpreter TalusRuntime)
target_link_libraries(TalusInterpreter INTERFACE "$<FILTER:$<TARGET_OBJECTS:TalusRuntime>,EXCLUDE,/(Parallel(Pool)?|CallChain)\\.cpp>")
target_link_options(TalusInterpreter INTERFACE "LINKER:--export-dynamic-symbol=talus_*")
