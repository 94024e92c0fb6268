talus_component(TalusFrontend TalusSupport $<TARGET_NAME_IF_EXISTS:TalusIR>)
