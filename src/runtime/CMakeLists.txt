# Compiled programs link this, so it is optimized in every kind of build.
find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
talus_component(TalusRuntime Threads::Threads TBB::tbb)
target_compile_options(TalusRuntime PRIVATE -O2 -ffunction-sections -fdata-sections)
set_target_properties(TalusRuntime PROPERTIES POSITION_INDEPENDENT_CODE ON)
