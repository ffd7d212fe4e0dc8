! The Fortran module, against known values.
program module_test
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use mlptrain
  implicit none

  character(40), parameter :: linear(3) = [character(40) :: "model.hidden = []", &
                                           "optimizer.name = 'lm'", "validation.fraction = 0"]
  real(real64) :: x(3, 40), y(2, 40), weights(40), found(2, 40), one(2), slopes(2, 3)
  real(real32) :: single(2, 40)
  type(mlptrain_net) :: net, other
  character(200) :: message
  integer :: status, i

  x = reshape([(sin(real(i * i, real64)), i=1, size(x))], shape(x))
  y(1, :) = x(1, :) + 2 * x(2, :) + 3 * x(3, :)
  y(2, :) = 5 - x(3, :)
  y(:, 7) = 9
  weights = merge(0, 1, [(i == 7, i=1, 40)])
  call net%fit(x, y, linear, input_names=["a  ", "bb ", "ccc"], weights=weights)
  call net%jacobian([1.0_real64, 1.0_real64, 1.0_real64], one, slopes)
  if (maxval(abs(one - [6, 4])) > 1e-4) error stop "the value"
  if (maxval(abs(slopes - reshape([1, 0, 2, 0, 3, -1], [2, 3]))) > 1e-4) error stop "the slopes"
  if (net%input_name(2) /= "bb" .or. len(net%input_name(4)) > 0) error stop "the names"
  if (index(net%summary(), "finished") == 0) error stop "the summary"

  call net%save("net.h5  ")
  call other%load("net.h5")
  call other%fit(real(x, real32), real(y, real32), ["train.steps = 0"], warm=.true.)
  call net%predict(x, found)
  call other%predict(real(x, real32), single)
  if (maxval(abs(single - found)) > 1e-5) error stop "the warm start"
  call net%predict(x(:, 1:40:13), found(:, :4))
  if (maxval(abs(found(:, :4) - y(:, 1:40:13))) > 1e-4) error stop "a section of an array"

  call net%predict(x(:2, :), found, status, message)
  if (status /= mlptrain_bad_input .or. index(message, "3 inputs") == 0) error stop "a wrong shape"
  call net%fit(x, y, ["train.stepz = 1"], stat=status, errmsg=message)
  if (status /= mlptrain_bad_input .or. index(message, "train.steps") == 0) error stop "a wrong key"
  call net%load("none.h5", status)
  if (net%inputs() /= 3) error stop "a failure has cost the net"
  call net%fit(x, y, comm=0, stat=status, errmsg=message)
  if (index(message, "MPI is not running") == 0) error stop "a communicator without MPI"
  call net%free()
  call other%free()
end program
