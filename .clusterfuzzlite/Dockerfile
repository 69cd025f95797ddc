FROM gcr.io/oss-fuzz-base/base-builder:v1
# The harnesses need only the headers of these, and flatc.
RUN git clone --depth 1 --branch 12.1.0 https://github.com/fmtlib/fmt $SRC/fmt && \
    git clone --depth 1 --branch v3.12.0 https://github.com/nlohmann/json $SRC/json && \
    git clone --depth 1 --branch v25.12.19 https://github.com/google/flatbuffers $SRC/flatbuffers
RUN for name in fmt json flatbuffers; do \
      CXXFLAGS= cmake -S $SRC/$name -B /tmp/$name -DCMAKE_BUILD_TYPE=Release \
        -DFMT_TEST=OFF -DJSON_BuildTests=OFF -DFLATBUFFERS_BUILD_TESTS=OFF && \
      cmake --build /tmp/$name -j "$(nproc)" --target install || exit; \
    done
COPY . $SRC/layoutcheck
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/layoutcheck
