! Gives the exported Fortran module the interface of the exported C, for predicting.c.

subroutine single(x, y) bind(c, name='net')
  use, intrinsic :: iso_c_binding, only: c_double
  use net_module
  implicit none
  real(c_double), intent(in) :: x(net_inputs)
  real(c_double), intent(out) :: y(net_outputs)

  call net(x, y)
end subroutine

subroutine batch(x, rows, y) bind(c, name='net_batch')
  use, intrinsic :: iso_c_binding, only: c_double, c_size_t
  use net_module
  implicit none
  integer(c_size_t), value :: rows
  real(c_double), intent(in) :: x(net_inputs, rows)
  real(c_double), intent(out) :: y(net_outputs, rows)

  call net_batch(x, y)
end subroutine
