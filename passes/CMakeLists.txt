talus_component(TalusPasses TalusIR)
