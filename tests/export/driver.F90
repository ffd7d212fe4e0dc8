! Runs the exported subroutine `net` on cells.txt, and prints what export_test.cpp describes.
program driver
  use, intrinsic :: iso_fortran_env, only: real64
  use net_module
  implicit none
  real(real64) :: x(net_inputs), y(net_outputs), jacobian(net_outputs, net_inputs)
  character(1000) :: line
  integer :: file, rows, row, i

  open (newunit=file, file='cells.txt', action='read')
  read (file, *) rows
  do row = 1, rows
    do i = 1, net_inputs
      read (file, '(a)') line
      if (line(1:1) == 'n') read (line(2:), *) x(i)
#ifdef WORDS
      if (line(1:1) == 'w') x(i) = net_category(i, line(2:))
#endif
    end do
    call net(x, y, jacobian)
    call net(x, y)
    write (*, '(*(es26.17e3))', advance='no') y, transpose(jacobian)
#ifdef CLASSES
    write (*, '(2a)', advance='no') ' |', trim(net_class(maxloc(y, 1)))
#endif
    write (*, '()')
  end do
end program
