# An app that takes layoutcheck::core: from a git URL if one is given, and else from an install.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(layoutcheck GIT_REPOSITORY "${GIT_URL}" GIT_TAG "${GIT_COMMIT}")
  FetchContent_MakeAvailable(layoutcheck)
else()
  find_package(layoutcheck 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE layoutcheck::core)
