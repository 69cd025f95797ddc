include(CMakeFindDependencyMacro)
find_dependency(fmt @fmt_needed@)
include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")
