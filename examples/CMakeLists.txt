foreach(example demo conjugate_gradients heat lorenz nist reaction_diffusion)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE fusel_strict)
endforeach()
