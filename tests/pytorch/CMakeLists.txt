find_package(Python3 3.10 QUIET)
if(Python3_FOUND AND COALESCE_GPU_TESTS)
  add_test(NAME pytorch_extension COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/extension_test.py"
                                          "${CMAKE_CURRENT_BINARY_DIR}" ${COALESCE_BOOST_INCLUDE_DIR})
  set_tests_properties(pytorch_extension PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
else()
  coalesce_skip_test(pytorch_extension "needs PyTorch and a GPU")
endif()

# What torch.utils.cpp_extension gives nvcc, as of PyTorch 2.11. The change holds only in this folder.
list(APPEND COALESCE_CUDA_WARNINGS --expt-relaxed-constexpr -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF2_OPERATORS__
     -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_BFLOAT16_CONVERSIONS__)
coalesce_add_front_end_test(pytorch_flags_kernels compile_fail nvcc 17 SOURCE "${CMAKE_CURRENT_SOURCE_DIR}/stand_ins.cu")

file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/include/coalesce/*.*")
coalesce_add_front_end_test(pytorch_flags_headers headers_alone nvcc 17 HEADERS "${headers}")
set_tests_properties(pytorch_flags_headers PROPERTIES LABELS thorough)
