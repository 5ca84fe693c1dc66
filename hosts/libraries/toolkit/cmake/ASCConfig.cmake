# For find_package(ASC), after which a project can enable the language ASC.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
get_filename_component(ASCEND_CANN_PACKAGE_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(ASCEND_CANN_PACKAGE_LINUX_PATH "${ASCEND_CANN_PACKAGE_PATH}")
include("${CMAKE_CURRENT_LIST_DIR}/ascendc.cmake")
