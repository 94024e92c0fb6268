talus_component(TalusIR TalusSupport)
