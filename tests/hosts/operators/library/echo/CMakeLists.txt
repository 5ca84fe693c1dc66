add_ops_compile_options(OP_NAME Echo OPTIONS -DFROM_CMAKE=77 --cce-auto-sync=off)
add_ops_compile_options(OP_NAME Echo COMPUTE_UNIT Ascend310P OPTIONS -DFROM_CMAKE=0)
target_include_directories(optiling PRIVATE ${SHARED} ${ASCEND_CANN_PACKAGE_PATH}/include)
