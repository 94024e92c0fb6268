find_library(XXHASH_LIBRARY xxhash REQUIRED)
talus_component(TalusSupport ${XXHASH_LIBRARY})
target_link_libraries(TalusSupport PRIVATE LlvmSupport)
