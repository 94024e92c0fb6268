talus_component(TalusPasses TalusIR)
talus_precompile(TalusPasses <ir/Builder.h> <ir/Module.h> <ir/Views.h> <support/Diagnostics.h>)
