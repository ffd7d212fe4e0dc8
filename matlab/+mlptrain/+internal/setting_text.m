function text = setting_text(key, value)
% "key=value", with the value in TOML. To MATLAB a list of one is a number, so the key must tell.
if strncmp(key, 'sweep.', 6) && ~any(strcmp(key, ...
        {'sweep.samples', 'sweep.sample_seed', 'sweep.halving'}))
    text = [key '=' as_list(key, value)];
else
    text = [key '=' as_toml(key, value)];
end
end

function text = as_toml(key, value)
if isnumeric(value) && ~isempty(regexp(key, 'model\.hidden', 'once'))
    text = as_list('hidden', value);
elseif ischar(value)
    text = ['"' strrep(regexprep(value, '(["\\])', '\\$1'), newline, '\n') '"'];
elseif iscell(value) || numel(value) ~= 1
    text = as_list(key, value);
elseif islogical(value)
    text = mat2str(value);
elseif isnumeric(value) && isreal(value)
    text = lower(sprintf('%.17g', value));
else
    error('mlptrain:input', '%s is a %s. Give a real number, text, or a list of them.', ...
        key, class(value));
end
end

function text = as_list(key, values)
if ischar(values)
    values = {values};
elseif ~iscell(values)
    values = num2cell(values);
end
items = cellfun(@(value) as_toml(key, value), values(:).', 'UniformOutput', false);
text = ['[' strjoin(items, ', ') ']'];
end
