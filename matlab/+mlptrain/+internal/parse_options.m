function [options, settings] = parse_options(pairs)
% Sorts name-value pairs into the options of fit itself, and rows of a config key and its value.
options = struct('init_from', [], 'ranks', 1, 'output', '', 'verbose', false);
sections = struct('hidden', 'model.', 'activation', 'model.', 'steps', 'train.', ...
    'epochs', 'train.', 'batch_size', 'train.', 'loss', 'train.', 'learning_rate', 'optimizer.', ...
    'trials', 'tune.', 'time', 'tune.');
settings = cell(0, 2);
for i = 1:2:numel(pairs)
    name = as_char(pairs{i});
    if ~ischar(name) || i == numel(pairs)
        error('mlptrain:input', ['Argument %d starts no pair of a name and a value. Give ' ...
            'options such as ''steps'', 1000.'], i + 2);
    end
    value = as_char(pairs{i + 1});
    if isfield(options, name)
        options.(name) = value;
    elseif strcmp(name, 'optimizer')
        settings(end + 1, :) = {'optimizer.name', value}; %#ok<AGROW>
    elseif isfield(sections, name)
        settings(end + 1, :) = {[sections.(name) name], value}; %#ok<AGROW>
    else
        settings(end + 1, :) = {name, value}; %#ok<AGROW>
    end
end

ranks = options.ranks;
if ~isnumeric(ranks) || ~isscalar(ranks) || ranks < 1 || mod(ranks, 1) ~= 0
    error('mlptrain:input', 'ranks must be a whole number of at least 1.');
end
if ~ischar(options.output)
    error('mlptrain:input', 'output must be the path of a folder.');
end
if ~isequal(options.verbose, true) && ~isequal(options.verbose, false)
    error('mlptrain:input', 'verbose must be true or false.');
end
end

function value = as_char(value)
if isa(value, 'string') && isscalar(value)
    value = char(value);
elseif isa(value, 'string')
    value = cellstr(value);
end
end
