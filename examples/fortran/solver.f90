! Sizes a borehole: finds the radius that gives a wanted flow, by Newton's method on a network.
!
!   mlptrain configs/net5.toml
!   mlptrain export runs/net5/latest/model.h5 -o net5.f90
!   gfortran -O2 net5.f90 examples/fortran/solver.f90 -o solver
!   ./solver
program solver
  use, intrinsic :: iso_fortran_env, only: real64
  use net5_module, only: net5, net5_inputs, net5_outputs
  implicit none

  integer, parameter :: radius = 1  ! Its place among the inputs, which net5.f90 lists.
  real(real64), parameter :: wanted_flow = 100  ! Cubic metres a year.
  real(real64), parameter :: narrowest = 0.05_real64, widest = 0.15_real64

  real(real64) :: site(net5_inputs), flow(net5_outputs), jacobian(net5_outputs, net5_inputs)
  integer :: iteration

  site = [real(real64) :: 0.07_real64, 25000, 90000, 1050, 90, 760, 1400, 11000]
  do iteration = 1, 20
    call net5(site, flow, jacobian)
    print '(a, f10.7, a, f12.7)', 'radius', site(radius), '  flow', flow(1)
    if (abs(flow(1) - wanted_flow) < 1e-9_real64 * wanted_flow) stop

    site(radius) = site(radius) - (flow(1) - wanted_flow) / jacobian(1, radius)
    ! The network knows only the radii that it was trained on.
    site(radius) = min(max(site(radius), narrowest), widest)
  end do
  error stop 'No radius in the range of the training data gives that flow.'
end program
