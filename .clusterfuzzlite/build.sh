#!/usr/bin/env bash
# Builds the harnesses that need no LibTorch, with the CXX and CXXFLAGS that ClusterFuzzLite sets.
set -euo pipefail
# shellcheck disable=SC2153
cmake -S . -B "$WORK/build" -DCMAKE_BUILD_TYPE=None -DLAYOUTCHECK_TOOL=OFF -DLAYOUTCHECK_HARNESSES=ON \
  -DLAYOUTCHECK_FUZZING_ENGINE="$LIB_FUZZING_ENGINE"
cmake --build "$WORK/build" -j "$(nproc)" --target core_fuzzer readers_fuzzer
for name in core readers; do
  cp "$WORK/build/bin/${name}_fuzzer" "$OUT"
  scripts/harness-seeds "$name" "$WORK/seeds"
  (cd "$WORK/seeds" && cmake -E tar cf "$OUT/${name}_fuzzer_seed_corpus.zip" --format=zip -- *)
done
