find_library(XXHASH_LIBRARY xxhash REQUIRED)
talus_component(TalusSupport ${XXHASH_LIBRARY})
