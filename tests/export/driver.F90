! Runs the exported subroutine `net` on cells.txt, and prints what export_test.cpp describes.
! With an argument, the outputs are those of `net_batch`.
program driver
  use, intrinsic :: iso_fortran_env, only: real64
  use net_module
  implicit none
  real(real64) :: y(net_outputs), jacobian(net_outputs, net_inputs)
  real(real64), allocatable :: x(:, :), of_batch(:, :)
  character(1000) :: line
  integer :: file, rows, row, i

  open (newunit=file, file='cells.txt', action='read')
  read (file, *) rows
  allocate (x(net_inputs, rows), of_batch(net_outputs, rows))
  do row = 1, rows
    do i = 1, net_inputs
      read (file, '(a)') line
      if (line(1:1) == 'n') read (line(2:), *) x(i, row)
#ifdef WORDS
      if (line(1:1) == 'w') x(i, row) = net_category(i, line(2:))
#endif
    end do
  end do
  call net_batch(x, of_batch)
  do row = 1, rows
    call net(x(:, row), y, jacobian)
    call net(x(:, row), y)
    if (command_argument_count() > 0) y = of_batch(:, row)
    write (*, '(*(es26.17e3))', advance='no') y, transpose(jacobian)
#ifdef CLASSES
    write (*, '(2a)', advance='no') ' |', trim(net_class(maxloc(y, 1)))
#endif
    write (*, '()')
  end do
end program
