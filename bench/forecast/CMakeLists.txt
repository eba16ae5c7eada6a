# These only time things, so they are built only when asked for by name.
coalesce_add_program(measure_rates measure_rates.cu NO_TEST)
coalesce_add_program(time_kernels time_kernels.cu NO_TEST)
coalesce_add_program(forecast_speed forecast_speed.cpp LIBRARIES benchmark::benchmark NO_TEST)
foreach(program measure_rates time_kernels forecast_speed)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON COALESCE_TIMED ON)
  endif()
endforeach()
