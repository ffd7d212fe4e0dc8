! A solver that learns its own costly part as it runs. A reactor's temperature depends on a reaction
! rate that takes an inner iteration. The first steps keep its results, and later ones ask a
! network.
!
!   gfortran $(pkg-config --variable=fortran_module mlptrain) train_in_solver.f90 \
!     $(pkg-config --libs mlptrain)
program train_in_solver
  use, intrinsic :: iso_fortran_env, only: real64
  use mlptrain
  implicit none

  integer, parameter :: cells = 50, learning_steps = 20, all_steps = 200
  real(real64), parameter :: time_step = 0.05_real64
  real(real64) :: state(2, cells), exact(2, cells), rate(1, cells)
  real(real64) :: states(2, cells, learning_steps), rates(1, cells, learning_steps)
  type(mlptrain_net) :: net
  integer :: step, cell

  do cell = 1, cells
    state(:, cell) = [real(cell, real64) / cells, real(modulo(7 * cell, cells), real64) / cells]
  end do
  exact = state

  do step = 1, all_steps
    if (step <= learning_steps) then
      rate = costly_rate(state)
      states(:, :, step) = state
      rates(:, :, step) = rate
    else
      call net%predict(state, rate)
    end if
    if (step == learning_steps) then
      call net%fit(reshape(states, [2, cells * learning_steps]), &
                   reshape(rates, [1, cells * learning_steps]), &
                   config=[character(60) :: "model = {hidden = [10, 10], activation = 'tanh'}", &
                           "optimizer.name = 'lm'", "train.steps = 40"], &
                   input_names=[character(11) :: "temperature", "feed"], target_names=["rate"])
    end if
    call advance(state, rate)
    call advance(exact, costly_rate(exact))
  end do

  print "(3a, l1)", "learnt ", net%output_name(1), ", within 1e-3: ", &
    maxval(abs(state - exact)) < 1e-3_real64
  call net%save("rate.h5")
  call net%free()

contains

  ! The root of rate = feed * exp(temperature - rate).
  function costly_rate(now) result(found)
    real(real64), intent(in) :: now(:, :)
    real(real64) :: found(1, size(now, 2))
    integer :: iteration

    found = 0
    do iteration = 1, 100
      found(1, :) = (found(1, :) + now(2, :) * exp(now(1, :) - found(1, :))) / 2
    end do
  end function

  subroutine advance(now, heating)
    real(real64), intent(inout) :: now(:, :)
    real(real64), intent(in) :: heating(:, :)

    now(1, :) = now(1, :) + time_step * (heating(1, :) - 2 * now(1, :))
  end subroutine

end program
