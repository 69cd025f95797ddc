include(CMakeFindDependencyMacro)
find_dependency(fmt 10)
include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")
