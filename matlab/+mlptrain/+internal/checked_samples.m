function [samples, are_labels] = checked_samples(X, Y)
% The variables for a MAT file: Y, and either X or a cell array's columns as X1, X2 and so on.
if isempty(X) || ~(is_real_matrix(X) || (iscell(X) && ismatrix(X)))
    error('mlptrain:input', 'X is a %s array of size %s. Give a real matrix, one sample a row.', ...
        class(X), mat2str(size(X)));
end
if iscell(X)
    for column = 1:size(X, 2)
        samples.(sprintf('X%d', column)) = from_cells(X(:, column), column);
    end
else
    samples.X = as_floats(X);
end

are_labels = ~isnumeric(Y);
if ischar(Y) || isa(Y, 'string') || isa(Y, 'categorical')
    Y = cellstr(Y);
end
if isvector(Y) && numel(Y) == size(X, 1)
    Y = Y(:);
end
if ~(is_real_matrix(Y) || iscellstr(Y)) || size(Y, 1) ~= size(X, 1) || isempty(Y)
    error('mlptrain:input', ['Y is a %s array of size %s. Give real numbers or labels, with a ' ...
        'row for each of the %d rows of X.'], class(Y), mat2str(size(Y)), size(X, 1));
end
samples.Y = as_floats(Y);
end

function values = from_cells(cells, column)
% An empty cell is a missing value.
is_empty = cellfun('isempty', cells);
if all(cellfun(@(value) isscalar(value) && is_real_matrix(value), cells(~is_empty)))
    cells(is_empty) = {NaN};
    values = cellfun(@double, cells);
elseif all(cellfun(@(value) ischar(value) || isa(value, 'string'), cells(~is_empty)))
    values = cellfun(@char, cells, 'UniformOutput', false);
else
    error('mlptrain:input', 'Column %d of X is mixed. Give only numbers in it, or only words.', ...
        column);
end
end

function answer = is_real_matrix(value)
answer = ismatrix(value) && (isnumeric(value) || islogical(value)) && isreal(value);
end

function value = as_floats(value)
if issparse(value) || islogical(value) || isinteger(value)
    value = full(double(value));
end
end
