layoutcheck_library(layoutcheck_formats
  SOURCES call_fields.cpp case_fields.cpp case_reader.cpp case_schema.cpp case_writer.cpp foreign_layout.cpp
          input_error.cpp json.cpp json_reader.cpp json_splitter.cpp program_fields.cpp spellings.cpp words.cpp
  USES layoutcheck_model nlohmann_json::nlohmann_json)
layoutcheck_guide_fuzzer(layoutcheck_formats)

if(NOT LAYOUTCHECK_TOOL AND NOT LAYOUTCHECK_HARNESSES)
  return()
endif()

find_package(Iconv REQUIRED)
layoutcheck_library(layoutcheck_text SOURCES text_input.cpp USES layoutcheck_model Iconv::Iconv)
layoutcheck_guide_fuzzer(layoutcheck_text)

layoutcheck_library(layoutcheck_pasted
  SOURCES pasted/complaints.cpp pasted/embedded_json.cpp pasted/message_reader.cpp pasted/messages.cpp
          pasted/pasted_reader.cpp pasted/plain_text.cpp pasted/printed_layout.cpp pasted/printouts.cpp
          pasted/scanner.cpp pasted/symbols.cpp pasted/tokens.cpp pasted/unread.cpp
  USES layoutcheck_formats layoutcheck_text layoutcheck_watched_core)
layoutcheck_guide_fuzzer(layoutcheck_pasted)

# FlatBuffers is header-only for a reader. A machine with no flatc can be given its output.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
if(NOT LAYOUTCHECK_GENERATED_DIR)
  set(LAYOUTCHECK_GENERATED_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  find_program(FLATC flatc REQUIRED)
  add_custom_command(OUTPUT program_generated.h xnnpack_generated.h DEPENDS program.fbs xnnpack.fbs "${FLATC}"
    COMMAND "${FLATC}" --cpp "${CMAKE_CURRENT_SOURCE_DIR}/program.fbs" "${CMAKE_CURRENT_SOURCE_DIR}/xnnpack.fbs")
endif()
layoutcheck_library(layoutcheck_pte
  SOURCES ../model/program.cpp bundle_reader.cpp flat_file.cpp pt2_reader.cpp ptd_reader.cpp pte_reader.cpp
          size_expression.cpp stack_trace.cpp xnnpack_reader.cpp
          "${LAYOUTCHECK_GENERATED_DIR}/program_generated.h" "${LAYOUTCHECK_GENERATED_DIR}/xnnpack_generated.h"
  USES layoutcheck_formats layoutcheck_watched_core)
target_include_directories(layoutcheck_pte SYSTEM
  PUBLIC "${FLATBUFFERS_INCLUDE_DIR}" "${LAYOUTCHECK_GENERATED_DIR}")
layoutcheck_guide_fuzzer(layoutcheck_pte)
