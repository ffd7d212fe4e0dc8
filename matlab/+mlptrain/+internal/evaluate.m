function [y, J] = evaluate(params, x)
% The outputs for each row of x, and J(output, input, row). A classifier's are probabilities.
if nargout < 2 && is_plain(params, x)
    y = forward(params, 1, (x - params.input_offset) ./ params.input_scale, false);
    return
end
x = as_numbers(params, x);
if isfield(params, 'input_log')
    [y, J] = through_logarithms(params, x, nargout > 1);
else
    [y, J] = mean_of_submodels(params, x, nargout > 1);
end
end

function [y, J] = mean_of_submodels(params, x, wants_jacobian)
submodels = {params};
blend_weights = 1;
if isfield(params, 'others')
    submodels = [submodels, params.others];
    blend_weights = params.blend_weights;
end
y = 0;
J = 0;
for submodel = 1:numel(submodels)
    if wants_jacobian
        [answer, derivative] = mean_of_members(submodels{submodel}, x);
        J = J + blend_weights(submodel) * derivative;
    else
        answer = mean_of_members(submodels{submodel}, x);
    end
    y = y + blend_weights(submodel) * answer;
end
end

function [y, J] = through_logarithms(params, x, wants_jacobian)
% The networks see some columns as logarithms. Each column has 0 if not, -1 for log(x), and any
% other number w for asinh(x / w).
stretches = ones(size(x));
undefined = false(size(x, 1), 1);
for column = find(params.input_log ~= 0)
    code = params.input_log(column);
    if code < 0
        undefined = undefined | x(:, column) <= 0;
        stretches(:, column) = x(:, column);
        x(:, column) = log(abs(x(:, column)));
    else
        stretches(:, column) = hypot(code, x(:, column));
        x(:, column) = asinh(x(:, column) / code);
    end
end
stretches(isnan(stretches)) = 1;
[y, J] = mean_of_submodels(params, x, wants_jacobian);
if wants_jacobian
    J = J ./ permute(stretches, [3, 2, 1]);
else
    J = zeros(size(y, 2), 0, size(y, 1));
end
for column = find(params.output_log ~= 0)
    code = params.output_log(column);
    if code < 0
        y(:, column) = exp(y(:, column));
        stretch = y(:, column);
    else
        y(:, column) = code * sinh(y(:, column));
        stretch = hypot(code, y(:, column));
    end
    J(column, :, :) = J(column, :, :) .* reshape(stretch, 1, 1, []);
end
y(undefined, :) = NaN;
J(:, :, undefined) = NaN;
end

function answer = is_plain(params, x)
% Whether this is one network, whose inputs need only scaling. On one row, the interpreter
% takes longer over the general case's statements than over the network.
answer = isfield(params, 'ramp_column') && ~any(isfield(params, {'others', 'input_log'})) && ...
    size(params.weights, 1) == 1 && params.input_clip == 0 && ...
    all(cellfun('isempty', [{params.ramp_column, params.pca_matrix}, params.categories])) && ...
    isa(x, 'double') && isreal(x) && ~issparse(x) && ismatrix(x) && ...
    size(x, 2) == numel(params.input_names) && ~any(isnan(x(:)));
end

function [y, J] = mean_of_members(params, x)
% The same for networks that share their shape and their scaling.
[features, gains, owners, numeric_columns, numeric_inputs] = prepare(params, x);
[members, layers] = size(params.weights);
outputs = size(params.weights{1, layers}, 1);

y = zeros(size(x, 1), outputs);
if nargout > 1
    J = zeros(size(x, 1), size(x, 2), outputs);
end
for member = 1:members
    [answer, slopes] = forward(params, member, features, nargout > 1);
    y = y + answer / members;
    for output = 1:outputs * (nargout > 1)
        by_column = backward(params, member, output, answer, slopes) .* gains;
        by_column = by_column * owners;
        J(:, numeric_inputs, output) = ...
            J(:, numeric_inputs, output) + by_column(:, numeric_columns) / members;
    end
end

incomplete = any(isnan(features), 2);
y(incomplete, :) = NaN;
if nargout > 1
    J(repmat(isnan(x), [1, 1, outputs])) = 0;  % What stands in for a missing input is constant.
    J(incomplete, :, :) = NaN;
    J = permute(J, [3, 2, 1]);
end
end

function x = as_numbers(params, given)
% In a cell array, a word becomes its number: 0 if training never saw it, NaN if it is empty.
inputs = numel(params.input_names);
is_matrix = ismatrix(given) && (iscell(given) || islogical(given) || isnumeric(given));
if ~is_matrix || size(given, 2) ~= inputs || (isnumeric(given) && ~isreal(given))
    error('mlptrain:input', ['The inputs are a %s array of size %s. Give a real matrix with ' ...
        'a row for each sample and %d columns.'], class(given), mat2str(size(given)), inputs);
