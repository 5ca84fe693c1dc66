project(library)  # Only read, never run.
set(SHARED ${CMAKE_CURRENT_SOURCE_DIR}/shared)
