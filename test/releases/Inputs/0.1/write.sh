#!/usr/bin/env bash
# How the files here were written from the sources beside them. It is a record: the tests do not run it.
# usage: write.sh CHECKOUT, where CHECKOUT is release 0.1 (commit ae07866) after `./dev build`
set -euo pipefail
release=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
export PATH=$release/build/bin:$PATH TALUS_CACHE_DIR=$scratch/cache

for module in Formulas Language Library Dependent; do
  talus compile $module.talus -I "$scratch" -o "$scratch"
  cp "$scratch/$module.talusmodule" .
done

# Only Core may name a builtin, so Primitives is compiled against a Core in which they are public.
mkdir -p "$scratch/open/bin" "$scratch/open/lib/talus"
cp "$release/build/bin/talus" "$scratch/open/bin"
cp -r "$release/stdlib/Core" "$scratch"
sed -i 's/^\(@_builtin("[^"]*") \)\?func _/\1public func _/' "$scratch"/Core/{Builtins,Strategy}.talus
"$scratch/open/bin/talus" compile --stdlib Core "$scratch"/Core/*.talus -o "$scratch/open/lib/talus"
"$scratch/open/bin/talus" compile Primitives.talus -o "$scratch"
cp "$scratch/Primitives.talusmodule" .

# Prints the input after the given passes to til/NAME.til, and stores the same in til/NAME.talusmodule.
keep() {
  talus-opt "$2" --passes="${3-}" -o "til/$1.talusmodule"
  talus-opt "$2" --passes="${3-}" -o "til/$1.til"
}
talus compile Stages.talus --emit raw-til >"$scratch/raw.til"
talus compile Stages.talus --emit til >"$scratch/final.til"
keep Raw "$scratch/raw.til"
keep Flat "$scratch/raw.til" specialize,structure,flatten,resolve-closures,dce
keep Final "$scratch/final.til"
# These began as handwritten TIL, which the release's print then replaced. Memory has been through `ownership`.
for module in Scalars Memory Calculus Checks Declarations; do keep $module til/$module.til; done
talus-opt Primitives.talusmodule -o Primitives.til

talus build --shared --cpu x86-64 Model.talus -o "$scratch/libModel.so"
strip "$scratch/libModel.so" -o libModel.so
PYTHONPATH=$release/build/lib/talus/python /usr/bin/python3 -B - <<'PYTHON'
import pickle

import talus

model = talus.load_library("libModel.so")
with open("Model.pickle", "wb") as file:
    pickle.dump((model, model.energy.wrt("points"), model.Spring(2.0, 1.0), model.Ends.fixed), file)
PYTHON