end
if ~iscell(given)
    x = full(double(given));
    return
end
x = NaN(size(given));
for column = 1:inputs
    for row = find(~cellfun('isempty', given(:, column))).'
        value = given{row, column};
        if (isnumeric(value) || islogical(value)) && isscalar(value)
            x(row, column) = value;
        elseif (ischar(value) || isa(value, 'string')) && ~isempty(params.categories{column})
            x(row, column) = sum(find(strcmp(value, params.categories{column}), 1));
        else
            error('mlptrain:input', ['Row %d, column %d of the inputs is a %s array. Give one ' ...
                'number, or for a text input one word.'], row, column, class(value));
        end
    end
end
end

function [features, gains, owners, numeric_columns, numeric_inputs] = prepare(params, x)
% Turns raw inputs into the first layer's. A text input has a column for each of its words.
% The gains are the derivatives of the scaled columns and the ramps by their raw columns, and
% owners(i, j) is 1 if the i-th of those comes from column j.
words = cellfun('length', params.categories);
last = cumsum(max(words, 1));
numeric_inputs = find(words == 0);
numeric_columns = last(numeric_inputs);

features = zeros(size(x, 1), last(end));
features(:, numeric_columns) = x(:, numeric_inputs);
for column = find(words > 0)
    marks = double(round(x(:, column)) == 1:words(column));
    marks(isnan(x(:, column)), :) = NaN;
    features(:, last(column) - words(column) + 1:last(column)) = marks;
end
for column = find(any(isnan(features), 1))
    features(isnan(features(:, column)), column) = params.input_fill(column);
end
encoded = features;
features = (features - params.input_offset) ./ params.input_scale;
gains = 1 ./ params.input_scale;
owners = 1;
if isfield(params, 'input_clip') && params.input_clip > 0
    divisors = hypot(1, features / params.input_clip);
    features = features ./ divisors;
    gains = gains ./ divisors .^ 3;
end
if isfield(params, 'ramp_column') && ~isempty(params.ramp_column)
    t = (encoded(:, params.ramp_column) - params.ramp_centre) ./ params.ramp_width;
    features = [features, 0.3 * t ./ hypot(1, t)];
    gains = [gains + zeros(size(encoded)), 0.3 ./ params.ramp_width ./ hypot(1, t) .^ 3];
    owners = double([1:last(end), params.ramp_column].' == 1:last(end));
end
if ~isempty(params.pca_matrix)
    features = (features - params.pca_centre) * params.pca_matrix.';
end
end

function [values, slopes] = forward(params, member, values, keep_slopes)
% Runs one network. The slopes are the activation's derivative at each hidden unit.
layers = size(params.weights, 2);
slopes = cell(1, layers - 1);
for layer = 1:layers
    values = values * params.weights{member, layer}.' + params.biases{member, layer}.';
    if layer < layers && keep_slopes
        [values, slopes{layer}] = activate(params.activation, values);
    elseif layer < layers
        values = activate(params.activation, values);
    end
end
if isempty(params.classes)
    values = values .* params.output_scale + params.output_offset;
else
    values = exp(values - max(values, [], 2));
    values = values ./ sum(values, 2);
end
end

function [value, slope] = activate(activation, sums)
wants_slope = nargout > 1;
switch activation
    case 'relu'
        slope = sums > 0;
        value = slope .* sums;
    case 'leaky_relu'
        value = max(sums, 0.01 * sums);
        if wants_slope
            slope = max(double(sums > 0), 0.01);
        end
    case 'tanh'
        value = tanh(sums);
        if wants_slope
            slope = 1 - value .* value;
        end
    case 'gelu'
        below = erfc(sums / -sqrt(2)) / 2;
        value = sums .* below;
        if wants_slope
            slope = below + sums .* exp(sums .* sums / -2) / sqrt(2 * pi);
        end
    case 'silu'
        divisor = 1 + exp(-sums);
        value = sums ./ divisor;
        if wants_slope
            slope = (1 + sums - value) ./ divisor;
        end
    otherwise
        error('mlptrain:input', ...
            'The activation %s is unknown. Use the mlptrain that made this network.', activation);
end
end

function derivative = backward(params, member, output, answer, slopes)
% The derivative of one output of one network by each scaled column and ramp, for each row.
derivative = zeros(size(answer));
if isempty(params.classes)
    derivative(:, output) = params.output_scale(output);
else
    derivative(:, output) = 1;
    derivative = answer(:, output) .* (derivative - answer);
end
for layer = size(params.weights, 2):-1:2
    derivative = (derivative * params.weights{member, layer}) .* slopes{layer - 1};
end
derivative = derivative * params.weights{member, 1};
if ~isempty(params.pca_matrix)
    derivative = derivative * params.pca_matrix;
end
end
