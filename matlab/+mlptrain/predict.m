function varargout = predict(net, X)
% PREDICT  Run a network from mlptrain.fit, or one loaded from an exported .mat file.
%
%   Y = mlptrain.predict(net, X) has a row for each row of X, in the units of the targets.
%   [Y, J] = mlptrain.predict(net, X) also gives J(i, j, row), the derivative of Y(row, i) by
%   X(row, j).
%
%   [labels, P, J] = mlptrain.predict(net, X) is the form for a classifier. P has a column of
%   probabilities for each of net.classes, and J holds their derivatives.
%
%   X may be a cell array, with words in the columns of text inputs. It computes here, in double
%   precision, and starts no program.
%
%   See also mlptrain.fit.

if nargin < 2 || ~isstruct(net) || ~all(isfield(net, {'weights', 'classes', 'input_names'}))
    error('mlptrain:input', ['Call mlptrain.predict(net, X), with a net from mlptrain.fit or ' ...
        'from load(''net.mat'').']);
end
is_classifier = ~isempty(net.classes);
if nargout > 1 + is_classifier
    [Y, J] = mlptrain.internal.evaluate(net, X);
    varargout = {Y, J};
else
    Y = mlptrain.internal.evaluate(net, X);
    varargout = {Y};
end
if is_classifier
    varargout = [{most_probable(net.classes, Y)}, varargout];
end
end

function labels = most_probable(classes, probabilities)
[highest, choices] = max(probabilities, [], 2);
labels = reshape(classes(choices), [], 1);
if iscell(labels)
    labels(isnan(highest)) = {''};
else
    labels(isnan(highest)) = NaN;
end
end
