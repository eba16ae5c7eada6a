# These only time things, so they are built only when asked for by name.
coalesce_add_program(measure_rates measure_rates.cu NO_TEST)
coalesce_add_program(time_kernels time_kernels.cu NO_TEST)
coalesce_add_program(forecast_speed forecast_speed.cpp LIBRARIES benchmark::benchmark NO_TEST)
foreach(program measure_rates time_kernels forecast_speed)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON COALESCE_TIMED ON)
  endif()
endforeach()

# Only code for sm_90a has wgmma.
if(TARGET measure_rates)
  get_target_property(architectures measure_rates CUDA_ARCHITECTURES)
  if(NOT architectures MATCHES "^(native|all)")
    list(FILTER architectures EXCLUDE REGEX "^90a?(-real)?$")
    set_property(TARGET measure_rates PROPERTY CUDA_ARCHITECTURES ${architectures} 90a-real)
  endif()
endif()
