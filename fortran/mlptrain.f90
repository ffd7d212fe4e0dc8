! The library for Fortran 2008. Compile this file with your program, and link libmlptrain.
!
! An array has one sample to a column: x(inputs, rows) and y(outputs, rows). A procedure that fails
! sets `stat` to an exit code and `errmsg` to the message. Without `stat`, it stops the program.
module mlptrain
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  integer, parameter, public :: mlptrain_ok = 0, mlptrain_failed = 1, mlptrain_bad_input = 2, &
                                mlptrain_stopped = 75

  ! Assigning one shares its network, so free only one of the two.
  type, public :: mlptrain_net
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    generic :: fit => fit_double, fit_single
    generic :: predict => predict_double, predict_single, predict_one
    procedure :: jacobian, load, save, free, inputs, outputs
    procedure :: input_name, output_name, category, summary
    procedure, private :: fit_double, fit_single, predict_double, predict_single, predict_one
  end type

  type, bind(c) :: c_array
    type(c_ptr) :: values
    integer(c_size_t) :: rows, columns
  end type

  type, bind(c) :: c_options
    integer(c_size_t) :: size = 0
    type(c_ptr) :: config = c_null_ptr, folder = c_null_ptr, communicator = c_null_ptr
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: context = c_null_ptr, input_names = c_null_ptr, target_names = c_null_ptr, &
                   weights = c_null_ptr, start = c_null_ptr, fortran_communicator = c_null_ptr
  end type

  ! Texts as C takes them, which live as long as this does.
  type :: c_texts
    character(kind=c_char), allocatable :: letters(:, :)
    type(c_ptr), allocatable :: starts(:)
  end type

  abstract interface
    integer(c_int) function c_training(x, y, options, net) bind(c)
      import
      type(c_array), value :: x, y
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: net
    end function
    pure integer(c_size_t) function c_count(net) bind(c)
      import
      type(c_ptr), value :: net
    end function
    type(c_ptr) function c_name(net, index) bind(c)
      import
      type(c_ptr), value :: net
      integer(c_size_t), value :: index
    end function
  end interface

  procedure(c_training), bind(c, name="mlptrain_fit") :: c_fit
  procedure(c_training), bind(c, name="mlptrain_fit_float") :: c_fit_float
  procedure(c_count), bind(c, name="mlptrain_inputs") :: c_inputs
  procedure(c_count), bind(c, name="mlptrain_outputs") :: c_outputs
  procedure(c_name), bind(c, name="mlptrain_input_name") :: c_input_name
  procedure(c_name), bind(c, name="mlptrain_output_name") :: c_output_name

  interface
    integer(c_int) function c_predict(net, x, rows, y) bind(c, name="mlptrain_predict")
      import
      type(c_ptr), value :: net
      real(c_double) :: x(*), y(*)
      integer(c_size_t), value :: rows
    end function
    integer(c_int) function c_predict_float(net, x, rows, y) bind(c, name="mlptrain_predict_float")
      import
      type(c_ptr), value :: net
      real(c_float) :: x(*), y(*)
      integer(c_size_t), value :: rows
    end function
    integer(c_int) function c_jacobian(net, x, rows, y, slopes) bind(c, name="mlptrain_jacobian")
      import
      type(c_ptr), value :: net
      real(c_double) :: x(*), y(*), slopes(*)
      integer(c_size_t), value :: rows
    end function
    integer(c_int) function c_load(path, net) bind(c, name="mlptrain_load")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: net
    end function
    integer(c_int) function c_save(net, path) bind(c, name="mlptrain_save")
      import
      type(c_ptr), value :: net
      character(kind=c_char), intent(in) :: path(*)
    end function
    real(c_double) function c_category(net, input, word) bind(c, name="mlptrain_category")
      import
      type(c_ptr), value :: net
      integer(c_size_t), value :: input
      character(kind=c_char), intent(in) :: word(*)
    end function
    subroutine c_free(net) bind(c, name="mlptrain_free")
      import
      type(c_ptr), value :: net
    end subroutine
    type(c_ptr) function c_summary(net) bind(c, name="mlptrain_summary")
      import
      type(c_ptr), value :: net
    end function
    type(c_ptr) function c_error() bind(c, name="mlptrain_error")
      import
    end function
    integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! `config` has the lines of a config. With `warm`, training goes on from this net. With `comm`,
  ! the integer handle of an MPI communicator, all its ranks make the call, each with its own rows.
  subroutine fit_double(net, x, y, config, input_names, target_names, weights, &
                        warm, folder, comm, stat, errmsg)
    class(mlptrain_net), intent(inout) :: net
    real(c_double), intent(in), contiguous, target :: x(:, :), y(:, :)
    character(*), intent(in), optional :: config(:), input_names(:), target_names(:), folder
    real(c_double), intent(in), optional :: weights(:)
    logical, intent(in), optional :: warm
    integer, intent(in), optional :: comm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call train(net, c_fit, array_at(c_loc(x), shape(x)), array_at(c_loc(y), shape(y)), &
               config, input_names, target_names, weights, warm, folder, comm, stat, errmsg)
  end subroutine

  subroutine fit_single(net, x, y, config, input_names, target_names, weights, &
                        warm, folder, comm, stat, errmsg)
    class(mlptrain_net), intent(inout) :: net
    real(c_float), intent(in), contiguous, target :: x(:, :), y(:, :)
    character(*), intent(in), optional :: config(:), input_names(:), target_names(:), folder
    real(c_double), intent(in), optional :: weights(:)
    logical, intent(in), optional :: warm
    integer, intent(in), optional :: comm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call train(net, c_fit_float, array_at(c_loc(x), shape(x)), array_at(c_loc(y), shape(y)), &
               config, input_names, target_names, weights, warm, folder, comm, stat, errmsg)
  end subroutine

  subroutine train(net, run, x, y, config, input_names, target_names, weights, &
                   warm, folder, comm, stat, errmsg)
    class(mlptrain_net), intent(inout) :: net
    procedure(c_training) :: run
    type(c_array), intent(in) :: x, y
    character(*), intent(in), optional :: config(:), input_names(:), target_names(:), folder
    real(c_double), intent(in), optional :: weights(:)
    logical, intent(in), optional :: warm
    integer, intent(in), optional :: comm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_options) :: options
    type(c_texts), target :: own_inputs, own_targets
    character(:, c_char), allocatable, target :: own_config, own_folder
    real(c_double), allocatable, target :: own_weights(:)
    integer(c_int), target :: own_comm
    type(c_ptr) :: trained
    integer :: status, line
    logical :: fits

    fits = .true.
    options%size = c_sizeof(options)
    allocate (character(0, c_char) :: own_config, own_folder)
    if (present(config)) then
      do line = 1, size(config)
        own_config = own_config // trim(config(line)) // c_new_line
      end do
    end if
    own_config = own_config // c_null_char
    options%config = c_loc(own_config)
    own_folder = c_null_char
    if (present(folder)) own_folder = trim(folder) // c_null_char
    options%folder = c_loc(own_folder)
    if (present(input_names)) then
      fits = size(input_names) == x%columns
      options%input_names = to_c(input_names, own_inputs)
    end if
    if (present(target_names)) then
      fits = fits .and. size(target_names) == y%columns
      options%target_names = to_c(target_names, own_targets)
    end if
    if (present(weights)) then
      fits = fits .and. size(weights) == x%rows
      own_weights = [weights, 0.0_c_double]  ! It has an address even without rows.
      options%weights = c_loc(own_weights)
    end if
    if (present(warm)) options%start = merge(net%handle, c_null_ptr, warm)
    if (present(comm)) then
      own_comm = comm
      options%fortran_communicator = c_loc(own_comm)
    end if
    if (.not. fits) then
      call fail(mlptrain_bad_input, "fit: the names or weights do not fit x and y. " // &
                "Give one name for each input or target, and one weight for each sample.", stat, errmsg)
      return
    end if

    status = run(x, y, options, trained)
    call adopt(net, trained)
    call set_status(status, stat, errmsg)
  end subroutine

  subroutine predict_double(net, x, y, stat, errmsg)
    class(mlptrain_net), intent(in) :: net
    real(c_double), intent(in) :: x(:, :)
    real(c_double), intent(out) :: y(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (shapes_differ(net, [shape(x), shape(y)], stat, errmsg)) return
    call set_status(c_predict(net%handle, x, size(x, 2, c_size_t), y), stat, errmsg)
  end subroutine

  subroutine predict_single(net, x, y, stat, errmsg)
    class(mlptrain_net), intent(in) :: net
    real(c_float), intent(in) :: x(:, :)
    real(c_float), intent(out) :: y(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (shapes_differ(net, [shape(x), shape(y)], stat, errmsg)) return
    call set_status(c_predict_float(net%handle, x, size(x, 2, c_size_t), y), stat, errmsg)
  end subroutine

  subroutine predict_one(net, x, y, stat, errmsg)
    class(mlptrain_net), intent(in) :: net
    real(c_double), intent(in) :: x(:)
    real(c_double), intent(out) :: y(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (shapes_differ(net, [size(x), 1, size(y), 1], stat, errmsg)) return
    call set_status(c_predict(net%handle, x, 1_c_size_t, y), stat, errmsg)
  end subroutine

  ! For one sample, in double precision. slopes(i, j) is the derivative of y(i) by x(j).
  subroutine jacobian(net, x, y, slopes, stat, errmsg)
    class(mlptrain_net), intent(in) :: net
    real(c_double), intent(in) :: x(:)
    real(c_double), intent(out) :: y(:), slopes(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double) :: by_output(size(x), size(y))

    if (shapes_differ(net, [size(x), 1, size(y), 1], stat, errmsg)) return
    if (shapes_differ(net, [size(slopes, 2), 1, size(slopes, 1), 1], stat, errmsg)) return
    by_output = 0
    call set_status(c_jacobian(net%handle, x, 1_c_size_t, y, by_output), stat, errmsg)
    slopes = transpose(by_output)
  end subroutine

  subroutine load(net, path, stat, errmsg)
    class(mlptrain_net), intent(inout) :: net
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: loaded

    call set_status(c_load(trim(path) // c_null_char, loaded), stat, errmsg)
    call adopt(net, loaded)
  end subroutine

  subroutine save(net, path, stat, errmsg)
    class(mlptrain_net), intent(in) :: net
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call set_status(c_save(net%handle, trim(path) // c_null_char), stat, errmsg)
  end subroutine

  subroutine free(net)
    class(mlptrain_net), intent(inout) :: net

    call c_free(net%handle)
    net%handle = c_null_ptr
  end subroutine

  pure integer function inputs(net)
    class(mlptrain_net), intent(in) :: net

    inputs = int(c_inputs(net%handle))
  end function

  pure integer function outputs(net)
    class(mlptrain_net), intent(in) :: net

    outputs = int(c_outputs(net%handle))
  end function

  ! Here and below, `index` counts from 1.
  function input_name(net, index) result(name)
    class(mlptrain_net), intent(in) :: net
    integer, intent(in) :: index
    character(:), allocatable :: name

    name = from_c(c_input_name(net%handle, int(index - 1, c_size_t)))
  end function

  function output_name(net, index) result(name)
    class(mlptrain_net), intent(in) :: net
    integer, intent(in) :: index
    character(:), allocatable :: name

    name = from_c(c_output_name(net%handle, int(index - 1, c_size_t)))
  end function

  ! The number that stands for this word in a text input.
  real(c_double) function category(net, index, word)
    class(mlptrain_net), intent(in) :: net
    integer, intent(in) :: index
    character(*), intent(in) :: word

    category = c_category(net%handle, int(index - 1, c_size_t), trim(word) // c_null_char)
  end function

  ! How its training ended, as JSON.
  function summary(net) result(text)
    class(mlptrain_net), intent(in) :: net
    character(:), allocatable :: text

    text = from_c(c_summary(net%handle))
  end function

  ! After a failure there is no new network, and the old one stays.
  subroutine adopt(net, handle)
    class(mlptrain_net), intent(inout) :: net
    type(c_ptr), intent(in) :: handle

    if (.not. c_associated(handle)) return
    call net%free()
    net%handle = handle
  end subroutine

  type(c_array) function array_at(address, extents)
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: extents(2)

    array_at = c_array(address, extents(2), extents(1))
  end function

  type(c_ptr) function to_c(texts, room)
    character(*), intent(in) :: texts(:)
    type(c_texts), intent(out), target :: room
    integer :: i

    allocate (room%letters(len(texts) + 1, size(texts)), room%starts(size(texts) + 1))
    room%letters = c_null_char
    do i = 1, size(texts)
      room%letters(:len_trim(texts(i)), i) = &
        transfer(trim(texts(i)), room%letters, len_trim(texts(i)))
      room%starts(i) = c_loc(room%letters(1, i))
    end do
    to_c = c_loc(room%starts)
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)

    text = ""
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [c_length(address)])
    if (size(letters) > 0) text = transfer(letters, repeat(" ", size(letters)))
  end function

  ! `extents` are those of x and then y.
  logical function shapes_differ(net, extents, stat, errmsg)
    class(mlptrain_net), intent(in) :: net
    integer, intent(in) :: extents(4)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(200) :: message

    shapes_differ = any(extents /= [net%inputs(), extents(2), net%outputs(), extents(2)])
    if (.not. shapes_differ) return
    write (message, "(a, i0, a, i0, a)") "The arrays do not fit the net, which has ", &
      net%inputs(), " inputs and ", net%outputs(), &
      " outputs. Give x(inputs, rows) and y(outputs, rows)."
    call fail(mlptrain_bad_input, trim(message), stat, errmsg)
  end function

  subroutine set_status(status, stat, errmsg)
    integer, intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (present(stat)) stat = status
    if (status /= mlptrain_ok .and. status /= mlptrain_stopped) then
      call fail(status, from_c(c_error()), stat, errmsg)
    end if
  end subroutine

  subroutine fail(status, message, stat, errmsg)
    integer, intent(in) :: status
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (present(errmsg)) errmsg = message
    if (present(stat)) then
      stat = status
    else
      write (error_unit, "(2a)") "mlptrain: ", message
      error stop 1
    end if
  end subroutine

end module
